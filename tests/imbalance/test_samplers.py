import pickle

import numpy as np
import pandas as pd
import pytest
from imblearn import combine, over_sampling, under_sampling
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from diagnostat import ENN, SMOTE, SMOTEENN, DataError, DataWarning
from diagnostat.imbalance.steps import smote_enn

SAMPLERS = [SMOTE, ENN, SMOTEENN]


def standardised(seed=0, sizes=(200, 50), n_columns=4):
    """Overlapping classes in random order, without ties."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = random.normal(size=(len(y), n_columns)) + 0.7 * y[:, None]
    return (X - X.mean(axis=0)) / X.std(axis=0), y


@pytest.fixture
def patients():
    X, y = standardised()
    frame = pd.DataFrame(
        {
            "sex": np.where(X[:, 0] > 0, "男", "女"),
            "age": (50 + 10 * X[:, 1]).astype(int),
            "stage": pd.Categorical.from_codes(np.arange(250) % 3, ["I", "II", "III", "IV"]),
            "albumin": X[:, 2].astype(np.float32),
            "smoker": X[:, 3] > 0,
            "ward": np.arange(250) % 4 * 10,
            "side": pd.array(1 + np.arange(250) % 2, dtype="Int64"),
            "weight": X[:, 3],
        },
        index=np.arange(250)[::-1] + 1_000,
    )
    return frame, pd.Series(np.where(y, "ill", "well"), frame.index, name="status")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("sizes", "strategy"), [((200, 50), "auto"), ((50, 200), 0.6), ((90, 30, 50), {1: 70, 2: 60})]
)
def test_smote_makes_the_rows_that_imbalanced_learn_makes(seed, sizes, strategy):
    X, y = standardised(seed, sizes)
    options = {"sampling_strategy": strategy, "random_state": seed, "k_neighbors": 3 + seed}
    ours = SMOTE(**options).fit_resample(X, y)
    theirs = over_sampling.SMOTE(**options).fit_resample(X, y)
    assert_allclose(ours[0], theirs[0], atol=1e-14)
    assert_array_equal(ours[1], theirs[1])


@pytest.mark.parametrize("strategy", ["auto", "all", [1]])
@pytest.mark.parametrize(("vote", "k"), [("mode", 1), ("mode", 3), ("mode", 7), ("all", 2)])
@pytest.mark.parametrize(("sizes", "n_columns"), [((200, 90), 1), ((900, 1_500), 9)])
def test_enn_keeps_the_rows_that_imbalanced_learn_keeps(strategy, vote, k, sizes, n_columns):
    X, y = standardised(k, sizes, n_columns)
    options = {"sampling_strategy": strategy, "kind_sel": vote, "n_neighbors": k}
    ours, theirs = ENN(**options), under_sampling.EditedNearestNeighbours(**options)
    kept, _ = ours.fit_resample(X, y)
    theirs.fit_resample(X, y)
    assert_array_equal(ours.sample_indices_, np.sort(theirs.sample_indices_))
    assert_array_equal(kept, X[ours.sample_indices_])
    assert len(kept) < len(X)


def test_imbalanced_learns_rule_is_an_option():
    X, y = standardised()
    ours = SMOTEENN(clean="all", kind_sel="all").fit_resample(X, y)
    theirs = combine.SMOTEENN(random_state=0).fit_resample(X, y)
    assert_allclose(ours[0][np.argsort(ours[1], kind="stable")], theirs[0], atol=1e-14)


def test_an_even_vote_keeps_the_row_whatever_the_labels():
    X, y = np.array([[0.0], [1.0], [1.9], [10.0], [11.0], [13.0]]), np.array([0, 0, 1, 0, 0, 0])
    for labels in (y, 1 - y):
        assert len(ENN(n_neighbors=2).fit_resample(X, labels)[1]) == 6


@pytest.mark.parametrize("names", [(0, 1), (1, 0), ("a", "b"), ("b", "a"), (True, False)])
def test_default_removes_no_minority_row(names):
    X, y = standardised()
    sampler = SMOTEENN()
    X_new, _ = sampler.fit_resample(X, np.array(names)[y])
    major, minor = names
    left = len(X_new) - 200
    assert left < 200
    assert sampler.class_counts_ == {
        "input": {major: 200, minor: 50},
        "SMOTE": {major: 200, minor: 200},
        "ENN": {major: left, minor: 200},
    }
    assert_array_equal(X_new, SMOTEENN().fit_resample(X, y)[0])
    real = ~sampler.synthetic_
    assert real.tolist() == [True] * (left + 50) + [False] * 150
    assert_array_equal(X_new[real], X[sampler.source_rows_[real]])


@pytest.mark.parametrize("minority", [0, 1])
def test_enn_after_a_separate_smote_cleans_the_former_majority(minority):
    X, y = standardised()
    y = np.where(y, minority, 1 - minority)
    with pytest.warns(DataWarning, match=f"ENN cleans '{1 - minority}'"):
        _, y_new = make_pipeline(SMOTE(), ENN()).fit_resample(X, y)
    assert np.sum(y_new == minority) == 200 > np.sum(y_new != minority)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("decimals", [0, 10])
def test_units_change_nothing_even_with_ties(sampler, decimals):
    X, y = standardised()
    X = (3 * X).round(decimals)
    scale, offset = np.array([88.4, 1e-150, 1.8, 1e150]), np.array([0, 0, 32, 0])
    before, _ = sampler().fit_resample(X, y)
    after, _ = sampler().fit_resample(X * scale + offset, y)
    assert_allclose((after - offset) / scale, before, atol=1e-10)


def test_category_codes_have_no_order():
    X, y = standardised()
    codes = np.arange(250) % 5
    results = [
        SMOTEENN(categorical_features=[4]).fit_resample(np.c_[X, recoded], y)[0][:, :4]
        for recoded in (codes, np.array([7, -3, 900, 1, 0.5])[codes])
    ]
    assert_array_equal(*results)


def test_small_class_lowers_the_neighbour_count_and_says_so():
    X, y = standardised(sizes=(40, 4))
    with pytest.warns(DataWarning, match="Class '1' has 4 rows.* needs 6.* lowered to 3"):
        X_new, _ = SMOTE().fit_resample(X, y)
    assert_array_equal(X_new, SMOTE(k_neighbors=3).fit_resample(X, y)[0])


def test_class_that_shrinks_in_a_fold_is_still_resampled():
    X, y = standardised(sizes=(60, 6))
    pipeline = make_pipeline(SMOTE(), LogisticRegression())
    with pytest.warns(DataWarning, match="Class '1' has 4 rows.* needs 6"):
        scores = cross_val_score(pipeline, X, y, cv=3, error_score="raise")
    assert np.isfinite(scores).all()


def test_class_of_one_row_is_refused():
    with pytest.raises(DataError, match="Class '1' has 1 row"):
        SMOTE().fit_resample(*standardised(sizes=(40, 1)))


def test_enn_lowers_its_neighbour_count_too():
    with pytest.warns(DataWarning, match="3 rows.* lowered to 2"):
        assert len(ENN().fit_resample([[0], [1], [5]], [0, 0, 1])[1]) == 3


@pytest.mark.parametrize("levels", [(0, 1), (1, 2)])
def test_binary_column_keeps_its_levels_and_their_shares(levels):
    shares = []
    for seed in range(30):
        X = pd.DataFrame({"x": np.random.default_rng(seed).normal(size=220), "sign": levels * 110})
        made = SMOTE(random_state=seed).fit_resample(X, [0] * 200 + [1] * 20)[0].sign[220:]
        assert set(made) == set(levels) and made.dtype == X.sign.dtype
        shares.append(np.mean(made == levels[1]))
    assert np.mean(shares) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_unsigned_integers_behave_as_floats(container):
    X = np.random.default_rng(0).integers(20, 80, size=(220, 3), dtype=np.uint8)
    y = np.repeat([0, 1], [200, 20])
    X_new = np.asarray(SMOTE().fit_resample(container(X), y)[0])
    assert_array_equal(X_new, SMOTE().fit_resample(X.astype(float), y)[0])
    assert (X_new[220:] >= X[200:].min(axis=0)).all() and (X_new[220:] <= X[200:].max(axis=0)).all()


@pytest.mark.parametrize(
    ("sampler", "named"),
    [
        (SMOTEENN(), "'0'"),
        (SMOTEENN(clean="all", kind_sel="all"), "'0', '1'"),
        (ENN(sampling_strategy="all"), "'0', '1'"),
    ],
)
def test_cleaning_that_would_empty_a_class_stops(sampler, named):
    with pytest.raises(DataError, match=f"remove every row of class {named}, as"):
        sampler.fit_resample(np.arange(20)[:, None], np.arange(20) % 2)


def test_cleaning_that_nearly_empties_a_class_warns():
    y = np.r_[np.arange(200) % 2, [0] * 4]
    with pytest.warns(DataWarning, match="left only 4 of the 104 rows of class '0'"):
        ENN().fit_resample(np.r_[np.arange(200), 300:304][:, None], y)


def test_table_of_categories_gets_only_observed_rows(patients):
    X, y = patients[0][["sex", "stage", "smoker"]], patients[1]
    with pytest.warns(DataWarning, match="copies of real rows"):
        X_new, y_new = SMOTE().fit_resample(X, y)
    assert (y_new == "ill").sum() == 200
    assert set(map(tuple, X_new[250:].to_numpy())) <= set(map(tuple, X[y == "ill"].to_numpy()))


def test_dummies_of_one_variable_stay_exclusive():
    X, y = standardised()
    X_new, _ = SMOTE().fit_resample(np.c_[X, np.eye(6)[np.arange(250) % 6]], y)
    assert_array_equal(np.sort(X_new[:, 4:]), [[0, 0, 0, 0, 0, 1]] * 400)


@pytest.mark.parametrize("declared", ["ward", ["ward"], [5], [-3], np.arange(8) == 5])
def test_frame_keeps_its_names_levels_and_types(patients, declared):
    X, y = patients
    untouched = X.copy()
    sampler = SMOTEENN(categorical_features=declared)
    X_new, y_new = sampler.fit_resample(X, y)
    expected = X.iloc[sampler.source_rows_].astype({"age": float}).reset_index(drop=True)
    assert_frame_equal(X_new[~sampler.synthetic_], expected[~sampler.synthetic_], check_exact=True)
    coded = ["sex", "stage", "smoker", "ward", "side"]
    assert_frame_equal(X_new[coded], expected[coded])
    assert_series_equal(y_new, y.iloc[sampler.source_rows_].reset_index(drop=True))
    assert (X_new.age % 1 != 0).any()
    assert_frame_equal(X, untouched)
    assert list(sampler.get_feature_names_out()) == list(X.columns)


def test_enn_keeps_a_frames_index_and_types(patients):
    X, y = patients
    X_new, y_new = ENN().fit_resample(X, y)
    assert_frame_equal(X_new, X.loc[X_new.index])
    assert_series_equal(y_new, y.loc[X_new.index])


def test_lists_with_text_work_like_frames(patients):
    X, y = patients
    from_lists, _ = SMOTE().fit_resample(X[["sex", "weight"]].to_numpy().tolist(), list(y))
    assert_array_equal(from_lists, SMOTE().fit_resample(X[["sex", "weight"]], y)[0].to_numpy())


def test_polars_frame_keeps_its_names(patients):
    polars = pytest.importorskip("polars")
    X, y = patients[0][["sex", "weight"]], patients[1]
    from_polars, _ = SMOTE().fit_resample(polars.from_pandas(X), y)
    assert_frame_equal(from_polars, SMOTE().fit_resample(X, y)[0])


def test_pipeline_resamples_training_rows_only():
    pipeline = make_pipeline(SMOTEENN(), KNeighborsClassifier())
    folds, y = StratifiedKFold(5), np.repeat([0, 1], [200, 20])
    noise = np.random.default_rng(0).normal(size=(8, 220, 10))
    scores = [cross_val_score(pipeline, X, y, cv=folds, scoring="roc_auc") for X in noise]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.08)


def test_options_can_be_tuned_and_saved():
    X, y = standardised()
    pipeline = make_pipeline(SMOTEENN(), LogisticRegression())
    search = GridSearchCV(pipeline, {"smoteenn__k_neighbors": [2, 6]}, cv=2).fit(X, y)
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def test_samplers_fit_inside_imbalanced_learns_own():
    X, y = standardised()
    enn = ENN(sampling_strategy=[0])
    _, y_new = combine.SMOTEENN(smote=SMOTE(), enn=enn).fit_resample(X, y)
    assert np.sum(y_new == 1) == 200 > np.sum(y_new == 0)


def test_seed_fixes_the_result_and_global_state_is_untouched():
    X, y = standardised(sizes=(3_000, 600))
    X = X.round(1)
    state = np.random.get_state()[1:3]  # noqa: NPY002
    first = SMOTEENN(n_jobs=1).fit_resample(X, y)[0]
    assert_array_equal(clone(SMOTEENN(n_jobs=3)).fit_resample(X, y)[0], first)
    for seed in (1, None, np.random.RandomState(1)):
        assert not np.array_equal(SMOTEENN(random_state=seed).fit_resample(X, y)[0], first)
    np.testing.assert_equal(np.random.get_state()[1:3], state)  # noqa: NPY002


def test_plain_arrays_get_the_samplers_result():
    X, y = standardised(sizes=(60, 5))
    X[:, 0] = np.arange(65) % 3
    result = smote_enn(np.asfortranarray(X), np.arange(4) == 0, y.astype(float), seed=3)
    with pytest.warns(DataWarning) as caught:
        X_new, y_new = SMOTEENN(categorical_features=[0], random_state=3).fit_resample(X, y)
    assert_array_equal(result.cells, X_new)
    assert_array_equal(result.y, y_new)
    assert result.counts == {"input": (60, 5), "SMOTE": (60, 60), "ENN": (len(y_new) - 60, 60)}
    assert result.notes == (str(caught[0].message),)
    assert (result.counts["input"], result.counts["SMOTE"]) == ((60, 5), (60, 60))
    with pytest.raises(DataError, match="Class '1' has no rows"):
        smote_enn(X, np.zeros(4, bool), np.zeros(65))


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        (SMOTE(k_neighbors=0), "`k_neighbors` is 0"),
        (ENN(n_neighbors=2.5), "`n_neighbors` is 2.5"),
        (ENN(kind_sel="mod"), "Did you mean 'mode'"),
        (SMOTEENN(clean="both"), "'majority', 'all'"),
        (SMOTE(categorical_features=["wrad"]), "Did you mean 'ward'"),
        (SMOTE(categorical_features=[8]), "no column '8'"),
        (SMOTE(categorical_features=[True]), "1 flags for 8 columns"),
        (SMOTE(sampling_strategy=0.1), "`sampling_strategy` cannot be 0.1"),
        (SMOTE(sampling_strategy={"ill": 60.5}), "whole number"),
        (SMOTE(sampling_strategy=None), "sampling_strategy"),
        (ENN(sampling_strategy=["sick"]), "sick"),
        (SMOTE(random_state=-1), "`random_state` is -1"),
        (SMOTE(n_jobs=0), "jobs is 0"),
    ],
)
def test_bad_option_is_named(patients, sampler, message):
    with pytest.raises(DataError, match=message):
        sampler.fit_resample(*patients)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X.assign(age=X.age.mask(X.age > 60)), y), "'age' has missing"),
        (lambda X, y: (X.assign(sex=X.sex.mask(X.age > 60)), y), "'sex' has missing"),
        (lambda X, y: (X.assign(weight=np.inf), y), "'weight' has missing .* or infinite"),
        (lambda X, y: (X, y.mask(X.age > 60)), "y is NaN"),
        (lambda X, y: (X, y[1:]), "250 rows but y has 249"),
        (lambda X, y: (X, ["ill"] * 250), "one class, 'ill'"),
        (lambda X, y: (X, X.weight), "continuous"),
        (lambda X, y: (X[:0], y[:0]), "shape"),
        (lambda X, y: (X.age, y), "shape"),
        (lambda X, y: (sparse.eye_array(250), y), "sparse"),
    ],
)
def test_bad_input_is_named(patients, spoil, message):
    with pytest.raises(DataError, match=message):
        SMOTEENN().fit_resample(*spoil(*patients))

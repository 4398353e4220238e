import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import comb, expit
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from diagnostat import (
    AdditiveClassifier,
    DataError,
    DataWarning,
    PenalizedClassifier,
    PenalizedRegressor,
    penalized_path,
)

pytestmark = pytest.mark.filterwarnings("ignore::diagnostat.errors.DataWarning")


def simulate(seed, n_rows=150, n_columns=9):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, (rng.random(n_rows) < expit(1.2 * X[:, 0] - X[:, 1])).astype(int)


@parametrize_with_checks(
    [
        PenalizedClassifier(),
        PenalizedClassifier("scad", lam=0.05),
        PenalizedRegressor(),
        PenalizedRegressor("group_mcp", criterion="bic"),
        AdditiveClassifier(),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_and_a_search(cirrhosis):
    X, y = cirrhosis[["age", "albumin", "copper", "platelets"]], cirrhosis["cirrhosis"]
    grid = {
        "penalizedclassifier__penalty": ["lasso", "group_bridge"],
        "penalizedclassifier__lam": [0.01, 5],
    }
    search = GridSearchCV(
        make_pipeline(SimpleImputer(), PenalizedClassifier()), grid, scoring="roc_auc"
    )
    search.fit(X, y)
    assert search.best_params_["penalizedclassifier__lam"] == 0.01 and search.best_score_ > 0.7
    assert set(search.predict(X)) == {"no", "yes"}


@pytest.mark.parametrize("penalty", ["lasso", "group_lasso"])
def test_cross_validation_equals_separate_fits(penalty):
    """The folds share one matrix, yet each must be standardised on its own rows alone."""
    X, y = simulate(0)
    X[:10, 2] += 30
    settings = {"penalty": penalty, "groups": np.arange(9) // 3, "tol": 1e-9}
    splits = list(StratifiedKFold(5).split(X, y))
    model = PenalizedClassifier(cv=splits, n_lambdas=40, **settings).fit(X, y)
    losses = []
    for train, test in splits:
        path = penalized_path(
            X[train], y[train], family="binomial", lambdas=model.tuning_.index, **settings
        )
        losses.append([log_loss(y[test], risks) for risks in path.predict(X[test]).T])
    assert_allclose(model.tuning_["criterion"], np.mean(losses, axis=0), atol=1e-6)
    assert_allclose(
        model.tuning_["standard_error"], np.std(losses, axis=0, ddof=1) / 5**0.5, atol=1e-6
    )
    assert model.lam_ == model.tuning_["criterion"].idxmin()
    sparser = PenalizedClassifier(cv=splits, n_lambdas=40, criterion="1se", **settings).fit(X, y)
    close = model.tuning_["criterion"] <= model.tuning_.loc[model.lam_].sum()
    assert sparser.lam_ == model.tuning_.index[close].max() > model.lam_


@pytest.mark.parametrize("criterion", ["aic", "bic", "ebic"])
def test_information_criteria(criterion):
    X, y = simulate(1)
    model = PenalizedClassifier("mcp", criterion=criterion).fit(X, y)
    size = np.count_nonzero(model.path_.coefs, axis=1)
    deviance = [2 * log_loss(y, risks, normalize=False) for risks in model.path_.predict(X).T]
    expected = deviance + (size + 1) * (2 if criterion == "aic" else np.log(150))
    expected += 2 * np.log(comb(9, size)) * (criterion == "ebic")
    assert_allclose(model.tuning_["criterion"], expected)
    assert model.coef_[0, :2].all()


def test_an_information_criterion_does_not_pick_a_saturated_fit():
    X, _ = simulate(2, 40, 200)
    model = PenalizedRegressor(criterion="aic").fit(
        X, X[:, 0] + np.random.default_rng(0).normal(size=40)
    )
    assert np.count_nonzero(model.coef_) <= 20


@pytest.mark.parametrize("penalty", ["group_mcp", "composite_mcp", "group_bridge", "lasso"])
def test_constant_columns(penalty):  # hard input 8
    X, y = simulate(3, 80, 7)
    frame = pd.DataFrame(X, columns=list("abcdefg")).assign(
        d=2.0, e=0.3, f=-1.0, g=np.arange(80) == 5
    )
    with pytest.warns(DataWarning, match="coefficient of 0: 'd', 'e', 'f'"):
        model = PenalizedClassifier(penalty, groups=[1, 1, 2, 2, 3, 3, 4]).fit(
            frame.astype(float), y
        )
    assert_array_equal(model.coef_[0, 3:6], 0)
    assert np.isfinite(model.tuning_).all(axis=None) and np.isfinite(model.coef_).all()


def test_a_choice_at_the_end_of_a_stopped_path_warns():  # hard input 11
    X, _ = simulate(4, 40, 100)
    with pytest.warns(
        DataWarning, match=r"All folds reached \d+ of 100 .* the last of them.* saturation"
    ):
        model = PenalizedClassifier("mcp").fit(X, X[:, 0] > 0)
    assert (
        model.lam_ == model.tuning_.index[-1]
        and model.n_lambdas_reached_ == len(model.tuning_) < 100
    )


def test_a_coefficient_with_no_finite_optimum_is_named():
    X, y = simulate(11)
    X[:, 4] = y * (np.arange(150) < 60)
    with pytest.warns(DataWarning, match="separated by 'x4'"):
        PenalizedClassifier("scad").fit(X, y)


def test_probabilities_match_the_equation_and_the_prevalence():  # hard input 13
    X, y = simulate(5, 220)[0], np.arange(220) < 20
    model = PenalizedClassifier(lam=0.001).fit(X, y)
    risks = model.predict_proba(X)[:, 1]
    assert_allclose(risks, expit(model.intercept_ + X @ model.coef_[0]), rtol=1e-12)
    assert risks.mean() == pytest.approx(20 / 220, abs=1e-6)


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("no", "yes")])
def test_the_second_class_is_the_event(labels):  # hard input 4
    exposed, y = np.repeat([[1.0], [0.0]], 30, axis=0), np.repeat([1, 0, 1, 0], [20, 10, 10, 20])
    model = PenalizedClassifier(lam=0).fit(exposed, np.array(labels)[y])
    assert tuple(model.classes_) == labels and np.exp(model.coef_[0, 0]) == pytest.approx(
        4, abs=1e-5
    )


@pytest.mark.parametrize(
    "estimator", [PenalizedClassifier(lam=0.001), AdditiveClassifier(lam=0.001)]
)
def test_frames_are_matched_by_name_and_level(estimator):  # hard inputs 5 and 6
    X, y = simulate(6, 90, 2)
    grade = pd.Categorical(list("abc") * 30, categories=list("abcd"))
    frame = pd.DataFrame(X, columns=["u", "v"]).assign(grade=grade)
    model = estimator.fit(frame, y)
    assert "grade=d" not in model.equation_.to_series()
    assert_array_equal(model.predict_proba(frame.iloc[:, ::-1]), model.predict_proba(frame))
    with pytest.raises(DataError, match=r"'grade'.*'d'"):
        model.predict(frame.head(1).assign(grade="d"))
    with pytest.raises(DataError, match="no column 'v'"):
        model.predict(frame.drop(columns="v"))
    with pytest.raises(DataError, match="'u' has missing"):
        model.predict(frame.assign(u=np.nan))


def test_too_few_events():  # hard input 29
    X = simulate(7, 203)[0]
    with pytest.warns(DataWarning, match="only 3 patients in the rarer class, 3 folds"):
        PenalizedClassifier(cv=5).fit(X, np.arange(203) < 3)
    with pytest.raises(DataError, match="only 1 sample or patient in the rarer class"):
        PenalizedClassifier(cv=5).fit(X, np.arange(203) < 1)


def test_results_depend_on_the_seed_alone():  # hard input 30
    X, y = simulate(8, 400, 60)
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, second = (PenalizedClassifier("scad", n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert_array_equal(first.tuning_, second.tuning_)
    assert_array_equal(first.coef_, second.coef_)
    assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002
    with pytest.raises(TypeError, match="critrion"):
        PenalizedClassifier(critrion="aic")


def test_repeated_patients_stay_in_one_fold():
    X, y = simulate(9, 40, 30)[0], np.arange(40) % 2
    X, y, patients = X.repeat(5, axis=0), y.repeat(5), np.arange(40).repeat(5)
    assert PenalizedClassifier().fit(X, y).tuning_["criterion"].min() < 0.55  # the leak
    assert PenalizedClassifier().fit(X, y, patients=patients).tuning_["criterion"].min() > 0.6


def test_additive_finds_a_u_shape_that_a_line_misses():
    rng = np.random.default_rng(10)
    frame = pd.DataFrame(rng.normal(size=(1600, 3)), columns=["sodium", "age", "noise"])
    y = rng.random(1600) < expit(2.5 * frame["sodium"].abs() - 2)
    model, line = (
        each.fit(frame[:800], y[:800]) for each in (AdditiveClassifier(), PenalizedClassifier())
    )
    assert roc_auc_score(y[800:], model.decision_function(frame[800:])) > 0.78
    assert roc_auc_score(y[800:], line.decision_function(frame[800:])) < 0.6
    curve = model.curve("sodium")
    assert min(curve.iloc[0], curve.iloc[-1]) > 2
    probe = pd.DataFrame({"sodium": np.linspace(-9, 9, 50), "age": 0.0, "noise": 0.0})
    gaps = model.decision_function(probe) - np.interp(probe["sodium"], curve.index, curve)
    assert np.ptp(gaps) < 1e-10  # the curve is the whole of the variable's effect
    rescaled = AdditiveClassifier().fit(frame[:800] * 88.4 + 7, y[:800])
    assert_allclose(rescaled.predict_proba(frame * 88.4 + 7), model.predict_proba(frame), atol=1e-3)


def test_tuned_composite_mcp_takes_the_better_of_two_concavities():
    chosen = set()
    for strong in (True, False):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(200, 30))
        y = (2 * X[:, 0] if strong else 0.25 * X.sum(axis=1)) + rng.logistic(size=200) > 0
        fits = {
            gamma: PenalizedClassifier("composite_mcp", gamma=gamma, groups=np.arange(30) // 3).fit(
                X, y
            )
            for gamma in (None, 3.0, 0.75)
        }
        best = min((3.0, 0.75), key=lambda gamma: fits[gamma].tuning_["criterion"].min())
        assert fits[None].gamma_ == best
        np.testing.assert_array_equal(fits[None].coef_, fits[best].coef_)
        chosen.add(best)
    assert chosen == {3.0, 0.75}

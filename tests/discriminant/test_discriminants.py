import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.base import clone
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.utils.estimator_checks import check_estimator

from diagnostat import DataError, DataWarning, HybridClassifier, MahalanobisClassifier
from diagnostat.discriminant.mahalanobis import _ledoit_wolf, fit_mahalanobis
from diagnostat.families.binomial import LOGISTIC
from diagnostat.linear.unpenalized.fit import fit_unpenalized

pytestmark = pytest.mark.filterwarnings("ignore::diagnostat.errors.DataWarning")

# The paper prints 0.7660 for the fourth, which its own mean margin shows to be 0.7760.
PAPER = [0.7465, 0.8332, 0.7365, 0.7760, 0.6884, 0.7515, 0.5332, 0.3558, 0.2361, 0.4076]
PAPER += [0.4955, 0.2605, 0.2585, 0.1882, 0.3915]
MODELS = [
    MahalanobisClassifier(),
    MahalanobisClassifier("per_class"),
    HybridClassifier("logistic"),
    HybridClassifier("discriminant", covariance="per_class"),
]


@pytest.fixture
def midges(examples):
    table = pd.read_csv(examples / "midges.csv")
    return table[["antenna", "wing"]], table["species"]


def overlapping(n=201, p=4, seed=0):
    rng = np.random.default_rng(seed)
    y = (np.arange(n) % 3 == 0).astype(int)
    return rng.normal(size=(n, p)) @ (np.eye(p) + 0.2) + y[:, None] * (np.arange(p) % 2), y


@pytest.mark.parametrize("covariance", ["pooled", "per_class"])
def test_the_papers_logistic_first_result(midges, covariance):
    X, y = midges
    model = HybridClassifier(cutoff="mean", soft_labels=(0.3, 0.8), covariance=covariance).fit(X, y)
    rows = model.decisions(X).rename(index=lambda row: row + 1)
    assert_allclose(rows["logistic_probability"], PAPER, atol=0.0025)
    assert np.abs(np.array(PAPER) - 0.5).mean() == pytest.approx(0.198107, abs=1e-6)
    assert model.cutoffs_[0] == pytest.approx(0.198107, abs=5e-4)
    assert list(rows.index[rows["decided_by"] == "discriminant"]) == [5, 7, 8, 10, 11, 15]
    assert list(rows.index[rows["disagree"]]) == [7]
    assert list(rows["predicted"]) == list(y)


def test_the_midges_median_distances(midges):
    X, y = midges
    model = HybridClassifier("discriminant", covariance="per_class").fit(X, y)
    assert dict(zip(model.classes_, model.cutoffs_.round(4), strict=True)) == {
        "Apf": 1.1717,
        "Af": 1.2634,
    }
    assert MahalanobisClassifier("per_class").fit(X, y).score(X, y) == 1


def test_separable_midges_get_firths_fit(midges):
    with pytest.warns(DataWarning, match="Firth"):
        assert HybridClassifier().fit(*midges).logistic_method_ == "Firth"


def test_distances_match_scipy():
    X, y = overlapping()
    found = MahalanobisClassifier("per_class").fit(X, y).distances(X)
    for label in (0, 1):
        own = X[y == label]
        expected = cdist(X, [own.mean(axis=0)], "mahalanobis", VI=np.linalg.inv(np.cov(own.T)))
        assert_allclose(found[:, label], expected[:, 0])


def test_pooled_is_linear_discriminant_analysis():
    X, y = overlapping(200)
    y = np.arange(200) % 2
    peer = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)  # divides by n, not n - 2
    found = MahalanobisClassifier().fit(X, y).decision_function(X)
    assert_allclose(found * 200 / 198, peer.decision_function(X), atol=1e-10)


@pytest.mark.parametrize("priors", ["equal", "observed"])
def test_several_classes_agree_with_scikit_learns_lda(priors):
    X, y = load_wine(return_X_y=True)
    peer = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)  # divides by n, not n - 3
    logits = (peer.decision_function(X) - np.log(peer.priors_)) * 175 / 178
    logits += np.log(peer.priors_) * (priors == "observed")
    model = MahalanobisClassifier(priors=priors).fit(X, np.array(["a", "b", "c"])[y])
    assert_allclose(model.predict_proba(X), softmax(logits, axis=1), atol=1e-9)
    assert list(model.predict(X)) == ["abc"[code] for code in logits.argmax(axis=1)]


def test_several_covariances_are_qda_without_the_determinants():
    X, y = load_wine(return_X_y=True)
    peer = QuadraticDiscriminantAnalysis(tol=1e-9).fit(X, y)
    own = [np.cov(X[y == label].T) for label in range(3)]
    # Whichever divisor the peer's covariances have, ours have n - 1.
    scales = np.array([spread.sum() for spread in peer.scalings_]) / list(map(np.trace, own))
    constants = np.log(peer.priors_) - [np.log(spread).sum() / 2 for spread in peer.scalings_]
    logits = (peer.decision_function(X) - constants) * scales + np.log(peer.priors_)
    found = fit_mahalanobis(X, y, "per_class", priors="observed").log_odds(X)
    assert_allclose(found, logits - logits[:, :1], atol=1e-7)


def test_an_absent_class_and_a_hybrid_of_three_are_refused():
    X, y = load_wine(return_X_y=True)
    with pytest.raises(DataError, match="59, 71, 48, 0 rows"):
        fit_mahalanobis(X, y, n_classes=4)
    with pytest.raises(DataError, match="Only binary"):
        HybridClassifier().fit(X, y)


def test_observed_priors_add_their_log_odds():
    X, y = overlapping()
    equal, observed = (MahalanobisClassifier(priors=p).fit(X, y) for p in ("equal", "observed"))
    assert_allclose(observed.decision_function(X) - equal.decision_function(X), np.log(0.5))


@pytest.mark.parametrize("covariance", ["pooled", "per_class"])
@pytest.mark.parametrize("p", [4, 15, 60])
def test_shrinkage_matches_the_dense_formula(covariance, p):
    X, y = overlapping(30, p)
    own = [np.cov(X[y == label].T) for label in (0, 1)]
    pooled = (19 * own[0] + 9 * own[1]) / 28
    found = MahalanobisClassifier(covariance, shrinkage=0.3).fit(X, y).distances(X + 0.5)
    for label in (0, 1):
        shrunk = 0.7 * (pooled if covariance == "pooled" else own[label])
        inverse = np.linalg.inv(shrunk + 0.3 * np.diag(np.diag(pooled)))
        expected = cdist(X + 0.5, [X[y == label].mean(axis=0)], "mahalanobis", VI=inverse)
        assert_allclose(found[:, label], expected[:, 0])


def test_scarce_rows_are_shrunk_before_the_covariance_is_singular():
    assert MahalanobisClassifier().fit(*overlapping(45, 20)).shrinkage_ == 0
    assert MahalanobisClassifier().fit(*overlapping(35, 20)).shrinkage_ > 0


def test_a_column_constant_in_one_class_is_named_and_regularised():
    X, y = overlapping()
    X = pd.DataFrame(X, columns=[*"abc", "ascites"])
    X.loc[y == 0, "ascites"] = 0.1
    labels = np.where(y, "ill", "well")
    with pytest.warns(DataWarning, match="'ascites' is constant in class 'well'.*shrunk"):
        model = MahalanobisClassifier("per_class").fit(X, labels)
    assert np.isfinite(model.predict_proba(X)).all()
    with pytest.raises(DataError, match="singular"):
        MahalanobisClassifier("per_class", shrinkage=0).fit(X, labels)


@pytest.mark.parametrize("model", MODELS, ids=repr)
class TestEveryModel:
    def test_scikit_learns_checks(self, model):
        check_estimator(model, on_skip=None)

    @pytest.mark.parametrize("p", [4, 300])
    def test_units_change_nothing(self, model, p):
        X, y = overlapping(81, p)
        moved = X * np.geomspace(1e-6, 1e6, p) + np.geomspace(1e-5, 1e7, p)
        expected = clone(model).fit(X, y).predict_proba(X)
        assert_allclose(clone(model).fit(moved, y).predict_proba(moved), expected, atol=1e-6)

    def test_constant_and_aliased_columns_change_nothing(self, model):
        X, y = overlapping()
        padded = np.column_stack([np.full(len(X), 0.1), X, X[:, 0] - 2 * X[:, 1]])
        expected = clone(model).fit(X, y).predict_proba(X)
        assert_allclose(clone(model).fit(padded, y).predict_proba(padded), expected, atol=1e-9)

    def test_labels_agree_with_probabilities_and_ignore_the_batch(self, model):
        X, y = overlapping()
        fitted = clone(model).fit(X, y)
        risks = fitted.predict_proba(X)
        assert_array_equal(fitted.predict(X), risks.argmax(axis=1))
        assert_allclose([fitted.predict_proba(row[None])[0] for row in X], risks, atol=1e-12)

    def test_late_columns_count_in_a_wide_table_with_repeated_rows(self, model):
        rng = np.random.default_rng(0)
        y = np.arange(140) % 2
        X = rng.normal(size=(140, 100)) + 1.5 * y[:, None] * (np.arange(100) >= 70)
        train = np.r_[:40, :10]
        assert clone(model).fit(X[train], y[train]).score(X[40:], y[40:]) > 0.9

    def test_a_column_that_is_the_class_and_a_table_of_constants(self, model):
        X, y = overlapping()
        X[:, 0] = y
        assert clone(model).fit(X, y).score(X, y) == 1
        assert np.isfinite(clone(model).fit(X * 0, y).predict_proba(X)).all()

    def test_frames_with_categories(self, model, cirrhosis):
        X, y = cirrhosis[["age", "sex", "edema", "albumin"]], cirrhosis["cirrhosis"]
        fitted = clone(model).fit(X, y)
        assert_array_equal(fitted.predict_proba(X.iloc[:, ::-1]), fitted.predict_proba(X))
        assert fitted.score(X, y) > 0.55


def test_discriminant_first_refits_on_the_far_rows():
    X, y = overlapping()
    model = HybridClassifier("discriminant", cutoff=0.25).fit(X, y)
    rows = model.decisions(X)
    limits = rows.groupby(rows["discriminant_probability"] > 0.5)["distance"].transform(
        "quantile", 0.25
    )
    far = (rows["distance"] > limits).to_numpy()
    assert_array_equal(rows["decided_by"] == "logistic", far)
    assert_allclose(model.coef_[0], fit_unpenalized(LOGISTIC, X[far], y[far]).coef)
    chosen = np.where(far, rows["logistic_probability"], rows["discriminant_probability"])
    assert_array_equal(model.predict_proba(X)[:, 1], chosen)
    on_all = HybridClassifier("discriminant", logistic_rows="all").fit(X, y)
    assert_allclose(on_all.coef_[0], fit_unpenalized(LOGISTIC, X, y).coef)
    with pytest.warns(DataWarning, match="uses all rows"):
        assert_allclose(HybridClassifier("discriminant", cutoff=1).fit(X, y).coef_, on_all.coef_)


@pytest.mark.parametrize(
    "option",
    [
        {"first": "logit"},
        {"cutoff": 2},
        {"covariance": "full"},
        {"shrinkage": -1},
        {"soft_labels": (0.8, 0.3)},
        {"priors": [0.5, 0.5]},
    ],
)
def test_bad_options_are_refused(option):
    with pytest.raises(DataError):
        HybridClassifier(**option).fit(*overlapping())


@pytest.mark.parametrize("shape", [(40, 1), (40, 5), (12, 60), (3, 3)])
def test_the_shrinkage_is_ledoit_and_wolfs_as_scikit_learn_has_it(shape):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=shape) + rng.normal(size=(shape[0], 1))
    assert _ledoit_wolf(rows) == pytest.approx(ledoit_wolf_shrinkage(rows, assume_centered=True))

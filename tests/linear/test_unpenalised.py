from functools import partial

import numpy as np
import pytest
import statsmodels.api as sm
from firthmodels import FirthLogisticRegression
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.datasets import load_iris

from diagnostat.errors import DataError
from diagnostat.families.binomial import LOGISTIC
from diagnostat.linear.unpenalized.aliasing import aliased_columns
from diagnostat.linear.unpenalized.fit import fit_unpenalized
from diagnostat.linear.unpenalized.logistic import separating_columns

fit_logistic = partial(fit_unpenalized, LOGISTIC)


def ordinary(n=300, p=5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, (rng.random(n) < expit(X[:, 0] - X[:, 1])).astype(float)


def has_maximum(X, y):
    """Stiemke's alternative: some positive weights make the signed rows sum to zero."""
    signed = np.column_stack([np.ones(len(y)), X]) * (2 * y - 1)[:, None]
    zeros = np.zeros(signed.shape[1])
    return linprog(np.zeros(len(y)), A_eq=signed.T, b_eq=zeros, bounds=(1, None)).success


def test_maximum_likelihood_matches_statsmodels():
    X, y = ordinary()
    fit = fit_logistic(X, y)
    assert (fit.method, fit.aliased, fit.separating) == ("maximum likelihood", {}, ())
    expected = sm.Logit(y, sm.add_constant(X)).fit(disp=0).params
    assert_allclose([fit.intercept, *fit.coef], expected, atol=1e-10)


def test_firth_converges_on_iris_by_default():
    X, y = load_iris(return_X_y=True)
    fit = fit_logistic(X[:100], y[:100])
    assert (fit.method, fit.separating) == ("Firth", (2, 3))
    assert_allclose([fit.intercept, *fit.coef], [2.533, -0.399, -2.108, 0.972, 4.069], atol=1e-3)


@pytest.mark.parametrize("n", [60, 1500])
def test_firth_matches_firthmodels_when_two_columns_separate_together(n):
    X, _ = ordinary(n, 4)
    y = (X[:, 1] + X[:, 3] > 0).astype(float)
    fit = fit_logistic(X, y)
    assert {1, 3} <= set(fit.separating)
    assert not has_maximum(X[:, fit.separating], y)
    peer = FirthLogisticRegression(backend="numpy", max_iter=2000, gtol=1e-5, xtol=1e-4).fit(X, y)
    assert_allclose(fit.coef, peer.coef_, rtol=1e-4, atol=1e-5)


def test_separation_agrees_with_the_dual_programme_on_small_tied_tables():
    rng, seen = np.random.default_rng(1), set()
    for _ in range(200):
        X = rng.integers(0, 3, size=(rng.integers(8, 20), 3)).astype(float)
        y = (rng.random(len(X)) < expit(1.5 * (X[:, 0] - X[:, 1]))).astype(float)
        if 0 < y.sum() < len(y):
            named = separating_columns(X, y)
            assert bool(named) != has_maximum(X, y)
            assert not (named and has_maximum(X[:, named], y))
            assert fit_logistic(X, y).separating == named
            seen.add(min(len(named), 2))
    assert seen == {0, 1, 2}


def test_a_pure_reference_level_is_found_among_many_rows():
    X, y = ordinary(5000, 2)
    level = np.append([0, 0, 0], np.arange(4997) % 2 + 1)
    y[:3] = 1
    assert separating_columns(np.column_stack([X, level == 1, level == 2]), y) == (2, 3)


def test_one_slight_overlap_is_not_separation():
    x = np.append(np.arange(-20.0, 21), 1e-4)
    y = np.append(x[:-1] >= 0, False).astype(float)
    fit = fit_logistic(x[:, None], y)
    assert fit.method == "maximum likelihood"
    assert abs((y - expit(fit.scores(x[:, None]))) @ x) < 1e-9


@pytest.mark.parametrize("separated", [False, True])
def test_units_and_origins_change_nothing(separated):
    X, y = ordinary(80)
    y = (X[:, 0] > X[:, 1]).astype(float) if separated else y
    moved = X * [1e-9, 1e9, 1, -3, 1e-3] + [0, 1e10, 1e5, 0, 7]
    before, after = fit_logistic(X, y), fit_logistic(moved, y)
    assert before.separating == after.separating
    assert_allclose(after.scores(moved), before.scores(X), atol=1e-6)


def test_aliased_columns_are_named_with_their_sources_and_get_zero():
    X, y = ordinary(p=3)
    a, b, c = X.T
    rounding = np.where(a > 0, 0.1 + 0.2, 0.3)
    wide = np.column_stack([a, rounding, b, 1e6 * a - 2e5 * b + 5, c, c, a + 1e-4 * a**2])
    assert aliased_columns(wide) == {1: (), 3: (0, 2), 5: (4,)}
    fit = fit_logistic(wide[:, :6], y)
    assert tuple(fit.aliased) == (1, 3, 5)
    assert not fit.coef[[1, 3, 5]].any()
    assert_allclose(fit.coef[[0, 2, 4]], fit_logistic(X, y).coef, atol=1e-9)


def test_no_columns_give_the_observed_log_odds():
    assert_allclose(fit_logistic(np.empty((4, 0)), np.array([1, 0, 0, 0])).intercept, -np.log(3))


def test_refusals():
    X, y = ordinary(12, 30)
    assert list(aliased_columns(X)) == list(range(11, 30))
    with pytest.raises(DataError, match="12 rows exactly"):
        fit_logistic(X, y)
    with pytest.raises(DataError, match="24 rows exactly"):
        fit_logistic(np.tile(X, (2, 1)), np.tile(y, 2))
    with pytest.raises(DataError, match="does not vary"):
        fit_logistic(X[:, :2], np.ones(12))
    with pytest.raises(DataError, match="missing or infinite"):
        fit_logistic(np.where(X > 1, np.nan, X)[:, :5], y)


def test_an_outlier_does_not_trap_firths_fit_on_a_lower_peak():
    x = np.append(np.linspace(0, 2, 30), 400)
    y = (x > 1).astype(float)
    X = np.column_stack([np.ones(31), x])

    def penalised(intercept, slope):
        eta = intercept + slope * x
        information = X.T * (expit(eta) * expit(-eta)) @ X
        return np.linalg.slogdet(information)[1] / 2 - np.logaddexp(0, (1 - 2 * y) * eta).sum()

    fit = fit_logistic(x[:, None], y)
    grid = [penalised(-at * b, b) for b in np.geomspace(1e-3, 50, 60) for at in (0, 1, 10)]
    assert penalised(fit.intercept, fit.coef[0]) >= max(grid)


def test_a_rare_level_beside_an_outlier_does_not_hide_it():
    x = np.append(np.linspace(0, 2, 30), 400)
    X = np.column_stack([x, np.isin(np.arange(31), (3, 25))])
    assert fit_logistic(X, (x > 1).astype(float)).coef[0] > 1

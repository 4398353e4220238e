"""Fits and measures against R's survival, MASS, nnet and metafor, and against statsmodels."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from outcomes import FAMILIES, simulate

from diagnostat.families.registry import family_of
from diagnostat.families.risk_sets import CoxLikelihood
from diagnostat.linear.unpenalized.fit import WEAK_RIDGE, fit_unpenalized
from diagnostat.linear.unpenalized.response import Response
from diagnostat.newton import minimise
from diagnostat.regression.estimation import fit_matrix
from diagnostat.validation.curves import net_benefit, treat_all_benefit
from diagnostat.validation.intervals import Estimate, proportion, symmetric
from diagnostat.validation.measures import estimates
from diagnostat.validation.pooling import pool, pool_centres
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.survival import kaplan_meier, log_rank, status_at

DATA = Path(__file__).parent.parent / "data"
R, TABLE = json.loads((DATA / "families.json").read_text()), pd.read_csv(DATA / "families.csv")
X, TIMES = TABLE[["a", "b", "c"]].to_numpy(), TABLE[["time", "status"]].to_numpy()
GRADES, COX = TABLE.grade.to_numpy(float), FAMILIES["cox"]


def inferred(family, X, y):
    return fit_matrix(X, Response(family.outcome, y))


def test_cox_equals_coxph_with_efrons_ties_and_survfit():
    fit = fit_unpenalized(COX, X, TIMES)
    full = inferred(COX, X, TIMES)
    for key, found in (
        ("coef", fit.coef),
        ("covariance", full.covariance),
        ("loss", full.peak.loss),
    ):
        assert_allclose(found, R["cox"][key], atol=1e-8)
    assert_allclose(1 - COX.response(fit.scores(X))[0], R["cox"]["survival"], atol=1e-8)


def test_weights_strata_and_the_robust_variance_equal_coxph():
    likelihood = CoxLikelihood(X, TIMES, TABLE.weight.to_numpy(float), TABLE.stratum.to_numpy())
    fit = minimise(likelihood, tolerance=1e-16)
    influence = likelihood.row_gradients(fit.parameters) @ fit.covariance()
    assert_allclose(fit.parameters, R["stratified"]["coef"], atol=1e-8)
    assert_allclose(influence.T @ influence, R["stratified"]["robust"], atol=1e-8)


def test_ordinal_equals_polr():
    fit, expected = fit_unpenalized(FAMILIES["ordinal"], X, GRADES), R["ordinal"]
    found = [*fit.coef, *-fit.intercept, inferred(FAMILIES["ordinal"], X, GRADES).peak.loss]
    assert_allclose(found, [*expected["coef"], *expected["zeta"], expected["loss"]], atol=1e-6)


def test_multinomial_equals_multinom_and_mnlogit():
    fit = fit_unpenalized(FAMILIES["multinomial"], X, GRADES)
    assert_allclose(np.vstack([fit.intercept, fit.coef]).T[1:], R["multinomial"]["coef"], atol=1e-6)
    full = inferred(FAMILIES["multinomial"], X, GRADES)
    assert_allclose(full.peak.loss, R["multinomial"]["loss"])
    peer = sm.MNLogit(GRADES, sm.add_constant(X)).fit(disp=0)
    errors = np.sqrt(full.covariance.diagonal()).reshape(4, 3)
    assert_allclose(errors, peer.bse, atol=1e-8)


@pytest.mark.parametrize(("name", "model"), [("gaussian", sm.OLS), ("binomial", sm.Logit)])
def test_one_score_fits_equal_statsmodels(name, model):
    X, y = simulate(FAMILIES[name], 100)
    fit, peer = fit_unpenalized(FAMILIES[name], X + 3, y), model(y, sm.add_constant(X + 3)).fit()
    assert_allclose([fit.intercept, *fit.coef], peer.params, atol=1e-8)
    assert_allclose(inferred(FAMILIES[name], X + 3, y).covariance, peer.cov_params(), atol=1e-8)


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_aliases_units_and_no_columns(family):
    X, y = simulate(family, 100)
    wide = np.column_stack([X * [1e-6, 1e6, 1] + [0, 0, 1e4], X[:, 0] + X[:, 1], np.ones(100)])
    fit = fit_unpenalized(family, wide, y)
    assert (fit.aliased, fit.separating) == ({3: (0, 1), 4: ()}, ())
    assert_allclose(fit.scores(wide), fit_unpenalized(family, X, y).scores(X), atol=1e-7)
    null = fit_unpenalized(family, X[:, :0], y).scores(X[:1, :0])
    assert_allclose(family.response(null)[0], family.response(np.array([family.intercept(y)]))[0])


@pytest.mark.parametrize("name", ["cox", "ordinal", "multinomial"])
@pytest.mark.parametrize("count", [1, 8])
def test_an_infinite_coefficient_is_named_and_shrunk(name, count):
    family = FAMILIES[name]
    X, y = simulate(family, 300)
    if name == "cox":
        y[:count] = 0.01, 1
    else:
        y[:count] = 3
    X[:, 2] = 5 * (np.arange(300) < count) + 1
    fit = fit_unpenalized(family, X, y)
    assert (fit.method, fit.separating) == (WEAK_RIDGE, (2,))
    assert 0.5 < 5 * np.ravel(fit.coef[2])[-1] < 10
    full = inferred(family, X, y)
    assert_allclose(family.loss(y, fit.scores(X)).sum(), full.peak.loss)
    assert 5**2 * full.covariance[-1, -1] < 2.5**2


def test_c_index_and_calibration_slope_equal_concordance_and_coxph():
    predictions = Predictions.of_one_fit(TIMES, X[:, [0, 0]], {})
    found = estimates(predictions, COX.measures(predictions))
    for name, key in (("c_index", "harrell"), ("calibration_slope", "slope")):
        own = {"estimate": found[name].estimate, "variance": found[name].variance * 119 / 120}
        assert own == pytest.approx(R[key], rel=1e-6)


def test_kaplan_meier_and_the_log_rank_test_equal_survfit_and_survdiff():
    curve = kaplan_meier(TIMES, np.array([1.0, 2, 3, 99]))
    assert_allclose(np.array([curve.y, curve.lower, curve.upper])[:, :3], R["kaplan_meier"])
    assert np.isnan(curve.y[3]) or curve.y[3] == 0
    assert_allclose(log_rank([TIMES[k == GRADES] for k in range(4)]), R["log_rank"], atol=1e-9)
    for horizon, survival in zip((1, 2, 3), curve.y, strict=False):
        events, weight = status_at(TIMES, horizon)
        assert_allclose([weight.mean(), np.mean(weight * events)], [1, 1 - survival])


def test_pooling_equals_metafor():
    expected, variances = R["pooled"], np.array(R["pooled"]["variances"])
    found = pool("calibration_slope", list(map(symmetric, expected["values"], variances)))
    assert_allclose([found.mean.estimate, found.mean.lower, found.mean.upper], expected["mean"])
    assert_allclose([found.tau, 100 * found.i2], [expected["tau"], expected["i2"]])
    assert_allclose(found.p_value, expected["p"], atol=1e-9)
    half = 2.776445 * np.hypot(expected["tau"], expected["se"])  # t with 4 degrees of freedom
    assert_allclose(found.new_centre, expected["mean"][0] + np.array([-half, half]), atol=1e-6)
    aucs = map(symmetric, R["pooled_auc"]["values"], variances / 30)
    mean = pool_centres({"auc": each, "r2": Estimate(np.nan)} for each in aucs).pop("auc").mean
    assert_allclose([mean.estimate, mean.lower, mean.upper], R["pooled_auc"]["mean"])


def test_a_centre_with_a_perfect_auc_still_counts():
    others = [proportion(0.8, 0.002, 30), proportion(0.85, 0.002, 30)]
    found = pool("auc", [*others, proportion(1.0, 0.0, 20), Estimate(np.nan)])
    assert found.centres == 3
    assert pool("auc", others).mean.estimate < found.mean.estimate < 0.95
    assert pool("auc", others[:1]) is None


def test_auc_and_brier_at_a_horizon_equal_scikit_survival():
    """Version 0.28, with censored times moved just past tied events."""
    family = family_of(replace(COX.outcome, horizons=(1.05,)))
    found = family.measures(Predictions.of_one_fit(TIMES, X[:, :1], {}))
    assert_allclose([found["auc"].value, found["brier"].value], [0.893530463684, 0.140049950030])


def test_the_decision_curve_equals_dcurves():
    """Version 1.1.7 for Python."""
    predictions = Predictions.of_one_fit((GRADES > 1) * 1.0, X[:, 0], {})
    found = [curve(predictions).y[[19, 39, 59]] for curve in (net_benefit, treat_all_benefit)]
    assert_allclose(found, [[0.4020833, 0.275, 0.1958333], [5 / 12, 2 / 9, -1 / 6]], atol=1e-7)


def test_a_rows_share_of_the_partial_likelihood_is_what_it_adds_to_it():
    """So the variance of a paired difference follows from the rows' differences."""
    X, y = simulate(COX, 150)
    y[:, 0] += np.linspace(0, 0.01, 150)

    def gains(rows):
        return COX.loss(y[rows], X[rows, :1]) - COX.loss(y[rows], 0 * X[rows, :1])

    own = gains(np.arange(150))
    added = own.sum() - np.array([gains(np.arange(150) != row).sum() for row in range(150)])
    assert np.corrcoef(own, added)[0, 1] > 0.97


def test_identical_repeats_leave_the_survival_intervals_as_they_were():
    once = Predictions.of_one_fit(TIMES, X[:, [0, 0]], {})
    thrice = replace(once, scores=once.scores.repeat(3, axis=0), folds=once.folds.repeat(3, axis=0))
    single, repeated = (estimates(each, COX.measures(each)) for each in (once, thrice))
    assert_allclose([e.variance for e in repeated.values()], [e.variance for e in single.values()])

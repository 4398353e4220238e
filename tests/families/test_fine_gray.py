"""Competing risks, against R's cmprsk, survival and riskRegression (tests/data/competing.R)."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of
from diagnostat.families.risk_sets import CoxLikelihood
from diagnostat.families.subdistribution import FineGrayLikelihood
from diagnostat.linear.unpenalized.fit import fit_unpenalized
from diagnostat.validation.binary import risk_measures
from diagnostat.validation.endings import swapped
from diagnostat.validation.incidence import cumulative_incidence, gray_test
from diagnostat.validation.intervals import Z
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.survival import kaplan_meier, status_at

DATA = Path(__file__).parent.parent / "data"
TABLE = pd.read_csv(DATA / "competing.csv").assign(fine=lambda t: np.ceil(t.time * 8) / 8)
FROM_R = json.loads((DATA / "competing.json").read_text())
X = TABLE[["a", "b", "c"]].to_numpy()
HORIZONS = (2.55, 5.55)
FAMILY = family_of(Outcome("status", "1", "0", time="time", horizons=HORIZONS, competing=("2",)))


def outcomes(column):
    return np.column_stack([TABLE[column], TABLE.status == 1, TABLE.status == 2]).astype(float)


@pytest.fixture(params=["time", "fine", "tied"])
def case(request):
    return outcomes(request.param), FROM_R[request.param]


def test_the_fit_and_its_errors_are_those_of_crr(case):
    y, expected = case
    fit, likelihood = fit_unpenalized(FAMILY, X, y), FAMILY.likelihood(X, y)
    moves = likelihood.row_gradients(fit.coef) @ np.linalg.inv(likelihood.derivatives(fit.coef)[1])
    assert_allclose(fit.coef, expected["coef"], atol=1e-8)
    assert_allclose(-likelihood.loss(fit.coef), expected["loglik"], atol=1e-7)
    assert_allclose(np.linalg.norm(moves, axis=0), expected["se"], atol=1e-8)


@pytest.mark.parametrize("column", ["time", "fine"])
def test_risks_are_those_of_crr_unless_ties_are_heavy(column):
    scores = fit_unpenalized(FAMILY, X, outcomes(column)).scores(X[:5])
    assert_allclose(FAMILY.response(scores), FROM_R[column]["risk"], atol=1e-8)


def test_heavy_ties_do_not_make_risks_too_low():
    y = outcomes("tied")
    y[:, 0] = np.ceil(y[:, 0] / 2.5) * 2.5
    observed = cumulative_incidence(y, np.array(HORIZONS)).y
    assert_allclose(FAMILY.response(FAMILY.intercept(y)), observed, rtol=0.01)
    risks = FAMILY.response(fit_unpenalized(FAMILY, X, y).scores(X))
    assert_allclose(risks.mean(axis=0), observed, rtol=0.02)


def test_the_measures_are_those_of_r(case):
    y, expected = case
    scores = np.add.outer(X @ expected["coef"], expected["log_baseline"])
    predictions = Predictions.of_one_fit(y, scores, {"threshold": 0.3})
    measured = FAMILY.measures(predictions)
    assert measured["c_index"].value == pytest.approx(expected["c_index"], abs=1e-8)
    assert measured["calibration_slope"].value == pytest.approx(expected["slope"], abs=1e-7)
    by_horizon = [risk_measures(each) for each in FAMILY.dichotomies(predictions).values()]
    for name in ("auc", "brier"):
        assert_allclose([each[name].value for each in by_horizon], expected[name], atol=1e-8)
    mean_risk = FAMILY.response(scores)[:, 0].mean()
    assert_allclose(measured["observed_expected"].value, expected["incidence"][0] / mean_risk)


def test_cumulative_incidence_and_its_limits_are_those_of_survfit(case):
    y, expected = case
    curve = cumulative_incidence(y, np.array(HORIZONS))
    assert_allclose(curve.y, expected["incidence"], atol=1e-9)
    spread = np.log(np.log1p(-curve.upper) / np.log1p(-curve.lower)) / (2 * Z)
    errors = spread * (curve.y - 1) * np.log1p(-curve.y)
    assert_allclose(errors, expected["incidence_se"], atol=1e-9)
    shares = [np.average(events, weights=w) for events, w in (status_at(y, h) for h in HORIZONS)]
    assert_allclose(shares, curve.y)


def test_grays_test_is_that_of_cuminc(case):
    y, expected = case
    found = [gray_test([each[TABLE.group == k] for k in range(3)]) for each in (y, swapped(y))]
    assert_allclose(found, expected["gray"], rtol=1e-7)


def test_with_no_competing_event_all_is_as_for_survival():
    y, coef, grid = outcomes("time") * [1, 1, 0], np.array([0.3, -0.2, 0.1]), np.arange(20.0)
    ours, cox = FineGrayLikelihood(X, y), CoxLikelihood(X, y[:, :2])
    assert_allclose(ours.row_gradients(coef), cox.row_gradients(coef), atol=1e-12)
    risk, survival = cumulative_incidence(y, grid), kaplan_meier(y[:, :2], grid)
    assert_allclose(1 - risk.y, survival.y)
    assert_allclose(1 - risk.lower, survival.upper)


def test_a_weight_counts_as_so_many_copies_of_the_row(case):
    y, coef = case[0], np.array([0.3, -0.2, 0.1])
    copies = np.random.default_rng(0).integers(0, 3, len(y))
    rows = np.repeat(np.arange(len(y)), copies)
    weighted, repeated = FAMILY.likelihood(X, y, copies * 1.0), FAMILY.likelihood(X[rows], y[rows])
    assert_allclose(weighted.derivatives(coef)[1], repeated.derivatives(coef)[1])
    assert_allclose(
        weighted.row_gradients(coef)[rows] / copies[rows, None], repeated.row_gradients(coef)
    )

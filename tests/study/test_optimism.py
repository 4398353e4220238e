"""Harrell's bootstrap, against rms and against a plain loop."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from selecting import PREDICTORS, clinic, clinic_study, part_text
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from diagnostat.report.analyses.study.paper import study_report
from diagnostat.study import procedure
from diagnostat.study.analyses.stability import drawn_rows, numbered_patients
from diagnostat.study.export import results_json
from diagnostat.text.blocks import Figure
from diagnostat.text.language import Say
from diagnostat.validation.binary import risk_measures
from diagnostat.validation.impact import clinical_impact
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.reweighted import reweighted_values


def test_logistic_regression_is_corrected_as_by_rms():
    """rms 8.1.1: validate(lrm, B = 1000) and calibrate(B = 500). The rest is Monte Carlo error."""
    result = clinic_study(models="logistic", optimism=400)
    found = json.loads(results_json(result))["procedure"]["corrected"]
    auc = [found["auc"][end] for end in ("estimate", "lower", "upper")]
    assert auc[0] == pytest.approx(0.5 + 0.5722 / 2, abs=0.004)
    assert_allclose(auc[1:], [0.5 + 0.4767 / 2, 0.5 + 0.6760 / 2], atol=0.01)
    assert found["calibration_slope"]["estimate"] == pytest.approx(0.8552, abs=0.02)
    assert found["brier"]["estimate"] == pytest.approx(0.1725, abs=0.002)
    (curve,) = result.optimism.curves.values()
    optimism = np.interp(
        [0.1, 0.3, 0.5, 0.7], curve.apparent.x, curve.apparent.y - curve.corrected.y
    )
    assert_allclose(optimism, [-0.0219, -0.0074, 0.0151, 0.0336], atol=0.025)  # rms uses lowess
    assert "disagree" not in str(result)


@pytest.mark.parametrize(
    ("family", "options", "key", "in_rms", "error"),
    [
        ("binomial", {"select": "stepwise"}, "auc", 0.5 + 0.5682 / 2, 0.007),  # with bw = TRUE
        ("cox", {"models": "cox"}, "c_index", 0.5 + 0.27106 / 2, 0.006),
        ("gaussian", {"models": "linear"}, "r2", 0.2237, 0.013),
    ],
)
def test_other_models_are_corrected_as_by_rms(family, options, key, in_rms, error):
    result = clinic_study(family, optimism=100, **options)
    assert result.procedure.corrected[key].estimate == pytest.approx(in_rms, abs=error)


def test_the_correction_is_that_of_a_plain_loop_over_the_same_samples():
    table, names = clinic(), PREDICTORS[:8]
    result = clinic_study(models="logistic", predictors=names, optimism=5, seed=4)
    X, y, gaps = table[names].to_numpy(), table["ill"].to_numpy(), []
    for number in range(1, 6):
        rows = drawn_rows(numbered_patients(result.cohort), np.zeros(300, int), [4, 0, number, 1])
        scores = LogisticRegression(C=np.inf, tol=1e-10).fit(X[rows], y[rows]).decision_function(X)
        gaps.append(roc_auc_score(y[rows], scores[rows]) - roc_auc_score(y, scores))
    expected = result.procedure.apparent["auc"].estimate - np.mean(gaps)
    assert result.procedure.corrected["auc"].estimate == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("visits", [1, 2])
def test_patients_are_drawn_whole_and_their_copies_share_an_inner_fold(visits, monkeypatch):
    table = clinic().assign(patient=[f"P{k}" for k in range(300)])
    table = pd.concat([table.assign(x7=table["x7"] + k) for k in range(visits)], ignore_index=True)
    seen, run = [], procedure.run_procedure
    monkeypatch.setattr(procedure, "run_procedure", lambda each: seen.append(each) or run(each))
    clinic_study(table=table, select="univariable", optimism=3, patient_id="patient")
    samples = [each for each in seen if each.recipe.is_refit]
    assert len(samples) == 3
    for each in samples:
        owners = np.unique(each.values[:, :3], axis=0, return_inverse=True)[1]
        assert len(owners) == 300 * visits and owners.max() < 220
        assert not (np.bincount(owners) % visits).any()
        assert all({*owners[train]}.isdisjoint(owners[held]) for train, held in each.splits)
        if visits > 1:  # yet a test counts each copy as a patient
            assert np.array_equal(np.bincount(each.clusters), [visits] * 300)


def test_neither_the_cores_nor_the_rows_order_change_the_correction():
    options = {"select": "lasso", "optimism": 12, "bootstraps": None}
    one = clinic_study(**options)
    two = clinic_study(table=clinic().sample(frac=1, random_state=0), n_jobs=2, **options)
    assert one.optimism.optimism == pytest.approx(two.optimism.optimism, abs=1e-9)
    assert one.stability.n_refits == 12 and one.selection["logistic"]["x0"] == 1


def test_for_a_forest_the_report_says_that_the_bootstrap_is_wrong():
    result = clinic_study(models="forest", optimism=2)
    assert result.procedure.corrected["auc"].estimate > result.procedure.held_out["auc"].upper
    report = study_report(result, None, Say())
    for part in ("verdict", "results"):
        assert "corrects too little for trees" in part_text(report, part)


def test_each_horizon_has_its_own_error_and_no_caption_promises_intervals_that_are_not_drawn():
    result = clinic_study("cox", models="cox", horizon=[6, 12], optimism=2)
    blocks = (block for part in study_report(result, None, Say()).parts for block in part.blocks)
    captions = {each.name: each.caption for each in blocks if isinstance(each, Figure)}
    for horizon, curve in result.optimism.curves.items():
        said = rf"{curve.mean_error:.3f} for [^.]*?\b{horizon}\b"
        assert re.search(said, captions["corrected_calibration"])
    assert "Points are equal groups of patients." in captions["calibration"]


def test_with_a_validation_set_the_report_tells_apparent_from_held_out():
    result = clinic_study(select="lasso", holdout=0.3, optimism=3)
    report = study_report(result, None, Say())
    blocks = {block.name: block for block in report.blocks if getattr(block, "name", "")}
    titles = ["Training set (apparent)", "Training set (cross-validated)", "Validation set"]
    assert blocks["performance"].header[1:] == titles
    own = result.procedure
    aucs = own.apparent["auc"], own.held_out["auc"], result.cohorts["validation"].performance["auc"]
    assert ["AUC", *map(format, aucs)] in blocks["performance"].rows
    for name in ("roc", "calibration", "decision_curve", "clinical_impact"):
        assert "are optimistic" in blocks[name].caption
    assert {"by_cohort", "optimism", "corrected_calibration"} <= blocks.keys()


@pytest.mark.parametrize("spread", [0.0, 1.0, 6.0])
def test_reweighted_values_are_the_measures_of_the_repeated_rows(spread):
    rng = np.random.default_rng(1)
    index = rng.normal(size=150).round(1)
    y, rows = (rng.random(150) < expit(index)) * 1.0, rng.integers(150, size=150)
    scores = spread * index - 0.2
    weights = np.array([np.bincount(rows, minlength=150), np.ones(150)])
    found = reweighted_values(y, scores, 0.4, weights)
    for k, at in enumerate([rows, np.arange(150)]):
        measured = risk_measures(Predictions.of_one_fit(y[at], scores[at], {"threshold": 0.4}))
        assert found.keys() == measured.keys()
        for key, each in measured.items():
            assert found[key][k] == pytest.approx(each.value, abs=1e-5, nan_ok=True), key


def test_clinical_impact_counts_those_at_or_above_each_threshold():
    rng = np.random.default_rng(2)
    scores, y = rng.normal(size=200), (rng.random(200) < 0.4) * 1.0
    found = clinical_impact(Predictions.of_one_fit(y, scores, {}, prevalence=0.2))
    called = expit(scores) >= found.thresholds[:, None]
    true, false = 200 * called[:, y == 1].mean(axis=1), 800 * called[:, y == 0].mean(axis=1)
    assert_allclose([found.with_event, found.high_risk], [true, true + false])

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from diagnostat.validation import curves
from diagnostat.validation.binary import risk_measures
from diagnostat.validation.calibration import recalibration
from diagnostat.validation.confusion import confusion
from diagnostat.validation.folds import assign_folds, hold_out
from diagnostat.validation.measures import differences, estimates
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.sample_size import riley_sample_size


def sample(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    log_odds = 1.5 * rng.normal(size=n_rows) - 0.5
    return (rng.random(n_rows) < expit(0.8 * log_odds)).astype(float), log_odds


def judged(predictions):
    return estimates(predictions, risk_measures(predictions)) | confusion(predictions).measures


def table(found):
    return np.array([[each.estimate, each.lower, each.upper] for each in found.values()])


@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_estimates_equal_scikit_learn_and_statsmodels(prevalence):
    y, log_odds = sample(0)
    found = judged(
        predictions := Predictions.of_one_fit(y, log_odds, {"threshold": 0.4}, None, prevalence)
    )
    risk, weight = expit(log_odds), predictions.weight
    called, weighted = risk >= 0.4, {"sample_weight": weight}
    assert np.average(y, weights=weight) == pytest.approx(prevalence or y.mean())
    glm = {"family": sm.families.Binomial(), "var_weights": weight}
    positive, negative = metrics.class_likelihood_ratios(y, called)
    expected = {
        "auc": metrics.roc_auc_score(y, risk),
        "log_loss": metrics.log_loss(y, risk, **weighted),
        "brier": metrics.brier_score_loss(y, risk, **weighted),
        "calibration_slope": sm.GLM(y, sm.add_constant(log_odds), **glm).fit().params[1],
        "calibration_intercept": sm.GLM(y, np.ones(300), offset=log_odds, **glm).fit().params[0],
        "observed_expected": weight @ y / (weight @ risk),
        "net_benefit": np.average(called * (y - (1 - y) * 0.4 / 0.6), weights=weight),
        "accuracy": metrics.accuracy_score(y, called, **weighted),
        "sensitivity": metrics.recall_score(y, called),
        "specificity": metrics.recall_score(y, called, pos_label=0),
        "ppv": metrics.precision_score(y, called, **weighted),
        "npv": metrics.precision_score(y, called, pos_label=0, **weighted),
        "positive_likelihood_ratio": positive,
        "negative_likelihood_ratio": negative,
        "youden": metrics.balanced_accuracy_score(y, called, adjusted=True),
        "f1": metrics.f1_score(y, called, **weighted),
        "f1_non_event": metrics.f1_score(y, called, pos_label=0, **weighted),
    }
    assert {name: each.estimate for name, each in found.items()} == pytest.approx(expected)


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_variances_match_the_spread_over_fresh_samples(prevalence):
    runs = [
        judged(Predictions.of_one_fit(*sample(seed, 500), {"threshold": 0.4}, None, prevalence))
        for seed in range(250)
    ]
    for name in runs[0]:
        spread = np.std([run[name].estimate for run in runs])
        if prevalence is None or not name.startswith("calibration"):
            assert np.sqrt(np.mean([run[name].variance for run in runs])) == pytest.approx(
                spread, rel=0.15
            )


def test_a_proportion_has_wilsons_interval_even_at_one():
    y, log_odds = sample(1)
    for threshold in (0.4, 1e-9):
        found = judged(Predictions.of_one_fit(y, log_odds, {"threshold": threshold}))["sensitivity"]
        expected = proportion_confint(found.estimate * y.sum(), y.sum(), method="wilson")
        assert_allclose([found.lower, found.upper], expected, atol=5e-4)


def test_a_patient_counts_once_however_often_repeated():
    y, log_odds = sample(2)
    once = Predictions.of_one_fit(y, log_odds, {"threshold": 0.4})
    tiled = {key: np.tile(getattr(once, key), (6, 1)) for key in ("scores", "folds")} | {
        "cutoffs": {"threshold": np.full((6, 300), 0.4)}
    }
    assert_allclose(table(judged(replace(once, **tiled))), table(judged(once)), atol=1e-6)
    rows = np.arange(300).repeat(3)
    visits = Predictions.of_one_fit(y[rows], log_odds[rows], {"threshold": 0.4}, patients=rows)
    assert_allclose(table(judged(visits)), table(judged(once)), atol=1e-6)


def test_thresholds_that_differ_between_folds_add_their_own_variance():
    # Cases' risks are uniform, so a fold's true sensitivity is one less its threshold.
    rng, n_rows, repeats = np.random.default_rng(3), 40_000, 4
    y = np.arange(n_rows) % 2
    log_odds = np.tile(logit(rng.random(n_rows) * np.where(y, 1, 0.5)), (repeats, 1))
    folds = rng.choice(20, (repeats, n_rows), p=np.repeat([0.03, 0.07], 10))
    cuts = np.array([0.3, 0.5])[(folds + np.arange(repeats)[:, None]) % 2]
    varied = Predictions(y, log_odds, {"threshold": cuts}, folds, cross_validated=True)
    found = confusion(varied).measures
    assert found["sensitivity"].variance == pytest.approx(0.1**2, rel=0.2)
    assert found["specificity"].variance == pytest.approx(0.2**2, rel=0.2)
    assert found["positive_likelihood_ratio"].variance > 1

    steady = replace(varied, cutoffs={"threshold": np.full(cuts.shape, 0.4)})
    assert judged(steady)["sensitivity"].variance < 2e-4
    assert judged(steady)["auc"] == judged(varied)["auc"]
    gap = differences(steady, risk_measures(varied), risk_measures(steady))["sensitivity"]
    assert gap.variance == pytest.approx(0.1**2, rel=0.2)

    # In one repeat the folds may be centres, whose patients differ, so the variance only doubles.
    once = confusion(varied.first_repeats(1)).measures["sensitivity"]
    assert once.variance == pytest.approx(
        2 * once.estimate * (1 - once.estimate) / 20_000, rel=0.01
    )

    twice = np.arange(n_rows).repeat(2)
    visits = replace(varied.subset(twice), patients=twice)
    assert judged(visits)["sensitivity"].variance == pytest.approx(found["sensitivity"].variance)


def test_a_model_with_no_predictors_scores_one_half_and_has_no_slope():
    y, _ = sample(4, 103)
    folds = assign_folds(y, 10, np.random.default_rng(0))
    log_odds = np.array([logit(y[folds != fold].mean()) for fold in folds])
    assert metrics.roc_auc_score(y, log_odds) < 0.49  # what pooling the folds would report
    predictions = Predictions(y, log_odds[None], {"threshold": np.full((1, 103), 0.5)}, folds[None])
    found = judged(predictions)
    assert found["auc"].estimate == 0.5 and np.isnan(found["calibration_slope"].estimate)
    assert curves.smoothed_calibration(predictions) is None
    same = differences(predictions, risk_measures(predictions), risk_measures(predictions))["auc"]
    assert (same.estimate, same.lower, same.upper) == (0, 0, 0)


def test_curves_agree_with_their_summaries():
    y, log_odds = sample(5, 4000)
    predictions = Predictions.of_one_fit(y, log_odds, {"threshold": 0.5})
    roc, precision = curves.roc_curve(predictions), curves.precision_recall_curve(predictions)
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(metrics.roc_auc_score(y, log_odds), abs=2e-3)
    assert precision.y.mean() == pytest.approx(
        metrics.average_precision_score(y, log_odds), abs=5e-3
    )
    smooth, groups = (
        curves.smoothed_calibration(predictions),
        curves.binned_calibration(predictions),
    )
    truth = expit(0.8 * logit(smooth.x))
    assert np.mean((smooth.lower < truth) & (truth < smooth.upper)) > 0.8
    assert_allclose(groups.y, expit(0.8 * logit(groups.x)), atol=0.06)


def test_net_benefit_matches_dcurves(cirrhosis):
    """Computed with dcurves 1.1.7, for the model and for treating all."""
    by_prevalence = {
        None: [
            [0.2753505933, 0.1553398058, 0.0339805825, 0.0153721683],
            [0.2772384035, 0.1326860841, -0.3009708738, -1.1682847896],
        ],
        0.1: [[5.18242e-05, -0.1260364842, -0.0728544776, -0.0080327529], [0.0, -0.2, -0.8, -2.0]],
    }
    y, log_odds = (
        (cirrhosis["cirrhosis"] == "yes").to_numpy(float),
        (5 - 1.6 * cirrhosis["albumin"]).to_numpy(),
    )
    for prevalence, expected in by_prevalence.items():
        predictions = Predictions.of_one_fit(y, log_odds, {"threshold": 0.5}, None, prevalence)
        assert_allclose(curves.net_benefit(predictions).y[[9, 24, 49, 69]], expected[0], atol=1e-9)
        assert_allclose(
            curves.treat_all_benefit(predictions).y[[9, 24, 49, 69]], expected[1], atol=1e-9
        )


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [((24, 0.174, 0.288), (623, 662, 221)), ((30, 0.05, 0.05), (5249, 1770, 73))],
)
def test_sample_size_matches_pmsampsize(inputs, expected):
    """The first is the worked example in the manual of pmsampsize 1.1.3, which computed both."""
    size = riley_sample_size(*inputs)
    assert (size.for_shrinkage, size.for_optimism, size.for_overall_risk) == expected
    assert size.needed == max(*expected, size.for_mean_error)


def test_recalibration_never_reverses_or_diverges():
    y, log_odds = sample(6, 5000)
    assert recalibration(y, 2 * log_odds + 3) == pytest.approx((-1.2, 0.4), abs=0.12)
    assert recalibration(y, -log_odds) == (pytest.approx(logit(y.mean())), 0)
    assert 0 < recalibration(y, 2 * y - 1)[1] < 20


@pytest.mark.parametrize("seed", range(5))
def test_folds_are_stratified_and_keep_patients_whole(seed):
    rng = np.random.default_rng(seed)
    patients = rng.integers(60, size=200)
    y = ((patients < 4) | (rng.random(200) < 0.02)).astype(float)
    folds, held = assign_folds(y, 4, rng, patients), hold_out(y, 0.3, rng, patients)
    assert all(
        len({*zip(folds[patients == k], held[patients == k], strict=True)}) <= 1 for k in range(60)
    )
    assert all(0 < y[folds == fold].mean() < 1 for fold in range(4))
    assert np.ptp(np.bincount(assign_folds(y, 4, rng), y)) <= 1
    assert len(set(patients[held])) == pytest.approx(0.3 * len(set(patients)), abs=0.51)

"""Weighted, multi-class and numeric measures, and reclassification, by independent routes."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from outcomes import FAMILIES, simulate
from scipy.special import expit
from scipy.stats import chi2
from sklearn import metrics

from diagnostat.linear.unpenalized.fit import fit_unpenalized
from diagnostat.validation import curves
from diagnostat.validation.binary import risk_measures
from diagnostat.validation.concordance import survival_pairs
from diagnostat.validation.confusion import confusion
from diagnostat.validation.measures import estimates
from diagnostat.validation.multiclass import class_confusion
from diagnostat.validation.numeric import numeric_calibration, residual_summary
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.reclassification import reclassification
from diagnostat.validation.survival import group_curves, kaplan_meier, status_at
from diagnostat.validation.thresholds import Decision


def predicted(name, n=300, columns=3):
    family = FAMILIES[name]
    X, y = simulate(family, n)
    scores = fit_unpenalized(family, X[:, :columns], y).scores(X[:, :columns])
    return family, Predictions.of_one_fit(y, scores, family.cutoffs(y, scores, Decision(0.4)))


def values(measured):
    return {name: each.value for name, each in measured.items()}


def test_a_weight_is_that_many_copies_of_the_row():
    plain, weight = predicted("binomial")[1], np.arange(300) % 4
    weighted, copies = (
        replace(plain, row_weight=weight * 1.0),
        plain.subset(np.arange(300).repeat(weight)),
    )
    assert values(risk_measures(weighted)) == pytest.approx(values(risk_measures(copies)))
    assert confusion(weighted).false_negatives == confusion(copies).false_negatives
    for curve in (curves.roc_curve, curves.precision_recall_curve, curves.net_benefit):
        assert_allclose(curve(weighted).y, curve(copies).y, atol=1e-12)
    assert np.isnan(curves.hosmer_lemeshow(weighted).p_value)


def test_net_benefit_and_observed_over_expected_follow_their_definitions():
    predictions = predicted("binomial")[1]
    predictions = replace(predictions, scores=predictions.scores + 0.5)
    y, risk, found = predictions.y, predictions.risks[0], values(risk_measures(predictions))
    benefit = np.mean((risk >= 0.4) * (y - (1 - y) * 0.4 / 0.6))
    assert_allclose([found["net_benefit"], curves.net_benefit(predictions).y[39]], benefit)
    assert_allclose(found["observed_expected"], y.sum() / risk.sum())


def test_hosmer_lemeshow_is_pearsons_statistic_on_tenths():
    predictions = predicted("binomial")[1]
    order = np.argsort(predictions.risks[0]).reshape(10, 30)
    seen, due = predictions.y[order].sum(axis=1), predictions.risks[0][order].sum(axis=1)
    statistic = np.sum((seen - due) ** 2 / due + (seen - due) ** 2 / (30 - due))
    assert_allclose(
        curves.hosmer_lemeshow(predictions, True), [statistic, 8, chi2.sf(statistic, 8)]
    )
    assert curves.hosmer_lemeshow(predictions).df == 10


def test_survival_pairs_equal_a_table_of_all_pairs():
    rng = np.random.default_rng(0)
    for n in (1, 2, 7, 60):
        time, event, index = rng.integers(0, 6, n), rng.random(n) < 0.6, rng.integers(0, 9, n)
        earlier = (time[:, None] < time) | ((time[:, None] == time) & ~event)
        compared = event[:, None] & earlier
        won = compared * (np.sign(index[:, None] - index) + 1) / 2
        share, pairs = survival_pairs(np.column_stack([time, event]), index)
        assert_allclose(pairs, (compared + compared.T * 1).sum(axis=1))
        assert_allclose(share * pairs, (won + won.T).sum(axis=1))


def test_measures_at_a_horizon_allow_for_censoring():
    """Hiding the outcomes by heavy censoring leaves the measures near what they were."""
    rng, family = np.random.default_rng(0), FAMILIES["cox"]
    index = rng.normal(size=20000)
    time, end = rng.exponential(np.exp(-index)), rng.exponential(0.8, 20000)
    found = []
    for y in (
        np.column_stack([time, time > 0]),
        np.column_stack([np.minimum(time, end), time < end]),
    ):
        scores = np.add.outer(index, np.log([1, 2]))
        found.append(values(family.measures(Predictions.of_one_fit(y, scores, {"threshold": 0.6}))))
    for name in ("auc", "brier", "net_benefit", "sensitivity", "specificity", "observed_expected"):
        assert found[1][name] == pytest.approx(found[0][name], abs=0.02)
    risk = -np.expm1(-np.exp(index))
    assert_allclose(found[0]["auc"], metrics.roc_auc_score(time <= 1, risk))
    survival = kaplan_meier(y, np.ones(1)).y[0]
    assert_allclose(found[1]["observed_expected"], (1 - survival) / risk.mean())


def test_follow_up_that_ends_at_the_horizon_shows_no_event_by_then():
    events, weight = status_at(np.array([[5, 1], [5, 0], [5, 0], [2, 0], [1, 1.0]]), 5)
    assert events.tolist() == [True, False, False, False, True]
    assert_allclose(weight, [4 / 3, 4 / 3, 4 / 3, 0, 1])


def test_groups_curves_are_on_a_regular_grid():
    predictions = predicted("cox")[1]
    order = np.argsort(predictions.scores[0, :, 0])
    found = group_curves(np.split(predictions.y[order], 3))
    assert [group.patients for group in found.groups] == [100] * 3
    low, middle, high = (group.survival.y[20] for group in found.groups)
    assert low > middle > high
    assert found.p_value < 1e-6
    assert_allclose(np.diff(found.groups[0].survival.x, 2), 0, atol=1e-12)
    at_risk = np.sum([group.at_risk for group in found.groups], axis=0)
    assert at_risk.tolist() == [np.sum(predictions.y[:, 0] >= tick) for tick in found.ticks]


@pytest.mark.parametrize("name", ["multinomial", "ordinal"])
def test_class_measures_equal_scikit_learn(name):
    family, predictions = predicted(name)
    y, risks = predictions.y, family.response(predictions.scores[0])
    at_cuts = [metrics.roc_auc_score(y > k, risks[:, k + 1 :].sum(axis=1)) for k in range(3)]
    by_class = metrics.roc_auc_score(y, risks, multi_class="ovr")
    assert values(family.measures(predictions)) == pytest.approx(
        {
            "auc": np.mean(at_cuts) if name == "ordinal" else by_class,
            "log_loss": metrics.log_loss(y, risks),
            "brier": metrics.brier_score_loss(y, risks),
            "accuracy": metrics.accuracy_score(y, risks.argmax(axis=1)),
        }
    )
    table = class_confusion(predictions, risks[None])
    assert_allclose(table.counts, metrics.confusion_matrix(y, risks.argmax(axis=1)))
    recalls = [each.measures["sensitivity"].estimate for each in table.classes]
    assert_allclose(recalls, metrics.recall_score(y, risks.argmax(axis=1), average=None))


@pytest.mark.parametrize("name", ["gaussian", "multinomial", "ordinal"])
def test_variances_are_near_the_jackknifes(name):
    family, predictions = predicted(name, 200)
    found = estimates(predictions, family.measures(predictions))
    without = [values(family.measures(predictions.subset(np.arange(200) != i))) for i in range(200)]
    for key, estimate in found.items():
        assert estimate.variance == pytest.approx(199 * np.var([w[key] for w in without]), rel=0.15)


def test_numeric_measures_and_summaries():
    family, predictions = predicted("gaussian")
    y, fitted = predictions.y, predictions.scores[0]
    found = values(family.measures(predictions))
    assert_allclose(found["r2"], metrics.r2_score(y, fitted))
    assert_allclose(found["rmse"], metrics.root_mean_squared_error(y, fitted))
    assert found["interval_coverage"] == pytest.approx(0.9, abs=0.01)
    tenths, curve = np.argsort(fitted).reshape(10, 30), numeric_calibration(predictions)
    assert_allclose([curve.x, curve.y], [fitted[tenths].mean(axis=1), y[tenths].mean(axis=1)])
    errors = (y - fitted)[tenths].std(axis=1, ddof=1) / np.sqrt(30)
    assert_allclose(curve.upper - curve.y, 1.959964 * errors, rtol=1e-6)
    centiles = residual_summary(predictions).normal_quantiles
    assert_allclose(centiles.y, centiles.x, atol=0.6)


def test_reclassification_follows_pencinas_formulas():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 500))
    y = (rng.random(500) < expit(a + b)) * 1.0
    base, new = (
        Predictions.of_one_fit(y, s, {"threshold": t}) for s, t in ((a, 0.3), (a + b, 0.6))
    )
    found = reclassification(new, base)
    crossed = 1.0 * (expit(a + b) >= 0.3) - (expit(a) >= 0.3)
    moves = {"nri": crossed, "continuous_nri": np.sign(b), "idi": expit(a + b) - expit(a)}
    for name, move in moves.items():
        cases, controls = move[y == 1], move[y == 0]
        assert_allclose(found[name].estimate, cases.mean() - controls.mean())
        assert_allclose(found[f"{name}_non_events"].estimate, -controls.mean())
        variance = cases.var() / len(cases) + controls.var() / len(controls)
        assert_allclose(found[name].variance, variance * 500 / 499)


@pytest.mark.parametrize(("name", "key"), [("binomial", "auc"), ("cox", "c_index")])
def test_each_repeat_keeps_its_own_influence_on_concordance(name, key):
    family, first = predicted(name)
    noise = np.random.default_rng(1).normal(size=(1, 300, *(1,) * len(family.shape)))
    second = replace(first, scores=first.scores + noise)
    scores, folds = np.vstack([first.scores, second.scores]), first.folds.repeat(2, axis=0)
    both = family.measures(replace(first, scores=scores, folds=folds, cutoffs={}))[key]
    alone = np.vstack([family.measures(each)[key].influence for each in (first, second)])
    assert_allclose(np.diff(both.influence, axis=0), np.diff(alone, axis=0), atol=1e-3)
    assert np.polyfit(np.diff(alone, axis=0)[0], np.diff(both.influence, axis=0)[0], 1)[0] > 0.97


def test_folds_that_disagree_about_a_threshold_widen_the_nri():
    y, folds = np.arange(400) % 2 * 1.0, np.array([np.arange(400) // 100, np.arange(400) // 2 % 4])
    base = Predictions(y, np.full((2, 400), -0.1), {}, folds, cross_validated=True)
    new = replace(base, scores=np.where(folds < 2, 0.1, -0.1))  # two fits move everyone up
    found = reclassification(new, base, 0.5)["nri_events"]
    assert found.estimate == 0.5
    assert found.variance > 0.25 / 4  # that of four fits, not of 200 patients

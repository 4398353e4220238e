"""Performance curves on fixed grids, so that none holds a patient's own risk."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from diagnostat.validation.binary import is_near_constant
from diagnostat.validation.calibration import calibration_fit
from diagnostat.validation.intervals import Z
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.thresholds import positives

_GRID = np.linspace(0, 1, 201)


@dataclass(frozen=True)
class Curve:
    x: np.ndarray
    y: np.ndarray
    lower: np.ndarray | None = None  # a pointwise 95% band
    upper: np.ndarray | None = None


def roc_curve(predictions: Predictions) -> Curve:
    """Sensitivity by false positive rate, averaged over folds as the AUC is."""
    case, heights, pairs = predictions.y == 1, [], []
    for repeat, rows in predictions.each_fold():
        _, found, alarms = positives(case[rows], predictions.scores[repeat, rows])
        if found[0] and alarms[0]:
            rates = np.append(alarms, 0)[::-1] / alarms[0], np.append(found, 0)[::-1] / found[0]
            heights.append(np.interp(_GRID, *rates))
            pairs.append(found[0] * alarms[0])
    mean = np.average(heights, axis=0, weights=pairs) if pairs else np.full(len(_GRID), np.nan)
    return Curve(np.append(0, _GRID), np.append(0, mean))


def precision_recall_curve(predictions: Predictions) -> Curve:
    """Precision at the highest threshold that reaches each recall, averaged over repeats."""
    case, recalls, heights = predictions.y == 1, _GRID[1:], []
    case_weight, control_weight = predictions.weight[case][0], predictions.weight[~case][0]
    for log_odds in predictions.scores:
        _, found, alarms = (counts[::-1] for counts in positives(case, log_odds))
        first = np.searchsorted(found, recalls * found[-1] * (1 - 1e-12))
        hits = found[first] * case_weight
        heights.append(hits / (hits + alarms[first] * control_weight))
    return Curve(recalls, np.mean(heights, axis=0))


def net_benefit(predictions: Predictions) -> Curve:
    """True positives less false ones, weighted by the threshold's odds, per patient."""
    shares, thresholds = [], _decision_thresholds(predictions)
    for label in (1, 0):
        rows = predictions.y == label
        risks = np.sort(predictions.risks[:, rows], axis=None)
        called = 1 - np.searchsorted(risks, thresholds) / len(risks)
        shares.append(called * predictions.weight[rows].sum() / predictions.weight.sum())
    return Curve(thresholds, shares[0] - shares[1] * thresholds / (1 - thresholds))


def treat_all_benefit(predictions: Predictions) -> Curve:
    prevalence = np.average(predictions.y, weights=predictions.weight)
    thresholds = _decision_thresholds(predictions)
    return Curve(thresholds, prevalence - (1 - prevalence) * thresholds / (1 - thresholds))


def _decision_thresholds(predictions: Predictions) -> np.ndarray:
    """Hundredths, scaled down for a rare outcome, whose decisions are all at small risks."""
    prevalence = np.average(predictions.y, weights=predictions.weight)
    return np.arange(1, 100) / 100 * min(20 * prevalence, 1.0)


def smoothed_calibration(predictions: Predictions) -> Curve | None:
    """Observed by predicted risk: a logistic fit on a natural cubic spline of the log odds.

    It spans the middle 98% of the risks. None if they hardly vary, or separate the classes.
    """
    if is_near_constant(predictions):
        return None
    log_odds, repeats = predictions.scores.ravel(), len(predictions.scores)
    low, high = np.quantile(log_odds, [0.01, 0.99])
    grid = logit(np.linspace(expit(np.clip(low, -20, 20)), expit(np.clip(high, -20, 20)), 60))
    y, weight = np.tile(predictions.y, repeats), np.tile(predictions.weight, repeats)
    knots = np.unique(np.quantile(log_odds, [0.05, 0.35, 0.65, 0.95]))
    for used in (knots, knots[:0]):  # a straight line, where the data cannot bear a spline
        terms = _natural_spline(np.clip(log_odds, low, high), used)
        coef, influence = calibration_fit(y, terms, weight=weight)
        if np.isfinite(coef).all():
            basis = _natural_spline(grid, used)
            influence = influence.reshape(len(coef), repeats, -1) * repeats
            variances = [predictions.variance(np.tensordot(at, influence, 1)) for at in basis.T]
            fitted, half = coef @ basis, Z * np.sqrt(variances)
            return Curve(expit(grid), expit(fitted), expit(fitted - half), expit(fitted + half))
    return None


def binned_calibration(predictions: Predictions) -> Curve:
    """Observed by mean predicted risk in up to ten equal groups, each of at least 20 rows."""
    repeats, count = len(predictions.scores), int(np.clip(len(predictions.y) // 20, 1, 10))
    risks = predictions.risks.ravel()
    edges = np.quantile(risks, np.linspace(0, 1, count + 1)[1:-1])
    bins = np.searchsorted(edges[: 0 if is_near_constant(predictions) else None], risks)
    weight = np.tile(predictions.weight, repeats)
    totals = np.bincount(bins, weight)
    x, y = (
        np.bincount(bins, weight * values)[totals > 0] / totals[totals > 0]
        for values in (risks, np.tile(predictions.y, repeats))
    )
    return Curve(x, y)


def _natural_spline(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """(n_terms, n_points): a constant, the line, and cubics that are straight beyond the knots."""
    cubes = [np.maximum(x - knot, 0) ** 3 for knot in knots]
    slopes = [
        (cube - cubes[-1]) / (knots[-1] - knot)
        for cube, knot in zip(cubes[:-1], knots[:-1], strict=True)
    ]
    bends = [(slope - slopes[-1]) / (knots[-1] - knots[0]) for slope in slopes[:-1]]
    return np.stack([np.ones(len(x)), x, *bends])

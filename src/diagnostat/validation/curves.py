"""Performance curves. None holds a patient's own risk."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit, logit

from diagnostat.validation.binary import is_near_constant
from diagnostat.validation.calibration import calibration_fit
from diagnostat.validation.intervals import Z
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.thresholds import positives

_GRID = np.linspace(0, 1, 201)
_ROC_STEP = 0.001  # points of a ROC curve that are closer than this cannot be told apart


@dataclass(frozen=True)
class Curve:
    x: np.ndarray
    y: np.ndarray
    lower: np.ndarray | None = None  # a pointwise 95% band
    upper: np.ndarray | None = None


class ChiSquare(NamedTuple):
    statistic: float
    df: int
    p_value: float


def roc_curve(predictions: Predictions) -> Curve:
    """Sensitivity by false positive rate, at cut-offs that are the same in every fold and repeat.

    An average of the folds' own curves would show points that no cut-off attains.
    """
    alarms, found = _roc_points(predictions)
    kept = np.unique(np.floor((alarms + found) / _ROC_STEP + 1e-9), return_index=True)[1]
    return Curve(alarms[kept], found[kept])


def roc_area(predictions: Predictions) -> float:
    """Under `roc_curve`. Unlike the AUC, it counts pairs from different folds too."""
    alarms, found = _roc_points(predictions)
    return float(np.diff(alarms) @ (found[1:] + found[:-1]) / 2)


def operating_points(predictions: Predictions) -> Curve:
    """The sensitivity by the false positive rate at each threshold, as each fit set it."""
    called = [np.mean(predictions.risks >= each, axis=0) for each in predictions.cutoffs.values()]
    sides = [predictions.weight * (predictions.y == side) for side in (0, 1)]
    return Curve(*(_shares(np.array([each @ w for each in called]), w.sum()) for w in sides))


def _roc_points(predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
    repeats, weight = len(predictions.scores), predictions.row_weight
    found, alarms = _positives(
        np.tile(predictions.y, repeats),
        predictions.scores.ravel(),
        None if weight is None else np.tile(weight, repeats),
    )
    return _shares(alarms, alarms[-1]), _shares(found, found[-1])


def _shares(counts: np.ndarray, total: float) -> np.ndarray:
    return counts / (total or np.nan)


def precision_recall_curve(predictions: Predictions) -> Curve:
    """Precision at the highest threshold that reaches each recall, averaged over repeats."""
    recalls, heights = _GRID[1:], []
    for scores in predictions.scores:
        found, alarms = _positives(predictions.y, scores, predictions.weight)
        first = np.searchsorted(found, recalls * found[-1] * (1 - 1e-12))
        heights.append(found[first] / (found[first] + alarms[first]))
    return Curve(recalls, np.mean(heights, axis=0))


def _positives(
    y: np.ndarray, scores: np.ndarray, weight: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The cases and the controls that are called as the threshold falls, starting with none."""
    _, found, alarms = positives(y == 1, scores, weight)
    return np.append(0, found[::-1]), np.append(0, alarms[::-1])


def net_benefit(predictions: Predictions) -> Curve:
    """True positives less false ones, weighted by the threshold's odds, per patient."""
    thresholds, repeats = _decision_thresholds(predictions), len(predictions.scores)
    reached = np.searchsorted(thresholds, predictions.risks.ravel(), side="right")
    shares = predictions.weight / (predictions.weight.sum() * repeats)
    found, alarms = (
        np.cumsum(np.bincount(reached, np.tile(shares * rows, repeats), len(thresholds) + 1)[:0:-1])
        for rows in (predictions.y == 1, predictions.y == 0)
    )
    return Curve(thresholds, found[::-1] - alarms[::-1] * thresholds / (1 - thresholds))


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
        terms = natural_spline(np.clip(log_odds, low, high), used)
        coef, influence = calibration_fit(y, terms, weight=weight)
        if np.isfinite(coef).all():
            basis = natural_spline(grid, used)
            influence = influence.reshape(len(coef), repeats, -1) * repeats
            variances = [predictions.variance(np.tensordot(at, influence, 1)) for at in basis.T]
            fitted, half = coef @ basis, Z * np.sqrt(variances)
            return Curve(expit(grid), expit(fitted), expit(fitted - half), expit(fitted + half))
    return None


def binned_calibration(predictions: Predictions) -> Curve:
    """Observed by mean predicted risk in up to ten equal groups, each of at least 20 rows."""
    _, predicted, observed = _risk_groups(predictions)
    return Curve(predicted, observed)


def hosmer_lemeshow(predictions: Predictions, fitted_here: bool = False) -> ChiSquare:
    """The test on the groups of `binned_calibration`, with the mean statistic of the repeats.

    It loses two degrees of freedom only if the model was `fitted_here`, to these very rows. It
    is undefined under censoring, and with fewer than three groups.
    """
    statistics, sizes = [], np.empty(0)
    for scores, folds in zip(predictions.sample_log_odds(), predictions.folds, strict=True):
        one = Predictions(predictions.y, scores[None], {}, folds[None])
        sizes, predicted, observed = _risk_groups(one)
        spread = np.maximum(predicted * (1 - predicted), 1e-300)
        statistics.append(np.sum(sizes * (observed - predicted) ** 2 / spread))
    censored = predictions.row_weight is not None and np.any(predictions.row_weight != 1)
    if censored or len(sizes) < 3:
        return ChiSquare(np.nan, 0, np.nan)
    statistic, df = float(np.mean(statistics)), len(sizes) - 2 * fitted_here
    return ChiSquare(statistic, df, float(chdtrc(df, statistic)))


def _risk_groups(predictions: Predictions) -> tuple[np.ndarray, ...]:
    """Each group's weight, mean risk and share of events."""
    repeats, known = len(predictions.scores), np.count_nonzero(predictions.weight)
    count = 1 if is_near_constant(predictions) else int(np.clip(known // 20, 1, 10))
    y, weight = np.tile(predictions.y, repeats), np.tile(predictions.weight, repeats)
    return group_means(predictions.risks.ravel(), y, weight, count)


def group_means(
    x: np.ndarray, y: np.ndarray, weight: np.ndarray, count: int
) -> tuple[np.ndarray, ...]:
    """The weight, and the means of x and of y, in up to `count` equal groups by x."""
    bins = np.searchsorted(np.quantile(x, np.linspace(0, 1, count + 1)[1:-1]), x)
    totals = np.bincount(bins, weight)
    filled = totals > 0
    return totals[filled], *(np.bincount(bins, weight * v)[filled] / totals[filled] for v in (x, y))


def natural_spline(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """(n_terms, n_points): a basis, with the constant, of cubics that end straight at the knots."""
    from scipy.interpolate import CubicSpline

    if len(knots) < 3:
        return np.stack([np.ones(len(x)), x])
    spline = CubicSpline(knots, np.eye(len(knots)), axis=1, bc_type="natural")
    inside = np.clip(x, knots[0], knots[-1])
    return spline(inside) + spline(inside, 1) * (x - inside)

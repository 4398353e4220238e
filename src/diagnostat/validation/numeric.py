"""Measures of the predictions of a number."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri

from diagnostat.validation import intervals
from diagnostat.validation.curves import Curve, group_means
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import Measure, patient_count, weighted_mean
from diagnostat.validation.predictions import Predictions


@dataclass(frozen=True)
class Residuals:
    """Observed less predicted, in summaries that show no single patient."""

    by_prediction: Curve  # the mean in each tenth of the predictions; the band is ± 1.96 SD
    normal_quantiles: Curve  # standardised residuals' centiles, by a normal distribution's


def numeric_measures(predictions: Predictions) -> dict[str, Measure]:
    errors = predictions.y - predictions.scores
    mean = partial(weighted_mean, weight=np.ones(errors.shape))
    squared, ends = mean(errors**2), predictions.cutoffs
    rmse = np.sqrt(squared.value)
    measured = {
        "r2": _r2(squared, mean(np.broadcast_to(_centred(predictions.y) ** 2, errors.shape))),
        "rmse": Measure(rmse, squared.influence / (2 * rmse or 1.0), intervals.positive),
        "mae": mean(np.abs(errors)),
        "calibration_slope": _calibration_slope(predictions),
        "calibration_intercept": mean(errors)._replace(interval=intervals.symmetric),
    }
    if "lower" in ends:
        covered = mean((ends["lower"] <= errors) & (errors <= ends["upper"]))
        interval = partial(intervals.proportion, count=len(predictions.y))
        measured["interval_coverage"] = covered._replace(interval=interval)
    return measured


def numeric_calibration(predictions: Predictions) -> Curve:
    """The mean outcome, with its 95% limits, by the mean prediction in up to ten equal groups."""
    counts, predicted, error, spread = _grouped_errors(predictions)
    observed, half = predicted + error, intervals.Z * spread / np.sqrt(np.maximum(counts - 1, 1))
    return Curve(predicted, observed, observed - half, observed + half)


def residual_summary(predictions: Predictions) -> Residuals:
    _, predicted, error, spread = _grouped_errors(predictions)
    errors, half = predictions.y - predictions.scores, intervals.Z * spread
    count = int(np.clip(len(predictions.y) // 3, 2, 99))
    shares = np.arange(1, count + 1) / (count + 1)
    centiles = np.quantile(_centred(errors) / (errors.std() or 1.0), shares)
    return Residuals(
        Curve(predicted, error, error - half, error + half), Curve(ndtri(shares), centiles)
    )


def _grouped_errors(predictions: Predictions) -> tuple[np.ndarray, ...]:
    """Each group's patients, mean prediction, mean error and standard deviation of the errors."""
    scores, errors = predictions.scores.ravel(), (predictions.y - predictions.scores).ravel()
    patients = patient_count(predictions, np.ones((1, len(predictions.y)), dtype=bool))
    count = int(np.clip(patients // 20, 1, 10)) if _varies(predictions) else 1
    weight = np.full(len(scores), patients / len(scores))
    counts, predicted, error = group_means(scores, errors, weight, count)
    squared = group_means(scores, errors**2, weight, count)[2]
    return counts, predicted, error, np.sqrt(np.maximum(squared - error**2, 0.0))


def _varies(predictions: Predictions) -> bool:
    return any(np.ptp(predictions.scores[each]) > 0 for each in predictions.each_fold())


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean()


def _r2(error: Measure, spread: Measure) -> Measure:
    """One less the mean squared error over the outcome's variance. It can be negative."""
    unexplained = error.value / (spread.value or np.nan)
    influence = (unexplained * spread.influence - error.influence) / (spread.value or np.nan)

    def interval(estimate: float, variance: float) -> Estimate:
        left = intervals.positive(1 - estimate, variance)
        return Estimate(estimate, 1 - left.upper, 1 - left.lower, variance)

    return Measure(1 - unexplained, influence, interval)


def _calibration_slope(predictions: Predictions) -> Measure:
    """Of the outcome on the predictions. Undefined if those differ only between folds."""
    scores, y = _centred(predictions.scores), _centred(predictions.y)
    spread = np.sum(scores**2) if _varies(predictions) else np.nan
    slope = float(np.sum(scores * y) / spread)
    return Measure(slope, scores * (y - slope * scores) * len(scores) / spread, intervals.symmetric)

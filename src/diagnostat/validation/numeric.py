"""Measures of the predictions of a number."""

from functools import partial

import numpy as np

from diagnostat.validation import intervals
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import Measure, weighted_mean
from diagnostat.validation.predictions import Predictions


def numeric_measures(predictions: Predictions) -> dict[str, Measure]:
    errors = predictions.y - predictions.scores
    mean = partial(weighted_mean, weight=np.ones(errors.shape))
    squared, ends = mean(errors**2), predictions.cutoffs
    rmse = np.sqrt(squared.value)
    covered = (ends["lower"] <= errors) & (errors <= ends["upper"])
    return {
        "r2": _r2(squared, mean(np.broadcast_to(_centred(predictions.y) ** 2, errors.shape))),
        "rmse": Measure(rmse, squared.influence / (2 * rmse or 1.0), intervals.positive),
        "mae": mean(np.abs(errors)),
        "calibration_slope": _calibration_slope(predictions),
        "calibration_intercept": mean(errors)._replace(interval=intervals.symmetric),
        "interval_coverage": mean(covered)._replace(
            interval=partial(intervals.proportion, count=len(predictions.y))
        ),
    }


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
    varies = any(np.ptp(scores[repeat, rows]) > 0 for repeat, rows in predictions.each_fold())
    spread = np.sum(scores**2) if varies else np.nan
    slope = float(np.sum(scores * y) / spread)
    return Measure(slope, scores * (y - slope * scores) * len(scores) / spread, intervals.symmetric)

"""Measures of the risks of a yes/no outcome."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from diagnostat.validation import intervals
from diagnostat.validation.calibration import (
    NEAR_CONSTANT,
    SUREST_LOG_ODDS,
    calibration_fit,
)
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import Measure, weighted_mean
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.roc import placements

_WORST_LOSS = -np.log(np.finfo(float).eps)  # beyond it, a risk is 0 or 1 to the computer


def binary_measures(predictions: Predictions) -> dict[str, Measure]:
    margins = np.where(predictions.y == 1, predictions.scores, -predictions.scores)
    weight = np.broadcast_to(predictions.weight, margins.shape)
    return {
        "auc": within_fold_auc(predictions),
        "log_loss": weighted_mean(np.minimum(np.logaddexp(0, -margins), _WORST_LOSS), weight),
        "brier": weighted_mean(expit(-margins) ** 2, weight),
        "calibration_slope": _calibration(predictions, slope=True),
        "calibration_intercept": _calibration(predictions, slope=False),
        **threshold_measures(predictions),
    }


def threshold_measures(predictions: Predictions) -> dict[str, Measure]:
    case, called = predictions.y == 1, predictions.called
    everyone, share = np.ones(called.shape, dtype=bool), partial(_share, predictions)
    return {
        "accuracy": share(called == case, everyone),
        "sensitivity": share(called, everyone & case),
        "specificity": share(~called, everyone & ~case),
        "ppv": share(everyone & case, called),
        "npv": share(everyone & ~case, ~called),
    }


def within_fold_auc(predictions: Predictions) -> Measure:
    """Only pairs from one fold are compared: pooled, a constant model scores under 0.5."""
    case, log_odds = predictions.y == 1, predictions.scores
    wins, pairs = np.zeros((2, *log_odds.shape))
    flat = np.zeros(log_odds.shape, dtype=bool)
    for repeat, rows in predictions.each_fold():
        cases = case[rows].sum()
        if 0 < cases < len(rows):
            wins[repeat, rows] = placements(case[rows], log_odds[repeat, rows])
            pairs[repeat, rows] = np.where(case[rows], len(rows) - cases, cases)
            flat[repeat, rows] = np.ptp(log_odds[repeat, rows]) == 0
    value, influence, *_ = weighted_mean(wins, pairs)
    counts = np.array([_patient_count(predictions, rows & (pairs > 0)) for rows in (case, ~case)])
    if counts.min() < 2:
        return Measure(value, np.full_like(influence, np.nan), intervals.symmetric)
    # Each pair is counted from both of its ends, and each end has the pair's whole influence.
    influence = 2 * influence.mean(axis=0, keepdims=True)
    if len(log_odds) > 1:
        # Between repeats, a row should differ by its training, not by who shared its fold.
        pooled = np.where(flat, 0.5, [placements(case, each) for each in log_odds])
        pooled /= np.where(case, case.sum(), np.sum(~case))
        influence = influence + pooled - pooled.mean(axis=0)
    # A fold that selected nothing scores exactly 0.5, yet other patients might have shown a weak
    # signal. It widens the upper limit by the variance of a cross-validated AUC on noise.
    unseen = predictions.cross_validated * flat.mean() * 2 * np.sum(1 / counts) / 12

    def interval(estimate: float, variance: float) -> Estimate:
        upper = intervals.proportion(estimate, variance + unseen, counts.min()).upper
        return replace(intervals.proportion(estimate, variance, counts.min()), upper=upper)

    return Measure(value, influence, interval)


def _share(predictions: Predictions, hits: np.ndarray, among: np.ndarray) -> Measure:
    interval = partial(intervals.proportion, count=_patient_count(predictions, among))
    return weighted_mean(hits, among * predictions.weight)._replace(
        interval=interval, at_threshold=True
    )


def _patient_count(predictions: Predictions, among: np.ndarray) -> float:
    """The patients who have a row in `among`, averaged over repeats."""
    counts = intervals.by_patient(among.astype(float), predictions.patients)
    return np.count_nonzero(counts) / len(among)


def is_near_constant(predictions: Predictions) -> bool:
    """Whether risks differ only between folds, as those of a model with no predictors do."""
    log_odds = predictions.scores
    spread = sum(log_odds[r, rows].var() * len(rows) for r, rows in predictions.each_fold())
    return bool(spread < NEAR_CONSTANT**2 * log_odds.size)


def _calibration(predictions: Predictions, slope: bool) -> Measure:
    """The slope of the outcome on the log odds; or the intercept, with that slope held at 1."""
    log_odds = np.clip(predictions.scores, -SUREST_LOG_ODDS, SUREST_LOG_ODDS)
    y, ones = np.tile(predictions.y, len(log_odds)), np.ones(log_odds.size)
    weight = np.tile(predictions.weight, len(log_odds))
    if slope:
        if is_near_constant(predictions):
            return Measure(np.nan, np.full(log_odds.shape, np.nan), intervals.symmetric)
        coef, influence = calibration_fit(y, np.stack([ones, log_odds.ravel()]), weight=weight)
    else:
        coef, influence = calibration_fit(y, ones[None], log_odds.ravel(), weight)
    influence = influence[-1].reshape(log_odds.shape) * len(log_odds)
    return Measure(float(coef[-1]), influence, intervals.symmetric)

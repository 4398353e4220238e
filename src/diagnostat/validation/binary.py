"""Measures of the risks of a yes/no outcome."""

from functools import partial

import numpy as np
from scipy.special import expit

from diagnostat.validation import intervals
from diagnostat.validation.calibration import (
    NEAR_CONSTANT,
    SUREST_LOG_ODDS,
    WORST_LOSS,
    calibration_fit,
    log_loss,
)
from diagnostat.validation.concordance import within_fold_auc
from diagnostat.validation.measures import Measure, patient_count, ratio, undefined, weighted_mean
from diagnostat.validation.predictions import Predictions


def risk_measures(predictions: Predictions) -> dict[str, Measure]:
    """Those at a threshold are left out if the predictions have none."""
    margins = np.where(predictions.y == 1, predictions.scores, -predictions.scores)
    weight = np.broadcast_to(predictions.weight, margins.shape)
    measured = {
        "auc": within_fold_auc(predictions),
        "log_loss": weighted_mean(np.minimum(log_loss(1.0, margins), WORST_LOSS), weight),
        "brier": weighted_mean(expit(-margins) ** 2, weight),
        "calibration_slope": _calibration(predictions, slope=True),
        "calibration_intercept": _calibration(predictions, slope=False),
    }
    measured["observed_expected"] = observed_expected(predictions, predictions.weight)
    if "threshold" in predictions.cutoffs:
        measured |= threshold_measures(predictions) | {"net_benefit": _net_benefit(predictions)}
    return measured


def threshold_measures(predictions: Predictions) -> dict[str, Measure]:
    case, called = predictions.y == 1, predictions.called
    everyone, of = np.ones(called.shape, dtype=bool), partial(share, predictions)
    return {
        "accuracy": of(called == case, everyone),
        "sensitivity": of(called, everyone & case),
        "specificity": of(~called, everyone & ~case),
        "ppv": of(everyone & case, called),
        "npv": of(everyone & ~case, ~called),
    }


def share(predictions: Predictions, hits: np.ndarray, among: np.ndarray) -> Measure:
    """The weighted share of `hits` in the rows marked by `among`. Both are (n_repeats, n_rows)."""
    weight = among * predictions.weight
    count = patient_count(predictions, weight > 0)

    def interval(estimate: float, variance: float) -> intervals.Estimate:
        if variance < 1e-20:  # one patient's records show no spread, yet count only as one
            variance = estimate * (1 - estimate) / count
        return intervals.proportion(estimate, variance, count)

    return weighted_mean(hits, weight)._replace(interval=interval, at_threshold=True)


def observed_expected(predictions: Predictions, risk_weight: np.ndarray) -> Measure:
    """The share of events over the mean risk. A censored patient still has a risk to count."""
    y, weight, risk_weight, risks = np.broadcast_arrays(
        predictions.y, predictions.weight, risk_weight, predictions.risks
    )
    return ratio(weighted_mean(y, weight), weighted_mean(risks, risk_weight))


def _net_benefit(predictions: Predictions) -> Measure:
    """True positives less false ones, weighted by the odds of each fit's threshold, per patient."""
    odds = predictions.thresholds / np.maximum(1 - predictions.thresholds, 1e-12)
    gains = predictions.called * np.where(predictions.y == 1, 1.0, -odds)
    mean = weighted_mean(gains, np.broadcast_to(predictions.weight, gains.shape))
    return mean._replace(interval=intervals.symmetric, at_threshold=True)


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
            return undefined(log_odds.shape)
        coef, influence = calibration_fit(y, np.stack([ones, log_odds.ravel()]), weight=weight)
    else:
        coef, influence = calibration_fit(y, ones[None], log_odds.ravel(), weight)
    influence = influence[-1].reshape(log_odds.shape) * len(log_odds)
    return Measure(float(coef[-1]), influence, intervals.symmetric)

"""A calibration curve less its optimism in bootstrap samples."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from diagnostat.validation.calibration import SUREST_LOG_ODDS, calibration_fit
from diagnostat.validation.curves import Curve, natural_spline, smoothed_calibration
from diagnostat.validation.predictions import Predictions

_STEP = 0.05  # of the log odds, to which risks are rounded so that samples can be added up
_LOG_ODDS = np.arange(-round(SUREST_LOG_ODDS / _STEP), round(SUREST_LOG_ODDS / _STEP) + 1) * _STEP


class CorrectedCurve(NamedTuple):
    apparent: Curve
    corrected: Curve  # at the same risks
    mean_error: float  # over the patients: the corrected curve's distance from the diagonal


def tally(predictions: Predictions) -> np.ndarray:
    """(2, n_risks): the weight of the rows at each rounded risk, and of the events among them."""
    log_odds = np.clip(predictions.scores[0], _LOG_ODDS[0], _LOG_ODDS[-1])
    places, weight = np.rint((log_odds - _LOG_ODDS[0]) / _STEP).astype(np.intp), predictions.weight
    return np.stack(
        [np.bincount(places, w, len(_LOG_ODDS)) for w in (weight, weight * predictions.y)]
    )


def corrected_curve(
    apparent: Predictions, in_samples: np.ndarray, in_original: np.ndarray
) -> CorrectedCurve | None:
    """From the summed tallies of the samples' models. None where no smooth curve can be fitted."""
    if (own := smoothed_calibration(apparent)) is None:
        return None
    knots = np.unique(np.quantile(apparent.scores, [0.05, 0.35, 0.65, 0.95]))
    for used in (knots, knots[:0]):
        inside, outside = (_smoothed(each, used, own.x) for each in (in_samples, in_original))
        if np.isfinite(optimism := inside - outside).all():
            observed = np.clip(own.y - optimism, 0, 1)
            errors = np.interp(apparent.risks[0], own.x, np.abs(observed - own.x))
            mean = float(np.average(errors, weights=apparent.weight))
            return CorrectedCurve(Curve(own.x, own.y), Curve(own.x, observed), mean)
    return None


def _smoothed(totals: np.ndarray, knots: np.ndarray, risks: np.ndarray) -> np.ndarray:
    filled = totals[0] > 0
    weight, events = totals[:, filled]
    terms = natural_spline(_LOG_ODDS[filled], knots)
    coef = calibration_fit(events / weight, terms, weight=weight)[0]
    return expit(coef @ natural_spline(logit(risks), knots))

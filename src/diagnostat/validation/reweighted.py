"""The values of `binary.risk_measures` under several weightings of the same rows at once.

A bootstrap needs no intervals, which cost several times as much as the values.
"""

import numpy as np
from scipy.special import expit

from diagnostat.validation.calibration import (
    NEAR_CONSTANT,
    SUREST_LOG_ODDS,
    WORST_LOSS,
    calibration_fit,
    log_loss,
)

_QUICK_STEPS, _SETTLED = 6, 1e-3  # the error that a Newton step leaves is about its square


def reweighted_values(
    y: np.ndarray, log_odds: np.ndarray, threshold: float, weights: np.ndarray
) -> dict[str, np.ndarray]:
    """By measure, (n_weightings,). `weights` is (n_weightings, n_rows)."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    risks = expit(log_odds)
    called, losses = risks >= threshold, np.minimum(log_loss(y, log_odds), WORST_LOSS)
    rows = np.array([y, called, y * called, risks, losses, (y - risks) ** 2])
    cases, positives, found, expected, loss, brier = rows @ weights.T
    alarms = positives - found
    cleared = 1 - cases - alarms
    ranks = np.unique(log_odds, return_inverse=True)[1]
    log_odds = log_odds.clip(-SUREST_LOG_ODDS, SUREST_LOG_ODDS)
    terms = np.array([np.ones(len(y)), log_odds])
    with np.errstate(all="ignore"):
        slopes = 1 + _corrections(y, terms, log_odds, weights)
        return {
            "auc": np.array([_won(y, ranks, each) for each in weights]) / (cases * (1 - cases)),
            "log_loss": loss,
            "brier": brier,
            "calibration_slope": slopes if log_odds.std() >= NEAR_CONSTANT else slopes * np.nan,
            "calibration_intercept": _corrections(y, terms[:1], log_odds, weights),
            "observed_expected": cases / expected,
            "accuracy": found + cleared,
            "sensitivity": found / cases,
            "specificity": cleared / (1 - cases),
            "ppv": found / positives,
            "npv": cleared / (1 - positives) if not called.all() else cleared * np.nan,
            "net_benefit": found - alarms * threshold / max(1 - threshold, 1e-12),
        }


def _won(y: np.ndarray, ranks: np.ndarray, weight: np.ndarray) -> float:
    """The weight of the pairs in which the case ranks higher, with ties as half."""
    cases, controls = np.bincount(ranks, weight * y), np.bincount(ranks, weight * (1 - y))
    return float(cases @ (controls.cumsum() - controls / 2))


def _corrections(
    y: np.ndarray, terms: np.ndarray, log_odds: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The last term's coefficient beside these log odds. Plain Newton's steps mostly find it."""
    coef, pairs = np.zeros((len(weights), len(terms))), (terms[:, None] * terms).reshape(-1, len(y))
    for _ in range(_QUICK_STEPS):
        risks = 1 / (1 + np.exp(-log_odds - coef @ terms))
        information = (weights * risks * (1 - risks) @ pairs.T).reshape(*coef.shape, -1)
        if not np.all(np.linalg.det(information) > 1e-12):
            break
        step = np.linalg.solve(information, (weights * (y - risks) @ terms.T)[..., None])[..., 0]
        coef += step
        if np.abs(step).max() < _SETTLED:
            return coef[:, -1]
    return np.array([calibration_fit(y, terms, log_odds, each * len(y))[0][-1] for each in weights])

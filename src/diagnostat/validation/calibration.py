"""Logistic regression of the outcome on a model's log odds, to judge or to correct them."""

import numpy as np
from scipy.special import expit, logit

from diagnostat.newton import minimise

# A risk of 1e-5. In tuning and calibration, one wild value may not make a row surer than this.
SUREST_LOG_ODDS = 11.5
NEAR_CONSTANT = 0.01  # log odds with a smaller standard deviation have no calibration slope
LEAST_RISK = 1e-5  # what stands for a forest's unanimous vote
WORST_LOSS = -np.log(np.finfo(float).eps)  # beyond it, a risk is 0 or 1 to the computer


def log_loss(y: np.ndarray | float, log_odds: np.ndarray) -> np.ndarray:
    """Each row's negative log-likelihood, exact far into the tails. `y` may be a risk."""
    return np.log1p(np.exp(-np.abs(log_odds))) + log_odds * ((log_odds > 0) * 1.0 - y)


def has_settled(step: np.ndarray) -> bool:
    return bool(np.abs(step).max() < 1e-7)


class _Calibration:
    def __init__(
        self,
        y: np.ndarray,
        terms: np.ndarray,
        offset: np.ndarray | float,
        weight: np.ndarray | float,
    ) -> None:
        self._y, self._terms, self._offset, self._weight = y, terms, offset, weight

    def start(self) -> np.ndarray:
        return np.zeros(len(self._terms))

    def loss(self, coef: np.ndarray) -> float:
        return float(np.sum(self._weight * log_loss(self._y, self._offset + coef @ self._terms)))

    def derivatives(self, coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        risk = expit(self._offset + coef @ self._terms)
        self.residuals = self._weight * (self._y - risk)
        information = (self._terms * (self._weight * risk * (1 - risk))) @ self._terms.T
        regular = np.linalg.det(information) > 1e-14 * np.prod(np.diag(information))
        return -self._terms @ self.residuals, information * regular


def calibration_fit(
    y: np.ndarray,
    terms: np.ndarray,
    offset: np.ndarray | float = 0.0,
    weight: np.ndarray | float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients of `terms` (n_terms, n_rows), and each row's influence on them.

    NaN where the likelihood has no maximum. `y` may be a soft label.
    """
    likelihood = _Calibration(y, terms, offset, weight)
    fit = minimise(likelihood, tolerance=0, settled=has_settled, max_steps=60)
    if not fit.converged:
        return np.full(len(terms), np.nan), np.full(terms.shape, np.nan)
    return fit.parameters, fit.covariance() @ (terms * likelihood.residuals)


def recalibration(y: np.ndarray, log_odds: np.ndarray) -> tuple[float, float]:
    """An intercept and a slope of at least 0 that make these log odds fit the outcomes.

    Platt's soft labels keep the slope finite when the classes are separated.
    """
    log_odds = np.clip(log_odds, -SUREST_LOG_ODDS, SUREST_LOG_ODDS)
    cases, controls = y.sum(), len(y) - y.sum()
    soft = np.where(y == 1, (cases + 1) / (cases + 2), 1 / (controls + 2))
    if log_odds.std() > NEAR_CONSTANT:
        intercept, slope = calibration_fit(soft, np.stack([np.ones(len(y)), log_odds]))[0]
        if slope > 0:
            return float(intercept), float(slope)
    return float(logit(y.mean())), 0.0


def prevalence_shift(y: np.ndarray, prevalence: float | None) -> float:
    """What to add to log odds learnt from these rows, for a population of that prevalence."""
    return 0.0 if prevalence is None else float(logit(prevalence) - logit(y.mean()))

"""Each row's loss and residual. `exp` and `log` are series here, since libm's do not vectorise."""

import math

import numpy as np

from diagnostat.linear.penalized.kernels.state import loop_body, subroutine
from diagnostat.validation.calibration import SUREST_LOG_ODDS

_EXP = tuple(1.0 / math.factorial(order) for order in range(14, -1, -1))
_ATANH = tuple(2.0 / order for order in range(29, 0, -2))


@loop_body
def _logistic_row(linear: float, y: float) -> tuple[float, float]:
    """Log loss and `y - risk`, to about 1e-14."""
    margin = linear if y > 0.5 else -linear
    reduced = (abs(margin) if abs(margin) < 40.0 else 40.0) * (-1.0 / 64.0)
    odds = 0.0
    for coefficient in _EXP:
        odds = odds * reduced + coefficient
    for _ in range(6):
        odds *= odds
    shared = 1.0 / ((1.0 + odds) * (2.0 + odds))
    ratio, series = odds * (1.0 + odds) * shared, 0.0  # log(1 + x) = 2 atanh(x / (2 + x))
    for coefficient in _ATANH:
        series = series * (ratio * ratio) + coefficient
    miss = (2.0 + odds) * shared * (odds if margin > 0.0 else 1.0)
    return series * ratio - (margin if margin < 0.0 else 0.0), miss if y > 0.5 else -miss


@subroutine
def fill_residuals(
    binomial: bool, linear: np.ndarray, y: np.ndarray, weight: np.ndarray, residual: np.ndarray
) -> tuple[float, float]:
    """Fill the weighted residuals; return the weighted loss and their sum."""
    loss = total = 0.0
    if binomial:
        for i in range(len(linear)):
            row_loss, miss = _logistic_row(linear[i], y[i])
            residual[i] = weight[i] * miss
            loss += weight[i] * row_loss
            total += weight[i] * miss
    else:
        for i in range(len(linear)):
            miss = y[i] - linear[i]
            residual[i] = weight[i] * miss
            loss += 0.5 * weight[i] * miss * miss
            total += weight[i] * miss
    return loss, total


@subroutine
def loss_on(
    binomial: bool, linear: np.ndarray, y: np.ndarray, rows: np.ndarray, weight: np.ndarray
) -> float:
    loss = 0.0
    for k in range(len(rows)):
        fitted, observed = linear[rows[k]], y[rows[k]]
        row_loss = (
            _logistic_row(fitted, observed)[0] if binomial else 0.5 * (observed - fitted) ** 2
        )
        loss += weight[k] * (min(row_loss, SUREST_LOG_ODDS) if binomial else row_loss)
    return loss

"""The logarithm of a skewed outcome, and whether a model should be fitted to it."""

import math

import numpy as np

from diagnostat.errors import DataError
from diagnostat.families.outcome import LogScale

LOG_RULES = ("auto", "always", "never")
LEAST_SKEWNESS = 0.5  # the usual limit of "about symmetric"
LEAST_GAIN = 0.1  # in log likelihood per row, for a scale that is harder to read
_SHIFT_GAIN = 0.02  # the same, for the larger constant: about 0.03 in R²
_CLEAR = 2.5  # standard errors
_MOST_ROWS, _MOST_COLUMNS = 1000, 200  # that judge the scales, so that it takes milliseconds
_PENALTIES = np.geomspace(1e-4, 100, 13)  # of the ridge, per row


def to_scale(scale: LogScale | None, amounts: np.ndarray) -> np.ndarray:
    return amounts if scale is None else np.log(np.maximum(amounts, scale.floor) + scale.shift)


def from_scale(scale: LogScale | None, scores: np.ndarray) -> np.ndarray:
    """In the outcome's own units. Uncapped, one extreme predictor could multiply it by 1,000."""
    if scale is None:
        return scores
    return np.clip(np.exp(np.minimum(scores, 700.0)) - scale.shift, 0.0, scale.ceiling)


def is_skewed(y: np.ndarray) -> bool:
    """Whether it is never negative, and has a long upper tail that is not one patient's doing."""
    return _skewness(y) > LEAST_SKEWNESS + math.sqrt(6 / len(y))


def has_uneven_errors(y: np.ndarray, scores: np.ndarray) -> bool:
    """Whether it is skewed; or else is slightly so, with errors that grow with the prediction."""
    if _skewness(y) <= _CLEAR * math.sqrt(6 / len(y)) or not np.ptp(scores):
        return is_skewed(y)
    sizes = np.abs(y - scores)
    growth = np.corrcoef(sizes, scores)[0, 1] if np.ptp(sizes) else 0.0
    return is_skewed(y) or bool(growth * math.sqrt(len(y)) > _CLEAR)


def _skewness(y: np.ndarray) -> float:
    """With the outer hundredth of each tail drawn in. It is 0 if any value is negative."""
    if y.min() < 0:
        return 0.0
    ends = np.quantile(y, 0.01, method="higher"), np.quantile(y, 0.99, method="lower")
    tamed = np.clip(y, *ends)
    return float(np.mean(((tamed - tamed.mean()) / tamed.std()) ** 3)) if np.ptp(tamed) else 0.0


def log_scales(y: np.ndarray) -> list[LogScale]:
    """The plain logarithm if no value is 0; and then with a small and a larger round constant.

    The larger is the positive values' lower quartile. The small one is as far below that as their
    upper quartile is above it, by ratio, which puts the zeros just under the other values.

    >>> [each.shift for each in log_scales(np.array([0.0, 800, 1500, 2000, 4000, 9000]))]
    [500.0, 1000.0]
    """
    low, high = np.quantile(y[y > 0] if y.any() else [1.0], [0.25, 0.75])
    least = 0.0 if np.any(y % 1) else 1.0  # a count has the usual 1 added, or more
    shifts, top = (max(_round_down(each), least) for each in (low * (low / high), low)), ceiling(y)
    shifted = [LogScale(shift, 0.0, top) for shift in shifts]
    return [LogScale(0.0, _round_down(y.min()), top), *shifted] if y.min() > 0 else shifted


def ceiling(y: np.ndarray) -> float:
    """The greatest value, rounded up to one digit."""
    digits, power = f"{y.max() or 1.0:.9e}".split("e")
    return float(f"{math.ceil(float(digits))}e{power}")


def chosen_scale(rule: str, values: np.ndarray, y: np.ndarray, name: str) -> LogScale | None:
    """The scale on which these rows are modelled, or None for the outcome's own.

    `rule` is the option `log_outcome`. The scales are compared as Box and Cox did, by the normal
    likelihood of the outcome in its own units, here with a ridge's leave-one-out errors. With zeros
    that likelihood favours any smaller constant, so the two constants are compared by their R².
    """
    if rule == "never" or (rule == "auto" and not is_skewed(y)):
        return None
    if y.min() < 0:
        raise DataError(
            "{name!r} has negative values, which have no logarithm. Leave out `log_outcome`.",
            name=name,
        )
    scales: list[LogScale | None] = [*[None] * (rule == "auto"), *log_scales(y)]
    rows = np.lexsort([np.nansum(values, axis=1), y])
    rows = rows[np.linspace(0, len(y) - 1, min(len(y), _MOST_ROWS)).round().astype(int)]
    targets = np.column_stack([to_scale(each, y[rows]) for each in scales])
    if not np.ptp(targets, axis=0).all():
        return scales[0]
    errors = np.log(_left_out_errors(_columns(values[rows]), targets)) / 2
    fits = -errors - np.where([each is None for each in scales], 0.0, targets.mean(axis=0))
    best, small = 0, len(scales) - 2
    for place in range(1, small + 1):
        best = place if fits[place] > fits[best] + LEAST_GAIN else best
    explained = np.log(targets.std(axis=0)) - errors
    is_drowned = best == small and not y.all() and explained[-1] > explained[small] + _SHIFT_GAIN
    return scales[-1 if is_drowned else best]


def _round_down(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    digits, power = f"{value:.9e}".split("e")
    return float(f"{max(each for each in (1, 2, 5) if each <= float(digits))}e{power}")


def _columns(values: np.ndarray) -> np.ndarray:
    """Each variable as it is and with its tails drawn in, so that neither scale is favoured."""
    known = values[:, ~np.isnan(values).all(axis=0)]
    centred = np.nan_to_num(known - np.nanmean(known, axis=0))
    known = known[:, centred.any(axis=0)]
    straight = _standard(centred[:, centred.any(axis=0)])
    if straight.shape[1] > _MOST_COLUMNS:  # without the outcome, so that the errors stay honest
        step = -(-straight.shape[1] // _MOST_COLUMNS)
        known, straight = known[:, ::step], straight[:, ::step]
    above = known - np.minimum(np.nanmin(known, axis=0), 0.0)
    bent = np.log(above + np.nanmean(above, axis=0) / 20)
    return np.hstack([straight, _standard(np.nan_to_num(bent - np.nanmean(bent, axis=0)))])


def _standard(centred: np.ndarray) -> np.ndarray:
    return centred / np.maximum(centred.std(axis=0), 1e-300)


def _left_out_errors(X: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each column of `targets`, the least mean squared error over the ridge's penalties."""
    centred, count = targets - targets.mean(axis=0), len(targets)
    squares, axes = np.linalg.eigh(X.T @ X)
    parts = X @ axes
    along, errors = parts.T @ centred, []
    for penalty in _PENALTIES * count:
        leverage = 1 / count + parts**2 @ (1 / (squares + penalty))
        left = centred - parts @ (along / (squares + penalty)[:, None])
        errors.append(np.mean((left / (1 - leverage)[:, None]) ** 2, axis=0))
    return np.min(errors, axis=0)

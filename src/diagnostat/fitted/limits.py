"""Which values a new patient can have. `predict`, `validate` and the calculator share this rule."""

from typing import NamedTuple

import numpy as np

CENTILES = (5, 10, 25, 50, 75, 90, 95)
_REACH = 1.5  # training ranges beyond either end


class Scale(NamedTuple):
    """What one column of numbers was like in training."""

    span: np.ndarray  # its range, rounded outward
    limits: np.ndarray
    centiles: np.ndarray


def possible_range(least: float, most: float, centiles: np.ndarray) -> tuple[float, float]:
    """Beyond these, a value is a slip or in another unit, not merely an unusual patient.

    A quantity that was never negative cannot be. Unless it comes near zero, it also cannot be
    several times smaller than ever seen. A long upper tail earns more room above.
    """
    if most - least == 1 and least % 1 == 0 and np.count_nonzero(centiles % 1) <= 1:
        return float(least), float(most)  # two codes, such as 1 and 2
    _, tenth, _, median, _, ninetieth, _ = centiles
    reach = _REACH * (most - least)
    low, high = least - reach, most + reach
    if least >= 0 and most > 0:
        is_count = least <= 2 and least % 1 == most % 1 == 0
        near_zero = is_count or least <= median / 10
        low = max(low, 0.0 if near_zero else least / np.clip(ninetieth / tenth, 3, 10))
        high = max(high, most * most / (3 * max(median, ninetieth / 3, most / 60)))
    step = _round_step(high - low)
    return _rounded(low, min(step, _round_step(low)), np.floor), _rounded(high, step, np.ceil)


def rounded_ranges(values: np.ndarray) -> np.ndarray:
    """Each column's range, widened to round numbers so that it is no patient's own value."""
    ends = zip(np.nanmin(values, axis=0), np.nanmax(values, axis=0), strict=True)
    steps = [(low, high, _round_step((high - low or 1.0) / 2)) for low, high in ends]
    return np.array([[_rounded(a, s, np.floor), _rounded(b, s, np.ceil)] for a, b, s in steps])


def _round_step(size: float) -> float:
    """The place of its second significant digit."""
    return float(10.0 ** (np.floor(np.log10(abs(size) or 1.0)) - 1))


def _rounded(value: float, step: float, way: np.ufunc) -> float:
    return float(f"{way(round(value / step, 9)) * step:.15g}")

"""Which values a new patient can have. `predict`, `validate` and the calculator share this rule."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from diagnostat.tables.design.extremes import WIDEST_SCALE, usual_ends
from diagnostat.tables.roles.names import words
from diagnostat.tables.typing.variables import Variable

CENTILES = (5, 10, 25, 50, 75, 90, 95)
_MARGIN = 0.2  # of a range: a value no farther beyond it is not unusual
_LOW_RATIO = 1.5  # nor is one that is smaller than the least by no more than this factor
_REACH = 1.5  # ranges beyond either end, within which a value is never refused as a code
_CODES = (99, 999, 9999)
# These fall to almost nothing in real patients, however alike they were in training.
_FALLS_FAR = re.compile(
    r"\b(?:age|plt|wbc|anc|e?gfr|cd4)\b|platelet|neutrophil|lymphocyte|leu[ck]ocyte"
    r"|年龄|血小板|白细胞|粒细胞|淋巴细胞"
)


class Scale(NamedTuple):
    """What a column of numbers was like in training. For several, each has a row per column."""

    span: np.ndarray  # its range, less one or two patients who lie apart, and rounded outward
    limits: np.ndarray
    centiles: np.ndarray


def scales_of(
    variables: Sequence[Variable], values: np.ndarray, patients: np.ndarray | None
) -> Scale:
    """No part of it shows the value of a patient who stands out. Each is within its limits."""
    ends = np.column_stack([np.fmin.reduce(values), np.fmax.reduce(values)])
    usual = usual_ends(values, patients)
    for j in np.flatnonzero(np.isnan(usual[:, 0])):
        least, most = np.nan_to_num(ends[j])
        step = 10 * _round_step(max(abs(least), abs(most)))
        usual[j] = _rounded(least, step, np.floor), _rounded(most, step, np.ceil)
    coded = np.array([bool(each.levels) for each in variables])
    usual[coded] = ends[coded]
    centiles = centiles_of(np.clip(values, *usual.T))
    limits = [
        _widened(possible_range(own[0], own[1], middle, variable.name), *both)
        for variable, own, middle, both in zip(variables, usual, centiles, ends, strict=True)
    ]
    spans = [_rounded_range(*each) for each in usual]
    return Scale(np.array(spans), np.array(limits), centiles)


def centiles_of(values: np.ndarray) -> np.ndarray:
    """(n_variables, len(CENTILES)), to four significant digits. 0 for an empty column."""
    ordered, counts = np.sort(values, axis=0), np.sum(~np.isnan(values), axis=0)
    places = np.multiply.outer(np.array(CENTILES) / 100, np.maximum(counts - 1, 0))
    below, above = (
        np.take_along_axis(ordered, way(places).astype(np.intp), 0) for way in (np.floor, np.ceil)
    )
    found = np.nan_to_num(below + (above - below) * (places % 1)).T
    return np.array([[float(f"{each:.4g}") for each in row] for row in found.tolist()])


def possible_range(
    least: float, most: float, centiles: np.ndarray, name: str = ""
) -> tuple[float, float]:
    """Beyond these, a value has the wrong sign, or is a code or in another unit.

    A quantity that was never negative cannot be. The more its values varied, the more times
    smaller or larger than any of them a real patient's can be: platelets of 15 are real, where a
    sodium of 14 is not.
    """
    is_whole = least % 1 == most % 1 == 0 and np.count_nonzero(centiles % 1) <= 1
    if is_whole and most - least == 1:
        return float(least), float(most)  # two codes, such as 1 and 2
    _, tenth, _, median, _, ninetieth, _ = centiles
    reach = _REACH * (most - least)
    low, high = -_short_of_a_code(reach - least, 2 * reach - least), most + reach
    if least >= 0 and most > 0:
        spread = ninetieth / tenth if tenth > 0 else np.inf
        fall = 30 if _FALLS_FAR.search(words(name)) else np.clip(spread**3, 3, 8)
        near_zero = (least <= 2 and least % 1 == most % 1 == 0) or least <= median / 10
        low = 0.0 if near_zero else least / fall
        if not (is_whole and most < WIDEST_SCALE):
            high = max(high, most * most / (3 * max(median, ninetieth / 3, most / 60)))
            high = _short_of_a_code(high, max(2 * median, most * min(spread**2, 4)))
    else:
        high = _short_of_a_code(high, high + reach)
    step = _round_step(high - low)
    return _rounded(low, min(step, _round_step(low)), np.floor), _rounded(high, step, np.ceil)


def _short_of_a_code(near: float, far: float) -> float:
    """A limit at `far`, or sooner if that costs little and shuts out a code such as 999."""
    stops = [0.9 * code for code in _CODES if near < 0.9 * code and far < 3 * code]
    return max(near, min([far, *stops]))


def _widened(limits: tuple[float, float], least: float, most: float) -> tuple[float, float]:
    """By whole powers of ten, which say little of the patient who needs it."""
    low, high = limits
    if least < low:
        low = 0.0 if least >= 0 else -(10.0 ** np.floor(np.log10(-least) + 1))
    if most > high:
        high = 0.0 if most <= 0 else 10.0 ** np.floor(np.log10(most) + 1)
    return low, high


def plausible_ranges(ranges: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """(n_variables, 2): past these, a value is clearly outside the range that was seen."""
    wider = ranges + _MARGIN * np.diff(ranges) * [-1, 1]
    least = ranges[:, 0]
    wider[:, 0] = np.where(least > 0, np.maximum(wider[:, 0], least / _LOW_RATIO), wider[:, 0])
    return np.clip(wider, limits[:, :1], limits[:, 1:])


def outside(values: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    return (values < ranges[..., 0]) | (values > ranges[..., 1])


def _rounded_range(least: float, most: float) -> tuple[float, float]:
    step = _round_step((most - least or 1.0) / 2)
    fine = min(step, 10 * _round_step(least)) if least > 0 else step  # a positive end stays so
    return _rounded(least, fine, np.floor), _rounded(most, step, np.ceil)


def _round_step(size: float) -> float:
    """The place of its second significant digit."""
    return float(10.0 ** (np.floor(np.log10(abs(size) or 1.0)) - 1))


def _rounded(value: float, step: float, way: np.ufunc) -> float:
    return float(f"{way(round(value / step, 9)) * step:.15g}")


def centile_gap(cells: np.ndarray, centiles: np.ndarray) -> float:
    """The Kolmogorov distance at the centiles, allowing for ties and for their rounding."""
    slack, shares, ordered = 5e-4 * abs(centiles), np.array(CENTILES) / 100, np.sort(cells)
    below = np.searchsorted(ordered, centiles - slack, "left") / len(cells)
    up_to = np.searchsorted(ordered, centiles + slack, "right") / len(cells)
    return float(np.maximum(below - shares, shares - up_to).max(initial=0))


def joined_scales(earlier: Scale, later: Scale) -> Scale:
    """The ranges and limits of both, with the centiles of the later."""
    span, limits = (
        np.stack([np.minimum(a, b)[..., 0], np.maximum(a, b)[..., 1]], axis=-1)
        for a, b in zip(earlier[:2], later[:2], strict=True)
    )
    return Scale(span, limits, later.centiles)

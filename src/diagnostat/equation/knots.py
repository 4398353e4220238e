"""Where each number's broken line may bend."""

from collections.abc import Sequence

import numpy as np

from diagnostat.equation.rounding import roundest

_TAIL = 0.01  # beyond these centiles a curve is flat, so that one wild value has no leverage
_WIDEST_TAIL = 0.1  # in a small table the 1st centile is the least value, which may be the wild one


def knots(
    ordered: np.ndarray,
    inner: Sequence[float],
    *,
    rounded: bool,
    weight: np.ndarray | None = None,
    to_the_ends: bool = False,
) -> np.ndarray:
    """(n_variables, 2 + len(inner)): a curve's ends and its bends, increasing and then NaN.

    `ordered` has a sorted row for each variable, with its blanks last. The bends are at these
    `inner` shares of its values. Exact knots count each cell by its `weight`. `rounded` ones are
    no patient's own value, and with `to_the_ends` they span all values but wild ones: a numeric
    outcome does not level off as a risk does.
    """
    shares = np.array([_TAIL, *inner, 1 - _TAIL])
    found = _round(ordered, shares, to_the_ends) if rounded else _exact(ordered, shares, weight)
    found = np.sort(found, axis=1)
    return np.sort(np.where(np.diff(found, axis=1, prepend=-np.inf) > 0, found, np.nan), axis=1)


def _exact(ordered: np.ndarray, shares: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    weight = np.ones(ordered.shape) if weight is None else weight
    tail = np.clip(1.5 / np.maximum(weight.sum(axis=1), 1), _TAIL, _WIDEST_TAIL)
    reached = np.where(np.isnan(ordered), 0, weight).cumsum(axis=1)
    wanted = shares[:, None].clip(tail, 1 - tail) * reached[:, -1] * (1 - 1e-12)
    places = np.column_stack([(reached < each[:, None]).sum(axis=1) for each in wanted])
    return np.take_along_axis(ordered, places, axis=1)


def _round(ordered: np.ndarray, shares: np.ndarray, to_the_ends: bool) -> np.ndarray:
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)

    def at(shares: np.ndarray) -> np.ndarray:
        places = np.rint(shares.clip(0, 1) * np.maximum(counts - 1, 0)[:, None]).astype(np.intp)
        return np.take_along_axis(ordered, places, axis=1)

    slack = 0.3 * np.minimum(shares, 1 - shares) + _TAIL / 2
    tail = np.minimum(1 / np.maximum(counts - 1, 1), _WIDEST_TAIL)[:, None]
    low, middle, high = (at(np.clip(shares + side * slack, tail, 1 - tail)) for side in (-1, 0, 1))
    ends = at(np.array([0.0, 1.0]))
    rare = middle[:, 0] == middle[:, -1]  # a rare value is all that the variable has to say
    reach = np.where(rare, np.inf, middle[:, -1] - middle[:, 0])[:, None]
    ends = np.clip(ends, middle[:, :1] - reach, middle[:, -1:] + reach)
    extended = rare | to_the_ends
    for each in (low, middle, high):
        each[extended, 0], each[extended, -1] = ends[extended].T
    room = _gap_to_neighbour(middle) / 10
    low, high = low - room, high + room
    if to_the_ends:
        high[:, 0], low[:, -1] = ends.T
    return roundest(low, high)


def _gap_to_neighbour(points: np.ndarray) -> np.ndarray:
    gaps = np.abs(points[:, :, None] - points[:, None, :])
    nearest = np.where(gaps > 0, gaps, np.inf).min(axis=2)
    return np.where(np.isfinite(nearest), nearest, 0.0)

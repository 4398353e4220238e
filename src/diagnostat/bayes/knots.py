"""Where each number's broken line may bend. Knots are round, and so are no patient's own value."""

import numpy as np

from diagnostat.equation.contrasts import MOST_CODES
from diagnostat.equation.rounding import roundest

_ROWS_PER_CODE = 5
_TAIL = 0.01  # beyond these centiles a curve is flat, so that one wild value has no leverage


def knots(ordered: np.ndarray, to_the_ends: bool) -> tuple[np.ndarray, np.ndarray]:
    """(n_variables, most knots), increasing and then NaN; and which variables are codes.

    `ordered` has a sorted row for each variable, with its blanks last. With `to_the_ends`, a curve
    spans all values but wild ones: a numeric outcome does not level off as a risk does.
    """
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)

    def at(shares: np.ndarray) -> np.ndarray:
        places = np.rint(shares.clip(0, 1) * np.maximum(counts - 1, 0)[:, None]).astype(np.intp)
        return np.take_along_axis(ordered, places, axis=1)

    shares = np.array([_TAIL, *_inner_shares(*ordered.shape), 1 - _TAIL])
    slack = 0.3 * np.minimum(shares, 1 - shares) + _TAIL / 2
    # In a small table the 1st centile is the least value, which may be the wild one.
    tail = np.minimum(1 / np.maximum(counts - 1, 1), 0.1)[:, None]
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
    found = _distinct(roundest(low, high))

    is_new = np.diff(ordered, axis=1, prepend=-np.inf) > 0
    n_values = is_new.sum(axis=1)
    are_codes = (n_values <= MOST_CODES) & (counts >= _ROWS_PER_CODE * n_values)
    are_codes[are_codes] = ~np.any(ordered[are_codes] % 1 > 0, axis=1)
    found = np.pad(found, [(0, 0), (0, MOST_CODES - found.shape[1])], constant_values=np.nan)
    found[are_codes] = np.nan
    rows, places = np.nonzero(is_new & are_codes[:, None])
    found[rows, np.arange(len(rows)) - np.searchsorted(rows, rows)] = ordered[rows, places]
    return found, are_codes


def _inner_shares(n_variables: int, n_rows: int) -> tuple[float, ...]:
    """The outer ones lie near where a measurement's normal range ends."""
    if n_variables > 400:
        return (0.5,) if n_rows <= 800 else ()  # the time grows as the cube of rows or of terms
    return (0.1, 0.3, 0.5, 0.7, 0.9) if n_rows >= 1500 and n_variables <= 50 else (0.15, 0.5, 0.85)


def _gap_to_neighbour(points: np.ndarray) -> np.ndarray:
    gaps = np.abs(points[:, :, None] - points[:, None, :])
    nearest = np.where(gaps > 0, gaps, np.inf).min(axis=2)
    return np.where(np.isfinite(nearest), nearest, 0.0)


def _distinct(points: np.ndarray) -> np.ndarray:
    points = np.sort(points, axis=1)
    return np.sort(np.where(np.diff(points, axis=1, prepend=-np.inf) > 0, points, np.nan), axis=1)

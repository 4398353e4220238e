"""A distance between rows that does not depend on the columns' units."""

from dataclasses import dataclass

import numpy as np

from diagnostat.errors import DataError
from diagnostat.imbalance.kernels.columns import add_spreads, weigh

_MAX_DUMMIES = 16
_GLANCE = 32  # rows that settle, for most columns, that they have more than two values
_ROTATE_FROM = 2_000  # rows; below this the rotation costs more than it saves
_SAMPLE = 2_048  # rows that place the centre and the axes, which affect only speed
_CHUNK = 30_000  # cells rotated at a time, so that they stay in the cache


@dataclass(frozen=True)
class Metric:
    """Squared distance: `(weight * difference) ** 2` per number, plus 1 per differing category."""

    weights: np.ndarray  # (n_columns,), unused for a categorical column
    categorical: np.ndarray  # (n_columns,), bool

    def embed(self, cells: np.ndarray) -> np.ndarray:
        """Float32 points that are no farther apart than their rows, except by rounding."""
        if not self.categorical.any():
            return _principal_axes(cells, self.weights)
        numbers = _principal_axes(cells[:, ~self.categorical], self.weights[~self.categorical])
        coded = cells[:, self.categorical]
        binary = _at_most_two_values(coded)
        parts = [numbers, (coded != coded[0])[:, binary], *map(_dummies, coded.T[~binary])]
        return np.ascontiguousarray(np.concatenate(parts, axis=1, dtype=np.float32))


def fit_metric(cells: np.ndarray, categorical: np.ndarray) -> Metric:
    """Measure numbers in standard deviations. A column with two values is a category too."""
    categorical = categorical | _at_most_two_values(cells)
    extent, mean, squares = np.zeros((3, cells.shape[1]))
    add_spreads(np.ascontiguousarray(cells, dtype=np.float64), extent, mean, squares)
    with np.errstate(all="ignore"):
        weights = np.where(categorical, 0.0, 1.0 / (np.sqrt(squares / len(cells)) * extent))
    usable = np.isfinite(extent) & np.isfinite(weights)
    if not usable.all():
        raise DataError(
            "Predictor number {number} has values that are missing, or too large or "
            "small to measure distances with. Impute or rescale it.",
            number=int(usable.argmin()) + 1,
        )
    return Metric(weights, categorical)


def _at_most_two_values(cells: np.ndarray) -> np.ndarray:
    possible = np.ones(cells.shape[1], bool)
    for rows in (cells[:_GLANCE], cells):
        columns = rows[:, possible]
        differs = columns != columns[0]
        second = columns[differs.argmax(axis=0), np.arange(columns.shape[1])]
        possible[possible] = ~(differs & (columns != second)).any(axis=0)
    return possible


def _principal_axes(numbers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Centre, weight and rotate, so that boxes fit closely around correlated columns."""
    n_rows, n_columns = numbers.shape
    middle = np.sort(numbers[:: n_rows // 32 + 1], axis=0)
    centre, numbers = middle[len(middle) // 2].copy(), np.ascontiguousarray(numbers)
    if n_rows < max(_ROTATE_FROM, 40 * n_columns) or n_columns < 2:
        weigh(numbers, centre, weights, points := np.empty(numbers.shape, np.float32))
        return points

    def weighted(part: np.ndarray) -> np.ndarray:
        weigh(part, centre, weights, out := np.empty(part.shape))
        return out

    sample = weighted(numbers[:: n_rows // _SAMPLE + 1].copy())
    axes = np.linalg.eigh(np.cov(sample, rowvar=False))[1]
    points, size = np.empty(numbers.shape, np.float32), _CHUNK // n_columns + 1
    for start in range(0, n_rows, size):
        points[start : start + size] = weighted(numbers[start : start + size]) @ axes
    return points


def _dummies(column: np.ndarray) -> np.ndarray:
    """One axis per level. Beyond _MAX_DUMMIES, levels share axes, which only shortens distances."""
    levels, codes = np.unique(column, return_inverse=True)
    corners = np.eye(min(len(levels), _MAX_DUMMIES), dtype=np.float32) * np.float32(0.5**0.5)
    return corners[codes % _MAX_DUMMIES]

"""Points as 16-bit integers, of which a processor multiplies twice as many at once as of float32.

A row's *score* for a query is their product, less half the row's squared norm. Their squared
distance is then the query's squared norm less twice the score.
"""

from typing import NamedTuple

import numpy as np

from diagnostat.imbalance.kernels.lanes import STRIP, WIDTH
from diagnostat.imbalance.kernels.tree import aligned
from diagnostat.runtime.jit import VECTORISE, kernel

_LENGTH = 32_000  # of the longest rounded point, so that no score overflows 32 bits
_ROOM = 4  # times the ninth decile of the norms. A point beyond that would coarsen all the others
_LEAST_RADIUS = 1e-12  # float32 can still square its unit
_CONVERSION = 1_024  # more than a squared distance can gain as its score becomes a float32


class Rounded(NamedTuple):
    """Rows are positions in the search's order."""

    strips: np.ndarray  # (n_rows / STRIP, 1 + n_pairs, STRIP): minus half the squared norms, and
    # then two axes in each int32
    norms: np.ndarray  # (n_rows,): squared, less _CONVERSION
    unit: float  # what 1 stands for
    error: float  # the most that rounding adds to a distance, in those units


def rounded(points: np.ndarray, order: np.ndarray) -> Rounded:
    """Far points are drawn in to a sphere, which can only shorten distances."""
    n_rows, n_axes = points.shape
    n_leaves, n_pairs = -(-n_rows // WIDTH), -(-n_axes // 2)
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
    decile = np.partition(lengths, 9 * n_rows // 10)[9 * n_rows // 10]
    unit = max(float(min(lengths.max(), _ROOM * decile)), _LEAST_RADIUS) / _LENGTH
    strips = aligned(n_leaves, 1 + n_pairs).view(np.int32).reshape(-1, 1 + n_pairs, STRIP)
    strips[-(WIDTH // STRIP) :, 0] = np.iinfo(np.int32).min  # which stays where no row is
    table = Rounded(strips, np.empty(n_rows), unit, 1.01 * n_axes**0.5)
    whole = np.zeros(2 * n_pairs, np.int16)
    _round(points, order, table, whole, whole.view(np.int32))
    return table


@kernel(fastmath=VECTORISE)
def _round(
    points: np.ndarray, order: np.ndarray, table: Rounded, whole: np.ndarray, pairs: np.ndarray
) -> None:
    """`whole` and `pairs` are the same memory."""
    for position in range(len(order)):
        row, square, norm = order[position], 0.0, 0.0
        for axis in range(points.shape[1]):
            square += np.float64(points[row, axis]) * points[row, axis]
        factor = 1 / max(table.unit, np.sqrt(square) / _LENGTH)
        for axis in range(points.shape[1]):
            value = np.rint(points[row, axis] * factor)
            whole[axis], norm = np.int32(value), norm + value * value
        table.norms[position] = norm - _CONVERSION
        table.strips[position // STRIP, 0, position % STRIP] = -np.int32(norm / 2)
        for pair in range(len(pairs)):
            table.strips[position // STRIP, pair + 1, position % STRIP] = pairs[pair]


@kernel
def copy_pairs(strips: np.ndarray, position: int, out: np.ndarray) -> None:
    for pair in range(len(out)):
        out[pair] = strips[position // STRIP, pair + 1, position % STRIP]


@kernel(forceinline=True)
def least_score(table: Rounded, position: int, limit: float) -> int:
    """That a row can have, if its squared distance from this one is within `limit`."""
    reach = np.sqrt(max(limit, 0.0)) / table.unit * (1 + 1e-6) + table.error
    return int(max((table.norms[position] - reach * reach) / 2, -(2.0**31)))

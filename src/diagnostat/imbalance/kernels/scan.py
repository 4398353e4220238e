"""Screen every row for every query, where no tree would help, by products of 16-bit integers.

A processor multiplies twice as many of those at once as of float32. The distances found from them
are lowered by more than rounding can add, and what passes is confirmed as in `search`.
"""

from typing import NamedTuple

import numpy as np

from diagnostat.imbalance.kernels import lanes
from diagnostat.imbalance.kernels.lanes import QUERIES, STRIP, WIDTH
from diagnostat.imbalance.kernels.search import (
    ROUNDING,
    UNDERFLOW,
    Batch,
    Exact,
    batches,
    confirm,
    inner_kernel,
    unsearched,
)
from diagnostat.runtime.jit import VECTORISE

_LENGTH = 32_000  # of each rounded point, so that no sum of products overflows 32 bits
_NEGLIGIBLE = 1e-35  # a squared norm


class Rounded(NamedTuple):
    """Points as whole numbers. Each int32 holds two axes. NaN norms pad the last leaf."""

    pairs: np.ndarray  # (n_rows, n_pairs)
    strips: np.ndarray  # (n_rows / STRIP, n_pairs, STRIP): the same
    units: np.ndarray  # (n_rows,), float32: what 1 stands for in each point
    norms: np.ndarray  # (n_rows,), float32: squared, and lowered


def rounded(points: np.ndarray) -> Rounded:
    """Overwrites the float32 `points`."""
    n_rows, n_axes = points.shape
    squares = np.einsum("ij,ij->i", points, points)
    lengths = np.sqrt(np.maximum(squares, _NEGLIGIBLE)) / _LENGTH
    points /= lengths[:, None]
    whole = np.zeros((-(-n_rows // WIDTH) * WIDTH, n_axes + n_axes % 2), np.int16)
    whole[:n_rows, :n_axes] = np.rint(points, out=points)
    units, norms = np.full((2, len(whole)), np.nan, np.float32)
    slack = 1.5 * np.sqrt(n_axes) / _LENGTH + 2 * (n_axes + 16) * ROUNDING
    units[:n_rows], norms[:n_rows] = lengths, squares * (1 - slack)
    pairs = whole.view(np.int32)
    strips = pairs.reshape(-1, STRIP, pairs.shape[1]).transpose(0, 2, 1).copy()
    return Rounded(pairs, strips, units, norms)


def scan(
    table: Rounded, order: np.ndarray, rows: Exact, queries: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's `k` nearest other rows, and their squared distances."""
    whole = unsearched(queries, k, 0)
    for batch in batches(whole):
        batch.limits[:] = np.inf
        batch.margins[: len(batch.queries)] = 3 * ROUNDING * np.sqrt(table.norms[batch.queries])
        own = table.pairs[np.resize(batch.queries, -(-len(batch.queries) // QUERIES) * QUERIES)]
        _scan_batch(table, order, rows, batch, own, np.empty((len(own), WIDTH), np.float32))
    return whole.found, whole.squared


@inner_kernel(fastmath=VECTORISE)
def _scan_batch(
    table: Rounded, order: np.ndarray, rows: Exact, batch: Batch, own: np.ndarray, out: np.ndarray
) -> None:
    for leaf in range(len(table.norms) // WIDTH):
        for part in range(WIDTH // STRIP):
            strip = table.strips[leaf * (WIDTH // STRIP) + part].ctypes.data
            for first in range(0, len(own), QUERIES):
                target = out[first, part * STRIP :].ctypes.data
                lanes.pair_products(strip, own[first].ctypes.data, own.shape[1], target)
        units, norms = table.units[leaf * WIDTH :], table.norms[leaf * WIDTH :]
        for query, position in enumerate(batch.queries):
            twice, norm = np.float32(2) * table.units[position], table.norms[position]
            for lane in range(WIDTH):
                gap = norm + norms[lane] - twice * units[lane] * out[query, lane]
                out[query, lane] = np.float32(0) if gap < 0 else gap
            screened = lanes.load(out.ctypes.data, query)
            if lanes.at_most(screened, lanes.spread(batch.limits[query])):
                confirm(order, rows, batch, leaf, query, screened)
                # The rows are not shuffled here, so every copy of a query has to draw its lot.
                batch.limits[query] = max(
                    batch.limits[query], batch.margins[query] ** 2 + UNDERFLOW
                )

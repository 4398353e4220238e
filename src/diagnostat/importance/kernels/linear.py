"""Residual variances of linear sub-models, from moments whose last column is the outcome."""

import numpy as np

from diagnostat.importance.kernels.cholesky import ALIASED, factor
from diagnostat.runtime.jit import VECTORISE, kernel


@kernel(fastmath=VECTORISE)
def _partial_out(moments: np.ndarray, count: int, size: int) -> None:
    """Regress the first `count` columns out of the rest, in the upper triangle of `size` rows."""
    for c in range(count):
        if moments[c, c] > ALIASED:
            for a in range(c + 1, size):
                slope = moments[c, a] / moments[c, c]
                for b in range(np.uint64(a), np.uint64(size)):
                    moments[a, b] -= slope * moments[c, b]


@kernel(fastmath=VECTORISE)
def subset_losses(
    moments: np.ndarray, starts: np.ndarray, first: int, lane_bits: int, out: np.ndarray
) -> None:
    """Fill `out` for the subsets `first`, `first + 1`, ...; bit j of a subset is player j.

    The players above `lane_bits` are regressed out one subset at a time. For those below, each
    entry of the matrix has a lane per subset of the players decided so far. Leaving the next
    player out keeps the lanes; taking it in appends as many again, by one Schur complement.
    """
    free = starts[lane_bits]
    offsets = np.empty((free + 1, free + 1), np.uint64)
    used = 0
    for player in range(lane_bits):
        for a in range(starts[player], starts[player + 1]):
            for b in range(a, free + 1):
                offsets[a, b] = used
                used += 1 << (player + (a > starts[player]))
    offsets[free, free] = used
    lanes = np.empty(used + (1 << lane_bits))
    scratch = np.empty((2, 1 << lane_bits))
    columns = np.empty(len(moments), np.int64)
    work = np.empty_like(moments)
    for done in range(0, len(out), 1 << lane_bits):
        fixed = 0
        for player in range(lane_bits, len(starts) - 1):
            if (first + done) >> player & 1:
                for column in range(starts[player], starts[player + 1]):
                    columns[fixed] = column
                    fixed += 1
        for column in range(free):
            columns[fixed + column] = column
        columns[fixed + free] = len(moments) - 1
        size = fixed + free + 1
        for a in range(size):
            for b in range(a, size):
                work[a, b] = moments[columns[a], columns[b]]
        _partial_out(work, fixed, size)
        for a in range(free + 1):
            for b in range(a, free + 1):
                lanes[offsets[a, b]] = work[fixed + a, fixed + b]
        for player in range(lane_bits):
            _take_in(lanes, offsets, starts[player], starts[player + 1], 1 << player, scratch)
        for lane in range(np.uint64(1 << lane_bits)):
            out[np.uint64(done) + lane] = lanes[offsets[free, free] + lane]


@kernel(fastmath=VECTORISE)
def _take_in(
    lanes: np.ndarray, offsets: np.ndarray, first: int, stop: int, count: int, scratch: np.ndarray
) -> None:
    """Append `count` lanes in which the columns `first:stop` are regressed out."""
    width = np.uint64(count)
    for c in range(first, stop):
        shift = np.uint64(0) if c == first else width
        pivots = offsets[c, c] + shift
        for lane in range(width):
            pivot = lanes[pivots + lane]
            scratch[0, lane] = 1.0 / pivot if pivot > ALIASED else 0.0
        for a in range(c + 1, len(offsets)):
            left = offsets[c, a] + shift
            for lane in range(width):
                scratch[1, lane] = lanes[left + lane] * scratch[0, lane]
            for b in range(a, len(offsets)):
                right, old, new = offsets[c, b] + shift, offsets[a, b], offsets[a, b] + width
                if c == first:
                    for lane in range(width):
                        change = scratch[1, lane] * lanes[right + lane]
                        lanes[new + lane] = lanes[old + lane] - change
                else:
                    for lane in range(width):
                        lanes[new + lane] -= scratch[1, lane] * lanes[right + lane]


@kernel(fastmath=VECTORISE)
def explained_along(moments: np.ndarray, starts: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """The variance explained once each player of each order is in: one Cholesky factor an order."""
    explained = np.empty(orders.shape)
    columns = np.empty(len(moments), np.uint64)
    lower = np.empty((0, 0))
    scales = np.empty(len(moments))
    for o in range(len(orders)):
        size = 0
        for step in range(orders.shape[1]):
            for column in range(starts[orders[o, step]], starts[orders[o, step] + 1]):
                columns[size] = column
                size += 1
        columns[size] = len(moments) - 1
        if len(lower) <= size:
            lower = np.empty((size + 1, size + 1))
        for a in range(size + 1):
            for b in range(a + 1):
                lower[a, b] = moments[columns[a], columns[b]]
        factor(lower, scales, 0, size + 1, ALIASED)
        total, position = 0.0, 0
        for step in range(orders.shape[1]):
            for _ in range(starts[orders[o, step]], starts[orders[o, step] + 1]):
                total += lower[size, position] ** 2
                position += 1
            explained[o, step] = total
    return explained

"""Screen every row for every query, where no tree would help, by products of 16-bit integers.

A processor multiplies twice as many of those at once as of float32. The distances found from them
are lowered by more than rounding can add, and what passes is confirmed as in `search`.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from diagnostat.imbalance.kernels.lanes import WIDTH, at_most, load, spread
from diagnostat.imbalance.kernels.search import (
    ROUNDING,
    UNDERFLOW,
    Batch,
    Rows,
    batches,
    confirm,
    inner_kernel,
    unsearched,
)
from diagnostat.runtime.jit import VECTORISE

_STRIP, _QUERIES = 16, 6  # rows and queries whose sums fill the processor's registers
_LENGTH = 32_000  # of each rounded point, so that no sum of products overflows 32 bits
_NEGLIGIBLE = 1e-35  # a squared norm
_intrinsic: Any = extending.intrinsic


class Rounded(NamedTuple):
    """Points as whole numbers. Each int32 holds two axes. NaN norms pad the last leaf."""

    pairs: np.ndarray  # (n_rows, n_pairs)
    strips: np.ndarray  # (n_rows / _STRIP, n_pairs, _STRIP): the same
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
    strips = pairs.reshape(-1, _STRIP, pairs.shape[1]).transpose(0, 2, 1).copy()
    return Rounded(pairs, strips, units, norms)


def scan(
    table: Rounded, order: np.ndarray, rows: Rows, queries: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's `k` nearest other rows, and their squared distances."""
    whole = unsearched(queries, k, 0)
    for batch in batches(whole):
        batch.limits[:] = np.inf
        batch.margins[: len(batch.queries)] = 3 * ROUNDING * np.sqrt(table.norms[batch.queries])
        own = table.pairs[np.resize(batch.queries, -(-len(batch.queries) // _QUERIES) * _QUERIES)]
        _scan_batch(table, order, rows, batch, own, np.empty((len(own), WIDTH), np.float32))
    return whole.found, whole.squared


@inner_kernel(fastmath=VECTORISE)
def _scan_batch(
    table: Rounded, order: np.ndarray, rows: Rows, batch: Batch, own: np.ndarray, out: np.ndarray
) -> None:
    for leaf in range(len(table.norms) // WIDTH):
        for part in range(WIDTH // _STRIP):
            strip = table.strips[leaf * (WIDTH // _STRIP) + part]
            for first in range(0, len(own), _QUERIES):
                _products(strip, own[first], out[first, part * _STRIP :])
        units, norms = table.units[leaf * WIDTH :], table.norms[leaf * WIDTH :]
        for query, position in enumerate(batch.queries):
            twice, norm = np.float32(2) * table.units[position], table.norms[position]
            for lane in range(WIDTH):
                gap = norm + norms[lane] - twice * units[lane] * out[query, lane]
                out[query, lane] = np.float32(0) if gap < 0 else gap
            if at_most(load(out, query), spread(batch.limits[query])):
                confirm(order, rows, batch, leaf, query, load(out, query))
                # The rows are not shuffled here, so every copy of a query has to draw its lot.
                batch.limits[query] = max(
                    batch.limits[query], batch.margins[query] ** 2 + UNDERFLOW
                )


@_intrinsic
def _products(_: Any, strip: Any, queries: Any, out: Any) -> Any:
    """A strip's products with the _QUERIES rows from `queries` on, to the rows from `out` on."""
    sums, halves = ir.VectorType(ir.IntType(32), _STRIP), ir.VectorType(ir.IntType(16), 2 * _STRIP)
    wide, floats = ir.VectorType(sums.element, 2 * _STRIP), ir.VectorType(ir.FloatType(), _STRIP)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        strip, queries, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        count = queries.nitems
        totals = [cgutils.alloca_once_value(builder, sums(None)) for _ in range(_QUERIES)]
        with cgutils.for_range(builder, count) as loop:
            place = builder.gep(builder.bitcast(strip.data, halves.as_pointer()), [loop.index])
            values = builder.sext(builder.load(place, align=4), wide)
            for query, total in enumerate(totals):
                at = builder.add(builder.mul(count, count.type(query)), loop.index)
                pair = builder.load(builder.gep(queries.data, [at]))
                pairs = builder.insert_element(sums(ir.Undefined), pair, sums.element(0))
                pairs = builder.bitcast(builder.shuffle_vector(pairs, pairs, sums(None)), halves)
                terms = builder.mul(values, builder.sext(pairs, wide))
                even, odd = (
                    builder.shuffle_vector(terms, terms, sums(list(range(k, 2 * _STRIP, 2))))
                    for k in (0, 1)
                )
                builder.store(builder.add(builder.load(total), builder.add(even, odd)), total)
        for query, total in enumerate(totals):
            place = builder.gep(out.data, [count.type(query * WIDTH)])
            found = builder.sitofp(builder.load(total), floats)
            builder.store(found, builder.bitcast(place, floats.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.none(strip, queries, out), build

"""Walk the tree with a batch of nearby queries: screen in int16 and float32, confirm in float64.

A screen only ever rules a row out, and leaves room for its own rounding. So the result is
that of a float64 search of every row.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from diagnostat.imbalance.kernels import lanes
from diagnostat.imbalance.kernels.lanes import STRIP, WIDTH, Lanes, add_squared_gap, at_most, spread
from diagnostat.imbalance.kernels.rounding import Rounded, copy_pairs, least_score
from diagnostat.imbalance.kernels.tree import Tree, aligned, children
from diagnostat.runtime.jit import VECTORISE, kernel

GROUPS = 4  # groups of WIDTH queries that share each visit to a leaf, while it is in the cache
BATCH = GROUPS * WIDTH
TIE = 1e-12  # squared distances this close, in proportion, differ only by their units' rounding

ROUNDING = 2.0**-23  # twice float32's relative error
UNDERFLOW = 1e-30
_MAX_DEPTH = 64
_ONE = np.uint64(1)


# These kernels allocate nothing. Counting references would slow them by up to 30%.
inner_kernel = partial(kernel, _nrt=False)


class Exact(NamedTuple):
    """What the exact distance needs. A position is a place in the search's order."""

    cells: np.ndarray  # (n_rows, n_columns)
    order: np.ndarray  # (n_rows,), the table's row at each position, by which lots are drawn
    is_sorted: bool  # whether `cells` is in that order, and not the table's
    weights: np.ndarray  # (n_columns,)
    categorical: np.ndarray  # (n_columns,)
    inflation: float  # the most by which float32 sums can multiply a squared distance
    seed: int


class Best(NamedTuple):
    """Queries and their nearest rows so far, all as positions."""

    queries: np.ndarray  # (n_queries,), increasing
    found: np.ndarray  # (n_queries, k), nearest first
    squared: np.ndarray  # (n_queries, k)
    keys: np.ndarray  # (n_queries, k): `squared`, but equal for rows that tie
    limits: np.ndarray  # (n_queries,), float32: a row screened beyond this is no neighbour
    margins: np.ndarray  # (n_queries,), the most that rounding to float32 can add to a distance


class Batch(NamedTuple):
    """Room for BATCH queries on their walk."""

    points: np.ndarray  # (BATCH, n_axes), float32
    columns: np.ndarray  # (GROUPS, n_axes, WIDTH): `points` again, laid out like leaves
    pairs: np.ndarray  # (BATCH, n_pairs): and rounded
    scores: np.ndarray  # (BATCH,), int32: the `limits`, as scores
    stack: np.ndarray  # (_MAX_DEPTH, 4)


def search(
    tree: Tree, table: Rounded, rows: Exact, queries: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's `k` nearest other rows, and their squared distances."""
    # Limits are read a group at a time. Nothing is within those that pad the last batch.
    limits, n_axes = np.full(len(queries) + BATCH, -1.0, np.float32), tree.low.shape[1]
    limits[: len(queries)] = np.inf
    best = unsearched(queries, k)._replace(limits=limits)
    batch = Batch(
        np.empty((BATCH, n_axes), np.float32),
        aligned(GROUPS, n_axes),
        np.empty((BATCH, table.strips.shape[1] - 1), np.int32),
        np.empty(BATCH, np.int32),
        np.empty((_MAX_DEPTH, 4), np.intp),
    )
    for start in range(0, len(queries), BATCH):
        part = Best(*(field[start : start + BATCH] for field in best))
        _search_batch(tree, table, rows, part, batch)
    return best.found, best.squared


def unsearched(queries: np.ndarray, k: int) -> Best:
    count = len(queries)
    found, (squared, keys) = np.zeros((count, k), np.intp), np.full((2, count, k), np.inf)
    return Best(queries, found, squared, keys, np.full(count, np.inf, np.float32), np.empty(count))


@inner_kernel
def _search_batch(tree: Tree, table: Rounded, rows: Exact, best: Best, batch: Batch) -> None:
    n_queries, n_axes = len(best.queries), tree.low.shape[1]
    stack = batch.stack
    for query, position in enumerate(best.queries):
        squared_norm = 0.0
        for axis in range(n_axes):
            value = tree.blocks[position // WIDTH, axis, position % WIDTH]
            batch.points[query, axis] = batch.columns[query // WIDTH, axis, query % WIDTH] = value
            squared_norm += np.float64(value) * value
        best.margins[query] = 2 * ROUNDING * np.sqrt(squared_norm)
        copy_pairs(table.strips, position, batch.pairs[query])
        # A query's own leaf comes first, as it gives a close limit at once.
        _scan_leaf(tree.blocks, batch.points, rows, best, position // WIDTH, query)
        batch.scores[query] = least_score(table, position, best.limits[query])

    # Each entry is a node, its leaves, and a bit for each group that reached its parent.
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, 0, len(tree.blocks), 2**GROUPS - 1
    depth = 1
    while depth:
        depth -= 1
        node, first, last, groups = stack[depth]
        for group in range(GROUPS):
            if not groups >> group & 1:
                continue
            total = spread(0.0)
            for axis in range(n_axes):
                values = lanes.load(batch.columns.ctypes.data, group * n_axes + axis)
                low, high = spread(tree.low[node, axis]), spread(tree.high[node, axis])
                total = add_squared_gap(total, values, lanes.clamp(values, low, high))
            near = at_most(total, lanes.load(best.limits.ctypes.data, group))
            if not near:
                groups ^= 1 << group
            elif last - first == 1:
                near = _reaching(table.strips[first * (WIDTH // STRIP)], batch, group, near)
                while near:
                    query = group * WIDTH + lanes.first_lane(near)
                    near &= near - _ONE
                    if best.queries[query] // WIDTH != first:
                        _scan_leaf(tree.blocks, batch.points, rows, best, first, query)
                        own, limit = best.queries[query], best.limits[query]
                        batch.scores[query] = least_score(table, own, limit)
        if groups and last - first > 1:
            left, right, middle = children(node, first, last)
            sooner, later = (left, first, middle, groups), (right, middle, last, groups)
            axis = tree.axis[node]
            if batch.points[n_queries // 2, axis] > tree.high[left, axis]:
                sooner, later = later, sooner
            for field in range(4):
                stack[depth, field], stack[depth + 1, field] = later[field], sooner[field]
            depth += 2


@inner_kernel(forceinline=True)
def _reaching(strips: np.ndarray, batch: Batch, group: int, near: np.uint64) -> np.uint64:
    """Those of a group's `near` queries that pass the quickest screen of a leaf.

    With no branch on the result and no store, the processor overlaps one query with the next.
    """
    passed, n_pairs = np.uint64(0), batch.pairs.shape[1]
    while near:
        lane, near = np.uint64(lanes.first_lane(near)), near & (near - _ONE)
        query = np.uint64(group * WIDTH) + lane  # unsigned indices are quicker
        own, score = batch.pairs[query].ctypes.data, batch.scores[query]
        passed |= np.uint64(lanes.leaf_reaches(strips.ctypes.data, own, n_pairs, score)) << lane
    return passed


@inner_kernel(forceinline=True)
def _scan_leaf(
    blocks: np.ndarray, points: np.ndarray, rows: Exact, best: Best, leaf: int, query: int
) -> None:
    n_axes, total = points.shape[1], spread(0.0)
    for axis in range(n_axes):
        values = lanes.load(blocks.ctypes.data, leaf * n_axes + axis)
        total = add_squared_gap(total, values, spread(points[query, axis]))
    if at_most(total, spread(best.limits[query])):
        confirm(rows, best, leaf, query, total)


@inner_kernel(fastmath=VECTORISE, forceinline=True)
def confirm(rows: Exact, best: Best, leaf: int, query: int, screened: Lanes) -> None:
    """Measure the rows that passed the screen, and keep those that are among the nearest."""
    found, squared, keys, order = best.found, best.squared, best.keys, rows.order
    own, k = best.queries[query], found.shape[1]
    own_cells = rows.cells[own if rows.is_sorted else order[own]]
    passed = at_most(screened, spread(best.limits[query]))
    while passed:
        lane = lanes.least_lane(screened, passed)  # nearest first, so that few need measuring
        passed ^= _ONE << np.uint64(lane)
        row = leaf * WIDTH + lane
        if row == own or row >= len(order):
            continue
        distance, cells = 0.0, rows.cells[row if rows.is_sorted else order[row]]
        for column in range(len(cells)):
            gap = own_cells[column] - cells[column]
            term = gap * rows.weights[column]
            distance += np.float64(gap != 0.0) if rows.categorical[column] else term * term
        key, rank = distance, k
        while rank > 0:
            ahead = keys[query, rank - 1]
            if key == distance and ahead * (1.0 - TIE) <= distance <= ahead * (1.0 + TIE):
                key = ahead  # sharing one key stops a chain of ties from drifting
            if key > ahead or (
                key == ahead
                and _lot(rows.seed, order[own], order[row])
                > _lot(rows.seed, order[own], order[found[query, rank - 1]])
            ):
                break
            rank -= 1
            if rank + 1 < k:
                found[query, rank + 1], keys[query, rank + 1] = found[query, rank], ahead
                squared[query, rank + 1] = squared[query, rank]
        if rank < k:
            found[query, rank], squared[query, rank], keys[query, rank] = row, distance, key
            reach = np.sqrt(keys[query, k - 1]) + best.margins[query]
            best.limits[query] = reach * reach * rows.inflation + UNDERFLOW
            passed &= at_most(screened, spread(best.limits[query]))
    if keys[query, k - 1] == 0.0:  # nothing is nearer, and visiting every copy is quadratic
        best.limits[query] = -1.0


@inner_kernel
def _lot(seed: int, query: int, row: int) -> np.uint64:
    """A pair's random number, which settles ties (the SplitMix64 mixer)."""
    bits = np.uint64((query << 32) + row) + np.uint64(seed + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)

"""Walk the tree with a batch of nearby queries: screen in float32, confirm in float64.

The screen only ever rules a row out, and leaves room for its own rounding. So the result is
that of a float64 search of every row.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from diagnostat.imbalance.kernels import lanes
from diagnostat.imbalance.kernels.lanes import WIDTH, Lanes, add_squared_gap, at_most, spread
from diagnostat.imbalance.kernels.tree import Tree, aligned, children
from diagnostat.runtime.jit import VECTORISE, kernel

GROUPS = 4  # groups of WIDTH queries that share each visit to a leaf, while it is in the cache
BATCH = GROUPS * WIDTH
TIE = 1e-12  # squared distances this close, in proportion, differ only by their units' rounding

ROUNDING = 2.0**-23  # twice float32's relative error
UNDERFLOW = 1e-30
_MAX_DEPTH = 64


# These kernels allocate nothing. Counting references would slow them by up to 30%.
inner_kernel = partial(kernel, _nrt=False)


class Exact(NamedTuple):
    """What the exact distance needs."""

    cells: np.ndarray  # (n_rows, n_columns), in the tree's order
    weights: np.ndarray  # (n_columns,)
    categorical: np.ndarray  # (n_columns,)
    seed: int


class Batch(NamedTuple):
    """Up to BATCH queries and the best rows so far. Rows are positions in the tree's order."""

    queries: np.ndarray  # (n_queries,), increasing
    found: np.ndarray  # (n_queries, k), nearest first
    squared: np.ndarray  # (n_queries, k)
    keys: np.ndarray  # (n_queries, k): `squared`, but equal for rows that tie
    points: np.ndarray  # (BATCH, n_axes), float32
    columns: np.ndarray  # (GROUPS, n_axes, WIDTH): `points` again, laid out like leaves
    limits: np.ndarray  # (BATCH,), float32: a row screened beyond this is no neighbour
    margins: np.ndarray  # (BATCH,), the most that rounding to float32 can add to a distance


def search(tree: Tree, rows: Exact, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each query's `k` nearest other rows, and their squared distances."""
    whole = unsearched(queries, k, tree.low.shape[1])
    waiting, stack = np.empty(BATCH, np.intp), np.empty((_MAX_DEPTH, 4), np.intp)
    for batch in batches(whole):
        _search_batch(tree, rows, batch, waiting, stack)
    return whole.found, whole.squared


def unsearched(queries: np.ndarray, k: int, n_axes: int) -> Batch:
    found, (squared, keys) = (
        np.zeros((len(queries), k), np.intp),
        np.full((2, len(queries), k), np.inf),
    )
    points, columns = np.empty((BATCH, n_axes), np.float32), aligned(GROUPS, n_axes)
    limits, margins = np.empty(BATCH, np.float32), np.empty(BATCH)
    return Batch(queries, found, squared, keys, points, columns, limits, margins)


def batches(whole: Batch) -> Iterator[Batch]:
    for start in range(0, len(whole.queries), BATCH):
        parts = ("queries", "found", "squared", "keys")
        yield whole._replace(
            **{name: getattr(whole, name)[start : start + BATCH] for name in parts}
        )


@inner_kernel
def _search_batch(
    tree: Tree, rows: Exact, batch: Batch, waiting: np.ndarray, stack: np.ndarray
) -> None:
    n_queries, n_axes = len(batch.queries), tree.low.shape[1]
    _load_queries(tree, batch)

    # A query's own leaf comes first, as it gives a close limit at once.
    count: int | np.intp = np.intp(0)  # a literal 0 would compile `_scan_leaf` twice
    for query in range(n_queries):
        leaf = batch.queries[query] // WIDTH
        waiting[count] = query
        count += 1
        if query == n_queries - 1 or batch.queries[query + 1] // WIDTH != leaf:
            _scan_leaf(tree, rows, batch, leaf, waiting, count)
            count = 0

    # Each entry is a node, its leaves, and a bit for each group that reached its parent.
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, 0, len(tree.blocks), 2**GROUPS - 1
    depth = 1
    while depth:
        depth -= 1
        node, first, last, groups = stack[depth]
        count = 0
        for group in range(GROUPS):
            if not groups >> group & 1:
                continue
            total = spread(0.0)
            for axis in range(n_axes):
                values = lanes.load(batch.columns.ctypes.data, group * n_axes + axis)
                low, high = spread(tree.low[node, axis]), spread(tree.high[node, axis])
                total = add_squared_gap(total, values, lanes.clamp(values, low, high))
            near = at_most(total, lanes.load(batch.limits.ctypes.data, group))
            if not near:
                groups ^= 1 << group
            while near and last - first == 1:
                lane, near = lanes.first_lane(near), near & (near - np.uint64(1))
                query = waiting[count] = group * WIDTH + lane
                count += batch.queries[query] // WIDTH != first
        if count:
            _scan_leaf(tree, rows, batch, first, waiting, count)
        elif groups and last - first > 1:
            left, right, middle = children(node, first, last)
            sooner, later = (left, first, middle, groups), (right, middle, last, groups)
            axis = tree.axis[node]
            if batch.points[n_queries // 2, axis] > tree.high[left, axis]:
                sooner, later = later, sooner
            for field in range(4):
                stack[depth, field], stack[depth + 1, field] = later[field], sooner[field]
            depth += 2


@inner_kernel
def _load_queries(tree: Tree, batch: Batch) -> None:
    for query in range(len(batch.queries)):
        position, squared_norm = batch.queries[query], 0.0
        for axis in range(tree.low.shape[1]):
            value = tree.blocks[position // WIDTH, axis, position % WIDTH]
            batch.points[query, axis] = batch.columns[query // WIDTH, axis, query % WIDTH] = value
            squared_norm += np.float64(value) * value
        batch.limits[query] = np.inf
        batch.margins[query] = 2 * ROUNDING * np.sqrt(squared_norm)
    for query in range(len(batch.queries), BATCH):
        batch.limits[query] = -1.0


@inner_kernel
def _scan_leaf(
    tree: Tree, rows: Exact, batch: Batch, leaf: int, waiting: np.ndarray, count: int | np.intp
) -> None:
    """Screen a leaf for the waiting queries, two at a time to keep the processor's units full."""
    n_axes = tree.low.shape[1]
    for turn in range(0, count, 2):
        one, other = waiting[turn], waiting[min(turn + 1, count - 1)]
        to_one = to_other = spread(0.0)
        for axis in range(n_axes):
            values = lanes.load(tree.blocks.ctypes.data, leaf * n_axes + axis)
            to_one = add_squared_gap(to_one, values, spread(batch.points[one, axis]))
            to_other = add_squared_gap(to_other, values, spread(batch.points[other, axis]))
        if at_most(to_one, spread(batch.limits[one])):
            confirm(tree.order, rows, batch, leaf, one, to_one)
        if other != one and at_most(to_other, spread(batch.limits[other])):
            confirm(tree.order, rows, batch, leaf, other, to_other)


@inner_kernel(fastmath=VECTORISE)
def confirm(
    order: np.ndarray, rows: Exact, batch: Batch, leaf: int, query: int, screened: Lanes
) -> None:
    """Measure the rows that passed the screen, and keep those that are among the nearest."""
    found, squared, keys, cells = batch.found, batch.squared, batch.keys, rows.cells
    own, k = batch.queries[query], found.shape[1]
    inflation = 1.0 + (batch.points.shape[1] + 16) * ROUNDING
    passed = at_most(screened, spread(batch.limits[query]))
    while passed:
        lane = lanes.least_lane(
            screened, passed
        )  # nearest first, so that most never need measuring
        passed ^= np.uint64(1) << np.uint64(lane)
        row = leaf * WIDTH + lane
        if row == own:
            continue
        distance = 0.0
        for column in range(cells.shape[1]):
            gap = cells[own, column] - cells[row, column]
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
            reach = np.sqrt(keys[query, k - 1]) + batch.margins[query]
            batch.limits[query] = reach * reach * inflation + UNDERFLOW
            passed &= at_most(screened, spread(batch.limits[query]))
    if keys[query, k - 1] == 0.0:  # nothing is nearer, and visiting every copy is quadratic
        batch.limits[query] = -1.0


@inner_kernel
def _lot(seed: int, query: int, row: int) -> np.uint64:
    """A pair's random number, which settles ties (the SplitMix64 mixer)."""
    bits = np.uint64((query << 32) + row) + np.uint64(seed + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)

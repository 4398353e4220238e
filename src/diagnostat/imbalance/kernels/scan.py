"""Screen every row for every query, where no tree would help, by products of rounded points.

What passes is confirmed as in `search`.
"""

from typing import NamedTuple

import numpy as np

from diagnostat.imbalance.kernels import lanes
from diagnostat.imbalance.kernels.lanes import QUERIES, STRIP, WIDTH, at_most, spread
from diagnostat.imbalance.kernels.rounding import Rounded, copy_pairs
from diagnostat.imbalance.kernels.search import (
    UNDERFLOW,
    Best,
    Exact,
    confirm,
    inner_kernel,
    unsearched,
)
from diagnostat.imbalance.kernels.tree import aligned

_GROUP = 8 * QUERIES  # queries whose distances to WIDTH leaves stay in the cache
_STAGES = 2 * 3 ** np.arange(12)  # leaves of a query's own class, after which its vote is counted


class Vote(NamedTuple):
    classes: np.ndarray  # (n_rows,)
    tolerated: int  # neighbours of other classes that do not yet outvote a row


class _Scratch(NamedTuple):
    pairs: np.ndarray  # (_GROUP, n_pairs): the queries
    gaps: np.ndarray  # (WIDTH leaves, _GROUP, WIDTH)
    least: np.ndarray  # (_GROUP, WIDTH leaves): of `gaps`


def scan(
    table: Rounded, vote: Vote, rows: Exact, queries: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's `k` nearest other rows, and their squared distances. Classes must be sorted.

    A query meets its own class last. Those rows can only displace votes against it, so its search
    ends as soon as such votes are few enough.
    """
    best, leaves = unsearched(queries, k), np.arange(len(table.strips) * STRIP // WIDTH)
    best.margins[:] = table.unit * (table.error + 0.1)  # the rest is for float32's rounding
    scratch = _Scratch(
        np.zeros((_GROUP, table.strips.shape[1] - 1), np.int32),
        aligned(min(len(leaves), WIDTH), _GROUP),
        aligned(1, _GROUP)[0],
    )
    for code in np.unique(vote.classes[queries]):
        first, stop = np.searchsorted(vote.classes, [code, code + 1])
        own = leaves[-(-first // WIDTH) : stop // WIDTH]
        n_others, waiting = len(leaves) - len(own), np.flatnonzero(vote.classes[queries] == code)
        cuts = n_others + _STAGES[len(own) > _STAGES] if vote.tolerated >= 0 else _STAGES[:0]
        for stage in np.split(np.concatenate([np.delete(leaves, own), own]), cuts):
            _scan_leaves(table, rows, best, waiting, stage, scratch)
            against = (vote.classes[best.found[waiting]] != code).sum(axis=1)
            if not len(waiting := waiting[against > vote.tolerated]):
                break
    return best.found, best.squared


@inner_kernel
def _scan_leaves(
    table: Rounded, rows: Exact, best: Best, waiting: np.ndarray, leaves: np.ndarray, work: _Scratch
) -> None:
    for top in range(0, len(waiting), _GROUP):
        group = waiting[top : top + _GROUP]
        for member, query in enumerate(group):
            copy_pairs(table.strips, best.queries[query], work.pairs[member])
        for start in range(0, len(leaves), WIDTH):
            span = leaves[start : start + WIDTH]
            _screen(table, best.queries, group, span, work)
            for member, query in enumerate(group):
                # The nearest leaves come first, so that few rows need measuring.
                least = lanes.load(work.least.ctypes.data, member)
                near = ~np.uint64(0) >> np.uint64(WIDTH - len(span))
                while near := near & at_most(least, spread(best.limits[query])):
                    slot = lanes.least_lane(least, near)
                    near ^= np.uint64(1) << np.uint64(slot)
                    gaps = lanes.load(work.gaps.ctypes.data, slot * _GROUP + member)
                    confirm(rows, best, span[slot], query, gaps)
                    # The rows are not shuffled here, so every copy of a query has to draw its lot.
                    floor = best.margins[query] ** 2 + UNDERFLOW
                    best.limits[query] = max(best.limits[query], floor)


@inner_kernel
def _screen(
    table: Rounded, queries: np.ndarray, group: np.ndarray, span: np.ndarray, work: _Scratch
) -> None:
    n_pairs, address = work.pairs.shape[1], work.gaps.ctypes.data
    square = table.unit * table.unit
    for slot, leaf in enumerate(span):
        for part in range(WIDTH // STRIP):
            strip = table.strips[leaf * (WIDTH // STRIP) + part].ctypes.data
            for first in range(0, len(group), QUERIES):
                target = work.gaps[slot, first, part * STRIP :].ctypes.data
                lanes.strip_scores(strip, work.pairs[first].ctypes.data, n_pairs, target)
        for member, query in enumerate(group):
            place = slot * _GROUP + member
            norm = spread(square * table.norms[queries[query]])
            gaps = lanes.shortfall(norm, lanes.load(address, place), spread(2 * square))
            lanes.store(address, place, gaps)
            work.least[member, slot] = lanes.least(gaps)

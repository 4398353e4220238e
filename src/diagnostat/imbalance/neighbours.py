"""Exact nearest neighbours among the rows of a table."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from diagnostat.errors import DataError
from diagnostat.imbalance.kernels.rounding import rounded
from diagnostat.imbalance.kernels.scan import Vote, scan
from diagnostat.imbalance.kernels.search import BATCH, ROUNDING, Exact, search
from diagnostat.imbalance.kernels.tree import build_tree
from diagnostat.imbalance.metric import Metric
from diagnostat.runtime.progress import Progress
from diagnostat.runtime.threads import single_threaded_blas, thread_count, thread_map

# Work is counted in cells compared, were nothing skipped.
_THREADS_FROM = 4e7
_WORK_PER_TASK = 4e9
_MIN_TASKS = 16
_SCAN_SPEED = 4  # against the tree, for each cell
_SCAN_FROM = 32  # axes
_GLANCE = 48  # rows


@dataclass(frozen=True)
class Neighbours:
    rows: np.ndarray  # (n_queries, k), nearest first
    distances: np.ndarray  # (n_queries, k), on the metric's scale


def nearest_neighbours(
    cells: np.ndarray,
    k: int,
    metric: Metric,
    *,
    queries: np.ndarray | None = None,
    vote: Vote | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Neighbours:
    """The `k` nearest other rows of each row that `queries` lists (by default, of every row).

    `cells` must be finite. Equally near rows are drawn by lot from `seed`: taking the first
    would favour whichever class the table lists first. With a `vote`, a row that is not outvoted
    may get farther neighbours, which do not outvote it either.
    """
    n_rows = len(cells)
    if not 0 < k < n_rows:
        raise DataError("{n} rows cannot have {k} neighbours each. Ask for fewer.", n=n_rows, k=k)
    cells = np.ascontiguousarray(cells, dtype=np.float64)
    order = np.random.default_rng(seed).permutation(n_rows)
    with single_threaded_blas():
        points = metric.embed(cells)
        if scanned := _defeats_a_tree(points[order[:_GLANCE]]):
            classes, tolerated = vote or Vote(np.zeros(n_rows, np.intp), -1)
            order = classes.argsort(kind="stable")
            find = partial(scan, rounded(points, order), Vote(classes[order], tolerated))
        else:
            tree = build_tree(points, order)  # which sorts `order`
            find = partial(search, tree, rounded(points, order))
            cells = cells.take(order, axis=0)
    inflation = 1.0 + (points.shape[1] + 16) * ROUNDING
    rows = Exact(
        cells, order, not scanned, metric.weights, metric.categorical, inflation, int(seed)
    )
    positions = _inverse(order)[slice(None) if queries is None else queries]
    by_position = positions.argsort()  # queries near each other visit the same leaves

    threads, speed = thread_count(n_jobs), _SCAN_SPEED if scanned else 1
    if len(positions) * cells.size < _THREADS_FROM * speed:
        threads, size = 1, n_rows
    else:
        share = speed * len(positions) // (_MIN_TASKS * threads)
        size = min(int(_WORK_PER_TASK / cells.size), share)
        size = max(size // BATCH, 1) * BATCH
    tasks = np.split(positions[by_position], range(size, len(positions), size))
    answers = []
    with thread_map(threads) as run:
        for answer in run(lambda task: find(rows, task, k), tasks):
            answers.append(answer)
            if progress:
                progress(len(answers), len(tasks))
    as_asked = _inverse(by_position)
    found, squared = (np.concatenate(part).take(as_asked, 0) for part in zip(*answers, strict=True))
    return Neighbours(order[found], np.sqrt(squared))


def _defeats_a_tree(sample: np.ndarray) -> bool:
    """Whether the nearest pairs of rows are almost as far apart as any, so that no box helps."""
    if sample.shape[1] < _SCAN_FROM:
        return False
    products = sample.astype(float) @ sample.T
    squared = products.diagonal() + products.diagonal()[:, None] - 2 * products
    pairs = np.sort(squared[~np.eye(len(sample), dtype=bool)])
    return bool(pairs[len(pairs) // 50] > 0.4 * pairs[len(pairs) // 2])


def _inverse(permutation: np.ndarray) -> np.ndarray:
    inverse = np.empty_like(permutation)
    inverse[permutation] = np.arange(len(permutation))
    return inverse

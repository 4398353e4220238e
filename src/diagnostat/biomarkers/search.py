"""The cut-off that best parts survival, and a P value that allows for the search.

The statistic is the maximally selected log-rank one (Hothorn and Lausen, Comput Stat Data Anal
2003; 43: 121): the largest standardised sum of the log-rank scores above a cut.
"""

from collections.abc import Callable

import numpy as np

from diagnostat.biomarkers.cutoffs import Choices, around
from diagnostat.validation.folds import content_order

LEAST_SHARE = 0.1  # of the patients, on each side of a cut-off
_ENOUGH_HITS = 400  # permutations that reach the statistic; P is then known to a twentieth
_MOST_PERMUTATIONS, _FEWEST_PERMUTATIONS = 9999, 1999
_WORK, _BATCH = 2 * 10**7, 2**18  # rows that are shuffled in all, and at once


def best_splits(
    distinct: np.ndarray, ranks: np.ndarray, scores: np.ndarray, upward: bool = False
) -> Choices:
    """For each row of `scores` (n_samples, n_rows), which is NaN outside that sample."""
    order, ends = np.argsort(ranks), np.cumsum(np.bincount(ranks)) - 1
    inside = ~np.isnan(scores)
    below = np.cumsum(inside[:, order], axis=1)[:, ends]
    sums = np.cumsum(np.where(inside, scores, 0.0)[:, order], axis=1)[:, ends]
    excess = -sums * _scales(below)
    merit = np.where(_allowed(below), excess if upward else np.abs(excess), -np.inf)
    place = merit.round(10).argmax(axis=1)  # so that rounding error does not choose among ties
    higher = upward | (excess[np.arange(len(place)), place] >= 0)
    return around(distinct, np.diff(below, prepend=0) > 0, place, higher)


def searched_p(
    values: np.ndarray, scores: np.ndarray, patients: np.ndarray | None, seed: int
) -> float:
    """How often shuffled outcomes give a cut-off as good as the best one.

    It stops early once P is clearly large (Besag and Clifford, Biometrika 1991; 78: 301).
    """
    order = content_order(np.column_stack([values, scores.round(10)]))
    scores, below = scores[order], np.cumsum(np.unique(values, return_counts=True)[1])[None]
    allowed = _allowed(below)
    sizes, scales = below[allowed], _scales(below)[allowed]

    def statistic(rows: np.ndarray) -> np.ndarray:
        return np.abs(np.cumsum(rows, axis=-1)[..., sizes - 1] * scales).max(axis=-1)

    observed, rng = float(statistic(scores)), np.random.default_rng(seed)
    most = int(np.clip(_WORK // len(scores), _FEWEST_PERMUTATIONS, _MOST_PERMUTATIONS))
    if patients is None and (bound := _bound(observed / scales, sizes, scores)) < 1 / (most + 1):
        return bound
    shuffled = _shuffler(scores, None if patients is None else patients[order], rng)
    hits = done = 0
    while done < most:
        count = min(max(_BATCH // len(scores), 1), 2 * _ENOUGH_HITS, most - done)
        reached = hits + np.cumsum(statistic(shuffled(count)) >= observed - 1e-9)
        if reached[-1] >= _ENOUGH_HITS:
            return _ENOUGH_HITS / (done + 1 + int(np.argmax(reached == _ENOUGH_HITS)))
        hits, done = int(reached[-1]), done + count
    return (hits + 1) / (most + 1)


def _scales(below: np.ndarray) -> np.ndarray:
    """One over the standard deviation of a sum of scores, up to a factor for the sample."""
    return 1 / np.sqrt(np.maximum(below * (below[:, -1:] - below), 1))


def _allowed(below: np.ndarray) -> np.ndarray:
    """Where so many tie that no cut leaves enough on each side, the most even one is allowed."""
    smaller = np.minimum(below, below[:, -1:] - below)
    least = np.maximum(np.floor(LEAST_SHARE * below[:, -1:] + 1e-9), 1)
    return smaller >= np.minimum(least, smaller.max(axis=1, keepdims=True))


def _bound(sums: np.ndarray, sizes: np.ndarray, scores: np.ndarray) -> float:
    """On the chance of reaching any of these sums. Bernstein's holds without replacement too."""
    spread = np.minimum(sizes, len(scores) - sizes) * scores.var() + np.abs(scores).max() * sums / 3
    return float(2 * np.exp(-(sums**2) / np.maximum(2 * spread, 1e-300)).sum())


def _shuffler(
    scores: np.ndarray, patients: np.ndarray | None, rng: np.random.Generator
) -> Callable[[int], np.ndarray]:
    """A patient's outcomes move together, to another patient who has as many rows."""
    if patients is None:
        return lambda count: rng.permuted(np.tile(scores, (count, 1)), axis=1)
    _, first, owners, sizes = np.unique(patients, True, True, True)
    rows = np.lexsort((rng.random(len(scores)), first[owners]))
    blocks = [rows[sizes[owners[rows]] == size].reshape(-1, size) for size in np.unique(sizes)]

    def shuffled(count: int) -> np.ndarray:
        moved = np.empty((count, len(scores)))
        for block in blocks:
            donors = rng.permuted(np.tile(np.arange(len(block)), (count, 1)), axis=1)
            moved[:, block] = scores[block][donors]
        return moved

    return shuffled

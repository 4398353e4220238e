"""Tests of whether one variable differs between groups of independent patients."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, gammaln

_LEAST_EXPECTED = 5  # in every cell, for the chi-squared approximation
_RANDOM_TABLES = 9999


class GroupTest(NamedTuple):
    """Of two groups, `t` and `Z` are positive if the second is higher."""

    name: str  # t or F (Welch), Z (Mann-Whitney), H (Kruskal-Wallis), χ² (Pearson), or Fisher
    statistic: float
    p_value: float


def by_means(sizes: np.ndarray, means: np.ndarray, sds: np.ndarray) -> GroupTest | None:
    """Welch's analysis of variance, which for two groups is his t test."""
    sizes, means, sds = (each[sizes > 0] for each in (sizes, means, sds))
    k = len(sizes)
    if k < 2 or not (sds > 0).all():
        return None
    weights = sizes / sds**2
    between = weights @ (means - np.average(means, weights=weights)) ** 2 / (k - 1)
    doubt = np.sum((1 - weights / weights.sum()) ** 2 / (sizes - 1)) / (k**2 - 1)
    statistic = float(between / (1 + 2 * (k - 2) * doubt))
    p = float(fdtrc(k - 1, 1 / (3 * doubt), statistic))
    if k > 2:
        return GroupTest("F", statistic, p)
    return GroupTest("t", float(np.sign(means[1] - means[0]) * statistic**0.5), p)


def by_ranks(groups: Sequence[np.ndarray]) -> GroupTest | None:
    """Kruskal and Wallis's test, which for two groups is Mann and Whitney's, allowing for ties."""
    sizes = np.array([len(group) for group in groups if len(group)])
    _, places, ties = np.unique(np.concatenate(groups), return_inverse=True, return_counts=True)
    if len(sizes) < 2 or len(ties) < 2:
        return None
    ranks = (np.cumsum(ties) - (ties + len(places)) / 2)[places]  # centred
    sums = np.add.reduceat(ranks, np.cumsum(sizes) - sizes)
    statistic = float(np.sum(sums**2 / sizes) / ranks.var(ddof=1))
    p = float(chdtrc(len(sizes) - 1, statistic))
    if len(sizes) > 2:
        return GroupTest("H", statistic, p)
    return GroupTest("Z", float(np.sign(sums[1]) * statistic**0.5), p)


def by_counts(table: np.ndarray) -> GroupTest | None:
    """Pearson's test, or with few patients in a cell Fisher's, simulated beyond 2 x 2."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return None
    down, across = table.sum(axis=1), table.sum(axis=0)
    expected = np.outer(down, across) / table.sum()
    if expected.min() >= _LEAST_EXPECTED:
        statistic = float(np.sum((table - expected) ** 2 / expected))
        freedom = (len(down) - 1) * (len(across) - 1)
        return GroupTest("χ²", statistic, float(chdtrc(freedom, statistic)))
    from scipy import stats

    if table.size == 4:
        return GroupTest("Fisher", np.nan, float(stats.fisher_exact(table).pvalue))
    drawn = stats.random_table(down, across, seed=0).rvs(_RANDOM_TABLES)
    rarity = gammaln(np.arange(down.max() + 1) + 1.0)
    as_rare = rarity[drawn.astype(np.intp)].sum(axis=(1, 2)) >= rarity[table].sum() - 1e-7
    return GroupTest("Fisher", np.nan, float((as_rare.sum() + 1) / (_RANDOM_TABLES + 1)))

"""Table 1 of a survey: weighted summaries, and tests that allow for its design."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from diagnostat.tables.characteristics import (
    Characteristic,
    Characteristics,
    Summary,
    is_symmetric,
)
from diagnostat.tables.group_tests import GroupTest
from diagnostat.tables.typing.variables import Variable
from diagnostat.validation.survey import Survey, weighted_sd


@dataclass(frozen=True)
class WeightedSummary(Summary):
    """Its counts are of the rows. All else estimates the population."""

    weighted_shares: tuple[float, ...] = ()

    @property
    def shares(self) -> tuple[float, ...]:
        return self.weighted_shares


def by_weighted_group(
    variables: Sequence[Variable],
    values: np.ndarray,
    groups: np.ndarray,
    labels: Sequence[str],
    survey: Survey,
    tests: bool = True,
) -> Characteristics:
    """As `by_group`. The rows in which a variable is known are a subpopulation."""
    groups, weights, rows = groups.astype(np.intp), survey.weights, []
    members = [groups == k for k in range(len(labels))]
    for variable, cells in zip(variables, values.T, strict=True):
        summaries = tuple(_summarise(variable, cells[each], weights[each]) for each in members)
        known = ~np.isnan(cells)
        seen, among, symmetric, test = cells[known], groups[known], True, None
        if seen.size and not variable.levels:
            centred = seen - np.array([each.mean for each in summaries])[among]
            symmetric = is_symmetric(centred, weights[known])
        if tests and len(np.unique(seen)) > 1 and len(present := np.unique(among)) > 1:
            compare = by_shares if variable.levels else by_means if symmetric else by_ranks
            test = compare(seen, np.searchsorted(present, among), survey.of_rows(known))
        overall = _summarise(variable, cells, weights)
        rows.append(Characteristic(variable, overall, summaries, symmetric, test))
    sizes = tuple(int(each.sum()) for each in members)
    return Characteristics(tuple(labels), sizes, tuple(rows))


def _summarise(variable: Variable, cells: np.ndarray, weights: np.ndarray) -> Summary:
    known = ~np.isnan(cells)
    sizes, cells, weights = (int(known.sum()), int((~known).sum())), cells[known], weights[known]
    if not cells.size:
        return Summary(*sizes, (0,) * len(variable.levels))
    if variable.levels:
        counts, totals = (
            np.bincount(cells.astype(np.intp), each, len(variable.levels))
            for each in (None, weights)
        )
        shares = tuple((totals / totals.sum()).tolist())
        return WeightedSummary(*sizes, tuple(counts.tolist()), weighted_shares=shares)
    quartiles = np.quantile(cells, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf")
    mean = float(np.average(cells, weights=weights))
    sd = weighted_sd(cells, weights, len(cells))
    return WeightedSummary(*sizes, (), mean, sd, tuple(quartiles.tolist()))


def by_means(cells: np.ndarray, groups: np.ndarray, survey: Survey) -> GroupTest | None:
    """Wald's test of equal means, which for two groups is the design-based t test."""
    weights, count = survey.weights, int(groups.max())
    shares = weights / np.bincount(groups, weights)[groups]
    means = np.bincount(groups, shares * cells)
    contrasts = np.column_stack([-np.ones(count), np.eye(count)])
    changes = (shares * (cells - means[groups]))[:, None] * contrasts.T[groups]
    covariance, differences = survey.covariance(changes), contrasts @ means
    if survey.df <= count or np.linalg.eigvalsh(covariance)[0] <= 1e-20 * cells.var():
        return None
    ratio = float(differences @ np.linalg.solve(covariance, differences) / count)
    p = float(fdtrc(count, survey.df - count, ratio))
    if count > 1:
        return GroupTest("F", ratio, p)
    return GroupTest("t", math.copysign(math.sqrt(ratio), differences[0]), p)


def by_ranks(cells: np.ndarray, groups: np.ndarray, survey: Survey) -> GroupTest | None:
    """Lumley and Scott's: the means of each row's estimated mid-rank in the population."""
    places = np.unique(cells, return_inverse=True)[1]
    tied = np.bincount(places, survey.weights)
    return by_means(((tied.cumsum() - tied / 2) / tied.sum())[places], groups, survey)


def by_shares(cells: np.ndarray, groups: np.ndarray, survey: Survey) -> GroupTest | None:
    """Pearson's test with Rao and Scott's second-order correction, as an F ratio."""
    levels = np.unique(cells, return_inverse=True)[1]
    down, across = int(levels.max()) + 1, int(groups.max()) + 1
    shares, covariance = survey.means(np.eye(down * across)[levels * across + groups])
    table = shares.reshape(down, across)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0))
    interactions = np.kron(*(np.diff(np.eye(count)) for count in (down, across)))
    scaled = interactions / np.where(shares > 0, shares, np.inf)[:, None]
    effects = np.linalg.pinv(interactions.T @ scaled) @ scaled.T @ covariance @ scaled
    if survey.df < 1 or not np.trace(effects) > 0:
        return None
    ratio = float(np.sum((table - expected) ** 2 / expected) / np.trace(effects))
    freedom = np.trace(effects) ** 2 / np.sum(effects * effects.T)
    return GroupTest("F", ratio, float(fdtrc(freedom, freedom * survey.df, ratio)))

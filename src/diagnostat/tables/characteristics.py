"""The statistics of a paper's Table 1: who the patients are, and how groups of them differ."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from diagnostat.families.outcome import Outcome
from diagnostat.tables.group_tests import GroupTest, by_counts, by_means, by_ranks
from diagnostat.tables.typing.variables import Variable
from diagnostat.validation.endings import ending_codes, ending_labels

# Within these, a mean and an SD describe a variable fairly. A test of normality would reject
# every variable of a large table, and none of a small one.
_MOST_SKEW, _MOST_KURTOSIS = 1.0, 3.0


@dataclass(frozen=True)
class Summary:
    """One variable in one group of patients. It holds plain numbers, so that it can be saved."""

    known: int
    missing: int
    counts: tuple[int, ...] = ()  # of each level
    mean: float = math.nan
    sd: float = math.nan
    quartiles: tuple[float, ...] = (math.nan,) * 3
    symmetric: bool = True  # whether to show the mean, rather than the median

    @property
    def shares(self) -> tuple[float, ...]:
        """Of each level, among the known."""
        return tuple(count / self.known if self.known else math.nan for count in self.counts)


@dataclass(frozen=True)
class Characteristic:
    variable: Variable
    overall: Summary | None
    groups: tuple[Summary, ...]
    symmetric: bool
    test: GroupTest | None = None

    @property
    def difference(self) -> float:
        """The absolute standardised difference; of several groups, the largest between two."""
        pairs = combinations([group for group in self.groups if group.known], 2)
        return max((_standardised(*pair) for pair in pairs), default=math.nan)


@dataclass(frozen=True)
class Characteristics:
    labels: tuple[str, ...]  # of the groups
    sizes: tuple[int, ...]
    rows: tuple[Characteristic, ...]


def summarise(variable: Variable, cells: np.ndarray) -> Summary:
    """From cells as `encode` gives them."""
    known = cells[~np.isnan(cells)]
    sizes = len(known), len(cells) - len(known)
    if variable.levels:
        counts = np.bincount(known.astype(np.intp), minlength=len(variable.levels))
        return Summary(*sizes, tuple(counts.tolist()))
    if not known.size:
        return Summary(*sizes)
    sd = float(known.std(ddof=1)) if known.size > 1 else math.nan
    quartiles = tuple(np.quantile(known, [0.25, 0.5, 0.75]).tolist())
    return Summary(*sizes, (), float(known.mean()), sd, quartiles, is_symmetric(known))


def by_group(
    variables: Sequence[Variable],
    values: np.ndarray,
    groups: np.ndarray,
    labels: Sequence[str],
    tests: bool = True,
) -> Characteristics:
    """`groups` is each row's position in `labels`. Tests assume that no patient has two rows.

    >>> values, groups = np.array([[50.0], [60], [70], [80]]), np.array([0, 0, 1, 1])
    >>> (age,) = by_group([Variable("age")], values, groups, ["well", "ill"]).rows
    >>> age.groups[1].mean, round(age.difference, 2), age.test.name
    (75.0, 2.83, 't')
    """
    members = [groups == k for k in range(len(labels))]
    rows = []
    for variable, cells in zip(variables, values.T, strict=True):
        parts = [cells[each & ~np.isnan(cells)] for each in members]
        summaries = tuple(summarise(variable, cells[each]) for each in members)
        centred = [part - part.mean() for part in parts if part.size]
        symmetric = not centred or is_symmetric(np.concatenate(centred))
        test = None
        if tests:
            test = _from_summaries(summaries) if variable.levels or symmetric else by_ranks(parts)
        rows.append(
            Characteristic(variable, summarise(variable, cells), summaries, symmetric, test)
        )
    return Characteristics(tuple(labels), tuple(int(each.sum()) for each in members), tuple(rows))


def by_outcome(
    variables: Sequence[Variable],
    values: np.ndarray,
    outcome: Outcome,
    y: np.ndarray,
    tests: bool = True,
) -> Characteristics:
    """Survival has no tests, as they would ignore censoring."""
    groups, labels = outcome_groups(outcome, y)
    return by_group(variables, values, groups, labels, tests and not outcome.facts.has_time)


def outcome_groups(outcome: Outcome, y: np.ndarray) -> tuple[np.ndarray, Sequence[str]]:
    """Each row's group, and their labels. A number is split at its median."""
    labels: Sequence[str] = outcome.classes or (str(outcome.non_event), str(outcome.event))
    if outcome.facts.has_time:
        y, labels = ending_codes(y), ending_labels(y)
    elif outcome.facts.is_amount:
        middle = float(f"{np.median(y):.4g}")
        y, labels = y > middle, (f"≤ {middle:g}", f"> {middle:g}")
    return y, labels


def side_by_side(
    variables: Sequence[Variable], cohorts: Mapping[str, Sequence[Summary]]
) -> Characteristics:
    """Cohorts of which only a summary of each variable is known, as from a saved model."""
    rows = []
    for variable, summaries in zip(variables, zip(*cohorts.values(), strict=True), strict=True):
        symmetric = all(each.symmetric for each in summaries)
        rows.append(Characteristic(variable, None, summaries, symmetric))
    sizes = (each[0].known + each[0].missing if each else 0 for each in cohorts.values())
    return Characteristics(tuple(cohorts), tuple(sizes), tuple(rows))


def _from_summaries(groups: Sequence[Summary]) -> GroupTest | None:
    if groups[0].counts:
        return by_counts(np.array([group.counts for group in groups]))
    return by_means(*np.array([(each.known, each.mean, each.sd) for each in groups]).T)


def is_symmetric(cells: np.ndarray, weights: np.ndarray | None = None) -> bool:
    mean = partial(np.average, weights=weights)
    centred = cells - mean(cells)
    if not (spread := np.sqrt(mean(centred * centred))):
        return True
    scores = centred / spread
    squares = scores * scores
    skew, kurtosis = mean(squares * scores), mean(squares * squares) - 3
    return bool(abs(skew) < _MOST_SKEW and kurtosis < _MOST_KURTOSIS)


def _standardised(a: Summary, b: Summary) -> float:
    """For levels, Yang and Dalton's Mahalanobis form, which for two levels is the usual one."""
    if a.counts:
        p, q = (np.array(each.shares) for each in (a, b))
        if not (p * q).any():
            return math.inf
        covariance = (np.diag(p + q) - np.outer(p, p) - np.outer(q, q)) / 2
        return math.sqrt(
            max((p - q) @ np.linalg.pinv(covariance, 1e-10, hermitian=True) @ (p - q), 0)
        )
    spread = math.sqrt((a.sd**2 + b.sd**2) / 2)
    return abs(a.mean - b.mean) / spread if spread else math.nan

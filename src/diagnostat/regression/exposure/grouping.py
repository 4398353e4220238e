"""A number cut into groups, as a factor of a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from diagnostat.errors import DataError
from diagnostat.regression.exposure.request import SubgroupRequest
from diagnostat.regression.sample import Sample
from diagnostat.regression.terms import Factor, dummies
from diagnostat.tables.typing.grades import in_natural_order
from diagnostat.tables.typing.variables import means_absent

_FEW_VALUES = 5  # a number with no more, such as a stage, has a group for each
_MOST_SUBGROUPS = 12
_CROWDED = 1.4  # times a group's due share


@dataclass(frozen=True)
class Grouped(Factor):
    cuts: tuple[float, ...] = ()
    is_cut_below: bool = True  # whether a value at a cut belongs to the group below it
    titles: tuple[str, ...] = ()  # of the groups, if not their ranges
    scores: tuple[float, ...] = ()  # one column with each group's score replaces the dummies
    is_exact: bool = False  # each group is one value
    floor: float | None = None  # the lowest value, if it is so common as to be a group of its own

    @property
    def ranges(self) -> tuple[str, ...]:
        cuts = [f"{cut:.10g}" for cut in self.cuts]
        if self.is_cut_below:
            first = f"≤{cuts[0]}" if self.floor is None else f"{self.floor:.10g}"
            return first, *(f">{a}–{b}" for a, b in pairwise(cuts)), f">{cuts[-1]}"
        return f"<{cuts[0]}", *(f"{a}–<{b}" for a, b in pairwise(cuts)), f"≥{cuts[-1]}"

    @property
    def levels(self) -> tuple[str, ...]:
        return () if self.scores else self.titles or self.ranges

    def codes(self, cells: np.ndarray) -> np.ndarray:
        is_above = np.greater if self.is_cut_below else np.greater_equal
        return sum((is_above(cells, cut) for cut in self.cuts), 0 * cells + 0.0)

    def columns(self, cells: np.ndarray) -> np.ndarray:
        codes = self.codes(cells)
        if not self.scores:
            return dummies(codes, self.width)
        places = np.fmin(codes, len(self.scores)).astype(np.intp)
        return np.append(self.scores, np.nan)[places, None]


def group_codes(factor: Factor, sample: Sample) -> np.ndarray:
    """Each row's position among a factor's levels, or NaN."""
    return factor.codes(sample.values[:, factor.position])


def quantiles(sample: Sample, position: int, shares: Sequence[float] | np.ndarray) -> np.ndarray:
    """Of the recorded values, in the population."""
    cells, weights = sample.values[:, position], sample.response.population_weights
    known = ~np.isnan(cells)
    if weights is None:
        return np.quantile(cells[known], shares)
    return np.quantile(cells[known], shares, weights=weights[known], method="inverted_cdf")


def by_quantile(sample: Sample, position: int, count: int) -> Grouped:
    """Ties can leave fewer groups than `count`, which are then no quantiles. None is empty.

    Where many share the lowest value, as non-smokers do, the rest fill the other groups equally.
    """
    values, shares = _recorded(sample, position), [k / count for k in range(1, count)]
    crowded, *exact = quantiles(sample, position, [min(_CROWDED / count, 1), *shares])
    if has_floor := count > 2 and crowded == values[0] and len(values) > 1:
        above = sample.of_rows(sample.values[:, position] > values[0])
        exact = [values[0], *quantiles(above, position, np.arange(1, count - 1) / (count - 1))]
    below = np.unique(np.searchsorted(values, exact, "right").clip(max=len(values) - 1))
    cuts = [_plainest(values[at - 1], values[at]) for at in below]
    groups = Grouped(sample.variables[position], position, "groups", cuts=tuple(cuts))
    if has_floor:
        return replace(groups, floor=float(values[0]))
    names = tuple(f"Q{k + 1}" for k in range(count))
    return replace(groups, titles=names if len(cuts) + 1 == count else ())


def by_value(sample: Sample, position: int) -> Grouped | None:
    """A group for each value of a number, if it has few."""
    if len(values := _recorded(sample, position).tolist()) > _FEW_VALUES:
        return None
    titles, cuts = tuple(f"{value:.10g}" for value in values), tuple(values[:-1])
    variable = sample.variables[position]
    return Grouped(variable, position, "groups", cuts=cuts, titles=titles, is_exact=True)


def trend_of(factor: Factor, exposure: Factor, sample: Sample) -> Grouped | None:
    """A group's score is its median, on the exposure's scale. Ordered levels are scored by rank."""
    if len(factor.levels) < 3:
        return None
    if isinstance(factor, Grouped):
        codes, cells = group_codes(factor, sample), sample.values[:, factor.position]
        medians = np.array([np.median(cells[codes == k]) for k in range(len(factor.levels))])
        return replace(factor, function="trend", scores=tuple(exposure.on_scale(medians).tolist()))
    name, (first, *others) = factor.variable.name, factor.levels
    order = in_natural_order(name, factor.levels)
    if not order and means_absent(first) and (rest := in_natural_order(name, others)):
        order = [first, *rest]
    if not order:
        return None
    scores = tuple(float(order.index(level)) for level in factor.levels)
    between = tuple(k + 0.5 for k in range(factor.width))
    return Grouped(factor.variable, factor.position, "trend", cuts=between, scores=scores)


def subgroup_factor(request: SubgroupRequest, sample: Sample) -> Factor:
    position = [each.name for each in sample.variables].index(request.column)
    variable = sample.variables[position]
    if variable.levels and request.cuts:
        raise DataError(
            "Column {name!r} is a category, so it cannot be cut. Give `subgroup` its name alone.",
            name=variable.name,
        )
    factor = Factor(variable, position)
    if request.cuts:
        factor = Grouped(
            variable, position, "groups", cuts=request.cuts, is_cut_below=request.is_cut_below
        )
    elif not variable.levels:
        factor = by_value(sample, position) or replace(by_quantile(sample, position, 2), titles=())
    codes = group_codes(factor, sample)
    filled = np.count_nonzero(np.bincount(codes[~np.isnan(codes)].astype(np.intp)))
    if not 2 <= filled == len(factor.levels) <= _MOST_SUBGROUPS:
        raise DataError(
            "`subgroup` needs 2 to {most} groups, none of them empty, but {name!r} fills {filled} "
            "of {count}. Choose another column or other cuts.",
            most=_MOST_SUBGROUPS,
            name=variable.name,
            filled=filled,
            count=len(factor.levels),
        )
    return factor


def _recorded(sample: Sample, position: int) -> np.ndarray:
    """The distinct values, in order."""
    cells = sample.values[:, position]
    return np.unique(cells[~np.isnan(cells)])


def _plainest(low: float, high: float) -> float:
    """`low`, rounded up as far as it can be from three digits on, while it stays below `high`.

    So the cut that is printed is the cut that was used.
    """
    for digits in range(3, 11):
        cut = float(f"{low:.{digits}g}")
        if cut < low:
            cut = float(f"{cut + 10.0 ** (np.floor(np.log10(abs(low))) - digits + 1):.{digits}g}")
        if cut < high:
            return cut
    return float(low)

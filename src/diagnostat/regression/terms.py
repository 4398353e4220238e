"""The columns of a model specified in advance: dummies, transforms, splines and products."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from diagnostat.errors import DataError
from diagnostat.regression.formula import Formula, Mention
from diagnostat.tables.typing.variables import Variable
from diagnostat.text.numbers import told_apart

TRANSFORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "sqrt": np.sqrt,
}
_MOST_COLUMNS = 1000
# The quantile of a spline's first knot, by its number of terms, as in R's rms.
_OUTER_KNOT = {2: 0.1, 3: 0.05, 4: 0.05, 5: 0.05, 6: 0.025}


@dataclass(frozen=True)
class Factor:
    """One variable in one form. A spline is a category whose levels are its knots."""

    variable: Variable
    position: int  # of the variable's cells
    function: str = ""
    knots: tuple[float, ...] = ()  # the first is the reference
    inner: str = ""  # the transform on whose scale a spline bends

    @cached_property
    def name(self) -> str:
        return str(Mention(self.variable.name, self.function))

    @property
    def label(self) -> str:
        """For a reader, beside a comparison such as "per doubling"."""
        return "√" * (self.function == "sqrt") + self.variable.name

    @property
    def is_log(self) -> bool:
        return self.function.startswith("log")

    @property
    def levels(self) -> tuple[str, ...]:
        return self.variable.levels or told_apart(self.knots)

    @property
    def width(self) -> int:
        return len(self.levels) - 1 if self.levels else 1

    def part_name(self, part: int) -> str:
        if self.levels in ((), ("0", "1")):
            return self.name
        return f"{self.name}={self.levels[part + 1]}"

    def codes(self, cells: np.ndarray) -> np.ndarray:
        """Each cell's position among the `levels` of a category; NaN where the cell is."""
        return cells

    def columns(self, cells: np.ndarray) -> np.ndarray:
        """(n_rows, width); NaN where the cell is."""
        if self.variable.levels:
            return dummies(cells, self.width)
        if self.knots:  # the coefficients are the spline's heights above the reference knot
            return spline_columns(self.on_scale(cells), self.on_scale(np.array(self.knots)))
        return self.on_scale(cells)[:, None]

    def on_scale(self, cells: np.ndarray) -> np.ndarray:
        transform = self.inner if self.knots else self.function
        return TRANSFORMS[transform](cells) if transform else cells


@dataclass(frozen=True)
class ModelColumn:
    """One coefficient: the product of one part of each factor of its term."""

    factors: tuple[Factor, ...]
    parts: tuple[int, ...]

    @property
    def term(self) -> str:
        return ":".join(factor.name for factor in self.factors)

    @property
    def name(self) -> str:
        return ":".join(map(Factor.part_name, self.factors, self.parts))

    @property
    def positions(self) -> list[int]:
        return [factor.position for factor in self.factors]

    @property
    def is_straight(self) -> bool:
        return len(self.factors) == 1 and not self.factors[0].function


def spline_columns(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """(n_rows, n_knots - 1): the natural cubic splines that are 1 at a knot and 0 at the others.

    The first knot has none.
    """
    low, span = knots.min(), np.ptp(knots)
    x, places = (np.append(knots, x) - low) / span, (np.sort(knots) - low) / span
    inside = np.minimum(x, 1.0)  # beyond the last knot the cubes would cancel, with rounding error
    powers, beyond = np.empty((len(knots) + 1, len(x))), 3 * (x - inside)
    powers[0], powers[1] = 1.0, x
    for cube, place in zip(powers[2:], places, strict=False):
        reach = np.maximum(inside - place, 0.0)
        cube[:] = reach * reach * (reach + beyond) / (1 - place)
    powers[2:-1] -= powers[-1]
    powers = powers[:-1]
    return (np.linalg.inv(powers[:, : len(knots)])[1:] @ powers[:, len(knots) :]).T


def dummies(codes: np.ndarray, width: int) -> np.ndarray:
    """(n_rows, width), for the levels after the first; NaN where the code is."""
    if width == 1:
        return codes[:, None]
    return ((codes == np.arange(1, width + 1)[:, None]) + 0 * codes).T


def model_columns(
    formula: Formula, variables: Sequence[Variable], values: np.ndarray
) -> list[ModelColumn]:
    positions = {variable.name: position for position, variable in enumerate(variables)}
    columns: list[ModelColumn] = []
    for term in formula.terms:
        factors = tuple(_factor(each, variables, positions[each.column], values) for each in term)
        if len(columns) + math.prod(factor.width for factor in factors) > _MOST_COLUMNS:
            raise DataError(
                "The model has more than the limit of {most} coefficients. Choose fewer with "
                "`predictors`, or let a study's penalised models choose.",
                most=_MOST_COLUMNS,
            )
        columns += columns_of(*factors)
    return columns


def columns_of(*factors: Factor) -> list[ModelColumn]:
    """Those of one term."""
    return [ModelColumn(factors, each) for each in product(*(range(f.width) for f in factors))]


def model_matrix(columns: Sequence[ModelColumn], values: np.ndarray) -> np.ndarray:
    """(n_rows, n_columns), from cells as `encode` gives them."""
    return matrix_of(columns, list(values.T))


def matrix_of(columns: Sequence[ModelColumn], cells: Sequence[np.ndarray]) -> np.ndarray:
    """Likewise, from each variable's cells."""
    factors = {factor for column in columns for factor in column.factors}
    blocks = {factor: factor.columns(cells[factor.position]) for factor in factors}
    n_rows = len(cells[columns[0].positions[0] if columns else 0])
    matrix = np.empty((n_rows, len(columns)), order="F")
    for target, column in zip(matrix.T, columns, strict=True):
        target[:] = blocks[column.factors[0]][:, column.parts[0]]
        for factor, part in zip(column.factors[1:], column.parts[1:], strict=True):
            target *= blocks[factor][:, part]
    return matrix


def by_term(columns: Sequence[ModelColumn], among: Collection[int]) -> dict[str, list[int]]:
    """The positions in `among` that each term owns."""
    terms: dict[str, list[int]] = {}
    for position in among:
        terms.setdefault(columns[position].term, []).append(position)
    return terms


def _factor(
    mention: Mention, variables: Sequence[Variable], position: int, values: np.ndarray
) -> Factor:
    variable, function = variables[position], mention.function
    if not function:
        return Factor(variable, position)
    if variable.levels:
        raise DataError(
            "Column {name!r} is a category, so it has no {function}().",
            name=variable.name,
            function=function,
        )
    cells = values[:, position]
    cells = cells[~np.isnan(cells)]
    if function != "spline":
        if cells.min() < 0 or (cells.min() == 0 and function != "sqrt"):
            raise DataError(
                "Column {name!r} goes down to {least:g}, which has no {function}. Use spline() or "
                "the column as it is.",
                name=variable.name,
                least=cells.min(),
                function=function,
            )
        return Factor(variable, position, function)
    outer = _OUTER_KNOT[mention.df]
    quantiles = np.linspace(outer, 1 - outer, mention.df + 1)
    knots = np.unique(np.quantile(cells, quantiles, method="nearest")).tolist()
    if len(knots) <= mention.df:
        raise DataError(
            "Column {name!r} has too many ties for a spline of {df} terms. Use fewer terms, or "
            "make it a category.",
            name=variable.name,
            df=mention.df,
        )
    middle = knots.pop(mention.df // 2)
    return Factor(variable, position, function, (middle, *knots))

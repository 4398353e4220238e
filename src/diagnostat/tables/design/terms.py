"""From encoded cells to a design matrix: imputation, dummies and curve terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from diagnostat.tables.typing.variables import Variable

FEWEST_BLANKS = 5  # that earn a term of their own
_MOST_COMPARED = 500  # columns with blanks; the work grows with their square


@dataclass(frozen=True)
class Term:
    """One column of a design: a number, the number clipped to a range, or a 0/1 indicator.

    An indicator marks a `level`, a `blank` cell, or a number that is at least `cut`.
    """

    variable: int  # position among the design's variables
    level: int | None = None
    low: float = -np.inf
    high: float = np.inf
    blank: bool = False
    cut: float | None = None

    @property
    def is_curve(self) -> bool:
        return self.low > -np.inf or self.high < np.inf

    @property
    def is_indicator(self) -> bool:
        return self.blank or self.level is not None or self.cut is not None

    def order(self) -> tuple[int, bool, int, float, float, float]:
        cut = -np.inf if self.cut is None else self.cut
        return self.variable, self.blank, self.level or 0, cut, self.low, self.high

    def column(self, cells: np.ndarray, blanks: np.ndarray) -> np.ndarray:
        """From a variable's imputed cells, and which of them were blank."""
        if self.blank:
            return blanks
        if self.cut is not None:
            return cells >= self.cut
        if self.level is not None:
            return cells == self.level
        return np.clip(cells, self.low, self.high) if self.is_curve else cells


@dataclass(frozen=True)
class Design:
    """What training rows taught about turning cells into model columns."""

    variables: tuple[Variable, ...]
    fills: np.ndarray  # (n_variables,), the median or the commonest level; stands in for a blank
    terms: tuple[Term, ...]

    @property
    def names(self) -> list[str]:
        return [self.name(term) for term in self.terms]

    @property
    def owners(self) -> np.ndarray:
        """Each term's variable, by position: the automatic groups."""
        return np.array([term.variable for term in self.terms], dtype=np.intp)

    @property
    def typical(self) -> np.ndarray:
        """(n_variables,): each number's median, and each reference level."""
        return np.where([bool(variable.levels) for variable in self.variables], 0.0, self.fills)

    def name(self, term: Term) -> str:
        variable = self.variables[term.variable]
        if term.blank:
            return f"blank({variable.name})"
        if term.cut is not None:
            return f"{variable.name}>={term.cut:.10g}"
        if term.level is not None:
            plain = variable.levels == ("0", "1")
            return variable.name if plain else f"{variable.name}={variable.levels[term.level]}"
        if term.is_curve:
            return f"clip({variable.name}, {term.low:.10g}, {term.high:.10g})"
        return variable.name

    def impute(self, values: np.ndarray) -> np.ndarray:
        blank = np.isnan(values)
        return np.where(blank, self.fills, values) if blank.any() else values

    def matrix(self, values: np.ndarray) -> np.ndarray:
        """(n_rows, n_terms), from cells as `encode` gives them."""
        filled, blanks = np.asfortranarray(self.impute(values)), np.isnan(values)
        matrix = np.empty((len(values), len(self.terms)), order="F")
        for position, term in enumerate(self.terms):
            matrix[:, position] = term.column(filled[:, term.variable], blanks[:, term.variable])
        return matrix

    def with_terms(self, terms: Sequence[Term]) -> "Design":
        return replace(self, terms=tuple(terms))


def fit_design(
    values: np.ndarray, variables: Sequence[Variable], blank_terms: bool = False
) -> Design:
    """One term per numeric variable, and one per level other than the reference.

    With `blank_terms`, a variable that is often enough blank also has a term for being so.
    """
    terms: list[Term] = []
    fills = np.zeros(len(variables))
    often_blank = _often_blank(np.isnan(values)) if blank_terms else set()
    for position, variable in enumerate(variables):
        cells = values[:, position]
        cells = cells[~np.isnan(cells)]
        if variable.levels:
            terms += [Term(position, level) for level in range(1, len(variable.levels))]
            fills[position] = np.bincount(cells.astype(np.intp), minlength=1).argmax()
        else:
            terms.append(Term(position))
            fills[position] = np.median(cells) if cells.size else 0.0
        if position in often_blank:
            terms.append(Term(position, blank=True))
    return Design(tuple(variables), fills, tuple(terms))


def _often_blank(blanks: np.ndarray) -> set[int]:
    """Tests of one panel are blank together, or nearly so. The first then speaks for all."""
    counts = blanks.sum(axis=0)
    columns = np.flatnonzero((counts >= FEWEST_BLANKS) & (counts < len(blanks)))
    if len(columns) > _MOST_COMPARED:
        return set(columns.tolist())
    marks = blanks[:, columns].astype(np.float32)
    differing = np.add.outer(counts[columns], counts[columns]) - 2 * marks.T @ marks
    return set(columns[~np.tril(differing < FEWEST_BLANKS, -1).any(axis=1)].tolist())

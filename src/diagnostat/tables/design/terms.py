"""From encoded cells to a design matrix: imputation, dummies and curve terms."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from diagnostat.tables.design.expectation import NUMBER, Expectation, fit_expectation
from diagnostat.tables.typing.variables import Variable


@dataclass(frozen=True)
class Term:
    """One column of a design: a number, the number clipped to a range, or a 0/1 indicator.

    An indicator marks a `level`, a `blank` cell, or a number that is at least `cut`.

    With `times`, it is an interaction: the product of its two `factors`, each less its value for
    the typical patient. So it is 0 while either variable is typical. Both have terms of their own.
    """

    variable: int  # position among the design's variables
    level: int | None = None
    low: float = -np.inf
    high: float = np.inf
    blank: bool = False
    cut: float | None = None
    times: "Term | None" = None

    @property
    def factors(self) -> tuple["Term", ...]:
        return (self,) if self.times is None else (replace(self, times=None), self.times)

    @property
    def is_curve(self) -> bool:
        return self.low > -np.inf or self.high < np.inf

    @property
    def is_indicator(self) -> bool:
        return self.blank or self.level is not None or self.cut is not None

    def order(self) -> tuple[float, ...]:
        """By variable, with the interactions last."""
        cut = -np.inf if self.cut is None else self.cut
        own = self.variable, self.blank, self.level or 0, cut, self.low, self.high
        return (0, *own) if self.times is None else (1, *own, *self.times.order())

    def column(self, cells: np.ndarray, blanks: np.ndarray) -> np.ndarray:
        """From a variable's imputed cells, and which of them were blank. It ignores `times`."""
        if self.blank:
            return blanks
        if self.cut is not None:
            return cells >= self.cut
        if self.level is not None:
            return cells == self.level
        return np.clip(cells, self.low, self.high) if self.is_curve else cells


@dataclass(frozen=True)
class Design:
    """What training rows taught about turning cells into model columns.

    A blank takes its expected value, given the other variables that have a term. If the
    `expectation` does not cover its variable, it takes the fixed value in `fills`.
    """

    variables: tuple[Variable, ...]
    fills: np.ndarray  # (n_variables,), the median or the commonest level
    terms: tuple[Term, ...]
    expectation: Expectation | None = None

    @property
    def names(self) -> list[str]:
        return [self.name(term) for term in self.terms]

    @cached_property
    def owners(self) -> np.ndarray:
        """Each term's variable, by position: the automatic groups."""
        return np.array([term.variable for term in self.terms], dtype=np.intp)

    @cached_property
    def typical(self) -> np.ndarray:
        """(n_variables,): each number's median, and each reference level."""
        return np.where([bool(variable.levels) for variable in self.variables], 0.0, self.fills)

    @cached_property
    def products(self) -> dict[int, Term]:
        """The interactions, by their positions among the terms."""
        return {k: term for k, term in enumerate(self.terms) if term.times is not None}

    def centre(self, factor: Term) -> float:
        """A factor's value for the typical patient."""
        return float(factor.column(self.typical[factor.variable], np.array(False)))

    def centred(self, factor: Term, cell: float) -> float:
        return float(factor.column(np.array(cell), np.array(False))) - self.centre(factor)

    def name(self, term: Term) -> str:
        if term.times is not None:
            centres = ((self.name(each), -self.centre(each)) for each in term.factors)
            return " * ".join(f"({name}{at:+.10g})" if at else f"({name})" for name, at in centres)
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

    @cached_property
    def blank_terms(self) -> list[int]:
        """The positions of the variables for which being blank is itself evidence."""
        return [term.variable for term in self.terms if term.blank]

    @cached_property
    def own_expectation(self) -> Expectation | None:
        """Of the variables that have a term."""
        found = self.expectation and self.expectation.among(self.owners)
        return found if found and len(found.owners) else None

    def impute(self, values: np.ndarray) -> np.ndarray:
        """Cells with no blank. That of a category takes the likeliest level."""
        filled, rows, chances = self._filled(values)
        for j, by_level in chances.items():
            filled[rows, j] = by_level.argmax(axis=1)
        return filled

    def matrix(self, values: np.ndarray) -> np.ndarray:
        """(n_rows, n_terms), from cells as `encode` gives them."""
        filled, rows, chances = self._filled(values)
        filled, blanks = np.asfortranarray(filled), np.isnan(values)

        def column(factor: Term) -> np.ndarray:
            j = factor.variable
            found = factor.column(filled[:, j], blanks[:, j]).astype(float)
            if factor.level is not None and j in chances:
                found[rows] = chances[j][:, factor.level]
            return found

        lows, highs, indicators = self._shapes
        matrix = filled.T[self.owners].astype(float, copy=False).T
        np.clip(matrix, lows, highs, out=matrix)
        for position, term in indicators:
            matrix[:, position] = column(term)
        for position, term in self.products.items():
            first, second = (column(each) - self.centre(each) for each in term.factors)
            matrix[:, position] = first * second
        return matrix

    def factors(self, values: np.ndarray) -> np.ndarray:
        """(n_products, n_rows, 2): the two centred columns of each product."""
        factors = [each for product in self.products.values() for each in product.factors]
        columns = self.with_terms([*self.terms, *factors]).matrix(values)[:, len(self.terms) :]
        centred = columns - [self.centre(each) for each in factors]
        return centred.reshape(len(values), len(self.products), 2).swapaxes(0, 1)

    @cached_property
    def _shapes(self) -> tuple[np.ndarray, np.ndarray, list[tuple[int, Term]]]:
        """Each term's low and high, and the indicators with their positions."""
        lows, highs = np.array([(term.low, term.high) for term in self.terms]).reshape(-1, 2).T
        return lows, highs, [(k, term) for k, term in enumerate(self.terms) if term.is_indicator]

    def _filled(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[int, np.ndarray]]:
        """The cells; the rows that had a blank; and by category, each level's chance in those."""
        blank, rows, chances = np.isnan(values), np.zeros(0, dtype=np.intp), {}
        if not blank.any():
            return values, rows, {}
        filled = np.where(blank, self.fills, values)
        if (own := self.own_expectation) is not None:
            rows = np.flatnonzero(blank[:, own.owners].any(axis=1))
        if own is not None and len(rows):
            columns, numbers = own.columns(values[rows]), own.levels == NUMBER
            filled[np.ix_(rows, own.owners[numbers])] = columns[:, numbers]
            for j in np.unique(own.owners[~numbers & blank.any(axis=0)[own.owners]]).tolist():
                others = columns[:, own.owners == j]
                chances[j] = np.column_stack([1 - others.sum(axis=1), others])
        return filled, rows, chances

    def with_terms(self, terms: Sequence[Term]) -> "Design":
        return replace(self, terms=tuple(terms))


def fit_design(values: np.ndarray, variables: Sequence[Variable]) -> Design:
    """One term per numeric variable, and one per level other than the reference."""
    terms: list[Term] = []
    ordered, known = np.sort(values.T), len(values) - np.isnan(values).sum(axis=0)  # blanks last
    middle = np.take_along_axis(ordered, np.column_stack([(known - 1) // 2, known // 2]), 1)
    fills = np.where(known, middle.mean(axis=1), 0.0)
    for position, variable in enumerate(variables):
        if variable.levels:
            cells = ordered[position, : known[position]]
            terms += [Term(position, level) for level in range(1, len(variable.levels))]
            fills[position] = np.bincount(cells.astype(np.intp), minlength=1).argmax()
        else:
            terms.append(Term(position))
    return Design(tuple(variables), fills, tuple(terms))


def fit_filling_design(
    values: np.ndarray, variables: Sequence[Variable], use_blanks: Collection[str] = ()
) -> Design:
    """`fit_design`, in which a blank takes its expected value.

    A variable named in `use_blanks` has a term for being blank instead.
    """
    design = fit_design(values, variables)
    telling = [j for j, variable in enumerate(variables) if variable.name in use_blanks]
    terms = sorted([*design.terms, *(Term(j, blank=True) for j in telling)], key=Term.order)
    expectation = fit_expectation(values, variables, telling)
    return replace(design, terms=tuple(terms), expectation=expectation)

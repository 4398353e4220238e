"""A linear predictor over a design's terms: the readable form of a model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from diagnostat.families.family import with_intercept
from diagnostat.tables.design.terms import Design, Term

_NONE = np.zeros(0, dtype=np.intp)


@dataclass(frozen=True, repr=False)
class Equation:
    """`intercept + sum of coef * term`, in original units. Only non-zero terms are kept.

    Grades have an intercept for each cut, and survival has one for each horizon. Several diagnoses
    have an intercept and a column of `coef` for each class.

    `root` times its transpose is the posterior covariance of the intercepts and then the flattened
    coefficients. A points score has a `unit`, of which every coefficient is a whole multiple, and
    `bands`: the totals at which its higher risk groups start.
    """

    design: Design
    intercept: float | np.ndarray  # of the family's `shape`
    coef: np.ndarray  # (n_terms, *index_shape)
    root: np.ndarray | None = None  # (n_parameters, at most 200)
    unit: float | None = None
    bands: tuple[int, ...] = ()

    @classmethod
    def of(cls, design: Design, intercept: float | np.ndarray, coef: np.ndarray) -> "Equation":
        used = np.flatnonzero(coef.any(axis=1) if coef.ndim > 1 else coef)
        intercept = np.asarray(intercept, dtype=float) if np.ndim(intercept) else float(intercept)
        return cls(design.with_terms([design.terms[j] for j in used]), intercept, coef[used])

    @classmethod
    def weighted_sum(cls, equations: Sequence["Equation"], weights: np.ndarray) -> "Equation":
        """One equation from several that share their variables and imputation."""
        totals: dict[Term, float | np.ndarray] = defaultdict(float)
        pairs: dict[frozenset[int], int] = {}  # of categories, and which of the two comes first
        for equation, weight in zip(equations, weights, strict=True):
            for term, value in zip(equation.design.terms, equation.coef, strict=True):
                # A nomogram would count a pair twice if it came both ways round.
                if term.times is not None and term.level is not None:
                    pair = frozenset([term.variable, term.times.variable])
                    if pairs.setdefault(pair, term.variable) != term.variable:
                        term = replace(term.times, times=term.factors[0])
                totals[term] += weight * value
        terms = sorted(totals, key=Term.order)
        intercept = weights @ np.array([equation.intercept for equation in equations])
        coef = np.array([totals[term] for term in terms], dtype=float)
        coef = coef.reshape(len(terms), *equations[0].coef.shape[1:])
        return cls.of(equations[0].design.with_terms(terms), intercept, coef)

    @property
    def n_terms(self) -> int:
        return len(self.coef)

    @property
    def has_curves(self) -> bool:
        return any(term.is_curve for term in self.design.terms)

    @property
    def used(self) -> list[int]:
        """The positions of the variables that have a term."""
        factors = (each for term in self.design.products.values() for each in term.factors)
        return sorted({*self._places, *(each.variable for each in factors)})

    def scores(self, values: np.ndarray) -> np.ndarray:
        """The linear predictor, from cells as `encode` gives them."""
        index = self.design.matrix(values) @ self.coef
        if self.unit is not None:  # equal totals must tie exactly, whichever items make them
            index = self.unit * np.rint(index / self.unit)
        return with_intercept(self.intercept, index)

    def parts(self, values: np.ndarray, products: bool = True) -> dict[int, np.ndarray]:
        """By the position of each variable used: its part of these patients' linear predictor.

        Each of a product's two variables has half of it, which is its Shapley value.
        """
        matrix, places = self.design.matrix(values), self._places
        found = {j: matrix[:, (own := places.get(j, _NONE))] @ self.coef[own] for j in self.used}
        for k, term in self.design.products.items() if products else ():
            for factor in term.factors:
                found[factor.variable] += matrix[:, [k]] @ self.coef[[k]] / 2
        return found

    def parts_among(self, values: np.ndarray, others: np.ndarray) -> dict[int, np.ndarray]:
        """`parts`, with each product shared as against these `others`, not the typical patient.

        Only then is a part's spread the same whichever level is the reference.
        """
        found, design = self.parts(values), self.design
        if not design.products:
            return found
        factors = design.factors(values), design.factors(others)
        for (k, term), here, there in zip(design.products.items(), *factors, strict=True):
            moved = np.multiply.outer(here * there.mean(axis=0)[::-1] @ [1, -1], self.coef[k]) / 2
            for factor, sign in zip(term.factors, (1, -1), strict=True):
                found[factor.variable] += sign * moved
        return found

    def effect(self, variable: int, cells: np.ndarray) -> np.ndarray:
        """One variable's part, at these values of it, while any that it interacts with is typical.

        A blank has its value in `design.fills`.
        """
        places, columns = self.columns(variable, cells)
        return columns @ self.coef[places]

    def columns(self, variable: int, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions of one variable's terms, and their columns at these values of it."""
        blanks, places = np.isnan(cells), self._places.get(variable, _NONE)
        cells = np.where(blanks, self.design.fills[variable], cells)
        columns = np.array([self.design.terms[k].column(cells, blanks) for k in places], float)
        return places, columns.reshape(len(places), len(cells)).T

    def terms_of(self, variable: int) -> list[Term]:
        return [self.design.terms[k] for k in self._places.get(variable, _NONE)]

    @cached_property
    def _places(self) -> dict[int, np.ndarray]:
        """The positions of each used variable's own terms, without products."""
        own = np.delete(np.arange(self.n_terms), list(self.design.products))
        order = own[np.argsort(self.design.owners[own], kind="stable")]
        used, starts = np.unique(self.design.owners[order], return_index=True)
        return dict(zip(used.tolist(), np.split(order, starts)[1:], strict=True))

    def for_score(self, position: int) -> "Equation":
        """The equation of one of several scores: a class, a cut or a horizon."""
        if not isinstance(self.intercept, np.ndarray):
            return self
        coef = self.coef[:, position] if self.coef.ndim > 1 else self.coef
        found = Equation.of(self.design, self.intercept[position], coef)
        if self.root is not None:
            intercepts, coefs = self.root_parts()
            coefs = coefs[:, position] if self.coef.ndim > 1 else coefs
            found = replace(found, root=np.vstack([intercepts[position], coefs[coef != 0]]))
        return replace(found, unit=self.unit, bands=self.bands)

    def root_parts(self) -> tuple[np.ndarray, np.ndarray]:
        """`root`, shaped as `intercept` and as `coef` with a last axis added. NaN if unknown."""
        count = np.size(self.intercept)
        root = np.full((count + self.coef.size, 1), np.nan) if self.root is None else self.root
        width = root.shape[1]
        intercepts = root[:count].reshape(*np.shape(self.intercept), width)
        return intercepts, root[count:].reshape(*self.coef.shape, width)

    def to_series(self) -> pd.Series:
        """The coefficients by name. With several scores, each is a list of one per score."""
        names = ["(intercept)", *self.design.names]
        values = [np.asarray(self.intercept).tolist(), *self.coef.tolist()]
        return pd.Series(values, index=names, name="coefficient")

    def __repr__(self) -> str:
        if isinstance(self.intercept, np.ndarray):
            return "\n".join(repr(self.for_score(k)) for k in range(len(self.intercept)))
        terms = (
            f"{'-' if value < 0 else '+'} {abs(value):.6g} * {name}"
            for name, value in zip(self.design.names, self.coef, strict=True)
        )
        return " ".join([f"{self.intercept:.6g}", *terms])

"""The full model's interactions, as a nomogram can show them: a scale for each group."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from diagnostat.bayes.projection import Projector
from diagnostat.tables.design.terms import Design, Term

MOST_PAIRS = 2
_CLEAR_GAIN = 6.0  # in twice the log-likelihood that the full model expects
_LEAST_SHARE = 0.02  # of the variance of its index

Products = tuple[Term, ...]  # of one variable with the indicators of one other


class Pair(NamedTuple):
    terms: Products
    gain: float

    @property
    def variables(self) -> list[int]:
        return _variables(self.terms)


class Simplified(NamedTuple):
    """A full model, as the short one sees it."""

    additive: np.ndarray  # the coefficients of the additive terms alone that come closest to it
    pairs: list[Pair]  # those that clearly add to them
    beyond: float  # the gain that is in neither


class PairChooser:
    def __init__(self, projector: Projector) -> None:
        basis, self._projector = projector.posterior.basis, projector
        design, self._n_additive = basis.design, basis.n_additive
        self._offered = list(_drawable(design))
        if not self._offered:
            return
        variables = [j for each in self._offered for j in _variables(each)]
        self._places = np.flatnonzero(np.isin(design.owners[: self._n_additive], variables))
        own = projector.scaled_terms[:, self._places]
        lengths = np.linalg.norm(own, axis=0) + 1e-100
        mapping = np.linalg.pinv(own / lengths, rtol=1e-6) / lengths[:, None]
        products = projector.scaled_terms[:, self._n_additive :]
        self._averaging = mapping @ products
        self._products = products - own @ self._averaging
        terms = [term for each in self._offered for term in each]
        widened = design.with_terms([*design.terms[: self._n_additive], *terms])
        matrix = widened.matrix(projector.posterior.sample.values)[:, self._n_additive :]
        self.columns = dict(zip(terms, (matrix - matrix.mean(axis=0)).T, strict=True))
        scaled = projector.scaled(matrix[projector.rows])
        scaled /= np.linalg.norm(scaled, axis=0) + 1e-100
        self._new = scaled - own @ (mapping @ scaled)
        self._gram = self._new.T @ self._new
        ends = np.cumsum([len(each) for each in self._offered])
        self._blocks = np.split(np.arange(len(terms)), ends[:-1])

    def simplified(self, coef: np.ndarray) -> Simplified:
        if not self._offered:
            return Simplified(coef, [], 0.0)
        additive = coef[: self._n_additive].copy()
        additive[self._places] += self._averaging @ coef[self._n_additive :]
        coef = coef.reshape(len(coef), -1)
        least = max(_CLEAR_GAIN, _LEAST_SHARE * np.sum((self._projector.scaled_terms @ coef) ** 2))
        target, pairs = self._products @ coef[self._n_additive :], list[Pair]()
        products = self._new.T @ target
        chosen, reached = np.zeros(0, dtype=np.intp), 0.0
        for _ in range(MOST_PAIRS):
            gains = [
                _explained(self._gram, products, np.append(chosen, block)) - reached
                if all(_go_together(terms, each.terms) for each in pairs)
                else 0.0
                for terms, block in zip(self._offered, self._blocks, strict=True)
            ]
            best = int(np.argmax(np.round(gains, 4)))  # of two ways to draw one pair, the first
            if gains[best] <= least:
                break
            pairs.append(Pair(self._offered[best], gains[best]))
            chosen, reached = np.append(chosen, self._blocks[best]), reached + gains[best]
        return Simplified(additive, pairs, max(float(np.sum(target**2)) - reached, 0.0))


def _variables(terms: Products) -> list[int]:
    return [factor.variable for factor in terms[0].factors]


def _go_together(one: Products, other: Products) -> bool:
    """A variable's scales can depend on one other variable only."""
    return one[0].variable != other[0].variable and _variables(one) != _variables(other)[::-1]


def _explained(gram: np.ndarray, products: np.ndarray, places: np.ndarray) -> float:
    own = gram[np.ix_(places, places)] + 1e-6 * np.eye(len(places))
    return float(np.sum(products[places] * np.linalg.solve(own, products[places])))


def _drawable(design: Design) -> Iterator[Products]:
    """Either category may form the groups. Of two numbers, either may be cut at a knot."""
    by_pair = defaultdict(list)
    for term in design.products.values():
        by_pair[frozenset(_variables((term,)))].append(term.factors)
    for factors in by_pair.values():
        ways = [factors, [each[::-1] for each in factors]]
        for way in sorted(ways, key=lambda way: len({other for _, other in way})):
            own, other = way[0]
            if other.is_indicator:
                yield tuple(replace(own, times=other) for own, other in way)
            elif not own.is_indicator:
                knots = [
                    t.high for t in design.terms if t.variable == other.variable and not t.times
                ]
                inner = knots[:-1] or [each for each in knots if np.isfinite(each)]
                yield from ((replace(own, times=Term(other.variable, cut=at)),) for at in inner)

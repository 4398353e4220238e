"""The points score: a few yes/no items, with whole points, that best reproduce the full model."""

from dataclasses import replace

import numpy as np

from diagnostat.bayes.items import items
from diagnostat.bayes.short import Shortener
from diagnostat.equation.card import band_starts
from diagnostat.equation.equation import Equation

USUAL_ITEMS = 7
_MOST_POINTS = 9
_ROUNDING_LOSS = 0.003  # of the variance explained, given up for smaller points
_NEGLIGIBLE_SHARE = 0.002


class Scorer:
    def __init__(self, shortener: Shortener, size: int | None) -> None:
        self._shortener, self._projector, self._size = shortener, shortener.projector, size
        self._sample = self._projector.posterior.sample
        self._items: dict[int, tuple[list, np.ndarray]] = {}

    def equation(self, coef: np.ndarray) -> Equation:
        """The score for a full model with these coefficients."""
        projector, sample, size = self._projector, self._sample, self._size or USUAL_ITEMS
        # Items of variables further down the short model's path predicted worse.
        path = self._shortener.path(coef, size, most=USUAL_ITEMS)
        offered = [self._offer(j) for j in path.variables(len(path.steps))]
        terms = [term for each, _ in offered for term in each]
        # A card is worked by hand, so a blank takes one fixed value.
        design = replace(sample.design, terms=tuple(terms), expectation=None)
        if not terms:
            return Equation(design, sample.family.intercept(sample.y), np.zeros(0), unit=1.0)
        columns, target = np.vstack([each for _, each in offered]), projector.scaled_terms @ coef
        search = _Search(columns, target, design.owners, self._shortener.groups, size)
        least = (_NEGLIGIBLE_SHARE if self._size is None else 1e-9) * path.left[0]
        chosen = sorted(search.best(path.variables(path.n_kept), least))
        design = design.with_terms([terms[k] for k in chosen])
        points = _whole_points(columns[chosen] @ columns[chosen].T, columns[chosen] @ target)
        totals = design.matrix(sample.values) @ points
        unit = projector.project(totals[projector.rows, None], projector.target(coef)).item()
        equation = Equation.of(design, projector.intercept(unit * totals), unit * points)
        totals = np.sign(unit) * totals - np.minimum(np.sign(unit) * points, 0).sum()
        return replace(equation, unit=abs(unit) or 1.0, bands=band_starts(totals.astype(int)))

    def _offer(self, j: int) -> tuple[list, np.ndarray]:
        if j not in self._items:
            design, values = self._sample.design, self._sample.values[self._projector.rows, j]
            terms, blanks = items(design, j, values), np.isnan(values)
            cells = np.where(blanks, design.fills[j], values)
            columns = np.array([term.column(cells, blanks) for term in terms], dtype=float)
            scaled = self._projector.scaled(columns.reshape(len(terms), len(cells)).T)
            self._items[j] = terms, scaled.T
        return self._items[j]


class _Search:
    """Forward selection of items, and then swaps while any helps. Items may share a variable.

    A kept variable has an item. So has every member of a group or none, if the group can fit.
    """

    def __init__(
        self,
        columns: np.ndarray,
        target: np.ndarray,
        owners: np.ndarray,
        groups: np.ndarray,
        size: int,
    ) -> None:
        self._columns, self._products, self._owners = columns, columns @ target, owners
        self._lengths, self._size = np.einsum("ij,ij->i", columns, columns), size
        self._gram: dict[int, np.ndarray] = {}
        variables = np.unique(owners)
        labels, counts = np.unique(groups[variables], return_counts=True)
        self._bundles = [
            variables[groups[variables] == label].tolist()
            for label in labels[(counts > 1) & (counts <= size)]
        ]
        self._is_bundled = np.isin(owners, [j for bundle in self._bundles for j in bundle])

    def best(self, kept: list[int], least: float) -> list[int]:
        chosen = self._with_each([], kept)[0]
        while len(chosen) < self._size:
            gains = self._gains(chosen) * self._is_free(chosen)
            moves = [([*chosen, int(gains.argmax())], gains.max())]
            for bundle in self._bundles:
                if bundle[0] not in self._owners[chosen] and len(chosen + bundle) <= self._size:
                    moves.append(self._with_each(chosen, bundle))
            longer, gain = max(moves, key=lambda move: move[1])
            if gain <= least:
                break
            chosen = longer
        unchanged = 0
        for _ in range(4 * len(chosen)):
            out, *rest = chosen
            owner, allowed = self._owners[out], self._is_free(rest)
            if (owner in kept or self._is_bundled[out]) and owner not in self._owners[rest]:
                allowed = self._owners == owner
            gains = self._gains(rest) * allowed
            better = gains.max() > gains[out] * (1 + 1e-9)
            chosen, unchanged = [*rest, int(gains.argmax()) if better else out], unchanged + 1
            if (unchanged := 1 if better else unchanged) == len(chosen):
                break
        return chosen

    def _is_free(self, chosen: list[int]) -> np.ndarray:
        """Which items can be added alone."""
        if not self._bundles:
            return ~self._is_bundled
        return ~self._is_bundled | np.isin(self._owners, self._owners[chosen])

    def _with_each(self, chosen: list[int], variables: list[int]) -> tuple[list[int], float]:
        """Add the best item of each variable. Also the mean gain."""
        total = 0.0
        for variable in np.intersect1d(variables, self._owners):
            gains = np.where(self._owners == variable, self._gains(chosen), -1.0)
            chosen, total = [*chosen, int(gains.argmax())], total + gains.max()
        return chosen, total / max(len(variables), 1)

    def _gains(self, chosen: list[int]) -> np.ndarray:
        """The sum of squares that each item would explain beyond those chosen."""
        for k in chosen:
            if k not in self._gram:
                self._gram[k] = self._columns @ self._columns[k]
        cross = np.array([self._gram[k] for k in chosen]).reshape(len(chosen), len(self._lengths))
        loadings = np.linalg.inv(_steadied(cross[:, chosen])) @ cross
        lengths = self._lengths - np.einsum("ij,ij->j", loadings, cross)
        products = self._products - self._products[chosen] @ loadings
        is_new = lengths > 1e-6 * self._lengths + 1e-100
        return is_new * products**2 / np.where(is_new, lengths, 1.0)


def _steadied(gram: np.ndarray) -> np.ndarray:
    return gram + np.diag(1e-9 * gram.diagonal() + 1e-100)


def _whole_points(gram: np.ndarray, products: np.ndarray) -> np.ndarray:
    """The smallest points, none of them zero, that lose almost nothing beside the best."""
    if not len(products):
        return products
    exact = np.linalg.solve(_steadied(gram), products)
    tops = np.arange(1.0, _MOST_POINTS + 0.45, 0.1)[:, None]
    sizes = np.maximum(np.rint(tops * np.abs(exact) / (np.abs(exact).max() or 1.0)), 1)
    points = np.where(exact < 0, -sizes, sizes)
    explained = (points @ products) ** 2 / np.sum(points @ _steadied(gram) * points, axis=1)
    best = points[np.argmax(explained >= (1 - _ROUNDING_LOSS) * explained.max())]
    return best / np.gcd.reduce(best.astype(int))

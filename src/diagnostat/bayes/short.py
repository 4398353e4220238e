"""The short model: the few variables that best reproduce the full one."""

from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from diagnostat.bayes.path import MOST_VARIABLES, ForwardSearch, Path
from diagnostat.bayes.projection import Projector, Pull
from diagnostat.bayes.short_pairs import Pair, PairChooser
from diagnostat.equation.equation import Equation
from diagnostat.tables.design.terms import Term

_NEGLIGIBLE_SHARE = 0.005  # of the full index's variance
_NEGLIGIBLE_LOSS = 0.001  # per patient; it matters where the outcome is all but determined
_BEND_SHARE = 0.002  # a bend that gives less of that variance is straightened
_RIDGE = 1.25  # where variables far outnumber rows


class _Curve(NamedTuple):
    terms: list[Term]
    coef: np.ndarray  # (n_terms, *index_shape)


class _Shapes(NamedTuple):
    """Columns that span some variables' curves, of which each class has one, and their pairs."""

    slopes: np.ndarray  # (n_terms, n_shapes)
    heights: np.ndarray  # (n_shapes, n_scores), in the full model
    owners: np.ndarray  # (n_shapes, 2): the variables of a pair, or one variable twice


class Shortener:
    def __init__(self, projector: Projector) -> None:
        self.projector, posterior = projector, projector.posterior
        sample, self._design = posterior.sample, posterior.basis.design
        owners = self._design.owners[: posterior.basis.n_additive]
        n_variables, self._chooser = len(self._design.variables), PairChooser(projector)
        self._bounds = np.searchsorted(owners, np.arange(n_variables + 1))
        self.groups = np.arange(n_variables) if sample.groups is None else np.array(sample.groups)
        self._labels, self._places = np.unique(self.groups[owners], return_inverse=True)
        self._kept = np.flatnonzero(np.isin(self._labels, self.groups[list(sample.keep)])).tolist()
        self._has_terms = np.diff(self._bounds) > 0
        self._widths = np.unique(self.groups[self._has_terms], return_counts=True)[1]
        self._doubt = float(projector.weight.sum() * posterior.noise)
        # Few rows overstate how well one variable can stand in for many others.
        count = max(len(self._labels), 1)
        self._ridge = _RIDGE * count / (count + posterior.weight.sum() * posterior.noise)

    def path(self, coef: np.ndarray, size: int | None, most: int = MOST_VARIABLES) -> Path:
        """For a full model with these coefficients. It goes on for `size` or `most` steps.

        With no `size`, it has at most `MOST_VARIABLES`, besides any group that alone has more.
        Kept variables all enter, however many.
        """
        simplified = self._chooser.simplified(coef)
        if not (coef := simplified.additive).any():
            return Path([], 0, np.zeros(1), 0.0, simplified)
        terms, cells = self.projector.scaled_terms.T, (self._places, np.arange(len(coef)))
        parts = [
            sparse.csr_array((each, cells), (len(self._labels), len(terms))) @ terms
            for each in coef.reshape(len(coef), -1).T
        ]
        places = np.searchsorted(self._labels, self.groups)
        linked = [(places[pair.variables].tolist(), pair.gain) for pair in simplified.pairs]
        search = ForwardSearch(np.hstack(parts), self._ridge, linked)
        room = MOST_VARIABLES if size is None else np.inf
        chosen = search.order(self._kept, max(most, size or 0), self._widths, room)
        steps = [np.flatnonzero(self._has_terms & (self.groups == self._labels[k])) for k in chosen]
        left, members = search.left(chosen), [step.tolist() for step in steps]
        return Path(members, len(self._kept), left, self._floor(left[0]), simplified, self._doubt)

    def equation(self, size: int | None = None) -> Equation:
        path = self.path(self.projector.posterior.coef, size)
        return self.equations(path, [path.size(size)])[path.size(size)]

    def index(self, coef: np.ndarray, size: int | None) -> np.ndarray:
        """Each row's, if the full model had these coefficients. No bend is straightened."""
        projector, path = self.projector, self.path(coef, size, size or MOST_VARIABLES)
        terms, variables = projector.posterior.basis.matrix, path.variables(path.size(size))
        if not variables:
            return np.zeros((len(terms), *coef.shape[1:]))
        pairs = path.pairs(path.size(size))
        shapes = _shapes([self._curve(j, path.simplified.additive) for j in variables], pairs)
        own = terms[:, np.concatenate([self._span(j) for j in variables])]
        products = [self._chooser.columns[term] for pair in pairs for term in pair.terms]
        columns = (np.column_stack([own, *products]) if pairs else own) @ shapes.slopes
        pull = self._pull(shapes.heights, shapes.owners)
        return columns @ projector.project(columns[projector.rows], projector.target(coef), pull)

    def equations(self, path: Path, sizes: list[int]) -> dict[int, Equation]:
        """Each variable keeps the shape of its curve, and the projection gives it a new height."""
        projector, posterior = self.projector, self.projector.posterior
        if not (variables := path.variables(max(sizes))):
            intercept = projector.intercept(np.zeros(posterior.index.shape))
            return dict.fromkeys(sizes, Equation.of(self._design, intercept, posterior.coef[:0]))
        least = path.negligible * _BEND_SHARE / _NEGLIGIBLE_SHARE
        curves = [self._straightened(j, path.simplified.additive, least) for j in variables]
        pairs, values = path.pairs(max(sizes)), posterior.sample.values
        shapes, target, found = _shapes(curves, pairs), projector.target(posterior.coef), {}
        terms = [term for curve in curves for term in curve.terms]
        design = self._design.with_terms(terms + [term for pair in pairs for term in pair.terms])
        needs = np.array([(term.variable, (term.times or term).variable) for term in design.terms])
        # A blank is filled from the other variables, so its columns differ with the size.
        has_blanks = np.isnan(values[:, variables]).any(axis=0)
        whole = design.matrix(values) @ shapes.slopes
        for size in sizes:
            is_in = np.zeros(len(design.variables), dtype=bool)
            is_in[path.variables(size)] = True
            used, inside = is_in[shapes.owners].all(axis=1), is_in[needs].all(axis=1)
            chosen = is_in[variables]
            slopes, columns = shapes.slopes[:, used], whole[:, used]
            if has_blanks[chosen].any() and not chosen.all():
                own = design.with_terms(list(compress(design.terms, inside)))
                columns = own.matrix(values) @ slopes[inside]
            pull = self._pull(shapes.heights[used], shapes.owners[used])
            heights = projector.project(columns[projector.rows], target, pull)
            intercept = projector.intercept(columns @ heights)
            found[size] = Equation.of(design, intercept, slopes @ heights)
        return found

    def _pull(self, heights: np.ndarray, owners: np.ndarray) -> Pull:
        first, second = owners.T
        is_curve = first == second
        return Pull(heights, self._ridge * (first[:, None] == first) * np.outer(is_curve, is_curve))

    def _floor(self, total: float) -> float:
        posterior = self.projector.posterior
        n_patients = posterior.weight.sum() * posterior.noise
        most = _NEGLIGIBLE_SHARE * total
        return float(np.clip(2 * _NEGLIGIBLE_LOSS * n_patients, most / 50, most))

    def _span(self, variable: int) -> np.ndarray:
        return np.arange(self._bounds[variable], self._bounds[variable + 1])

    def _curve(self, variable: int, coef: np.ndarray) -> _Curve:
        span = self._span(variable)
        return _Curve([self._design.terms[k] for k in span], coef[span])

    def _straightened(self, variable: int, coef: np.ndarray, least: float) -> _Curve:
        """After dropping knots and blanks that add little."""
        span, whole = self._span(variable), self._curve(variable, coef)
        if len(terms := whole.terms) == 1 or self._design.variables[variable].levels:
            return whole
        # Column k is the line above knot k, so its coefficient is the change of slope there.
        n_segments = sum(not term.blank for term in terms)
        to_slopes = block_diag(np.tri(n_segments), np.eye(len(terms) - n_segments))
        columns = self.projector.scaled_terms[:, span] @ to_slopes
        gram = columns.T @ columns
        inverse = np.linalg.inv(gram + np.diag(1e-8 * gram.diagonal() + 1e-100))
        changes = np.linalg.solve(to_slopes, coef[span].reshape(len(span), -1))
        optional = list(range(1, len(terms)))
        while optional:
            costs = np.sum(changes[optional] ** 2, axis=1) / inverse.diagonal()[optional]
            if (least := least - costs.min()) < 0:
                break
            k = optional.pop(costs.argmin())
            changes -= np.outer(inverse[k] / inverse[k, k], changes[k])
            inverse -= np.outer(inverse[k] / inverse[k, k], inverse[k])
        stay = [0, *optional]
        corners = [terms[k].low for k in stay if k < n_segments] + [terms[n_segments - 1].high]
        merged = [Term(variable, None, low, high) for low, high in pairwise(corners)]
        merged += [terms[k] for k in stay if k >= n_segments]
        return _Curve(merged, (to_slopes @ changes)[stay].reshape(-1, *coef.shape[1:]))


def _shapes(curves: list[_Curve], pairs: list[Pair]) -> _Shapes:
    """A pair brings its factors too, since its product is not centred on their means."""
    slopes, heights = [], []
    for curve in curves:
        by_class = curve.coef.reshape(len(curve.coef), -1)
        n_terms, n_scores = by_class.shape
        slopes.append(by_class if n_scores < n_terms else np.eye(n_terms))
        heights.append(np.eye(n_scores) if n_scores < n_terms else by_class)
    owners = np.repeat([curve.terms[0].variable for curve in curves], list(map(len, heights)))
    found = _Shapes(block_diag(*slopes), np.vstack(heights), np.column_stack([owners, owners]))
    terms = [term for curve in curves for term in curve.terms]
    for pair in pairs:
        factors = dict.fromkeys((f.variable, f.level) for term in pair.terms for f in term.factors)
        lines = np.zeros((len(found.slopes), len(factors)))
        lines[: len(terms)] = [[(t.variable, t.level) == each for each in factors] for t in terms]
        count = len(factors) + len(pair.terms)
        found = _Shapes(
            block_diag(np.hstack([found.slopes, lines]), np.eye(len(pair.terms))),
            np.pad(found.heights, [(0, count), (0, 0)]),
            np.vstack([found.owners, [pair.variables] * count]),
        )
    return found

"""The short model: the few variables that best reproduce the full one."""

from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np
from scipy.linalg import block_diag

from diagnostat.bayes.projection import Projector
from diagnostat.equation.equation import Equation
from diagnostat.tables.design.terms import Term

USUAL_SIZE = 8
_NEGLIGIBLE_SHARE = 0.005  # of the full index's variance
_NEGLIGIBLE_LOSS = 0.001  # per patient; it matters where the outcome is all but determined
_AFFORDABLE_SHARE = 0.055  # a short model that loses more may give way to the full one
_CLEAR_GAIN = 1.0  # in twice the log-likelihood
_BEND_SHARE = 0.002  # a bend that gives less of that variance is straightened


@dataclass(frozen=True)
class Path:
    """The order in which variables enter. A group enters at once, and counts as one."""

    steps: list[list[int]]  # the positions of the variables
    n_kept: int  # the first steps, which every size has
    left: np.ndarray  # (n_steps + 1,): twice the log-likelihood that the full model expects to gain
    negligible: float

    def size(self, wanted: int | None) -> int:
        """How many steps to take. If none are asked for, none that add nothing."""
        if wanted is None:
            wanted = min(USUAL_SIZE, max(int(np.sum(self.left > self.negligible)), 1))
        return min(max(wanted, self.n_kept), len(self.steps))

    def variables(self, size: int) -> list[int]:
        return sorted(j for step in self.steps[:size] for j in step)

    def explained(self, size: int) -> float:
        """The share of the variance of the full model's index."""
        return float(1 - self.left[size] / self.left[0]) if self.left[0] > 0 else 1.0

    def falls_short(self, size: int) -> bool:
        """Whether the evidence is clear that the full model predicts better."""
        # Large groups make the short model long too, and then less is worth giving up for it.
        affordable = _AFFORDABLE_SHARE * USUAL_SIZE / max(len(self.variables(size)), USUAL_SIZE)
        return bool(self.left[size] > max(affordable * self.left[0], _CLEAR_GAIN))


class Shortener:
    def __init__(self, projector: Projector) -> None:
        self.projector, posterior = projector, projector.posterior
        sample, self._design = posterior.sample, posterior.basis.design
        self._owners = self._design.owners
        self._bounds = np.searchsorted(self._owners, np.arange(len(self._design.variables) + 1))
        n_variables = len(self._design.variables)
        self.groups = np.arange(n_variables) if sample.groups is None else np.array(sample.groups)
        self._order = np.argsort(self.groups[self._owners], kind="stable")
        self._labels, self._starts = np.unique(
            self.groups[self._owners][self._order], return_index=True
        )
        self._kept = np.flatnonzero(np.isin(self._labels, self.groups[list(sample.keep)]))

    def path(self, coef: np.ndarray, most: int) -> Path:
        """Forward selection by least squares, among the variables' parts of the full index."""
        if not coef.any():
            return Path([], 0, np.zeros(1), 0.0)
        terms = self.projector.scaled_terms.T
        parts = np.hstack(
            [
                np.add.reduceat(terms[self._order] * each[self._order, None], self._starts)
                for each in coef.reshape(len(coef), -1).T
            ]
        )
        target = parts.sum(axis=0)
        products, lengths = parts @ target, np.einsum("ij,ij->i", parts, parts)
        tiny, left, chosen = 1e-9 * lengths + 1e-300, [target @ target], self._kept.tolist()
        loadings = np.zeros((min(max(most, len(chosen)), len(parts)), len(parts)))
        for step in range(len(loadings)):
            if step == len(chosen):
                gains = np.where(lengths > tiny, products**2 / np.maximum(lengths, tiny), -1.0)
                gains[chosen] = -1.0
                if gains.max() < 0:
                    break
                chosen.append(int(gains.argmax()))
            new, gain = chosen[step], 0.0
            if lengths[new] > tiny[new]:
                root = np.sqrt(lengths[new])
                loadings[step] = (parts @ parts[new] - loadings[:, new] @ loadings) / root
                gain = products[new] / root
                products, lengths = products - gain * loadings[step], lengths - loadings[step] ** 2
            left.append(max(left[-1] - gain**2, 0.0))
        has_terms = np.diff(self._bounds) > 0
        steps = [np.flatnonzero(has_terms & (self.groups == self._labels[k])) for k in chosen]
        return Path(
            [step.tolist() for step in steps], len(self._kept), np.array(left), self._floor(left[0])
        )

    def coef(self, coef: np.ndarray, size: int | None) -> np.ndarray:
        """Of the full model's terms, if it had these coefficients. No bend is straightened."""
        path = self.path(coef, size or USUAL_SIZE)
        spans = [self._span(j) for j in path.variables(path.size(size))]
        found = np.zeros(coef.shape)
        if not spans:
            return found
        terms, shapes = np.concatenate(spans), block_diag(*(_shapes(coef[span]) for span in spans))
        columns = self.projector.terms[:, terms] @ shapes
        found[terms] = shapes @ self.projector.project(columns, self.projector.residuals(coef))
        return found

    def equations(self, path: Path, sizes: list[int]) -> dict[int, Equation]:
        """Each variable keeps the shape of its curve, and the projection gives it a new height."""
        projector, posterior = self.projector, self.projector.posterior
        variables, residuals = path.variables(max(sizes)), projector.residuals(posterior.coef)
        least = path.negligible * _BEND_SHARE / _NEGLIGIBLE_SHARE
        curves = [self._straightened(j, least) for j in variables]
        values, found = posterior.sample.values, {}
        # A blank is filled from the other variables, so its columns differ with the size.
        has_blanks = np.isnan(values[:, variables]).any()
        shapes = [_shapes(coef) for _, coef in curves]
        owners = np.repeat(variables, [each.shape[1] for each in shapes])
        combined = block_diag(*shapes) if shapes else np.zeros((0, 0))
        design = self._design.with_terms([term for terms, _ in curves for term in terms])
        columns = design.matrix(values) @ combined
        for size in sizes:
            used, inside = (np.isin(each, path.variables(size)) for each in (owners, design.owners))
            if has_blanks:
                own = design.with_terms(list(compress(design.terms, inside)))
                columns = own.matrix(values) @ combined[inside]
            heights = projector.project(columns[projector.rows][:, used], residuals)
            intercept = projector.intercept(columns[:, used] @ heights)
            found[size] = Equation.of(design, intercept, combined[:, used] @ heights)
        return found

    def _floor(self, total: float) -> float:
        posterior = self.projector.posterior
        n_patients = posterior.weight.sum() * posterior.noise
        most = _NEGLIGIBLE_SHARE * total
        return float(np.clip(2 * _NEGLIGIBLE_LOSS * n_patients, most / 50, most))

    def _span(self, variable: int) -> np.ndarray:
        return np.arange(self._bounds[variable], self._bounds[variable + 1])

    def _straightened(self, variable: int, least: float) -> tuple[list[Term], np.ndarray]:
        """A variable's terms and coefficients, after dropping knots and blanks that add little."""
        span, coef = self._span(variable), self.projector.posterior.coef
        terms = [self._design.terms[k] for k in span]
        if len(terms) == 1 or self._design.variables[variable].levels:
            return terms, coef[span]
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
        return merged, (to_slopes @ changes)[stay].reshape(-1, *coef.shape[1:])


def _shapes(coef: np.ndarray) -> np.ndarray:
    """Columns that span a variable's curves, of which each class has one."""
    curves = coef.reshape(len(coef), -1)
    return curves if curves.shape[1] < len(curves) else np.eye(len(curves))

"""Fit a smaller model to the full model's predictions, and not to the outcomes.

Those predictions are already shrunk, so choosing among variables adds little overfitting
(Piironen, Paasiniemi and Vehtari's projection).
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from diagnostat.bayes.full import Posterior
from diagnostat.families.family import Intercept, Likelihood, with_intercept
from diagnostat.newton import Restricted, Ridged, minimise

_EVEN = 0.3  # the share of the weight that is the same for every row
_MOST_ROWS = 10_000  # predictions hold no noise, so more rows than this add nothing


class FullFit(NamedTuple):
    scaled_index: np.ndarray
    residuals: np.ndarray
    intercept: Intercept


class Pull(NamedTuple):
    """A ridge penalty toward `near`."""

    near: np.ndarray  # (n_columns, n_scores)
    strength: np.ndarray  # (n_columns, n_columns), as shares of the columns' own cross products


class Projector:
    """The rows on which models are compared, weighted by the likelihood's curvature."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior, self.family, y = posterior, posterior.sample.family, posterior.sample.y
        self.rows = _spread_rows(self.family.strata(y))
        self.y, self.terms = y[self.rows], posterior.basis.matrix[self.rows]
        curvature = self.family.curvature(y, posterior.scores).reshape(len(y), -1).mean(axis=1)
        # Patients whose outcome is all but sure still need to be told so.
        curvature = (1 - _EVEN) * curvature[self.rows] + _EVEN * curvature.mean()
        self.weight = curvature * posterior.weight.sum() / len(curvature)

    def scaled(self, columns: np.ndarray) -> np.ndarray:
        """Columns whose least squares, with no intercept, are the weighted ones with one."""
        centred = columns - self.weight @ columns / self.weight.sum()
        return (centred.T * np.sqrt(self.weight)).T

    @cached_property
    def scaled_terms(self) -> np.ndarray:
        return self.scaled(self.terms)

    def target(self, coef: np.ndarray) -> FullFit:
        """The full model, if it had these coefficients."""
        index = self.terms @ coef
        scores = with_intercept(intercept := self.family.intercept(self.y, index), index)
        return FullFit(self.scaled(index), self.family.residuals(self.y, scores), intercept)

    def project(self, columns: np.ndarray, target: FullFit, pull: Pull | None = None) -> np.ndarray:
        """The coefficients that come closest, in Kullback-Leibler divergence, to the full model.

        A `pull` settles their proportions, and then only their common scale is left to fit.
        """
        shape, width = self.family.index_shape, int(np.prod(self.family.index_shape))
        columns, scaled = columns - columns.mean(axis=0), self.scaled(columns)
        gram, per_row = scaled.T @ scaled, len(columns) / self.posterior.weight.sum()
        near, held = pull or Pull(np.zeros((len(gram), width)), np.zeros(gram.shape))
        penalty = held * gram + np.diag(1e-6 * gram.diagonal() + 1e-300)
        # Least squares give a start from which Newton's method needs few steps.
        products = scaled.T @ target.scaled_index.reshape(len(scaled), -1) + penalty @ near
        guess = np.linalg.solve(gram + penalty, products)
        likelihood = self.family.likelihood(columns, self.y)
        n_free, tolerance = likelihood.n_intercepts, 1e-2 * self.posterior.noise
        # A ridge around `near` is one around 0, and a tilt.
        tilt = (columns.T @ target.residuals).reshape(near.shape) - per_row * penalty @ near
        ridge = np.pad(np.kron(per_row * penalty, np.eye(width)), (n_free, 0))
        pulled = Ridged(_Tilted(likelihood, tilt), ridge)
        start = np.append(np.ravel(target.intercept)[:n_free], guess)
        found = minimise(pulled, start, tolerance=tolerance).parameters
        coef = found[n_free:].reshape(-1, *shape)
        if pull is None or not coef.any():
            return coef
        return coef * self._scale(columns @ coef, target, found[:n_free])

    def _scale(self, index: np.ndarray, target: FullFit, intercepts: np.ndarray) -> float:
        """The multiple of this index that comes closest to the full model."""
        columns, n_free = index.reshape(len(index), -1), len(intercepts)
        likelihood, width = self.family.likelihood(columns, self.y), columns.shape[1]
        tilted = _Tilted(likelihood, columns.T @ target.residuals)
        origin = np.append(intercepts, np.eye(width))
        directions = np.eye(len(origin), n_free + 1)
        directions[n_free:, n_free] = origin[n_free:]
        fit = minimise(Restricted(tilted, origin, directions), tolerance=0.1 * self.posterior.noise)
        return 1 + float(fit.parameters[-1])

    def intercept(self, index: np.ndarray) -> Intercept:
        """Given every training row's index."""
        centre = index.mean(axis=0)
        return self.family.intercept(self.posterior.sample.y, index - centre) - centre


class _Tilted:
    """A loss, less its tangent at the full model. The outcomes cancel, leaving the divergence."""

    def __init__(self, likelihood: Likelihood, tilt: np.ndarray) -> None:
        self._likelihood, self.start = likelihood, likelihood.start
        self._tilt = np.append(np.zeros(likelihood.n_intercepts), tilt)

    def loss(self, parameters: np.ndarray) -> float:
        return self._likelihood.loss(parameters) + float(self._tilt @ parameters)

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradient, hessian = self._likelihood.derivatives(parameters)
        return gradient + self._tilt, hessian


def _spread_rows(strata: np.ndarray) -> np.ndarray | slice:
    """A sample in which every stratum has its share, and at least one row."""
    if len(strata) <= _MOST_ROWS:
        return slice(None)
    rng, share = np.random.default_rng(0), _MOST_ROWS / len(strata)
    members = [np.flatnonzero(strata == each) for each in np.unique(strata)]
    drawn = [rng.choice(rows, int(np.ceil(share * len(rows))), replace=False) for rows in members]
    return np.sort(np.concatenate(drawn))

"""Fit a smaller model to the full model's predictions, and not to the outcomes.

Those predictions are already shrunk, so choosing among variables adds little overfitting
(Piironen, Paasiniemi and Vehtari's projection).
"""

from functools import cached_property

import numpy as np

from diagnostat.bayes.full import Posterior
from diagnostat.families.family import Intercept, Likelihood, with_intercept
from diagnostat.newton import minimise

_MOST_ROWS = 10_000  # predictions hold no noise, so more rows than this add nothing


class Projector:
    """The rows on which models are compared, weighted by the likelihood's curvature."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior, self.family, y = posterior, posterior.sample.family, posterior.sample.y
        self.rows = _spread_rows(self.family.strata(y))
        self.y, self.terms = y[self.rows], posterior.basis.matrix[self.rows]
        curvature = self.family.curvature(y, posterior.scores).reshape(len(y), -1).mean(axis=1)
        # Patients whose outcome is all but sure still need to be told so.
        curvature = curvature[self.rows] + curvature.mean() / 20
        self.weight = curvature * posterior.weight.sum() / len(curvature)

    def scaled(self, columns: np.ndarray) -> np.ndarray:
        """Columns whose least squares, with no intercept, are the weighted ones with one."""
        centred = columns - self.weight @ columns / self.weight.sum()
        return (centred.T * np.sqrt(self.weight)).T

    @cached_property
    def scaled_terms(self) -> np.ndarray:
        return self.scaled(self.terms)

    def residuals(self, coef: np.ndarray) -> np.ndarray:
        """Of the full model with these coefficients, as `project` needs them."""
        index = self.terms @ coef
        scores = with_intercept(self.family.intercept(self.y, index), index)
        return self.family.residuals(self.y, scores)

    def project(self, columns: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """The coefficients that come closest, in Kullback-Leibler divergence, to the full model."""
        if not columns.shape[1]:
            return np.zeros((0, *self.family.index_shape))
        columns = columns - columns.mean(axis=0)
        likelihood = self.family.likelihood(columns, self.y)
        start, n_free = likelihood.start(), likelihood.n_intercepts
        tilt = np.append(np.zeros(n_free), columns.T @ residuals)
        ridge = np.repeat(np.mean(columns**2, axis=0), (len(start) - n_free) // columns.shape[1])
        precision = np.append(np.zeros(n_free), 1e-6 * ridge + 1e-300)
        tolerance = 1e-3 * self.posterior.noise
        found = minimise(_Tilted(likelihood, tilt), start, precision, tolerance=tolerance)
        return found.parameters[n_free:].reshape(-1, *self.family.index_shape)

    def intercept(self, index: np.ndarray) -> Intercept:
        """Given every training row's index."""
        centre = index.mean(axis=0)
        return self.family.intercept(self.posterior.sample.y, index - centre) - centre


class _Tilted:
    """A loss, less its tangent at the full model. The outcomes cancel, leaving the divergence."""

    def __init__(self, likelihood: Likelihood, tilt: np.ndarray) -> None:
        self._likelihood, self._tilt, self.start = likelihood, tilt, likelihood.start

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

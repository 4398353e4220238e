"""One fit to one complete matrix, with its covariance."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from diagnostat.errors import DataError
from diagnostat.families.family import Likelihood
from diagnostat.linear.unpenalized import likelihood as logistic
from diagnostat.linear.unpenalized.aliasing import TOLERANCE, OrthonormalBasis, orthonormal_basis
from diagnostat.linear.unpenalized.fit import WEAK_RIDGE, maximise_in_basis, parameter_map
from diagnostat.linear.unpenalized.logistic import (
    FIRTH,
    MAXIMUM_LIKELIHOOD,
    fit_in_basis,
    require_residual_freedom,
)
from diagnostat.newton import Restricted, minimise
from diagnostat.regression.clustering import ClusteredFit
from diagnostat.regression.conditional import group_means
from diagnostat.regression.response import Response

LEAST_SQUARES = "least squares"


class Point(NamedTuple):
    coef: np.ndarray
    value: float


@dataclass(frozen=True)
class Surface:
    """Any family's log-likelihood, less a ridge, with the methods of the logistic one."""

    likelihood: Likelihood
    precision: np.ndarray  # (k, k)

    def start(self) -> np.ndarray:
        return self.likelihood.start()

    def loss(self, parameters: np.ndarray) -> float:
        return self.likelihood.loss(parameters) + parameters @ self.precision @ parameters / 2

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradient, hessian = self.likelihood.derivatives(parameters)
        return gradient + self.precision @ parameters, hessian + self.precision

    def at(self, coef: np.ndarray) -> Point:
        return Point(coef, -self.loss(coef))

    def maximise(
        self, start: np.ndarray, directions: np.ndarray, max_steps: int
    ) -> tuple[Point, bool]:
        along = Restricted(self, start, directions)
        found = minimise(along, max_steps=max_steps)
        return Point(along.unrestricted(found.parameters), -found.objective), found.converged


class Peak(NamedTuple):
    """A fit in an orthonormal basis."""

    method: str
    coef: np.ndarray
    bread: np.ndarray  # the inverse of the information
    loss: float  # the negative log-likelihood; for least squares, half the sum of squares
    surface: Surface | logistic.Likelihood | None = None  # what a profile climbs
    separating: tuple[int, ...] = ()
    residuals: np.ndarray | None = None  # of least squares


@dataclass(frozen=True)
class Fit:
    """Of k parameters, ordered as `Response` says, on r independent columns."""

    kept: np.ndarray  # (r,), positions of those columns in the matrix
    aliased: dict[int, tuple[int, ...]]
    coef: np.ndarray  # (k,)
    covariance: np.ndarray  # (k, k); cluster-robust if patients repeat
    independent: np.ndarray  # (k, k), the covariance if they did not
    df: float  # of t and F tests; infinite where the normal distribution serves
    dispersion: float  # the residual variance of least squares; otherwise 1
    spreads: np.ndarray  # (r,), the columns' standard deviations
    inverse_factor: np.ndarray  # (r, r); times its transpose, the inverse correlations
    peak: Peak
    to_original: np.ndarray  # (k, k), from the coefficients of `peak`
    design_effect: np.ndarray  # (k,), what clustering divides a likelihood ratio by
    on_few_patients: tuple[int, ...] = ()  # parameters whose robust variance has a floor

    @property
    def is_penalised(self) -> bool:
        return self.peak.method in (FIRTH, WEAK_RIDGE)


def within_sets(X: np.ndarray, sets: np.ndarray | None) -> np.ndarray:
    """Only differences within a matched set count, so what was matched on becomes constant."""
    if sets is None:
        return X
    differences = X - X[np.unique(sets, return_index=True)[1]][sets]  # exactly 0 where matched
    return differences - group_means(differences, sets)


def fit_matrix(
    X: np.ndarray,
    response: Response,
    penalise: bool = False,
    start: np.ndarray | None = None,
    search: bool = True,
) -> Fit:
    """A fit that has no maximum is penalised unasked.

    `start` is a guess at Firth's peak. Without `search`, his fit names no separating columns.
    """
    basis = orthonormal_basis(within_sets(X, response.sets))
    spreads = basis.scales if response.sets is None else X.std(axis=0)
    peak, df, dispersion = _peak(X, basis, response, penalise, start, search), np.inf, 1.0
    if peak.method == LEAST_SQUARES:
        df = len(X) - basis.rank
        dispersion = 2 * peak.loss / df
    to_columns = basis.to_original[np.append(0, 1 + basis.kept)]
    to_original = parameter_map(to_columns, len(response.intercepts), len(response.classes))
    covariance = to_original @ peak.bread @ to_original.T * dispersion
    fit = Fit(
        kept=basis.kept,
        aliased=basis.aliased,
        coef=to_original @ peak.coef,
        covariance=covariance,
        independent=covariance,
        df=df,
        dispersion=dispersion,
        spreads=spreads[basis.kept] * np.sqrt(len(X) / (len(X) - 1)),
        inverse_factor=to_columns[1:, 1:] * basis.scales[basis.kept, None],
        peak=peak,
        to_original=to_original,
        design_effect=np.ones(len(covariance)),
    )
    if response.patients is None or not fit.coef.size:
        return fit
    return _clustered(fit, basis.matrix, to_columns, response)


def with_penalised_curvature(fit: Fit) -> Fit:
    """Firth's covariance from the curvature of his penalised likelihood, not the plain one's.

    With few rows per column the two differ, and only this one's intervals are near the profile's.
    """
    if fit.peak.method != FIRTH or not isinstance(surface := fit.peak.surface, logistic.Likelihood):
        return fit
    _, curvature, excess = surface.slopes(surface.at(fit.peak.coef))
    bread = np.linalg.inv(curvature - excess)
    if np.linalg.eigvalsh(bread)[0] <= 0:
        return fit
    independent = fit.to_original @ bread @ fit.to_original.T
    widened = independent * np.sqrt(np.outer(fit.design_effect, fit.design_effect))
    return replace(fit, covariance=widened, independent=independent)


def _peak(
    X: np.ndarray,
    basis: OrthonormalBasis,
    response: Response,
    penalise: bool,
    start: np.ndarray | None,
    search: bool,
) -> Peak:
    y = response.y
    if response.kind == "binomial":
        surface, point, separating = fit_in_basis(
            X, basis, y, None, penalise, start, None if search else ()
        )
        bread, loss = (
            np.linalg.inv(surface.information(point)),
            np.logaddexp(0, -point.margins).sum(),
        )
        method = FIRTH if surface.firth else MAXIMUM_LIKELIHOOD
        return Peak(method, point.coef, bread, loss, surface, separating)
    require_residual_freedom(X, y if y.ndim == 1 else y[:, 0], basis)
    if response.kind == "gaussian":
        return _least_squares(basis, y)
    found = maximise_in_basis(response.likelihood, X, basis, penalise)
    loss, ridged = (
        found.likelihood.loss(found.parameters),
        Surface(found.likelihood, found.precision),
    )
    return Peak(found.method, found.parameters, found.covariance, loss, ridged, found.separating)


def _least_squares(basis: OrthonormalBasis, y: np.ndarray) -> Peak:
    bread = np.linalg.inv(basis.matrix.T @ basis.matrix)  # the identity over n, but for rounding
    centred = y - y.mean()
    coef = bread @ (centred @ basis.matrix)
    residuals = centred - basis.matrix @ coef
    if residuals.std() <= TOLERANCE * centred.std():
        raise DataError(
            "The predictors give the outcome exactly, so there is no error to estimate. Exclude "
            "the columns that it was computed from."
        )
    coef[0] += y.mean()
    return Peak(LEAST_SQUARES, coef, bread, residuals @ residuals / 2, residuals=residuals)


def _clustered(fit: Fit, matrix: np.ndarray, to_columns: np.ndarray, response: Response) -> Fit:
    assert response.patients is not None
    gradients = response.likelihood(matrix[:, 1:]).row_gradients(fit.peak.coef)
    count, moves = len(response.intercepts), (fit.to_original @ fit.peak.bread).T
    residuals = gradients[:, :count] if count else response.as_columns
    if isinstance(fit.peak.surface, logistic.Likelihood):
        spreads = np.sqrt(fit.peak.surface.at(fit.peak.coef).variance)[:, None]
        influence = matrix @ moves * spreads
    else:  # as if every row were equally informative
        spreads = np.broadcast_to(residuals.std(axis=0), residuals.shape)
        owners = [max(response.column_of(at) + 1, 0) for at in range(len(moves))]
        influence = matrix @ to_columns[owners].T
    clustered = ClusteredFit(
        response.patients,
        response.sets,
        fit.covariance,
        gradients @ moves,
        influence,
        residuals,
        spreads,
    )
    fit = replace(fit, df=clustered.count - 1)
    if fit.is_penalised:
        effects = clustered.design_effects(response.as_columns)
        widened = fit.covariance * np.sqrt(np.outer(effects, effects))
        return replace(fit, covariance=widened, design_effect=effects)
    covariance, few = clustered.robust_covariance()
    return replace(fit, covariance=covariance, on_few_patients=tuple(few.tolist()))

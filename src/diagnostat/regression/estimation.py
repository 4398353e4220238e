"""The covariance of one fit to one complete matrix."""

from dataclasses import dataclass, replace

import numpy as np

from diagnostat.errors import DataError
from diagnostat.families.conditional import group_means
from diagnostat.linear.unpenalized.aliasing import TOLERANCE, orthonormal_basis
from diagnostat.linear.unpenalized.fit import WEAK_RIDGE, Peak, find_peak
from diagnostat.linear.unpenalized.likelihood import LogisticLikelihood
from diagnostat.linear.unpenalized.logistic import FIRTH
from diagnostat.linear.unpenalized.response import Response
from diagnostat.regression.clustering import ClusteredFit

LEAST_SQUARES = "least squares"


@dataclass(frozen=True)
class MatrixFit:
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
) -> MatrixFit:
    """The peak that `find_peak` gives, on the original columns."""
    basis = orthonormal_basis(within_sets(X, response.sets))
    spreads = basis.scales if response.sets is None else X.std(axis=0)
    peak, df, dispersion = find_peak(X, basis, response, penalise, start, search), np.inf, 1.0
    if peak.residuals is not None:
        if peak.residuals.std() <= TOLERANCE * response.y.std():
            raise DataError(
                "The predictors give the outcome exactly, so there is no error to estimate. "
                "Exclude the columns that it was computed from."
            )
        peak, df = peak._replace(method=LEAST_SQUARES), len(X) - basis.rank
        dispersion = 2 * peak.loss / df
    to_columns = basis.to_original[np.append(0, 1 + basis.kept)]
    to_original = response.parameter_map(to_columns)
    covariance = to_original @ peak.bread @ to_original.T * dispersion
    fit = MatrixFit(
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


def with_penalised_curvature(fit: MatrixFit) -> MatrixFit:
    """Firth's covariance from the curvature of his penalised likelihood, not the plain one's.

    With few rows per column the two differ, and only this one's intervals are near the profile's.
    """
    if fit.peak.method != FIRTH or not isinstance(surface := fit.peak.surface, LogisticLikelihood):
        return fit
    _, curvature, excess = surface.slopes(fit.peak.coef)
    bread = np.linalg.inv(curvature - excess)
    if np.linalg.eigvalsh(bread)[0] <= 0:
        return fit
    independent = fit.to_original @ bread @ fit.to_original.T
    widened = independent * np.sqrt(np.outer(fit.design_effect, fit.design_effect))
    return replace(fit, covariance=widened, independent=independent)


def _clustered(
    fit: MatrixFit, matrix: np.ndarray, to_columns: np.ndarray, response: Response
) -> MatrixFit:
    assert response.patients is not None
    gradients = response.likelihood(matrix[:, 1:]).row_gradients(fit.peak.coef)
    count, moves = len(response.intercepts), (fit.to_original @ fit.peak.bread).T
    residuals = gradients[:, :count] if count else response.as_columns
    if isinstance(fit.peak.surface, LogisticLikelihood):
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

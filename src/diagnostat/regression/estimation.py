"""One linear or logistic fit to one complete matrix, with its covariance."""

from dataclasses import dataclass

import numpy as np

from diagnostat.errors import DataError
from diagnostat.linear.unpenalized.aliasing import TOLERANCE, Basis, orthonormal_basis
from diagnostat.linear.unpenalized.likelihood import Likelihood, Point
from diagnostat.linear.unpenalized.logistic import fit_in_basis, require_residual_freedom
from diagnostat.regression.clustering import ClusteredFit


@dataclass(frozen=True)
class Response:
    y: np.ndarray
    binary: bool
    patients: np.ndarray | None  # numbered from 0 without gaps; None if no patient repeats

    @property
    def n_patients(self) -> int:
        return len(self.y) if self.patients is None else int(self.patients.max()) + 1


@dataclass(frozen=True)
class Fit:
    """Arrays of length k hold the intercept and then the independent columns."""

    kept: np.ndarray  # (k - 1,), positions of those columns in the matrix
    aliased: dict[int, tuple[int, ...]]
    coef: np.ndarray  # (k,)
    covariance: np.ndarray  # (k, k); cluster-robust if patients repeat
    df: float  # of t and F tests; infinite where the normal distribution serves
    r_squared: float  # McFadden's for a binary outcome
    spreads: np.ndarray  # (k - 1,), the columns' standard deviations
    inverse_factor: np.ndarray  # (k - 1, k - 1); times its transpose, the inverse correlations
    to_original: np.ndarray  # (k, k), from the coefficients of `point`
    design_effect: np.ndarray  # (k,), what clustering divides a likelihood ratio by
    on_few_patients: np.ndarray  # positions among the k whose robust variance has a floor
    firth: bool = False
    separating: tuple[int, ...] = ()
    likelihood: Likelihood | None = None
    point: Point | None = None


def fit_matrix(
    X: np.ndarray, response: Response, firth: bool = False, start: np.ndarray | None = None
) -> Fit:
    basis = orthonormal_basis(X)
    y, (n_rows, rank) = response.y, basis.matrix.shape
    likelihood, point, separating = None, None, tuple[int, ...]()
    if response.binary:
        likelihood, point, separating = fit_in_basis(X, basis, y, None, firth, start)
        firth, coef, df = likelihood.firth, point.coef, np.inf
        residuals = likelihood.signs * point.misfit
        covariance = bread = np.linalg.inv(likelihood.information(point))
        log_loss = np.logaddexp(0.0, -point.margins).mean()
        r_squared = 1 + log_loss / sum(share * np.log(share) for share in (y.mean(), 1 - y.mean()))
    else:
        require_residual_freedom(X, y, basis)
        coef, residuals, bread = _least_squares(basis, y)
        df = n_rows - rank
        covariance = bread * (residuals @ residuals / df)
        r_squared = 1 - np.mean(residuals**2) / y.var()
    to_original = basis.to_original[np.append(0, 1 + basis.kept)]
    covariance = to_original @ covariance @ to_original.T
    design_effect, on_few_patients = np.ones(rank), np.empty(0, dtype=np.intp)
    if response.patients is not None:
        variances = np.full(n_rows, residuals @ residuals / df) if point is None else point.variance
        influence = (to_original @ bread @ basis.matrix.T).T
        clustered = ClusteredFit(response.patients, influence, residuals, np.sqrt(variances))
        df = response.n_patients - 1
        if firth:
            design_effect = clustered.design_effects(y)
            covariance = covariance * np.sqrt(np.outer(design_effect, design_effect))
        else:
            covariance, on_few_patients = clustered.robust_covariance()
    scales = basis.scales[basis.kept]
    return Fit(
        kept=basis.kept,
        aliased=basis.aliased,
        coef=to_original @ coef,
        covariance=covariance,
        df=df,
        r_squared=float(r_squared),
        spreads=scales * np.sqrt(n_rows / (n_rows - 1)),
        inverse_factor=to_original[1:, 1:] * scales[:, None],
        to_original=to_original,
        design_effect=design_effect,
        on_few_patients=on_few_patients,
        firth=firth,
        separating=separating,
        likelihood=likelihood,
        point=point,
    )


def _least_squares(basis: Basis, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Coefficients, residuals and the inverse Gram matrix."""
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
    return coef, residuals, bread

"""A linear model of any family by maximum likelihood, made finite where no maximum exists."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diagnostat.errors import DataError
from diagnostat.families.family import Family, Intercept, Likelihood, with_intercept
from diagnostat.linear.unpenalized.aliasing import OrthonormalBasis, is_saturated, orthonormal_basis
from diagnostat.linear.unpenalized.likelihood import LogisticLikelihood
from diagnostat.linear.unpenalized.logistic import FIRTH, MAXIMUM_LIKELIHOOD, maximise_logistic
from diagnostat.linear.unpenalized.response import Response
from diagnostat.newton import Ridged, minimise

WEAK_RIDGE = "weak ridge"
PRIOR_SD = 2.5  # of a coefficient per standard deviation, or between a column's two values
_UNBOUNDED = 1e6  # a variance this large, on such a scale, is that of an infinite coefficient


@dataclass(frozen=True)
class UnpenalizedFit:
    """Coefficients are 0 for an aliased column, and for the first diagnosis."""

    intercept: Intercept  # of the family's shape
    coef: np.ndarray  # (n_columns, *index_shape), per original unit
    aliased: dict[int, tuple[int, ...]]  # as `aliased_columns` gives them
    method: str  # MAXIMUM_LIKELIHOOD; or FIRTH or WEAK_RIDGE, if there is no maximum
    separating: tuple[int, ...]  # the columns to blame for that

    def scores(self, X: np.ndarray) -> np.ndarray:
        return with_intercept(self.intercept, X @ self.coef)


class Peak(NamedTuple):
    """A fit in an orthonormal basis. Its parameters are ordered as `Response` says."""

    method: str
    coef: np.ndarray
    bread: np.ndarray  # the inverse of the information
    loss: float  # the negative log-likelihood; for least squares, half the sum of squares
    surface: Ridged | LogisticLikelihood | None = None  # what was minimised, for a profile
    separating: tuple[int, ...] = ()
    residuals: np.ndarray | None = None  # of least squares


def fit_unpenalized(family: Family, X: np.ndarray, y: np.ndarray) -> UnpenalizedFit:
    """The peak, as a model that predicts. `X` has no intercept column.

    >>> from diagnostat.families.outcome import Outcome
    >>> from diagnostat.families.registry import family_of
    >>> X, y = np.array([[0.0], [1], [2], [3]]), np.array([1.0, 3, 4, 8])
    >>> fit_unpenalized(family_of(Outcome("y")), X, y).coef.round(1)
    array([2.2])
    """
    response, basis = Response(family.outcome, y), orthonormal_basis(X)
    peak = find_peak(X, basis, response)
    intercept, coef = response.split(response.parameter_map(basis.to_original) @ peak.coef)
    if family.facts.has_baseline:
        intercept = family.intercept(y, X @ coef)
    return UnpenalizedFit(intercept, coef, basis.aliased, peak.method, peak.separating)


def find_peak(
    X: np.ndarray,
    basis: OrthonormalBasis,
    response: Response,
    penalise: bool = False,
    start: np.ndarray | None = None,
    search: bool = True,
) -> Peak:
    """A likelihood that has no maximum is penalised unasked.

    `start` is a guess at the peak, penalised or not as asked. Without `search`, Firth's fit
    names no separating columns.
    """
    y = response.y
    if is_saturated(X, y if y.ndim == 1 else y[:, 0], basis.aliased):
        raise DataError(
            "{terms} terms and an intercept fit any outcome of {rows} rows exactly. Use fewer "
            "predictors or a penalised model.",
            terms=X.shape[1],
            rows=len(X),
        )
    if response.facts.is_amount:
        return _least_squares(basis, y, response.weights)
    if "firth" in response.facts.supports:
        surface, coef, separating = maximise_logistic(X, basis, y, penalise, start, search)
        bread = np.linalg.inv(surface.information(coef))
        loss = surface.unpenalised_loss(coef)
        method = FIRTH if surface.firth else MAXIMUM_LIKELIHOOD
        return Peak(method, coef, bread, loss, surface, separating)
    likelihood = response.likelihood(basis.matrix[:, 1:])
    if not penalise:
        fit = minimise(
            likelihood, start, tolerance=0, settled=lambda s: abs(s).max() < 1e-8, max_steps=40
        )
        if not fit.converged and start is not None:
            return find_peak(X, basis, response)
        if fit.converged and (bread := fit.covariance()).diagonal().max(initial=0) < _UNBOUNDED:
            plain = Ridged(likelihood, np.zeros(bread.shape))
            return Peak(MAXIMUM_LIKELIHOOD, fit.parameters, bread, fit.objective, plain)
    return _with_ridge(X, basis, response, likelihood)


def _least_squares(basis: OrthonormalBasis, y: np.ndarray, weights: np.ndarray | None) -> Peak:
    centred = y - y.mean()
    if weights is None:
        bread, coef, residuals = np.eye(basis.rank) / len(y), np.zeros(basis.rank), centred
        for _ in range(2):  # the second pass removes the first's rounding error
            coef += basis.products(residuals) / len(y)
            residuals = centred - basis.scores(coef)
    else:
        weighted = basis.matrix * weights[:, None]
        bread = np.linalg.inv(weighted.T @ basis.matrix)
        coef = bread @ (centred @ weighted)
        residuals = centred - basis.matrix @ coef
    coef[0] += y.mean()
    squares = residuals @ (residuals if weights is None else residuals * weights)
    return Peak(MAXIMUM_LIKELIHOOD, coef, bread, squares / 2, residuals=residuals)


def _with_ridge(
    X: np.ndarray, basis: OrthonormalBasis, response: Response, likelihood: Likelihood
) -> Peak:
    count, size = likelihood.n_intercepts, len(likelihood.start())
    kept = X[:, basis.kept]
    low, high = kept.min(axis=0), kept.max(axis=0)
    two_valued = np.all((kept == low) | (kept == high), axis=0)
    scaled = (kept - kept.mean(axis=0)) / np.where(two_valued, high - low, kept.std(axis=0))
    on_scaled, is_coef = response.likelihood(scaled), np.arange(size) >= count
    fit = minimise(on_scaled, precision=is_coef / PRIOR_SD**2, tolerance=1e-14)
    if not fit.converged:
        raise DataError("The fit did not converge. Use fewer predictors or a penalised model.")
    loose = minimise(on_scaled, fit.parameters, is_coef / _UNBOUNDED**1.5)
    separating = basis.kept
    if loose.converged and len(separating):
        variances = loose.covariance().diagonal()[count:].reshape(len(separating), -1)
        separating = separating[variances.max(axis=1) > _UNBOUNDED / 100]
    to_basis, rotation = np.eye(size), basis.matrix[:, 1:].T @ scaled / len(X)
    to_basis[count:, count:] = np.kron(rotation, np.eye(len(response.classes)))
    root = np.linalg.inv(to_basis)[count:] / PRIOR_SD
    coef, bread = to_basis @ fit.parameters, to_basis @ fit.covariance() @ to_basis.T
    ridged = Ridged(likelihood, root.T @ root)
    return Peak(WEAK_RIDGE, coef, bread, likelihood.loss(coef), ridged, tuple(separating.tolist()))

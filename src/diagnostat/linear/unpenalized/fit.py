"""A linear model of any family by maximum likelihood, made finite where no maximum exists."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diagnostat.errors import DataError
from diagnostat.families.family import Family, Intercept, Likelihood, with_intercept
from diagnostat.families.multinomial import Multinomial, MultinomialLikelihood
from diagnostat.families.risk_sets import RiskSets
from diagnostat.linear.unpenalized.aliasing import OrthonormalBasis, orthonormal_basis
from diagnostat.linear.unpenalized.logistic import (
    FIRTH,
    MAXIMUM_LIKELIHOOD,
    fit_in_basis,
    require_residual_freedom,
)
from diagnostat.newton import Optimum, minimise

WEAK_RIDGE = "weak ridge"
PRIOR_SD = 2.5  # of a coefficient per standard deviation, or between a column's two values
_UNBOUNDED = 1e6  # a variance this large, on such a scale, is that of an infinite coefficient


@dataclass(frozen=True)
class UnpenalizedFit:
    """Coefficients and variances are 0 for an aliased column, and for the first diagnosis."""

    intercept: Intercept  # of the family's shape
    coef: np.ndarray  # (n_columns, *index_shape), per original unit
    covariance: np.ndarray  # of the parameters of `family.likelihood`: for Cox, `coef` alone
    loss: float  # the negative log-likelihood, without any penalty
    aliased: dict[int, tuple[int, ...]]  # as `aliased_columns` gives them
    method: str  # MAXIMUM_LIKELIHOOD; or FIRTH (binomial) or WEAK_RIDGE, if there is no maximum
    separating: tuple[int, ...]  # the columns to blame for that

    def scores(self, X: np.ndarray) -> np.ndarray:
        return with_intercept(self.intercept, X @ self.coef)


class Maximum(NamedTuple):
    """All in an orthonormal basis."""

    likelihood: Likelihood
    parameters: np.ndarray
    covariance: np.ndarray
    precision: np.ndarray  # of the ridge; zeros if there is none
    method: str = MAXIMUM_LIKELIHOOD
    separating: tuple[int, ...] = ()


def fit_unpenalized(
    family: Family, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
) -> UnpenalizedFit:
    """`X` has no intercept column. A row of weight 2 counts as two rows.

    >>> from diagnostat.families.registry import family_of
    >>> from diagnostat.tables.outcome import Outcome
    >>> X, y = np.array([[0.0], [1], [2], [3]]), np.array([1.0, 3, 4, 8])
    >>> fit_unpenalized(family_of(Outcome("y")), X, y).coef.round(1)
    array([2.2])
    """
    if weight is not None:
        X, y, weight = X[weight > 0], y[weight > 0], weight[weight > 0]
    basis = orthonormal_basis(X)
    likelihood = unique_likelihood(family, basis.matrix[:, 1:], y, weight)
    if family.name == "binomial":
        logistic, point, separating = fit_in_basis(X, basis, y, weight)
        parameters, covariance = point.coef, np.linalg.inv(logistic.information(point))
        method = FIRTH if logistic.firth else MAXIMUM_LIKELIHOOD
    else:
        require_residual_freedom(X, y if y.ndim == 1 else y[:, 0], basis, weight)
        if family.name == "gaussian":
            exact = minimise(likelihood, tolerance=np.inf)  # the first step is exact
            found = Maximum(likelihood, exact.parameters, exact.covariance(), np.zeros(()))
        else:
            found = maximise_in_basis(lambda Z: unique_likelihood(family, Z, y, weight), X, basis)
        _, parameters, covariance, _, method, separating = found
    loss = likelihood.loss(parameters)
    if family.name == "gaussian":
        freedom = (len(y) if weight is None else weight.sum()) - basis.rank
        covariance = covariance * (2 * loss / freedom if freedom > 0 else np.nan)
    width = likelihood.n_intercepts if family.index_shape else 1
    back = parameter_map(basis.to_original, likelihood.n_intercepts, width)
    if family.index_shape:  # the first class's parameters are 0
        back = np.insert(back, np.arange(0, len(back), width), 0.0, axis=0)
    parameters, covariance = back @ parameters, back @ covariance @ back.T
    count = len(parameters) - X.shape[1] * int(np.prod(family.index_shape))
    coef = parameters[count:].reshape(X.shape[1], *family.index_shape)
    intercept: Intercept = parameters[:count] if family.shape else float(parameters[0])
    if family.name == "cox":
        intercept = RiskSets(y, weight).log_baseline(X @ coef, family.outcome.horizons)
    return UnpenalizedFit(intercept, coef, covariance, loss, basis.aliased, method, separating)


def unique_likelihood(
    family: Family, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
) -> Likelihood:
    """The family's likelihood, but with the first of several diagnoses as the reference."""
    if isinstance(family, Multinomial):
        return MultinomialLikelihood(X, family.targets(y), weight, reference=0)
    return family.likelihood(X, y, weight)


def parameter_map(to_columns: np.ndarray, n_intercepts: int, width: int) -> np.ndarray:
    """From a likelihood's parameters in a basis to those on the original columns.

    Each column has `width` coefficients. Unless that is 1, there are as many intercepts.
    """
    if width > 1:
        return np.kron(to_columns, np.eye(width))
    shifts = np.tile(to_columns[0, 1:], (n_intercepts, 1))
    unmoved = np.zeros((len(to_columns) - 1, n_intercepts))
    return np.block([[np.eye(n_intercepts), shifts], [unmoved, to_columns[1:, 1:]]])


def maximise_in_basis(
    build: Callable[[np.ndarray], Likelihood],
    X: np.ndarray,
    basis: OrthonormalBasis,
    ridge: bool = False,
) -> Maximum:
    """`build` gives the likelihood of any columns. With no maximum, it gets a ridge unasked."""
    likelihood = build(basis.matrix[:, 1:])
    count, size = likelihood.n_intercepts, len(likelihood.start())
    if not ridge:
        fit = minimise(likelihood, tolerance=0, settled=lambda s: abs(s).max() < 1e-8, max_steps=40)
        if (
            fit.converged
            and (covariance := fit.covariance()).diagonal().max(initial=0) < _UNBOUNDED
        ):
            return Maximum(likelihood, fit.parameters, covariance, np.zeros((size, size)))
    kept = X[:, basis.kept]
    low, high = kept.min(axis=0), kept.max(axis=0)
    two_valued = np.all((kept == low) | (kept == high), axis=0)
    scaled = (kept - kept.mean(axis=0)) / np.where(two_valued, high - low, kept.std(axis=0))
    on_scaled, is_coef = build(scaled), np.arange(size) >= count
    fit = _converged(minimise(on_scaled, precision=is_coef / PRIOR_SD**2, tolerance=1e-14))
    loose = minimise(on_scaled, fit.parameters, is_coef / _UNBOUNDED**1.5)
    separating = basis.kept
    if loose.converged and len(separating):
        variances = loose.covariance().diagonal()[count:].reshape(len(separating), -1)
        separating = separating[variances.max(axis=1) > _UNBOUNDED / 100]
    to_basis, rotation = np.eye(size), basis.matrix[:, 1:].T @ scaled / len(X)
    to_basis[count:, count:] = np.kron(rotation, np.eye((size - count) // max(len(rotation), 1)))
    root = np.linalg.inv(to_basis)[count:] / PRIOR_SD
    return Maximum(
        likelihood,
        to_basis @ fit.parameters,
        to_basis @ fit.covariance() @ to_basis.T,
        root.T @ root,
        WEAK_RIDGE,
        tuple(separating.tolist()),
    )


def _converged(fit: Optimum) -> Optimum:
    if not fit.converged:
        raise DataError("The fit did not converge. Use fewer predictors or a penalised model.")
    return fit

"""The covariance of one fit to one complete matrix."""

from dataclasses import dataclass, replace

import numpy as np

from diagnostat.errors import DataError
from diagnostat.families.conditional import group_means
from diagnostat.linear.unpenalized.aliasing import TOLERANCE, OrthonormalBasis, orthonormal_basis
from diagnostat.linear.unpenalized.fit import WEAK_RIDGE, Peak, find_peak
from diagnostat.linear.unpenalized.likelihood import LogisticLikelihood
from diagnostat.linear.unpenalized.logistic import FIRTH
from diagnostat.linear.unpenalized.response import Response
from diagnostat.regression.clustering import ClusteredFit, resting_on_few

LEAST_SQUARES = "least squares"
_LEAST_INFORMATION = 1e-10  # per event, in a column of variance 1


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
    is_design_based: bool = False  # `covariance` and `df` are those of a survey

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
    *,
    like: MatrixFit | None = None,
    overwrite: bool = False,
) -> MatrixFit:
    """The peak that `find_peak` gives, on the original columns.

    The search begins at the coefficients of a fit that is much `like` this one. With `overwrite`,
    X may be left centred.
    """
    basis = orthonormal_basis(within_sets(X, response.sets), overwrite)
    if (response.entry is not None or response.strata is not None) and basis.kept.size:
        basis = _within_risk_sets(X, basis, response)
    spreads = basis.scales if response.sets is None else X.std(axis=0)
    to_columns = basis.to_original[np.append(0, 1 + basis.kept)]
    to_original = response.parameter_map(to_columns)
    if like and not (penalise or like.is_penalised) and np.array_equal(like.kept, basis.kept):
        start = np.linalg.solve(to_original, like.coef)
    peak, df, dispersion = find_peak(X, basis, response, penalise, start, search), np.inf, 1.0
    if peak.residuals is not None:
        if peak.residuals.std() <= TOLERANCE * response.y.std():
            raise DataError(
                "The predictors give the outcome exactly, so there is no error to estimate. "
                "Exclude the columns that it was computed from."
            )
        peak, df = peak._replace(method=LEAST_SQUARES), len(X) - basis.rank
        dispersion = 2 * peak.loss / df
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
    if response.survey:
        return _design_based(fit, X, basis.matrix, to_columns, response)
    if response.facts.has_competing and response.patients is None and not fit.is_penalised:
        changes = _changes(fit, basis.matrix, response)  # Fine and Gray's sandwich
        return replace(fit, covariance=changes.T @ changes)
    if response.patients is None or not fit.coef.size:
        return fit
    return _clustered(fit, basis.matrix, to_columns, response)


def _within_risk_sets(
    X: np.ndarray, basis: OrthonormalBasis, response: Response
) -> OrthonormalBasis:
    """Without the columns that add nothing among those at risk together.

    One that is fixed within strata is such a column, and so is one that only follows the time.
    """
    likelihood = response.likelihood(basis.matrix[:, 1:])
    left = likelihood.derivatives(likelihood.start())[1] / response.y[:, 1].sum()
    idle = []
    for at, column in enumerate(basis.kept):  # the basis is triangular, so this keeps their order
        if left[at, at] < _LEAST_INFORMATION:
            idle.append(column)
        else:
            left = left - np.outer(left[at], left[at]) / left[at, at]
    if not idle:
        return basis
    narrowed = orthonormal_basis(np.where(np.isin(np.arange(X.shape[1]), idle), 0.0, X))
    return replace(narrowed, aliased=narrowed.aliased | basis.aliased)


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
    outcomes = response.as_columns
    if response.is_split:  # a patient's events less those expected, however the time was cut
        outcomes = outcomes[:, :1] - outcomes[:, 1:]
    residuals = gradients[:, :count] if count else outcomes
    if isinstance(fit.peak.surface, LogisticLikelihood):
        spreads = np.sqrt(fit.peak.surface.at(fit.peak.coef).variance)[:, None]
        influence = matrix @ moves * spreads
    else:  # as if every row were equally informative
        spreads = np.broadcast_to(residuals.std(axis=0), residuals.shape)
        influence = matrix @ to_columns[_owners(fit, response)].T
    clustered = ClusteredFit(
        response.patients,
        response.sets,
        fit.covariance,
        gradients @ moves,
        influence,
        residuals,
        spreads,
        is_corrected=response.follow_up is None,
    )
    fit = replace(fit, df=clustered.count - 1)
    if fit.is_penalised:
        effects = clustered.design_effects(outcomes)
        widened = fit.covariance * np.sqrt(np.outer(effects, effects))
        return replace(fit, covariance=widened, design_effect=effects)
    covariance, few = clustered.robust_covariance()
    return replace(fit, covariance=covariance, on_few_patients=tuple(few.tolist()))


def _design_based(
    fit: MatrixFit, X: np.ndarray, matrix: np.ndarray, to_columns: np.ndarray, response: Response
) -> MatrixFit:
    """The sandwich over a survey's units, with a floor where the fit absorbs the residuals.

    That happens under separation, and to a level that few rows have. The floor is the model's
    own variance, times what unequal weights cost that coefficient (Kish's design effect).
    """
    survey = response.survey
    assert survey is not None
    covariance = survey.covariance(_changes(fit, matrix, response))
    owners, weights = _owners(fit, response), survey.relative_weights
    parts = np.square(matrix @ to_columns.T)
    few = resting_on_few(parts)
    rare = [at for at in few if at and len(np.unique(X[:, fit.kept[at - 1]])) == 2]
    floored = np.flatnonzero(np.isin(owners, rare) | fit.is_penalised)
    floors = np.diag(fit.independent) * (np.square(weights) @ parts / (weights @ parts))[owners]
    covariance[floored, floored] = np.maximum(covariance[floored, floored], floors[floored])
    return replace(
        fit,
        covariance=covariance,
        df=survey.df,
        on_few_patients=tuple(np.flatnonzero(np.isin(owners, rare)).tolist()),
        is_design_based=True,
    )


def _changes(fit: MatrixFit, matrix: np.ndarray, response: Response) -> np.ndarray:
    """(n_rows, k): how far each row moved each coefficient."""
    gradients = response.likelihood(matrix[:, 1:]).row_gradients(fit.peak.coef)
    return gradients @ (fit.to_original @ fit.peak.bread).T


def _owners(fit: MatrixFit, response: Response) -> list[int]:
    """Each parameter's column, where column 0 is the intercept's."""
    return [max(response.column_of(at) + 1, 0) for at in range(len(fit.coef))]

"""Logistic regression by maximum likelihood, or by Firth's method where no maximum exists.

Everything here takes plain float arrays with no intercept column and a 0/1 outcome.
"""

from dataclasses import dataclass

import numpy as np

from diagnostat.errors import DataError
from diagnostat.linear.unpenalized.aliasing import (
    OrthonormalBasis,
    aliased_columns,
    is_saturated,
    orthonormal_basis,
    standardise,
)
from diagnostat.linear.unpenalized.likelihood import Likelihood, Point

__all__ = ["LogisticFit", "aliased_columns", "fit_logistic", "separating_columns"]

MAXIMUM_LIKELIHOOD, FIRTH = "maximum likelihood", "Firth"
_ORDINARY_STEPS = 20  # a fit that needs more is checked for separation
_ROWS_PER_ROUND = 1000
_FEW_TERMS = 50
_HIGH_LEVERAGE = 0.3


@dataclass(frozen=True)
class LogisticFit:
    intercept: float
    coef: np.ndarray  # (n_columns,), log odds per original unit; 0 for an aliased column
    method: str  # "maximum likelihood" or "Firth"
    aliased: tuple[int, ...]
    separating: tuple[int, ...]  # as `separating_columns` gives them

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        return self.intercept + X @ self.coef


def fit_logistic(
    X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None
) -> LogisticFit:
    """Fit with an intercept. A row of weight 2 counts as two rows."""
    X, y, weights = _weighted_rows(X, y, sample_weight)
    basis = orthonormal_basis(X)
    likelihood, point, separating = fit_in_basis(X, basis, y, weights)
    coef = basis.to_original @ point.coef
    method = FIRTH if likelihood.firth else MAXIMUM_LIKELIHOOD
    return LogisticFit(float(coef[0]), coef[1:], method, tuple(basis.aliased), separating)


def separating_columns(X: np.ndarray, y: np.ndarray) -> tuple[int, ...]:
    """Columns that separate the classes, completely or with ties on the boundary.

    Empty exactly when the likelihood has a maximum. Otherwise, the columns that each separate
    on their own or, if none does, a small set that separates together. Aliased columns are
    never named.
    """
    X, y, _ = _weighted_rows(X, y, None)
    return _plain_fit(X, orthonormal_basis(X), y, None)[2]


def fit_in_basis(
    X: np.ndarray,
    basis: OrthonormalBasis,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    firth: bool = False,
    start: np.ndarray | None = None,
    separating: tuple[int, ...] | None = None,
) -> tuple[Likelihood, Point, tuple[int, ...]]:
    """The likelihood that was maximised in X's basis, its maximum, and the separating columns.

    `start` is one more place from which to seek Firth's maximum. Where `firth` is settled, giving
    `separating`, even as (), saves the search for it.
    """
    require_residual_freedom(X, y, basis, weights)
    if firth and separating is not None:
        likelihood = Likelihood(basis.matrix, y, weights, firth=False)
        point = likelihood.at(_null_coef(likelihood))
    else:
        likelihood, point, separating = _plain_fit(X, basis, y, weights)
    if separating or firth:
        plain, likelihood = likelihood, Likelihood(basis.matrix, y, weights, firth=True)
        peak = _higher_peak(likelihood, _null_coef(plain), None)
        if start is not None:
            peak = _higher_peak(likelihood, start, peak)
        # An outlier can give Firth's likelihood a lower peak near zero, where it alone sets a
        # slope. The plain likelihood leads past that.
        if peak is None or (basis.rank <= _FEW_TERMS and _has_outlier(X, likelihood, peak)):
            peak = _higher_peak(
                likelihood, plain.maximise(point.coef, None, 12, True)[0].coef, peak
            )
        if peak is None:
            raise DataError(
                "Firth's logistic fit did not converge. Use fewer predictors or a penalised model."
            )
        point = peak
    return likelihood, point, separating


def require_residual_freedom(
    X: np.ndarray, y: np.ndarray, basis: OrthonormalBasis, weights: np.ndarray | None = None
) -> None:
    # A table of counts may have as many cells as terms.
    counted = weights is not None and weights.min() >= 2 and not any(basis.aliased.values())
    if is_saturated(X, y, basis.aliased) and not counted:
        raise DataError(
            "{terms} terms and an intercept fit any outcome of {rows} rows exactly. Use fewer "
            "predictors or a penalised model.",
            terms=X.shape[1],
            rows=len(X),
        )


def _weighted_rows(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    if X.ndim != 2 or y.shape != (len(X),) or not np.all((y == 0) | (y == 1)):
        raise DataError("Give X as a matrix, and y as one 0 or 1 for each of its rows.")
    if weights is not None:
        weights = np.asarray(weights, dtype=float)
        if weights.shape != y.shape or not np.all(np.isfinite(weights) & (weights >= 0)):
            raise DataError("Give sample_weight as one finite number of 0 or more for each row.")
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
    if y.all() or not y.any():
        raise DataError("The outcome does not vary: it has one class. Add rows of the other.")
    return X, y, weights


def _null_coef(likelihood: Likelihood) -> np.ndarray:
    events = likelihood.weights @ (likelihood.signs > 0)
    coef = np.zeros(likelihood.matrix.shape[1])
    coef[0] = np.log(events / (likelihood.weights @ (likelihood.signs < 0)))
    return coef


def _has_outlier(X: np.ndarray, likelihood: Likelihood, peak: Point) -> bool:
    """Whether a row has much leverage on the numeric columns. A rare level makes no outlier."""
    if likelihood.leverage(peak).max() <= _HIGH_LEVERAGE:
        return False
    two_valued = ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)
    if not two_valued.any():
        return True
    rows = standardise(X[:, ~two_valued])[0] * np.sqrt(likelihood.weights * peak.variance)[:, None]
    gram = rows.T @ rows
    gram.flat[:: len(gram) + 1] *= 1 + 1e-10  # some columns may be aliased
    return bool(np.einsum("ij,ij->i", rows @ np.linalg.inv(gram), rows).max() > _HIGH_LEVERAGE)


def _higher_peak(likelihood: Likelihood, start: np.ndarray, best: Point | None) -> Point | None:
    if not np.isfinite(likelihood.at(start).value):
        return best
    point, converged = likelihood.maximise(start)
    return point if converged and (best is None or point.value > best.value + 1e-6) else best


def _plain_fit(
    X: np.ndarray, basis: OrthonormalBasis, y: np.ndarray, weights: np.ndarray | None
) -> tuple[Likelihood, Point, tuple[int, ...]]:
    """The point is the maximum only if there are no separating columns."""
    likelihood = Likelihood(basis.matrix, y, weights, firth=False)
    start = _null_coef(likelihood)
    alone = basis.kept[separates_alone(X, y)[basis.kept]]
    if alone.size:
        return likelihood, likelihood.at(start), tuple(alone.tolist())
    point, converged = likelihood.maximise(start, None, _ORDINARY_STEPS, stop_if_separated=True)
    if converged:
        return likelihood, point, ()
    together = basis.kept[_separate_together(X[:, basis.kept], likelihood.signs, point.margins)]
    if not together.size:
        point, converged = likelihood.maximise(point.coef)
        if not converged:  # the classes overlap by no more than rounding error
            together = basis.kept
    return likelihood, point, tuple(together.tolist())


def separates_alone(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    candidates = np.ones(X.shape[1], dtype=bool)
    for rows in (slice(None, None, 1 + len(y) // _ROWS_PER_ROUND), slice(None)):
        columns, is_case = X[rows, candidates], y[rows] == 1  # a sample clears most columns
        cases, controls = columns[is_case], columns[~is_case]
        if cases.size and controls.size:
            above = cases.min(axis=0) >= controls.max(axis=0)
            candidates[candidates] = above | (cases.max(axis=0) <= controls.min(axis=0))
    return candidates


def _separate_together(X: np.ndarray, signs: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The columns in the separating direction of least L1 norm, by linear programming.

    The programme starts with the rows of least margin, and takes in others that it gets wrong.
    """
    from scipy.optimize import linprog

    signed = standardise(X)[0] * signs[:, None]
    cost = np.tile(np.arange(signed.shape[1]) > 0, 2).astype(float)  # the intercept is free
    mean = signed.mean(axis=0)
    rows = np.argsort(margins)[:_ROWS_PER_ROUND]
    while True:
        solved = linprog(
            cost,
            A_ub=np.hstack([-signed[rows], signed[rows]]),
            b_ub=np.zeros(len(rows)),
            A_eq=np.hstack([mean, -mean])[None],
            b_eq=[1.0],
            options={"presolve": False, "primal_feasibility_tolerance": 1e-9},
        )
        if not solved.success:
            return np.empty(0, dtype=np.intp)
        direction = np.subtract(*np.split(solved.x, 2))
        slack = signed @ direction
        slack[rows] = 0.0
        wrong = np.flatnonzero(slack < -1e-9)
        if not wrong.size:
            sizes = np.abs(direction[1:])
            return np.flatnonzero(sizes > 1e-9 * sizes.max())
        rows = np.append(rows, wrong[np.argsort(slack[wrong])[:_ROWS_PER_ROUND]])

"""Logistic regression by maximum likelihood, or by Firth's method where no maximum exists.

Everything here takes plain float arrays with no intercept column and a 0/1 outcome.
"""

import numpy as np

from diagnostat.errors import DataError
from diagnostat.linear.unpenalized.aliasing import OrthonormalBasis, orthonormal_basis, standardise
from diagnostat.linear.unpenalized.likelihood import LogisticLikelihood
from diagnostat.newton import Optimum, minimise

MAXIMUM_LIKELIHOOD, FIRTH = "maximum likelihood", "Firth"
_CONVERGED = 1e-6  # the last step's largest change in any row's log odds; the error is its square
_ORDINARY_STEPS = 20  # a fit that needs more is checked for separation
_STEPS_FROM_NEAR = 8
_ROWS_PER_ROUND, _ROWS_GLANCED_AT = 1000, 60
_FEW_TERMS = 50
_HIGH_LEVERAGE = 0.3


def separating_columns(X: np.ndarray, y: np.ndarray) -> tuple[int, ...]:
    """Columns that separate the classes, completely or with ties on the boundary.

    Empty exactly when the likelihood has a maximum. Otherwise, the columns that each separate
    on their own or, if none does, a small set that separates together. Aliased columns are
    never named.
    """
    basis = orthonormal_basis(X)
    return _plain_fit(X, basis, LogisticLikelihood(basis, y, firth=False))[1]


def maximise_logistic(
    X: np.ndarray,
    basis: OrthonormalBasis,
    y: np.ndarray,
    firth: bool,
    start: np.ndarray | None,
    search: bool,
) -> tuple[LogisticLikelihood, np.ndarray, tuple[int, ...]]:
    """The likelihood that was maximised in X's basis, its maximum, and the separating columns."""
    if y.all() or not y.any():
        raise DataError("The outcome does not vary: it has one class. Add rows of the other.")
    plain = LogisticLikelihood(basis, y, firth=False)
    coef, separating = plain.start(), tuple[int, ...]()
    if search or not firth:
        coef, separating = _plain_fit(X, basis, plain, None if firth else start)
    if not (separating or firth):
        return plain, coef, ()
    likelihood = LogisticLikelihood(basis, y, firth=True)
    peak = _higher_peak(likelihood, plain.start(), None)
    if firth and start is not None:
        peak = _higher_peak(likelihood, start, peak)
    # An outlier can give Firth's likelihood a lower peak near zero, where it alone sets a slope.
    # The plain likelihood leads past that.
    if peak is None or (basis.rank <= _FEW_TERMS and _has_outlier(X, likelihood, peak.parameters)):
        peak = _higher_peak(likelihood, _climb(plain, coef, 12, True).parameters, peak)
    if peak is None:
        raise DataError(
            "Firth's logistic fit did not converge. Use fewer predictors or a penalised model."
        )
    return likelihood, peak.parameters, separating


def _climb(
    likelihood: LogisticLikelihood,
    start: np.ndarray,
    max_steps: int = 500,
    stop_if_separated: bool = False,
) -> Optimum:
    """For the plain likelihood, convergence proves that a maximum exists.

    If Newton's step moves no row's log odds by as much as 1, the residuals it predicts keep their
    signs and are orthogonal to every column, which by Stiemke's lemma rules out separation.
    """

    def is_settled(step: np.ndarray) -> bool:
        if step @ step >= _CONVERGED**2:  # the rows' mean square, in an orthonormal basis
            return False
        return bool(np.abs(likelihood.basis.scores(step)).max() < _CONVERGED)

    return minimise(
        likelihood,
        start,
        tolerance=1e-11 if likelihood.firth else 0.0,
        settled=is_settled,
        hopeless=lambda coef: stop_if_separated and likelihood.at(coef).margins.min() > 0,
        max_steps=max_steps,
    )


def _has_outlier(X: np.ndarray, likelihood: LogisticLikelihood, coef: np.ndarray) -> bool:
    """Whether a row has much leverage on the numeric columns. A rare level makes no outlier."""
    if likelihood.leverage(coef).max() <= _HIGH_LEVERAGE:
        return False
    X = np.asfortranarray(X)
    two_valued = ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)
    if not two_valued.any():
        return True
    rows = standardise(X[:, ~two_valued])[0] * np.sqrt(likelihood.at(coef).variance)[:, None]
    gram = rows.T @ rows
    gram.flat[:: len(gram) + 1] *= 1 + 1e-10  # some columns may be aliased
    return bool(np.einsum("ij,ij->i", rows @ np.linalg.inv(gram), rows).max() > _HIGH_LEVERAGE)


def _higher_peak(
    likelihood: LogisticLikelihood, start: np.ndarray, best: Optimum | None
) -> Optimum | None:
    if not np.isfinite(likelihood.loss(start)):
        return best
    fit = _climb(likelihood, start)
    is_higher = best is None or fit.objective < best.objective - 1e-6
    return fit if fit.converged and is_higher else best


def _plain_fit(
    X: np.ndarray,
    basis: OrthonormalBasis,
    likelihood: LogisticLikelihood,
    start: np.ndarray | None = None,
) -> tuple[np.ndarray, tuple[int, ...]]:
    """The coefficients are the maximum only if there are no separating columns."""
    alone = basis.kept[separates_alone(X, likelihood.signs > 0)[basis.kept]]
    if alone.size:
        return likelihood.start(), tuple(alone.tolist())
    if start is not None and (fit := _climb(likelihood, start, _STEPS_FROM_NEAR)).converged:
        return fit.parameters, ()
    fit = _climb(likelihood, _first_guess(likelihood), _ORDINARY_STEPS, stop_if_separated=True)
    if fit.converged:
        return fit.parameters, ()
    margins = likelihood.at(fit.parameters).margins
    together = basis.kept[_separate_together(X[:, basis.kept], likelihood.signs, margins)]
    if not together.size:
        fit = _climb(likelihood, fit.parameters)
        if not fit.converged:  # the classes overlap by no more than rounding error
            together = basis.kept
    return fit.parameters, tuple(together.tolist())


def _first_guess(likelihood: LogisticLikelihood) -> np.ndarray:
    """Fisher's discriminant, which an orthonormal basis gives for one product."""
    start, means = (
        likelihood.start(),
        likelihood.basis.products(likelihood.signs) / len(likelihood.signs),
    )
    share, slopes = (1 + means[0]) / 2, means[1:] / 2
    spread, explained = share * (1 - share), slopes @ slopes
    if explained > spread / 2:  # so strong that it would overshoot
        return start
    start[1:] = slopes / (spread - explained)
    start[0] += (start[1:] @ slopes) * (share - 0.5) / spread
    null = -len(likelihood.signs) * (share * np.log(share) + (1 - share) * np.log1p(-share))
    return start if likelihood.loss(start) < null else likelihood.start()


def separates_alone(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    candidates = np.ones(X.shape[1], dtype=bool)
    for rows in (slice(None, None, 1 + len(y) // _ROWS_GLANCED_AT), slice(None)):
        if not candidates.any():
            break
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

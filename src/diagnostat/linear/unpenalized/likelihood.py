"""The logistic likelihood, plain or with Firth's penalty, exact far into the tails."""

from copy import copy
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from diagnostat.linear.unpenalized.aliasing import MANY_ROWS, OrthonormalBasis
from diagnostat.newton import Restricted

_SUREST = 300.0  # log odds; beyond them a row's variance would underflow
# Firth's curvature couples all pairs of rows. Only those of highest leverage are worth the cost.
_COUPLED_PER_TERM, _MOST_COUPLED = 6, 600
_NEAR = 0.3  # in log odds, which bounds the relative change in a row's variance


class LogisticState(NamedTuple):
    """The likelihood at one set of coefficients."""

    loss: float  # penalised if Firth's
    margins: np.ndarray  # (n_rows,), log odds of each row's own class
    misfit: np.ndarray  # (n_rows,), probability of the other class
    variance: np.ndarray  # (n_rows,), p * (1 - p)
    factor: np.ndarray | None = None  # Firth's only: the information's upper Cholesky factor


class LogisticLikelihood:
    """An `Objective`: of a 0/1 outcome, on the columns of an orthonormal basis.

    Firth's penalty is half the log determinant of the information (Biometrika 1993; 80: 27).
    """

    def __init__(self, basis: OrthonormalBasis, y: np.ndarray, firth: bool) -> None:
        self.basis, self.signs, self.firth = basis, 2.0 * y - 1.0, firth
        self._last: tuple[bytes, LogisticState] | None = None
        self._curved: tuple[np.ndarray, np.ndarray] | None = None  # margins, and the information

    def start(self) -> np.ndarray:
        coef = np.zeros(self.basis.rank)
        coef[0] = np.log(np.count_nonzero(self.signs > 0) / np.count_nonzero(self.signs < 0))
        return coef

    def at(self, coef: np.ndarray) -> LogisticState:
        """The last is remembered, since Newton's method asks for its loss and then its slopes."""
        if (last := self._last) is None or last[0] != coef.tobytes():
            last = self._last = coef.tobytes(), self._state(coef)
        return last[1]

    def loss(self, parameters: np.ndarray) -> float:
        return self.at(parameters).loss

    def unpenalised_loss(self, coef: np.ndarray) -> float:
        state = self.at(coef)
        penalty = 0.0 if state.factor is None else np.log(state.factor.diagonal()).sum()
        return state.loss + float(penalty)

    def derivatives(
        self, parameters: np.ndarray, directions: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Along any `directions`. A nearly singular Hessian is given as 0, which ends the fit."""
        gradient, curvature, excess = self.slopes(parameters)
        if directions is not None:
            gradient, curvature = gradient @ directions, directions.T @ curvature @ directions
            excess = None if excess is None else directions.T @ excess @ directions
        # Where every row is certain the curvature vanishes, but a maximum that exists is sought.
        if self.firth or directions is not None:
            curvature.flat[:: len(curvature) + 1] += 1e-13 * (1 + curvature.trace())
        # Firth's likelihood is not concave: take off as much of the excess as leaves it so.
        for share in (0.0,) if excess is None else (1.0, 0.95, 0.8, 0.5, 0.0):
            hessian = curvature if excess is None else curvature - share * excess
            factor, failed = lapack.dpotrf(hessian)
            if not failed and lapack.dpocon(factor, hessian.trace())[0] > 1e-14:
                return gradient, hessian
        return gradient, np.zeros_like(curvature)

    def along(self, origin: np.ndarray, directions: np.ndarray) -> Restricted:
        """On a copy, so that each thread remembers its own last state."""
        return _Confined(copy(self), origin, directions)

    def information(self, coef: np.ndarray) -> np.ndarray:
        return self.basis.gram(self.at(coef).variance)

    def leverage(self, coef: np.ndarray) -> np.ndarray:
        """Each row's, under Firth's penalty."""
        return self._whitened(self.at(coef))[1]

    def slopes(self, coef: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The gradient, a positive curvature, and what to take off it to near the exact one."""
        state = self.at(coef)
        if not self.firth:
            return -self.basis.products(self.signs * state.misfit), self._curvature(state), None
        whitened, leverage = self._whitened(state)
        residuals, skew = self.signs * state.misfit, self.signs * (state.misfit - 0.5)  # 1/2 - p
        gradient = -self.basis.products(residuals + leverage * skew)
        count = min(max(_COUPLED_PER_TERM * len(coef), 100), _MOST_COUPLED, len(leverage))
        rows = leverage.argpartition(-count)[-count:] if count < len(leverage) else slice(None)
        chosen, skewed = whitened[rows], self.basis.matrix[rows] * skew[rows, None]
        coupling = blas.dgemm(1.0, chosen.T, chosen.T, trans_a=True)
        coupling *= coupling
        laplacian = coupling.sum(axis=0)[:, None] * skewed - coupling @ skewed
        curvature = self.basis.gram((1 + leverage) * state.variance)
        return gradient, curvature, 2 * skewed.T @ laplacian

    def _state(self, coef: np.ndarray) -> LogisticState:
        margins = self.signs * self.basis.scores(coef)
        against, loss = -margins, 0.0
        if np.abs(margins).max() > _SUREST:
            loss = float(np.maximum(against - _SUREST, 0.0).sum())
            against = against.clip(-_SUREST, _SUREST)
        odds = np.exp(against, out=against)
        loss += float(np.log1p(odds).sum())
        own = 1 / (1 + odds)
        misfit = np.multiply(odds, own, out=odds)
        variance = np.multiply(misfit, own, out=own)
        if not self.firth:
            return LogisticState(loss, margins, misfit, variance)
        factor, failed = lapack.dpotrf(self.basis.gram(variance), overwrite_a=True)
        penalty = -np.inf if failed else np.log(factor.diagonal()).sum()
        return LogisticState(loss - float(penalty), margins, misfit, variance, factor)

    def _curvature(self, state: LogisticState) -> np.ndarray:
        """The information; in a long table, the last one while no row has moved far since."""
        if len(state.margins) < MANY_ROWS:
            return self.basis.gram(state.variance)
        known = self._curved
        if known is None or np.abs(state.margins - known[0]).max() > _NEAR:
            known = self._curved = state.margins, self.basis.gram(state.variance)
        return known[1].copy()

    def _whitened(self, state: LogisticState) -> tuple[np.ndarray, np.ndarray]:
        """The factor of the hat matrix, and its diagonal."""
        whitened = blas.dtrmm(1.0, lapack.dtrtri(state.factor)[0], self.basis.matrix, side=1)
        whitened *= np.sqrt(state.variance)[:, None]
        return whitened, np.einsum("ij,ij->i", whitened, whitened)


class _Confined(Restricted):
    """Firth's likelihood may be concave along these directions where it is not along all."""

    _objective: LogisticLikelihood

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._objective.derivatives(self.unrestricted(parameters), self._directions)

"""The logistic log-likelihood, plain or with Firth's penalty, and its maximum."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import expit

from diagnostat.newton import minimise
from diagnostat.validation.calibration import log_loss

_CONVERGED = 1e-6  # the last step's largest change in any row's log odds; the error is its square
_SUREST = 300.0  # log odds; beyond them a row's variance would underflow
# Firth's curvature couples all pairs of rows. Only those of highest leverage are worth the cost.
_COUPLED_PER_TERM, _MOST_COUPLED = 6, 600


class Point(NamedTuple):
    """The likelihood at one set of coefficients."""

    coef: np.ndarray
    value: float  # the log-likelihood, penalised if Firth's
    margins: np.ndarray  # (n_rows,), log odds of each row's own class
    misfit: np.ndarray  # (n_rows,), probability of the other class
    variance: np.ndarray  # (n_rows,), p * (1 - p)
    factor: np.ndarray | None = None  # Firth's only: the information's upper Cholesky factor


class Likelihood:
    """Of a 0/1 outcome on a full-rank matrix that holds its own intercept column.

    Firth's penalty is half the log determinant of the information (Biometrika 1993; 80: 27).
    """

    def __init__(
        self, matrix: np.ndarray, y: np.ndarray, weights: np.ndarray | None, firth: bool
    ) -> None:
        self.matrix, self.firth = np.asfortranarray(matrix), firth
        self.signs = 2.0 * y - 1.0
        self.weights = np.ones(len(y)) if weights is None else weights

    def at(self, coef: np.ndarray) -> Point:
        margins = self.signs * (self.matrix @ coef)
        losses = log_loss(1.0, margins)
        misfit = expit(-np.minimum(margins, _SUREST))
        variance = misfit * np.exp(-np.minimum(losses, _SUREST))
        value = -float(self.weights @ losses)
        if not self.firth:
            return Point(coef, value, margins, misfit, variance)
        factor, failed = lapack.dpotrf(self._gram(self.weights * variance), overwrite_a=True)
        penalty = -np.inf if failed else float(np.log(factor.diagonal()).sum())
        return Point(coef, value + penalty, margins, misfit, variance, factor)

    def information(self, point: Point) -> np.ndarray:
        return self._gram(self.weights * point.variance)

    def leverage(self, point: Point) -> np.ndarray:
        """Each row's, at a point of Firth's likelihood."""
        return self._whitened(point)[1]

    def gradient(self, point: Point, leverage: np.ndarray | None = None) -> np.ndarray:
        """Alone, it costs a quarter of `slopes`."""
        residuals = self.weights * point.misfit
        if self.firth:
            leverage = self.leverage(point) if leverage is None else leverage
            residuals = residuals + leverage * (point.misfit - 0.5)
        return (self.signs * residuals) @ self.matrix

    def slopes(self, point: Point) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The gradient, a positive curvature, and what to take off it to near the exact one."""
        if point.factor is None:
            return self.gradient(point), self.information(point), None
        whitened, leverage = self._whitened(point)
        count = min(max(_COUPLED_PER_TERM * len(point.coef), 100), _MOST_COUPLED, len(leverage))
        rows = leverage.argpartition(-count)[-count:] if count < len(leverage) else slice(None)
        skew = self.signs * (2 * point.misfit - 1)  # 1 - 2p
        chosen, skewed = whitened[rows], self.matrix[rows] * skew[rows, None]
        coupling = chosen @ chosen.T
        coupling *= coupling
        coupling.flat[:: count + 1] -= coupling.sum(axis=1)
        curvature = self._gram((self.weights + leverage) * point.variance)
        return self.gradient(point, leverage), curvature, skewed.T @ (coupling @ skewed) / -2

    def maximise(
        self,
        start: np.ndarray,
        directions: np.ndarray | None = None,
        max_steps: int = 500,
        stop_if_separated: bool = False,
    ) -> tuple[Point, bool]:
        """Climb from `start`, only along the columns of `directions` if given.

        Returns the last point, and whether it is a maximum. For the plain, free likelihood that
        proves that a maximum exists: if Newton's step moves no row's log odds by as much as 1,
        the residuals it predicts keep their signs and are orthogonal to every column, which by
        Stiemke's lemma rules out separation.
        """
        exists = self.firth or directions is not None  # so a negligible gain is enough
        climb = Climb(self, start, directions)
        found = minimise(
            climb,
            tolerance=1e-11 if exists else 0.0,
            settled=lambda step: np.abs(self.matrix @ climb.along(step)).max() < _CONVERGED,
            hopeless=lambda moves: stop_if_separated and climb.at(moves).margins.min() > 0,
            max_steps=max_steps,
        )
        return climb.at(found.parameters), found.converged

    def _whitened(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        """The factor of the hat matrix, and its diagonal."""
        whitened = blas.dtrmm(1.0, lapack.dtrtri(point.factor)[0], self.matrix, side=1)
        whitened *= np.sqrt(self.weights * point.variance)[:, None]
        return whitened, np.einsum("ij,ij->i", whitened, whitened)

    def _gram(self, weights: np.ndarray) -> np.ndarray:
        scaled = self.matrix * np.sqrt(weights)[:, None]
        return scaled.T @ scaled


class Climb:
    """A likelihood as `minimise` needs it. The parameters are moves from `origin`, or from 0."""

    def __init__(
        self,
        likelihood: Likelihood,
        origin: np.ndarray | None = None,
        directions: np.ndarray | None = None,
    ) -> None:
        self._likelihood, self._directions = likelihood, directions
        self._origin = np.zeros(likelihood.matrix.shape[1]) if origin is None else origin
        self._damp = likelihood.firth or directions is not None
        self._last: tuple[bytes, Point] | None = None

    def along(self, moves: np.ndarray) -> np.ndarray:
        return moves if self._directions is None else self._directions @ moves

    def at(self, moves: np.ndarray) -> Point:
        if self._last is None or self._last[0] != moves.tobytes():
            self._last = moves.tobytes(), self._likelihood.at(self._origin + self.along(moves))
        return self._last[1]

    def start(self) -> np.ndarray:
        return np.zeros((self._origin if self._directions is None else self._directions).shape[-1])

    def loss(self, parameters: np.ndarray) -> float:
        return -self.at(parameters).value

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The Hessian is 0, which ends the climb, if it is too near singular."""
        gradient, curvature, excess = self._likelihood.slopes(self.at(parameters))
        if (directions := self._directions) is not None:
            gradient, curvature = gradient @ directions, directions.T @ curvature @ directions
            excess = None if excess is None else directions.T @ excess @ directions
        if self._damp:  # where every row is certain the curvature vanishes, but the climb goes on
            curvature.flat[:: len(curvature) + 1] += 1e-13 * (1 + curvature.trace())
        # Firth's likelihood is not concave: take off as much of the excess as leaves it so.
        for share in (0.0,) if excess is None else (1.0, 0.95, 0.8, 0.5, 0.0):
            hessian = curvature if excess is None else curvature - share * excess
            factor, failed = lapack.dpotrf(hessian)
            if not failed and lapack.dpocon(factor, hessian.trace())[0] > 1e-14:
                return -gradient, hessian
        return -gradient, np.zeros_like(curvature)

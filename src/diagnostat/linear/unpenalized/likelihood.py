"""The logistic log-likelihood, plain or with Firth's penalty, and Newton's method on it."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

_CONVERGED = 1e-6  # the last step's largest change in any row's log odds; the error is its square
# Firth's curvature couples all pairs of rows. Only those of highest leverage are worth the cost.
_COUPLED_PER_TERM, _MOST_COUPLED = 6, 600


@dataclass(frozen=True)
class Point:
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
        self.matrix, self.firth = matrix, firth
        self.signs = 2.0 * y - 1.0
        self.weights = np.ones(len(y)) if weights is None else weights

    def at(self, coef: np.ndarray) -> Point:
        margins = self.signs * (self.matrix @ coef)
        odds = np.exp(-np.minimum(np.abs(margins), 300.0))
        likelier = 1 / (1 + odds)
        rarer = odds * likelier
        value = float(self.weights @ (np.minimum(margins, 0.0) - np.log1p(odds)))
        misfit, variance = np.where(margins > 0, rarer, likelier), rarer * likelier
        if not self.firth:
            return Point(coef, value, margins, misfit, variance)
        factor, failed = lapack.dpotrf(self._gram(self.weights * variance))
        penalty = -np.inf if failed else float(np.log(np.diag(factor)).sum())
        return Point(coef, value + penalty, margins, misfit, variance, factor)

    def information(self, point: Point) -> np.ndarray:
        return self._gram(self.weights * point.variance)

    def leverage(self, point: Point) -> np.ndarray:
        """Each row's, at a point of Firth's likelihood."""
        return np.square(self._whitened(point)).sum(axis=1)

    def slopes(self, point: Point) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The gradient, a positive curvature, and what to take off it to near the exact one."""
        residuals = self.weights * point.misfit
        if point.factor is None:
            return (self.signs * residuals) @ self.matrix, self.information(point), None
        whitened = self._whitened(point)
        leverage = np.einsum("ij,ij->i", whitened, whitened)
        skew = self.signs * (2 * point.misfit - 1)  # 1 - 2p
        gradient = (self.signs * residuals + leverage * skew / 2) @ self.matrix
        count = min(max(_COUPLED_PER_TERM * len(gradient), 100), _MOST_COUPLED, len(leverage))
        rows = np.argpartition(-leverage, count - 1)[:count]
        chosen, skewed = whitened[rows], self.matrix[rows] * skew[rows, None]
        coupling = -np.square(chosen @ chosen.T)
        coupling[np.diag_indices(count)] -= coupling.sum(axis=1)
        excess = skewed.T @ (coupling @ skewed) / 2
        return gradient, self._gram((self.weights + leverage) * point.variance), excess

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
        point = self.at(start)
        if directions is not None and not directions.size:
            return point, True
        exists = self.firth or directions is not None  # so a negligible gain is enough
        for _ in range(max_steps):
            step, gain = self._newton_step(point, directions, exists)
            if step is None:
                break
            if np.abs(self.matrix @ step).max() < _CONVERGED:
                return self.at(point.coef + step), True
            if exists and gain < 1e-11:
                last = self.at(point.coef + step)
                return last if last.value > point.value - 1e-7 else point, True
            floor = point.value - 1e-7 - 1e-12 * abs(point.value)  # allows for rounding error
            for _ in range(60):
                trial = self.at(point.coef + step)
                if trial.value >= floor:
                    break
                step = step / 2
            else:
                break
            point = trial
            if stop_if_separated and point.margins.min() > 0:
                break
        return point, False

    def _newton_step(
        self, point: Point, directions: np.ndarray | None, damp: bool
    ) -> tuple[np.ndarray | None, float]:
        """The step and its expected gain; no step if the curvature is too near singular."""
        gradient, curvature, excess = self.slopes(point)
        if directions is not None:
            gradient, curvature = gradient @ directions, directions.T @ curvature @ directions
            excess = None if excess is None else directions.T @ excess @ directions
        if damp:  # where every row is certain the curvature vanishes, but the climb must go on
            curvature = curvature + 1e-13 * (1 + np.trace(curvature)) * np.eye(len(curvature))
        # Firth's likelihood is not concave: take off as much of the excess as leaves it so.
        for share in (0.0,) if excess is None else (1.0, 0.95, 0.8, 0.5, 0.0):
            matrix = curvature if excess is None else curvature - share * excess
            factor, failed = lapack.dpotrf(matrix)
            if not failed and lapack.dpocon(factor, np.trace(matrix))[0] > 1e-14:
                step = lapack.dpotrs(factor, gradient)[0]
                return step if directions is None else directions @ step, step @ gradient / 2
        return None, 0.0

    def _whitened(self, point: Point) -> np.ndarray:
        whitened = self.matrix @ lapack.dtrtri(point.factor)[0]
        whitened *= np.sqrt(self.weights * point.variance)[:, None]
        return whitened

    def _gram(self, weights: np.ndarray) -> np.ndarray:
        scaled = self.matrix * np.sqrt(weights)[:, None]
        return scaled.T @ scaled

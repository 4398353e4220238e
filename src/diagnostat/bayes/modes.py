"""Posterior modes of one likelihood, under priors that change a little from each to the next."""

from typing import Protocol, runtime_checkable

import numpy as np
from scipy.linalg import blas, lapack

from diagnostat.families.family import Likelihood
from diagnostat.newton import minimise

_COSTLY = 3e7  # rows times parameters squared, where a Hessian costs as much as many gradients
_MOST_STEPS = 25
_SURELY = 0.1  # an old Hessian can understate the gain that is left

_Step = tuple[np.ndarray, np.ndarray]  # with the change in the gradient


@runtime_checkable
class Sloped(Protocol):
    def loss_and_gradient(self, parameters: np.ndarray) -> tuple[float, np.ndarray]: ...


class Modes:
    """A costly Hessian is found seldom, and BFGS updates stand in for it between times."""

    def __init__(self, likelihood: Likelihood, n_rows: int, start: np.ndarray) -> None:
        self._likelihood, self.parameters = likelihood, start
        self._is_costly = n_rows * len(start) ** 2 > _COSTLY
        self._hessian: np.ndarray | None = None  # the likelihood's, near the parameters

    def move(self, precision: np.ndarray, tolerance: float) -> bool:
        """Returns whether the parameters reached the mode."""
        likelihood = self._likelihood
        sloped = likelihood if self._is_costly and isinstance(likelihood, Sloped) else None
        if sloped is not None and self._descend(sloped, precision, _SURELY * tolerance):
            return True
        fit = minimise(likelihood, self.parameters, precision, tolerance=tolerance)
        self.parameters = fit.parameters
        return fit.converged

    def deviance(self, precision: np.ndarray) -> float:
        """-2 log of Laplace's evidence at the present mode, up to a constant."""
        self._hessian = self._likelihood.derivatives(self.parameters)[1]
        root, failed = _root(self._hessian, precision)
        volume = 2 * np.log(root.diagonal()).sum() if not failed else np.inf
        misfit = 2 * self._likelihood.loss(self.parameters) + precision @ self.parameters**2
        return float(misfit + volume - np.log(precision[precision > 0]).sum())

    def _descend(self, likelihood: Sloped, precision: np.ndarray, tolerance: float) -> bool:
        def evaluated(at: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = likelihood.loss_and_gradient(at)
            return loss + float(precision @ at**2) / 2, gradient + precision * at

        if self._hessian is None:
            self._hessian = self._likelihood.derivatives(self.parameters)[1]
        root, failed = _root(self._hessian, precision)
        (value, gradient), history = evaluated(self.parameters), list[_Step]()
        for _ in range(0 if failed else _MOST_STEPS):
            step = -_inverse_times(gradient, root, history)
            if -step @ gradient / 2 < tolerance:
                self.parameters = self.parameters + step
                return True
            for _ in range(10):
                if (trial := evaluated(self.parameters + step))[0] < value:
                    break
                step /= 2
            else:
                return False
            history.append((step, trial[1] - gradient))
            self.parameters, (value, gradient) = self.parameters + step, trial
        return False


def _root(hessian: np.ndarray, precision: np.ndarray) -> tuple[np.ndarray, int]:
    """Only the upper half means anything. The second value is 0 unless the sum is singular."""
    total = hessian.copy()
    total.flat[:: len(total) + 1] += precision
    return lapack.dpotrf(total.T, clean=0, overwrite_a=1)


def _inverse_times(vector: np.ndarray, root: np.ndarray, history: list[_Step]) -> np.ndarray:
    """BFGS's inverse Hessian, from a Cholesky factor and the steps since."""
    if not history:
        return blas.dtrsv(root, blas.dtrsv(root, vector, trans=1))
    *earlier, (step, change) = history
    size = step @ vector / (curvature := step @ change)
    inner = _inverse_times(vector - size * change, root, earlier)
    return inner + (size - change @ inner / curvature) * step

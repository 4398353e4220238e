"""Newton's method with step halving, for any likelihood and an optional Gaussian prior."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import lapack


class Objective(Protocol):
    """What is minimised. `loss` may be infinite where the parameters are impossible."""

    def start(self) -> np.ndarray: ...

    def loss(self, parameters: np.ndarray) -> float: ...

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss's gradient, and its Hessian as a new array."""


class Optimum(NamedTuple):
    """`factor` is from before the last step, whose gain was below the tolerance."""

    parameters: np.ndarray
    objective: float  # the loss, plus precision @ parameters**2 / 2
    factor: np.ndarray  # upper triangular; factor.T @ factor is the objective's Hessian
    converged: bool  # if not, `factor` means nothing

    @property
    def log_determinant(self) -> float:
        """The Hessian's, as Laplace's approximation needs it."""
        return 2 * float(np.log(self.factor.diagonal()).sum())

    def covariance_root(self) -> np.ndarray:
        """Upper triangular; times its transpose, it is the inverse Hessian."""
        return lapack.dtrtri(self.factor)[0] if self.factor.size else self.factor

    def covariance(self) -> np.ndarray:
        root = self.covariance_root()
        return root @ root.T


class Restricted:
    """An objective whose parameters are confined to `origin + directions @ moves`."""

    def __init__(self, objective: Objective, origin: np.ndarray, directions: np.ndarray) -> None:
        self._objective, self._origin, self._directions = objective, origin, directions

    def unrestricted(self, moves: np.ndarray) -> np.ndarray:
        return self._origin + self._directions @ moves

    def start(self) -> np.ndarray:
        return np.zeros(self._directions.shape[1])

    def loss(self, parameters: np.ndarray) -> float:
        return self._objective.loss(self.unrestricted(parameters))

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradient, hessian = self._objective.derivatives(self.unrestricted(parameters))
        return gradient @ self._directions, self._directions.T @ hessian @ self._directions


@dataclass(frozen=True)
class Ridged:
    """An objective plus a ridge penalty."""

    objective: Objective
    precision: np.ndarray  # (k, k); zeros for none

    def start(self) -> np.ndarray:
        return self.objective.start()

    def loss(self, parameters: np.ndarray) -> float:
        return self.objective.loss(parameters) + parameters @ self.precision @ parameters / 2

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradient, hessian = self.objective.derivatives(parameters)
        return gradient + self.precision @ parameters, hessian + self.precision

    def along(self, origin: np.ndarray, directions: np.ndarray) -> Restricted:
        return Restricted(self, origin, directions)


def minimise(
    objective: Objective,
    start: np.ndarray | None = None,
    precision: np.ndarray | None = None,
    *,
    tolerance: float = 1e-10,
    settled: Callable[[np.ndarray], bool] | None = None,
    hopeless: Callable[[np.ndarray], bool] | None = None,
    max_steps: int = 100,
) -> Optimum:
    """Minimise `objective.loss(b) + precision @ b**2 / 2`. A precision of 0 is a flat prior.

    It has converged when a step's expected gain is below `tolerance`, or `settled(step)`. The
    gain also vanishes on the way to infinity, so where a minimum may not exist, set `tolerance`
    to 0 and give `settled`. It gives up at a singular Hessian, or when `hopeless(parameters)`.
    """

    def value_at(trial: np.ndarray) -> float:
        loss = objective.loss(trial)
        return loss if precision is None else loss + float(precision @ (trial * trial)) / 2

    parameters = objective.start() if start is None else start
    value, factor = value_at(parameters), np.empty((0, 0))
    if not parameters.size:
        return Optimum(parameters, value, factor, True)
    for _ in range(max_steps):
        gradient, hessian = objective.derivatives(parameters)
        if precision is not None:
            gradient = gradient + precision * parameters
            hessian.flat[:: len(hessian) + 1] += precision
        factor, step, failed = lapack.dposv(hessian, -gradient)
        if failed or not np.isfinite(gain := -float(step @ gradient) / 2):
            break
        done = gain < tolerance or (settled is not None and settled(step))
        ceiling = value + 1e-7 + 1e-12 * abs(value)  # allows for rounding error
        for _ in range(1 if done else 60):
            if (lower := value_at(trial := parameters + step)) <= ceiling:
                parameters, value = trial, lower
                break
            step = step / 2
        else:
            if not done:
                break
        if done:
            return Optimum(parameters, value, np.triu(factor), True)
        if hopeless is not None and hopeless(parameters):
            break
    return Optimum(parameters, value, factor, False)

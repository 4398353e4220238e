"""The likelihood of a family in which each row has one score and its own loss."""

from collections.abc import Callable

import numpy as np

from diagnostat.families.family import Family


class LinearLikelihood:
    """`curvature` gives the second derivative of each row's loss, from its score."""

    n_intercepts = 1

    def __init__(
        self,
        family: Family,
        curvature: Callable[[np.ndarray], np.ndarray],
        X: np.ndarray,
        y: np.ndarray,
        weight: np.ndarray | None,
    ) -> None:
        self._family, self._curvature, self._y = family, curvature, y
        self._matrix = np.column_stack([np.ones(len(X)), X])
        self._weight = np.ones(len(y)) if weight is None else weight

    def start(self) -> np.ndarray:
        mean = np.average(self._y, weights=self._weight)
        intercept = self._family.intercept(np.array([mean]))
        return np.append(intercept, np.zeros(self._matrix.shape[1] - 1))

    def loss(self, parameters: np.ndarray) -> float:
        return float(self._weight @ self._family.loss(self._y, self._matrix @ parameters))

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = self._matrix @ parameters
        gradient = -(self._weight * self._family.residuals(self._y, scores)) @ self._matrix
        scaled = self._matrix * np.sqrt(self._weight * self._curvature(scores))[:, None]
        return gradient, scaled.T @ scaled

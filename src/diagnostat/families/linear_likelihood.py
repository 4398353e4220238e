"""The likelihood of a family in which each row has one score and its own loss."""

import numpy as np

from diagnostat.families.family import Family


class LinearLikelihood:
    n_intercepts = 1

    def __init__(
        self,
        family: Family,
        X: np.ndarray,
        y: np.ndarray,
        weight: np.ndarray | None,
    ) -> None:
        self._family, self._y = family, y
        self._matrix = np.column_stack([np.ones(len(X)), X])
        self._weight = np.ones(len(y)) if weight is None else weight

    def start(self) -> np.ndarray:
        mean = np.average(self._y, weights=self._weight)
        intercept = self._family.intercept(np.array([mean]))
        return np.append(intercept, np.zeros(self._matrix.shape[1] - 1))

    def loss(self, parameters: np.ndarray) -> float:
        return self._loss(self._matrix @ parameters)

    def loss_and_gradient(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scores = self._matrix @ parameters
        return self._loss(scores), self._gradient(scores)

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = self._matrix @ parameters
        curvature = self._weight * self._family.curvature(self._y, scores)
        scaled = self._matrix * np.sqrt(curvature)[:, None]
        return self._gradient(scores), scaled.T @ scaled

    def _loss(self, scores: np.ndarray) -> float:
        return float(self._weight @ self._family.loss(self._y, scores))

    def _gradient(self, scores: np.ndarray) -> np.ndarray:
        return -(self._weight * self._family.residuals(self._y, scores)) @ self._matrix

    def row_gradients(self, parameters: np.ndarray) -> np.ndarray:
        residuals = self._family.residuals(self._y, self._matrix @ parameters)
        return self._matrix * -(self._weight * residuals)[:, None]

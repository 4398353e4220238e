"""One of several diagnoses, by multinomial logistic regression."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from diagnostat.families.classes import Classes, class_counts, possible
from diagnostat.families.family import Likelihood, fitted_slope
from diagnostat.families.known import MULTINOMIAL
from diagnostat.newton import Restricted, minimise
from diagnostat.validation.calibration import SUREST_LOG_ODDS
from diagnostat.validation.predictions import Predictions

_CELLS = 2**20  # of the largest temporary array


class Multinomial(Classes):
    """Every class has coefficients, so that a penalty or a prior treats the classes alike."""

    facts = MULTINOMIAL

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.outcome.classes),)

    @property
    def index_shape(self) -> tuple[int, ...]:
        return self.shape

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        return _log_softmax(scores, -1)

    def residuals(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self.targets(y) - self.response(scores)

    def curvature(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        risks = self.response(scores)
        return risks * (1 - risks)

    def intercept(self, y: np.ndarray, index: np.ndarray | None = None) -> np.ndarray:
        nothing, targets = np.empty((len(y), 0)), self.targets(y)
        if index is None:
            return MultinomialLikelihood(nothing, targets).start()
        centre = index.mean(axis=0)
        fit = minimise(MultinomialLikelihood(nothing, targets, offset=index - centre))
        return fit.parameters - centre + centre.mean()

    def likelihood(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
    ) -> Likelihood:
        """The coefficients need a prior."""
        return MultinomialLikelihood(X, self.targets(y), weight)

    def unique_likelihood(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
    ) -> Likelihood:
        return MultinomialLikelihood(X, self.targets(y), weight, reference=0)

    def link(self, response: np.ndarray) -> np.ndarray:
        logs = np.log(possible(response))
        return logs - logs.mean(axis=-1, keepdims=True)

    def recalibration(self, y: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, float]:
        floor = scores.max(axis=1, keepdims=True) - 2 * SUREST_LOG_ODDS
        index, count = np.maximum(scores, floor), scores.shape[1]
        spread = (index - index.mean(axis=1, keepdims=True)).std(axis=0).max()
        likelihood = self.likelihood(index, y)
        directions = np.eye(count + count**2, count + 1)
        directions[count:, count] = np.eye(count).ravel()  # one slope, of each class on its score
        slope = fitted_slope(Restricted(likelihood, likelihood.start(), directions), spread)
        return self.intercept(y, slope * index), slope

    def dichotomies(self, predictions: Predictions) -> dict[str, Predictions]:
        """Each class against the rest. They have no threshold."""
        logs = self.log_probabilities(predictions.scores)
        return {
            label: replace(
                predictions,
                y=(predictions.y == k) * 1.0,
                scores=logs[..., k] - logsumexp(np.delete(logs, k, axis=-1), axis=-1),
            )
            for k, label in enumerate(self.outcome.classes)
        }


class MultinomialLikelihood:
    """`targets` is (n_rows, n_classes). A `reference` class has no parameters, and scores 0.

    With no reference, adding a constant to the intercepts would change nothing. Half the square
    of their sum is then added to the loss, which makes them sum to 0 and costs nothing.
    """

    def __init__(
        self,
        X: np.ndarray,
        targets: np.ndarray,
        weight: np.ndarray | None = None,
        reference: int | None = None,
        offset: np.ndarray | None = None,
    ) -> None:
        # Rows are the last axis, since NumPy sums slowly along a short one.
        self._terms = np.vstack([np.ones(len(X)), X.T])
        self._targets = (targets.T if weight is None else targets.T * weight).copy()
        self._weight = self._targets.sum(axis=0)
        self._offset = np.zeros(self._targets.shape) if offset is None else offset.T.copy()
        self._reference = reference
        self._free = np.flatnonzero(np.arange(targets.shape[1]) != reference)
        self.n_intercepts = len(self._free)

    def start(self) -> np.ndarray:
        logs = np.log(class_counts(self._targets.T))
        logs -= logs.mean() if self._reference is None else logs[self._reference]
        return np.append(logs[self._free], np.zeros((len(self._terms) - 1) * self.n_intercepts))

    def loss(self, parameters: np.ndarray) -> float:
        return self._loss(parameters, self._log_probabilities(parameters))

    def loss_and_gradient(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logs = self._log_probabilities(parameters)
        return self._loss(parameters, logs), self._gradient(parameters, np.exp(logs[self._free]))

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        risks = np.exp(self._log_probabilities(parameters)[self._free])
        count, width, size = self.n_intercepts, len(self._terms), len(parameters)
        hessian, within = np.zeros((size, size)), np.zeros((size, width))
        step = max(_CELLS // size, 500)
        for start in range(0, len(self._weight), step):
            rows = slice(start, start + step)
            terms = self._terms[:, rows] * np.sqrt(self._weight[rows])
            products = (terms[:, None] * risks[:, rows]).reshape(size, -1)
            hessian -= products @ products.T
            within += products @ terms.T
        for k in range(count):
            hessian[k::count, k::count] += within[k::count]
        if self._reference is None:
            hessian[:count, :count] += 1.0
        return self._gradient(parameters, risks), hessian

    def _loss(self, parameters: np.ndarray, logs: np.ndarray) -> float:
        return float(self._drift(parameters) ** 2 / 2 - np.vdot(self._targets, logs))

    def _gradient(self, parameters: np.ndarray, risks: np.ndarray) -> np.ndarray:
        gradient = (self._terms @ (self._weight * risks - self._targets[self._free]).T).ravel()
        gradient[: self.n_intercepts] += self._drift(parameters)
        return gradient

    def _drift(self, parameters: np.ndarray) -> float:
        return parameters[: self.n_intercepts].sum() if self._reference is None else 0.0

    def row_gradients(self, parameters: np.ndarray) -> np.ndarray:
        slopes = self._weight * np.exp(self._log_probabilities(parameters)) - self._targets
        return (self._terms[:, None] * slopes[self._free]).reshape(len(parameters), -1).T

    def _log_probabilities(self, parameters: np.ndarray) -> np.ndarray:
        scores = self._offset.copy()
        scores[self._free] += parameters.reshape(-1, self.n_intercepts).T @ self._terms
        return _log_softmax(scores, 0)


def _log_softmax(scores: np.ndarray, axis: int) -> np.ndarray:
    """SciPy's spends longer on its checks than on a small table."""
    shifted = scores - scores.max(axis=axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=axis, keepdims=True))

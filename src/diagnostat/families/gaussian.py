"""A numeric outcome, by least squares."""

import numpy as np

from diagnostat.families.family import Family, Likelihood
from diagnostat.families.known import GAUSSIAN
from diagnostat.families.linear_likelihood import LinearLikelihood
from diagnostat.validation.measures import Measure
from diagnostat.validation.numeric import numeric_measures
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.thresholds import Decision

INTERVAL_LEVEL = 0.9  # of a patient's prediction interval


class Gaussian(Family):
    """The loss is half the squared error, so it is a likelihood only at unit variance."""

    facts, headline, chance, loss_name = GAUSSIAN, "r2", 0.0, "rmse"
    worst_loss = np.inf

    @property
    def strata_labels(self) -> tuple[str, ...]:
        return (self.outcome.name,)

    def strata(self, y: np.ndarray) -> np.ndarray:
        return np.zeros(len(y), dtype=np.intp)

    def loss(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return (y - scores) ** 2 / 2

    def residuals(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return y - scores

    def curvature(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.ones(len(y))

    def intercept(self, y: np.ndarray, index: np.ndarray | None = None) -> float:
        return float(np.mean(y if index is None else y - index))

    def likelihood(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
    ) -> Likelihood:
        return LinearLikelihood(self, X, y, weight)

    def response(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def link(self, response: np.ndarray) -> np.ndarray:
        return response

    def recalibration(self, y: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
        varies = scores.var() > 1e-12 * y.var()
        slope = max(float(np.cov(y, scores, ddof=0)[0, 1] / scores.var()), 0.0) if varies else 0.0
        return self.intercept(y, slope * scores), slope

    def measures(self, predictions: Predictions) -> dict[str, Measure]:
        return numeric_measures(predictions)

    def cutoffs(self, y: np.ndarray, scores: np.ndarray, decision: Decision) -> dict[str, float]:
        """What to add to a prediction for each end of its interval: a cross-conformal one."""
        errors = np.sort(y - scores)
        place = (len(errors) + 1) * (1 - INTERVAL_LEVEL) / 2 - 1
        ends = np.interp([place, len(errors) - 1 - place], np.arange(len(errors)), errors)
        return {"lower": float(ends[0]), "upper": float(ends[1])}

    def columns(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        return {"": scores}

    def predicted(self, scores: np.ndarray, cutoffs: dict[str, float]) -> dict[str, np.ndarray]:
        return {"predicted": scores, **{end: scores + cutoffs[end] for end in ("lower", "upper")}}

"""A numeric outcome, by least squares."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from diagnostat.families.family import Family, Likelihood
from diagnostat.families.known import GAUSSIAN
from diagnostat.families.linear_likelihood import LinearLikelihood
from diagnostat.families.log_scale import has_uneven_errors
from diagnostat.families.prediction_limits import even_limits, limits, varying_limits
from diagnostat.validation.measures import Measure
from diagnostat.validation.numeric import numeric_measures
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.thresholds import Decision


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
        """In the outcome's own units."""
        margins = predictions.cutoffs
        if margins and "lower" not in margins:  # one fit's, which are the same in every row
            line = {key: float(cells.flat[0]) for key, cells in margins.items()}
            by_row = self.cutoffs_by_row(predictions.scores, line)
            margins = {end: np.asarray(cells) for end, cells in by_row.items()}
        scores = self.response(predictions.scores)
        return numeric_measures(replace(predictions, scores=scores, cutoffs=margins))

    def cutoffs(self, y: np.ndarray, scores: np.ndarray, decision: Decision) -> dict[str, float]:
        """The prediction interval. A skewed outcome's errors grow with the prediction."""
        is_uneven = has_uneven_errors(y, scores)
        return varying_limits(None, y, scores) if is_uneven else even_limits(y - scores)

    def cutoffs_by_row(
        self, scores: np.ndarray, cutoffs: Mapping[str, float]
    ) -> Mapping[str, float | np.ndarray]:
        """What to add to each prediction for the `lower` and the `upper` end of its interval."""
        if not cutoffs or "lower" in cutoffs:
            return cutoffs
        predicted = self.response(scores)
        return {name: end - predicted for name, end in limits(predicted, cutoffs).items()}

    def columns(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        return {"": self.response(scores)}

    def predicted(self, scores: np.ndarray, cutoffs: dict[str, float]) -> dict[str, np.ndarray]:
        predicted = self.response(scores)
        return {"predicted": predicted, **limits(predicted, cutoffs)}

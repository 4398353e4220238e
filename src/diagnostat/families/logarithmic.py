"""A skewed numeric outcome, by least squares on its logarithm."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from diagnostat.families.family import Likelihood
from diagnostat.families.gaussian import Gaussian
from diagnostat.families.known import LOG_GAUSSIAN
from diagnostat.families.log_scale import from_scale, to_scale
from diagnostat.families.prediction_limits import varying_limits
from diagnostat.validation.measures import Measure
from diagnostat.validation.numeric import numeric_measures
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.thresholds import Decision


class Logarithms(Gaussian):
    """Its `y` holds the logarithms already, so whatever fits a number can fit it."""

    facts = LOG_GAUSSIAN

    def cutoffs(self, y: np.ndarray, scores: np.ndarray, decision: Decision) -> dict[str, float]:
        return varying_limits(self.outcome.log, y, scores)


class LogGaussian(Gaussian):
    """Its `y` is in the outcome's own units. A score is the mean logarithm, and so the response is
    a geometric mean: a typical value, which is less than the mean.
    """

    facts, headline, loss_name = LOG_GAUSSIAN, "log_r2", "log_rmse"

    @cached_property
    def _fitted(self) -> Logarithms:
        return Logarithms(replace(self.outcome, holds_logs=True))

    def as_fitted(self, y: np.ndarray) -> tuple[Logarithms, np.ndarray]:
        return self._fitted, self.link(y)

    def on_scale(self, predictions: Predictions) -> Predictions:
        scores = self.link(self.response(predictions.scores))  # as anyone can work them out
        return replace(predictions, y=self.link(predictions.y), scores=scores, cutoffs={})

    def loss(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self._fitted.loss(self.link(y), scores)

    def residuals(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self._fitted.residuals(self.link(y), scores)

    def intercept(self, y: np.ndarray, index: np.ndarray | None = None) -> float:
        return self._fitted.intercept(self.link(y), index)

    def likelihood(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
    ) -> Likelihood:
        return self._fitted.likelihood(X, self.link(y), weight)

    def response(self, scores: np.ndarray) -> np.ndarray:
        return from_scale(self.outcome.log, scores)

    def link(self, response: np.ndarray) -> np.ndarray:
        return to_scale(self.outcome.log, response)

    def recalibration(self, y: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
        return self._fitted.recalibration(self.link(y), scores)

    def measures(self, predictions: Predictions) -> dict[str, Measure]:
        """Calibration is on the log scale, as it is on the log odds for a risk."""
        logs = numeric_measures(self.on_scale(predictions))
        return {
            "log_r2": logs["r2"],
            "log_rmse": logs["rmse"],
            **super().measures(predictions),
            **{key: logs[key] for key in ("calibration_slope", "calibration_intercept")},
        }

    def cutoffs(self, y: np.ndarray, scores: np.ndarray, decision: Decision) -> dict[str, float]:
        return self._fitted.cutoffs(self.link(y), scores, decision)

"""A yes/no outcome, by logistic regression."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from diagnostat.families.family import Family, Likelihood
from diagnostat.families.linear_likelihood import LinearLikelihood
from diagnostat.validation.binary import binary_measures
from diagnostat.validation.calibration import SUREST_LOG_ODDS, recalibration
from diagnostat.validation.measures import Measure
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.thresholds import Decision


class Binomial(Family):
    name, headline, chance, loss_name = "binomial", "auc", 0.5, "log_loss"
    worst_loss = SUREST_LOG_ODDS

    @property
    def strata_labels(self) -> tuple[str, ...]:
        return str(self.outcome.non_event), str(self.outcome.event)

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y.astype(np.intp)

    def loss(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """`y` may be a risk, as when one model is fitted to another."""
        return np.log1p(np.exp(-np.abs(scores))) + scores * ((scores > 0) - y)

    def residuals(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return y - expit(scores)

    def intercept(self, y: np.ndarray, index: np.ndarray | None = None) -> float:
        if index is None:
            return float(logit(y.mean()))
        reach = np.abs(index).max() + np.log(len(y)) + 1
        return float(brentq(lambda added: expit(index + added).mean() - y.mean(), -reach, reach))

    def likelihood(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
    ) -> Likelihood:
        return LinearLikelihood(self, lambda scores: expit(scores) * expit(-scores), X, y, weight)

    def response(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores)

    def recalibration(self, y: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
        return recalibration(y, scores)

    def measures(self, predictions: Predictions) -> dict[str, Measure]:
        return binary_measures(predictions)

    def cutoffs(self, y: np.ndarray, scores: np.ndarray, decision: Decision) -> dict[str, float]:
        return decision.cutoffs(y == 1, expit(scores))

    def dichotomies(self, predictions: Predictions) -> dict[str, Predictions]:
        return {str(self.outcome.event): predictions}

    def columns(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        return {"": expit(scores)}

    def predicted(self, scores: np.ndarray, cutoffs: dict[str, float]) -> dict[str, np.ndarray]:
        risks, labels = expit(scores), np.array(self.strata_labels, dtype=object)
        return {"risk": risks, "predicted": labels[(risks >= cutoffs["threshold"]).astype(int)]}

"""A yes/no outcome, by logistic regression."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from diagnostat.families.family import Family, Likelihood
from diagnostat.families.known import BINOMIAL
from diagnostat.families.linear_likelihood import LinearLikelihood
from diagnostat.families.outcome import Outcome
from diagnostat.validation.binary import risk_measures
from diagnostat.validation.calibration import LEAST_RISK, SUREST_LOG_ODDS, log_loss, recalibration
from diagnostat.validation.measures import Measure
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.thresholds import Decision


class Binomial(Family):
    facts, headline, chance, loss_name = BINOMIAL, "auc", 0.5, "log_loss"
    worst_loss = SUREST_LOG_ODDS

    @property
    def strata_labels(self) -> tuple[str, ...]:
        return str(self.outcome.non_event), str(self.outcome.event)

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y.astype(np.intp)

    def loss(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """`y` may be a risk, as when one model is fitted to another."""
        return log_loss(y, scores)

    def residuals(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return y - expit(scores)

    def curvature(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        odds = np.exp(-np.abs(scores))
        return odds / (1 + odds) ** 2

    def intercept(self, y: np.ndarray, index: np.ndarray | None = None) -> float:
        if index is None:
            return float(logit(y.mean()))
        reach = np.abs(index).max() + abs(logit(y.mean())) + 1
        return float(brentq(lambda added: expit(index + added).mean() - y.mean(), -reach, reach))

    def likelihood(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
    ) -> Likelihood:
        return LinearLikelihood(self, X, y, weight)

    def response(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores)

    def link(self, response: np.ndarray) -> np.ndarray:
        return logit(np.clip(response, LEAST_RISK, 1 - LEAST_RISK))

    def recalibration(self, y: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
        return recalibration(y, scores)

    def measures(self, predictions: Predictions) -> dict[str, Measure]:
        return risk_measures(predictions)

    def cutoffs(self, y: np.ndarray, scores: np.ndarray, decision: Decision) -> dict[str, float]:
        return decision.cutoffs(y == 1, expit(scores))

    def dichotomies(self, predictions: Predictions) -> dict[str, Predictions]:
        return {str(self.outcome.event): predictions}

    def columns(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        return {"": expit(scores)}

    def predicted(self, scores: np.ndarray, cutoffs: dict[str, float]) -> dict[str, np.ndarray]:
        risks, labels = expit(scores), np.array(self.strata_labels, dtype=object)
        return {"risk": risks, "predicted": labels[(risks >= cutoffs["threshold"]).astype(int)]}


LOGISTIC = Binomial(Outcome("", "1", "0"))  # for any column of 0 and 1

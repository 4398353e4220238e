"""What the families with a probability for each of three or more classes have in common."""

from abc import abstractmethod

import numpy as np

from diagnostat.families.family import Family
from diagnostat.validation.calibration import LEAST_RISK, SUREST_LOG_ODDS
from diagnostat.validation.measures import Measure
from diagnostat.validation.multiclass import class_measures
from diagnostat.validation.predictions import Predictions


class Classes(Family, shared=True):
    """In `loss`, `residuals`, `intercept` and `likelihood`, `y` may be class probabilities."""

    headline, chance, loss_name = "auc", 0.5, "log_loss"
    worst_loss = SUREST_LOG_ODDS

    @property
    def strata_labels(self) -> tuple[str, ...]:
        return self.outcome.classes

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y.astype(np.intp)

    def targets(self, y: np.ndarray) -> np.ndarray:
        """(n_rows, n_classes): 1 for each row's class, unless `y` is of that shape already."""
        return y if y.ndim == 2 else np.eye(len(self.outcome.classes))[self.strata(y)]

    @abstractmethod
    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """(..., n_classes), all finite."""

    def loss(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return -np.sum(self.targets(y) * self.log_probabilities(scores), axis=-1)

    def response(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(self.log_probabilities(scores))

    def measures(self, predictions: Predictions) -> dict[str, Measure]:
        logs = self.log_probabilities(predictions.scores)
        return class_measures(predictions, logs, self.dichotomies(predictions).values())

    def columns(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        by_class = zip(self.outcome.classes, self.response(scores).T, strict=True)
        return {f":{label}": risks for label, risks in by_class}

    def predicted(self, scores: np.ndarray, cutoffs: dict[str, float]) -> dict[str, np.ndarray]:
        """The predicted class is the likeliest."""
        risks = {f"risk{suffix}": risk for suffix, risk in self.columns(scores).items()}
        likeliest = self.log_probabilities(scores).argmax(axis=1)
        return risks | {"predicted": np.array(self.outcome.classes, dtype=object)[likeliest]}


def possible(probabilities: np.ndarray) -> np.ndarray:
    """Class probabilities with none at 0."""
    raised = np.maximum(probabilities, LEAST_RISK)
    return raised / raised.sum(axis=-1, keepdims=True)


def class_counts(targets: np.ndarray) -> np.ndarray:
    """A class with no patient counts as half of one, so that its intercept is finite."""
    counts = targets.sum(axis=0)
    return np.where(counts > 0, counts, 0.5)

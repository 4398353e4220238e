"""Ordered grades, by proportional odds."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, log_expit

from diagnostat.families.classes import Classes, class_counts, possible
from diagnostat.families.family import Likelihood, fitted_slope
from diagnostat.families.known import ORDINAL
from diagnostat.newton import minimise
from diagnostat.validation.calibration import SUREST_LOG_ODDS, log_loss
from diagnostat.validation.predictions import Predictions

_LEAST_GAP = 1e-12  # between the scores of two cuts


class Ordinal(Classes):
    """A grade between cuts with scores a > b has the probability σ(a) σ(-b) (1 - exp(b - a)).

    So the likelihood is that of a logistic regression at each cut, on the two grades beside it,
    with a term for the gaps between the intercepts.
    """

    facts = ORDINAL

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.outcome.classes) - 1,)

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        logs = np.zeros((*scores.shape[:-1], scores.shape[-1] + 1))
        logs[..., 1:] += log_expit(scores)
        logs[..., :-1] += log_expit(-scores)
        logs[..., 1:-1] += np.log(-np.expm1(np.minimum(np.diff(scores), -_LEAST_GAP)))
        return logs

    def residuals(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        targets = self.targets(y)
        return np.sum(targets[:, 1:] * expit(-scores) - targets[:, :-1] * expit(scores), axis=1)

    def curvature(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        targets = self.targets(y)
        return np.sum((targets[:, 1:] + targets[:, :-1]) * expit(scores) * expit(-scores), axis=1)

    def intercept(self, y: np.ndarray, index: np.ndarray | None = None) -> np.ndarray:
        offset = np.zeros(len(y)) if index is None else index - index.mean()
        likelihood = OrdinalLikelihood(np.empty((len(y), 0)), self.targets(y), None, offset)
        return likelihood.start() if index is None else minimise(likelihood)[0] - index.mean()

    def likelihood(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
    ) -> Likelihood:
        return OrdinalLikelihood(X, self.targets(y), weight)

    def relaxed_derivatives(
        self, X: np.ndarray, y: np.ndarray, parameters: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        rows, information = self.relaxed_rows(X, y, parameters, np.ones(len(y)))
        return rows.sum(axis=0), information

    def relaxed_rows(
        self, X: np.ndarray, y: np.ndarray, parameters: np.ndarray, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each later cut has its own addition to each coefficient. The information is Fisher's."""
        width = X.shape[1]
        cuts = len(parameters) - width
        scores = np.add.outer(X @ parameters[cuts:], parameters[:cuts])
        above, density = expit(scores), expit(scores) * expit(-scores)
        shares = np.maximum(-np.diff(above, prepend=1.0, append=0.0), 1e-300)
        observed = (y[:, None] == np.arange(cuts + 1)) / shares
        terms = np.column_stack([np.ones(len(X)), X])
        slopes = density * np.diff(observed) * weight[:, None]  # as if each cut had its own model
        rows = [slopes, slopes.sum(axis=1)[:, None] * X, *(slopes.T[1:, :, None] * X)]
        information = np.zeros((cuts, width + 1, cuts, width + 1))
        for cut in range(cuts):
            own = density[:, cut] ** 2 * (1 / shares[:, cut] + 1 / shares[:, cut + 1])
            information[cut, :, cut] = terms.T * (weight * own) @ terms
            if cut:
                shared = -density[:, cut - 1] * density[:, cut] / shares[:, cut]
                information[cut, :, cut - 1] = terms.T * (weight * shared) @ terms
                information[cut - 1, :, cut] = information[cut, :, cut - 1]
        unit = np.eye(cuts * (width + 1)).reshape(cuts, width + 1, -1)
        nested = np.vstack([unit[:, 0], unit[:, 1:].sum(axis=0), *unit[1:, 1:]])
        information = information.reshape(len(nested), -1)
        return np.hstack(rows), nested @ information @ nested.T

    def link(self, response: np.ndarray) -> np.ndarray:
        return _log_odds_above(possible(response))

    def recalibration(self, y: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, float]:
        middle = scores.mean(axis=1)
        index = np.clip(middle, -SUREST_LOG_ODDS, SUREST_LOG_ODDS)
        slope = fitted_slope(self.likelihood(index[:, None], y), index.std())
        gaps = np.mean(scores - middle[:, None], axis=0)
        return self.intercept(y, slope * index) - slope * gaps, slope

    def dichotomies(self, predictions: Predictions) -> dict[str, Predictions]:
        """At each cut, by the label "≥ GRADE". They have no threshold."""
        return {
            f"≥ {label}": replace(
                predictions, y=(predictions.y > cut) * 1.0, scores=predictions.scores[..., cut]
            )
            for cut, label in enumerate(self.outcome.classes[1:])
        }


class OrdinalLikelihood:
    """`targets` is (n_rows, n_grades). The intercepts must fall from each cut to the next."""

    def __init__(
        self,
        X: np.ndarray,
        targets: np.ndarray,
        weight: np.ndarray | None = None,
        offset: np.ndarray | float = 0.0,
    ) -> None:
        self._X, self._offset, self.n_intercepts = X, offset, targets.shape[1] - 1
        self._targets = targets if weight is None else targets * weight[:, None]
        self._counts = class_counts(self._targets)
        self._beside = self._targets[:, 1:] + self._targets[:, :-1]  # of each cut
        self._above = self._targets[:, 1:] / np.where(self._beside > 0, self._beside, 1.0)
        self._to_gaps = -np.diff(np.eye(self.n_intercepts), axis=0)

    def start(self) -> np.ndarray:
        return np.append(_log_odds_above(self._counts), np.zeros(self._X.shape[1]))

    def loss(self, parameters: np.ndarray) -> float:
        scores, gaps = self._scores_and_gaps(parameters)
        if not np.all(gaps > 0):
            return np.inf
        at_cuts = np.vdot(self._beside, log_loss(self._above, scores))
        return float(at_cuts - self._counts[1:-1] @ np.log(-np.expm1(-gaps)))

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores, gaps = self._scores_and_gaps(parameters)
        X, cuts, risks, push = self._X, self.n_intercepts, expit(scores), _push(gaps)
        slopes = self._beside * (risks - self._above)
        curvature = self._beside * risks * (1 - risks)
        apart = self._counts[1:-1] * push
        gradient = np.append(slopes.sum(axis=0) - apart @ self._to_gaps, slopes.sum(axis=1) @ X)
        scaled = X * np.sqrt(curvature.sum(axis=1))[:, None]
        hessian = np.empty((len(gradient), len(gradient)))
        hessian[:cuts, :cuts] = np.diag(curvature.sum(axis=0))
        hessian[:cuts, :cuts] += self._to_gaps.T * (apart * (1 + push)) @ self._to_gaps
        hessian[:cuts, cuts:] = curvature.T @ X
        hessian[cuts:, :cuts] = hessian[:cuts, cuts:].T
        hessian[cuts:, cuts:] = scaled.T @ scaled
        return gradient, hessian

    def row_gradients(self, parameters: np.ndarray) -> np.ndarray:
        scores, gaps = self._scores_and_gaps(parameters)
        slopes = self._beside * (expit(scores) - self._above)
        apart = self._targets[:, 1:-1] * _push(gaps) @ self._to_gaps
        return np.hstack([slopes - apart, slopes.sum(axis=1)[:, None] * self._X])

    def _scores_and_gaps(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        intercepts, coef = parameters[: self.n_intercepts], parameters[self.n_intercepts :]
        return np.add.outer(self._X @ coef + self._offset, intercepts), self._to_gaps @ intercepts


def _push(gaps: np.ndarray) -> np.ndarray:
    """How fast a patient's loss falls as the cuts around their grade move apart."""
    return np.exp(-gaps) / -np.expm1(-gaps)


def _log_odds_above(shares: np.ndarray) -> np.ndarray:
    above = np.cumsum(shares[..., :0:-1], axis=-1)[..., ::-1]
    return np.log(above / np.cumsum(shares[..., :-1], axis=-1))

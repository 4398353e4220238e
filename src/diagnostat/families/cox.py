"""The time to an event, by Cox's proportional hazards."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.special import expit

from diagnostat.families.family import Family, Likelihood, fitted_slope
from diagnostat.families.known import COX
from diagnostat.families.risk_sets import CoxLikelihood, RiskSets
from diagnostat.newton import minimise
from diagnostat.validation import intervals
from diagnostat.validation.binary import is_near_constant, observed_expected, risk_measures
from diagnostat.validation.calibration import LEAST_RISK, SUREST_LOG_ODDS, has_settled
from diagnostat.validation.concordance import within_fold_c_index
from diagnostat.validation.incidence import cumulative_incidence
from diagnostat.validation.measures import Measure, undefined, weighted_mean
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.survival import status_at
from diagnostat.validation.thresholds import Decision


class Cox(Family):
    """The scores of different horizons differ by a constant, so the first serves as the index."""

    facts, headline, chance, loss_name = COX, "c_index", 0.5, "partial_log_loss"
    worst_loss = np.inf
    partial_likelihood: ClassVar[type[CoxLikelihood]] = CoxLikelihood

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.outcome.horizons),)

    @property
    def strata_labels(self) -> tuple[str, ...]:
        return str(self.outcome.non_event), str(self.outcome.event)

    @property
    def horizon_labels(self) -> list[str]:
        return [f"{horizon:.10g}" for horizon in self.outcome.horizons]

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y[:, 1].astype(np.intp)

    def risk_sets(self, y: np.ndarray, weight: np.ndarray | None = None) -> RiskSets:
        return self.partial_likelihood.risk_sets(y, weight)

    def loss(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """A row's share depends on the other rows, and may be negative."""
        return self.risk_sets(y).row_losses(scores[:, 0])

    def residuals(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self.risk_sets(y).residuals(scores[:, 0])

    def curvature(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Each row's expected events."""
        return np.maximum(y[:, 1] - self.residuals(y, scores), 0.0)

    def intercept(self, y: np.ndarray, index: np.ndarray | None = None) -> np.ndarray:
        index = np.zeros(len(y)) if index is None else index
        return self.risk_sets(y).log_baseline(index, self.outcome.horizons)

    def likelihood(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
    ) -> Likelihood:
        return self.partial_likelihood(X, y, weight)

    def relaxed_derivatives(
        self, X: np.ndarray, y: np.ndarray, parameters: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each coefficient drifts with the share who have had the event, as in R's cox.zph."""
        elapsed = cumulative_incidence(y, np.nextafter(y[:, 0], -np.inf)).y  # just before each time
        return self.partial_likelihood(X, y).drifting_derivatives(parameters, elapsed)

    def response(self, scores: np.ndarray) -> np.ndarray:
        return expit(_log_odds(scores))

    def link(self, response: np.ndarray) -> np.ndarray:
        return np.log(-np.log1p(-np.clip(response, LEAST_RISK, 1 - LEAST_RISK)))

    def recalibration(self, y: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, float]:
        index = _without_wild_values(scores[:, 0])
        slope = fitted_slope(self.partial_likelihood(index[:, None], y), index.std())
        gaps = np.mean(scores - scores[:, :1], axis=0)
        return self.intercept(y, slope * index) - slope * gaps, slope

    def measures(self, predictions: Predictions) -> dict[str, Measure]:
        first = self._at_horizon(predictions, 0)
        at_horizon = risk_measures(first)
        del at_horizon["log_loss"], at_horizon["calibration_intercept"]
        at_horizon["observed_expected"] = observed_expected(first, np.ones(len(first.y)))
        if predictions.y[:, 0].max() < self.outcome.horizons[0]:  # nobody was followed so long
            at_horizon = dict.fromkeys(at_horizon, undefined(predictions.folds.shape))
        return {
            "c_index": within_fold_c_index(predictions, predictions.scores[..., 0]),
            "partial_log_loss": _partial_log_loss(self, predictions),
            **at_horizon,
            "calibration_slope": self._calibration_slope(predictions),
        }

    def cutoffs(self, y: np.ndarray, scores: np.ndarray, decision: Decision) -> dict[str, float]:
        events, weight = status_at(y, self.outcome.horizons[0])
        known = weight > 0
        return decision.cutoffs(events[known], self.response(scores[known, 0]), weight[known])

    def dichotomies(self, predictions: Predictions) -> dict[str, Predictions]:
        """Patients censored before a horizon weigh nothing. Only the first has a threshold."""
        return {
            label: self._at_horizon(predictions, position)
            for position, label in enumerate(self.horizon_labels)
        }

    def columns(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        suffixes = ["", *(f":{label}" for label in self.horizon_labels[1:])]
        return dict(zip(suffixes, self.response(scores).T, strict=True))

    def predicted(self, scores: np.ndarray, cutoffs: dict[str, float]) -> dict[str, np.ndarray]:
        risks = {f"risk{suffix}": risk for suffix, risk in self.columns(scores).items()}
        called = risks["risk"] >= cutoffs["threshold"]
        return risks | {"predicted": np.array(self.strata_labels, dtype=object)[called.astype(int)]}

    def _at_horizon(self, predictions: Predictions, position: int) -> Predictions:
        events, weight = status_at(predictions.y, self.outcome.horizons[position])
        return replace(
            predictions,
            y=events.astype(float),
            scores=_log_odds(predictions.scores[..., position]),
            cutoffs={} if position else predictions.cutoffs,
            row_weight=weight,
        )

    def _calibration_slope(self, predictions: Predictions) -> Measure:
        """Of a regression on the scores, within folds, that counts events to the first horizon."""
        index = _without_wild_values(predictions.scores[..., 0])
        if is_near_constant(replace(predictions, scores=index)):
            return undefined(index.shape)
        y = predictions.y.copy()
        y[y[:, 0] > self.outcome.horizons[0], 1] = 0
        fits = (predictions.folds * len(index) + np.arange(len(index))[:, None]).ravel()
        stacked = index.reshape(-1, 1), np.tile(y, (len(index), 1))
        likelihood = self.partial_likelihood(*stacked, None, fits)
        fit = minimise(likelihood, tolerance=0, settled=has_settled, max_steps=25)
        if not fit.converged:
            return undefined(index.shape)
        influence = -likelihood.row_gradients(fit.parameters) @ fit.covariance() * len(index)
        return Measure(fit.parameters.item(), influence.reshape(index.shape), intervals.symmetric)


def _log_odds(log_hazards: np.ndarray) -> np.ndarray:
    hazards = np.exp(np.clip(log_hazards, -700, 700))
    return hazards + np.log(-np.expm1(-hazards))


def _without_wild_values(index: np.ndarray) -> np.ndarray:
    middle = np.median(index)
    return np.clip(index, middle - SUREST_LOG_ODDS, middle + SUREST_LOG_ODDS)


def _partial_log_loss(family: Cox, predictions: Predictions) -> Measure:
    """Per patient, within folds, and less that of no predictors: below 0 is better than none."""
    losses = np.zeros(predictions.folds.shape)
    for repeat, rows in predictions.each_fold():
        sets, index = family.risk_sets(predictions.y[rows]), predictions.scores[repeat, rows, 0]
        losses[repeat, rows] = sets.row_losses(index) - sets.row_losses(np.zeros(len(rows)))
    return weighted_mean(losses, np.ones(losses.shape))._replace(interval=intervals.symmetric)

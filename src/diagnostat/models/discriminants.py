"""The discriminant and its hybrids as study models."""

from dataclasses import dataclass

import numpy as np

from diagnostat.discriminant.hybrid import HybridRule, fit_hybrid
from diagnostat.discriminant.mahalanobis import MahalanobisRule, fit_mahalanobis
from diagnostat.models.training import Fitted, Training
from diagnostat.tables.design.terms import Design


@dataclass(frozen=True)
class Discriminant:
    design: Design
    rule: MahalanobisRule | HybridRule

    def scores(self, values: np.ndarray) -> np.ndarray:
        return self.rule.log_odds(self.design.matrix(values))


def fit_discriminant(training: Training, first: str | None) -> Fitted:
    """A hybrid if `first` names its first method. Observed priors make the outputs risks."""
    X, y, inner = training.matrix, training.y, np.empty(training.n_real)

    def fit(rows: np.ndarray) -> MahalanobisRule | HybridRule:
        if first is None:
            return fit_mahalanobis(X[rows], y[rows], priors="observed")
        return fit_hybrid(X[rows], y[rows], first, priors="observed")

    for train, held_out in training.splits:
        inner[held_out] = fit(train).log_odds(X[held_out])
    return Fitted(Discriminant(training.design, fit(training.rows)), inner)

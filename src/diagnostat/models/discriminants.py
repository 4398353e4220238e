"""The discriminant and its hybrids as study models."""

import numpy as np

from diagnostat.discriminant.hybrid import fit_hybrid
from diagnostat.discriminant.mahalanobis import fit_mahalanobis
from diagnostat.fitted.discriminant import Discriminant
from diagnostat.models.training import Fitted, Training


def fit_discriminant(training: Training, first: str | None) -> Fitted:
    """A hybrid if `first` names its first method. Observed priors make the outputs risks."""
    X, y = training.matrix, training.y

    def fit(rows: np.ndarray) -> Discriminant:
        if first is None:
            return Discriminant(
                training.design, fit_mahalanobis(X[rows], y[rows], priors="observed")
            )
        return Discriminant(training.design, fit_hybrid(X[rows], y[rows], first, priors="observed"))

    inner = training.out_of_fold(lambda train, held: fit(train).scores(training.values[held]))
    return Fitted(fit(training.rows), inner)

"""Correct a model's scores by its own out-of-fold ones."""

from dataclasses import replace

import numpy as np

from diagnostat.fitted.composite import corrected
from diagnostat.models.training import Fitted, Settings, Training


def recalibrated(training: Training, fitted: Fitted) -> Fitted:
    """The inner scores are corrected by the other folds'. All rows must be real."""
    family, y = training.family, training.y

    def predict(train: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        intercept, slope = family.recalibration(y[train], fitted.inner[train])
        return intercept + slope * fitted.inner[held_out]

    intercept, slope = family.recalibration(y, fitted.inner)
    model = corrected(fitted.model, intercept, slope) if slope else training.fit("intercept").model
    settings: Settings = {**fitted.settings, "recalibration_slope": slope}
    return replace(
        fitted, model=model, out_of_fold=training.out_of_fold(predict), settings=settings
    )

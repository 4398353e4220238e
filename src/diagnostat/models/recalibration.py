"""Affine corrections of a model's log odds."""

from dataclasses import dataclass, replace

import numpy as np

from diagnostat.equation.equation import Equation
from diagnostat.models.training import Fitted, Model, Training
from diagnostat.validation.calibration import recalibration


@dataclass(frozen=True)
class Recalibrated:
    model: Model
    intercept: float
    slope: float

    def scores(self, values: np.ndarray) -> np.ndarray:
        return self.intercept + self.slope * self.model.scores(values)


def corrected(model: Model, intercept: float, slope: float = 1.0) -> Model:
    """An equation stays an equation."""
    if isinstance(model, Equation):
        return Equation.of(model.design, intercept + slope * model.intercept, slope * model.coef)
    return Recalibrated(model, intercept, slope)


def recalibrated(training: Training, fitted: Fitted) -> Fitted:
    """Correct a model by its inner risks, and those by the other folds'. All rows must be real."""
    y, inner = training.y, np.empty(training.n_real)
    for train, held_out in training.splits:
        intercept, slope = recalibration(y[train], fitted.inner[train])
        inner[held_out] = intercept + slope * fitted.inner[held_out]
    intercept, slope = recalibration(y, fitted.inner)
    model = corrected(fitted.model if slope else _no_terms(training), intercept, slope)
    settings = {**fitted.settings, "recalibration_slope": slope}
    return replace(fitted, model=model, inner=inner, settings=settings)


def _no_terms(training: Training) -> Equation:
    return Equation.of(training.design, 0.0, np.empty(0))

"""The model with no predictors."""

import numpy as np

from diagnostat.equation.equation import Equation
from diagnostat.models.training import Fitted, Training


def fit_intercept(training: Training) -> Fitted:
    family, y = training.family, training.y
    coef = np.empty((0, *family.index_shape))
    return Fitted(
        Equation.of(training.design, family.intercept(y[training.rows]), coef),
        training.out_of_fold(lambda train, _: family.intercept(y[train])),
    )

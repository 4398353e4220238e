"""What the tree models share."""

import numpy as np

from diagnostat.families.family import Family, with_intercept
from diagnostat.models.training import Training

TREE_FOLDS, LEAN_TREE_FOLDS = 5, 2


def for_trees(training: Training) -> Training:
    return training.with_fewer_folds(LEAN_TREE_FOLDS if training.recipe.is_lean else TREE_FOLDS)


def has_classes(family: Family) -> bool:
    """Whether trees can fit the outcome as it is. Otherwise they fit `null_residuals`."""
    return family.name in ("binomial", "multinomial")


def null_residuals(family: Family, y: np.ndarray) -> np.ndarray:
    """How far each row lies from the model with no predictors; for survival, a martingale's."""
    return family.residuals(y, with_intercept(family.intercept(y), np.zeros(len(y))))

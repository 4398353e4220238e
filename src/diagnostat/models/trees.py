"""What the tree models share."""

import numpy as np

from diagnostat.families.family import Family, with_intercept
from diagnostat.models.training import Training

TREE_FOLDS, LEAN_TREE_FOLDS = 5, 2


def for_trees(training: Training) -> Training:
    return training.with_fewer_folds(LEAN_TREE_FOLDS if training.recipe.is_lean else TREE_FOLDS)


def null_residuals(family: Family, y: np.ndarray) -> np.ndarray:
    """What trees fit if they cannot classify: the residuals of the model with no predictors."""
    return family.residuals(y, with_intercept(family.intercept(y), np.zeros(len(y))))

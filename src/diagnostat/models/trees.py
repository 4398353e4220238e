"""What the tree models share, with each other and with the other flexible models."""

import numpy as np

from diagnostat.families.family import Family, with_intercept
from diagnostat.models.training import Training
from diagnostat.tables.design.crowds import inner_ends

TREE_FOLDS, LEAN_TREE_FOLDS = 5, 2
FEWEST_BEYOND = 5  # patients at or beyond any split


def for_trees(training: Training) -> Training:
    return training.with_fewer_folds(LEAN_TREE_FOLDS if training.recipe.is_lean else TREE_FOLDS)


def null_residuals(family: Family, y: np.ndarray) -> np.ndarray:
    """What trees fit if they cannot classify: the residuals of the model with no predictors."""
    return family.residuals(y, with_intercept(family.intercept(y), np.zeros(len(y))))


def is_blind(training: Training) -> bool:
    """Whether the training rows of some inner fold are all alike, so that nothing can be learnt."""
    return not all(np.ptp(training.matrix[train], axis=0).any() for train, _ in training.splits)


def standard_target(training: Training, rows: np.ndarray) -> tuple[np.ndarray, float]:
    """These rows' classes, or else their `null_residuals` in standard deviations; and that unit."""
    if "classifiers" in training.family.facts.supports:
        return training.y[rows], 1.0
    residuals = null_residuals(training.family, training.y[rows])
    unit = float(residuals.std() or 1.0)
    return residuals / unit, unit


def without_extremes(training: Training, rows: np.ndarray) -> np.ndarray:
    """These rows' columns, capped, since a saved threshold could give away an outlier's value."""
    return np.clip(training.matrix[rows], *caps(training, training.matrix, rows))


def caps(training: Training, cells: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Only real patients count, since an outlier's synthetic offspring lie close to it."""
    real, patients = rows[rows < training.n_real], training.patients
    return inner_ends(cells[real], None if patients is None else patients[real], FEWEST_BEYOND)

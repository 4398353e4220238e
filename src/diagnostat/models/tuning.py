"""Choose one of a model's settings by the scores that each gave in the inner folds.

`staged` holds those scores: (n_settings, n_real, *family.shape), the simplest setting first.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from diagnostat.fitted.composite import Model
from diagnostat.models.recalibration import recalibrated
from diagnostat.models.training import Fitted, Settings, Training
from diagnostat.validation.folds import choices_by_other_folds, first_minimum

Setting = TypeVar("Setting")


def best_stage(training: Training, staged: np.ndarray) -> tuple[int, np.ndarray]:
    """The position of the best setting, and the inner scores that go with that choice."""
    return (_by_recalibrated_loss if training.is_resampled else _by_loss)(training, staged)


def tuned(
    training: Training,
    grid: Sequence[Setting],
    fit: Callable[[np.ndarray, Setting], Model],
    describe: Callable[[Setting], Settings],
) -> Fitted:
    """`fit(rows, setting)` at the setting whose recalibrated inner scores have the least loss."""

    def inner(setting: Setting) -> np.ndarray:
        return training.out_of_fold(
            lambda train, held_out: fit(train, setting).scores(training.values[held_out])
        )

    best, scores = _by_recalibrated_loss(training, np.array(list(map(inner, grid))))
    fitted = Fitted(fit(training.rows, grid[best]), scores, settings=describe(grid[best]))
    return fitted if training.is_resampled else recalibrated(training, fitted)


def _by_loss(training: Training, staged: np.ndarray) -> tuple[int, np.ndarray]:
    """The best stage, and each inner fold's scores at the stage that the other folds choose."""
    folds, loss = [held_out for _, held_out in training.splits], training.family.loss
    losses = np.array([[loss(training.y[f], each[f]).mean() for each in staged] for f in folds])
    sizes = np.array(list(map(len, folds)))
    choices = iter(choices_by_other_folds(losses, sizes))
    return first_minimum(sizes @ losses), training.out_of_fold(
        lambda _, f: staged[next(choices), f]
    )


def _by_recalibrated_loss(training: Training, staged: np.ndarray) -> tuple[int, np.ndarray]:
    """Scores are judged as they will be used. Their slope must be that one stage's."""
    family, y = training.family, training.y[: training.n_real]
    lines = (family.recalibration(y, scores) for scores in staged)
    losses = [
        family.loss(y, a + b * scores).mean() for (a, b), scores in zip(lines, staged, strict=True)
    ]
    stage = first_minimum(np.array(losses))
    return stage, staged[stage]

"""What a selection found, and the limit that every method keeps to."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diagnostat.models.training import Training, TunedPath

ROWS_PER_TERM = 3  # with fewer, plain regression separates even random outcomes


class StepTaken(NamedTuple):
    variable: int | None  # None for the model that the search starts from
    is_added: bool
    criterion: float  # after the step


@dataclass(frozen=True)
class Selected:
    variables: tuple[int, ...]  # positions, in order; the kept ones are among them
    is_capped: bool = False  # whether more would have been selected, but for `most_terms`
    path: TunedPath | None = None  # the lasso's, in the published fit
    p_values: np.ndarray | None = None  # (n_variables,), each alone; NaN if it was not fitted
    steps: tuple[StepTaken, ...] = ()


def most_terms(training: Training) -> int:
    return len(training.y) // ROWS_PER_TERM


def term_counts(training: Training) -> np.ndarray:
    """(n_variables,)"""
    return np.bincount(training.design.owners, minlength=len(training.design.variables))

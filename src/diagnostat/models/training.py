"""The rows that a procedure may learn from, and what a candidate makes of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.study.plan import Recipe
from diagnostat.tables.design.terms import Design, fit_design
from diagnostat.tables.typing.variables import Variable
from diagnostat.validation.folds import Split, as_splits, assign_folds, class_counts


class Model(Protocol):
    def scores(self, values: np.ndarray) -> np.ndarray:
        """From cells as `encode` gives them, blanks included."""
        ...


class Rule(NamedTuple):
    """A model, and the risk from which it calls a patient positive."""

    model: Model
    threshold: float


@dataclass(frozen=True)
class Training:
    """Candidates fit on `rows`, and on the training side of each of `splits`.

    The real rows come first. After them may come synthetic ones, which are never held out.
    """

    recipe: Recipe
    design: Design
    values: np.ndarray  # (n_rows, n_variables), imputed
    y: np.ndarray
    patients: np.ndarray | None
    rows: np.ndarray
    splits: list[Split]
    seed: int
    is_resampled: bool = False

    @property
    def n_real(self) -> int:
        return sum(len(held_out) for _, held_out in self.splits)

    @property
    def is_independent(self) -> bool:
        """Whether every row is a different, real patient."""
        return self.patients is None and not self.is_resampled

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.design.matrix(self.values)

    def with_fewer_folds(self, most: int) -> "Training":
        """Merge the inner folds, for a candidate that is slow to fit."""
        if len(self.splits) <= most:
            return self
        folds = np.empty(self.n_real, dtype=np.intp)
        for number, (_, held_out) in enumerate(self.splits):
            folds[held_out] = number % most
        return replace(self, splits=as_splits(folds))


def new_training(
    recipe: Recipe,
    variables: tuple[Variable, ...],
    values: np.ndarray,
    y: np.ndarray,
    patients: np.ndarray | None,
    seed: list[int],
) -> Training:
    """Learn the imputation and draw the inner folds."""
    rng, design = np.random.default_rng(seed), fit_design(values, variables)
    n_folds = min(recipe.inner_folds, *class_counts(y, patients))
    if n_folds < 2:
        raise DataError("One class has a single patient, too few to tune on. Collect more.")
    splits = as_splits(assign_folds(y, n_folds, rng, patients))
    rows, model_seed = np.arange(len(y)), int(rng.integers(2**31))
    return Training(recipe, design, design.impute(values), y, patients, rows, splits, model_seed)


@dataclass(frozen=True)
class TunedPath:
    """How a penalised model's lambda was chosen."""

    lambdas: np.ndarray  # (n_lambdas,)
    names: list[str]  # the terms that are ever non-zero
    coefs: np.ndarray  # (n_lambdas, n_names), per standard deviation
    losses: np.ndarray  # (n_lambdas,), by inner cross-validation
    standard_errors: np.ndarray
    chosen: int
    stopped: str | None


@dataclass(frozen=True)
class Fitted:
    model: Model
    inner: np.ndarray  # (n_real,), log odds from fits that did not see the row
    notes: tuple[Note, ...] = ()
    settings: Mapping[str, float | str] = field(default_factory=dict)  # what was tuned or chosen
    weights: dict[str, float] = field(default_factory=dict)  # of a combination's members
    path: TunedPath | None = None
    class_counts: dict[str, tuple[int, ...]] = field(default_factory=dict)  # by resampling step
    uncalibrated: "Fitted | None" = None  # a resampled model as it came from its resampled rows

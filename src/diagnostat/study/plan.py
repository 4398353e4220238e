"""What a study will do, settled and checked before anything is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing
from diagnostat.messages import Note
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.variables import level_codes
from diagnostat.validation.folds import assign_folds, class_counts, hold_out

FEWEST_PER_CLASS = 3  # one to hold out, and two for the inner folds
# Up to this many rows: outer folds, repeats and inner folds.
_EFFORT = ((300, 10, 5, 10), (1_000, 10, 3, 10), (5_000, 5, 3, 10), (20_000, 5, 2, 5))
_EFFORT_BEYOND = (3, 2, 3)


@dataclass(frozen=True)
class Recipe:
    """The procedure: all that is done to training rows to reach a recommended model."""

    models: tuple[str, ...]
    groups: tuple[int, ...]  # by variable
    keep: tuple[int, ...]  # the positions of unpenalised variables
    n_rows: int  # of the whole table, which sets the trees' size in every fold alike
    inner_folds: int
    ridge: bool  # whether `logistic` has too many columns to be fitted unpenalised
    threshold: float | None
    sensitivity: float | None
    prevalence: float | None
    labels: tuple[str, str]  # of the non-event and the event, for messages
    weighting: str
    scale: str


@dataclass(frozen=True)
class Scheme:
    """Which rows are held out together."""

    kind: str  # "random", "given", "holdout" or "split_by"
    folds: np.ndarray  # (n_repeats, n_rows), from 0; -1 for a row that is never held out
    column: str | None = None  # split_by
    levels: tuple[str, ...] = ()  # split_by: each fold's name
    notes: tuple[Note, ...] = ()

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        """The repeat and the number of every fold."""
        return [(r, int(k)) for r, row in enumerate(self.folds) for k in np.unique(row[row >= 0])]

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    @property
    def repeats(self) -> int:
        return len(self.folds)


def effort(n_rows: int) -> tuple[int, int, int]:
    """Outer folds, repeats and inner folds for a table of this size."""
    return next((row[1:] for row in _EFFORT if n_rows <= row[0]), _EFFORT_BEYOND)


def require_share(name: str, value: float | None, allow_one: bool = False) -> None:
    if value is None or (isinstance(value, Real) and (0 < value < 1 or (allow_one and value == 1))):
        return
    raise DataError(f"The {name} is {value!r}. Give a proportion between 0 and 1, such as 0.2.")


def require_count(name: str, value: object, least: int) -> None:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise DataError(f"{name} is {value!r}. Give a whole number of at least {least}.")


def require_enough_of_each_class(cohort: Cohort) -> None:
    counts, outcome = class_counts(cohort.y, cohort.patients), cohort.outcome
    if min(counts) < FEWEST_PER_CLASS:
        label = (outcome.non_event, outcome.event)[int(np.argmin(counts))]
        raise DataError(
            f"Outcome {outcome.name!r} is {label!r} for too few patients ({min(counts)}) to "
            f"fit and validate a model. At least {FEWEST_PER_CLASS} are needed; collect more."
        )


def require_real_rows(table: Table) -> None:
    """The output of `diagnostat resample` marks its synthetic rows. It must not be validated."""
    if "synthetic" in table.names and set(level_codes(table.column("synthetic").cells)[1]) == {
        "0",
        "1",
    }:
        raise DataError(
            "The column 'synthetic' marks this table as resampled, and held-out synthetic rows "
            "would flatter every model. Use the original table with --models smoteenn_NAME, or "
            "rename the column if it means something else."
        )


def random_scheme(cohort: Cohort, n_folds: int | None, repeats: int | None, seed: int) -> Scheme:
    """Stratified folds, by patient, with no more folds than the rarer class can fill."""
    usual_folds, usual_repeats, _ = effort(len(cohort.y))
    wanted = usual_folds if n_folds is None else n_folds
    repeats = usual_repeats if repeats is None else repeats
    require_count("folds", wanted, 2)
    require_count("repeats", repeats, 1)
    rarest, rng = min(class_counts(cohort.y, cohort.patients)), np.random.default_rng(seed)
    notes = (
        (
            Note(
                "The rarer class has only {rarest} patients, too few for {wanted} folds, so "
                "{rarest} folds are used.",
                rarest=rarest,
                wanted=wanted,
            ),
        )
        if rarest < wanted
        else ()
    )
    count = min(wanted, rarest)
    folds = [assign_folds(cohort.y, count, rng, cohort.patients) for _ in range(repeats)]
    return Scheme("random", np.array(folds), notes=notes)


def holdout_scheme(cohort: Cohort, share: float, seed: int) -> Scheme:
    require_share("holdout", share)
    held_out = hold_out(cohort.y, share, np.random.default_rng(seed), cohort.patients)
    if len(np.unique(cohort.y[held_out])) < 2:
        raise DataError(f"Holding out {share:g} leaves a class untested. Leave out --holdout.")
    return Scheme("holdout", held_out[None] - 1)


def given_scheme(cohort: Cohort, labels: Sequence[object] | np.ndarray, n_rows: int) -> Scheme:
    """The user's own fold labels: one per row of the table, or a row of them per repeat."""
    table = np.atleast_2d(np.asarray(labels))
    if table.ndim != 2 or table.shape[1] != n_rows:
        raise DataError(f"folds must be a number, or a fold label for each of the {n_rows} rows.")
    folds = np.array([pd.factorize(row[cohort.rows], sort=True)[0] for row in table])
    _require_partition(cohort, folds, "folds")
    names = [str(fold + 1) for fold in range(folds.max() + 1)]
    return Scheme("given", folds, notes=_unpaired(cohort.y, folds, names, "folds"))


def split_scheme(cohort: Cohort, column: str, codes: np.ndarray, levels: tuple[str, ...]) -> Scheme:
    _require_partition(cohort, codes[None], repr(column))
    notes = _unpaired(cohort.y, codes[None], levels, repr(column))
    return Scheme("split_by", codes[None], column, levels, notes)


def _unpaired(
    y: np.ndarray, folds: np.ndarray, names: Sequence[str], source: str
) -> tuple[Note, ...]:
    """A fold with one class has no pairs for the AUC. Say so, or refuse if most rows are in one."""
    alone = np.array([(np.bincount(row, y) % np.bincount(row) == 0)[row] for row in folds])
    found = listing(names[fold] for fold in np.unique(folds[alone]))
    if max(alone[:, y == label].mean() for label in (0, 1)) > 0.5:
        raise DataError(
            f"In {source}, {found} has one outcome only, and holds most of a class, so the AUC "
            "cannot be estimated. Merge levels, or split another way."
        )
    note = Note(
        "Fold {names} has one outcome only, so it counts in every measure except the AUC.",
        names=found,
    )
    return (note,) if alone.any() else ()


def _require_partition(cohort: Cohort, folds: np.ndarray, source: str) -> None:
    if folds.min() < 0:
        row = cohort.rows[folds.min(axis=0).argmin()] + 1
        raise DataError(f"{source} is blank for patient row {row}. Give every row a value.")
    if cohort.patients is not None:
        spread = pd.DataFrame(folds.T).groupby(cohort.patients).nunique().max(axis=1)
        if spread.max() > 1:
            raise DataError(
                f"{source} differs between the rows of a patient ({(spread > 1).sum()} in all), "
                "who would be both trained and tested on. Give each patient one value."
            )


def needs_ridge(cohort: Cohort, scheme: Scheme) -> bool:
    """With two rows per term, even random labels are separable. The smallest fit decides."""
    smallest = []
    for repeat, fold in scheme.places:
        train = scheme.folds[repeat] != fold
        patients = None if cohort.patients is None else cohort.patients[train]
        inner = min(effort(len(cohort.y))[2], *class_counts(cohort.y[train], patients))
        smallest.append(train.sum() * (inner - 1) // inner)
    return bool(2 * count_terms(cohort) >= min(smallest))


def count_terms(cohort: Cohort) -> int:
    return sum(max(len(variable.levels) - 1, 1) for variable in cohort.variables)


def require_trainable(cohort: Cohort, scheme: Scheme) -> None:
    for repeat, fold in scheme.places:
        train = scheme.folds[repeat] != fold
        patients = None if cohort.patients is None else cohort.patients[train]
        if min(class_counts(cohort.y[train], patients)) < FEWEST_PER_CLASS - 1:
            name = repr(scheme.levels[fold]) if scheme.levels else f"fold {fold + 1}"
            raise DataError(
                f"Without {name}, fewer than two patients of one class are left to train on. "
                "Hold out less at a time, or collect more patients."
            )

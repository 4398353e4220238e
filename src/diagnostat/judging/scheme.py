"""Which rows are held out together, settled and checked before anything is fitted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from diagnostat.errors import DataError, listing, option
from diagnostat.families.registry import family_of
from diagnostat.messages import Note
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.named_columns import read_levels
from diagnostat.tables.reading import Table
from diagnostat.validation.folds import assign_folds, stratum_counts

FEWEST_PER_CLASS = 3  # one to hold out, and two for the inner folds
# Up to this many rows: outer folds, repeats and inner folds.
_EFFORT = ((300, 10, 5, 10), (1_000, 10, 3, 10), (5_000, 5, 3, 10), (20_000, 5, 2, 5))
_EFFORT_BEYOND = (3, 2, 3)
# The default model is steady enough for fewer folds, and its challengers are fitted in each.
_DEFAULT_EFFORT = ((300, 10, 3, 5), (1_000, 5, 4, 5), (5_000, 5, 2, 5), (20_000, 5, 2, 3))


@dataclass(frozen=True)
class Scheme:
    kind: str  # "random", "given" or "split_by"
    folds: np.ndarray  # (n_repeats, n_rows), from 0
    column: str | None = None  # split_by
    levels: tuple[str, ...] = ()  # split_by: each fold's name
    notes: tuple[Note, ...] = ()

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        """The repeat and the number of every fold."""
        return [(r, int(k)) for r, row in enumerate(self.folds) for k in np.unique(row)]

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    @property
    def repeats(self) -> int:
        return len(self.folds)

    def training_rows(self) -> Iterator[np.ndarray]:
        return (self.folds[repeat] != fold for repeat, fold in self.places)


def effort(n_rows: int, is_default: bool) -> tuple[int, int, int]:
    """Outer folds, repeats and inner folds for a table of this size."""
    table = _DEFAULT_EFFORT if is_default else _EFFORT
    return next((row[1:] for row in table if n_rows <= row[0]), _EFFORT_BEYOND)


def patient_counts(cohort: Cohort, rows: np.ndarray | slice = slice(None)) -> tuple[int, ...]:
    """How many of these rows' patients are in each class, or other stratum of the outcome."""
    family, patients = family_of(cohort.outcome), cohort.patients
    patients = None if patients is None else patients[rows]
    return stratum_counts(family.strata(cohort.y[rows]), patients, len(family.strata_labels))


def scheme_for(
    table: Table,
    cohort: Cohort,
    seed: int,
    folds: ArrayLike | None = None,
    repeats: int | None = None,
    split_by: str | None = None,
    is_default: bool = True,
) -> Scheme:
    """The options are a study's. `is_default` says that it names no models."""
    family, counts = family_of(cohort.outcome), patient_counts(cohort)
    if min(counts) < FEWEST_PER_CLASS:
        raise DataError(
            "Outcome {name!r} is {label!r} for too few patients ({count}) to fit and validate a "
            "model. At least {least} are needed; collect more.",
            name=cohort.outcome.name,
            label=family.strata_labels[int(np.argmin(counts))],
            count=min(counts),
            least=FEWEST_PER_CLASS,
        )
    if split_by is not None:
        (column,) = table.require([split_by])
        codes, levels = read_levels(table, column, cohort.rows, cohort.patients, "split_by")
        notes = _checked_partition(cohort, codes[None], levels, repr(column))
        scheme = Scheme("split_by", codes[None], column, levels, notes)
    elif folds is None or np.isscalar(folds):
        usual_folds, usual_repeats, _ = effort(len(cohort.y), is_default)
        wanted = usual_folds if folds is None else cast(int, folds)
        scheme = _random(cohort, wanted, repeats or usual_repeats, seed)
    elif repeats is not None:
        raise DataError("Fold labels cannot be repeated. Give a row of labels for each repeat.")
    else:
        scheme = _given(cohort, np.atleast_2d(folds), len(table))
    for (_, fold), train in zip(scheme.places, scheme.training_rows(), strict=True):
        if min(patient_counts(cohort, train)) < FEWEST_PER_CLASS - 1:
            raise DataError(
                "Without {name}, fewer than two patients of one class are left to train on. Hold "
                "out less at a time, or collect more patients.",
                name=repr(scheme.levels[fold]) if scheme.levels else Note("fold {n}", n=fold + 1),
            )
    return scheme


def _random(cohort: Cohort, wanted: int, repeats: int, seed: int) -> Scheme:
    """Stratified folds, by patient, with no more folds than the rarest class can fill."""
    rarest, rng = min(patient_counts(cohort)), np.random.default_rng(seed)
    note = Note(
        "The rarer class has only {rarest} patients, too few for {wanted} folds, so {rarest} "
        "folds are used.",
        rarest=rarest,
        wanted=wanted,
    )
    count, strata = min(wanted, rarest), family_of(cohort.outcome).strata(cohort.y)
    folds = [assign_folds(strata, count, rng, cohort.patients) for _ in range(repeats)]
    return Scheme("random", np.array(folds), notes=(note,) if rarest < wanted else ())


def _given(cohort: Cohort, labels: np.ndarray, n_rows: int) -> Scheme:
    """The user's own fold labels: one per row of the table, or a row of them per repeat."""
    if labels.ndim != 2 or labels.shape[1] != n_rows:
        raise DataError(
            "`folds` must be a number, or a fold label for each of the {count} rows.", count=n_rows
        )
    folds = np.array([pd.factorize(row[cohort.rows], sort=True)[0] for row in labels])
    names = [str(fold + 1) for fold in range(folds.max() + 1)]
    return Scheme("given", folds, notes=_checked_partition(cohort, folds, names, option("folds")))


def _checked_partition(
    cohort: Cohort, folds: np.ndarray, names: Sequence[str], source: str
) -> tuple[Note, ...]:
    if folds.min() < 0:
        raise DataError(
            "{source} is blank for patient row {row}. Give every row a value.",
            source=source,
            row=int(cohort.rows[folds.min(axis=0).argmin()]) + 1,
        )
    if cohort.patients is not None:
        spread = pd.DataFrame(folds.T).groupby(cohort.patients).nunique().max(axis=1)
        if spread.max() > 1:
            raise DataError(
                "{source} differs between the rows of a patient ({count} in all), who would be "
                "both trained and tested on. Give each patient one value.",
                source=source,
                count=int((spread > 1).sum()),
            )
    return _unpaired(cohort, folds, names, source)


def _unpaired(
    cohort: Cohort, folds: np.ndarray, names: Sequence[str], source: str
) -> tuple[Note, ...]:
    """A fold with one class has no pairs for the AUC. Say so, or refuse if most rows are in one."""
    strata = pd.Series(family_of(cohort.outcome).strata(cohort.y))
    alone = np.array([strata.groupby(row).transform("nunique") == 1 for row in folds])
    if strata.nunique() == 1 or not alone.any():
        return ()
    found = listing(names[fold] for fold in np.unique(folds[alone]))
    if strata.groupby(strata).apply(lambda rows: alone[:, rows.index].mean()).max() > 0.5:
        raise DataError(
            "In {source}, {names} has one outcome only, and holds most of a class, so the AUC "
            "cannot be estimated. Merge levels, or split another way.",
            source=source,
            names=found,
        )
    note = Note(
        "Fold {names} has one outcome only, so it counts in every measure except the AUC.",
        names=found,
    )
    return (note,)

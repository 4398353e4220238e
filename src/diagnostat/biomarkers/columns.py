"""A cohort's variables as markers, and the patients who have them all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from diagnostat.biomarkers.panel import standards_of
from diagnostat.errors import DataError, listing
from diagnostat.messages import Note
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.labelling.names import Labels
from diagnostat.tables.typing.cells import label_key, level_name
from diagnostat.tables.typing.variables import means_absent, natural_order

LEAST_PATIENTS = 3  # of each class, so that a training sample keeps two
_NEGATIVE = ("n", "−", "—", "–", "阴", "陰", "良性", "benign", "nonreactive", "non-reactive")


class MarkerColumn(NamedTuple):
    values: np.ndarray
    labels: tuple[str, ...] = ()  # of a yes/no test: those of its lower and its higher value
    higher_is_positive: bool | None = None  # by their meaning; None if they have none, as 1 and 2


def marker_columns(cohort: Cohort, complete: bool) -> tuple[Cohort, dict[str, MarkerColumn]]:
    """Unusable columns go aside. If `complete`, so do the rows that lack any of the others."""
    columns, set_aside, authors = {}, {}, Labels.of(cohort.answers)
    for variable, values in zip(cohort.variables, cohort.values.T, strict=True):
        column = _as_numbers(values, variable.levels)
        if len(column.labels) > 2:
            why = Note("it has several labels in no known order; to use it, write them as numbers")
        elif not (why := _too_few(cohort, ~np.isnan(values))):
            meanings = [authors.level(variable.name, label) for label in column.labels]
            meant = _higher_is_positive(meanings), _higher_is_positive(column.labels)
            is_higher = next((each for each in meant if each is not None), None)
            columns[variable.name] = column._replace(higher_is_positive=is_higher)
            continue
        set_aside[variable.name] = why
    if not columns:
        raise DataError(
            "No column can serve as a marker. {name} was set aside: {why}.",
            name=listing(list(set_aside)[:1]),
            why=next(iter(set_aside.values())),
        )
    cohort = replace(cohort, set_aside=cohort.set_aside | set_aside)
    return _complete_rows(cohort, columns) if complete else (cohort, columns)


def _higher_is_positive(labels: Sequence[str]) -> bool | None:
    keys = [label_key(label).strip("()") for label in labels]
    negative = [means_absent(key) or key in _NEGATIVE for key in keys]
    return negative[0] if sum(negative) == 1 else None


def _as_numbers(values: np.ndarray, labels: tuple[str, ...]) -> MarkerColumn:
    numbers = np.array([natural_order(label)[0] for label in labels])
    if not np.isfinite(numbers).all():
        return MarkerColumn(values, labels)
    if labels:
        values = np.append(numbers, np.nan)[np.nan_to_num(values, nan=-1).astype(int)]
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not low < high or np.any((values > low) & (values < high)):
        return MarkerColumn(values)
    return MarkerColumn(values, (level_name(float(low)), level_name(float(high))))


def _too_few(cohort: Cohort, known: np.ndarray) -> str:
    patients = None if cohort.patients is None else cohort.patients[known]
    for each in standards_of(cohort.outcome, cohort.y[known], patients):
        if min(each.counts) >= LEAST_PATIENTS:
            continue
        if each.horizon is None:
            return Note("fewer than three patients with or without the outcome have a value")
        return Note(
            "of the patients who have a value, fewer than three had the event by the horizon of "
            "{horizon:g}, or were followed that long",
            horizon=each.horizon,
        )
    return ""


def _complete_rows(
    cohort: Cohort, columns: Mapping[str, MarkerColumn]
) -> tuple[Cohort, dict[str, MarkerColumn]]:
    blanks = {name: np.isnan(each.values) for name, each in columns.items()}
    kept = ~np.any(list(blanks.values()), axis=0)
    if kept.all():
        return cohort, dict(columns)
    worst, lost = max(blanks, key=lambda name: blanks[name].sum()), int(np.sum(~kept))
    if _too_few(cohort, kept) or any(np.ptp(each.values[kept]) == 0 for each in columns.values()):
        raise DataError(
            "Only {count} rows have every marker, which is too few to judge them all. Choose fewer "
            "in `predictors`; {name!r} has the most blanks.",
            count=int(kept.sum()),
            name=worst,
        )
    note = Note(
        "So that all figures are of the same patients, {count:,} of {total:,} rows were left out "
        "for lacking a marker. {name!r} has the most blanks ({blanks:,}).",
        count=lost,
        total=len(kept),
        name=worst,
        blanks=int(blanks[worst].sum()),
    )
    left_out = cohort.flow.left_out | {Note("a marker is missing"): lost}
    narrowed = replace(
        cohort,
        values=cohort.values[kept],
        y=cohort.y[kept],
        rows=cohort.rows[kept],
        row_numbers=None if cohort.row_numbers is None else cohort.row_numbers[kept],
        patients=None if cohort.patients is None else pd.factorize(cohort.patients[kept])[0],
        flow=replace(cohort.flow, left_out=left_out),
        notes=(*cohort.notes, note),
    )
    return narrowed, {name: c._replace(values=c.values[kept]) for name, c in columns.items()}

"""A cohort's variables as markers, and the patients who have them all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import NamedTuple

import numpy as np
import pandas as pd

from diagnostat.biomarkers.panel import standards_of
from diagnostat.errors import DataError, listing
from diagnostat.messages import Note
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.labelling.names import Labels
from diagnostat.tables.typing.cells import label_key, level_name
from diagnostat.tables.typing.grades import in_natural_order, is_unranked
from diagnostat.tables.typing.variables import Variable, means_absent, natural_order

LEAST_PATIENTS = 3  # of each class, so that a training sample keeps two
_NEGATIVE = ("n", "−", "—", "–", "阴", "陰", "良性", "benign", "nonreactive", "non-reactive")


class MarkerColumn(NamedTuple):
    """A graded marker's values are the positions of its labels, from 1."""

    values: np.ndarray
    labels: tuple[str, ...] = ()  # of a yes/no test or of grades, from the lowest value
    higher_is_positive: bool | None = None  # by their meaning; None if they have none, as 1 and 2

    @property
    def is_yes_no(self) -> bool:
        return len(self.labels) == 2

    @property
    def grades(self) -> tuple[str, ...]:
        return () if self.is_yes_no else self.labels


def marker_columns(cohort: Cohort, complete: bool) -> tuple[Cohort, dict[str, MarkerColumn]]:
    """Unusable columns go aside. If `complete`, so do the rows that lack any of the others."""
    columns, set_aside, notes, authors = {}, {}, [], Labels.of(cohort.answers)
    for variable, values in zip(cohort.variables, cohort.values.T, strict=True):
        name, column = variable.name, _as_column(variable, values, authors)
        if column is None:
            set_aside[name] = Note(
                "it has several categories in no known order; to use it, give each a number with "
                "`recode`, and do not list it in `categorical`"
            )
        elif why := _too_few(cohort, ~np.isnan(column.values)):
            set_aside[name] = why
        else:
            columns[name] = column
            if count := int(np.sum(np.isnan(column.values) & ~np.isnan(values))):
                notes.append(
                    Note(
                        "In {name!r}, {labels} has no place in the order of the results, so it "
                        "counts as a blank ({count:,} in all).",
                        name=name,
                        labels=listing([each for each in variable.levels if is_unranked(each)]),
                        count=count,
                    )
                )
    if not columns:
        raise DataError(
            "No column can serve as a marker. {name} was set aside: {why}.",
            name=listing(list(set_aside)[:1]),
            why=next(iter(set_aside.values())),
        )
    cohort = replace(cohort, set_aside=cohort.set_aside | set_aside, notes=(*cohort.notes, *notes))
    return _complete_rows(cohort, columns) if complete else (cohort, columns)


def _as_column(variable: Variable, cells: np.ndarray, authors: Labels) -> MarkerColumn | None:
    """None for categories that have no order."""
    name, levels = variable.name, variable.levels
    if not levels:
        column = _of_numbers(cells)
    else:
        ranked = levels if len(levels) == 2 else tuple(filterfalse(is_unranked, levels))
        labels = ranked if len(ranked) == 2 else _in_order(name, ranked)
        if not labels:
            return None
        scores = [natural_order(label)[0] for label in labels]
        are_codes = len(labels) == 2 and np.isfinite(scores).all()
        if not are_codes:
            scores = [0.0, 1.0] if len(labels) == 2 else [k + 1.0 for k in range(len(labels))]
        by_label = dict(zip(labels, scores, strict=True))
        by_code = np.array([*(by_label.get(level, np.nan) for level in levels), np.nan])
        values = by_code[np.nan_to_num(cells, nan=-1).astype(int)]
        column = _of_numbers(values) if are_codes else MarkerColumn(values, labels)
    if not column.is_yes_no:
        return column
    meant = _higher_is_positive([authors.level(name, label) for label in column.labels])
    meant = _higher_is_positive(column.labels) if meant is None else meant
    if meant is None and len(levels) > 2 and not _in_order(name, column.labels):
        return None  # such as two wards and "other"
    return column._replace(higher_is_positive=meant)


def _of_numbers(values: np.ndarray) -> MarkerColumn:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not low < high or np.any((values > low) & (values < high)):
        return MarkerColumn(values)
    return MarkerColumn(values, (level_name(float(low)), level_name(float(high))))


def _in_order(name: str, labels: Sequence[str]) -> tuple[str, ...]:
    """Their own order, since an author's may only choose a reference. Empty if they have none."""
    if found := in_natural_order(name, labels):
        return tuple(found)
    absent = list(filter(means_absent, labels))
    rest = len(absent) == 1 and in_natural_order(name, list(filterfalse(means_absent, labels)))
    return (*absent, *rest) if rest else ()


def _higher_is_positive(labels: Sequence[str]) -> bool | None:
    keys = [label_key(label).strip("()") for label in labels]
    negative = [means_absent(key) or key in _NEGATIVE for key in keys]
    return negative[0] if sum(negative) == 1 else None


def _too_few(cohort: Cohort, known: np.ndarray) -> Note | None:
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
    return None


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

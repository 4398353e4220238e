"""Resample a whole table as the user wrote it: blanks, identifiers, outcome and all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, require_choice
from diagnostat.imbalance import steps
from diagnostat.runtime.progress import Progress
from diagnostat.tables.cohort import Cohort, Names, prepare_cohort
from diagnostat.tables.design.terms import fit_design
from diagnostat.tables.reading import Table, TableLike, open_table
from diagnostat.tables.typing.variables import level_codes

METHODS = ("smoteenn", "smote", "enn")
MARK = "synthetic"

_MAX_EXACT_INTEGER = 2**53


@dataclass(frozen=True)
class ResampledTable:
    table: pd.DataFrame  # the input's columns, then MARK: 0 in a real row, 1 in a synthetic one
    counts: pd.DataFrame  # the rows of each class (columns) after each step (index)
    notes: tuple[str, ...]


def resample_table(
    table: TableLike,
    outcome: str,
    event: object = None,
    *,
    method: str = "smoteenn",
    predictors: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    k_neighbors: int = steps.SMOTE_NEIGHBOURS,
    n_neighbors: int = steps.ENN_NEIGHBOURS,
    clean: str = "majority",
    unanimous: bool = False,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> ResampledTable:
    """Resample a table's rows. Real rows keep their values.

    A synthetic row is blank where its nearer parent is, so that blanks do not come to mark the
    majority. It is blank in columns that are not predictors, so it has no patient's identifier.
    `event` is only checked: the counts decide which class is the minority.
    """
    require_choice("method", method, METHODS)
    require_choice("class to clean", clean, steps.CLEANED)
    opened = open_table(table, verbatim=True)
    if MARK in opened.names:
        raise DataError(
            f"The table has a column {MARK!r}, the name that marks synthetic rows. Resample the "
            "original table, or rename that column."
        )
    if event is None:
        column = opened.column(opened.require([outcome])[0], "categorical")
        event = next(iter(level_codes(column.cells)[1]), None)
    cohort = prepare_cohort(
        opened,
        outcome,
        event,
        predictors=predictors,
        exclude=exclude,
        categorical=categorical,
        patient_id="",
    )
    labels = (str(cohort.outcome.non_event), str(cohort.outcome.event))
    cells = fit_design(cohort.values, cohort.variables).impute(cohort.values)
    rows = steps.begin(cells, _categorical(cohort), cohort.y, labels)
    if method != "smote":
        rows, cleaned = steps.classes_to_clean(rows, clean)
    if method != "enn":
        rows = steps.smote(rows, None, k_neighbors, seed=seed, n_jobs=n_jobs, progress=progress)
    if method != "smote":
        rows = steps.enn(
            rows, cleaned, n_neighbors, unanimous, seed=seed, n_jobs=n_jobs, progress=progress
        )
    counts = pd.DataFrame.from_dict(rows.counts, orient="index", columns=labels).sort_index(axis=1)
    notes = (*cohort.notes, *_column_notes(cohort), *rows.notes)
    return ResampledTable(_assemble(opened, cohort, rows), counts, notes)


def _categorical(cohort: Cohort) -> np.ndarray:
    """Two-valued columns are found before imputation, whose median could be a third value."""
    values = cohort.values
    extreme = (values == np.nanmin(values, axis=0)) | (values == np.nanmax(values, axis=0))
    two_valued = (extreme | np.isnan(values)).all(axis=0)
    return two_valued | [bool(variable.levels) for variable in cohort.variables]


def _column_notes(cohort: Cohort) -> list[str]:
    notes = [
        f"Column {name!r} is not used as a predictor ({reason})."
        for name, reason in cohort.set_aside.items()
    ]
    if blanks := np.isnan(cohort.values).sum():
        notes.append(
            f"Blank cells ({blanks}) stay blank. Distances take them as the column's median or "
            "commonest level."
        )
    return notes


def _assemble(table: Table, cohort: Cohort, rows: steps.Resampled) -> pd.DataFrame:
    """Predictors and outcome as they were read; other columns as the file has them."""
    variables = {variable.name: position for position, variable in enumerate(cohort.variables)}
    origin, synthetic = cohort.rows[rows.source], rows.synthetic
    columns = []
    for name, written in table.written().items():
        position = variables.get(str(name))
        if position is not None and not cohort.variables[position].levels:
            values = cohort.values[:, position]
            nearer, farther = values[rows.source], values[rows.partner]
            # Nothing is drawn towards an imputed value.
            column = pd.Series(
                np.where(np.isnan(nearer + farther), nearer, rows.cells[:, position])
            )
        elif position is not None or name == cohort.outcome.name:
            column = table.column(str(name), "categorical").cells.take(origin)
        elif cohort.set_aside.get(str(name)) == "constant":
            column = written.take(origin)
        else:
            column = _whole_as_integers(written.take(origin)).astype(object).mask(synthetic)
        columns.append(_whole_as_integers(column).reset_index(drop=True).rename(name))
    return pd.concat([*columns, pd.Series(synthetic.astype(int), name=MARK)], axis=1)


def _whole_as_integers(column: pd.Series) -> pd.Series:
    """Undo what blanks did to a column of integers, so that 1 is not written as 1.0."""
    if column.dtype != np.float64:
        return column
    present = column.dropna()
    is_whole = ((present % 1 == 0) & (present.abs() < _MAX_EXACT_INTEGER)).all()
    return column.astype("Int64") if is_whole else column

"""Resample a whole table as the user wrote it: blanks, identifiers, outcome and all."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.imbalance import steps
from diagnostat.messages import Note
from diagnostat.options.checking import checked
from diagnostat.runtime.output import require_apart, require_writable_folder, staged_file, write_csv
from diagnostat.runtime.progress import Progress
from diagnostat.tables.answered import AnsweredTable, open_answered
from diagnostat.tables.answers import Answers
from diagnostat.tables.cohort import Cohort, prepare_cohort
from diagnostat.tables.design.terms import fit_design
from diagnostat.tables.reading import Names, TableLike
from diagnostat.text.brief import Printable

MARK = "synthetic"

_MAX_EXACT_INTEGER = 2**53


@dataclass(frozen=True, repr=False)
class ResampledTable(Printable):
    table: pd.DataFrame  # the input's columns, then MARK: 0 in a real row, 1 in a synthetic one
    counts: pd.DataFrame  # the rows of each class (columns) after each step (index)
    notes: tuple[str, ...]
    outcome: str


@checked("resample")
def resample(
    table: TableLike,
    outcome: str,
    event: object = None,
    *,
    out: str | Path | None = None,
    method: str = "smoteenn",
    family: str | None = None,
    predictors: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    patient_id: str | None = None,
    smote_neighbours: int = steps.SMOTE_NEIGHBOURS,
    enn_neighbours: int = steps.ENN_NEIGHBOURS,
    clean: str = "majority",
    unanimous: bool = False,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    **answers: Unpack[Answers],
) -> ResampledTable:
    """Rebalance a table's classes, and write the result to the CSV file `out` if given.

    Real rows keep their values. A synthetic row is blank where its nearer parent is, so that
    blanks do not come to mark the majority. It is blank in columns that are not predictors, so it
    has no patient's identifier.

    `event` is only checked: the counts decide which classes grow. The table may raise the same
    questions as in a study; `family="multinomial"` says that its labels are several classes.

    >>> from sklearn.datasets import load_wine
    >>> result = resample(load_wine(as_frame=True).frame, "target", family="multinomial")
    >>> result.counts.loc["SMOTE"].tolist()
    [71, 71, 71]
    """
    if out is not None:
        require_apart([table] if isinstance(table, str | os.PathLike) else [], [Path(out)])
        if Path(out).suffix.lower() != ".csv":
            raise DataError(
                "The result is a CSV file, but `out` is {path!r}. End it in .csv.", path=str(out)
            )
        require_writable_folder(Path(out).parent)
    opened = open_answered(table, answers, verbatim=True)
    if MARK in opened.names:
        raise DataError(
            "The table has a column {name!r}, the name that marks synthetic rows. Resample the "
            "original table, or rename that column.",
            name=MARK,
        )
    cohort = prepare_cohort(
        opened, outcome, event, family=family, predictors=predictors, exclude=exclude,
        categorical=categorical, patient_id=patient_id, analysis="resample",
    )  # fmt: skip
    labels = cohort.outcome.classes or (str(cohort.outcome.non_event), str(cohort.outcome.event))
    cells = fit_design(cohort.values, cohort.variables).impute(cohort.values)
    rows = steps.begin(cells, _categorical(cohort), cohort.y, labels)
    if method != "smote":
        rows, cleaned = steps.classes_to_clean(rows, clean)
    if method != "enn":
        rows = steps.smote(
            rows, None, smote_neighbours, seed=seed, n_jobs=n_jobs, progress=progress
        )
    if method != "smote":
        rows = steps.enn(
            rows, cleaned, enn_neighbours, unanimous, seed=seed, n_jobs=n_jobs, progress=progress
        )
    counts = pd.DataFrame.from_dict(rows.counts, orient="index", columns=labels).sort_index(axis=1)
    notes = [*cohort.notes, *cohort.decisions, *cohort.set_aside_notes, *rows.notes]
    if blanks := int(np.isnan(cohort.values).sum()):
        notes.append(
            Note(
                "Blank cells ({count}) stay blank. Distances take them as the column's median or "
                "commonest level.",
                count=blanks,
            )
        )
    result = ResampledTable(
        _assemble(opened, cohort, rows), counts, tuple(notes), cohort.outcome.name
    )
    if out is not None:
        with staged_file(Path(out)) as scratch:
            write_csv(result.table, scratch)
    return result


def _categorical(cohort: Cohort) -> np.ndarray:
    """Two-valued columns are found before imputation, whose median could be a third value."""
    values = cohort.values
    extreme = (values == np.nanmin(values, axis=0)) | (values == np.nanmax(values, axis=0))
    two_valued = (extreme | np.isnan(values)).all(axis=0)
    return two_valued | [bool(variable.levels) for variable in cohort.variables]


def _assemble(table: AnsweredTable, cohort: Cohort, rows: steps.Resampled) -> pd.DataFrame:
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
        elif name == table.answers.get("counts"):  # its rows have been written out one by one
            column = pd.Series(np.ones(len(origin)))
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

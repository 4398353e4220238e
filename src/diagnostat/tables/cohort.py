"""A table sorted into outcome, predictors and patients, as every analysis needs it."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing
from diagnostat.messages import Note
from diagnostat.tables.checks.suspects import likely_leaks
from diagnostat.tables.files.typed import from_frame
from diagnostat.tables.outcome import Outcome, read_outcome
from diagnostat.tables.reading import Names, Table, TableLike, as_names, open_table
from diagnostat.tables.roles.assignment import sort_columns
from diagnostat.tables.roles.patients import find_patients
from diagnostat.tables.typing.variables import Variable, encode_column


@dataclass(frozen=True)
class Cohort:
    """The rows of a table that have an outcome."""

    outcome: Outcome
    variables: tuple[Variable, ...]
    values: np.ndarray  # (n_rows, n_variables), as `encode` gives them
    y: np.ndarray  # (n_rows,), 0/1 or the continuous outcome
    rows: np.ndarray  # (n_rows,), each row's position in the table, from 0
    patients: np.ndarray | None  # (n_rows,), numbered from 0; None if every row is a patient
    set_aside: dict[str, str]  # column -> why it is no predictor
    notes: tuple[str, ...]  # sentences that every output must show
    patient_column: str | None = None  # where `patients` came from, whether named or inferred
    leaks: tuple[str, ...] = ()  # variables that predict the outcome almost perfectly

    @property
    def set_aside_notes(self) -> list[str]:
        return [f"Set aside {name!r}: {why}." for name, why in self.set_aside.items()]


def as_frame(table: TableLike) -> pd.DataFrame:
    """A data frame with text column names, from a frame or a file.

    A file's ambiguous columns stay text, and stop only an analysis that uses them.
    """
    if isinstance(table, str | os.PathLike):
        return open_table(table).to_frame(strict=False)
    if isinstance(table, pd.DataFrame):
        return table.rename(columns=str)
    return from_frame(table).cells.reset_index(drop=True)


def prepare_cohort(
    table: TableLike | Table,
    outcome: str,
    event: object = None,
    *,
    predictors: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    patient_id: str | None = None,
    allow_continuous: bool = False,
) -> Cohort:
    """Type a table's columns and give each its role.

    Without `patient_id`, an identifier that repeats ties rows together; "" makes each row its
    own patient.
    """
    table = open_table(table)
    (outcome,), patient = table.require([str(outcome)]), table.require(as_names(patient_id or None))
    chosen, excluded, coded = (
        table.require(as_names(n)) for n in (predictors, exclude, categorical)
    )
    described, y, said = read_outcome(
        table, outcome, event, allow_continuous and outcome not in coded
    )
    rows = np.flatnonzero(~np.isnan(y))
    notes = [*table.sheet.notes, *said]
    if left_out := len(table) - len(rows):
        notes.append(
            Note("{count} rows have no outcome and were left out.", count=left_out)
            if left_out > 1
            else Note("1 row has no outcome and was left out.")
        )
    columns = sort_columns(table, rows, [outcome, *patient], chosen, excluded, coded)
    if columns.problems:
        raise DataError(columns.problem)
    source, patients, said = find_patients(table, rows, patient_id, columns.identifiers)
    columns.set_aside_names(patients, [*chosen, *coded])
    if not columns.variables:
        aside = f" Set aside: {listing(columns.set_aside)}." if columns.set_aside else ""
        raise DataError(f"The table has no usable predictor. Add a column that varies.{aside}")
    variables = tuple(columns.variables.values())
    notes += columns.notes
    values = np.empty((len(rows), len(variables)), order="F")
    for position, variable in enumerate(variables):
        values[:, position] = encode_column(columns.cells[variable.name], variable)
    leaks = likely_leaks(values, variables, y[rows], described.is_binary)
    if leaks:
        notes.append(
            Note(
                "Likely leak: the outcome is predicted almost perfectly by {columns}. Leave out "
                "with --exclude whatever was recorded after the diagnosis, or defines it.",
                columns=listing(leaks, 20),
            )
        )
    notes += said
    return Cohort(
        described,
        variables,
        values,
        y[rows],
        rows,
        patients,
        columns.set_aside,
        tuple(notes),
        source,
        tuple(leaks),
    )

"""Read new patients by the types that a model was trained with."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.tables.outcome import outcome_values
from diagnostat.tables.reading import Table, TableLike, open_table
from diagnostat.tables.typing.columns import Column
from diagnostat.tables.typing.variables import Variable, encode_column


@dataclass(frozen=True)
class NewRows:
    values: np.ndarray  # (n_rows, n_variables), as `encode` gives them
    cells: pd.DataFrame  # (n_rows, every column), as written: 007 stays 007
    y: np.ndarray | None  # if an outcome was asked for; NaN where it is missing
    notes: tuple[str, ...]
    table: Table  # for any other column, such as the patient's identifier


def read_new_rows(
    table: TableLike | Table,
    variables: Sequence[Variable],
    outcome: Outcome | None = None,
) -> NewRows:
    """Encode a file or frame for a trained model. Columns it does not use are never judged."""
    opened = open_table(table, verbatim=True)
    # A model that has both T and t must not take one for the other.
    exact = {variable.name for variable in variables}
    names = [opened.find(variable.name) for variable in variables]
    absent = [
        variable.name
        for variable, name in zip(variables, names, strict=True)
        if name is None or (name != variable.name and name in exact)
    ]
    if absent:
        raise DataError(
            "The table has no column {names}, which the model needs. Add it.", names=listing(absent)
        )
    values = np.empty((len(opened), len(variables)), order="F")
    notes = list(opened.sheet.notes)
    for position, (variable, name) in enumerate(zip(variables, map(str, names), strict=True)):
        column = _column(opened, name, variable)
        values[:, position] = encode_column(column.cells, variable, column.cells.index)
        notes += column.notes
    y = None if outcome is None else outcome_values(opened, outcome)
    return NewRows(values, opened.written(), y, tuple(notes), opened)


def read_if_possible(table: Table, variables: Sequence[Variable]) -> np.ndarray:
    """For columns that are only described: one that cannot be read is blank."""
    values = np.full((len(table), len(variables)), np.nan, order="F")
    for position, variable in enumerate(variables):
        with suppress(DataError):
            cells = _column(table, variable.name, variable).cells
            values[:, position] = encode_column(cells, variable)
    return values


def _column(table: Table, name: str, variable: Variable) -> Column:
    column = table.column(name, "categorical" if variable.levels else "numeric", variable.levels)
    # A bare 0.45 may be what a spreadsheet shows as 45%; other units may be left off.
    differs = column.unit != variable.unit and (column.unit or variable.unit == "%")
    if differs and table.find(name) not in table.unconverted and column.cells.notna().any():
        found, known = (repr(u) if u else Note("no unit") for u in (column.unit, variable.unit))
        raise DataError(
            "Column {name!r} is written with {found}, but the model was trained on numbers "
            "with {known}. Write it as the training table did.",
            name=name,
            found=found,
            known=known,
        )
    return column

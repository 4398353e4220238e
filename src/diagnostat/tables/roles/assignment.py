"""Sort a table's columns into predictors, columns set aside and columns that need settling."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing
from diagnostat.messages import Note
from diagnostat.tables.checks.suspects import missing_code_notes
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import is_unnamed, reason_to_set_aside
from diagnostat.tables.typing.columns import Column
from diagnostat.tables.typing.variables import Variable, infer_variable, is_numeric


@dataclass(frozen=True)
class SortedColumns:
    variables: dict[str, Variable] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)  # column -> why
    problems: dict[str, str] = field(default_factory=dict)  # column -> the refusal
    cells: dict[str, pd.Series] = field(default_factory=dict)  # of the variables
    identifiers: dict[str, pd.Series] = field(default_factory=dict)  # also those not asked for
    remarks: dict[str, list[str]] = field(default_factory=dict)  # variable -> its notes

    @property
    def notes(self) -> list[str]:
        """Only the variables', since a note may quote a column's cells."""
        return [note for name in self.variables for note in self.remarks[name]]

    @property
    def problem(self) -> str:
        """The first refusal, naming the other columns so that one more run can settle all."""
        first, *others = self.problems
        return self.problems[first] + (f" Also check {listing(others)}." if others else "")

    def set_aside_names(self, patients: np.ndarray | None, asked: Collection[str]) -> None:
        """Text that repeats only because its patient does, with a level for most patients."""
        if patients is None:
            return
        most = max(5, (patients.max() + 1) / 2)
        for name, variable in list(self.variables.items()):
            many = name not in asked and len(variable.levels) > most
            if many and self.cells[name].groupby(patients).nunique().max() == 1:
                del self.variables[name]
                self.set_aside[name] = "identifier"


def sort_columns(
    table: Table,
    rows: np.ndarray,
    reserved: Collection[str],
    chosen: Sequence[str],
    excluded: Collection[str],
    coded: Collection[str],
) -> SortedColumns:
    """Type the candidate predictors on `rows`. Naming a column overrules a guess about it."""
    if not np.array_equal(rows, np.arange(len(table))):
        table = replace(table, sheet=replace(table.sheet, cells=table.sheet.cells.iloc[rows]))
    result, names, asked = SortedColumns(), table.names, {*chosen, *coded}
    wanted = dict.fromkeys(n for n in chosen or names if n not in reserved and n not in excluded)
    for name in wanted:
        try:
            column, reason = _judge(table, name, name in coded, name == names[0])
            if reason in ("identifier", "row counter") and name not in asked:
                result.identifiers[name] = column.cells
            if reason is None or (name in asked and _can_serve(column, reason)):
                if reason and name not in coded:
                    column = _overruled(table, name, column)
                _add(result, name, column, name in coded)
            else:
                result.set_aside[name] = reason
        except DataError as error:
            result.problems[name] = str(error)
    if not result.variables and list(result.set_aside.values()) == ["row counter"]:
        name, _ = result.set_aside.popitem()
        _add(result, name, table.column(name), False)
        result.remarks[name].append(
            Note("{name!r} looks like a row counter, but is the only predictor.", name=name)
        )
    # Leaving an identifier out of the predictors does not make its rows different patients.
    for name in names:
        if name not in wanted and name not in reserved:
            with suppress(DataError):
                cells = table.column(name).cells
                if reason_to_set_aside(name, cells, name == names[0]) == "identifier":
                    result.identifiers[name] = cells
    return result


def _judge(table: Table, name: str, coded: bool, first: bool) -> tuple[Column, str | None]:
    column = table.column(name, "categorical" if coded else None)
    reason = reason_to_set_aside(name, column.cells, first)
    if column.is_date and reason not in ("constant", "empty"):
        reason = "date"
    if reason is None and is_unnamed(name) and not is_numeric(column.cells):
        reason = "unnamed"
    return column, reason


def _can_serve(column: Column, reason: str) -> bool:
    return not column.is_date and reason not in ("constant", "empty")


def _overruled(table: Table, name: str, column: Column) -> Column:
    """A column that was chosen although it looks like no predictor."""
    if is_numeric(column.cells):
        return column
    if column.cells.dropna().astype(str).str.isdigit().all():  # padded with zeros
        return table.column(name, "numeric")
    if (distinct := column.cells.nunique()) > 20:
        raise DataError(
            f"Column {name!r} holds {distinct} different texts, too many to be taken for "
            "categories. Recode it, leave it out, or name it in --categorical."
        )
    return column


def _add(result: SortedColumns, name: str, column: Column, coded: bool) -> None:
    variable = infer_variable(name, column.cells, coded)
    result.variables[name] = replace(variable, unit=column.unit)
    result.cells[name] = column.cells
    result.remarks[name] = list(column.notes)
    if not variable.levels:
        cells = column.cells.to_numpy(dtype=float, na_value=np.nan)
        result.remarks[name] += missing_code_notes(name, cells)

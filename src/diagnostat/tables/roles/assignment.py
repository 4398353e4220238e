"""Sort a table's columns into predictors, columns set aside and columns that need settling."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import (
    is_bookkeeping,
    is_unnamed,
    named_as_codes,
    patient_rank,
    reason_to_set_aside,
)
from diagnostat.tables.roles.survey import design_column, may_be_design
from diagnostat.tables.roles.ticks import unticked
from diagnostat.tables.typing.cells import level_name
from diagnostat.tables.typing.columns import Column
from diagnostat.tables.typing.variables import Variable, encode_column, infer_variable, is_numeric

_MOST_BYSTANDERS = 60
_CROWDED = ("too many levels", "too many codes")


@dataclass(frozen=True)
class SortedColumns:
    variables: dict[str, Variable] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)  # column -> why
    problems: dict[str, DataError] = field(default_factory=dict)  # column -> the refusal
    cells: dict[str, pd.Series] = field(default_factory=dict)  # of the variables
    identifiers: dict[str, pd.Series] = field(default_factory=dict)  # also those not asked for
    remarks: dict[str, list[str]] = field(default_factory=dict)  # variable -> its notes
    aside: dict[str, pd.Series] = field(default_factory=dict)  # set aside, but may group rows
    one_valued: dict[str, pd.Series] = field(default_factory=dict)  # constant but for blanks
    bystanders: list[tuple[Variable, np.ndarray]] = field(default_factory=list)  # not asked for
    blanks: dict[str, Sequence[str]] = field(default_factory=dict)  # marks read as missing
    fills: dict[str, str] = field(default_factory=dict)  # variable -> what its blanks mean

    @property
    def notes(self) -> list[str]:
        """Only the variables', since a note may quote a column's cells."""
        return [note for name in self.variables for note in self.remarks[name]]

    @property
    def numbers_patients(self) -> bool:
        return any(patient_rank(name, cells) == 0 for name, cells in self.identifiers.items())

    def of_rows(self, kept: np.ndarray) -> "SortedColumns":
        narrowed: dict[str, Any] = {
            each: {name: column[kept] for name, column in getattr(self, each).items()}
            for each in ("cells", "identifiers", "aside", "one_valued")
        }
        others = [(variable, values[kept]) for variable, values in self.bystanders]
        return replace(self, bystanders=others, **narrowed)

    def put_aside(self, name: str, reason: str) -> None:
        del self.variables[name]
        self.set_aside[name] = reason

    def set_aside_names(self, patients: np.ndarray | None, asked: Collection[str]) -> None:
        """Text that repeats only because its patient does, with a level for most patients."""
        if patients is None:
            return
        most = max(5, (patients.max() + 1) / 2)
        for name, variable in list(self.variables.items()):
            many = name not in asked and len(variable.levels) > most
            if many and self.cells[name].groupby(patients).nunique().max() == 1:
                self.put_aside(name, Note("identifier"))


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
    accepted = getattr(table, "answers", {}).get("accept", ())
    wanted = dict.fromkeys(n for n in chosen or names if n not in reserved and n not in excluded)
    for name in wanted:
        try:
            column, reason = _judge(table, name, name in coded, name == names[0])
            if reason in ("identifier", "row counter") and name not in asked:
                result.identifiers[name] = column.cells
            if is_bookkeeping(name, names[:5]) and name not in asked:
                reason = Note("REDCap's own column")
            if reason == "constant" and (blank := unticked(name, column.cells)):
                _add_tick_box(result, name, column, blank)
            elif reason is None or (name in asked and _can_serve(column, reason)):
                if reason and name not in coded:
                    column = _overruled(table, name, column)
                guessed = name not in coded and name not in accepted
                if guessed := guessed and named_as_codes(name, column.cells):
                    note = Note(
                        "The numbers in {name!r} were read as codes, each with its own effect. If "
                        "they are amounts, name it in `accept`.",
                        name=name,
                    )
                    column = replace(column, notes=(*column.notes, note))
                _add(result, name, column, name in coded or guessed)
            else:
                result.set_aside[name] = reason
                if reason in ("identifier", "row counter", "unnamed") or reason in _CROWDED:
                    result.aside[name] = column.cells
                if reason == "constant" and column.cells.hasnans:
                    result.one_valued[name] = column.cells
        except DataError as error:
            result.problems[name] = error
    if not result.variables and list(result.set_aside.values()) == ["row counter"]:
        name, _ = result.set_aside.popitem()
        _add(result, name, table.column(name), False)
        result.aside.clear()
        result.remarks[name].append(
            Note("{name!r} looks like a row counter, but is the only predictor.", name=name)
        )
    # Leaving an identifier out of the predictors does not make its rows different patients.
    for name in names:
        if name not in wanted and name not in reserved:
            with suppress(DataError):
                cells = table.column(name).cells
                reason = reason_to_set_aside(name, cells, name == names[0])
                if reason == "identifier":
                    result.identifiers[name] = cells
                elif reason is None and wanted and len(result.bystanders) < _MOST_BYSTANDERS:
                    variable = infer_variable(name, cells)
                    result.bystanders.append((variable, encode_column(cells, variable)))
    return result


def _judge(table: Table, name: str, coded: bool, first: bool) -> tuple[Column, str | None]:
    column = table.column(name, "categorical" if coded else None)
    reason = reason_to_set_aside(name, column.cells, first)
    if column.is_date and reason not in ("constant", "empty"):
        reason = Note("date")
    if reason is None and is_unnamed(name) and not is_numeric(column.cells):
        reason = Note("unnamed")
    if may_be_design(name) and (found := design_column(name, column.cells)) and found.is_sure:
        reason = Note("survey design")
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
            "Column {name!r} holds {count} different texts, too many to be taken for categories. "
            "Recode it, leave it out, or name it in `categorical`.",
            name=name,
            count=distinct,
        )
    return column


def _add(result: SortedColumns, name: str, column: Column, coded: bool) -> None:
    variable = infer_variable(name, column.cells, coded)
    result.variables[name] = replace(variable, unit=column.unit)
    result.cells[name] = column.cells
    result.remarks[name], result.blanks[name] = list(column.notes), column.blanks


def _add_tick_box(result: SortedColumns, name: str, column: Column, blank: str) -> None:
    tick = level_name(column.cells.dropna().iloc[0])
    cells = pd.Series(np.where(column.cells.isna(), blank, tick), index=column.cells.index)
    result.variables[name], result.cells[name] = Variable(name, (blank, tick)), cells
    result.fills[name] = f"{name}={blank}"
    result.remarks[name] = [
        Note(
            "{name!r} is either {tick!r} or blank, so a blank was read as {value!r}.",
            name=name,
            tick=tick,
            value=blank,
        )
    ]

"""The columns that `derive` adds to a table."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing
from diagnostat.messages import Note
from diagnostat.tables.cell_rules import STEPS, Editor
from diagnostat.tables.expressions.dates import as_dates
from diagnostat.tables.expressions.describing import described
from diagnostat.tables.expressions.entries import (
    EQUALITIES,
    about_entry,
    is_identifier,
    parsed_for,
    stored_definitions,
)
from diagnostat.tables.expressions.evaluation import Evaluated, evaluate
from diagnostat.tables.expressions.operands import Operand
from diagnostat.tables.expressions.parsing import split_definition
from diagnostat.tables.expressions.tree import (
    ColumnName,
    Constant,
    Expression,
    Operation,
    columns_in,
    nodes,
    renamed_in,
)
from diagnostat.tables.quoted import column_and_rule
from diagnostat.tables.reading import Table
from diagnostat.tables.stored_answers import applicable
from diagnostat.tables.typing.cells import tidy
from diagnostat.tables.unmatched import Unmatched

Definitions = Mapping[str, Expression]


def no_and_yes(name: str) -> tuple[str, str]:
    """The labels of a comparison, in the language of its column's name."""
    return ("否", "是") if re.search("[\u4e00-\u9fff]", name) else ("no", "yes")


def sources_of(names: Iterable[str], definitions: Definitions) -> list[str]:
    """Every column that these are made from, at any remove."""
    found: dict[str, None] = {}
    waiting = list(names)
    for name in waiting:
        new = (
            [e for e in columns_in(definitions[name]) if e not in found]
            if name in definitions
            else []
        )
        found |= dict.fromkeys(new)
        waiting += new
    return list(found)


def new_names(table: Table, entries: Iterable[str]) -> dict[str, str]:
    """The entry for each column that is to be added."""
    found: dict[str, str] = {}
    for entry in entries:
        with about_entry("derive", entry):
            name = tidy(split_definition(entry)[0])
            if taken := table.find(name) or (name in found and name):
                raise DataError(
                    "There is a column {name!r} already. Give the new one another name.", name=taken
                )
        found[name] = entry
    return found


def with_room(table: Table, names: Iterable[str]) -> Table:
    """With these columns blank, so that other answers can name them."""
    if not (names := list(names)):
        return table
    sheet, added = table.sheet, [name for name in names if name not in table.names]
    cells = sheet.cells.copy(deep=False)
    cells[names] = np.nan

    def without(by_column: Mapping[str, Any]) -> dict[str, Any]:
        return {name: each for name, each in by_column.items() if name not in names}

    sheet = replace(
        sheet,
        cells=cells,
        positions=sheet.positions and (*sheet.positions, *[0] * len(added)),
        labels=without(sheet.labels),
        measures=without(sheet.measures),
        uncomputed=without(sheet.uncomputed),
    )
    return replace(
        table,
        sheet=sheet,
        history=without(table.history),
        file_names=table.file_names and (*table.file_names, *added),
        derived={**table.derived, **dict.fromkeys(names)},
    )


def usable_definitions(table: Table, stored: Mapping[str, Any]) -> dict[str, Expression]:
    """Those of a model's whose sources this table has, under the table's spelling."""
    waiting, found = stored_definitions(stored), dict[str, Expression]()
    for name in in_working_order(waiting):
        has_all = all(table.find(each) or each in found for each in columns_in(waiting[name]))
        if has_all and table.find(name) not in table.derived:
            found[table.find(name) or name] = renamed_in(
                waiting[name], lambda n: table.find(n) or n
            )
    return found


def given_definitions(table: Table, entries: Mapping[str, str]) -> dict[str, Expression]:
    found = {}
    for name, entry in entries.items():
        with about_entry("derive", entry):
            expression = parsed_for(table, split_definition(entry)[1], but=name)
            _refuse_single_patients(table, expression)
            found[name] = expression
    return found


def _refuse_single_patients(table: Table, expression: Expression) -> None:
    for node in nodes(expression):
        match node:
            case Operation(sign, (ColumnName(name), Constant(), *_)) if sign in EQUALITIES:
                if is_identifier(table, name):
                    raise DataError(
                        "It singles out patients by {name!r}, which a model must not keep. Correct "
                        "their cells in the file, or leave them out with `where`.",
                        name=name,
                    )


def in_working_order(definitions: Definitions) -> list[str]:
    uses = {name: columns_in(each) for name, each in definitions.items()}
    try:
        return [name for name in TopologicalSorter(uses).static_order() if name in definitions]
    except CycleError as error:
        raise DataError(
            "In `derive`, {names} are made from each other. Define one from the table's columns.",
            names=listing(dict.fromkeys(error.args[1])),
        ) from None


def about_derived(table: Table, keyword: str, entry: str) -> str | None:
    """The derived column that an answer is about, if it is about one."""
    found = column_and_rule(table, f"{entry}=" if keyword == "numeric" else entry)
    return found[0] if found and found[0] in table.derived else None


class Deriver:
    """Fills derived columns for the rows that are not hidden, and applies the answers about them.

    A model's column that cannot be worked out says so only if it is used.
    """

    def __init__(
        self,
        definitions: Definitions,
        entries: Mapping[str, str],
        given: Mapping[str, Any],
        stored: Mapping[str, Any],
    ) -> None:
        self.definitions, self._entries, self._answers = definitions, entries, (given, stored)
        self.decisions: list[str] = []
        self.unmatched: list[Unmatched] = []
        self.editors: list[Editor] = []

    def filled(self, table: Table, names: Iterable[str]) -> Table:
        """What was said of an earlier call is forgotten."""
        self.decisions, self.unmatched, self.editors = [], [], []
        names = list(names)
        wanted = {*names, *sources_of(names, self.definitions)}
        for name in filter(wanted.__contains__, in_working_order(self.definitions)):
            try:
                table = self._edited(self._with_column(table, name), name)
            except DataError as error:
                if name in self._entries:
                    raise
                table = replace(table, derived={**table.derived, name: error})
        return table

    def _with_column(self, table: Table, name: str) -> Table:
        expression = self.definitions[name]
        if name in self._entries:
            with about_entry("derive", entry := self._entries[name]):
                found = evaluate(expression, table)
            self.unmatched += [Unmatched("derive", entry, *each) for each in found.unmatched]
        else:
            found = evaluate(expression, table)
        cells = table.sheet.cells.copy(deep=False)
        cells[name] = _cells(name, found.result, cells.index).mask(table.is_hidden)
        self.decisions += _said(name, expression, found, ~table.is_hidden)
        return replace(table, sheet=replace(table.sheet, cells=cells))

    def _edited(self, table: Table, name: str) -> Table:
        given, stored = (
            {k: [e for e in each.get(k, ()) if about_derived(table, k, e) == name] for k in STEPS}
            for each in self._answers
        )
        self.editors.append(editor := Editor(table, given, applicable(table, stored, given)))
        self.decisions += editor.decisions
        self.unmatched += editor.unmatched
        return editor.table


def _cells(name: str, found: Operand, index: pd.Index) -> pd.Series:
    if found.type == "number":
        return pd.Series(found.values, index)
    if found.type == "date":
        return pd.Series(as_dates(found.values).astype("M8[s]"), index)
    labels = no_and_yes(name) if found.type == "truth" else found.labels
    codes = np.nan_to_num(found.values, nan=-1).astype(np.intp)
    return pd.Series(pd.Categorical.from_codes(codes, labels, found.is_ordered), index)


def _said(name: str, expression: Expression, found: Evaluated, rows: np.ndarray) -> Iterator[Note]:
    if found.result.type == "truth":
        yield Note("{name!r} was defined as whether {rule}.", name=name, rule=described(expression))
    else:
        yield Note("{name!r} was defined as {rule}.", name=name, rule=described(expression))
    if count := int(found.divided_by_zero[rows].sum()):
        yield Note(
            "A division by zero left {name!r} blank in {count:,} row{count:plural}.",
            name=name,
            count=count,
        )
    if count := int(found.undefined[rows].sum()):
        yield Note(
            "An undefined result, such as the logarithm of zero, left {name!r} blank in {count:,} "
            "row{count:plural}.",
            name=name,
            count=count,
        )

"""A table with the user's answers carried out."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np

from diagnostat.errors import DataError, listing, option
from diagnostat.messages import Note
from diagnostat.tables.answers import READING, checked_answers, merge_options, repeated
from diagnostat.tables.cell_rules import Editor, records
from diagnostat.tables.quoted import column_and_rule, disclosed_marks, shown, without_private_text
from diagnostat.tables.reading import Table, TableLike, open_table
from diagnostat.tables.renaming import said_of_names, with_names
from diagnostat.tables.source import Marks, TableFile
from diagnostat.tables.stored_answers import applicable, lasting
from diagnostat.tables.unmatched import (
    Unmatched,
    is_about_a_column,
    require_matched,
    unmatched_marks,
)
from diagnostat.tables.wide_signs import with_plain_signs

MOST_COUNTED = 2_000_000  # patients that a column of counts may stand for


@dataclass(frozen=True, kw_only=True)
class AnsweredTable(Table):
    """Its rows are still the file's, in number and order."""

    original: Table
    # These three quote no text that only one or two patients have.
    answers: dict[str, Any]  # those given, and those carried by the file
    lasting: dict[str, Any]  # what a model of this table keeps, to read new patients by
    decisions: tuple[str, ...]  # a sentence for each answer that changed something
    stored: Mapping[str, Any] | None  # a model's answers, if these are new patients
    unmatched: tuple[Unmatched, ...]  # answers given for a value that no row has
    discarded: Mapping[str, np.ndarray]  # by column: values outside a stored valid range, or NaN
    conversions: Mapping[str, list[str]]  # by column: the rules that changed its unit

    def conversions_of(self, names: Iterable[str]) -> tuple[str, ...]:
        rules = ((name, self.conversions.get(self.find(name) or "", ())) for name in names)
        return tuple(f"{name}: {rule}" for name, own in rules for rule in own)

    def first_rows(self) -> np.ndarray:
        """For each row, the position of the first that it is joined to, which may be itself."""
        if not (name := self.answers.get("join_rows")):
            return np.arange(len(self))
        _, firsts, record = np.unique(records(self, name), return_index=True, return_inverse=True)
        return firsts[record]

    def patient_rows(self) -> np.ndarray:
        """The positions to analyse: a row once for each of its `counts`; joined rows once."""
        rows = np.arange(len(self))
        rows = rows[self.first_rows() == rows]
        if name := self.answers.get("counts"):
            rows = np.repeat(rows, _counts(self, name)[rows])
        return rows


def open_answered(
    table: TableLike | Table,
    answers: Mapping[str, Any] | None = None,
    *,
    stored: Mapping[str, Any] | None = None,
    verbatim: bool = False,
) -> AnsweredTable:
    """Open a file or frame, and give its cells the meaning that the answers say.

    `stored` are a saved model's answers. They give way to `answers`, and are passed over where
    this table lacks their column. Opening the result again applies nothing twice. An answer for
    a value that no row has is an error, unless it is `repeated` or these are new patients.

    >>> import pandas as pd
    >>> frame = pd.DataFrame({"temp": [37.0, 104.0, 999.0]})
    >>> answers = {"missing": "temp=999", "convert": "temp=(x-32)/1.8 if x>60"}
    >>> open_answered(frame, answers).column("temp").cells.tolist()
    [37.0, 40.0, nan]
    """
    base, given = open_unanswered(table, answers, verbatim)
    stored = getattr(table, "stored", None) if stored is None else stored
    kept = without_private_text(base, checked_answers(stored or {}))
    for key in ("counts", "join_rows"):
        if key in given:
            (given[key],) = base.require([str(given[key])])
    if "accept" in given and stored is None:
        given["accept"] = base.require(given["accept"])
    typed, given = given, repeated(without_private_text(base, given))
    edited = _edited(base, given, kept)
    as_typed = list(unmatched_marks(base, typed))
    unmatched = [*unmatched_marks(base, given), *edited.unmatched]
    if edited.unmatched:  # an error quotes what was typed, and no code
        as_typed += _edited(base, typed, kept).unmatched
    if stored is None:
        require_matched(base, as_typed, typed.get("missing", ()))
    result, in_force = edited.table, lasting(base, kept, given)
    idle = {each.entry for each in unmatched}
    decisions = [
        *said_of_names(base),
        *_said_of_marks(base, in_force | {"accept": given.get("accept", [])}, idle),
        *edited.decisions,
        *(each.note for each in unmatched),
    ]
    if name := given.get("join_rows", ""):
        result = _joined(result, name)
        said_of_rows = Note(
            "Rows with the same {name!r} were joined, keeping each column's first value.", name=name
        )
        decisions.append(said_of_rows)
    if name := given.get("counts", ""):
        decisions.append(Note("Each row stands for as many patients as {name!r} says.", name=name))
    if result.sheet is not base.sheet and base.sheet.written is None:
        result = replace(result, sheet=replace(result.sheet, written=base.sheet.cells))
    parts = {each.name: getattr(result, each.name) for each in fields(Table)}
    return AnsweredTable(
        **parts,
        original=base,
        answers=given,
        lasting=in_force,
        decisions=tuple(dict.fromkeys(decisions)),
        stored=stored,
        unmatched=tuple(as_typed),
        discarded=edited.discarded,
        conversions=edited.conversions,
    )


def open_unanswered(
    table: TableLike | Table, answers: Mapping[str, Any] | None, verbatim: bool = False
) -> tuple[Table, dict[str, Any]]:
    """The table under its new names, but with its cells as they are; and all its answers."""
    answers = {key: value for key, value in (answers or {}).items() if value is not None}
    reading = {key: answers.pop(key) for key in READING if key in answers}
    given = checked_answers(getattr(table, "answers", {}), answers)
    if reading and isinstance(table, str | os.PathLike):
        table = replace(
            table if isinstance(table, TableFile) else TableFile(os.fspath(table)), **reading
        )
    base = table.original if isinstance(table, AnsweredTable) else open_table(table, verbatim)
    if unused := [k for k in reading if k != "decimal" and reading[k] != getattr(base.options, k)]:
        raise DataError(
            "{option} is for reading a file. Give the file's path.", option=option(unused[0])
        )
    if "decimal" in reading:
        base = replace(base, options=replace(base.options, decimal=reading["decimal"]))
    marks = asdict(base.options.marks)
    # A frame that `read_table` gave no longer has the cells that its marks were for.
    is_spent = isinstance(table, AnsweredTable) or not base.options.path
    given = merge_options(repeated(marks) if is_spent else marks, given)
    named = with_names(base, given.get("rename", ()))
    return named, with_plain_signs(named, given)


def _edited(table: Table, given: Mapping[str, Any], stored: Mapping[str, Any]) -> Editor:
    own, models = (
        Marks(
            tuple(disclosed_marks(table, each.get("missing", ()))),
            tuple(disclosed_marks(table, each.get("not_missing", ()))),
            each.get("censored"),
        )
        for each in (given, stored)
    )
    options = replace(table.options, **asdict(own)).with_marks(models)
    return Editor(replace(table, options=options), given, applicable(table, stored, given))


def _said_of_marks(table: Table, answers: Mapping[str, Any], idle: set[str]) -> list[str]:
    said: list[str] = []
    marks: dict[str, dict[str, None]] = {}
    for entry in answers.get("missing", ()):
        found = column_and_rule(table, entry)
        if entry not in idle and (found or not is_about_a_column(entry)):
            name, mark = found or ("", entry)
            marks.setdefault(shown(mark), {})[name] = None
    for mark, names in marks.items():
        said.append(
            Note("In {name}, {mark!r} was read as missing.", name=listing(names, 30), mark=mark)
            if all(names)
            else Note("In every column, {mark!r} was read as missing.", mark=mark)
        )
    if kept := [entry for entry in answers.get("not_missing", ()) if entry not in idle]:
        said.append(Note("These marks were kept as values: {marks}.", marks=listing(kept, 30)))
    if names := answers.get("accept", []):
        said.append(
            Note(
                "The values of {names} were checked, and used as recorded.",
                names=listing(names, 30),
            )
        )
    return said


def _joined(table: Table, key: str) -> Table:
    """Every row of a record holds the record's first value in each column."""
    cells = table.sheet.cells.copy()
    for name in table.names:
        with suppress(DataError):  # a column that cannot be typed says so if it is used
            cells[name] = cells[name].mask(table.column(name, "text").cells.isna())
    cells = cells.groupby(records(table, key)).transform("first")
    return replace(table, sheet=replace(table.sheet, cells=cells))


def _counts(table: Table, name: str) -> np.ndarray:
    cells = table.column(name, "numeric").cells.astype(float)
    wrong = ~((cells >= 0) & (cells % 1 == 0))
    if wrong.any():
        raise DataError(
            "Column {name!r} is given as `counts`, but row {row} does not hold a whole number of "
            "patients. Correct that cell.",
            name=name,
            row=wrong.idxmax(),
        )
    if cells.sum() > MOST_COUNTED:
        raise DataError(
            "The counts in {name!r} add up to more than the limit of {limit:,} patients.",
            name=name,
            limit=MOST_COUNTED,
        )
    return cells.to_numpy(dtype=np.intp)

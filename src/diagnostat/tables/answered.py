"""A table with the user's answers carried out."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np

from diagnostat.errors import DataError, listing, option
from diagnostat.messages import Note
from diagnostat.tables import patient_records as merging
from diagnostat.tables.answers import READING, checked_answers, merge_options, repeated
from diagnostat.tables.cell_rules import Editor, records
from diagnostat.tables.criteria import Screening
from diagnostat.tables.derived import Definitions, new_names, with_room
from diagnostat.tables.labelling.settling import settled_labels
from diagnostat.tables.quoted import column_and_rule, disclosed_marks, shown, without_private_text
from diagnostat.tables.reading import Table, TableLike, open_table
from diagnostat.tables.renaming import said_of_names, with_names
from diagnostat.tables.shaping import Shaper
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
    definitions: Definitions  # of the derived columns
    screening: Screening

    def conversions_of(self, names: Iterable[str]) -> tuple[str, ...]:
        rules = ((name, self.conversions.get(self.find(name) or "", ())) for name in names)
        return tuple(f"{name}: {rule}" for name, own in rules for rule in own)

    def decisions_without(self, excluded: Sequence[str]) -> tuple[str, ...]:
        """A column that was accepted only to be left out was not "used as recorded"."""
        accepted = self.answers.get("accept", [])
        old = _said_of_accepted(accepted)
        new = _said_of_accepted([name for name in accepted if name not in excluded])
        return tuple(said for each in self.decisions for said in (new if each in old else [each]))

    def first_rows(self) -> np.ndarray:
        """For each row, the position of the first that it is joined to, which may be itself."""
        if entry := self.answers.get("one_row_per"):
            return merging.baseline_rows(self, entry)
        if entry := self.answers.get("imputed"):
            return merging.first_imputed_rows(self, entry)
        if not (name := self.answers.get("join_rows")):
            return np.arange(len(self))
        _, firsts, record = np.unique(
            records(replace(self, hidden=None), name), return_index=True, return_inverse=True
        )
        return firsts[record]

    def patient_rows(self) -> np.ndarray:
        """The positions to analyse: the `assessed_rows` that meet the criteria."""
        rows = self.assessed_rows()
        return rows[~self.is_hidden[rows]]

    def assessed_rows(self) -> np.ndarray:
        """Positions, of a row once for each of its `counts`, and of joined rows once."""
        rows = np.arange(len(self))
        rows = rows[self.first_rows() == rows]
        if name := self.answers.get("counts"):
            rows = np.repeat(rows, _counts(replace(self, hidden=None), name)[rows])
        return rows

    def exclusions(self) -> dict[str, int]:
        """How many of the `assessed_rows` the criteria excluded, by reason."""
        return self.screening.left_out(self.assessed_rows())

    def with_excluded_rows(self) -> "AnsweredTable":
        """As if there were no criteria, as a survey's design needs it."""
        if self.hidden is None:
            return self
        stored = self.stored and {**self.stored, "where": []}
        return open_answered(replace(self, answers={**self.answers, "where": []}), stored=stored)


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
    shaper = Shaper(base, given, kept)
    if "accept" in given and stored is None:
        given["accept"] = shaper.outline.require(given["accept"])
    typed, given = given, repeated(without_private_text(base, given))
    edited = _edited(base, given, kept, shaper)
    as_typed = list(unmatched_marks(base, shaper.about(typed, derived=False)))
    unmatched = [*unmatched_marks(base, shaper.about(given, derived=False)), *edited.unmatched]
    if edited.unmatched:  # an error quotes what was typed, and no code
        as_typed += _edited(base, typed, kept, shaper).unmatched
    if stored is None:
        require_matched(base, as_typed, typed.get("missing", ()))
    key = given.get("join_rows", "")
    merging.require_one_way(given)
    joined = _joined(edited.table, key) if key else edited.table
    if entry := given.get("imputed"):
        joined = merging.before_imputation(joined, entry)
    shaped = shaper.shape(joined)
    result, given, editors = shaped.table, given | shaped.safe, [edited, *shaped.deriver.editors]
    late = [*shaped.deriver.unmatched, *shaped.screening.unmatched]
    if stored is None:
        require_matched(result, late)
    given |= settled_labels(typed, result, base)
    in_force = merge_options(lasting(shaper.outline, kept, given) | shaped.lasting)
    idle = {each.entry for each in unmatched}
    decisions = [
        *said_of_names(base),
        *_said_of_marks(result, in_force | {"accept": given.get("accept", [])}, idle),
        *edited.decisions,
        *(each.note for each in unmatched),
        *merging.said_of_rows(result, given),
    ]
    if name := given.get("join_rows", ""):
        said_of_rows = Note(
            "Rows with the same {name!r} were joined, keeping each column's first value.", name=name
        )
        decisions.append(said_of_rows)
    if name := given.get("counts", ""):
        decisions.append(Note("Each row stands for as many patients as {name!r} says.", name=name))
    if result.sheet is not base.sheet and base.sheet.written is None:
        result = replace(result, sheet=replace(result.sheet, written=base.sheet.cells))
    parts = {each.name: getattr(result, each.name) for each in fields(Table)}
    opened = AnsweredTable(
        **parts,
        original=base,
        answers=given,
        lasting=in_force,
        decisions=tuple(dict.fromkeys(decisions)),
        stored=stored,
        unmatched=(*as_typed, *late),
        discarded={name: each for editor in editors for name, each in editor.discarded.items()},
        conversions={name: each for editor in editors for name, each in editor.conversions.items()},
        definitions=shaped.deriver.definitions,
        screening=shaped.screening,
    )
    if stored is None:
        require_somebody(opened)
    counted = shaped.screening.said(opened.assessed_rows()) if shaped.screening.rules else ()
    return replace(opened, decisions=(*opened.decisions, *shaped.deriver.decisions, *counted))


def require_somebody(table: AnsweredTable) -> None:
    if table.hidden is not None and table.is_hidden.all():
        raise DataError(
            "No row meets the criteria. The last ones were excluded by {rule}. Correct `where`.",
            rule=table.screening.rules[table.screening.failed.max()].words,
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
    outline = with_room(named, new_names(named, given.get("derive", ())))
    return named, with_plain_signs(outline, given)


def _edited(
    table: Table, given: Mapping[str, Any], stored: Mapping[str, Any], shaper: Shaper
) -> Editor:
    own, models = (
        Marks(
            tuple(disclosed_marks(table, each.get("missing", ()))),
            tuple(disclosed_marks(table, each.get("not_missing", ()))),
            each.get("censored"),
        )
        for each in (given, stored)
    )
    options = replace(table.options, **asdict(own)).with_marks(models)
    given, stored = (shaper.about(each, derived=False) for each in (given, stored))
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
    return said + _said_of_accepted(answers.get("accept", []))


def _said_of_accepted(names: Sequence[str]) -> list[str]:
    said = Note(
        "The values of {names} were checked, and used as recorded.", names=listing(names, 30)
    )
    return [said] if names else []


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

"""Answers that name a column or a value that the table does not have."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from diagnostat.errors import DataError, listing, option
from diagnostat.messages import Note
from diagnostat.tables.answers import Repeated
from diagnostat.tables.files.statistical import STATISTICAL
from diagnostat.tables.quoted import columns_with, quote_in, rows_with, shown
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.cells import MISSING_MARKS, decimal_marks, label_key
from diagnostat.tables.typing.variables import is_numeric, level_codes


class Unmatched(NamedTuple):
    keyword: str
    entry: str
    column: str
    label: str  # the value or the condition that no row has

    @property
    def note(self) -> Note:
        return Note(
            "No row has {label!r} in {name!r}, so the answer about it changed nothing.",
            label=shown(self.label),
            name=self.column,
        )


def unmatched_marks(table: Table, answers: Mapping[str, Any]) -> Iterator[Unmatched]:
    """Marks for one column that it lacks. A mark for every column is harmless if none has it."""
    made = {label_key(entry.rpartition(":")[2]) for entry in answers.get("recode", ())}
    for keyword in ("missing", "not_missing"):
        for entry in answers.get(keyword, ()):
            quote = quote_in(table, keyword, entry)
            assert quote is not None
            if quote.column is None:
                _require_column(table, entry)
            elif not (
                rows_with(table, quote.column, quote.label).any()
                or label_key(quote.label) in made
                or _may_have_arrived_blank(table, quote.column, quote.label)
            ):
                yield Unmatched(keyword, entry, quote.column, quote.label)


def is_about_a_column(mark: str) -> bool:
    """In sbp=999, the start is a column. In <=5, it is part of the mark."""
    name, sign, _ = mark.replace("＝", "=").partition("=")
    return bool(sign) and any(map(str.isalnum, name))


def _require_column(table: Table, entry: str) -> None:
    """Next month's export may lack a column, but one with nearly that name shows a slip."""
    if not is_about_a_column(entry) or columns_with(table, entry):
        return
    name = entry.replace("＝", "=").partition("=")[0].strip()
    if not isinstance(entry, Repeated) or get_close_matches(name, table.names, cutoff=0.8):
        table.require([name])


def _may_have_arrived_blank(table: Table, name: str, mark: str) -> bool:
    """A reader blanks the usual marks, and the codes that an SPSS file declares missing."""
    declares = Path(table.options).suffix.lower() in STATISTICAL and bool(decimal_marks(mark))
    return (declares or mark in MISSING_MARKS) and table.raw(name).hasnans


def require_matched(
    table: Table, unmatched: Iterable[Unmatched], marks: Iterable[str] = ()
) -> None:
    """Refuse the first that was given for this very table.

    A codebook gives one code for many columns, so of the `marks` for a missing value, one that
    matches in any of its columns is no slip.
    """
    unmatched = list(unmatched)
    idle = {each.entry for each in unmatched}
    quotes = (quote_in(table, "missing", entry) for entry in marks if entry not in idle)
    seen = {each.label for each in quotes if each and each.column}
    for each in unmatched:
        if isinstance(each.entry, Repeated) or (each.keyword == "missing" and each.label in seen):
            continue
        raise DataError(
            "{option} has {entry!r}, but no row has {label!r} in {name!r}. {hint}Correct that "
            "answer, or leave it out.",
            option=option(each.keyword),
            entry=each.entry,
            label=each.label,
            name=each.column,
            hint=_hint(table, each),
        )


def _hint(table: Table, unmatched: Unmatched) -> str:
    cells = table.raw(unmatched.column)
    labels = [*table.sheet.labels.get(unmatched.column, {}).values()] or level_codes(cells)[1]
    if len(labels) > 8 and not is_numeric(cells):
        labels = get_close_matches(unmatched.label, labels[:1000])
    return Note("It has {labels}. ", labels=listing(labels)) if 0 < len(labels) <= 8 else ""

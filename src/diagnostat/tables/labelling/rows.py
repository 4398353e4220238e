"""The rows of a sheet of labels, under headings in either language. Imports nothing numerical."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from diagnostat.errors import DataError, listing
from diagnostat.messages import LANGUAGES, Note, translate
from diagnostat.options.signs import plain

Subject = Literal["column", "level", "event", "cohort"]
HEADINGS = {
    "kind": Note("Kind of row"),
    "column": Note("Column in the table"),
    "level": Note("Level in the table"),
    "name": Note("Name to print"),
    "unit": Note("Unit to print"),
    "order": Note("Order of levels"),
}
KINDS: dict[Subject, Note] = {
    "column": Note("Column"),
    "level": Note("Level"),
    "event": Note("Name of the event"),
    "cohort": Note("Cohort"),
}
# What the author of a sheet of their own is likely to write.
_ALSO = {
    "kind": ("type", "类型"),
    "column": ("variable", "列名", "变量", "变量名"),
    "level": ("value", "水平", "取值"),
    "name": ("label", "名称", "标签", "显示名称"),
    "unit": ("units", "单位"),
    "order": ("顺序", "排序"),
}
_ROWS_ABOVE = 5  # that a title may take


class Label(NamedTuple):
    """Whatever is empty stays as the table has it."""

    subject: Subject
    source: str  # the column's name, or the cohort's as in cohorts.csv
    level: str = ""
    name: str = ""
    unit: str = ""
    order: str = ""  # a number; the level with the lowest is the reference

    @property
    def is_filled(self) -> bool:
        return bool(self.name or self.unit or self.order)

    @property
    def about(self) -> str:
        """For a message."""
        if self.subject == "level":
            return Note("the level {level!r} of {name!r}", level=self.level, name=self.source)
        return repr(self.source)


def as_csv(rows: Iterable[Label]) -> str:
    """This is how a plan, a model and the app keep a sheet."""
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows([HEADINGS, *rows])
    return lines.getvalue()


def from_csv(text: str, is_checked: bool = True) -> list[Label]:
    """
    >>> from_csv("列名,取值,名称\\nsex,,Sex\\n,F,Female\\n")[1][:4]
    ('level', 'sex', 'F', 'Female')
    """
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    try:
        return from_grid(
            list(csv.reader(io.StringIO(text, newline=""), delimiter=separator)), is_checked
        )
    except csv.Error:
        raise _no_headings() from None


def from_grid(grid: Sequence[Sequence[str]], is_checked: bool = True) -> list[Label]:
    """The rows that are filled in. A level with no column beside it is of the one above."""
    top, places = _headings(grid)
    rows, source = list[Label](), ""
    for number, cells in enumerate(grid[top + 1 :], top + 2):
        cell = {key: " ".join("".join(cells[at : at + 1]).split()) for key, at in places.items()}
        level = cell.get("level", "")
        source = cell["column"] or (source if level else "")
        said = (cell.get("name", ""), cell.get("unit", ""), plain(cell.get("order", "")))
        row = Label(_subject(cell.get("kind", ""), level), source, level, *said)
        if row.is_filled:
            if is_checked:
                _require_sound(row, number)
            rows.append(row)
    return rows


def _spellings(key: str, note: Note) -> Iterator[str]:
    yield from (key, *(translate(note, lang).casefold() for lang in LANGUAGES))


def _headings(grid: Sequence[Sequence[str]]) -> tuple[int, dict[str, int]]:
    keys = {
        word: key for key in HEADINGS for word in (*_spellings(key, HEADINGS[key]), *_ALSO[key])
    }
    for top, cells in enumerate(grid[:_ROWS_ABOVE]):
        found = [keys.get(cell.strip().casefold()) for cell in cells]
        places = {key: found.index(key) for key in found if key}
        if "column" in places and places.keys() & {"name", "unit", "order"}:
            return top, places
    raise _no_headings()


def _no_headings() -> DataError:
    return DataError(
        "`labels` is not a sheet of labels. It needs the headings {headings}. Start from the "
        "labels.xlsx among a run's results.",
        headings=listing(list(HEADINGS)[1:]),
    )


def _subject(kind: str, level: str) -> Subject:
    if level:
        return "level"
    named = (key for key in KINDS if kind.casefold() in _spellings(key, KINDS[key]))
    return next((key for key in named if key != "level"), "column")


def _require_sound(row: Label, number: int) -> None:
    if not row.source:
        raise DataError("Row {row} of `labels` names no column. Fill that in.", row=number)
    if row.order and row.subject != "level":
        raise DataError(
            "`labels` gives {what} an order, which only levels have. Empty that cell.",
            what=row.about,
        )
    if row.unit and row.subject != "column":
        raise DataError(
            "`labels` gives {what} a unit. Put it in the column's own row.", what=row.about
        )
    if row.order and not re.fullmatch(r"-?\d{1,9}(\.\d+)?", row.order):
        raise DataError(
            "`labels` gives {what} the order {order!r}. Give a number, with 1 for the reference.",
            what=row.about,
            order=row.order,
        )

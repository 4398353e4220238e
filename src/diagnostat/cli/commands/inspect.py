"""diagnostat inspect"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diagnostat.cli.options import as_flags, flag
from diagnostat.cli.terminal import language, print_lines, print_notes, print_questions, print_table
from diagnostat.errors import DataError, first_few
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile

if TYPE_CHECKING:
    from diagnostat.tables.inspection import ColumnSummary, Inspection

_LEVELS_SHOWN = 6
_TYPES_AND_ROLES = (
    *(Note("numeric"), Note("binary"), Note("categorical"), Note("date"), Note("text")),
    *(Note("empty"), Note("ambiguous"), Note("predictor"), Note("outcome"), Note("time")),
    *(Note("patient"), Note("counts"), Note("excluded"), Note("set aside"), Note("unsettled")),
)


def command(file: TableFile, as_json: bool, write_labels: Path | None, **options: Any) -> None:
    """Show how a table is read: each column's type and role, and the questions it raises."""
    from diagnostat.tables.inspection import inspect_table

    if "outcome" not in options and options.keys() & {
        "event",
        "family",
        "order",
        "time",
        "horizon",
        "competing",
    }:
        raise DataError(
            "`event`, `family`, `order` and `time` describe an outcome. Give `outcome`."
        )
    found = inspect_table(file, **options)
    if as_json:
        print(json.dumps(found.to_dict(language.get(), flag), indent=2))
    else:
        _show(found)
    if write_labels is not None:
        from diagnostat.report import labels_sheet

        labels_sheet.write_labels(found, write_labels, language.get())
        done = Note("Wrote {path}. Fill it in, and give it as `labels`.", path=str(write_labels))
        print_lines([done], stderr=True)
    if found.problem:
        choices = [
            c for each in found.questions if each.message == found.problem for c in each.choices
        ]
        flags = " | ".join(as_flags(choice.options) for choice in choices)
        raise DataError("{problem} {flags}", problem=found.problem, flags=flags)


def _show(found: "Inspection") -> None:
    titles = (
        Note("Column"),
        Note("Type"),
        Note("Role"),
        Note("Missing"),
        Note("Values (the reference level first)"),
    )
    word: dict[str, str] = {each: each for each in _TYPES_AND_ROLES}
    rows = [
        (
            c.name,
            word[c.type],
            word[c.role],
            "" if c.missing is None else str(c.missing),
            _values(c),
        )
        for c in found.columns
    ]
    print_lines([Note("{rows:,} rows, {count:,} columns", rows=found.rows, count=len(rows))])
    print_table(titles, rows, left=(0, 1, 2, 4))
    print_notes(found.notes)
    if found.questions:
        print_questions(found.questions)


def _values(column: "ColumnSummary") -> str:
    if column.median is not None:
        return Note(
            "{low:.7g} to {high:.7g}, median {median:.7g}",
            low=column.minimum,
            high=column.maximum,
            median=column.median,
        )
    shown = [f"{level} ({count})" for level, count in column.levels.items()]
    return first_few(shown, _LEVELS_SHOWN) or column.reason or ""

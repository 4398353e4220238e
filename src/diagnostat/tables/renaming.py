"""Give a table's columns other names, before any other answer is carried out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.tables.answers import Repeated
from diagnostat.tables.quoted import column_and_rule
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.cells import tidy
from diagnostat.tables.wide_signs import with_equals

Value = TypeVar("Value")


def with_names(table: Table, entries: Iterable[str]) -> Table:
    """Each entry is OLD=NEW, where OLD is the file's name, so that two names can be swapped.

    A column that had one of the new names is kept, with `input_` before it.

    >>> import pandas as pd
    >>> from diagnostat.tables.reading import open_table
    >>> table = open_table(pd.DataFrame({"ALB": [41], "albumin": [4.1]}))
    >>> with_names(table, ["ALB=albumin"]).names
    ['albumin', 'input_albumin']
    """
    if not (entries := list(entries)):
        return table
    own, pairs = as_in_file(table), dict(table.renamed)
    for entry in entries:
        if not (found := column_and_rule(own, with_equals(own, entry))) or not found[1]:
            _require_harmless(own, entry)
        elif pairs.setdefault(found[0], new := tidy(found[1])) != new:
            raise DataError("`rename` gives {name!r} two names. Keep one.", name=found[0])
    sources: dict[str, str] = {}
    for old, new in pairs.items():
        own.raw(old)  # which refuses a name that two columns share
        if sources.setdefault(new, old) != old:
            raise DataError(
                "`rename` gives the name {new!r} to both {first!r} and {second!r}. Keep one.",
                new=new,
                first=sources[new],
                second=old,
            )
    names = [pairs.get(name) or _unused(name, sources, own.names) for name in own.names]
    return replace(_relabelled(own, names), renamed=pairs, file_names=tuple(own.names))


def as_in_file(table: Table) -> Table:
    if not table.renamed:
        return table
    return replace(_relabelled(table, list(table.file_names)), renamed={}, file_names=())


def renamings(table: Table) -> list[str]:
    """The entries that gave this table its names."""
    return [f"{old}={new}" for old, new in table.renamed.items() if old != new]


def said_of_names(table: Table) -> Iterator[Note]:
    for old, name in zip(table.file_names, table.names, strict=False):
        if old != name:
            yield Note("The column {old!r} was read as {name!r}.", old=old, name=name)


def _require_harmless(table: Table, entry: str) -> None:
    """A plan's next table may have the new name already."""
    old, _, new = (part.strip() for part in entry.replace("＝", "=").partition("="))
    if not (old and new):
        raise DataError(
            "`rename` has {entry!r}, which cannot be read. Give the table's name and then the new "
            "one, as in 'ALB=albumin'.",
            entry=entry,
        )
    if not table.find(new):
        table.require([old])
    elif not isinstance(entry, Repeated):
        raise DataError(
            "The table has no column {old!r}, but has {new!r}. In `rename`, give the table's name "
            "first, or leave that entry out.",
            old=old,
            new=new,
        )


def _unused(name: str, given: Mapping[str, str], others: list[str]) -> str:
    found = name
    while found in given or (found != name and found in others):
        found = f"input_{found}"
    return found


def _relabelled(table: Table, names: list[str]) -> Table:
    new, sheet = dict(zip(table.names, names, strict=True)), table.sheet

    def moved(by_column: Mapping[str, Value]) -> dict[str, Value]:
        return {new.get(name, name): value for name, value in by_column.items()}

    sheet = replace(
        sheet,
        cells=sheet.cells.set_axis(names, axis=1),
        written=None if sheet.written is None else sheet.written.set_axis(names, axis=1),
        labels=moved(sheet.labels),
        measures=moved(sheet.measures),
        uncomputed=moved(sheet.uncomputed),
    )
    return replace(table, sheet=sheet, history=moved(table.history))

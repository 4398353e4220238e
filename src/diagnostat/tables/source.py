"""A file together with the options for reading it. Imports nothing numerical."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import NoReturn

from diagnostat.errors import Choice, DataError, Question, ask
from diagnostat.options.checking import check
from diagnostat.options.declared import TABLE_OPTIONS


@dataclass(frozen=True)
class Marks:
    """The options that give cells their meaning, which a model applies again to new patients."""

    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    censored: str | None = None


@dataclass(frozen=True)
class TableFile:
    """Stands wherever a table's path can, so no analysis has to pass reading options along.

    A mark in `missing` or `not_missing` applies to one column if written `column=mark`.
    """

    path: str | Path
    sheet: str | int | None = None  # a name, or a number from 1
    encoding: str | None = None
    separator: str | None = None  # one character, or "tab"
    header_row: int | None = None  # from 1; 0 if the file has no header
    decimal: str | None = None  # "." or ","
    missing: Sequence[object] = ()  # marks to add to the usual ones
    not_missing: Sequence[object] = ()  # usual marks to keep as values
    censored: str | None = None  # reads <0.5 as the "limit", as "half" of it, or as "missing"
    short_rows: bool = False  # a row that ends early has blanks in its last columns

    def __post_init__(self) -> None:
        for field in ("missing", "not_missing"):
            marks = getattr(self, field) or ()
            marks = [marks] if isinstance(marks, str | int | float) else marks
            object.__setattr__(self, field, tuple(map(str, marks)))
        given = {each.name: getattr(self, each.name) for each in fields(TableFile)[1:]}
        check(TABLE_OPTIONS, {name: value for name, value in given.items() if value != ()})
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and not (
            len(self.separator) == 1 and self.separator.isascii() and self.separator not in ' "\r\n'
        ):
            raise DataError(
                "{sign!r} is no `separator`. Give one sign, or tab.", sign=self.separator
            )
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise DataError(
                "There is no encoding {name!r}. Try utf-8, utf-16, gbk, big5 or cp1252.",
                name=self.encoding,
            ) from None

    @property
    def marks(self) -> Marks:
        return Marks(
            tuple(map(str, self.missing)), tuple(map(str, self.not_missing)), self.censored
        )

    def with_marks(self, marks: Marks) -> "TableFile":
        """These options, and also `marks` wherever they do not say otherwise."""
        missing = [mark for mark in marks.missing if mark not in self.not_missing]
        not_missing = [mark for mark in marks.not_missing if mark not in self.missing]
        return replace(
            self,
            missing=(*missing, *self.missing),
            not_missing=(*not_missing, *self.not_missing),
            censored=self.censored or marks.censored,
        )

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return os.fspath(self.path)


def stop_to_ask(
    kind: str, columns: Iterable[str], message: str, choices: Iterable[Choice]
) -> NoReturn:
    """Reading cannot go on until this one question is answered."""
    ask([Question(kind, tuple(columns), message, tuple(choices))])
    raise AssertionError("`ask` always stops for a question")

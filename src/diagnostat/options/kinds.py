"""The kinds of value that options take: each one's type and range, and how a user writes it."""

import math
import os
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Interval, MinLen, Predicate

from diagnostat.messages import Note

Control = Literal[
    "text", "number", "count", "numbers", "tick", "choice", "choices", "lines", "file",
    "column", "columns", "predictors", "event", "models", "split", "model", "held", "labels",
]  # fmt: skip


@dataclass(frozen=True)
class ValueKind:
    type: object  # an annotation, by which pydantic checks a value strictly
    words: str  # completes "Give ..."
    metavar: str = "TEXT"
    control: Control = "text"  # in the app's form
    entry: Callable[[str], object] = str  # reads one typed entry, or raises ValueError
    shape: Literal["one", "list", "pairs"] = "one"  # of the typed entries
    has_commas: bool = True  # they divide a list on the command line
    has_thousands: bool = False  # so that a form reads 1,825 as one number
    choices: Mapping[Any, str] = field(default_factory=dict)  # with their labels
    noun: str = ""  # what one of the choices is, if not just the option's value


def count(least: int, most: int | None = None) -> ValueKind:
    words = Note("a whole number of at least {least}", least=least)
    if most is not None:
        words = Note("a whole number from {least} to {most}", least=least, most=most)
    return ValueKind(Annotated[int, Interval(ge=least, le=most)], words, "N", "count", int)


def number(words: str, metavar: str = "P", **bounds: float) -> ValueKind:
    return ValueKind(Annotated[float, Interval(**bounds)], words, metavar, "number", float)


def one_of(noun: str, choices: Mapping[str, str]) -> ValueKind:
    words = Note("one of {names}", names=", ".join(map(repr, choices)))
    return ValueKind(Literal[*choices], words, "NAME", "choice", choices=choices, noun=noun)


def some_of(noun: str, choices: Mapping[str, str]) -> ValueKind:
    one = one_of(noun, choices)
    return replace(one, type=_one_or_more(one.type), metavar="A,B", control="choices", shape="list")


def entries(metavar: str = "A,B") -> ValueKind:
    words = Note("text in quotes, or a list of such texts")
    return ValueKind(str | list[_Label], words, metavar, "lines", shape="list")


def pairs(metavar: str, value: Any) -> ValueKind:
    words = Note("a value for each column, as COLUMN=VALUE")
    return ValueKind(dict[Any, value], words, metavar, "lines", shape="pairs")


def is_table(value: object) -> bool:
    """A file's path, a pandas frame or a Polars frame."""
    return isinstance(value, str | os.PathLike) or hasattr(value, "columns")


def _one_or_more(each: Any) -> Any:
    return each | list[each]


_Label = str | float | bool
_Path = Annotated[Any, Predicate(lambda value: isinstance(value, str | os.PathLike))]
_FoldRows = Annotated[list[list[Hashable]], Predicate(lambda rows: len({*map(len, rows)}) == 1)]
_Positive = Annotated[float, Interval(gt=0, lt=math.inf)]

TEXT = ValueKind(str, Note("text, in quotes"))
NAME = replace(TEXT, metavar="NAME")
PATH = ValueKind(_Path, Note("a file's path"), "FILE", "file", Path)
FOLDER = replace(PATH, metavar="DIR")
SWITCH = ValueKind(bool, Note("true or false"), "", "tick")
WHOLE = ValueKind(int, Note("a whole number"), "N", "count", int)
SHARE = number(Note("a proportion between 0 and 1, such as 0.2"), gt=0, lt=1)
TARGET = number(SHARE.words, gt=0, le=1)
COLUMN = replace(TEXT, metavar="COL", control="column")
COLUMNS = replace(entries(), control="columns")
MARKS = replace(entries(), type=_one_or_more(str | float))
LABEL = ValueKind(_Label, Note("one of the outcome's labels"), "LABEL", "event")
_Times = _Positive | Annotated[list[_Positive], MinLen(1)]
TIMES = ValueKind(_Times, Note("a time above 0"), "T", "numbers", float, "list", has_thousands=True)
GROUPS = replace(
    PATH,
    type=_Path | list[Hashable] | dict[Any, Hashable | list[Hashable]],
    words=Note("a file's path, or the group of each column"),
)
COHORTS = replace(
    entries("COHORT"),
    type=_one_or_more(Annotated[Any, Predicate(is_table)]),
    words=Note("a file, a frame, COL=LEVEL, or a list of those"),
    has_commas=False,
)
FOLDS = replace(
    WHOLE,
    type=Annotated[int, Interval(ge=2)] | list[Hashable] | _FoldRows,
    words=Note("a count of at least 2, or in Python each row's fold"),
)

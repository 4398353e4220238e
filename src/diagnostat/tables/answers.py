"""The keywords that settle a table's questions. Imports nothing numerical."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from diagnostat.errors import DataError, option, require_choice
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile

Entries = str | Sequence[str]  # one entry, or a list of them


class _Meanings(TypedDict, total=False):
    accept: Entries  # columns that are right as they are
    missing: Entries  # "MARK" or "COL=MARK": more marks for a missing value
    not_missing: Entries  # usual marks to keep as values
    censored: str  # reads <0.5 as the "limit", as "half" of it, or as "missing"
    recode: Entries  # "COL=OLD:NEW"
    numeric: Entries  # columns of numbers in which any other text is missing
    convert: Entries  # "COL=x*88.4 if x<15", "COL=(x-32)/1.8 if x>60", or with no condition
    valid: Entries  # "COL=LOW..HIGH", either end optional: other values are missing
    fill: Entries  # what a blank means: "COL=VALUE", "COL=VALUE if OTHER=LEVEL", "COL=same ID"
    counts: str  # the column that says how many patients a row stands for
    join_rows: str  # the identifier whose rows are parts of one record


class Answers(_Meanings, total=False):
    """What every analysis takes as `**answers`. All values are plain JSON or TOML.

    Those above say what cells and rows mean. These are `TableFile`'s, for reading a file.
    """

    sheet: str | int
    encoding: str
    separator: str
    header_row: int
    decimal: str
    short_rows: bool


KEYWORDS = tuple(_Meanings.__annotations__)
READING = tuple(keyword for keyword in Answers.__annotations__ if keyword not in KEYWORDS)
_ABOUT_THIS_TABLE = ("accept", "counts", "join_rows")
_SINGLE = {"censored", "counts", "join_rows"}
_LISTS = {*KEYWORDS, "exclude", "categorical", "use_blanks", "for_cohort"} - _SINGLE


class Repeated(str):
    """An entry that was given for an earlier table, so that this one need not have its value."""


def repeated(answers: Mapping[str, Any]) -> dict[str, Any]:
    """A plan's answers, which must serve next month's export too."""
    return {
        keyword: list(map(Repeated, value)) if keyword in _LISTS else value
        for keyword, value in merge_options(answers).items()
    }


@dataclass(frozen=True)
class AnsweredFile(TableFile):
    """A file with its answers, which is how the command line hands them to any analysis."""

    answers: Mapping[str, Any] = field(default_factory=dict, hash=False)


def merge_options(*options: Mapping[str, Any]) -> dict[str, Any]:
    """Several choices' options as one set of keywords. Lists are joined; else the last wins.

    >>> merge_options({"accept": "age", "event": "no"}, {"accept": ["bmi"], "event": "yes"})
    {'accept': ['age', 'bmi'], 'event': 'yes'}
    """
    merged: dict[str, Any] = {}
    for each in options:
        for keyword, value in each.items():
            if value is None:
                continue
            if keyword not in _LISTS:
                merged[keyword] = value
            elif entries := _entries(keyword, value):
                merged[keyword] = list(dict.fromkeys([*merged.get(keyword, ()), *entries]))
    return merged


def _entries(keyword: str, value: Any) -> list[str]:
    if isinstance(value, Mapping):
        raise DataError(
            "{option} takes text such as 'COLUMN=VALUE', or a list of such texts.",
            option=option(keyword),
        )
    several = not isinstance(value, str) and hasattr(value, "__iter__")
    given = value if several else [value]
    return [each if isinstance(each, Repeated) else str(each) for each in given if str(each)]


def checked_answers(*answers: Mapping[str, Any]) -> dict[str, Any]:
    """`merge_options`, refusing any keyword that is not an answer."""
    for keyword in (keyword for each in answers for keyword in each):
        require_choice(Note("option"), keyword, KEYWORDS)
    return merge_options(*answers)


def cell_answers(answers: Mapping[str, Any]) -> dict[str, Any]:
    """The answers that give cells their meaning, which a model applies again to new patients."""
    return {key: value for key, value in answers.items() if key not in _ABOUT_THIS_TABLE}

"""The keywords that settle a table's questions. Imports nothing numerical."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from diagnostat.errors import DataError, option, require_choice
from diagnostat.messages import Note
from diagnostat.options.declared import OPTIONS
from diagnostat.options.declared.rows import OF_ROWS
from diagnostat.tables.source import TableFile

Entries = str | Sequence[str]  # one entry, or a list of them


class Meanings(TypedDict, total=False):
    """What cells and rows mean. `options.declared.table` describes each."""

    rename: Entries
    accept: Entries
    missing: Entries
    not_missing: Entries
    censored: str
    recode: Entries
    numeric: Entries
    convert: Entries
    valid: Entries
    fill: Entries
    derive: Entries
    where: Entries
    counts: str
    join_rows: str
    one_row_per: str
    imputed: str
    labels: Any  # a sheet's path, its text, or a frame


class FileReading(TypedDict, total=False):
    """`TableFile`'s options for reading a file."""

    sheet: str | int
    encoding: str
    separator: str
    header_row: int
    decimal: str
    short_rows: bool


class Answers(Meanings, FileReading, total=False):
    """What every analysis takes as `**answers`. All values are plain JSON or TOML."""


KEYWORDS, READING = tuple(Meanings.__annotations__), tuple(FileReading.__annotations__)
_ABOUT_THIS_TABLE = ("accept", "where", *OF_ROWS)
# Cohorts may be frames, and new ones replace a plan's. Each entry of `adjust` is a list.
_LISTS = {each.keyword for each in OPTIONS if each.is_repeatable} - {"validate_on", "adjust"}


class Repeated(str):
    """An entry that was given for an earlier table, so that this one need not have its value."""


def repeated(answers: Mapping[str, Any]) -> dict[str, Any]:
    """A plan's answers, which must serve next month's export too."""
    marked = {
        keyword: list(map(Repeated, value)) if keyword in _LISTS else value
        for keyword, value in merge_options(answers).items()
    }
    is_text = isinstance(sheet := marked.get("labels"), str) and "\n" in sheet
    return marked | ({"labels": Repeated(sheet)} if is_text else {})


@dataclass(frozen=True)
class AnsweredFile(TableFile):
    """A file with its answers, which is how the command line hands them to any analysis."""

    answers: Mapping[str, Any] = field(default_factory=dict, hash=False)


def with_answers(path: str | Path, given: Mapping[str, Any]) -> tuple[AnsweredFile, dict[str, Any]]:
    """A file that carries the reading options and answers among these keywords, and the rest."""
    own = {
        key: given[key] for key in (*READING, "missing", "not_missing", "censored") if key in given
    }
    answers = merge_options({key: given.get(key) for key in KEYWORDS if key not in own})
    rest = {key: value for key, value in given.items() if key not in (*READING, *KEYWORDS)}
    return AnsweredFile(path, **own, answers=answers), rest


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

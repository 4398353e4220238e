"""The type that each of a study's keywords takes, read from where the keyword is declared."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple, get_type_hints

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, option, require_choice
from diagnostat.messages import Note
from diagnostat.tables.answers import Answers, Entries
from diagnostat.tables.reading import Names

Test = Callable[[Any], bool]


class Kind(NamedTuple):
    accepts: Test
    words: Note


def _is(*types: type) -> Test:
    """To Python, True is a number too."""
    return lambda value: isinstance(value, types) and (bool in types or type(value) is not bool)


def _list_of(test: Test) -> Test:
    def accepts(value: Any) -> bool:
        is_list = pd.api.types.is_list_like(value) and hasattr(value, "__len__")
        return is_list and not isinstance(value, Mapping) and all(map(test, value))

    return accepts


def _either(*tests: Test) -> Test:
    return lambda value: any(test(value) for test in tests)


def _one_or_more(test: Test) -> Test:
    return _either(test, _list_of(test))


def _is_table(value: Any) -> bool:
    """A file's path, a pandas frame or a Polars frame."""
    return isinstance(value, str | os.PathLike | pd.DataFrame) or hasattr(value, "iter_columns")


def _are_cohorts(value: Any) -> bool:
    return all(map(_is_table, value if isinstance(value, list | tuple) else [value]))


def _are_fold_labels(value: Any) -> bool:
    labels = _list_of(pd.api.types.is_scalar)
    return labels(value) or (_list_of(labels)(value) and len({*map(len, value)}) == 1)


def _are_groups(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(map(_one_or_more(pd.api.types.is_scalar), value.values()))
    return isinstance(value, str | os.PathLike) or _list_of(pd.api.types.is_scalar)(value)


_label = _is(str, Real, bool, np.bool_)
_TEXT = Kind(_is(str), Note("text, in quotes"))
_WHOLE = Kind(_is(Integral), Note("a whole number"))
_NUMBER = Kind(_is(Real), Note("a number"))
_NAMES = Kind(_either(_is(str), _list_of(_label)), Note("text in quotes, or a list of such texts"))
_BY_ANNOTATION: dict[object, Kind] = {
    **dict.fromkeys([str, str | None], _TEXT),
    **dict.fromkeys([int, int | None], _WHOLE),
    **dict.fromkeys([Names, Entries], _NAMES),
    float | None: _NUMBER,
    float | Sequence[float] | None: Kind(_one_or_more(_is(Real)), Note("one number or a list")),
    bool: Kind(_is(bool, np.bool_), Note("true or false")),
    str | int: Kind(_is(str, Integral), Note("a name or a number")),
}
_MARKS = _NAMES._replace(accepts=_one_or_more(_is(str, Real)))
_BY_KEYWORD = {
    "file": _TEXT._replace(accepts=_is(str, os.PathLike)),
    "event": Kind(_label, Note("one of the outcome's labels")),
    "missing": _MARKS,
    "not_missing": _MARKS,
    "groups": Kind(_are_groups, Note("a file's path, or the group of each column")),
    "validate_on": Kind(_are_cohorts, Note("a file, a frame, COL=LEVEL, or a list of those")),
    "folds": Kind(_either(_is(Integral), _are_fold_labels), Note("a count, or each row's fold")),
}


def kinds_of(plan: type, nested: Iterable[str]) -> dict[str, Kind]:
    """For a plan's fields, but for those that only hold the `nested` ones, and for the answers."""
    declared = get_type_hints(plan) | get_type_hints(Answers)
    return {
        keyword: _BY_KEYWORD.get(keyword) or _BY_ANNOTATION[annotation]
        for keyword, annotation in declared.items()
        if keyword not in nested
    }


def require_kinds(kinds: Mapping[str, Kind], keywords: Mapping[str, Any]) -> None:
    """None stands for the default, whatever the kind."""
    for keyword, value in keywords.items():
        require_choice(Note("option"), keyword, kinds)
        if value is not None and not kinds[keyword].accepts(value):
            raise wrong_kind(keyword, value, kinds[keyword].words)


def require_table(table: Any) -> None:
    """Anything of which pandas can make a frame will do, such as a dictionary of columns."""
    try:
        if not _is_table(table):
            pd.DataFrame(table)
    except (ValueError, TypeError):
        raise wrong_kind("table", table, Note("a data frame, or a file's path")) from None


def wrong_kind(keyword: str, value: object, words: Note) -> DataError:
    shown = repr(value).partition("\n")[0]
    return DataError(
        "{option} is {value}. Give {kind}.",
        option=option(keyword),
        value=shown if len(shown) <= 60 else shown[:60] + "…",
        kind=words,
    )

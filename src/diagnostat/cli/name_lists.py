"""Lists typed with a Chinese keyboard's commas, which a column's own name may also hold."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from diagnostat.errors import DataError
from diagnostat.options.option import Option
from diagnostat.tables.answers import with_answers

_COMMA = re.compile("[，、]")
_OUTSIDE_BRACKETS = re.compile(r"([，、])(?![^(（]*[)）])")


def divided(options: Mapping[str, Option], given: Mapping[str, Any], path: Any) -> dict[str, Any]:
    """The lists among `given` that such commas divide. The table is opened only if there is one."""

    @cache
    def finder() -> Callable[[str], object]:
        from diagnostat.tables.reading import open_table

        with suppress(DataError):  # the analysis will say what is wrong
            if path is not None:
                return open_table(with_answers(path, given)[0]).find
        return lambda _: None

    found = {}
    for keyword, entries in given.items():
        control = options[keyword].kind.control
        if not isinstance(entries, list) or not any(_COMMA.search(str(e)) for e in entries):
            continue
        if control in ("columns", "predictors"):
            found[keyword] = [name for entry in entries for name in _names(entry, finder())]
        elif control in ("models", "choices") or (keyword == "order" and len(entries) == 1):
            found[keyword] = [name for entry in entries for name in _names(entry, lambda _: None)]
    return found


def _names(entry: str, find: Callable[[str], object]) -> Iterator[str]:
    """The longest run of pieces that is a column's name counts as one.

    >>> list(_names("年龄，吸烟，每日、性别（1男，2女）", {"吸烟，每日"}.__contains__))
    ['年龄', '吸烟，每日', '性别（1男，2女）']
    """
    pieces = _OUTSIDE_BRACKETS.split(entry)  # with the commas at the odd places
    while pieces:
        end = next((n for n in range(len(pieces), 1, -2) if find("".join(pieces[:n]))), 1)
        if name := "".join(pieces[:end]).strip():
            yield name
        del pieces[: end + 1]

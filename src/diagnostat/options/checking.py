"""Refuse an option that its declaration does not allow, in words that name it."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from diagnostat.errors import DataError, option, require_choice
from diagnostat.families.facts import Facts
from diagnostat.messages import Note
from diagnostat.options.declared import options_of
from diagnostat.options.option import Option

Keywords = ParamSpec("Keywords")
Returned = TypeVar("Returned")
_LONGEST_SHOWN = 60


def check(options: Mapping[str, Option], given: Mapping[str, object]) -> None:
    """Each keyword, and its value's type and range. None stands for the default."""
    for keyword, value in given.items():
        require_choice(Note("option"), keyword, options)
        if value is not None and value is not options[keyword].default:
            _check_value(options[keyword], value)


def checked(command: str) -> Callable[[Callable[Keywords, Returned]], Callable[Keywords, Returned]]:
    """Make a function check those of its arguments that are this command's options."""
    options = {key: each for key, each in options_of(command).items() if not each.python_name}

    def decorate(function: Callable[Keywords, Returned]) -> Callable[Keywords, Returned]:
        named = inspect.signature(function).parameters

        @wraps(function)
        def checking(*values: Keywords.args, **keywords: Keywords.kwargs) -> Returned:
            for key, value in (*zip(named, values, strict=False), *keywords.items()):
                if key not in named:
                    check(options, {key: value})
                elif key in options and value is not named[key].default:
                    _check_value(options[key], value)
            return function(*values, **keywords)

        return checking

    return decorate


def require_suited(command: str, facts: Facts, given: Mapping[str, object]) -> None:
    """Refuse an option that this kind of outcome would ignore."""
    for keyword, each in options_of(command).items():
        if each.needs and each.needs not in facts.supports and _plain(given.get(keyword)):
            raise DataError(
                "{option} does not apply to this kind of outcome. Leave it out.",
                option=option(keyword),
            )


def wrong_kind(keyword: str, value: object, words: str) -> DataError:
    shown = repr(value).partition("\n")[0]
    return DataError(
        "{option} is {value}. Give {kind}.",
        option=option(keyword),
        value=shown if len(shown) <= _LONGEST_SHOWN else shown[:_LONGEST_SHOWN] + "…",
        kind=words,
    )


def _check_value(declared: Option, value: object) -> None:
    kind, plain = declared.kind, _plain(value)
    if _test_of(kind.type)(plain):
        return
    for each in plain if isinstance(plain, list) and kind.shape == "list" else [plain]:
        if kind.noun and isinstance(each, str):
            require_choice(kind.noun, each, kind.choices)
    raise wrong_kind(declared.keyword, value, kind.words)


@cache
def _test_of(annotation: Any) -> Callable[[object], bool]:
    from pydantic import TypeAdapter  # slow, and --help and the app's first page need none

    validator = TypeAdapter(annotation).validator
    return lambda value: validator.isinstance_python(value, strict=True)


def _plain(value: object) -> object:
    """With Python's own numbers and lists for those of NumPy, pandas and Polars."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if hasattr(value, "columns"):
        return value
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Collection) and not isinstance(value, str):
        return list(map(_plain, value))
    return value

"""Give a command its declared options, and turn what was typed into the library's keywords."""

import csv
import inspect
import logging
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from diagnostat.cli.name_lists import divided
from diagnostat.cli.options import description, flags
from diagnostat.cli.terminal import language
from diagnostat.errors import DataError
from diagnostat.errors import option as named
from diagnostat.messages import LANGUAGES, Note, inherited_language
from diagnostat.options.checking import check
from diagnostat.options.option import Option
from diagnostat.options.signs import split_numbers, unclear_comma
from diagnostat.tables.answers import with_answers
from diagnostat.tables.source import TableFile

SavedModel = Annotated[
    Path, typer.Argument(metavar="MODEL", help="The model.zip that a study wrote.")
]
_Table = Annotated[Path, typer.Argument(metavar="FILE", help="The table, one row per patient.")]


def with_options(
    command: Callable[..., None], options: Mapping[str, Option]
) -> Callable[..., None]:
    """The command always gets the options that it names, and the others only if they were given.

    Its `file: TableFile` arrives carrying the reading options and the answers.
    """
    own = inspect.signature(command).parameters
    reads_table = "file" in own and own["file"].annotation is TableFile
    absent = None if "plan" in options else inspect.Parameter.empty  # a plan can supply anything

    @wraps(command)
    def parsed(**typed: Any) -> None:
        language.set(typed["lang"] if typed["lang"] in LANGUAGES else "en")
        given = {key: _value(each, typed.pop(key)) for key, each in options.items()}
        given = {key: value for key, value in given.items() if value is not None}
        given |= divided(options, given, typed.get("file"))
        check(options, given)
        if "plan" not in options:  # a study keeps its language among its options
            given.pop("lang", None)
        if reads_table:
            typed["file"], given = with_answers(typed["file"], given)
        defaults = {key: _value(o, o.default) for key, o in options.items() if key in own}
        with inherited_language(language.get()):
            command(**typed, **defaults | given)

    arguments = [
        each.replace(annotation=_Table, default=absent) if each.annotation is TableFile else each
        for each in arguments_of(command, options)
    ]
    parameters = [*arguments, *(_parameter(each, absent) for each in options.values())]
    parsed.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    parsed.__annotations__ = {each.name: each.annotation for each in parameters}
    return parsed


def arguments_of(
    command: Callable[..., None], options: Mapping[str, Option]
) -> list[inspect.Parameter]:
    """What is typed without a flag."""
    own = inspect.signature(command).parameters.values()
    return [each for each in own if each.name not in options and each.kind is not each.VAR_KEYWORD]


def _parameter(option: Option, absent: object) -> inspect.Parameter:
    """Typer only collects the text, so that a wrong value is refused in the user's language."""
    is_many = option.is_repeatable or option.kind.shape != "one"
    typed = bool if option.kind.type is bool else list[str] if is_many else str
    spelt = typer.Option(
        ... if option.is_required and absent else None,
        "/".join(flags(option)),
        metavar=option.kind.metavar or None,
        help=description(option),
        show_default=False,
    )
    keyword_only = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(option.keyword, keyword_only, default=spelt, annotation=typed)


def _value(option: Option, typed: object) -> object:
    """In a list such as `a,b`, a name that holds a comma is quoted, as in a CSV file."""
    if not isinstance(typed, str | list):
        return typed
    texts = [typed] if isinstance(typed, str) else typed
    if len(texts) > 1 and not option.is_repeatable:  # a pasted answer replaces what was typed
        texts = texts[-1:]
        logging.getLogger("diagnostat").warning(
            Note(
                "{option} was given more than once, and only the last counts: {text}. To give "
                "several values, put commas between them.",
                option=named(option.keyword),
                text=texts[0],
            )
        )
    if option.kind.control == "numbers":
        if option.kind.has_thousands:
            _require_clear_commas(option, " ".join(texts))
        texts = split_numbers(" ".join(texts), commas_divide=True)
    elif option.kind.shape != "one" and option.kind.has_commas:
        lines = csv.reader(texts, skipinitialspace=True)
        texts = [entry.strip() for line in lines for entry in line if entry]
    return option.read(texts)


def _require_clear_commas(option: Option, text: str) -> None:
    if found := unclear_comma(text):
        raise DataError(
            "{option} has {text}, which could be one time or two. For one, write {one}. For two, "
            "write {two}.",
            option=named(option.keyword),
            text=found,
            one=found.replace(",", ""),
            two=found.replace(",", ".0,"),
        )

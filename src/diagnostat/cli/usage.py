"""Say in the user's language why a command line was refused. Typer's own reasons are English."""

import pkgutil
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from importlib import import_module
from itertools import pairwise

import typer

from diagnostat.cli import commands
from diagnostat.cli.options import flags
from diagnostat.cli.parsing import arguments_of
from diagnostat.errors import listing
from diagnostat.messages import LANGUAGES, Note
from diagnostat.options.declared import options_of


def asked_language(words: Sequence[str]) -> str:
    """The last `--lang`, which must be found even in a line that cannot be parsed.

    >>> asked_language(["study", "--lang=zh", "--oops"]), asked_language(["--lang"])
    ('zh', 'en')
    """
    parts = (part for word in words for part in word.split("=", 1))
    asked = (value for flag, value in pairwise(parts) if flag == "--lang" and value in LANGUAGES)
    return ["en", *asked][-1]


def mistake(words: Sequence[str], error: typer.TyperException) -> str:
    """Typer makes only `BadParameter` public, so other mistakes are found from the words."""
    modules = {m.name.replace("_", "-"): m.name for m in pkgutil.iter_modules(commands.__path__)}
    name, *rest = words
    if name not in modules:
        if name.startswith("-"):
            return Note("Start with a command: {names}.", names=listing(modules, len(modules)))
        every = Note("Choose from {names}.", names=listing(modules, len(modules)))
        return _unknown(Note("command"), name, modules, every)
    see = Note("See diagnostat {command} --help.", command=name)
    if isinstance(error, typer.BadParameter) and error.param is not None:
        first = error.param.opts[0]
        typed = first if first.startswith("-") else error.param.metavar
        if error.message:  # all else arrives as text, so only a path can have a bad value
            return Note("{typed} cannot be read. Check the file's permissions.", typed=typed)
        return Note("The command needs {typed}. {see}", typed=typed, see=see)

    options = options_of(name)
    takes_value = {flag: o.kind.type is not bool for o in options.values() for flag in flags(o)}
    takes_value["--help"] = False
    loose, remaining = list[str](), iter(rest)
    for word in remaining:
        flag, equals, _ = word.partition("=")
        if word == "--":
            loose += remaining
        elif word == "-" or not word.startswith("-"):
            loose.append(word)
        elif flag not in takes_value:
            return _unknown(Note("option"), flag, takes_value, see)
        elif equals and not takes_value[flag]:
            return Note("{flag} takes no value. Give it alone.", flag=flag)
        elif takes_value[flag] and not equals and next(remaining, None) is None:
            return Note("{flag} needs a value after it. {see}", flag=flag, see=see)
    command = import_module(f"{commands.__name__}.{modules[name]}").command
    return Note(
        "The command has no place for {words}. Put double quotes around a name or a path that "
        "holds spaces, and commas between the names in a list. An option starts with two hyphens.",
        words=listing(loose[len(arguments_of(command, options)) :]),
    )


def _unknown(what: str, typed: str, known: Collection[str], otherwise: str) -> str:
    near = get_close_matches(typed.lower().replace("_", "-"), known, n=1, cutoff=0.7)
    remedy = Note("Did you mean {name!r}?", name=near[0]) if near else otherwise
    return Note("There is no {what} {value!r}. {remedy}", what=what, value=typed, remedy=remedy)

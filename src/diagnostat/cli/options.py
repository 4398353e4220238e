"""Options as the command line spells and describes them."""

import csv
import io
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from diagnostat.families.known import supporting
from diagnostat.messages import translate
from diagnostat.options.declared import BY_NAME
from diagnostat.options.option import Option
from diagnostat.options.signs import unclear_comma


def flags(option: Option) -> tuple[str, ...]:
    """A switch that can be turned off has a second."""
    name = option.keyword.replace("_", "-")
    return option.flags or (f"--{name}", *[f"--no-{name}"] * (option.default is True))


def flag(keyword: str) -> str:
    """For a keyword in one of the library's sentences."""
    return flags(BY_NAME[keyword])[0] if keyword in BY_NAME else "--" + keyword.replace("_", "-")


def description(option: Option, mark: str = "") -> str:
    """For --help and the reference, with `mark` around whatever can be typed."""

    def typed(*values: object) -> str:
        *others, last = (f"{mark}{value}{mark}" for value in values)
        return f"{', '.join(others)} or {last}" if others else last

    sentences = [f"{option.label}.", translate(option.help, spell=lambda key: typed(flag(key)))]
    if option.kind.noun:
        names = (name if mark or name.strip(".,") else f'"{name}"' for name in option.kind.choices)
        sentences.append(f"Give {typed(*names)}.")
    if option.examples:
        sentences.append(f"For example, {typed(*map(quoted, option.examples))}.")
    if option.default is not None and option.default is not False:
        sentences.append(f"Default: {'on' if option.default is True else typed(option.default)}.")
    if option.is_repeatable:
        sentences.append("It can be repeated.")
    if option.needs:
        sentences.append(f"The family must be {typed(*supporting(option.needs))}.")
    return " ".join(filter(None, sentences))


def as_flags(options: Mapping[str, object]) -> str:
    """The library's keywords, such as a choice's options, to paste into a command line.

    >>> as_flags({"missing": ["age=999", "bmi=-1"], "valid": ["serum K=..9"], "horizon": 5})
    '--missing age=999,bmi=-1 --valid "serum K=..9" --horizon 5'
    >>> as_flags({"validate_on": ["site=B", "site=C"], "per": {"age": 10}, "importance": False})
    '--validate-on site=B --validate-on site=C --per age=10 --no-importance'
    """
    words = []
    for keyword, value in options.items():
        declared = BY_NAME.get(keyword)
        if declared and declared.kind.type is bool:
            on, *off = flags(declared)
            words += [on] if value else off
            continue
        entries = [value]
        if declared and not declared.kind.has_commas and isinstance(value, list | tuple):
            entries = list(value)
        for each in entries:
            words += [flag(keyword), quoted(_as_text(each))]
    return " ".join(words)


def _as_text(value: object) -> str:
    if isinstance(value, Mapping):
        value = [f"{name}={each}" for name, each in value.items()]
    if isinstance(value, list | tuple):
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(value)
        is_unclear = all(isinstance(e, int | float) for e in value) and unclear_comma(
            line.getvalue()
        )
        return line.getvalue().replace(",", ", ") if is_unclear else line.getvalue()
    return value.as_posix() if isinstance(value, Path) else str(value)  # Windows takes / too


def quoted(text: str) -> str:
    """Double quotes where they will do, since the shells of Windows take those too."""
    if re.fullmatch(r"[\w.,:=/+-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'

"""Sentences for the user, which can be shown in another language and by any front end.

English templates stand in the code, and the gettext files in `locales/` translate them. A template
names an option by its keyword in backticks, as in "Give `patient_id`." Each front end spells that
its own way.
"""

import re
import string
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "zh")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_OPTION = re.compile(r"`(\w+)`")


class _Filler(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        return "s" * int(value != 1) if format_spec == "plural" else format(value, format_spec)


def fill(template: str, values: dict[str, Any]) -> str:
    """`str.format`, in which `row{n:plural}` is "row" if n is 1 and "rows" otherwise."""
    return _Filler().vformat(template, (), values)


class Note(str):
    """An English sentence that remembers its template and the values put into it."""

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> "Note":
        note = super().__new__(cls, fill(template, values))
        note.template, note.values = template, values
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.template,), self.values


def translate(text: Any, lang: str = "en", spell: Callable[[str], str] | None = None) -> Any:
    """A `Note` in a language, with each option's keyword as `spell` writes it.

    Anything else, such as the user's own text, is returned as it is.
    """
    if not isinstance(text, Note):
        return text
    template = catalogue(lang).get(text.template, text.template)
    if spell is not None:
        template = _OPTION.sub(lambda found: spell(found[1]), template)
    return fill(template, {key: translate(each, lang, spell) for key, each in text.values.items()})


def note_to_data(text: Any) -> Any:
    """A `Note`, and those within it, as plain JSON values."""
    if not isinstance(text, Note):
        return text.item() if hasattr(text, "item") else text  # NumPy's numbers
    values = {key: note_to_data(each) for key, each in text.values.items()}
    return {"template": text.template, "values": values}


def note_from_data(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    return Note(data["template"], **{k: note_from_data(v) for k, v in data["values"].items()})


@cache
def catalogue(lang: str) -> dict[str, str]:
    """Each English template's translation."""
    if lang == "en":
        return {}
    import polib

    paths = sorted((Path(__file__).parent / "locales" / lang).glob("*.po"))
    return {entry.msgid: entry.msgstr for path in paths for entry in polib.pofile(path)}


def visible(text: str) -> str:
    """Control characters spelt out, so that a cell cannot drive a terminal or break a document."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)

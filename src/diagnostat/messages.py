"""Sentences for the user, which can be shown in another language and by any front end.

English templates stand in the code, and the gettext files in `locales/` translate them. A template
names an option by its keyword in backticks, as in "Give `patient_id`." Each front end spells that
its own way.
"""

import os
import re
import string
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "zh")
_INHERITED = "DIAGNOSTAT_WORKER_LANG"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# The group is a character, and not punctuation. A time such as 5年 counts as Chinese.
_CHINESE_END = re.compile(r"([\u3400-\u9fff])|[\u3001-\u301f\uff01-\uff1f]")
_CHINESE_START = re.compile(rf"(?:[\d.]+(?=年|个月|周|天|小时))?(?:{_CHINESE_END.pattern})")
_LATIN = re.compile(r"[A-Za-z0-9\u00b2\u00c0-\u03ff\u2160-\u217f%)\]]")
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
    values = {key: translate(each, lang, spell) for key, each in text.values.items()}
    return _evenly_spaced(template, values) if lang == "zh" else fill(template, values)


@contextmanager
def inherited_language(lang: str) -> Iterator[None]:
    """Threads and processes that start in the block have no front end, but can still speak this."""
    os.environ[_INHERITED] = lang
    try:
        yield
    finally:
        os.environ.pop(_INHERITED, None)


def in_inherited_language(note: Note) -> str:
    lang = os.environ.get(_INHERITED, "en")
    return note if lang == "en" else translate(note, lang)


def _evenly_spaced(template: str, values: dict[str, Any]) -> str:
    """A translator cannot know whether a name is in Chinese or in Latin letters."""
    text, follows_name = "", False
    for literal, key, spec, conversion in _Filler().parse(template):
        text = joined(text, literal) if follows_name else text + literal
        if key is not None:
            field = f"{{{key}{f'!{conversion}' if conversion else ''}:{spec}}}"
            follows_name = isinstance(values.get(key), str)
            value = fill(field, values)
            text = joined(text, value) if follows_name else text + value
    return text


def joined(left: str, right: str) -> str:
    """With a space between Chinese and Latin text, and none between Chinese and Chinese.

    >>> joined("cirrhosis", "预测模型"), joined("年龄", " 每增加"), joined("预测 ", "1年死亡风险")
    ('cirrhosis 预测模型', '年龄每增加', '预测1年死亡风险')
    """
    before, after = left.rstrip(" "), right.lstrip(" ")
    ends, starts = _CHINESE_END.match(before[-1:]), _CHINESE_START.match(after)
    if ends and starts:
        return before + after
    if (ends and ends[1] and _LATIN.match(after) and after[0] not in "%)]") or (
        starts and starts[1] and _LATIN.match(before[-1:])
    ):
        return f"{before} {after}"
    return left + right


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

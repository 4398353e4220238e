"""Answers that were typed with full-width signs. Names and labels keep their own."""

import re
from collections.abc import Mapping
from typing import Any

from diagnostat.options.signs import plain
from diagnostat.tables.answers import merge_options
from diagnostat.tables.quoted import QUOTING, column_and_rule
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.cells import decimal_marks
from diagnostat.tables.typing.variables import is_numeric

_RULES = ("convert", "valid")  # these hold only signs and numbers


def with_plain_signs(table: Table, answers: Mapping[str, Any]) -> dict[str, Any]:
    """`answers` are as `merge_options` gives them."""
    rewritten = {
        keyword: [type(entry)(_entry(table, keyword, entry)) for entry in entries]
        for keyword, entries in answers.items()
        if keyword in (*QUOTING, *_RULES)
    }
    return merge_options({**answers, **rewritten})


def _entry(table: Table, keyword: str, entry: str) -> str:
    if entry.isascii():
        return entry
    if not (found := column_and_rule(table, entry := with_equals(table, entry))):
        return entry
    name, rule = found
    is_number = is_numeric(table.raw(name))
    if keyword in _RULES:
        new = plain(rule)
    elif keyword == "recode":
        old, sign, label = rule.rpartition(":" if ":" in rule else "：")
        new = f"{_cell(old, is_number)}:{_cell(label, is_number)}" if sign else rule
    elif keyword == "fill":
        label, word, condition = rule.replace("\u3000if\u3000", " if ").partition(" if ")
        new = _cell(label, is_number) + word + _entry(table, "missing", condition)
    else:
        new = _cell(rule, is_number)
    return entry if new == rule else f"{name}={new}"


def with_equals(table: Table, entry: str) -> str:
    """The sign that follows a column's name. The name itself may hold others."""
    if not column_and_rule(table, entry):
        for sign in re.finditer("＝", entry):
            if table.find(name := entry[: sign.start()].strip()):
                return f"{name}={entry[sign.end() :]}"
    return entry


def _cell(text: str, is_number: bool) -> str:
    return plain(text) if is_number and decimal_marks(plain(text).strip()) else text

"""Carry out the answers that change a column's cells, such as a valid range."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, option
from diagnostat.messages import Note
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.cells import label_key, level_name, narrow
from diagnostat.tables.typing.variables import is_numeric, level_codes

_NUMBER = r"[+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?"
_RANGE = re.compile(rf"({_NUMBER})?\.\.({_NUMBER})?")
_CONVERSION = re.compile(
    rf"(?:x|\(x(?=[+-])(?P<shift>{_NUMBER})\))(?P<operator>[*/])(?P<factor>{_NUMBER})"
    rf"(?:(?=[+-])(?P<offset>{_NUMBER}))?(?:ifx(?P<side>[<>])(?P<cut>{_NUMBER}))?"
)
_FORMS = {
    "recode": "protein=-:0",
    "convert": "temp=(x-32)/1.8 if x>60",
    "valid": "age=0..110",
    "fill": "packs=0 if smoker=no",
}


def column_and_rule(table: Table, entry: str) -> tuple[str, str] | None:
    """A column's name may itself hold an equals sign."""
    for sign in re.finditer("=", entry):
        if name := table.find(entry[: sign.start()].strip()):
            return name, entry[sign.end() :].strip()
    return None


def _applies(table: Table, keyword: str, entry: str) -> bool:
    found = column_and_rule(table, f"{entry}=" if keyword == "numeric" else entry)
    condition = found[1].partition(" if ")[2] if found and keyword == "fill" else ""
    return bool(found and (not condition or column_and_rule(table, condition)))


def _split(table: Table, keyword: str, entry: str) -> tuple[str, str]:
    if keyword == "numeric":
        return table.require([entry])[0], ""
    if found := column_and_rule(table, entry):
        return found
    if "=" in entry:
        table.require([entry.partition("=")[0]])
    raise _misspelt(keyword, entry)


def _misspelt(keyword: str, entry: str) -> DataError:
    return DataError(
        "{option} has {entry!r}, which cannot be read. Write it like {form!r}.",
        option=option(keyword),
        entry=entry,
        form=_FORMS[keyword],
    )


def _with_column(table: Table, name: str, cells: pd.Series) -> Table:
    frame = table.sheet.cells.copy(deep=False)
    frame[name] = cells
    history = dict(table.history)
    if is_numeric(cells) and not is_numeric(table.raw(name)):
        with suppress(DataError):  # the unit that followed the numbers, which they have now lost
            typed = table.column(name, "numeric")
            history[name] = [list(typed.notes), typed.unit]
    return replace(table, sheet=replace(table.sheet, cells=frame), history=history)


def _spelt(table: Table, name: str, label: str) -> set[str]:
    """The keys of the cells that a label means: itself, or the code that has it as a label."""
    labels = table.sheet.labels.get(name, {})
    codes = [level_name(code) for code in labels if label_key(labels[code]) == label_key(label)]
    return set(map(label_key, [label, *codes]))


def _where(table: Table, name: str, label: str) -> np.ndarray:
    codes, levels = level_codes(table.raw(name))
    wanted = _spelt(table, name, label)
    return np.array([*(label_key(level) in wanted for level in levels), False])[codes]


def _put(table: Table, name: str, cells: pd.Series, where: np.ndarray, label: str) -> pd.Series:
    codes = {text: code for code, text in table.sheet.labels.get(name, {}).items()}
    value = codes.get(label, label)
    if is_numeric(cells) and re.fullmatch(_NUMBER, str(value)):
        return cells.astype(float).mask(where, float(str(value)))
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.cat.rename_categories(level_name)
        known = label in cells.cat.categories
        return (cells if known else cells.cat.add_categories(label)).mask(where, label)
    return cells.astype(object).mask(where, level_name(value))


def _recode(table: Table, name: str, rules: list[str]) -> tuple[pd.Series, list[str]]:
    cells = table.raw(name)
    said: list[str] = []
    for rule in rules:
        old, _, new = (part.strip() for part in rule.rpartition(":"))
        if not (old and new):
            raise _misspelt("recode", f"{name}={rule}")
        cells = _put(table, name, cells, _where(table, name, old), new)
        said.append(Note("In {name!r}, {old!r} was read as {new!r}.", name=name, old=old, new=new))
    return cells, said


def _numeric(table: Table, name: str, _: list[str]) -> tuple[pd.Series, list[str]]:
    codes, levels = level_codes(table.raw(name))
    number = re.compile(r"[<>≤≥]?=?\s*[+-]?[.,]?\d[\d.,' ]*(?:[eE][+-]?\d+)?\s*[%↑↓]?")
    text = np.array([*(not number.fullmatch(narrow(each).strip()) for each in levels), False])
    said = Note("In {name!r}, any cell that is not a number was read as missing.", name=name)
    return table.raw(name).astype(object).mask(text[codes]), [said]


def _convert(table: Table, name: str, rules: list[str]) -> tuple[pd.Series, list[str]]:
    cells = written = table.column(name, "numeric").cells.astype(float)
    said: list[str] = []
    for rule in rules:
        found = _CONVERSION.fullmatch(rule.replace(" ", ""))
        if not found or not (factor := float(found["factor"])):
            raise _misspelt("convert", f"{name}={rule}")
        shifted = written + float(found["shift"] or 0)
        scaled = shifted * factor if found["operator"] == "*" else shifted / factor
        cut = float(found["cut"] or "-inf")
        where = written < cut if found["side"] == "<" else written > cut
        cells = cells.mask(where, scaled + float(found["offset"] or 0))
        said.append(Note("{name!r} was converted to one unit by {rule}.", name=name, rule=rule))
    return cells, said


def _valid(table: Table, name: str, rules: list[str]) -> tuple[pd.Series, list[str]]:
    cells = table.column(name, "numeric").cells.astype(float)
    said: list[str] = []
    for rule in rules:
        found = _RANGE.fullmatch(rule.replace(" ", ""))
        if not found or (low := float(found[1] or "-inf")) > (high := float(found[2] or "inf")):
            raise _misspelt("valid", f"{name}={rule}")
        outside = (cells < low) | (cells > high)
        cells = cells.mask(outside)
        sides = [f"< {low:g}"] * bool(found[1]) + [f"> {high:g}"] * bool(found[2])
        said.append(
            Note(
                "In {name!r}, values outside the valid range ({sides}; {count} in all) were read "
                "as missing.",
                name=name,
                sides=", ".join(sides),
                count=int(outside.sum()),
            )
        )
    return cells, said


def _fill(table: Table, name: str, rules: list[str]) -> tuple[pd.Series, list[str]]:
    # A cell that another answer made missing was not left blank.
    unmarked = replace(table, options=replace(table.options, missing=()))
    cells, blank = table.raw(name), unmarked.column(name, "text").cells.isna().to_numpy()
    said: list[str] = []
    for rule in rules:
        value, _, condition = (part.strip() for part in rule.partition(" if "))
        if not value:
            raise _misspelt("fill", f"{name}={rule}")
        if key := value.startswith("same ") and table.find(value.removeprefix("same ")):
            firsts = cells.mask(blank).groupby(records(table, key)).transform("first")
            cells = cells.mask(blank, firsts)
            said.append(
                Note(
                    "In {name!r}, a blank took the first value of the same {key!r}.",
                    name=name,
                    key=key,
                )
            )
            continue
        where = blank
        note = Note("In {name!r}, a blank was read as {value!r}.", name=name, value=value)
        if condition:
            gate, level = _split(table, "fill", condition)
            where = blank & _where(table, gate, level)
            note = Note(
                "In {name!r}, a blank was read as {value!r} where {gate!r} is {level!r}.",
                name=name,
                value=value,
                gate=gate,
                level=level,
            )
        cells = _put(table, name, cells, where, value)
        said.append(note)
    return cells, said


_STEPS: dict[str, Callable[[Table, str, list[str]], tuple[pd.Series, list[str]]]] = {
    "recode": _recode,
    "fill": _fill,
    "numeric": _numeric,
    "convert": _convert,
    "valid": _valid,
}


def records(table: Table, name: str) -> np.ndarray:
    """Each row's record. A row with no identifier is a record of its own."""
    codes = level_codes(table.column(name, "text").cells)[0]
    return np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)


def carry_out(table: Table, answers: Mapping[str, Any]) -> tuple[Table, list[str]]:
    """The table with its cells changed, and a sentence for each change."""
    decisions: list[str] = []
    for keyword, step in _STEPS.items():
        rules: dict[str, list[str]] = {}
        for entry in answers.get(keyword, ()):
            name, rule = _split(table, keyword, entry)
            rules.setdefault(name, []).append(rule)
        for name in rules:
            cells, said = step(table, name, rules[name])
            table = _with_column(table, name, cells)
            decisions += said
    return table, decisions


def applicable(table: Table, stored: Mapping[str, Any]) -> dict[str, list[str]]:
    """Those of a model's rules whose columns this table has."""
    return {key: [e for e in stored.get(key, ()) if _applies(table, key, e)] for key in _STEPS}

"""Carry out the answers that change a column's cells, such as a valid range."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, option
from diagnostat.messages import Note
from diagnostat.tables.conversions import NUMBER, UNCHANGED, Conversion, converted
from diagnostat.tables.quoted import column_and_rule, rows_with, shown
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.cells import level_name, narrow
from diagnostat.tables.typing.variables import is_numeric, level_codes
from diagnostat.tables.unmatched import Unmatched

STEPS = ("recode", "fill", "numeric", "convert", "valid")
_RANGE = re.compile(rf"({NUMBER})?\.\.({NUMBER})?")
_QUANTITY = re.compile(r"[<>≤≥]?=?\s*[+-]?[.,]?\d[\d.,' ]*(?:[eE][+-]?\d+)?\s*[%↑↓]?")
_FORMS = {
    "recode": "protein=-:0",
    "convert": "temp=(x-32)/1.8 if x>60",
    "valid": "age=0..110",
    "fill": "packs=0 if smoker=no",
}


class _Rule(NamedTuple):
    entry: str
    text: str  # the entry, less its column
    is_stored: bool  # a model's: any number that it supplies is in the model's unit already


class Editor:
    """Changes a table's cells by a model's `stored` rules, and then by those `given`."""

    def __init__(self, table: Table, given: Mapping[str, Any], stored: Mapping[str, Any]) -> None:
        self.table = table
        self.decisions: list[str] = []  # a sentence for each change
        self.unmatched: list[Unmatched] = []  # of those given
        self.discarded: dict[str, np.ndarray] = {}  # by column: outside a stored valid range
        self.conversions: dict[str, list[str]] = {}  # by column: those that changed a value
        self._supplied: dict[str, np.ndarray] = {}  # by column: numbers not to be converted
        self._rules: dict[str, dict[str, list[_Rule]]] = {keyword: {} for keyword in STEPS}
        for keyword, rules in self._rules.items():
            for answers in (stored, given):
                for entry in answers.get(keyword, ()):
                    name, text = _split(table, keyword, entry)
                    rules.setdefault(name, []).append(_Rule(entry, text, answers is stored))
        steps = (self._recode, self._fill, self._numeric, self._convert, self._valid)
        for step, by_column in zip(steps, self._rules.values(), strict=True):
            for name, own in by_column.items():
                self._set(name, step(name, own))

    def _set(self, name: str, cells: pd.Series) -> None:
        table, frame = self.table, self.table.sheet.cells.copy(deep=False)
        frame[name] = cells
        history = dict(table.history)
        if is_numeric(cells) and not is_numeric(table.raw(name)):
            with suppress(DataError):  # the unit that followed the numbers, which they have lost
                typed = table.column(name, "numeric")
                history[name] = [list(typed.notes), typed.unit]
        if name in history and name in table.unconverted:
            rules = (Conversion.of(rule.text) for rule in self._rules["convert"][name])
            if any(each and each.is_whole for each in rules):
                history[name] = [history[name][0], ""]  # that unit is the numbers' no longer
        self.table = replace(table, sheet=replace(table.sheet, cells=frame), history=history)

    def _put(
        self, name: str, cells: pd.Series, where: np.ndarray, label: str, rule: _Rule
    ) -> pd.Series:
        if name in self._rules["convert"]:
            supplied = self._supplied.setdefault(name, np.full(len(cells), np.nan))
            is_final = rule.is_stored and re.fullmatch(NUMBER, label)
            supplied[where] = float(label) if is_final else np.nan
            label = "0" if is_final else label  # holds the place, whatever the decimal mark
        codes = {text: code for code, text in self.table.sheet.labels.get(name, {}).items()}
        value = codes.get(label, label)
        if is_numeric(cells) and re.fullmatch(NUMBER, str(value)):
            return cells.astype(float).mask(where, float(str(value)))
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = cells.cat.rename_categories(level_name)
            known = label in cells.cat.categories
            return (cells if known else cells.cat.add_categories(label)).mask(where, label)
        return cells.astype(object).mask(where, level_name(value))

    def _say(self, note: Note, rule: _Rule, where: np.ndarray, *sought: str) -> None:
        """`sought` is the keyword, column and label by which a rule found the rows `where`."""
        if where.any():
            self.decisions.append(note)
        elif not rule.is_stored:
            keyword, column, label = sought
            self.unmatched.append(Unmatched(keyword, rule.entry, column, label))

    def _recode(self, name: str, rules: list[_Rule]) -> pd.Series:
        cells = self.table.raw(name)
        for rule in rules:
            old, _, new = (part.strip() for part in rule.text.rpartition(":"))
            if not (old and new):
                raise _misspelt("recode", rule.entry)
            where = rows_with(self.table, name, old)
            cells = self._put(name, cells, where, new, rule)
            note = Note(
                "In {name!r}, {old!r} was read as {new!r}.", name=name, old=shown(old), new=new
            )
            self._say(note, rule, where, "recode", name, old)
        return cells

    def _fill(self, name: str, rules: list[_Rule]) -> pd.Series:
        # A cell that another answer made missing was not left blank.
        table = self.table
        unmarked = replace(table, options=replace(table.options, missing=()))
        cells, blank = table.raw(name), unmarked.column(name, "text").cells.isna().to_numpy()
        for rule in rules:
            value, _, condition = (part.strip() for part in rule.text.partition(" if "))
            if not value:
                raise _misspelt("fill", rule.entry)
            if key := _same(table, name, value):
                firsts = cells.mask(blank).groupby(records(table, key)).transform("first")
                cells = cells.mask(blank, firsts)
                self.decisions.append(
                    Note(
                        "In {name!r}, a blank took the first value of the same {key!r}.",
                        name=name,
                        key=key,
                    )
                )
            elif condition:
                gate, level = _split(table, "fill", condition)
                where = rows_with(table, gate, level)
                cells = self._put(name, cells, blank & where, value, rule)
                note = Note(
                    "In {name!r}, a blank was read as {value!r} where {gate!r} is {level!r}.",
                    name=name,
                    value=value,
                    gate=gate,
                    level=shown(level),
                )
                self._say(note, rule, where, "fill", gate, level)
            else:
                cells = self._put(name, cells, blank, value, rule)
                self.decisions.append(
                    Note("In {name!r}, a blank was read as {value!r}.", name=name, value=value)
                )
        return cells

    def _numeric(self, name: str, _: list[_Rule]) -> pd.Series:
        codes, levels = level_codes(self.table.raw(name))
        text = [not _QUANTITY.fullmatch(narrow(each).strip()) for each in levels]
        self.decisions.append(
            Note("In {name!r}, any cell that is not a number was read as missing.", name=name)
        )
        return self.table.raw(name).astype(object).mask(np.array([*text, False])[codes])

    def _convert(self, name: str, rules: list[_Rule]) -> pd.Series:
        cells = self.table.column(name, "numeric").cells.astype(float)
        supplied = self._supplied.get(name, np.full(len(cells), np.nan))
        written = np.where(np.isnan(supplied), cells.to_numpy(), np.nan)
        for rule in rules:
            if not (conversion := Conversion.of(rule.text)):
                raise _misspelt("convert", rule.entry)
            where = conversion.applies(written) | conversion.is_whole
            note = Note("{name!r} was converted to one unit by {rule}.", name=name, rule=rule.text)
            if conversion == Conversion.of(UNCHANGED):
                note = Note("{name!r} needed no conversion.", name=name)
            elif where.any():
                self.conversions.setdefault(name, []).append(rule.text)
            self._say(note, rule, where, "convert", name, rule.text.partition("if")[2].strip())
        values = converted(written, (rule.text for rule in rules))
        self.table = replace(self.table, unconverted={**self.table.unconverted, name: written})
        return pd.Series(np.where(np.isnan(supplied), values, supplied), cells.index)

    def _valid(self, name: str, rules: list[_Rule]) -> pd.Series:
        cells = self.table.column(name, "numeric").cells.astype(float)
        for rule in rules:
            found = _RANGE.fullmatch(rule.text.replace(" ", ""))
            if not found or (low := float(found[1] or "-inf")) > (high := float(found[2] or "inf")):
                raise _misspelt("valid", rule.entry)
            outside = (cells < low) | (cells > high)
            if all(each.is_stored for each in rules):
                earlier = self.discarded.get(name, np.nan)
                self.discarded[name] = np.where(outside, cells, earlier)
            cells = cells.mask(outside)
            sides = [f"< {low:g}"] * bool(found[1]) + [f"> {high:g}"] * bool(found[2])
            self.decisions.append(
                Note(
                    "In {name!r}, values outside the valid range ({sides}; {count} in all) were "
                    "read as missing.",
                    name=name,
                    sides=", ".join(sides),
                    count=int(outside.sum()),
                )
            )
        return cells


def _same(table: Table, name: str, value: str) -> str | None:
    """The column in "same ID". Among labels, "same as before" may be the value itself."""
    if not value.startswith("same "):
        return None
    key = value.removeprefix("same ")
    is_label = " " in key and not is_numeric(table.raw(name))
    return table.find(key) if is_label else table.require([key])[0]


def _split(table: Table, keyword: str, entry: str) -> tuple[str, str]:
    if keyword == "numeric":
        return table.require([entry])[0], ""
    if found := column_and_rule(table, entry):
        return found
    if sign := re.search("[=＝]", entry):
        table.require([entry[: sign.start()]])
    raise _misspelt(keyword, entry)


def _misspelt(keyword: str, entry: str) -> DataError:
    return DataError(
        "{option} has {entry!r}, which cannot be read. Write it like {form!r}.",
        option=option(keyword),
        entry=entry,
        form=_FORMS[keyword],
    )


def records(table: Table, name: str) -> np.ndarray:
    """Each row's record. A row with no identifier is a record of its own."""
    codes = level_codes(table.column(name, "text").cells)[0]
    return np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)

"""A table with the user's answers carried out."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing, option
from diagnostat.messages import Note
from diagnostat.tables.answers import checked_answers, merge_options
from diagnostat.tables.reading import Table, TableLike, open_table
from diagnostat.tables.source import Marks
from diagnostat.tables.typing.cells import label_key, level_name, narrow
from diagnostat.tables.typing.variables import is_numeric, level_codes

MOST_COUNTED = 2_000_000  # patients that a column of counts may stand for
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
_MARKS = ("missing", "not_missing", "censored")


@dataclass(frozen=True, kw_only=True)
class AnsweredTable(Table):
    """Its rows are still the file's, in number and order."""

    original: Table
    answers: dict[str, Any]  # all that are in force, those carried by the file included
    decisions: tuple[str, ...] = field(default=())  # a sentence for each

    def patient_rows(self) -> np.ndarray:
        """The positions to analyse: a row once for each of its `counts`; joined rows once."""
        rows = np.arange(len(self))
        if name := self.answers.get("join_rows"):
            rows = np.unique(_records(self, name), return_index=True)[1]
            rows.sort()
        if name := self.answers.get("counts"):
            rows = np.repeat(rows, _counts(self, name)[rows])
        return rows


def open_answered(
    table: TableLike | Table,
    answers: Mapping[str, Any] | None = None,
    *,
    stored: Mapping[str, Any] | None = None,
    verbatim: bool = False,
) -> AnsweredTable:
    """Open a file or frame, and give its cells the meaning that the answers say.

    `stored` are a saved model's answers. They give way to `answers`, and are passed over where
    this table lacks their column. Opening the result again applies nothing twice.

    >>> frame = pd.DataFrame({"temp": [37.0, 104.0, 999.0]})
    >>> answers = {"missing": "temp=999", "convert": "temp=(x-32)/1.8 if x>60"}
    >>> open_answered(frame, answers).column("temp").cells.tolist()
    [37.0, 40.0, nan]
    """
    given = checked_answers(getattr(table, "answers", {}), answers or {})
    base = table.original if isinstance(table, AnsweredTable) else open_table(table, verbatim)
    own = merge_options(asdict(base.options.marks), given)
    options = replace(base.options, **{key: own[key] for key in _MARKS if key in own})
    kept = checked_answers(stored or {})
    options = options.with_marks(Marks(**{key: kept[key] for key in _MARKS if key in kept}))
    result = replace(base, options=options)
    kept = {key: [e for e in kept.get(key, ()) if _applies(base, key, e)] for key in _STEPS}
    given = merge_options(kept, given, asdict(options.marks))
    for key in ("counts", "join_rows"):
        if key in given:
            (given[key],) = base.require([str(given[key])])
    if "accept" in given and stored is None:
        given["accept"] = base.require(given["accept"])
    decisions = _said_of_marks(base, given)
    for keyword, step in _STEPS.items():
        rules: dict[str, list[str]] = {}
        for entry in given.get(keyword, ()):
            name, rule = _split(base, keyword, entry)
            rules.setdefault(name, []).append(rule)
        for name in rules:
            cells, said = step(result, name, rules[name])
            result = _with_column(result, name, cells)
            decisions += said
    if name := given.get("join_rows", ""):
        result = _joined(result, name)
        said_of_rows = Note(
            "Rows with the same {name!r} were joined, keeping each column's first value.", name=name
        )
        decisions.append(said_of_rows)
    if name := given.get("counts", ""):
        decisions.append(Note("Each row stands for as many patients as {name!r} says.", name=name))
    if result.sheet is not base.sheet and base.sheet.written is None:
        result = replace(result, sheet=replace(result.sheet, written=base.sheet.cells))
    parts = {each.name: getattr(result, each.name) for each in fields(Table)}
    return AnsweredTable(**parts, original=base, answers=given, decisions=tuple(decisions))


def _said_of_marks(table: Table, answers: Mapping[str, Any]) -> list[str]:
    said: list[str] = []
    marks: dict[str, list[str]] = {}
    for entry in answers.get("missing", ()):
        name, mark = _column_and_rule(table, entry) or ("", entry)
        marks.setdefault(mark, []).append(name)
    for mark, names in marks.items():
        said.append(
            Note("In {name}, {mark!r} was read as missing.", name=listing(names, 30), mark=mark)
            if all(names)
            else Note("In every column, {mark!r} was read as missing.", mark=mark)
        )
    if kept := answers.get("not_missing"):
        said.append(Note("These marks were kept as values: {marks}.", marks=listing(kept, 30)))
    if names := answers.get("accept", []):
        said.append(Note("Confirmed as right as recorded: {names}.", names=listing(names, 30)))
    return said


def _column_and_rule(table: Table, entry: str) -> tuple[str, str] | None:
    """A column's name may itself hold an equals sign."""
    for sign in re.finditer("=", entry):
        if name := table.find(entry[: sign.start()].strip()):
            return name, entry[sign.end() :].strip()
    return None


def _applies(table: Table, keyword: str, entry: str) -> bool:
    found = _column_and_rule(table, f"{entry}=" if keyword == "numeric" else entry)
    condition = found[1].partition(" if ")[2] if found and keyword == "fill" else ""
    return bool(found and (not condition or _column_and_rule(table, condition)))


def _split(table: Table, keyword: str, entry: str) -> tuple[str, str]:
    if keyword == "numeric":
        return table.require([entry])[0], ""
    if found := _column_and_rule(table, entry):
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
        said.append(
            Note(
                "In {name!r}, values outside {low:g} to {high:g} ({count} in all) were read as "
                "missing.",
                name=name,
                low=low,
                high=high,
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
            firsts = cells.mask(blank).groupby(_records(table, key)).transform("first")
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


def _records(table: Table, name: str) -> np.ndarray:
    """Each row's record. A row with no identifier is a record of its own."""
    codes = level_codes(table.column(name, "text").cells)[0]
    return np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)


def _joined(table: Table, key: str) -> Table:
    """Every row of a record holds the record's first value in each column."""
    cells = table.sheet.cells.copy()
    for name in table.names:
        with suppress(DataError):  # a column that cannot be typed says so if it is used
            cells[name] = cells[name].mask(table.column(name, "text").cells.isna())
    cells = cells.groupby(_records(table, key)).transform("first")
    return replace(table, sheet=replace(table.sheet, cells=cells))


def _counts(table: Table, name: str) -> np.ndarray:
    cells = table.column(name, "numeric").cells.astype(float)
    wrong = ~((cells >= 0) & (cells % 1 == 0))
    if wrong.any():
        raise DataError(
            "Column {name!r} is given as `counts`, but row {row} does not hold a whole number of "
            "patients. Correct that cell.",
            name=name,
            row=wrong.idxmax(),
        )
    if cells.sum() > MOST_COUNTED:
        raise DataError(
            "The counts in {name!r} add up to more than the limit of {limit:,} patients.",
            name=name,
            limit=MOST_COUNTED,
        )
    return cells.to_numpy(dtype=np.intp)

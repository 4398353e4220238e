"""Type one column: numbers, dates or labels, or a refusal that says how to settle it."""

import datetime
import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, DataError, first_few
from diagnostat.messages import Note
from diagnostat.tables.files.sheet import Sheet
from diagnostat.tables.roles.rare import FEWEST_PATIENTS, may_be_personal
from diagnostat.tables.source import TableFile, stop_to_ask
from diagnostat.tables.typing.cells import (
    DATE,
    MISSING_MARKS,
    are_plain,
    is_export_mark,
    is_genotype,
    label_key,
    level_name,
    narrow,
    tidy,
    to_number,
)
from diagnostat.tables.typing.distinct import Column, Distinct
from diagnostat.tables.typing.numbers import FEW, leave_out, read_numbers
from diagnostat.tables.typing.variables import as_floats

_STORED_NUMBERS = ("floating", "integer", "mixed-integer-float")
_CODE = re.compile(r"0\d+|\d{16,}")
_PADDED = re.compile(r"0\d{2,}")
_DURATION = re.compile(r"(-?)(\d+):([0-5]\d):([0-5]\d)")
_SAMPLE = 1000
_LARGEST = 1e100  # beyond this, or below its reciprocal, a variance overflows or vanishes


def type_column(
    name: str,
    cells: pd.Series,
    sheet: Sheet,
    options: TableFile,
    kind: str | None = None,
    levels: Collection[str] = (),
) -> Column:
    """Type cells as they look, or as `kind` demands: "numeric", "categorical" or "text".

    The marks in `options` are this column's own, without its name. An export's mark for a blank
    stays a label if it is among the `levels` that a model knows.
    """
    added, removed = (
        {tidy(str(mark)) for mark in marks} for marks in (options.missing, options.not_missing)
    )
    if not added and kind != "numeric" and _are_plain_labels(cells):
        return Column(cells)
    if cells.dtype.kind in "iuf" or pd.api.types.infer_dtype(cells) in _STORED_NUMBERS:
        return Column(_usable(name, _without(cells, added), new_rows=kind is not None))
    if cells.dtype.kind == "m":
        return _hours(name, _without(cells / pd.Timedelta(hours=1), added))
    if cells.dtype.kind == "M":
        if kind == "numeric":
            raise DataError(
                "Column {name!r} must hold numbers, but it holds dates. Correct it.", name=name
            )
        return Column(cells, is_date=True)
    distinct = Distinct(name, cells, removed | (set(levels) - set(MISSING_MARKS)), added)
    if isinstance(cells.dtype, pd.CategoricalDtype) and kind != "numeric":
        return _declared(distinct)
    if kind == "text":
        return Column(distinct.expand(distinct.texts, "str"))
    if kind != "categorical" and (hours := _durations(distinct, kind == "numeric")):
        return _hours(name, distinct.expand(hours, float))
    if kind is None and distinct.share([bool(DATE.fullmatch(t)) for t in distinct.plain]) > 0.5:
        stored = distinct.values
        if all(isinstance(v, datetime.date) and not getattr(v, "tzinfo", None) for v in stored):
            return Column(distinct.expand(stored, "datetime64[us]"), is_date=True)
        return Column(distinct.expand(distinct.texts, "str"), is_date=True)
    if kind is None and _are_codes(distinct):
        return Column(distinct.expand(distinct.plain, "str"))
    if kind == "categorical":
        return _labels(distinct, _numbers_as_labels(distinct, sheet, options))
    numbers = read_numbers(distinct, sheet, options, removed, kind == "numeric")
    return numbers or _labels(distinct, distinct.texts)


def _are_plain_labels(cells: pd.Series) -> bool:
    """Whether typing would leave this text as it is, which most columns of text are."""
    if not (isinstance(cells.dtype, pd.StringDtype) and cells.dtype == "str"):
        return False
    if len(cells.array[:_SAMPLE].unique()) > 0.9 * _SAMPLE:  # names or identifiers
        return are_plain(cells.dropna().to_numpy(dtype=object).tolist())
    return stay_as_written(frozenset(cells.array.unique().dropna().to_numpy(object).tolist()))


def stay_as_written(labels: frozenset[str]) -> bool:
    """Whether no label is untidy, a mark, a number, or another's second spelling."""
    if not (labels and are_plain(list(labels))):
        return False
    keys = set(map(label_key, labels))
    is_marked = not set(MISSING_MARKS).isdisjoint(map(narrow, labels))
    is_marked = is_marked or any(map(is_export_mark, labels))
    return len(keys) == len(labels) and not keys <= {"true", "false"} and not is_marked


def are_usable(values: np.ndarray) -> np.ndarray:
    """For each column of numbers, whether its size allows arithmetic. Blanks do not count."""
    highest, lowest = np.fmax.reduce(values, initial=0), np.fmin.reduce(values, initial=0)
    largest = np.fmax(highest, -lowest).astype(float)
    return (largest == 0) | ((largest > 1 / _LARGEST) & (largest < _LARGEST))


def _without(cells: pd.Series, marks: set[str]) -> pd.Series:
    if cells.dtype.kind not in "iuf":  # a workbook's cells, all stored as floats
        cells = pd.to_numeric(cells)
        if np.all((cells.abs() < 2**53) & (cells == cells.round())):
            cells = cells.astype(int)
    if not marks:
        return cells
    codes = pd.to_numeric(list(marks), errors="coerce")
    single = [float(np.float32(code)) for code in codes if abs(code) < 2**24]  # 99.9 as a float
    return cells.mask(cells.isin([*codes, *single]))


def _usable(name: str, cells: pd.Series, new_rows: bool) -> pd.Series:
    if cells.dtype.kind != "f" or are_usable(values := as_floats(cells)):
        return cells
    if (huge := abs(values) >= _LARGEST).any():
        message = Note(
            "Column {name!r} has {value:g} in row {row}, which is too large to compute with. "
            "Correct that cell, or change the column's unit.",
            name=name,
            value=values[huge][0],
            row=cells.index[huge.argmax()],
        )
        marks = [f"{name}={value}" for value in np.unique(values[huge])]
        blank = Choice(Note("They are missing values"), {"missing": marks})
        stop_to_ask(
            "out_of_scale", [name], message, [blank] * (len(marks) <= FEW) + [leave_out(name)]
        )
    if new_rows:  # one patient's value may well be next to nothing
        return cells
    message = Note(
        "The values of {name!r} are all below 1e-100, which is too small to compute with. Change "
        "the column's unit.",
        name=name,
    )
    stop_to_ask("out_of_scale", [name], message, [leave_out(name)])


def _durations(distinct: Distinct, demanded: bool) -> list[float]:
    """Cells like 26:30:00 in hours, unless all could be times of day."""
    if not all(map(_DURATION.fullmatch, distinct.plain)):
        return []
    parts = [_DURATION.findall(text)[0] for text in distinct.plain]
    hours = [int(f"{sign}1") * (int(h) + int(m) / 60 + int(s) / 3600) for sign, h, m, s in parts]
    stored = any(isinstance(value, datetime.timedelta) for value in distinct.values)
    return hours if stored or demanded or any(not 0 <= each <= 24 for each in hours) else []


def _hours(name: str, cells: pd.Series) -> Column:
    return Column(cells, (Note("The durations in {name!r} were read in hours.", name=name),))


def _are_codes(distinct: Distinct) -> bool:
    """Whether digits name things: too long to be exact, or padded with 0s that matter."""
    coded = [text for text in distinct.plain if _CODE.fullmatch(text)]
    if not (coded and all(map(str.isalnum, distinct.plain))):
        return False
    if max(map(len, coded)) > 4 or distinct.counts.max() == 1:
        return True
    padded = [bool(_PADDED.fullmatch(text)) for text in distinct.plain]
    clash = len({text.lstrip("0") for text in distinct.plain}) < len(set(distinct.plain))
    return clash and distinct.share(padded) > 0.1  # 042 beside 0042, and no stray 045 among ages


def _numbers_as_labels(distinct: Distinct, sheet: Sheet, options: TableFile) -> list[str]:
    """Make 1, 01 and 1.0 one level, as they are among numbers. Codes like 042 stay as written."""
    decimal = options.decimal or ("," if sheet.decimals == {","} else ".")
    number = re.compile(rf"(?!{_PADDED.pattern}$)-?[0-9]{{1,15}}(?:[{decimal}][0-9]+)?")
    return [
        level_name(to_number(plain, decimal)) if number.fullmatch(plain) else text
        for text, plain in zip(distinct.texts, distinct.plain, strict=True)
    ]


def _labels(distinct: Distinct, texts: list[str]) -> Column:
    """Each label in its commonest spelling."""
    if len(texts) > max(100, distinct.counts.sum() / 2):  # identifiers or prose, not labels
        return Column(distinct.expand(texts, "str"))
    exact = any(map(is_genotype, texts))
    keys = [text if exact or _PADDED.fullmatch(text) else label_key(text) for text in texts]
    if keys and set(keys) <= {"true", "false"}:
        cells = distinct.expand([key == "true" for key in keys], "boolean")
        return Column(cells if cells.hasnans else cells.astype(bool))
    spellings: dict[str, Counter[str]] = {}
    for key, text, count in zip(keys, texts, distinct.counts.tolist(), strict=True):
        spellings.setdefault(key, Counter())[text] += count
    usual = {key: max(sorted(seen), key=seen.__getitem__) for key, seen in spellings.items()}
    merged = [
        Note("{text!r} as {usual!r}", text=text, usual=usual[key])
        for key, seen in spellings.items()
        for text in seen
        if text != usual[key] and (seen.total() >= FEWEST_PATIENTS or not may_be_personal(text))
    ]
    note = Note(
        "Spellings were merged in {name!r}: {merged}.",
        name=distinct.name,
        merged=first_few(merged, 5),
    )
    return Column(distinct.expand([usual[key] for key in keys], "str"), (note,) if merged else ())


def _declared(distinct: Distinct) -> Column:
    """A frame's own categories, tidied, in their own order."""
    column = _labels(distinct, distinct.texts)
    cells = column.cells.map(level_name, na_action="ignore")
    order = cells.groupby(distinct.cells.cat.codes.to_numpy()).first().dropna().unique()
    return Column(
        cells.astype(pd.CategoricalDtype(order, distinct.cells.cat.ordered)), column.notes
    )

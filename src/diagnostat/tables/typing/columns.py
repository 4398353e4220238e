"""Type one column: numbers, dates or labels, or a refusal that says how to settle it."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, first_few, listing
from diagnostat.messages import Note
from diagnostat.tables.files.sheet import Sheet
from diagnostat.tables.source import TableFile
from diagnostat.tables.typing.cells import (
    DATE,
    MEASUREMENT_MARKS,
    MISSING_MARKS,
    decimal_marks,
    is_genotype,
    label_key,
    level_name,
    may_be_list,
    narrow,
    tidy,
    to_number,
)

FEW = 10  # no more distinct numbers than this may be codes or grades
# A number with a bound before it, or a unit or a laboratory's arrow after it.
_QUANTITY = re.compile(
    r"(?P<bound>[<>]=?|[≤≥])?\s*(?P<number>[+-]?[.,]?\d(?:[\d.,' ]*\d)?(?:[eE][+-]?\d+)?)"
    r"\s*(?P<unit>[^\d\s.,/:~↑↓-].*?)?\s*[↑↓]*"
)
_STORED_NUMBERS = ("floating", "integer", "mixed-integer-float")
_CODE = re.compile(r"0\d+|\d{16,}")


@dataclass(frozen=True)
class Column:
    """Typed cells. Their index numbers rows as the user sees them."""

    cells: pd.Series
    notes: tuple[str, ...] = ()  # may quote labels, so they are shown only for columns in use
    unit: str = ""  # what followed every number, such as "%"
    is_date: bool = False


def type_column(
    name: str, cells: pd.Series, sheet: Sheet, options: TableFile, kind: str | None = None
) -> Column:
    """Type cells as they look, or as `kind` demands: "numeric", "categorical" or "text"."""
    added, removed = (
        {tidy(str(mark)).removeprefix(f"{name}=") for mark in marks}
        for marks in (options.missing, options.not_missing)
    )
    if cells.dtype.kind in "iuf" or pd.api.types.infer_dtype(cells) in _STORED_NUMBERS:
        return Column(_finite(name, _without(cells, added)))
    if cells.dtype.kind in "mM":
        if kind == "numeric":
            raise DataError(f"Column {name!r} must hold numbers, but it holds dates. Correct it.")
        return Column(cells, is_date=True)
    distinct = _Distinct(name, cells, set(MISSING_MARKS) - removed, added)
    if isinstance(cells.dtype, pd.CategoricalDtype) and kind != "numeric":
        return _declared(distinct)
    if kind == "text":
        return Column(distinct.expand(distinct.texts, "str"))
    if kind is None and distinct.share([bool(DATE.fullmatch(t)) for t in distinct.plain]) > 0.5:
        stored = distinct.values
        if all(isinstance(v, datetime.date) and not getattr(v, "tzinfo", None) for v in stored):
            return Column(distinct.expand(stored, "datetime64[us]"), is_date=True)
        return Column(distinct.expand(distinct.texts, "str"), is_date=True)
    if kind is None and _are_codes(distinct):
        return Column(distinct.expand(distinct.plain, "str"))
    if kind == "categorical":
        return _labels(distinct, _numbers_as_labels(distinct, sheet, options))
    return _numbers(distinct, sheet, options, removed, kind == "numeric") or _labels(
        distinct, distinct.texts
    )


class _Distinct:
    """A column's distinct cells, less the missing ones, so that each is looked at once."""

    def __init__(self, name: str, cells: pd.Series, marks: set[str], added: set[str]) -> None:
        try:
            codes, values = pd.factorize(cells)
        except TypeError:  # lists, as Parquet and frames can hold
            codes, values = pd.factorize(cells.map(str, na_action="ignore"))
        found = values.tolist()
        texts = [tidy(level_name(value)) for value in found]
        keys = set(map(label_key, added))
        kept = [
            n
            for n, text in enumerate(texts)
            if narrow(text) not in marks and not (keys and label_key(text) in keys)
        ]
        renumbered = np.full(len(texts) + 1, -1)
        renumbered[kept] = range(len(kept))
        self.name, self.cells, self.codes = name, cells, renumbered[codes]
        self._all_kept = len(kept) == len(found)
        self.values = [found[n] for n in kept]
        self.texts = [texts[n] for n in kept]
        self.plain = list(map(narrow, self.texts))
        self.counts = np.bincount(self.codes + 1, minlength=len(kept) + 1)[1:]

    def share(self, chosen: Sequence[bool] | np.ndarray) -> float:
        return self.counts[np.asarray(chosen, dtype=bool)].sum() / max(self.counts.sum(), 1)

    def expand(self, values: Sequence[object] | np.ndarray, dtype: object) -> pd.Series:
        if dtype == "str" == self.cells.dtype and self._all_kept and values == self.values:
            return self.cells
        taken = pd.Series(values, dtype=dtype).array.take(self.codes, allow_fill=True)
        return pd.Series(taken, index=self.cells.index)

    def quote(self, position: int) -> str:
        row = self.cells.index[np.argmax(self.codes == position)]
        return f"{self.texts[position][:40]!r} in row {row}"


def _without(cells: pd.Series, marks: set[str]) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(cells):  # a workbook's cells, all stored as floats
        cells = pd.to_numeric(cells)
        if np.all((cells.abs() < 2**53) & (cells == cells.round())):
            cells = cells.astype(int)
    codes = list(pd.to_numeric(list(marks), errors="coerce")) if marks else []
    return cells.mask(cells.isin(codes)) if codes else cells


def _finite(name: str, cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "f":
        infinite = np.isinf(cells.to_numpy(dtype=float, na_value=np.nan))
        if infinite.any():
            raise DataError(
                f"Column {name!r} is infinite in row {cells.index[infinite.argmax()]}. Correct "
                "that cell, or give --missing inf."
            )
    return cells


def _are_codes(distinct: _Distinct) -> bool:
    """Whether digits name things: too long to be exact, or padded with 0s and long or unique."""
    coded = [text for text in distinct.plain if _CODE.fullmatch(text)]
    return (
        bool(coded)
        and all(map(str.isalnum, distinct.plain))
        and (max(map(len, coded)) > 4 or distinct.counts.max() == 1)
    )


def _numbers(
    distinct: _Distinct, sheet: Sheet, options: TableFile, kept: set[str], demanded: bool
) -> Column | None:
    """The column as numbers, or None if it holds labels."""
    name, notes = distinct.name, []
    stored = np.array([_is_stored_number(value) for value in distinct.values], dtype=bool)
    parts = [_QUANTITY.fullmatch(text) for text in distinct.plain]
    digits = [
        "" if is_stored else part["number"] if part else text
        for part, text, is_stored in zip(parts, distinct.plain, stored, strict=True)
    ]
    marks = list(map(decimal_marks, digits))
    bounds = np.array([(part and part["bound"]) or "" for part in parts], dtype=object)
    units = np.array([(part and part["unit"]) or "" for part in parts], dtype=object)
    quantity = stored | np.array(marks, dtype=bool)
    bare = quantity & (bounds == "") & (units == "")
    # Prose that starts with a number, such as an address, has a new "unit" in every cell.
    exact = bare if len(set(units)) > FEW else quantity & (bounds == "")
    measured = exact.sum() > FEW and quantity.mean() > 0.5
    mostly = bare.any() and distinct.share(quantity & (units == "")) >= 0.5
    if marks and not (demanded or measured or mostly):
        return None

    decimal = _decimal_mark(distinct, digits, marks, sheet, options)
    values = np.array([to_number(text, decimal) for text in digits])
    values[stored] = [float(distinct.values[n]) for n in np.flatnonzero(stored)]
    unit = ""
    if quantity.any() and len(set(units[quantity])) == 1 and (unit := units[quantity][0]):
        notes.append(
            Note(
                "The unit {unit!r} was taken off the numbers in {name!r}.",
                unit=str(unit),
                name=name,
            )
        )
    readable = np.isfinite(values) & (units == unit)
    censored = readable & (bounds != "")
    if censored.any() and options.censored:
        if options.censored == "half":
            values[censored & np.isin(bounds, ("<", "<=", "≤"))] /= 2
        if options.censored == "missing":
            values[censored] = np.nan
        count = distinct.counts[censored].sum()
        rules = {
            "limit": Note("their limit"),
            "half": Note("half their limit (the limit, for >)"),
            "missing": Note("missing"),
        }
        notes.append(
            Note(
                "In {name!r}, cells beyond a limit of detection ({count} in all) were read as "
                "{rule}.",
                name=name,
                count=count,
                rule=rules[options.censored],
            )
        )
    elif censored.any():
        raise DataError(
            f"Column {name!r} holds numbers, but has {distinct.quote(int(censored.argmax()))}. Say "
            "how to read such cells with --censored limit, half or missing, or name the column in "
            "--categorical or --exclude."
        )
    # Among grades such as 1 and 2, a dash may well mean zero.
    if measured or demanded or np.any(values[readable] % 1):
        blank = np.isin([t.casefold() for t in distinct.plain], list(set(MEASUREMENT_MARKS) - kept))
        if blank.any():
            found = listing(np.array(distinct.texts)[blank])
            notes.append(Note("In {name!r}, {found} was read as missing.", name=name, found=found))
            readable |= blank
    if not readable.all():
        stray = int(readable.argmin())
        verb = "must hold" if demanded else "holds"
        raise DataError(
            f"Column {name!r} {verb} numbers, but has {distinct.quote(stray)}. Correct that cell "
            "or list it in --missing"
            + ("." if demanded else ", or name the column in --categorical or --exclude.")
        )
    cells = distinct.expand(values, float)
    whole = len(values) and all(re.fullmatch(r"-?\d{1,15}", text) for text in distinct.plain)
    return Column(cells.astype(int) if whole and cells.notna().all() else cells, tuple(notes), unit)


def _is_stored_number(value: object) -> bool:
    return not isinstance(value, str | bool) and isinstance(value, Real | Decimal)


def _decimal_mark(
    distinct: _Distinct, digits: list[str], marks: list[str], sheet: Sheet, options: TableFile
) -> str:
    """The column's own evidence decides, then the option, then the other columns."""
    own = Counter(mark for mark in marks if len(mark) == 1)
    if own["."] > own[","]:
        return "."
    if own:
        commas = [text for text, mark in zip(digits, marks, strict=True) if mark == ","]
        if options.decimal == "," or not (options.decimal or _may_be_lists(commas, sheet)):
            return ","
        raise DataError(
            f"Column {distinct.name!r} has {distinct.quote(marks.index(','))}, but the table does "
            "not otherwise keep to decimal commas. Give --decimal , if that is a number, or name "
            "the column in --categorical or --exclude."
        )
    unsure = [n for n, text in enumerate(digits) if marks[n] and ("." in text or "," in text)]
    if options.decimal or not unsure:
        return options.decimal or "."
    points_only = not any("," in digits[n] for n in unsure)
    # 1.015 is a plain number, unless something shows that this table may mean 1015 by it.
    if points_only and sheet.separator != ";" and sheet.decimals != {","}:
        return "."
    if len(sheet.decimals) == 1 and not (points_only and sheet.separator == ","):
        return next(iter(sheet.decimals))
    raise DataError(
        f"Column {distinct.name!r} has {distinct.quote(unsure[0])}, whose mark could separate "
        "decimals or thousands. Give the decimal mark with --decimal . or --decimal ,"
    )


def _may_be_lists(commas: list[str], sheet: Sheet) -> bool:
    """Whether cells like 1,2 could be ticked boxes. Cells like 0,5 and 137,95 could not."""
    if any(re.match(r"-|0,|[\d. ]{3}|\d+,0", text) for text in commas):
        return False
    if all(map(may_be_list, commas)):
        return sheet.decimals != {","} and (bool(sheet.decimals) or sheet.separator != ";")
    return "." in sheet.decimals and sheet.separator != ";"


def _numbers_as_labels(distinct: _Distinct, sheet: Sheet, options: TableFile) -> list[str]:
    """Make 1, 01 and 1.0 one level, as they are in a column that holds only numbers."""
    decimal = options.decimal or ("," if sheet.decimals == {","} else ".")
    number = re.compile(rf"-?[0-9]{{1,15}}(?:[{decimal}][0-9]+)?")
    return [
        level_name(to_number(plain, decimal)) if number.fullmatch(plain) else text
        for text, plain in zip(distinct.texts, distinct.plain, strict=True)
    ]


def _labels(distinct: _Distinct, texts: list[str]) -> Column:
    """Each label in its commonest spelling."""
    if len(texts) > max(100, distinct.counts.sum() / 2):  # identifiers or prose, not labels
        return Column(distinct.expand(texts, "str"))
    keys = texts if any(map(is_genotype, texts)) else list(map(label_key, texts))
    if keys and set(keys) <= {"true", "false"}:
        cells = distinct.expand([key == "true" for key in keys], "boolean")
        return Column(cells if cells.hasnans else cells.astype(bool))
    spellings: dict[str, Counter[str]] = {}
    for key, text, count in zip(keys, texts, distinct.counts.tolist(), strict=True):
        spellings.setdefault(key, Counter())[text] += count
    usual = {key: max(sorted(seen), key=seen.__getitem__) for key, seen in spellings.items()}
    merged = [
        f"{text!r} as {usual[key]!r}"
        for key, seen in spellings.items()
        for text in seen
        if text != usual[key]
    ]
    note = Note(
        "Spellings were merged in {name!r}: {merged}.",
        name=distinct.name,
        merged=first_few(merged, 5),
    )
    return Column(distinct.expand([usual[key] for key in keys], "str"), (note,) if merged else ())


def _declared(distinct: _Distinct) -> Column:
    """A frame's own categories, tidied, in their own order."""
    column = _labels(distinct, distinct.texts)
    cells = column.cells.map(level_name, na_action="ignore")
    order = cells.groupby(distinct.cells.cat.codes.to_numpy()).first().dropna().unique()
    return Column(
        cells.astype(pd.CategoricalDtype(order, distinct.cells.cat.ordered)), column.notes
    )

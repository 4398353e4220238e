"""Work an expression out for every row. report/assets/expressions.js does the same for one."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.tables.expressions import dates
from diagnostat.tables.expressions.bands import bands_of
from diagnostat.tables.expressions.describing import described
from diagnostat.tables.expressions.noise import as_on_paper
from diagnostat.tables.expressions.operands import (
    TRUTHS,
    Operand,
    labelled,
    read_labels,
    read_numbers,
    read_operand,
    same_labels,
    value_labels,
)
from diagnostat.tables.expressions.tree import (
    ColumnName,
    Constant,
    Expression,
    Operation,
    columns_in,
)
from diagnostat.tables.quoted import rows_with
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.cells import label_key

TIE = 1e-10  # so that a BMI which is 24 on paper is not 23.999999999999996
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ARITHMETIC: dict[str, Callable[..., np.ndarray]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power,
    "negative": np.negative, "ln": np.log, "log10": np.log10, "log2": np.log2, "exp": np.exp,
    "sqrt": np.sqrt, "abs": np.abs,
    "floor": lambda x: np.floor(x + TIE * np.minimum(abs(x), 1e3)),
    "round": lambda x, places=0.0: np.sign(x) * _half_up(abs(x) * 10.0**places) / 10.0**places,
}  # fmt: skip


class Evaluated(NamedTuple):
    result: Operand
    divided_by_zero: np.ndarray  # the rows that are blank for that reason
    undefined: np.ndarray  # and those blank for another, such as the logarithm of 0
    unmatched: list[tuple[str, str]]  # a column, and a label that no row of it has


def evaluate(expression: Expression, table: Table, *, as_condition: bool = False) -> Evaluated:
    """
    >>> from diagnostat.tables.expressions.parsing import parse
    >>> from diagnostat.tables.reading import open_table
    >>> table = open_table(pd.DataFrame({"a": [6, 3], "b": [2, 0]}))
    >>> evaluate(parse("[a] / [b]"), table).result.values.tolist()
    [3.0, nan]
    """

    def by(work: _Evaluator) -> Operand:
        with np.errstate(all="ignore"):
            if as_condition:
                return Operand("truth", work.truth(expression))
            return work.value(expression)

    result = by(work := _Evaluator(table, 0))
    if work.ambiguous and not np.array_equal(result.values, by(_Evaluator(table, -1)).values, True):
        raise DataError(
            "The dates in {name!r} may be day first or month first. Write them like 2021-07-01.",
            name=work.ambiguous[0],
        )
    if result.type == "number":
        result = replace(result, values=as_on_paper(result.values))
    by_zero = work.divided_by_zero & result.blank
    return Evaluated(result, by_zero, work.undefined & result.blank & ~by_zero, work.unmatched)


def _half_up(size: np.ndarray) -> np.ndarray:
    return np.floor(size + 0.5 + TIE * np.minimum(size, 1e3))


def _gap(left: np.ndarray, right: np.ndarray | float) -> np.ndarray:
    """The difference, or 0 if it is only rounding error. Whole numbers have none."""
    gap = left - right
    is_error = (abs(gap) <= TIE * np.maximum(np.abs(left), np.abs(right))) & (abs(gap) < 0.5)
    return np.where(is_error, 0.0, gap)


def _truth(holds: np.ndarray, blank: np.ndarray) -> np.ndarray:
    return np.where(blank, np.nan, holds)


def _either(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Yes if either is, whatever the other; else blank if either is."""
    return np.where((left == 1) | (right == 1), 1.0, left + right)


class _Evaluator:
    def __init__(self, table: Table, reading: int) -> None:
        self.table, self.reading, self.size = table, reading, len(table)
        self.divided_by_zero, self.undefined = np.zeros((2, self.size), dtype=bool)
        self.unmatched: list[tuple[str, str]] = []
        self.ambiguous: list[str] = []  # columns of dates with two readings
        self._known: dict[Expression, Operand] = {}
        self._numbers = cache(partial(read_numbers, table))
        self._labels = cache(partial(read_labels, table))

    def value(self, node: Expression) -> Operand:
        if node not in self._known:
            if isinstance(node, Operation):
                self._known[node] = self._operation(node)
            elif isinstance(node, Constant):
                self._known[node] = self._constant(node)
            else:
                self._known[node] = found = read_operand(self.table, node.name, self.reading)
                if found.type == "date":
                    self.days(node)
        return self._known[node]

    def number(self, node: Expression) -> np.ndarray:
        if isinstance(node, ColumnName):
            try:
                return self._numbers(node.name)
            except DataError:
                if self.value(node).type != "truth":
                    raise
        found = self.value(node)
        if found.type in ("date", "text") and not found.blank.all():
            raise DataError("{value} is not a number.", value=described(node))
        return found.values

    def truth(self, node: Expression) -> np.ndarray:
        found = self.value(node)
        is_coded = found.type == "number" and np.isin(found.values[~found.blank], (0, 1)).all()
        if not (found.type == "truth" or is_coded or found.blank.all()):
            raise DataError(
                "{value} is not yes or no. Compare it with something, as in age>=18.",
                value=described(node),
            )
        return found.values

    def days(self, node: Expression) -> np.ndarray:
        if isinstance(node, ColumnName):
            cells = self.table.column(node.name, "text").cells
            counted = pd.to_numeric(cells, errors="coerce") if cells.dtype == "str" else cells
            is_counted = counted.count() == cells.count()  # a spreadsheet's days, stored as text
            readings = dates.read_days(counted if is_counted else cells, node.name)
            self.ambiguous += [node.name] * (len(readings) > 1)
            return readings[self.reading]
        if isinstance(node, Constant):
            return np.full(self.size, self._period(node)[0])
        found = self.value(node)
        if found.type == "date":
            return found.values
        if not columns_in(node):  # such as 03/04/2020, which reads as two divisions
            text = described(node).replace(" ", "")
            raise DataError("{text!r} is not a date. Write it like 2021-07-01.", text=text)
        cells = pd.Series(found.texts if found.type == "text" else found.values)
        return dates.read_days(cells.set_axis(self.table.sheet.cells.index), described(node))[0]

    def _period(self, node: Constant) -> tuple[float, float]:
        if not (found := dates.period(node.text)):
            raise DataError("{text!r} is not a date. Write it like 2021-07-01.", text=node.text)
        return found

    def _constant(self, node: Constant) -> Operand:
        if node.is_date:
            return Operand("date", self.days(node))
        if node.number is not None or not node.text:
            return Operand("number", np.full(self.size, node.number if node.text else np.nan))
        return Operand("text", np.zeros(self.size), (node.text,))

    def _is_date(self, *nodes: Expression) -> bool:
        return any(self.value(node).type == "date" for node in nodes)

    def _operation(self, node: Operation) -> Operand:
        sign, parts = node.sign, node.parts
        if sign in ("+", "-") and self._is_date(*parts):
            return self._date_arithmetic(node)
        if sign in _ARITHMETIC:
            return Operand("number", self._arithmetic(sign, [*map(self.number, parts)]))
        match sign:
            case "days":
                return Operand("number", self.days(parts[1]) - self.days(parts[0]))
            case "months" | "years":
                start, end = map(self.days, parts)
                return Operand("number", dates.calendar_spans(start, end, 12 ** (sign == "years")))
            case "year":
                return Operand("number", dates.year_of(self.days(parts[0])))
            case "first" | "min" | "max" | "if":
                return self._chosen(node)
            case "cut":
                bands, values = bands_of(node), self.number(parts[0])
                places = np.sum([_gap(values, cut) >= 0 for cut in bands.cuts], axis=0)
                return Operand("text", _truth(places, np.isnan(values)), tuple(bands.names), True)
            case "join":
                first, *rest = (pd.Series(self._text(part), dtype="str") for part in parts)
                return labelled(first.str.cat(rest, sep=" / "))
            case "any":
                raise DataError("any() lifts a saved model's criteria, and must stand alone.")
        return Operand("truth", self._condition(sign, parts))

    def _text(self, node: Expression) -> np.ndarray:
        if isinstance(node, ColumnName):
            return labelled(self.table.column(node.name, "categorical").cells).texts
        return self.value(node).texts

    def _arithmetic(self, sign: str, given: list[np.ndarray]) -> np.ndarray:
        found, blank = _ARITHMETIC[sign](*given), np.isnan(given).any(axis=0)
        if sign in ("+", "-"):  # 0.3 - 0.1 - 0.2 is a zero, and no tiny divisor
            found = np.where(_gap(given[0], given[1] * (1 if sign == "-" else -1)) == 0, 0.0, found)
        failed = ~np.isfinite(found) & ~blank
        self.divided_by_zero |= failed & (sign == "/") & (given[-1] == 0)
        self.undefined |= failed
        return np.where(failed | blank, np.nan, found)

    def _date_arithmetic(self, node: Operation) -> Operand:
        """A date less a date is in days, and a date plus days is a date."""
        left, right = node.parts
        is_digits = isinstance(left, Constant) and len(left.text) == 8
        if node.sign == "-" and self._is_date(right) and (is_digits or self._may_be_date(left)):
            return Operand("number", self.days(left) - self.days(right))
        if self._is_date(right):
            if node.sign == "-":
                raise DataError("A date cannot be taken from a number. Use year() or years().")
            left, right = right, left
        shift = self.number(right)
        if node.sign == "-" and np.isnan(shift).all():
            return Operand("number", shift)
        if np.any(abs(shift) >= dates.SURELY_DAYS):
            raise DataError("For the time between two dates, write days(start, end).")
        return Operand("date", self.days(left) + (shift if node.sign == "+" else -shift))

    def _may_be_date(self, node: Expression) -> bool:
        return self._is_date(node) or bool(self.value(node).blank.all())

    def _chosen(self, node: Operation) -> Operand:
        parts = node.parts[1:] if node.sign == "if" else node.parts
        kind, options = self._alike(parts)
        if node.sign == "if":
            holds = self.truth(node.parts[0])
            found = np.where(np.isnan(holds), np.nan, np.where(holds == 1, *options))
        elif node.sign == "first":
            found = reduce(lambda one, other: np.where(np.isnan(one), other, one), options)
        elif kind.type == "text":
            raise DataError("{function}() takes numbers or dates.", function=node.sign)
        else:  # a blank is passed over, but min(creatinine, 1) of no creatinine is not 1
            own = [
                x for part, x in zip(parts, options, strict=True) if not isinstance(part, Constant)
            ]
            found = (np.fmin if node.sign == "min" else np.fmax).reduce(options)
            found = np.where(np.isnan(own or options).all(axis=0), np.nan, found)
        return Operand(kind.type, found, kind.labels)

    def _alike(self, parts: tuple[Expression, ...]) -> tuple[Operand, list[np.ndarray]]:
        """Their values as one type, and an operand that states it."""
        given = [self.value(part) for part in parts]
        types = {each.type for each in given if not each.blank.all()}
        none = np.empty(0)
        if "date" in types:
            pairs = zip(parts, given, strict=True)
            return Operand("date", none), [
                x.values if x.blank.all() else self.days(p) for p, x in pairs
            ]
        if types == {"truth"}:
            return Operand("truth", none), [each.values for each in given]
        if "text" not in types or "number" in types:
            return Operand("number", none), [self.number(part) for part in parts]
        joined = labelled(pd.Series(np.concatenate([self._text(part) for part in parts])))
        return joined, np.split(joined.values, len(parts))

    def _condition(self, sign: str, parts: tuple[Expression, ...]) -> np.ndarray:
        if sign == "not":
            return 1 - self.truth(parts[0])
        if sign == "or":
            return _either(*map(self.truth, parts))
        if sign == "and":
            return 1 - _either(*(1 - self.truth(part) for part in parts))
        if sign == "blank":
            return self._blank(parts[0]).astype(float)
        if sign in _ORDERS:
            gap = self._distance(*parts)
            return _truth(_ORDERS[sign](gap, 0), np.isnan(gap))
        found = reduce(_either, (self._equal(parts[0], other) for other in parts[1:]))
        return found if sign in ("=", "in") else 1 - found

    def _blank(self, node: Expression) -> np.ndarray:
        try:
            return self.value(node).blank
        except DataError:  # a column that has no one type still has its blanks
            if not isinstance(node, ColumnName):
                raise
            return self.table.column(node.name, "text").cells.isna().to_numpy()

    def _distance(self, left: Expression, right: Expression) -> np.ndarray:
        """A year or a month stands for all of it, so that "after 2020" starts in 2021."""
        if not self._is_date(left, right):
            return _gap(self.number(left), self.number(right))
        if isinstance(left, Constant) and not isinstance(right, Constant):
            return -self._distance(right, left)
        days = self.days(left)
        if isinstance(right, Constant):
            return days - np.clip(days, *self._period(right))
        return days - self.days(right)

    def _equal(self, left: Expression, right: Expression) -> np.ndarray:
        if isinstance(left, Constant) and not isinstance(right, Constant):
            left, right = right, left
        if right == Constant(""):
            return self._blank(left).astype(float)
        if isinstance(right, Constant):
            if found := self._as_labels(left, right):
                return self._has_label(left, found, right.text)
        elif {self.value(left).type, self.value(right).type} & {"text"}:
            one, other = (pd.Series(self._text(each), dtype="str") for each in (left, right))
            keys = [each.map(label_key, na_action="ignore") for each in (one, other)]
            return _truth((keys[0] == keys[1]).to_numpy(), (one.isna() | other.isna()).to_numpy())
        gap = self._distance(left, right)
        return _truth(gap == 0, np.isnan(gap))

    def _as_labels(self, node: Expression, wanted: Constant) -> Operand | None:
        """None if it is to be compared as a number or a date."""
        is_label = wanted.number is None and not wanted.is_date
        if isinstance(node, ColumnName):
            if is_label:
                return self._labels(node.name)
            if wanted.text in value_labels(self.table, node.name):
                return None
        found = self.value(node)
        return found if is_label or found.type == "text" else None

    def _has_label(self, node: Expression, found: Operand, label: str) -> np.ndarray:
        meaning = TRUTHS.get(label_key(label))
        if found.type == "truth" and meaning is not None:
            return _truth(found.values == meaning, found.blank)
        same = same_labels(label, found.labels)
        if not any(same) and isinstance(node, ColumnName):
            raw = self.table.raw(node.name)
            possible = [
                *getattr(raw.dtype, "categories", ()),
                *value_labels(self.table, node.name).values(),
            ]
            if not (
                rows_with(self.table, node.name, label).any()
                or any(same_labels(label, map(str, possible)))
            ):
                self.unmatched.append((node.name, label))
        elif not any(same) and (found.type != "text" or found.is_ordered):
            raise DataError("{value} is never {label!r}.", value=described(node), label=label)
        return _truth(np.isin(found.values, np.flatnonzero(same)), found.blank)

"""Entries of `derive` and `where`, as a question's choices write them."""

from collections.abc import Sequence
from itertools import count

from diagnostat.tables.expressions.tree import (
    ColumnName,
    Constant,
    Expression,
    Operation,
    columns_in,
    spelt,
)
from diagnostat.tables.reading import Table

_NAMES = {
    "": ("follow_up", "随访时间"),
    "days": ("follow_up_days", "随访天数"),
    "months": ("follow_up_months", "随访月数"),
    "years": ("follow_up_years", "随访年数"),
}


def first_of(names: Sequence[str]) -> Expression:
    parts = tuple(map(ColumnName, names))
    return Operation("first", parts) if len(parts) > 1 else parts[0]


def span(start: str, ends: Sequence[str], unit: str = "") -> Expression:
    """Between dates, in a unit of the calendar; with no unit, between numbers."""
    if unit:
        return Operation(unit, (ColumnName(start), first_of(ends)))
    return Operation("-", (first_of(ends), ColumnName(start)))


def as_new_time(table: Table, formula: Expression, spent: Sequence[str]) -> dict[str, object]:
    """The options that make this the follow-up time. The `spent` columns are no predictors."""
    unit = formula.sign if isinstance(formula, Operation) and formula.sign in _NAMES else ""
    base = _NAMES[unit][not "".join(columns_in(formula)).isascii()]
    name = _unused(table, base)
    return {"derive": [f"{name}={spelt(formula)}"], "time": name, "exclude": list(spent)}


def as_new_identifier(table: Table, columns: Sequence[str]) -> dict[str, object]:
    """The options that count rows once if they are alike in these columns."""
    name, joined = _unused(table, "patient"), Operation("join", tuple(map(ColumnName, columns)))
    return {"derive": [f"{name}={spelt(joined)}"], "one_row_per": name}


def _unused(table: Table, base: str) -> str:
    names = (f"{base}_{n}" if n > 1 else base for n in count(1))
    return next(each for each in names if table.find(each) is None)


def condition(name: str, label: str) -> str:
    return spelt(Operation("=", (ColumnName(name), Constant(label))))

"""Expressions as assets/expressions.js works them out: [sign, part, ...], with no names.

Whatever depends on one menu alone is worked out here for each of its choices, so the script needs
no rule for matching labels.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from diagnostat.tables.expressions.bands import bands_of
from diagnostat.tables.expressions.dates import period
from diagnostat.tables.expressions.entries import EQUALITIES
from diagnostat.tables.expressions.evaluation import evaluate
from diagnostat.tables.expressions.operands import TRUTHS, Operand, spelling_key
from diagnostat.tables.expressions.tree import (
    COMPARISONS,
    SPANS,
    ColumnName,
    Constant,
    Expression,
    Operation,
    columns_in,
)
from diagnostat.tables.reading import open_table
from diagnostat.tables.typing.cells import label_key, to_number
from diagnostat.tables.typing.variables import Variable

Formula: TypeAlias = list["Formula | float | str | None"]
_CHOOSING = ("first", "min", "max", "if")


class FormulaWriter:
    """`fields` gives the position and the variable of each column's field."""

    def __init__(self, fields: dict[str, tuple[int, Variable]], dates: Sequence[str]) -> None:
        self._fields = fields
        cells = {
            name: pd.Timestamp("2020-01-01") if name in dates else (*each.levels, 1.0)[0]
            for name, (_, each) in fields.items()
        }
        self._sample = open_table(pd.DataFrame(cells, index=[0]))

    def _type(self, node: Expression) -> str:
        return evaluate(node, self._sample).result.type

    def level_values(self, node: Expression, variable: Variable) -> list[float | str | None]:
        """What the formula gives for each of its variable's levels."""
        return [self._value(level, self._type(node)) for level in variable.levels]

    def formula(self, node: Expression, wanted: str = "") -> Formula:
        """A constant is read as the `wanted` type."""
        names = columns_in(node)
        if len(names) == 1 and (levels := self._fields[names[0]][1].levels):
            table = open_table(pd.DataFrame({names[0]: pd.array([*levels, None], dtype="str")}))
            return ["menu", self._fields[names[0]][0], *_plain(evaluate(node, table).result)]
        match node:
            case ColumnName(name):
                return ["field", self._fields[name][0]]
            case Constant(text) if text and wanted == "date":
                return ["period", *(period(text) or ())]
            case Constant(text):
                return ["value", self._value(text, wanted or self._type(node)) if text else None]
        assert isinstance(node, Operation)
        return self._operation(node)

    def _operation(self, node: Operation) -> Formula:
        sign, parts = node.sign, node.parts
        if sign == "cut":
            bands = bands_of(node)
            cuts: Formula = ["value", [*bands.cuts]]
            return [
                sign,
                self.formula(parts[0]),
                cuts,
                ["value", [*map(spelling_key, bands.names)]],
            ]
        if sign in EQUALITIES and parts[1:] == (Constant(""),):
            blank: Formula = ["blank", self.formula(parts[0])]
            return blank if sign in ("=", "in") else ["not", blank]
        wanted = ""
        if sign in (*SPANS, "year"):
            wanted = "date"
        elif sign in _CHOOSING:
            wanted = self._type(node)
        elif sign in (*COMPARISONS, *EQUALITIES):
            types = {self._type(part) for part in parts if columns_in(part)}
            wanted = "date" if "date" in types else min(types, default="")
        elif sign in ("+", "-"):
            return [sign, *(self.formula(part, self._in_a_sum(part, node)) for part in parts)]
        return [sign, *(self.formula(part, wanted) for part in parts)]

    def _in_a_sum(self, part: Expression, whole: Operation) -> str:
        is_digits = isinstance(part, Constant) and len(part.text) == 8
        is_start = whole.sign == "-" and part == whole.parts[0]
        if is_digits and is_start and self._type(whole.parts[1]) == "date":
            return "date"
        return "date" if isinstance(part, Constant) and part.is_date else ""

    @staticmethod
    def _value(text: str, wanted: str) -> float | str | None:
        if wanted == "text":
            return spelling_key(text)
        number = TRUTHS.get(label_key(text), to_number(label_key(text), "."))
        return None if np.isnan(number) else number


def _plain(found: Operand) -> list[float | str | None]:
    if found.type == "text":
        return [each and spelling_key(each) for each in found.texts]
    return [None if np.isnan(each) else each for each in found.values.tolist()]

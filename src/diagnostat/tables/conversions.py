"""Conversions of a unit, as `convert` writes them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from diagnostat.errors import DataError
from diagnostat.tables.expressions.noise import as_on_paper
from diagnostat.tables.expressions.parsing import Vocabulary, parse
from diagnostat.tables.expressions.tree import DIGITS, ColumnName, Constant, Expression, Operation

NUMBER = f"[+-]?{DIGITS}"
UNCHANGED = "x*1"  # says that a column is in the model's unit already
_X = ColumnName("x")
_ONLY_X = Vocabulary(["x"], lambda name: name if name == "x" else None)


class _LastStep(NamedTuple):
    sign: str
    number: float

    @property
    def signed(self) -> float:
        return -self.number if self.sign == "-" else self.number


def _less_its_number(expression: Expression, *signs: str) -> tuple[Expression, _LastStep | None]:
    match expression:
        case Operation(sign, (rest, Constant(number=float(number)))) if sign in signs:
            return rest, _LastStep(sign, number)
    return expression, None


class Conversion(NamedTuple):
    shift: float
    factor: float
    divisor: float
    offset: float
    above: float  # it applies between these two
    below: float

    @classmethod
    def of(cls, rule: str) -> "Conversion | None":
        """None if the rule cannot be read."""
        formula, word, condition = rule.replace(" ", "").partition("if")
        try:
            rest, offset = _less_its_number(parse(formula, _ONLY_X), "+", "-")
            side, cut = (
                _less_its_number(parse(condition, _ONLY_X), "<", ">") if word else (_X, None)
            )
        except DataError:
            return None
        rest, factor = _less_its_number(rest, "*", "/")
        rest, shift = _less_its_number(rest, "+", "-")
        if rest != _X or side != _X or (word and not cut) or not (factor and factor.number):
            return None
        return cls(
            shift.signed if shift else 0.0,
            factor.number if factor.sign == "*" else 1.0,
            factor.number if factor.sign == "/" else 1.0,
            offset.signed if offset else 0.0,
            cut.number if cut and cut.sign == ">" else -np.inf,
            cut.number if cut and cut.sign == "<" else np.inf,
        )

    def applies(self, values: np.ndarray) -> np.ndarray:
        return (self.above < values) & (values < self.below)

    @property
    def is_whole(self) -> bool:
        """Whether it is for every value, rather than for those in a second unit."""
        return self.above == -np.inf and self.below == np.inf


def is_whole(rule: str) -> bool:
    return bool((conversion := Conversion.of(rule)) and conversion.is_whole)


def converted(written: np.ndarray, rules: Iterable[str]) -> np.ndarray:
    """Each value by the last rule that applies to it as it was written, and so only once.

    >>> converted(np.array([1.0, 90.0]), ["x*2", "x*88.4 if x<15"]).tolist()
    [88.4, 180.0]
    """
    values = written
    for each in filter(None, map(Conversion.of, rules)):
        changed = (written + each.shift) * each.factor / each.divisor + each.offset
        values = np.where(each.applies(written), as_on_paper(changed), values)
    return values

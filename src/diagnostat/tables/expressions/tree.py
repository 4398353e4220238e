"""An expression once it is parsed, and the one spelling in which it is stored."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from diagnostat.options.signs import plain

DIGITS = r"(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?"
_MONTH = r"(?:1[0-2]|0?[1-9])"
DAY = rf"(?:19|20)\d\d(?:([-/.]){_MONTH}\1\d\d?|-{_MONTH}|年(?:{_MONTH}月(?:\d\d?[日号]?)?)?)(?!\d)"
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
SPANS = ("days", "months", "years")
# How tightly each sign binds.
RANKS = {"or": 1, "and": 2, "not": 3, "in": 4, "not in": 4, "+": 5, "-": 5, "*": 6, "/": 6}
RANKS |= {"negative": 7, "^": 8, **dict.fromkeys(COMPARISONS, 4)}
TIGHTEST = 9
_EXACT_DIGITS = 15
_OPPOSITES = {"=": "!=", "<": ">=", ">": "<=", "in": "not in"}
_OPPOSITES |= {other: one for one, other in _OPPOSITES.items()}


@dataclass(frozen=True)
class ColumnName:
    name: str


@dataclass(frozen=True)
class Constant:
    """A number, a date or a label. Its text says which."""

    text: str

    @property
    def number(self) -> float | None:
        """More digits than a float holds are an identifier's."""
        text = plain(self.text)
        is_exact = not text.isdigit() or len(text) <= _EXACT_DIGITS
        return float(text) if re.fullmatch(f"-?{DIGITS}", text) and is_exact else None

    @property
    def is_date(self) -> bool:
        return re.fullmatch(DAY, plain(self.text)) is not None


@dataclass(frozen=True)
class Operation:
    sign: str  # one of `RANKS`, or a function's name
    parts: tuple["Expression", ...]


Expression: TypeAlias = ColumnName | Constant | Operation


def nodes(expression: Expression) -> Iterator[Expression]:
    yield expression
    if isinstance(expression, Operation):
        for part in expression.parts:
            yield from nodes(part)


def columns_in(expression: Expression) -> list[str]:
    return list(dict.fromkeys(e.name for e in nodes(expression) if isinstance(e, ColumnName)))


def rewritten(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """With `change` applied to every part, from the innermost."""
    if isinstance(expression, Operation):
        parts = tuple(rewritten(part, change) for part in expression.parts)
        expression = Operation(expression.sign, parts)
    return change(expression)


def renamed_in(expression: Expression, new_name: Callable[[str], str]) -> Expression:
    return rewritten(
        expression, lambda e: ColumnName(new_name(e.name)) if isinstance(e, ColumnName) else e
    )


def negated(condition: Expression) -> Expression:
    """Its opposite, said as directly as can be."""
    match condition:
        case Operation("not", (inner,)):
            return inner
        case Operation("and" | "or" as sign, parts):
            return Operation("or" if sign == "and" else "and", tuple(map(negated, parts)))
        case Operation(sign, parts) if sign in _OPPOSITES:
            return Operation(_OPPOSITES[sign], parts)
    return Operation("not", (condition,))


def needs_brackets(whole: Operation, position: int) -> bool:
    part = whole.parts[position]
    if isinstance(part, Constant):
        return whole.sign == "^" and position == 0 and part.text.startswith("-")
    if not isinstance(part, Operation) or whole.sign not in RANKS:
        return False
    inner, outer = RANKS.get(part.sign, TIGHTEST), RANKS[whole.sign]
    runs_on = position == 0 and whole.sign in ("+", "-", "*", "/", "and", "or")
    return inner < outer or (inner == outer and not runs_on)


def bracketed(name: str) -> str:
    return f"[{name.replace(']', ']]')}]"


def spelt(expression: Expression) -> str:
    """With every name in brackets and every label in quotes, so that it parses with no table."""
    if isinstance(expression, ColumnName):
        return bracketed(expression.name)
    if isinstance(expression, Constant):
        is_bare = expression.number is not None and expression.text.isascii()
        return expression.text if is_bare else '"' + expression.text.replace('"', '""') + '"'
    sign = expression.sign
    parts = [
        f"({spelt(part)})" if needs_brackets(expression, position) else spelt(part)
        for position, part in enumerate(expression.parts)
    ]
    if sign in ("in", "not in"):
        return f"{parts[0]} {sign} ({', '.join(parts[1:])})"
    if sign in ("not", "negative"):
        return f"not {parts[0]}" if sign == "not" else f"-{parts[0]}"
    return f" {sign} ".join(parts) if sign in RANKS else f"{sign}({', '.join(parts)})"

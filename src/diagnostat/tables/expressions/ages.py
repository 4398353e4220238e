"""An age keeps its fraction, but a protocol's "75 or under" means completed years."""

import re
from collections.abc import Mapping

from diagnostat.errors import DataError
from diagnostat.tables.expressions.describing import described
from diagnostat.tables.expressions.tree import ColumnName, Constant, Expression, Operation, nodes
from diagnostat.tables.roles.names import words

_OF_AGE = re.compile(r"\b(?:age|born|dob)\b|birth|年[龄齡]|出生|生日")
_EITHER_WAY = ("=", "!=", "in", "not in")


def require_plain_ages(expression: Expression, definitions: Mapping[str, Expression]) -> None:
    """Refuse a comparison whose result depends on whether the years are completed ones."""
    for node in nodes(expression):
        if (age := _compared_with_whole(node)) and _is_exact_age(age, definitions):
            raise DataError(
                "In {rule}, the age keeps its fraction, so a patient is over that number from the "
                "day after their birthday. For completed years, write floor(years(...)). "
                "Otherwise, compare with < or >=.",
                rule=described(node),
            )


def _compared_with_whole(node: Expression) -> Expression | None:
    """`x < 76` and `x >= 18` are the same in completed years, so they do not count."""
    match node:
        case Operation(sign, (value, Constant(number=float(number)), *_)) if not number % 1:
            return value if sign in ("<=", ">", *_EITHER_WAY) else None
        case Operation(sign, (Constant(number=float(number)), value)) if not number % 1:
            return value if sign in (">=", "<", *_EITHER_WAY) else None
    return None


def _is_exact_age(value: Expression, definitions: Mapping[str, Expression]) -> bool:
    name = value.name if isinstance(value, ColumnName) else ""
    match definitions.get(name, value):
        case Operation("years", (start, _)):
            names = name, start.name if isinstance(start, ColumnName) else ""
            return any(_OF_AGE.search(words(each)) for each in names)
    return False

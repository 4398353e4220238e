"""The entries of `where` and `derive`: reading them, and keeping patients' own text out of them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import Any

from diagnostat.errors import DataError, ask, option
from diagnostat.tables.expressions.operands import value_labels, vocabulary_of
from diagnostat.tables.expressions.parsing import parse, split_definition
from diagnostat.tables.expressions.tree import (
    ColumnName,
    Constant,
    Expression,
    Operation,
    bracketed,
    columns_in,
    rewritten,
    spelt,
)
from diagnostat.tables.quoted import is_withheld, patients_among, rows_with, withheld_among_many
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import named_as_identifier, reason_to_set_aside
from diagnostat.tables.roles.rare import FEWEST_PATIENTS, SMALLEST_COHORT, may_be_personal
from diagnostat.tables.typing.variables import is_numeric

EQUALITIES = ("=", "!=", "in", "not in")
_LONGEST_SHOWN = 80


@contextmanager
def about_entry(keyword: str, entry: str) -> Iterator[None]:
    """Errors quote the entry. Leaving a column out of the predictors would settle no question."""
    try:
        yield
    except DataError as error:
        ask(
            replace(each, choices=kept)
            for each in error.questions
            if (
                kept := tuple(
                    c for c in each.choices if not {"exclude", "categorical"} & {*c.options}
                )
            )
        )
        raise DataError(
            "{option} has {entry!r}. {problem}",
            option=option(keyword),
            entry=entry if len(entry) <= _LONGEST_SHOWN else entry[:_LONGEST_SHOWN] + "…",
            problem=error.questions[0].message if error.questions else error.message,
        ) from None


def stored_definitions(answers: Mapping[str, Any]) -> dict[str, Expression]:
    """A model's derived columns."""
    return {name: parse(text) for name, text in map(split_definition, answers.get("derive", ()))}


def stored_criteria(answers: Mapping[str, Any]) -> list[Expression]:
    return [parse(entry) for entry in answers.get("where", ())]


def spelt_definition(name: str, expression: Expression) -> str:
    return f"{bracketed(name)} = {spelt(expression)}"


def parsed_for(table: Table, text: str, but: str | None = None) -> Expression:
    """With an SPSS code as its label, which is how a later table may have it."""

    def change(node: Expression) -> Expression:
        match node:
            case Operation(sign, (ColumnName(name) as column, *values)) if sign in EQUALITIES:
                if (labels := value_labels(table, name)) and not is_numeric(
                    table.column(name).cells
                ):
                    named: dict[Expression, Expression] = {
                        Constant(code): Constant(label) for code, label in labels.items()
                    }
                    return Operation(sign, (column, *(named.get(e, e) for e in values)))
        return node

    expression = rewritten(parse(text, vocabulary_of(table, but)), change)
    if not columns_in(expression):
        raise DataError("It names no column, so it would be the same for everyone.")
    return expression


def is_identifier(table: Table, name: str) -> bool:
    if name in table.derived:
        return named_as_identifier(name)
    try:
        column = table.column(name)
    except DataError:  # an identifier can always be read
        return False
    why = reason_to_set_aside(name, column.cells, name == table.names[0])
    return why in ("identifier", "row counter") and not column.is_date


def without_private_labels(table: Table, expression: Expression) -> Expression:
    """With a code for each identifier, and for text that only one or two patients have."""
    identifies = cache(partial(is_identifier, table))

    def is_private(name: str, label: str) -> bool:
        if not label or is_withheld(label):
            return False
        if identifies(name):
            return True
        if name in table.derived or len(table) < SMALLEST_COHORT or not may_be_personal(label):
            return False
        return 0 < patients_among(table, rows_with(table, name, label)) < FEWEST_PATIENTS

    def change(node: Expression) -> Expression:
        if not (isinstance(node, Operation) and node.sign in EQUALITIES):
            return node
        names = [part.name for part in node.parts if isinstance(part, ColumnName)]
        parts = (
            Constant(withheld_among_many(part.text))
            if isinstance(part, Constant) and names and is_private(names[0], part.text)
            else part
            for part in node.parts
        )
        return Operation(node.sign, tuple(parts))

    return rewritten(expression, change)

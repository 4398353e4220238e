"""The file's own columns behind derived ones and criteria, which a model asks new patients for."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from diagnostat.errors import Choice, DataError, Question
from diagnostat.messages import Note
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.cell_rules import records
from diagnostat.tables.checks.sample import CheckedRows
from diagnostat.tables.checks.values import value_questions
from diagnostat.tables.derived import sources_of
from diagnostat.tables.expressions.entries import EQUALITIES, is_identifier
from diagnostat.tables.expressions.operands import read_numbers, read_operand
from diagnostat.tables.expressions.tree import (
    SPANS,
    ColumnName,
    Expression,
    Operation,
    columns_in,
    nodes,
)
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import named_as_identifier
from diagnostat.tables.roles.rare import merge_rare_levels
from diagnostat.tables.typing.variables import OTHER, Variable, encode_column, infer_variable

_MANY_LEVELS = 20  # with more, as in diagnosis codes, new patients will bring new ones
_YEARS = (1900, 2100)


class SourceValues(NamedTuple):
    variable: Variable
    values: np.ndarray | None = None  # (n_rows,), if it is a measurement, with a range of its own
    is_date: bool = False


def read_sources(
    table: AnsweredTable, names: Collection[str], rows: np.ndarray, patients: np.ndarray | None
) -> tuple[SourceValues, ...]:
    """Of these columns and of the criteria."""
    rules = [rule.expression for rule in table.screening.rules if not rule.identifier]
    named = [name for rule in rules for name in columns_in(rule)]
    screened = [*named, *sources_of(named, table.definitions)]
    behind = dict.fromkeys([*sources_of(names, table.definitions), *screened])
    expressions = [*rules, *table.definitions.values()]
    dated = {name for each in expressions for name in _used_as_dates(each, table)}
    found = []
    for name in (name for name in behind if name not in table.derived):
        source = SourceValues(Variable(name), is_date=name in dated)
        with suppress(DataError):  # only its blanks were asked about
            if not (source.is_date or is_identifier(table, name)):
                source = _source(table, name, rows, _is_counted_with(name, expressions))
            if source.variable.levels:
                whole = name in screened  # a criterion is about the labels that it excluded too
                own = replace(table, hidden=None) if whole else table
                owners = None if whole or patients is None else (rows, patients)
                source = SourceValues(_with_safe_levels(own, name, owners))
        found.append(source)
    return tuple(found)


def _used_as_dates(node: Expression, table: AnsweredTable, is_date: bool = False) -> Iterator[str]:
    if isinstance(node, ColumnName) and is_date:
        yield node.name
        if node.name in table.definitions:
            yield from _used_as_dates(table.definitions[node.name], table, True)
    elif isinstance(node, Operation):
        passes_on = is_date and node.sign in ("first", "min", "max", "if")
        for position, part in enumerate(node.parts):
            is_value = passes_on and (position > 0 or node.sign != "if")
            yield from _used_as_dates(part, table, is_value or node.sign in (*SPANS, "year"))


def _is_counted_with(name: str, expressions: Sequence[Expression]) -> bool:
    return any(
        isinstance(node, Operation)
        and ColumnName(name) in node.parts
        and node.sign not in (*EQUALITIES, "blank", "first", "if", "and", "or", "not", "join")
        for each in expressions
        for node in nodes(each)
    )


def _source(table: Table, name: str, rows: np.ndarray, is_counted_with: bool) -> SourceValues:
    kind = read_operand(table, name, 0).type
    if kind == "date":
        return SourceValues(Variable(name), is_date=True)
    if kind != "number" and not (is_counted_with and name in table.sheet.labels):
        return SourceValues(Variable(name, (OTHER,)))
    values = read_numbers(table, name)[rows]
    known = values[~np.isnan(values)]
    variable = Variable(name, unit=table.column(name, "numeric").unit)
    are_years = np.all((known % 1 == 0) & (known >= _YEARS[0]) & (known <= _YEARS[1]))
    return SourceValues(variable, None if are_years else values)


def _with_safe_levels(
    table: Table, name: str, owners: tuple[np.ndarray, np.ndarray] | None
) -> Variable:
    """`owners` are some rows and their patients. Without them, an identifier tells patients."""
    cells = table.column(name, "categorical").cells
    variable = infer_variable(name, cells, True)
    codes = encode_column(cells, variable)
    keys = (records(table, each) for each in table.names if named_as_identifier(each))
    coarsest = min(keys, key=lambda each: len({*each}), default=None)
    rows, patients = owners or (slice(None), coarsest)
    variable = merge_rare_levels(variable, codes[rows], patients)[0]
    if len(variable.levels) > _MANY_LEVELS and variable.other < 0:
        return replace(variable, levels=(*variable.levels, OTHER))
    return variable


def source_questions(sources: Sequence[SourceValues], sample: CheckedRows) -> Iterator[Question]:
    """A code such as 999 is as harmful in a source, and harder to see in what is made of it."""
    found = {each.variable: each.values for each in sources if each.values is not None}
    if not found:
        return
    values = np.asfortranarray(np.column_stack([*found.values()]))
    for question in value_questions(
        replace(sample, variables=[*found], values=values, outcome=None)
    ):
        choices = tuple(each for each in question.choices if "exclude" not in each.options)
        yield replace(question, choices=choices)


def blank_source_question(name: str, fill: str) -> Question:
    """What its blanks mean was only found after they had been used."""
    message = Note(
        "The blanks in {name!r} seem to have a meaning ({rule}), which matters to `derive` or "
        "`where`. Do they?",
        name=name,
        rule=fill,
    )
    choices = (
        Choice(Note("Yes: fill them first"), {"fill": [fill]}),
        Choice(Note("No: leave that column itself out of the predictors"), {"exclude": [name]}),
    )
    return Question("blank_source", (name,), message, choices)

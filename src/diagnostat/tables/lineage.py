"""What follows for a table's columns from being the sources of derived ones."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from diagnostat.errors import DataError, listing
from diagnostat.messages import Note
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.derived import Definitions, no_and_yes, sources_of
from diagnostat.tables.expressions.operands import TRUTHS
from diagnostat.tables.expressions.tree import (
    SPANS,
    ColumnName,
    Expression,
    Operation,
    columns_in,
    nodes,
)
from diagnostat.tables.reading import as_names
from diagnostat.tables.roles.target import Request
from diagnostat.tables.typing.cells import label_key, level_name


class SpentColumns(NamedTuple):
    set_aside: dict[str, str]  # column -> why it is no predictor
    cautions: list[str]


def spent_columns(
    table: AnsweredTable, request: Request | None, chosen: Collection[str]
) -> SpentColumns:
    """Sources stay predictors, unless `first` merged them or the outcome is made from them.

    If the outcome is a change, one side of it is a baseline, which the user may name.
    """
    definitions = table.definitions
    aside: dict[str, str] = {
        part.name: Note("it is merged into {name!r}", name=name)
        for name, each in definitions.items()
        if isinstance(each, Operation) and each.sign == "first"
        for part in each.parts
        if isinstance(part, ColumnName) and part.name not in chosen
    }
    cautions: list[str] = []
    for target in [request.name, *as_names(request.time)] if request else ():
        assert request is not None
        own = outcome_columns(ColumnName(target), definitions, target == request.time)
        made = [name for name in definitions if {*own} & {*sources_of([name], definitions)}]
        aside |= dict.fromkeys(made, Note("it shares a source with {name!r}", name=target))
        aside |= dict.fromkeys(own, Note("{name!r} is made from it", name=target))
        if not (named := [name for name in chosen if name in (*own, *made) and name != target]):
            continue
        known = {*chosen, *sources_of(chosen, definitions)} & {*own}
        raw = {*own} - {*definitions}
        if target in known or known >= raw or not known & raw <= _compared(own, definitions):
            raise DataError(
                "{name!r} is made from the same values as {columns}, which would give the outcome "
                "away. Leave that out of the predictors.",
                name=target,
                columns=listing(named),
            )
        cautions.append(
            Note(
                "{name!r} is partly made from the same values as {columns}, which was kept on "
                "request. The results hold only if that is known before the outcome is.",
                name=target,
                columns=listing(named),
            )
        )
    return SpentColumns({n: why for n, why in aside.items() if n not in chosen}, cautions)


def _compared(names: Iterable[str], definitions: Definitions) -> set[str]:
    """The columns on either side of a difference or a ratio of two."""
    return {
        column
        for name in names
        for node in nodes(definitions.get(name, ColumnName(name)))
        if isinstance(node, Operation)
        and node.sign in ("-", "/")
        and all(map(columns_in, node.parts))
        for column in columns_in(node)
    }


def outcome_columns(node: Expression, definitions: Definitions, is_time: bool) -> list[str]:
    """The columns in an outcome, but for the start of a span, which is known at the start."""
    match node:
        case ColumnName(name) if name in definitions:
            return [name, *outcome_columns(definitions[name], definitions, is_time)]
        case Operation(sign, (_, end)) if sign in SPANS:
            return outcome_columns(end, definitions, is_time)
        case Operation("-", (end, _)) if is_time and columns_in(end):
            return outcome_columns(end, definitions, is_time)
        case Operation(_, parts):
            return [name for part in parts for name in outcome_columns(part, definitions, is_time)]
    return columns_in(node)


def with_implied_event(table: AnsweredTable, request: Request) -> Request:
    """A derived comparison's event is that it holds."""
    labels = no_and_yes(request.name)
    if request.name not in table.derived:
        return request
    if tuple(getattr(table.raw(request.name).dtype, "categories", ())) != labels:
        return request
    given = "yes" if request.event is None else label_key(level_name(request.event))
    meaning = (TRUTHS | {"0": 0.0, "1": 1.0}).get(given)
    return request if meaning is None else replace(request, event=labels[int(meaning)])

"""The raw measurements that a model's derived columns and criteria are made from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from diagnostat.errors import Question, ask
from diagnostat.fitted.limits import Scale, joined_scales, outside, scales_of
from diagnostat.fitted.matching.likeness import Wanted
from diagnostat.fitted.new_values import column_questions
from diagnostat.fitted.stored_units import discarded_questions
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.derived import Definitions, new_names, with_room
from diagnostat.tables.expressions.tree import columns_in
from diagnostat.tables.new_rows import read_new_rows
from diagnostat.tables.reading import Table
from diagnostat.tables.source_columns import SourceValues
from diagnostat.tables.typing.variables import Variable


@dataclass(frozen=True)
class StoredSource:
    variable: Variable
    scale: Scale | None = None  # if it is a measurement
    is_date: bool = False

    @property
    def wanted(self) -> Wanted:
        centiles = self.scale.centiles if self.scale else None
        return Wanted(self.variable, centiles, is_date=self.is_date)


def stored_sources(
    sources: Iterable[SourceValues], patients: np.ndarray | None
) -> tuple[StoredSource, ...]:
    def scale(variable: Variable, values: np.ndarray | None) -> Scale | None:
        if values is None:
            return None
        return Scale(*(each[0] for each in scales_of([variable], values[:, None], patients)))

    return tuple(StoredSource(e.variable, scale(e.variable, e.values), e.is_date) for e in sources)


def joined_sources(
    earlier: Iterable[StoredSource], later: Iterable[StoredSource], table: Table
) -> tuple[StoredSource, ...]:
    """For a model that was updated on `table`, which the `later` ones are of."""
    found = {table.find(each.variable.name) or each.variable.name: each for each in earlier}
    for each in later:
        known = found.setdefault(each.variable.name, each)
        if known.scale and each.scale:
            found[each.variable.name] = replace(known, scale=joined_scales(known.scale, each.scale))
    return tuple(found.values())


def with_given_columns(table: Table, given: Mapping[str, Any]) -> Table:
    """A table's names, with those that the user derives for it."""
    return with_room(table, new_names(table, given.get("derive", ())))


def recorded_names(
    table: Table | None, names: Iterable[str], definitions: Definitions
) -> list[str]:
    """The columns to read for these. A derived one is itself read only if its sources cannot be."""
    found: list[str] = []
    for name in names:
        parts = [name]
        if name in definitions:
            parts = recorded_names(table, columns_in(definitions[name]), definitions)
            if table is not None and (own := table.find(name)):
                parts = (
                    parts if own not in table.derived and all(map(table.find, parts)) else [name]
                )
        found += parts
    return list(dict.fromkeys(found))


class Beyond(NamedTuple):
    rows: np.ndarray  # (n_rows,): whether the value is impossible
    limits: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray, limits: np.ndarray) -> "Beyond":
        return cls(outside(cells, limits), limits)


def check_sources(
    table: AnsweredTable, sources: Iterable[StoredSource]
) -> tuple[dict[str, Beyond], list[str]]:
    """Each one's impossible values, and notes. A wrong unit may not show in a band made from it."""
    accepted = set(map(table.find, table.answers.get("accept", ())))
    scales = {e.variable: e.scale for e in sources if e.scale and table.find(e.variable.name)}
    if not scales:
        return {}, []
    new, found, questions = read_new_rows(table, [*scales]), {}, list[Question]()
    for (variable, scale), cells in zip(scales.items(), new.values.T, strict=True):
        if (name := str(table.find(variable.name))) not in accepted:
            found[variable.name] = Beyond.of(cells, scale.limits)
            questions += list(discarded_questions(table, name, scale.centiles[3], 0.0)) or (
                column_questions(variable, cells, *scale, table.unconverted.get(name))
            )
    ask(questions)
    return found, [note for note in new.notes if note not in table.sheet.notes]

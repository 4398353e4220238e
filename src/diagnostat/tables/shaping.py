"""Carry out `derive` and `where`, once the other answers have cleaned a table's cells."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from diagnostat.tables.answers import Repeated
from diagnostat.tables.cell_rules import STEPS
from diagnostat.tables.criteria import (
    Screening,
    hiding,
    rules_in_force,
    safe_entries,
    screen,
    standing_criteria,
)
from diagnostat.tables.derived import (
    Deriver,
    about_derived,
    given_definitions,
    new_names,
    usable_definitions,
    with_room,
)
from diagnostat.tables.expressions.ages import require_plain_ages
from diagnostat.tables.expressions.entries import (
    spelt_definition,
    stored_definitions,
    without_private_labels,
)
from diagnostat.tables.expressions.tree import spelt
from diagnostat.tables.reading import Table


@dataclass(frozen=True)
class Shaped:
    table: Table  # with the derived columns, and with the excluded rows hidden
    deriver: Deriver
    screening: Screening
    safe: dict[str, list[str]]  # the entries given, with no patient's own text
    lasting: dict[str, list[str]]  # those that a model keeps


class Shaper:
    """`given` are the answers as they were typed, and `stored` are a model's."""

    def __init__(self, table: Table, given: Mapping[str, Any], stored: Mapping[str, Any]) -> None:
        self._given, self._stored = given, stored
        self._entries = new_names(table, given.get("derive", ()))
        self._kept = usable_definitions(with_room(table, self._entries), stored)
        self.outline = self._with_room(table)  # it has every name, but no derived value

    def _with_room(self, table: Table) -> Table:
        return with_room(table, [*self._entries, *self._kept])

    def about(self, answers: Mapping[str, Any], *, derived: bool) -> dict[str, Any]:
        """The answers about derived columns, which wait until those are filled; or the others."""
        return {
            key: [e for e in value if bool(about_derived(self.outline, key, e)) == derived]
            if key in (*STEPS, "missing", "not_missing")
            else value
            for key, value in answers.items()
        }

    def shape(self, cleaned: Table) -> Shaped:
        table, given, stored = self._with_room(cleaned), self._given, self._stored
        typed = given_definitions(table, self._entries)
        own = {name: without_private_labels(table, each) for name, each in typed.items()}
        deriver = Deriver(self._kept | own, self._entries, given, stored)
        rules = rules_in_force(table, stored, given, deriver.definitions)
        for each in (*own.values(), *(rule.expression for rule in rules if rule.entry)):
            require_plain_ages(each, deriver.definitions)
        screening = screen(table, rules, deriver)
        codes = safe_entries(table, rules)
        safe = {
            "derive": [
                entry if own[name] == typed[name] else spelt_definition(name, own[name])
                for name, entry in self._entries.items()
            ],
            "where": [codes.get(entry, entry) for entry in given.get("where", ())],
        }
        earlier = stored_definitions(stored).items()
        definitions = {name: each for name, each in earlier if table.find(name) not in own} | own
        criteria = standing_criteria(stored, given) + [
            without_private_labels(table, rule.expression)
            for rule in rules
            if rule.entry is not None and not rule.identifier
        ]
        lasting = {
            "derive": [spelt_definition(*each) for each in definitions.items()],
            "where": list(map(spelt, criteria)),
        }
        return Shaped(
            deriver.filled(hiding(table, screening.failed >= 0), deriver.definitions),
            deriver,
            screening,
            {key: list(map(Repeated, entries)) for key, entries in safe.items() if entries},
            lasting,
        )

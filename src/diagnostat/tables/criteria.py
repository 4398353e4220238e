"""The inclusion criteria of `where`, and the rows that each excludes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from diagnostat.messages import Note
from diagnostat.tables.derived import Definitions, Deriver, sources_of
from diagnostat.tables.expressions.describing import described
from diagnostat.tables.expressions.entries import (
    EQUALITIES,
    about_entry,
    is_identifier,
    parsed_for,
    stored_criteria,
    stored_definitions,
    without_private_labels,
)
from diagnostat.tables.expressions.evaluation import evaluate
from diagnostat.tables.expressions.tree import (
    COMPARISONS,
    ColumnName,
    Constant,
    Expression,
    Operation,
    columns_in,
    negated,
    nodes,
    renamed_in,
    spelt,
)
from diagnostat.tables.quoted import rows_with
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.cells import label_key
from diagnostat.tables.unmatched import Unmatched


@dataclass(frozen=True)
class InclusionRule:
    expression: Expression
    entry: str | None = None  # as it was given; None if it is a model's
    identifier: str | None = None  # by which it picks patients. Such a rule is for one table only

    @property
    def words(self) -> str:
        if self.identifier:
            return Note("a selection by {name}", name=self.identifier)
        return described(self.expression)


@dataclass(frozen=True)
class Screening:
    """A row is counted under the first criterion that it does not meet."""

    rules: tuple[InclusionRule, ...]
    failed: np.ndarray  # (n_rows,), that criterion's position; -1 if the row is included
    unknown: np.ndarray  # (n_rows,), whether a blank kept that criterion from being judged
    unmatched: tuple[Unmatched, ...] = ()
    lacking: tuple[str, ...] = ()  # the columns that have no label that a model's criterion names

    def rows_by_reason(self) -> Iterator[tuple[str, np.ndarray]]:
        for position, rule in enumerate(self.rules):
            for reason, unknown in zip(_reasons_for(rule), (False, True), strict=True):
                yield reason, (self.failed == position) & (self.unknown == unknown)

    def left_out(self, rows: np.ndarray) -> dict[str, int]:
        """How many of these rows were excluded, by reason."""
        found = Counter[str]()
        for reason, marked in self.rows_by_reason():
            found[reason] += int(marked[rows].sum())
        return dict(+found)

    def said(self, rows: np.ndarray) -> Iterator[Note]:
        for position, rule in enumerate(self.rules):
            blank = self.unknown[rows][self.failed[rows] == position]
            unmet, unknown = int(np.sum(~blank)), int(np.sum(blank))
            if rule.identifier:
                yield Note(
                    "We left out {count:,} record{count:plural} by {name!r}.",
                    count=unmet + unknown,
                    name=rule.identifier,
                )
            elif unknown:
                yield Note(
                    "Inclusion required {rule}, which excluded {unmet:,} record{unmet:plural}, and "
                    "{unknown:,} more in which a value that it needs was blank.",
                    rule=rule.words,
                    unmet=unmet,
                    unknown=unknown,
                )
            else:
                yield Note(
                    "Inclusion required {rule}, which excluded {unmet:,} record{unmet:plural}.",
                    rule=rule.words,
                    unmet=unmet,
                )


def _reasons_for(rule: InclusionRule) -> tuple[str, str]:
    """Why a row was excluded: it does not meet the rule, or cannot be judged by it."""
    names = [rule.identifier] if rule.identifier else columns_in(rule.expression)
    either = reduce(
        lambda one, other: Note("{one} or {other}", one=one, other=other),
        (described(ColumnName(name)) for name in names),
    )
    blank = Note("{columns} not recorded", columns=either)
    if rule.identifier:
        return Note("left out by {name}", name=rule.identifier), blank
    return described(negated(_without_kept_blanks(rule.expression))), blank


def _without_kept_blanks(rule: Expression) -> Expression:
    """Whoever fails `x<3 or x is blank` has an x of 3 or more, which says that it is recorded."""
    match rule:
        case Operation("or", (Operation(sign, parts) as test, Operation("blank", (value,)))):
            if sign in (*COMPARISONS, "in", "not in") and value in parts:
                return test
    return rule


def lifted_column(entry: str) -> str | None:
    """The column in any(COLUMN), which the table need not have."""
    text = entry.strip().replace("（", "(").replace("）", ")")
    if not (text.lower().startswith("any(") and text.endswith(")")):
        return None
    name = entry.strip()[4:-1].strip()
    return name[1:-1] if name.startswith("[") and name.endswith("]") else name


def standing_criteria(stored: Mapping[str, Any], given: Mapping[str, Any]) -> list[Expression]:
    """A model's criteria, less those that `any` lifts."""
    lifted = {*map(label_key, filter(None, map(lifted_column, given.get("where", ()))))}
    definitions = stored_definitions(stored) if lifted else {}
    return [
        each
        for each in stored_criteria(stored)
        if lifted.isdisjoint(map(label_key, columns_behind(each, definitions)))
    ]


def columns_behind(expression: Expression, definitions: Definitions) -> list[str]:
    names = columns_in(expression)
    return [*names, *sources_of(names, definitions)]


def rules_in_force(
    table: Table, stored: Mapping[str, Any], given: Mapping[str, Any], definitions: Definitions
) -> list[InclusionRule]:
    """Those of the model's whose columns the table has, and then those given."""
    rules = [
        InclusionRule(renamed_in(each, lambda name: str(table.find(name))))
        for each in standing_criteria(stored, given)
        if all(map(table.find, columns_in(each)))
    ]
    for entry in given.get("where", ()):
        if lifted_column(entry) is not None:
            continue
        with about_entry("where", entry):
            expression = parsed_for(table, entry)
        if InclusionRule(expression) not in rules:
            rules += _given_rules(table, expression, entry, definitions)
    return rules


def _given_rules(
    table: Table, expression: Expression, entry: str, definitions: Definitions
) -> list[InclusionRule]:
    """A part that picks patients by their identifier is a rule of its own."""
    own = (name for name in columns_behind(expression, definitions) if name not in definitions)
    identifier = next((name for name in own if is_identifier(table, name)), None)
    if identifier and isinstance(expression, Operation) and expression.sign == "and":
        return [
            e for part in expression.parts for e in _given_rules(table, part, entry, definitions)
        ]
    return [InclusionRule(expression, entry, identifier)]


def hiding(table: Table, excluded: np.ndarray) -> Table:
    return replace(table, hidden=table.sheet.cells.index[excluded] if excluded.any() else None)


def screen(table: Table, rules: Sequence[InclusionRule], deriver: Deriver) -> Screening:
    """Each criterion reads only the rows that those before it left."""
    failed, unknown = np.full(len(table), -1), np.zeros(len(table), dtype=bool)
    unmatched, lacking = list[Unmatched](), list[str]()
    for position, rule in enumerate(rules):
        if (failed >= 0).all():
            break
        left = deriver.filled(hiding(table, failed >= 0), columns_in(rule.expression))
        with about_entry("where", rule.entry or rule.words):
            found = evaluate(rule.expression, left, as_condition=True)
        out = (failed < 0) & (found.result.values != 1)
        if rule.identifier and getattr(rule.expression, "sign", "") in ("!=", "not in"):
            out &= ~found.result.blank  # a row with no identifier is none of those named
        failed[out], unknown[out] = position, found.result.blank[out]
        if rule.entry is not None:
            absent = [*found.unmatched, *_absent_identifiers(table, rule)]
            unmatched += [Unmatched("where", rule.entry, *each) for each in dict.fromkeys(absent)]
        else:
            lacking += [name for name, _ in found.unmatched]
    return Screening(tuple(rules), failed, unknown, tuple(unmatched), (*dict.fromkeys(lacking),))


def _absent_identifiers(table: Table, rule: InclusionRule) -> Iterator[tuple[str, str]]:
    """A mistyped number would leave its patient in."""
    for node in nodes(rule.expression):
        match node:
            case Operation(sign, (ColumnName(rule.identifier), *values)) if sign in EQUALITIES:
                name = str(rule.identifier)
                numbers = (
                    e.text for e in values if isinstance(e, Constant) and e.number is not None
                )
                yield from ((name, e) for e in numbers if not rows_with(table, name, e).any())


def safe_entries(table: Table, rules: Iterable[InclusionRule]) -> dict[str, str]:
    """For each entry that quotes a patient's own text, one that has a code in its place."""
    whole: dict[str, Expression] = {}
    for rule in rules:
        if (entry := rule.entry) is not None:
            part = rule.expression
            whole[entry] = Operation("and", (whole[entry], part)) if entry in whole else part
    safe = {entry: without_private_labels(table, each) for entry, each in whole.items()}
    return {entry: spelt(each) for entry, each in safe.items() if each != whole[entry]}

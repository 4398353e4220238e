"""A model's inclusion criteria, for the patients of another table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from diagnostat.errors import Choice, DataError, Match, Question, ask
from diagnostat.families.outcome import Outcome
from diagnostat.fitted.limits import Scale
from diagnostat.fitted.matching.likeness import Wanted
from diagnostat.fitted.matching.questions import label_questions
from diagnostat.fitted.new_values import column_questions
from diagnostat.messages import Note
from diagnostat.tables.answered import AnsweredTable, require_somebody
from diagnostat.tables.criteria import columns_behind, hiding, standing_criteria
from diagnostat.tables.expressions.describing import described
from diagnostat.tables.expressions.entries import stored_definitions
from diagnostat.tables.expressions.evaluation import evaluate
from diagnostat.tables.expressions.operands import read_numbers
from diagnostat.tables.expressions.tree import ColumnName, Expression, columns_in, renamed_in
from diagnostat.tables.lineage import outcome_columns
from diagnostat.tables.typing.variables import Variable

_NEARLY_ALL = (
    0.9  # of the recorded values: a criterion that excludes so many may be in another unit
)


class Eligibility(NamedTuple):
    unmet: dict[str, np.ndarray]  # by criterion, in words: the patients who do not meet it
    notes: tuple[str, ...]


def criteria_beforehand(
    stored: Mapping[str, Any], given: Mapping[str, Any], outcome: Outcome
) -> list[Expression]:
    """Those that can be judged before the outcome is known."""
    definitions = stored_definitions(stored)
    later = {*outcome_columns(ColumnName(outcome.name), definitions, False)}
    later |= {*outcome_columns(ColumnName(outcome.time or outcome.name), definitions, True)}
    criteria = standing_criteria(stored, given)
    return [each for each in criteria if later.isdisjoint(columns_behind(each, definitions))]


def eligibility(table: AnsweredTable, criteria: Sequence[Expression]) -> Eligibility:
    """A criterion that cannot be judged stops no prediction."""
    unmet, notes = dict[str, np.ndarray](), list[str]()
    for each in criteria:
        rule = described(each)
        try:
            own = renamed_in(each, lambda name: table.require([name])[0])
            found = evaluate(own, table, as_condition=True).result
        except DataError:
            notes.append(
                Note(
                    "The study included only patients with {rule}. This table does not show who "
                    "meets that.",
                    rule=rule,
                )
            )
            continue
        unmet[rule] = (found.values == 0) & ~table.is_hidden
        if count := int(unmet[rule].sum()):
            notes.append(
                Note(
                    "The study included only patients with {rule}. It would have excluded "
                    "{count:,} row{count:plural} here, for whom the model is untested.",
                    rule=rule,
                    count=count,
                )
            )
    return Eligibility(unmet, tuple(notes))


def lifting(name: str) -> Choice:
    label = Note("Do not apply the model's criteria about {name!r}", name=name)
    return Choice(label, {"where": [f"any({name})"]})


def with_lifting(question: Match) -> Match:
    return replace(question, choices=(*question.choices, lifting(question.columns[0])))


def require_applicable(
    table: AnsweredTable, wanted: Sequence[Wanted], scales: Mapping[str, Scale]
) -> None:
    """Ask if a criterion meets another spelling or another unit here, or leaves nobody."""
    whole, lacking = replace(table, hidden=None), table.screening.lacking
    doubtful = [each for each in wanted if each.levels and table.find(each.name) in lacking]
    ask(with_lifting(q) for each in doubtful for q in label_questions(whole, each))
    ask(_unit_questions(table, {table.find(name): each for name, each in scales.items()}))
    ask(_nobody_questions(table))
    require_somebody(table)


def _unit_questions(table: AnsweredTable, scales: Mapping[str | None, Scale]) -> Iterator[Question]:
    """Other checks see only the rows that are left, whose values are blank or look usual."""
    failed, settled = table.screening.failed, {*map(table.find, table.answers.get("accept", ()))}
    for position, rule in enumerate(table.screening.rules):
        if rule.entry is not None:
            continue
        reached = hiding(table, (failed >= 0) & (failed < position))
        for name in columns_behind(rule.expression, table.definitions):
            if name in settled or name in table.derived or name not in scales:
                continue
            try:
                cells = read_numbers(reached, name)
            except DataError:  # it is asked about if a row that is left has the fault
                continue
            excluded = failed[~np.isnan(cells)] == position
            if excluded.sum() >= _NEARLY_ALL * len(excluded):
                settled.add(name)
                written = table.unconverted.get(name)
                found = column_questions(Variable(name), cells, *scales[name], written)
                yield from (each for each in found if each.kind == "changed_unit")


def _nobody_questions(table: AnsweredTable) -> Iterator[Question]:
    if table.hidden is None or not table.is_hidden.all():
        return
    rule = table.screening.rules[table.screening.failed.max()]
    if rule.entry is None:
        name = columns_in(rule.expression)[0]
        message = Note(
            "The model's study included only patients with {rule}, and nobody here is left by "
            "that. Is it about that study alone, as its dates or its hospital would be?",
            rule=rule.words,
        )
        other = Choice(Note("No: correct the column, or give its unit with `convert`"), {})
        yield Question("stored_criterion", (name,), message, (lifting(name), other))

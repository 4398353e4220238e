"""Which rows of a saved model's new table are one patient, and which would be lost."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diagnostat.errors import Choice, Question, ask
from diagnostat.families.outcome import Outcome
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.checks.analyses import ANALYSES
from diagnostat.tables.checks.beside import Beside
from diagnostat.tables.checks.sample import CheckedRows
from diagnostat.tables.checks.study_design import row_question
from diagnostat.tables.checks.time_sources import TimeColumn
from diagnostat.tables.roles.assignment import sort_columns
from diagnostat.tables.roles.linking import Links, link_rows
from diagnostat.tables.roles.survival import with_later_rows
from diagnostat.tables.typing.variables import Variable, encode_column


def lost_time_questions(table: AnsweredTable, outcome: Outcome) -> list[Question]:
    """Rows with a status but no time, as when the dead have theirs in another column."""
    name, time = table.require([outcome.name])[0], outcome.time and table.find(outcome.time)
    if not time or time in map(table.find, table.answers.get("accept", ())):
        return []
    cells = table.column(name, "categorical", outcome.labels).cells
    rows = with_later_rows(table, table.patient_rows())
    ended = np.minimum(encode_column(cells, Variable(name, outcome.labels)), 1)[rows]
    if not (asked := TimeColumn(table, time, name, rows, ended, None, False).read().question):
        return []
    choices = (  # a saved model's predictors are settled
        Choice(each.label, {key: value for key, value in each.options.items() if key != "exclude"})
        for each in asked.choices
    )
    return [replace(asked, choices=tuple(choices))]


def patients_of(
    table: AnsweredTable,
    rows: np.ndarray,
    variables: Sequence[Variable],
    values: np.ndarray,
    y: np.ndarray,
    patient_id: str | None,
    outcome: Outcome,
) -> Links:
    """Stops to ask if a patient's rows are one follow-up, as a study would."""
    taken = [outcome.name, outcome.time, *(variable.name for variable in variables)]
    reserved = [table.find(name) or name for name in taken if name]
    columns = sort_columns(table, rows, reserved, (), (), ())
    others = [(v, encode_column(columns.cells[v.name], v)) for v in columns.variables.values()]
    numbers = table.sheet.cells.index.to_numpy()[rows]
    accepted = set(map(str, map(table.find, table.answers.get("accept", ()))))
    study = ANALYSES["study"]
    sample = CheckedRows(variables, values, others[:60], None, y, numbers, study, accepted)
    links = link_rows(table, rows, sample, columns, patient_id, False, "counts" in table.answers)
    if links.repeats is None:
        beside = Beside(table, rows[sample.rows], reserved[: 1 + bool(outcome.time)])
        asked = row_question(table, rows, sample, beside, links, outcome, {})
        ask([asked.without("exclude")] if asked else [])
    return links

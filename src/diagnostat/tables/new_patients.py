"""Which rows of a saved model's new table are one patient."""

from collections.abc import Sequence

import numpy as np

from diagnostat.errors import ask
from diagnostat.families.outcome import Outcome
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.checks.analyses import ANALYSES
from diagnostat.tables.checks.beside import Beside
from diagnostat.tables.checks.sample import CheckedRows
from diagnostat.tables.checks.study_design import row_question
from diagnostat.tables.roles.assignment import sort_columns
from diagnostat.tables.roles.linking import Links, link_rows
from diagnostat.tables.typing.variables import Variable, encode_column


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

"""Ask what the rows and times are, where a table is not one row for each patient from time 0."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from diagnostat.errors import Question
from diagnostat.families.outcome import Outcome
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.checks import survey
from diagnostat.tables.checks.beside import Beside
from diagnostat.tables.checks.chained_rows import chained_question
from diagnostat.tables.checks.endpoints import endpoint_question, other_endpoints
from diagnostat.tables.checks.late_entry import durations_since, entry_columns, entry_question
from diagnostat.tables.checks.matched_cohort import matched_cohort_question
from diagnostat.tables.checks.patient_rows import (
    Histories,
    history_question,
    named_endpoint_question,
)
from diagnostat.tables.checks.sample import CheckedRows
from diagnostat.tables.checks.stacked import stacked_question
from diagnostat.tables.checks.unequal_follow_up import unequal_question
from diagnostat.tables.roles.assignment import SortedColumns
from diagnostat.tables.roles.linking import Links
from diagnostat.tables.roles.named import Roles

ABOUT_TIMES = ("split_time", "time_dates", "negative_time")  # kinds of question
_ABOUT_ROWS = ("stacked_imputations", "several_endpoints", "repeated_outcome", "visits")
# Their evidence is worthless until each row is a patient.
_COUNTING_PATIENTS = (
    *("identifier", "matched_sets", "leak", "skipped_question", "tick_box", "number_codes"),
)


@dataclass
class LayoutFindings:
    questions: list[Question] = field(default_factory=list)
    leaks: list[str] = field(default_factory=list)  # other endpoints, kept on request
    cautions: list[str] = field(default_factory=list)


def still_open(
    of_outcome: Sequence[Question], layout: list[Question], others: list[Question]
) -> list[Question]:
    """The `layout` and `others`, less those about columns that an earlier question will settle."""
    spent = {name for each in of_outcome if each.kind in ABOUT_TIMES for name in each.columns}
    layout = [each for each in layout if not spent.issuperset(each.columns)]
    spent |= {name for each in layout for name in each.columns}
    others = [each for each in others if not spent.issuperset(each.columns or [""])]
    if _offers(of_outcome, "competing"):  # its answer decides whether `entry` can be offered
        layout = [each for each in layout if not _offers([each], "entry")]
    if any(each.kind in _ABOUT_ROWS for each in (*layout, *others)):
        others = [each for each in others if each.kind not in _COUNTING_PATIENTS]
    return layout + others


def _offers(questions: Sequence[Question], keyword: str) -> bool:
    return any(keyword in choice.options for each in questions for choice in each.choices)


def check_layout(
    table: AnsweredTable,
    rows: np.ndarray,
    sample: CheckedRows,
    columns: SortedColumns,
    links: Links,
    roles: Roles,
    family_given: bool,
) -> LayoutFindings:
    found, outcome = LayoutFindings(), sample.outcome
    own = [outcome.name, outcome.time or ""] if outcome else []
    beside = Beside(table, rows[sample.rows], [*own, *roles.design.values()])
    design = survey.design_columns(sample, beside, roles.design, roles.reserved)
    found.cautions += survey.unweighted_caution(sample, design, roles.design)
    of_rows = row_question(table, rows, sample, beside, links, outcome, roles.design)
    asked = [of_rows, survey.survey_question(sample, design, roles.design)]
    # What follows judges columns by the time, so it waits until that is settled.
    if outcome and outcome.facts.has_event and not (of_rows and _offers([of_rows], "time")):
        entries = entry_columns(sample, beside, roles.reserved) if outcome.time else []
        start = roles.design.get("entry") or next(iter(entries), None)
        lengths = durations_since(start, sample, beside) if start and outcome.time else []
        entries = [name for name in entries if name not in lengths]
        found_beside = dict.fromkeys([*other_endpoints(sample, beside, lengths), *lengths])
        others = [name for name in found_beside if name not in entries]
        used = [name for name in others if name in columns.variables]
        found.leaks += [name for name in used if name in sample.accepted]
        if doubtful := [name for name in used if name not in sample.accepted]:
            asked.append(endpoint_question(doubtful))
        if outcome.time is None:
            asked.append(unequal_question(sample, beside, family_given))
        elif entries and not of_rows and "entry" not in roles.design:
            asked.append(entry_question(sample, beside, entries))
        if outcome.time and not (of_rows or roles.matched or roles.patient_id is not None):
            asked.append(matched_cohort_question(sample, columns, links))
    found.questions += filter(None, asked)
    return found


def row_question(
    table: AnsweredTable,
    rows: np.ndarray,
    sample: CheckedRows,
    beside: Beside,
    links: Links,
    outcome: Outcome | None,
    design: Mapping[str, str],
) -> Question | None:
    """The one question that says what a patient's rows are."""
    if "imputed" not in table.answers and "counts" not in table.answers:
        own = [outcome.name, outcome.time or ""] if outcome else []
        stacked = stacked_question(table, table.patient_rows(), own)
        if stacked and stacked.columns[0] not in sample.accepted:
            return stacked
    if outcome is None:
        return None
    if question := named_endpoint_question(beside, sample.accepted):
        return question
    if links.column is None or links.patients is None or "entry" in design:
        return None
    if not outcome.facts.has_event or links.patients.max() + 1 == len(rows):
        return None
    histories = Histories.of(table, rows, sample.y, outcome, links.column, links.patients)
    predictors = [name for each in sample.variables if (name := table.find(each.name))]
    is_open = (
        sample.outcome and links.column not in sample.accepted
    )  # a saved model's time is fixed
    if is_open and (question := chained_question(histories, sample.analysis)):
        return question
    return history_question(histories, predictors, sample.analysis, sample.accepted)

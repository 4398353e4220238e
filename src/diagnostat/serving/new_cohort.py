"""Patients with known outcomes, read as a saved model needs them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from diagnostat.errors import Choice, DataError, Question, ask, listing
from diagnostat.families.outcome import Outcome
from diagnostat.fitted.fingerprint import copied_rows
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.fitted.new_values import column_questions, follow_up_questions, impossible_question
from diagnostat.fitted.stored_units import discarded_questions
from diagnostat.messages import Note
from diagnostat.serving.prediction import value_notes
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.answers import Answers
from diagnostat.tables.cohort import Cohort, Flow
from diagnostat.tables.new_patients import lost_time_questions, patients_of
from diagnostat.tables.reading import Table, TableLike
from diagnostat.tables.roles.linking import REPEATED
from diagnostat.tables.source_columns import read_sources
from diagnostat.tables.stored_answers import about_renamed
from diagnostat.tables.typing.variables import Variable
from diagnostat.tables.unmatched import require_matched
from diagnostat.validation.endings import competing

_MOST_REFUSED = 0.02  # of patients; leaving out more could change the figures
_SOME_SEEN = 0.1


@dataclass(frozen=True)
class NewCohort:
    cohort: Cohort  # with every variable of the model; one that was not read is blank
    table: AnsweredTable
    is_development: bool  # whether these are the very patients that the model was built on


def read_cohort(
    saved: DiagnosticModel,
    table: TableLike | Table,
    model: str,
    outcome: Outcome,
    *,
    patient_id: str | None = None,
    used_only: bool = False,
    development: Cohort | None = None,
    **answers: Unpack[Answers],
) -> NewCohort:
    """Rows that are copies of the `development` cohort's are left out."""
    called = {saved.outcome.name: outcome.name, saved.outcome.time or "": outcome.time or ""}
    called = {old: new for old, new in called.items() if old != new}
    latest, *earlier = (about_renamed(a, called) for a in (saved.answers, *saved.earlier_answers))
    new = replace(saved, answers=latest, earlier_answers=tuple(earlier)).read(
        table, model, outcome=outcome, used_only=used_only, **answers
    )
    opened, read = new.table, new.table.patient_rows()
    lists = (value for value in (opened.stored or {}).values() if isinstance(value, list))
    known = {entry for value in lists for entry in value}
    unmatched = [each for each in opened.unmatched if each.entry not in known]
    require_matched(opened, unmatched, opened.answers.get("missing", ()))
    assert new.y is not None
    rows, left_out = read, dict[str, int]()
    for reason, marked in {
        Note("no outcome"): np.isnan(new.y.reshape(len(opened), -1)[:, 0]),
        Note("no predictor recorded"): new.empty,
        Note("an impossible value"): new.refused,
        Note("a copy in the development cohort"): np.zeros(len(opened), dtype=bool)
        if development is None
        else copied_rows(new.values, new.y, development.values, development.y),
    }.items():
        if count := int(marked[rows].sum()):
            left_out[reason], rows = count, rows[~marked[rows]]
    questions, refused = [], left_out.get("an impossible value", 0)
    if refused > max(_MOST_REFUSED * len(read), 1):
        limits = {name: e.limits for name, e in new.beyond.items() if e.rows[read].any()}
        questions.append(impossible_question([*limits], np.array([*limits.values()]), refused))
    values, y = new.values[rows], new.y[rows]
    seen = saved.development.share_seen(values, y) if saved.development and len(y) else 0.0
    cautions = list(saved.cautions)
    if _SOME_SEEN < seen < 1:
        cautions.append(_partly_seen(seen))
        if opened.find(outcome.name) not in map(opened.find, opened.answers.get("accept", ())):
            questions.append(_overlap_question(outcome.name, seen))
    accepted = set(map(opened.find, opened.answers.get("accept", ())))
    if saved.outcome_scale and (name := opened.find(outcome.time or outcome.name)):
        questions += discarded_questions(opened, name, saved.outcome_scale.centiles[3], 0.0)
    if len(y) and opened.find(outcome.time or outcome.name) not in accepted:
        questions += _outcome_questions(saved, outcome, opened, rows, y)
    ask([*lost_time_questions(opened, outcome), *questions])
    if not len(y) and "a copy in the development cohort" in left_out:
        raise DataError("These are the patients of the development table. Give other ones.")
    _require_outcomes(saved, outcome, y)
    if outcome.competing and not competing(y).any():
        cautions.append(_none_competed(outcome))
    links = patients_of(opened, rows, saved.variables, values, y, patient_id, outcome)
    counted = [
        Note("Left out, with {reason}: {count} row{count:plural}.", reason=reason, count=count)
        for reason, count in left_out.items()
    ]
    used = [*(saved.variables[j].name for j in saved.used(model)), outcome.name, outcome.time or ""]
    if links.repeats is not None:
        kept = ~links.repeats
        left_out[REPEATED], rows, values, y = int(np.sum(~kept)), rows[kept], values[kept], y[kept]
    cohort = Cohort(
        outcome=outcome,
        variables=saved.variables,
        values=values,
        y=y,
        rows=rows,
        patients=links.patients,
        set_aside={},
        notes=(
            *filter(None, [saved.origin]),
            *cautions,
            *new.notes,
            *links.notes,
            *counted,
            *value_notes(saved, values, saved.used(model)),
        ),
        patient_column=links.column,
        answers=opened.answers,
        cell_answers=opened.lasting,
        decisions=opened.decisions,
        cautions=tuple(cautions),
        flow=Flow(len(opened), len(opened.assessed_rows()), opened.exclusions() | left_out),
        sources=read_sources(opened, [*filter(None, map(opened.find, used))], rows, links.patients),
        row_numbers=opened.sheet.cells.index.to_numpy()[rows],
    )
    return NewCohort(cohort, opened, seen == 1)


def renamed(outcome: Outcome, name: str | None, time: str | None) -> Outcome:
    """The model's outcome, under the names that its columns have in another table."""
    if time is not None and outcome.time is None:
        raise DataError("`time` does not apply to this kind of outcome. Leave it out.")
    return replace(outcome, name=name or outcome.name, time=time or outcome.time)


def _outcome_questions(
    saved: DiagnosticModel, outcome: Outcome, table: AnsweredTable, rows: np.ndarray, y: np.ndarray
) -> Iterator[Question]:
    if (scale := saved.outcome_scale) is None:
        return
    name = str(table.find(outcome.time or outcome.name))
    written = table.unconverted[name][rows] if name in table.unconverted else None
    if outcome.time:
        built = saved.development
        events = built.events / built.rows if built and built.events else None
        yield from follow_up_questions(outcome.time, y, written, scale.centiles, events)
    elif found := list(column_questions(Variable(outcome.name), y, *scale, written)):
        yield from found
    elif count := int(np.sum((y < scale.limits[0]) | (y > scale.limits[1]))):
        yield impossible_question([outcome.name], scale.limits[None], count)


def _require_outcomes(saved: DiagnosticModel, outcome: Outcome, y: np.ndarray) -> None:
    if len(np.unique(y, axis=0)) < 2 or (outcome.time and not y[:, 1].any()):
        raise DataError(
            "Outcome {name!r} does not vary here. Add rows of each class.", name=outcome.name
        )
    if outcome.time and not y[y[:, 0] <= outcome.horizons[0], 1].any():
        raise DataError(
            "The model gives risks at a time of {horizon:g}, but no patient here has the event by "
            "then. Check the unit of {name!r}, or add patients.",
            horizon=outcome.horizons[0],
            name=outcome.time,
        )
    if outcome.time and y[:, 0].max() < max(outcome.horizons):
        raise DataError(
            "The model gives risks at a time of {horizon:g}, but {name!r} ends at {last:g} here. "
            "Check its unit, or follow the patients for longer.",
            horizon=max(outcome.horizons),
            name=outcome.time,
            last=y[:, 0].max(),
        )


def _none_competed(outcome: Outcome) -> Note:
    return Note(
        "None of these patients had the competing event ({labels}). If it was recorded as "
        "censoring, the observed risks are too high.",
        labels=listing(outcome.competing),
    )


def _partly_seen(share: float) -> Note:
    return Note(
        "About {share:.0%} of these patients were among those that the model was built on, which "
        "flatters it.",
        share=round(share, 1),
    )


def _overlap_question(outcome: str, share: float) -> Question:
    choices = (
        Choice(Note("Remove those patients from the file, and run this again"), {}),
        Choice(Note("Go on, with a caution in the report"), {"accept": [outcome]}),
    )
    return Question("development_patients", (outcome,), _partly_seen(share), choices)

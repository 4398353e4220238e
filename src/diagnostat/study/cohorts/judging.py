"""Check the cohorts before anything is fitted, and judge the published model on them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logit

from diagnostat.equation.equation import Equation
from diagnostat.errors import Choice, DataError, Question, ask, listing
from diagnostat.fitted.composite import Rule
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.messages import Note
from diagnostat.study.cohorts.sources import SAME_PATIENTS, CohortSource, within_cohort
from diagnostat.study.external import ExternalValidation, judge
from diagnostat.study.new_cohort import NewCohort, read_cohort
from diagnostat.study.plan import Plan
from diagnostat.study.publishing import published_model
from diagnostat.tables.answers import merge_options
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.design.terms import Design, Term
from diagnostat.tables.reading import as_names
from diagnostat.validation.thresholds import Decision


def check_cohorts(plan: Plan, cohort: Cohort, sources: Sequence[CohortSource]) -> None:
    """Raise, before anything is fitted, what would stop a model that used every column."""
    questions: list[Question] = []
    for source in sources:
        present = [j for j, each in enumerate(cohort.variables) if source.table.find(each.name)]
        for used in (present, []):  # a cell that cannot be read matters only if the model uses it
            try:
                _read(plan, _stand_in(cohort, used), cohort, source)
            except DataError as error:
                if not (error.questions or used):
                    raise
                questions += [each for each in error.questions if each not in questions]
    ask(questions)


def _stand_in(cohort: Cohort, used: list[int]) -> DiagnosticModel:
    design = Design(cohort.variables, np.zeros(len(cohort.variables)), tuple(map(Term, used)))
    rule = Rule(Equation(design, 0.0, np.ones(len(used))), {})
    return published_model(cohort, {"any": rule}, "any", "any", Decision())


def validate_cohorts(
    plan: Plan, saved: DiagnosticModel, cohort: Cohort, sources: Sequence[CohortSource]
) -> dict[str, ExternalValidation]:
    found = {}
    for source in sources:
        _require_used_columns(saved, source)
        new = _read(plan, saved, cohort, source)
        if new.is_development:
            raise DataError(within_cohort(source.name, SAME_PATIENTS))
        compare = list(filter(new.table.find, as_names(plan.compare)))
        prevalence = _case_control_prevalence(plan, cohort, new.cohort)
        found[source.name] = judge(saved, saved.recommended, new, None, prevalence, compare)
    return found


def _case_control_prevalence(plan: Plan, development: Cohort, cohort: Cohort) -> float | None:
    """The population's, if the cohort's share of events is more like the case-control table's."""
    if plan.prevalence is None:
        return None
    own, sampled, population = logit([cohort.y.mean(), development.y.mean(), plan.prevalence])
    return plan.prevalence if abs(own - sampled) < abs(own - population) else None


def _require_used_columns(saved: DiagnosticModel, source: CohortSource) -> None:
    absent = [each.name for each in saved.variables if not source.table.find(each.name)]
    if needed := [
        saved.variables[j].name for j in saved.used() if saved.variables[j].name in absent
    ]:
        message = Note(
            "The table has no column {names}, which the model needs. Add it.", names=listing(needed)
        )
        choice = Choice(
            Note("Build the model without the columns that it lacks"), {"exclude": absent}
        )
        ask(
            [
                Question(
                    "absent_column", tuple(needed), within_cohort(source.name, message), (choice,)
                )
            ]
        )


def _read(plan: Plan, saved: DiagnosticModel, cohort: Cohort, source: CohortSource) -> NewCohort:
    own = ("counts", "join_rows") if source.column else ()
    answers: dict[str, Any] = {key: plan.answers[key] for key in own if key in plan.answers}
    # Accepting a column of the development table says nothing of a cohort's. So a cohort's
    # questions are settled by accepting the outcome's column too.
    if cohort.outcome.name in (accepted := plan.answers.get("accept", ())):
        answers["accept"] = accepted
    try:
        return read_cohort(
            replace(saved, answers=cohort.cell_answers),
            source.table,
            saved.recommended,
            saved.outcome,
            patient_id=plan.patient_id and source.table.find(plan.patient_id),
            development=cohort,
            **answers,
        )
    except DataError as error:
        ask(_of_cohort(source.name, cohort.outcome.name, each) for each in error.questions)
        raise DataError(within_cohort(source.name, error.message)) from None


def _of_cohort(name: str, outcome: str, question: Question) -> Question:
    """A study's options would change the development table's cells too."""
    safe = [
        replace(each, options=merge_options(each.options, {"accept": outcome}))
        if "accept" in each.options
        else each
        for each in question.choices
        if {*each.options} & {"accept", "valid", "missing"}
    ]
    mend = Choice(Note("Correct that cohort's file, and run this again"), {})
    return replace(question, message=within_cohort(name, question.message), choices=(*safe, mend))

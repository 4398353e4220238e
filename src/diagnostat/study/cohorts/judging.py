"""Check the cohorts before anything is fitted, and judge the published model on them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace

import numpy as np
from scipy.special import logit

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError, Question, ask
from diagnostat.fitted.composite import Rule
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.messages import Note
from diagnostat.models.candidate import PLAIN, Complexity
from diagnostat.models.registry import complexity, unresampled
from diagnostat.serving.external import ExternalValidation, judge
from diagnostat.serving.new_cohort import NewCohort, read_cohort
from diagnostat.serving.publishing import published_model
from diagnostat.study.cohorts.absent import absent_column_questions
from diagnostat.study.cohorts.membership import ValidationCohort
from diagnostat.study.cohorts.naming import DEVELOPMENT
from diagnostat.study.cohorts.overlap import overlaps
from diagnostat.study.cohorts.own_options import about_cohort, with_hint, within_cohort
from diagnostat.study.cohorts.sources import SAME_PATIENTS, CohortSource
from diagnostat.study.plan import Plan
from diagnostat.tables.answered import open_answered
from diagnostat.tables.answers import merge_options
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.design.terms import Design, Term
from diagnostat.tables.labelling.names import Labels
from diagnostat.tables.labelling.settling import check_cohort_names
from diagnostat.tables.named_columns import read_levels
from diagnostat.tables.reading import as_names
from diagnostat.validation.thresholds import Decision

_OF_LABELS = ("missing", "recode", "fill")


def check_cohorts(plan: Plan, cohort: Cohort, sources: Sequence[CohortSource]) -> None:
    """Raise, before anything is fitted, what would stop a model that used every column."""
    check_cohort_names(Labels.of(cohort.answers), [DEVELOPMENT, *(each.name for each in sources)])
    questions: list[Question] = []
    for source in sources:
        if source.drawn:
            continue
        with about_cohort(source.name):  # which refuses an answer that matches nothing
            own = {key: source.answers.get(key) for key in _OF_LABELS}
            shaper = source.shaper(cohort)
            open_answered(source.table, shaper.about(merge_options(own), derived=False))
        needed = _surely_needed(plan, cohort, source)
        if absent := absent_column_questions(_stand_in(cohort, []), needed, source, fitted=False):
            questions += absent
            continue
        present = [j for j, each in enumerate(cohort.variables) if shaper.outline.find(each.name)]
        for used in (present, []):  # a cell that cannot be read matters only if the model uses it
            try:
                _read(plan, _stand_in(cohort, used), cohort, source)
            except DataError as error:
                if not (error.questions or used):
                    raise
                questions += [each for each in error.questions if each not in questions]
    ask(questions)


def _surely_needed(plan: Plan, cohort: Cohort, source: CohortSource) -> list[int]:
    """The variables that the user named, or all of them if no model asked for selects any."""
    models = [unresampled(name).split("+") for name in as_names(plan.models)]
    every = plan.predictors is not None or (models and all(any(map(_keeps_all, m)) for m in models))
    named = {name.casefold() for name in (*as_names(plan.keep), *as_names(plan.base))}
    return [j for j, each in enumerate(cohort.variables) if every or each.name.casefold() in named]


def _keeps_all(model: str) -> bool:
    return model in ("full", "ridge", *PLAIN) or complexity(model) >= Complexity.COMBINATION


def _stand_in(cohort: Cohort, used: list[int]) -> DiagnosticModel:
    design = Design(cohort.variables, np.zeros(len(cohort.variables)), tuple(map(Term, used)))
    rule = Rule(Equation(design, 0.0, np.ones(len(used))), {})
    return published_model(cohort, {"any": rule}, "any", "any", Decision())


def validate_cohorts(
    plan: Plan,
    saved: DiagnosticModel,
    cohort: Cohort,
    sources: Sequence[CohortSource],
    directions: Mapping[str, bool],
) -> dict[str, ValidationCohort]:
    """`directions` are the existing scores', as the development cohort gave them."""
    ask(
        q
        for each in sources
        for q in absent_column_questions(saved, saved.used(), each, fitted=True)
    )
    read = [source.drawn or _read(plan, saved, cohort, source) for source in sources]
    shared, found = overlaps(sources, [each.cohort for each in read]), {}
    for source, new in zip(sources, read, strict=True):
        if new.is_development:
            raise DataError(within_cohort(source.name, SAME_PATIENTS))
        judged = _judge(plan, saved, cohort, new, source, directions)
        found[source.name] = ValidationCohort(
            **{each.name: getattr(judged, each.name) for each in fields(judged)},
            is_random=source.drawn is not None,
            table_rows=source.table_rows(new.cohort),
            overlaps=tuple(shared[source.name]),
        )
    return found


def _judge(
    plan: Plan,
    saved: DiagnosticModel,
    cohort: Cohort,
    new: NewCohort,
    source: CohortSource,
    directions: Mapping[str, bool],
) -> ExternalValidation:
    """A subgroup that this cohort cannot show is passed over, and a note says so."""
    own, subgroup, notes = new.cohort, [], []
    for name in as_names(plan.subgroup):
        try:
            read_levels(new.table, new.table.require([name])[0], own.rows, own.patients, "subgroup")
            subgroup.append(name)
        except DataError as error:
            why = error.message
            notes.append(Note("There are no results for {name!r}. {why}", name=name, why=why))
    lost = {Note("a patient in the development cohort"): source.in_development} | own.flow.left_out
    flow = replace(
        own.flow,
        read=own.flow.read + source.in_development,
        left_out={why: count for why, count in lost.items() if count},
    )
    new = replace(new, cohort=replace(own, notes=(*own.notes, *notes), flow=flow))
    prevalence = plan.prevalence if source.drawn else _case_control_prevalence(plan, cohort, own)
    return judge(saved, saved.recommended, new, None, prevalence, None, subgroup, directions)


def cohort_notes(cohorts: Mapping[str, ValidationCohort]) -> Iterator[str]:
    """What reading each cohort gave rise to, for the study's notes."""
    for name, each in cohorts.items():
        for note in each.cohort.notes:
            if each.is_random:
                yield Note("In the validation set: {note}", note=note)
            elif note not in each.saved.cautions:
                yield within_cohort(name, with_hint(name, note))


def _case_control_prevalence(plan: Plan, development: Cohort, cohort: Cohort) -> float | None:
    """The population's, if the cohort's share of events is more like the case-control table's."""
    if plan.prevalence is None:
        return None
    own, sampled, population = logit([cohort.y.mean(), development.y.mean(), plan.prevalence])
    return plan.prevalence if abs(own - sampled) < abs(own - population) else None


def _read(plan: Plan, saved: DiagnosticModel, cohort: Cohort, source: CohortSource) -> NewCohort:
    """Another table is read as `validate` would read it. The study's own has all its answers."""
    answers = source.answers
    if source.column:
        saved = replace(saved, answers=cohort.cell_answers | {"where": []})  # those rows are gone
        answers = merge_options({"convert": cohort.cell_answers.get("convert")}, answers)
    with about_cohort(source.name):
        return read_cohort(
            saved,
            source.table,
            saved.recommended,
            saved.outcome,
            patient_id=plan.patient_id and source.shaper(cohort).outline.find(plan.patient_id),
            development=cohort,
            **answers,
        )

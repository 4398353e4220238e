"""Validation cohorts: another file, a column's level, or the rows past a cut-off."""

import operator
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from diagnostat.equation.equation import Equation
from diagnostat.errors import Choice, DataError, Question, ask, listing
from diagnostat.fitted.composite import Rule
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.messages import Note
from diagnostat.study.columns import read_dates, read_levels
from diagnostat.study.external import ExternalValidation, judge
from diagnostat.study.new_cohort import NewCohort, read_cohort
from diagnostat.study.plan import Plan
from diagnostat.study.publishing import published_model
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.answers import merge_options
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.design.terms import Design, Term
from diagnostat.tables.reading import Table, TableLike, as_names, open_table
from diagnostat.tables.roles.names import patient_rank, words
from diagnostat.tables.source import TableFile
from diagnostat.tables.typing.cells import label_key, matching
from diagnostat.tables.typing.variables import level_codes, numbers
from diagnostat.validation.thresholds import Decision

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_VALIDATION = re.compile(r"test|valid|hold ?out|external|^val$|验证|驗證|测试|測試|外部")
_DEVELOPMENT = re.compile(r"train|deriv|develop|discovery|^dev$|训练|訓練|建模|开发|開發")
_SPLIT = re.compile(r"\b(?:set|dataset|split|partition|cohort|sample|group)\b|数据集|队列|分组")
_CENTRE = re.compile(r"\b(?:site|cent(?:er|re)|hospital|year)\b|中心|医院|醫院|年")
_SAME_PATIENTS = Note("These are the patients of the development table. Give other ones.")


@dataclass(frozen=True)
class CohortSource:
    name: str
    table: Table
    column: str | None = None  # for rows of the study's own table
    rows: np.ndarray | None = None  # which of them


def cohort_sources(plan: Plan, table: AnsweredTable) -> list[CohortSource]:
    sources: list[CohortSource] = []
    for number, given in enumerate(plan.validate_on or (), 1):
        if isinstance(given, str) and not os.path.isfile(given) and re.search("[<>=]", given):
            column, rows = _marked_rows(table, given)
            if column in table.require([plan.outcome, *as_names(plan.time)]):
                raise DataError("A cohort cannot be chosen by its outcome. Correct `validate_on`.")
            source = CohortSource(given, _part_of(table.original, rows), column, rows)
        else:
            name = Path(given).stem if isinstance(given, str | os.PathLike) else f"cohort {number}"
            source = CohortSource(name, _opened(plan, name, given))
        taken = source.name in [each.name for each in sources]
        sources.append(replace(source, name=f"{source.name} {number}") if taken else source)
    return sources


def _opened(plan: Plan, name: str, given: TableLike) -> Table:
    """A file that is ambiguous by itself is read as the development table is."""
    try:
        return open_table(given)
    except DataError as error:
        if error.questions and plan.reading and isinstance(given, str | Path):
            return _opened(replace(plan, reading={}), name, TableFile(given, **plan.reading))
        ask(replace(each, message=_within(name, each.message)) for each in error.questions)
        raise


def development_rows(sources: Sequence[CohortSource]) -> np.ndarray | None:
    marked = [each.rows for each in sources if each.rows is not None]
    if marked and np.any(marked, axis=0).all():
        raise DataError("`validate_on` takes every row. Leave some to develop the model on.")
    return ~np.any(marked, axis=0) if marked else None


def _part_of(table: Table, rows: np.ndarray) -> Table:
    return replace(table, sheet=replace(table.sheet, cells=table.sheet.cells[rows], written=None))


def _marked_rows(table: Table, condition: str) -> tuple[str, np.ndarray]:
    signs = list(re.finditer("[<>]=?|==?", condition))
    # A column's name may itself hold one of the signs.
    sign = next((s for s in signs if table.find(condition[: s.start()].strip())), signs[0])
    (name,) = table.require([condition[: sign.start()].strip()])
    value = condition[sign.end() :].strip()
    if (blank := table.column(name).cells.isna()).any():
        raise DataError(
            "{name!r} is blank in row {row}, so that patient's cohort is unknown. Fill it in.",
            name=name,
            row=blank.idxmax(),
        )
    if sign[0] in _COMPARISONS:
        rows = _past_cut_off(table, name, sign[0], value)
    else:
        codes, levels = read_levels(table, name, np.arange(len(table)), None, "validate_on")
        level = value if value in levels else matching(value, levels)
        if level is None:
            raise DataError(
                "{name!r} has no level {value!r}. Give `validate_on` one of {levels}.",
                name=name,
                value=value,
                levels=listing(levels),
            )
        rows = codes == levels.index(level)
    if not rows.any():
        raise DataError("No row has {condition}. Correct `validate_on`.", condition=condition)
    return name, rows


def _past_cut_off(table: Table, name: str, sign: str, value: str) -> np.ndarray:
    column = table.column(name)
    if not column.is_date and re.fullmatch(r"[+-]?[\d.]*\d", value) and value.count(".") < 2:
        return _COMPARISONS[sign](numbers(column.cells, name), float(value))
    if not re.match(r"\d{4}", value):
        raise DataError(
            "`validate_on` has the cut-off {value!r}. Give a number, or a date such as 2021-07-01.",
            value=value,
        )
    (cut,) = read_dates(pd.Series([value]), value)
    # A year or a month stands for all of it, so "after 2020" starts in 2021.
    parts = re.findall(r"\d+", value)
    period = cut.iloc[0].to_period("D" if len(parts[0]) > 4 else "YMD"[min(len(parts), 3) - 1])
    day = period.end_time if sign in (">", "<=") else period.start_time
    found = [_COMPARISONS[sign](each, day) for each in read_dates(column.cells, name)]
    if not found[0].equals(found[-1]):
        raise DataError(
            "The dates in {name!r} may be day first or month first. Write them like 2021-07-01.",
            name=name,
        )
    return found[0].to_numpy()


def cohort_questions(
    plan: Plan, table: AnsweredTable, sources: Sequence[CohortSource]
) -> Iterator[Question]:
    """About a column that divides the table in advance, yet is not named in `validate_on`."""
    settled = {*table.answers.get("accept", ()), *(each.column for each in sources)}
    settled |= set(table.require([plan.outcome, *as_names(plan.exclude)]))
    split_by = table.require(as_names(plan.split_by))
    offered = table.names if plan.predictors is None else table.require(as_names(plan.predictors))
    texts = set(table.sheet.cells.select_dtypes(exclude="number")) | set(table.sheet.labels)
    for name in dict.fromkeys([*split_by, *(name for name in offered if name in texts)]):
        if name in settled or table.raw(name).iloc[:1000].nunique() > 6:
            continue
        levels = _validation_levels(table, name, name in split_by)
        if levels:
            yield _cohort_question(name, levels, name in split_by)


def _validation_levels(table: Table, name: str, is_split: bool) -> list[str]:
    codes, levels = level_codes(table.column(name, "categorical").cells)
    labels = {level: words(level) for level in levels}
    developed = [level for level in levels if _DEVELOPMENT.search(labels[level])]
    validated = [level for level in levels if _VALIDATION.search(labels[level])]
    if developed and validated and {*developed, *validated} == {*levels}:
        return [level for level in validated if level not in developed]
    if is_split and len(levels) == 2 and not _CENTRE.search(words(name)):
        shares = np.bincount(codes[codes >= 0]) / len(codes)
        named = any(each.search(words(name)) for each in (_SPLIT, _DEVELOPMENT, _VALIDATION))
        if validated or developed or named or shares.min() < 0.4:
            rest = [level for level in levels if developed and level not in developed]
            return (validated or rest or [levels[shares.argmin()]])[:1]
    return []


def _cohort_question(name: str, levels: list[str], is_split: bool) -> Question:
    conditions = [f"{name}={level}" for level in levels]
    forward = Choice(
        Note("Build the model on the others, and validate it on {levels}", levels=listing(levels)),
        {"validate_on": conditions},
    )
    if is_split:
        message = Note(
            "{name!r} seems to divide the patients into a development and a validation cohort. "
            "Holding out each in turn would also train on the validation cohort, and report the "
            "average of both directions.",
            name=name,
        )
        other = Choice(Note("They are centres: hold out each in turn"), {"accept": [name]})
    else:
        message = Note(
            "{name!r} seems to divide the patients into a development and a validation cohort. As "
            "it stands, the model would be built on both.",
            name=name,
        )
        other = Choice(Note("Use all patients, and leave that column out"), {"exclude": [name]})
    return Question("cohort_column", (name,), message, (forward, other))


def apart_from_development(
    plan: Plan, table: AnsweredTable, cohort: Cohort, sources: Sequence[CohortSource]
) -> list[CohortSource]:
    """Without the rows of patients who also have a development row."""
    named = table.require(as_names(plan.patient_id or None))
    names = named or [
        name
        for name in [*filter(table.find, [cohort.patient_column or ""]), *cohort.set_aside]
        if plan.patient_id is None and patient_rank(name, table.raw(name)) == 0
    ]
    known, kept = set(_identities(table, names[0])[cohort.rows]) - {""} if names else set(), []
    for source in sources:
        name = source.table.find(names[0]) if names else None
        seen = np.isin(_identities(source.table, name), list(known)) if name else np.zeros(0, bool)
        if count := int(seen.sum()):
            if not named:
                ask([_shared_patients_question(names[0], count)])
            if seen.all():
                raise DataError(_within(source.name, _SAME_PATIENTS))
            part = _part_of(source.table, ~seen)
            note = Note(
                "Left out, as their patients are in the development cohort: {count} "
                "row{count:plural}.",
                count=count,
            )
            source = replace(source, table=replace(part, sheet=replace(part.sheet, notes=(note,))))
        kept.append(source)
    return kept


def _identities(table: Table, name: str) -> np.ndarray:
    codes, labels = level_codes(table.column(name, "text").cells)
    return np.array([*(label_key(label).lstrip("0") for label in labels), ""])[codes]


def _shared_patients_question(name: str, count: int) -> Question:
    message = Note(
        "{count} validation rows have a {name!r} that the development cohort has too.",
        count=count,
        name=name,
    )
    choices = (
        Choice(Note("They are the same patients: leave those rows out"), {"patient_id": name}),
        Choice(Note("Every row is a different patient"), {"patient_id": ""}),
    )
    return Question("shared_patients", (name,), message, choices)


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
            raise DataError(_within(source.name, _SAME_PATIENTS))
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
        ask([Question("absent_column", tuple(needed), _within(source.name, message), (choice,))])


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
        raise DataError(_within(source.name, error.message)) from None


def _within(cohort: str, text: str) -> Note:
    return Note("In the validation cohort {name!r}: {note}", name=cohort, note=text)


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
    return replace(question, message=_within(name, question.message), choices=(*safe, mend))

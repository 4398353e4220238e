"""Cohorts that the user did not declare, and patients who would be in two of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from diagnostat.errors import Choice, DataError, Question, ask, listing
from diagnostat.messages import Note
from diagnostat.options.declared.rows import OF_ROWS
from diagnostat.study.cohorts.own_options import about_cohort, within_cohort
from diagnostat.study.cohorts.sources import SAME_PATIENTS, CohortSource, part_of
from diagnostat.study.plan import Plan
from diagnostat.tables.answered import AnsweredTable, open_answered
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.reading import Table, as_names
from diagnostat.tables.roles.names import patient_rank, words
from diagnostat.tables.typing.cells import label_key
from diagnostat.tables.typing.variables import level_codes

_VALIDATION = re.compile(r"test|valid|hold ?out|external|^val$|验证|驗證|测试|測試|外部")
_DEVELOPMENT = re.compile(r"train|deriv|develop|discovery|^dev$|训练|訓練|建模|开发|開發")
_SPLIT = re.compile(r"\b(?:set|dataset|split|partition|cohort|sample|group)\b|数据集|队列|分组")
_CENTRE = re.compile(r"\b(?:site|cent(?:er|re)|hospital|year)\b|中心|医院|醫院|年")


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
        shares = np.bincount(codes[codes >= 0]) / np.sum(~table.is_hidden)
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
        with about_cohort(source.name):
            name = source.shaper(cohort).outline.find(names[0]) if names else None
        if name is None:
            kept.append(source)
            continue
        own = source.table
        if name not in own.names:
            with about_cohort(source.name):
                own = open_answered(
                    own, source.answers, stored=cohort.cell_answers
                ).with_excluded_rows()
        identities = _identities(own, name)
        seen = np.isin(identities, list(known))
        if count := int(seen.sum()):
            if not named:
                ask([_shared_patients_question(names[0], count)])
            if seen.all():
                raise DataError(within_cohort(source.name, SAME_PATIENTS))
            source = _without(source, seen)
        kept.append(replace(source, identities=identities[~seen]))
    return kept


def _without(source: CohortSource, seen: np.ndarray) -> CohortSource:
    of_rows = {key: source.answers.get(key) for key in OF_ROWS}
    with about_cohort(source.name):
        count = int(seen[open_answered(source.table, of_rows).patient_rows()].sum())
    note = Note(
        "Left out, as their patients are in the development cohort: {count} row{count:plural}.",
        count=count,
    )
    part, rows = part_of(source.table, ~seen), source.rows
    if rows is not None:
        rows = np.isin(np.arange(len(rows)), np.flatnonzero(rows)[~seen])
    part = replace(part, sheet=replace(part.sheet, notes=(*part.sheet.notes, note)))
    return replace(source, table=part, rows=rows, in_development=count)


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

"""Read and check all that a study needs, before anything is fitted."""

import os
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from diagnostat.errors import DataError
from diagnostat.judging.existing_score import require_usable_score
from diagnostat.judging.scheme import Scheme, scheme_for
from diagnostat.messages import Note
from diagnostat.models.training import Recipe
from diagnostat.study.analyses.added_value import base_positions
from diagnostat.study.cohorts.judging import check_cohorts
from diagnostat.study.cohorts.naming import is_condition
from diagnostat.study.cohorts.questions import apart_from_development, cohort_questions
from diagnostat.study.cohorts.random_split import split_at_random
from diagnostat.study.cohorts.sources import (
    CohortSource,
    cohort_sources,
    development_rows,
    with_own_options,
    with_text_withheld,
)
from diagnostat.study.log_outcome import with_chosen_scale
from diagnostat.study.plan import Plan, require_table
from diagnostat.study.recipe import recipe_for
from diagnostat.tables.answered import open_answered
from diagnostat.tables.answers import Meanings, repeated
from diagnostat.tables.cohort import Cohort, prepare_cohort
from diagnostat.tables.design.groups import read_groups
from diagnostat.tables.named_columns import read_levels, read_score
from diagnostat.tables.reading import Table, TableLike, as_names
from diagnostat.tables.typing.variables import level_codes


@dataclass(frozen=True)
class Prepared:
    """All that can be read and checked before anything is fitted."""

    plan: Plan
    cohort: Cohort
    identifiers: dict[str, np.ndarray]
    scheme: Scheme
    recipe: Recipe
    subgroups: dict[str, tuple[np.ndarray, tuple[str, ...]]]  # each row's code, and the levels
    scores: dict[str, np.ndarray]
    base: list[int]
    sources: list[CohortSource]


def prepare_study(plan: Plan, table: TableLike) -> Prepared:
    """Raises `DataError`, with every question that the table leaves open."""
    require_table(table)
    plan.require_found()
    plan = with_own_options(plan)
    if isinstance(plan.groups, str | os.PathLike):
        plan = replace(plan, groups=read_groups(os.fspath(plan.groups)))
    answers = dict(plan.answers)
    if not all(map(is_condition, plan.validate_on or ())):  # a mark may be another table's alone
        answers |= repeated({"missing": answers.get("missing")})
    opened = open_answered(table, answers)
    _refuse_resampled(opened)
    named = opened.require([*as_names(plan.predictors), *as_names(plan.keep), *as_names(plan.base)])
    compared = opened.require(as_names(plan.compare))
    sources = cohort_sources(plan, opened)
    dividers = [each.column for each in sources if each.column]
    development = development_rows(sources)
    for name in {*opened.require(as_names(plan.split_by))} & {*dividers}:
        if opened.raw(name)[development].nunique() < 2:  # `validate_on` answered its question
            plan = replace(plan, split_by=None)
    dividers = [name for name in dividers if name not in named]
    scores_only = [name for name in compared if name not in named]
    everyone = opened.patient_rows()
    read = partial(
        prepare_cohort,
        opened,
        plan.outcome,
        plan.event,
        family=plan.family,
        order=plan.order,
        time=plan.time,
        horizon=plan.horizon,
        competing=plan.competing,
        predictors=None if plan.predictors is None else named,
        exclude=plan.exclude,
        categorical=plan.categorical,
        patient_id=plan.patient_id,
        reserved=[*scores_only, *as_names(plan.split_by), *dividers],
        development=None if development is None else development[everyone],
    )
    cohort = read(questions=cohort_questions(plan, opened, sources))
    plan.require_suited_to(cohort.outcome.family)
    sources = apart_from_development(plan, opened, cohort, sources)
    if plan.holdout is not None:
        rest = True if development is None else development[everyone]
        cohort, drawn = split_at_random(
            plan, opened, cohort, lambda taken: read(development=rest & ~taken, settled=True)
        )
        sources.insert(0, drawn)
    aside = dict.fromkeys(dividers, Note("it divides the cohorts"))
    cohort = with_chosen_scale(
        replace(cohort, set_aside=cohort.set_aside | aside), plan.log_outcome
    )
    scheme = scheme_for(
        opened, cohort, plan.seed, plan.folds, plan.repeats, plan.split_by, plan.is_default
    )
    recipe = recipe_for(plan, opened, cohort, scheme)
    subgroups = {
        name: read_levels(opened, name, cohort.rows, cohort.patients, "subgroup")
        for name in opened.require(as_names(plan.subgroup))
    }
    if scheme.column is not None:
        subgroups[scheme.column] = scheme.folds[0], scheme.levels
    scores = {name: read_score(opened, name, cohort.rows) for name in compared}
    sides = [np.ones(len(cohort.y), dtype=bool), *scheme.training_rows()]
    for name, score in scores.items():
        require_usable_score(recipe.family, name, score, cohort.y, sides)
    base = base_positions(cohort, opened.require(as_names(plan.base)))
    plan = replace(plan, answers=cast(Meanings, cohort.answers))
    identifiers = _identifiers(opened, cohort)
    check_cohorts(plan, cohort, sources)
    plan = with_text_withheld(plan, sources, cohort)
    return Prepared(plan, cohort, identifiers, scheme, recipe, subgroups, scores, base, sources)


def _identifiers(table: Table, cohort: Cohort) -> dict[str, np.ndarray]:
    """The column by which the user would look a patient up, if there is one."""
    aside = [name for name, why in cohort.set_aside.items() if why in ("identifier", "row counter")]
    names = [cohort.patient_column] if cohort.patient_column in table.names else aside[:1]
    return {str(name): table.raw(str(name)).to_numpy()[cohort.rows] for name in names}


def _refuse_resampled(table: Table) -> None:
    """The output of `diagnostat resample` marks its synthetic rows. It must not be validated."""
    if "synthetic" in table.names and {*level_codes(table.column("synthetic").cells)[1]} == {*"01"}:
        raise DataError(
            "The column 'synthetic' marks this table as resampled, and held-out synthetic rows "
            "would flatter every model. Use the original table with smoteenn_NAME in `models`, or "
            "rename the column if it means something else."
        )

"""Small studies drawn from a large table, each with the truth that its intervals should hold.

The table is the population. A study draws its patients from it with replacement, so its final
model's result on the whole table is the exact truth.
"""

import pickle
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from tables_for_intervals import CASES

from diagnostat.families.family import Family
from diagnostat.judging.scheme import effort, scheme_for
from diagnostat.runtime.tasks import Runner
from diagnostat.study.nested import RECOMMENDED, fit_and_validate
from diagnostat.study.plan import Plan
from diagnostat.study.preparation import prepare_study
from diagnostat.validation.predictions import Predictions


class Tested(NamedTuple):
    predictions: Predictions
    truth: dict[str, float]


class Study(NamedTuple):
    family: Family
    procedure: Tested
    rival: Tested  # the base model if there is one, or else plain regression
    subgroup: Tested  # the patients at one end of the first predictor
    new_cohort: Tested  # of as many patients as the study


@cache
def population(group: str, name: str, is_base: bool = False):
    load, options = CASES[group][name]
    table = load()
    if is_base:
        options = {"predictors": options["base"], "keep": options["base"]}
    return prepare_study(Plan.of(outcome="outcome", accept=list(table), **options), table)


def drawn(whole, n_rows: int, rng: np.random.Generator):
    """Whole patients, who all have the same number of rows."""
    patients = np.arange(len(whole.y)) if whole.patients is None else whole.patients
    by_patient = np.argsort(patients, kind="stable").reshape(patients.max() + 1, -1)
    visits = by_patient.shape[1]
    rows = rng.choice(by_patient, n_rows // visits).ravel()
    numbers = np.arange(len(rows)) // visits if visits > 1 else None
    return replace(whole, values=whole.values[rows], y=whole.y[rows], patients=numbers)


def fitted(whole, n_rows: int, seed: int):
    """The patients, and by model its final rule and its held-out predictions."""
    plan, recipe = whole.plan, whole.recipe
    cohort = drawn(whole.cohort, n_rows, np.random.default_rng(seed))
    scheme = scheme_for(None, cohort, seed, plan.folds, plan.repeats, None, plan.is_default)
    # Challengers cannot change the final model.
    recipe = recipe.without({*recipe.challengers, "score"} - {recipe.plain})
    inner_folds = effort(n_rows, plan.is_default)[2]
    recipe = replace(recipe, n_rows=n_rows, inner_folds=inner_folds, is_refit=True)
    final, held_out = fit_and_validate(cohort, recipe, scheme, seed, Runner(1, False, None, 0))
    rules = final.rules | {RECOMMENDED: final.rules[final.recommended]}
    return cohort, {name: (rule, held_out.predictions[name]) for name, rule in rules.items()}


def predicted(rule, cohort) -> Predictions:
    scores = rule.model.scores(cohort.values)
    return Predictions.of_one_fit(cohort.y, scores, rule.cutoffs, cohort.patients)


def study(group: str, name: str, n_rows: int, seed: int) -> Study:
    whole = population(group, name)
    family, everyone = whole.recipe.family, whole.cohort

    def tested(predictions: Predictions, in_population: Predictions) -> Tested:
        measured = family.measures(replace(in_population, patients=None))
        return Tested(predictions, {key: each.value for key, each in measured.items()})

    def subgroup(predictions: Predictions, cohort) -> Predictions:
        first = everyone.values[:, 0]
        middle = min(np.nanmedian(first), first[first < np.nanmax(first)].max())
        return predictions.subset(np.flatnonzero(cohort.values[:, 0] <= middle))

    cohort, models = fitted(whole, n_rows, seed)
    rule, held_out = models[RECOMMENDED]
    rival, rivals_patients = models[whole.recipe.plain], everyone
    if whole.plan.base:
        base = population(group, name, True)
        rival, rivals_patients = fitted(base, n_rows, seed)[1][RECOMMENDED], base.cohort
    true = predicted(rule, everyone)
    own = tested(held_out, true)
    return Study(
        family,
        own,
        tested(rival[1], predicted(rival[0], rivals_patients)),
        tested(subgroup(held_out, cohort), subgroup(true, everyone)),
        Tested(
            predicted(rule, drawn(everyone, n_rows, np.random.default_rng(seed + 1))), own.truth
        ),
    )


def studies(group: str, name: str, n_rows: int, count: int, store: Path | None) -> list[Study]:
    """Those in `store` are read, and new ones are added to it."""
    file = store and store / f"{group} {name} {n_rows}.pickle"
    done = pickle.loads(file.read_bytes()) if file and file.exists() else []
    if len(done) < count:
        seeds = (crc32(f"{name} {n_rows} {k}".encode()) for k in range(len(done), count))
        done += [study(group, name, n_rows, seed) for seed in seeds]
        if file:
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(pickle.dumps(done))
    return done[:count]

"""Nested validation: run the procedure in each outer fold, and keep what it predicts there."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from joblib import delayed

from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.models.registry import has_trees
from diagnostat.runtime.tasks import Runner
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.study.analyses.permutation import permutation_losses, permuted_models
from diagnostat.study.plan import Recipe, Scheme
from diagnostat.study.procedure import Procedure, fit_rows
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.predictions import Predictions

RECOMMENDED = "recommended"  # the model chosen inside each fold
_TREE_LIBRARIES = ("sklearn.ensemble", "catboost")
_MOST_ROWS_TO_FIT_FIRST = 2_000
_REHEARSED_PER_CLASS = 100


@dataclass(frozen=True)
class _FoldResult:
    log_odds: dict[str, np.ndarray]
    thresholds: dict[str, float]
    recommended: str
    notes: list[Note]
    permuted: dict[str, np.ndarray]


@dataclass(frozen=True)
class HeldOut:
    rows: np.ndarray  # the cohort's rows that were held out: all, unless there was a single split
    predictions: dict[str, Predictions]  # by model, under RECOMMENDED, and by "model/arm"
    permuted: dict[str, np.ndarray]  # (n_variables, n_rows): rises in log loss, in repeat 1
    chosen: Counter[str]  # in how many folds each model was recommended
    notes: list[Note]


def fit_and_validate(
    cohort: Cohort, recipe: Recipe, scheme: Scheme, seed: int, run: Runner
) -> tuple[Procedure, HeldOut]:
    """The procedure on all rows, and what it predicts for the rows that each fold holds out.

    One fit comes first and in this thread, to compile the kernels: worker processes would each
    compile them, and Ctrl-C while a worker thread compiles can abort Python. On a small table that
    is the final fit. On a large one it is a rehearsal, and the final fit joins the folds.
    """
    fold_tasks = [
        delayed(_run_fold)(cohort, recipe, scheme.folds[r] == fold, [seed, r + 1, fold + 1])
        for r, fold in scheme.places
    ]
    rows = np.arange(len(cohort.y))
    libraries = _TREE_LIBRARIES if has_trees(recipe.models) else ()
    if run.shares_local_cores and len(rows) > _MOST_ROWS_TO_FIT_FIRST:
        with run.starting_workers(libraries):
            _rehearse(cohort, recipe, seed)
        final, *results = run([delayed(fit_rows)(cohort, recipe, rows, [seed]), *fold_tasks])
    else:
        with run.starting_workers(libraries):
            final = fit_rows(cohort, recipe, rows, [seed])
        run.count()
        results = run(fold_tasks)
    return final, _gathered(cohort, recipe, scheme, final, results)


def _rehearse(cohort: Cohort, recipe: Recipe, seed: int) -> None:
    """Fit a few rows, only to compile. If they are too few, that is no fault of the table."""
    few = [np.flatnonzero(cohort.y == label)[:_REHEARSED_PER_CLASS] for label in (0, 1)]
    with suppress(DataError):
        fit_rows(cohort, recipe, np.concatenate(few), [seed])


def _gathered(
    cohort: Cohort, recipe: Recipe, scheme: Scheme, final: Procedure, results: list[_FoldResult]
) -> HeldOut:
    folds = scheme.folds
    names = [*final.rules, RECOMMENDED, *final.arms]
    log_odds, thresholds = np.zeros((2, len(names), *folds.shape))
    permuted = {name: np.zeros(cohort.values.shape[::-1]) for name in results[0].permuted}
    for (repeat, fold), result in zip(scheme.places, results, strict=True):
        rows = folds[repeat] == fold
        for number, name in enumerate(names):
            source = result.recommended if name == RECOMMENDED else name
            log_odds[number, repeat, rows] = result.log_odds[source]
            thresholds[number, repeat, rows] = result.thresholds[source]
        for name, losses in result.permuted.items():
            permuted[name][:, rows] = losses
    tested = np.flatnonzero(folds[0] >= 0)
    predictions = {}
    for number, name in enumerate(names):
        whole = Predictions(
            cohort.y, log_odds[number], {"threshold": thresholds[number]}, folds, cohort.patients
        )
        prevalence = None if name in final.arms else recipe.prevalence
        predictions[name] = replace(
            whole.subset(tested),
            cross_validated=len(scheme.places) > 1 and name != "intercept",
            prevalence=prevalence,
            sampled_share=None,
        )
    return HeldOut(
        tested,
        predictions,
        {name: losses[:, tested] for name, losses in permuted.items()},
        Counter(result.recommended for result in results),
        _fold_notes(results, final.notes),
    )


def _run_fold(cohort: Cohort, recipe: Recipe, held_out: np.ndarray, seed: list[int]) -> _FoldResult:
    _, repeat, fold = seed
    try:
        procedure = fit_rows(cohort, recipe, np.flatnonzero(~held_out), seed)
    except DataError as error:
        raise DataError(f"In fold {fold} of repeat {repeat}: {error}") from None
    values, y, rules = cohort.values[held_out], cohort.y[held_out], procedure.rules | procedure.arms
    with single_threaded_blas():
        log_odds = {name: rule.model.scores(values) for name, rule in rules.items()}
        permuted = {
            name: permutation_losses(procedure.fitted[name].model, values, y, seed)
            for name in (permuted_models(recipe) if repeat == 1 else ())
        }
    thresholds = {name: rule.threshold for name, rule in rules.items()}
    return _FoldResult(log_odds, thresholds, procedure.recommended, procedure.notes, permuted)


def _fold_notes(results: Sequence[_FoldResult], known: Sequence[Note]) -> list[Note]:
    """One note of each kind that the final fit does not already have."""
    by_kind: dict[str, list[Note]] = {}
    for result in results:
        for kind, note in {note.template: note for note in result.notes}.items():
            by_kind.setdefault(kind, []).append(note)
    return [
        Note(
            "In {count} of {total} validation folds, for example: {note}",
            count=len(notes),
            total=len(results),
            note=notes[0],
        )
        for kind, notes in by_kind.items()
        if kind not in {note.template for note in known}
    ]

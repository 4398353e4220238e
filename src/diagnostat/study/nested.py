"""Nested validation: run the procedure in each outer fold, and keep what it predicts there."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from joblib import delayed

from diagnostat.equation.card import score_card
from diagnostat.errors import DataError
from diagnostat.judging.scheme import Scheme
from diagnostat.messages import Note
from diagnostat.models.candidate import Complexity
from diagnostat.models.registry import complexity
from diagnostat.models.training import Recipe
from diagnostat.runtime.tasks import Runner
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.study.analyses.permutation import permutation_losses, permuted_models
from diagnostat.study.analyses.resampling import ARMS
from diagnostat.study.procedure import Procedure, fit_rows
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.instability import probe_rows, trained_on
from diagnostat.validation.predictions import Predictions

RECOMMENDED = "recommended"  # the model chosen inside each fold
_REHEARSED, _FEWEST_OF_A_CLASS = 60, 10  # rows


@dataclass(frozen=True)
class _FoldResult:
    scores: dict[str, np.ndarray]
    cutoffs: dict[str, Mapping[str, float | np.ndarray]]
    recommended: str
    notes: list[Note]
    permuted: dict[str, np.ndarray]
    bands: np.ndarray | None
    is_rescaled: bool
    probes: dict[str, np.ndarray]  # in the first repeat: each model's scores for `probe_rows`


@dataclass(frozen=True)
class HeldOut:
    # By model, under RECOMMENDED, and by "model/label". A challenger may have one repeat only.
    predictions: dict[str, Predictions]
    permuted: dict[str, np.ndarray]  # (n_variables, n_rows): rises in the loss, in repeat 1
    chosen: Counter[str]  # in how many folds each model was recommended
    notes: list[Note]
    bands: np.ndarray | None  # (n_repeats, n_rows): the risk group by each fold's own score card
    rescaled: int  # how many folds chose another scale for the outcome than the study's


def fit_and_validate(
    cohort: Cohort, recipe: Recipe, scheme: Scheme, seed: int, run: Runner
) -> tuple[Procedure, HeldOut]:
    """The procedure on all rows, and what it predicts for the rows that each fold holds out.

    A rehearsal comes first and in this thread, to compile the kernels: worker processes would each
    compile them, and Ctrl-C while a worker thread compiles can abort Python.
    """
    fold_tasks = [
        delayed(_run_fold)(
            cohort,
            recipe.without(recipe.challengers) if repeat and recipe.challenged_once else recipe,
            scheme.folds[repeat] == fold,
            [seed, repeat + 1, fold + 1],
        )
        for repeat, fold in scheme.places
    ]
    whole = delayed(fit_rows)(cohort, recipe, np.arange(len(cohort.y)), [seed], True)
    if run.shares_local_cores:
        run.start_workers([__name__])
        _rehearse(cohort, recipe, seed)
    final, *results = run([whole, *fold_tasks])
    return final, _gathered(cohort, recipe, scheme, final, results)


def _rehearse(cohort: Cohort, recipe: Recipe, seed: int) -> None:
    """Fit a few rows, only to compile. If they are too few, that is no fault of the table."""
    strata = recipe.family.strata(cohort.y)
    count = max(_REHEARSED // len(classes := np.unique(strata)), _FEWEST_OF_A_CLASS)
    few = [np.flatnonzero(strata == k)[:count] for k in classes]
    # Other trees add no kernel that is slow to compile.
    slow = [n for n in recipe.models if complexity(n) >= Complexity.TREES and n != "forest"]
    lighter = replace(recipe.without(slow), inner_folds=2)
    with suppress(DataError):
        fit_rows(cohort, lighter, np.concatenate(few), [seed])


def _gathered(
    cohort: Cohort, recipe: Recipe, scheme: Scheme, final: Procedure, results: list[_FoldResult]
) -> HeldOut:
    placed = [
        (repeat, scheme.folds[repeat] == fold, result)
        for (repeat, fold), result in zip(scheme.places, results, strict=True)
    ]

    def gather(name: str) -> Predictions:
        folds = scheme.folds[: None if name in results[-1].scores else 1]
        scores = np.zeros((*folds.shape, *recipe.family.shape))
        cutoffs = {key: np.zeros(folds.shape) for key in results[0].cutoffs[name]}
        for repeat, rows, result in placed:
            if repeat < len(folds):
                scores[repeat, rows] = result.scores[name]
                for key, value in result.cutoffs[name].items():
                    cutoffs[key][repeat, rows] = value
        probes = [each.probes[name] for each in results if each.probes]
        return replace(
            Predictions(cohort.y, scores, cutoffs, folds, cohort.patients),
            cross_validated=name != "intercept",
            prevalence=None if name.partition("/")[2] in ARMS else recipe.prevalence,
            probes=trained_on(np.array(probes), folds[0]),
        )

    shared = [name for name in final.variants if all(name in each.scores for each in results)]
    permuted = {name: np.zeros(cohort.values.shape[::-1]) for name in results[0].permuted}
    bands = np.zeros(scheme.folds.shape, dtype=np.intp)
    for repeat, rows, result in placed:
        bands[repeat, rows] = 0 if result.bands is None else result.bands
        for name, losses in result.permuted.items():
            permuted[name][:, rows] = losses
    return HeldOut(
        {name: gather(name) for name in (*final.rules, RECOMMENDED, *shared)},
        permuted,
        Counter(result.recommended for result in results),
        _fold_notes(results, final.notes),
        bands if "score" in final.rules else None,
        sum(result.is_rescaled for result in results),
    )


def _run_fold(cohort: Cohort, recipe: Recipe, held_out: np.ndarray, seed: list[int]) -> _FoldResult:
    _, repeat, fold = seed
    try:
        procedure = fit_rows(cohort, recipe, np.flatnonzero(~held_out), seed)
    except DataError as error:
        raise DataError(
            "In fold {fold} of repeat {repeat}: {note}",
            fold=fold,
            repeat=repeat,
            note=error.message,
        ) from None
    values, y = cohort.values[held_out], cohort.y[held_out]
    rules = procedure.rules | procedure.variants
    with single_threaded_blas():
        scores = {name: rule.model.scores(values) for name, rule in rules.items()}
        probed = cohort.values[probe_rows(len(cohort.y))]
        probes = {name: rule.model.scores(probed) for name, rule in rules.items() if repeat == 1}
        permuted = {
            name: permutation_losses(recipe.family, procedure.fitted[name].model, values, y, seed)
            for name in (permuted_models(recipe) if repeat == 1 else ())
        }
    cutoffs = {
        n: recipe.family.cutoffs_by_row(scores[n], rule.cutoffs) for n, rule in rules.items()
    }
    chosen = procedure.recommended
    scores[RECOMMENDED], cutoffs[RECOMMENDED] = scores[chosen], cutoffs[chosen]
    probes |= {RECOMMENDED: probes[chosen]} if probes else {}
    card = procedure.equations.get("score")
    bands = score_card(card).band(values) if card and card.unit else None
    return _FoldResult(
        scores, cutoffs, chosen, procedure.notes, permuted, bands, procedure.is_rescaled, probes
    )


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

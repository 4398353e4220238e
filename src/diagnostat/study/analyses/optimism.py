"""Harrell's bootstrap correction for optimism, of the whole procedure.

Each sample's model is judged on that sample and on the original patients. The mean difference is
taken off the apparent figure (Harrell, Lee and Mark, Statistics in Medicine 1996; 15: 361).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from joblib import delayed

from diagnostat.errors import DataError
from diagnostat.families.family import Family
from diagnostat.fitted.composite import Rule
from diagnostat.models.registry import has_trees
from diagnostat.models.training import Recipe
from diagnostat.runtime.tasks import Runner
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.study.analyses.stability import Refit, drawn_rows, numbered_patients, refit_of
from diagnostat.study.procedure import fit_rows
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.corrected_calibration import CorrectedCurve, corrected_curve, tally
from diagnostat.validation.intervals import Estimate, Z
from diagnostat.validation.measures import Measure
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.reweighted import reweighted_values

FEWEST_FOR_INTERVALS = 20  # samples; the spread of fewer can be near 0 by chance
_SAMPLES_PER_TASK = 10  # an equation's refit costs less than sending a task to a worker
_SHARES = ("auc", "c_index", "brier", "accuracy", "sensitivity", "specificity", "ppv", "npv")
_SLIGHT_GAP, _CLEAR_GAP = 0.01, 0.03  # in an AUC, a C-index or R²


@dataclass(frozen=True)
class Optimism:
    n_samples: int  # that could be fitted
    optimism: dict[str, float]  # by measure: in the bootstrap sample, less in the original one
    corrected: dict[str, Estimate]
    curves: dict[str, CorrectedCurve]  # by class, cut or horizon, where one can be fitted

    def disagrees(self, measure: str, held_out: Estimate) -> bool:
        """Whether the gap from cross-validation matters, or is more than that one's error."""
        allowed = np.clip(np.nan_to_num(Z * held_out.variance**0.5), _SLIGHT_GAP, _CLEAR_GAP)
        return bool(abs(self.corrected[measure].estimate - held_out.estimate) > allowed)


class _Resample(NamedTuple):
    refit: Refit
    gaps: dict[str, float]
    tallies: dict[str, np.ndarray]  # by dichotomy: the bootstrap sample's, and the original's


def task_samples(recipe: Recipe, count: int) -> list[range]:
    """The numbers of the samples that each task fits."""
    size = 1 if has_trees(recipe.eligible) else _SAMPLES_PER_TASK
    return [range(count)[first : first + size] for first in range(0, count, size)]


def apparent_predictions(cohort: Cohort, recipe: Recipe, rule: Rule) -> Predictions:
    scores = rule.model.scores(cohort.values)
    return Predictions.of_one_fit(
        cohort.y, scores, rule.cutoffs, cohort.patients, recipe.prevalence
    )


def bootstrap_optimism(
    cohort: Cohort, recipe: Recipe, published: Rule, count: int, seed: int, run: Runner
) -> tuple[Optimism | None, list[Refit]]:
    """Run a `refitted` recipe on bootstrap samples of whole patients. None if most of them fail."""
    family, patients = recipe.family, numbered_patients(cohort)
    tasks = [
        delayed(_resamples)(cohort, recipe, patients, seed, numbers)
        for numbers in task_samples(recipe, count)
    ]
    done = [each for found in run(tasks) for each in found]
    refits = [each.refit for each in done]
    if 2 * len(done) <= count:
        return None, refits
    apparent = apparent_predictions(cohort, recipe, published)
    measured = family.measures(apparent)
    found = {
        key: _corrected(key, measured[key], np.array([each.gaps[key] for each in done]))
        for key in measured
        if key in done[0].gaps
    }
    curves = {
        label: curve
        for label, own in family.dichotomies(apparent).items()
        if (curve := corrected_curve(own, *np.sum([each.tallies[label] for each in done], axis=0)))
    }
    optimism = {key: mean for key, (mean, _) in found.items()}
    return Optimism(len(done), optimism, {k: e for k, (_, e) in found.items()}, curves), refits


def _corrected(key: str, apparent: Measure, gaps: np.ndarray) -> tuple[float, Estimate]:
    """A gap is the apparent figure's error in the bootstrap's world, so its spread is ours too."""
    known = gaps[np.isfinite(gaps)]
    if 2 * len(known) <= len(gaps) or np.isnan(apparent.value):
        return np.nan, Estimate(np.nan)
    mean = float(known.mean())
    value = float(np.clip(apparent.value - mean, 0, 1)) if key in _SHARES else apparent.value - mean
    if len(known) < FEWEST_FOR_INTERVALS:
        return mean, Estimate(value)
    return mean, apparent.interval(value, float(known.var(ddof=1)) * (1 + 1 / len(known)))


def _resamples(
    cohort: Cohort, recipe: Recipe, patients: np.ndarray, seed: int, numbers: range
) -> list[_Resample]:
    family, done = recipe.family, []
    # The numbers of cases and controls vary, as in a new cohort, unless the design fixed them.
    strata = (
        np.zeros(len(patients), np.intp) if recipe.prevalence is None else family.strata(cohort.y)
    )
    with single_threaded_blas():
        for number in numbers:
            own_seed = [seed, 0, number + 1, 1]
            rows = drawn_rows(patients, strata, own_seed)
            try:
                procedure = fit_rows(cohort, recipe, rows, own_seed)
            except DataError:
                continue
            model, cutoffs = procedure.rules[procedure.recommended]
            # A prediction interval is set from held-out errors, which a refit does not find.
            cutoffs = {} if family.facts.is_amount else cutoffs
            scores = model.scores(cohort.values)
            sample, original = (
                Predictions.of_one_fit(cohort.y[at], scores[at], cutoffs, None, recipe.prevalence)
                for at in (rows, slice(None))
            )
            own, whole = family.dichotomies(sample), family.dichotomies(original)
            tallies = {label: np.array([tally(own[label]), tally(whole[label])]) for label in own}
            gaps = _gaps(family, sample, original, rows)
            done.append(_Resample(refit_of(recipe, procedure, scores), gaps, tallies))
    return done


def _gaps(
    family: Family, sample: Predictions, original: Predictions, rows: np.ndarray
) -> dict[str, float]:
    """By measure: in the sample, which is these rows of the original, less in the original."""
    if not family.facts.is_yes_no:
        inside, outside = family.measures(sample), family.measures(original)
        return {key: each.value - outside[key].value for key, each in inside.items()}
    weights = np.array([np.bincount(rows, sample.weight, len(original.y)), original.weight])
    found = reweighted_values(original.y, original.scores[0], original.thresholds[0, 0], weights)
    return {key: float(inside - outside) for key, (inside, outside) in found.items()}

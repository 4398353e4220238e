"""How much the variables and each patient's prediction move when the study is redrawn.

The instability of predictions follows Riley and Collins (Biometrical Journal 2023; 65: 2200302).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import delayed

from diagnostat.errors import DataError
from diagnostat.families.family import Family
from diagnostat.models.candidate import Complexity
from diagnostat.models.registry import complexity, has_trees
from diagnostat.models.training import Recipe
from diagnostat.runtime.tasks import Runner
from diagnostat.study.procedure import Procedure, fit_rows
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.curves import Curve
from diagnostat.validation.folds import content_order

_MOST_FOLLOWED = 2_000  # patients whose predictions are compared across refits


@dataclass(frozen=True)
class Instability:
    """Of the final model's risk, or predicted number. Several classes' risks are pooled."""

    mean_change: float  # absolute, between a refit's prediction and the published one
    reclassified: float  # the share of patients who then cross the threshold; NaN with none
    band: Curve  # by tenths of the published prediction: the refits' median and middle 95%


@dataclass(frozen=True)
class Stability:
    selection: pd.DataFrame  # by variable and model: the share of refits that use it
    n_refits: int = 0
    instability: Instability | None = None
    on_halves: bool = False  # whether refits drew half the patients, not a bootstrap sample


class Refit(NamedTuple):
    used: dict[str, list[int]]  # each equation's variables
    predictions: np.ndarray  # the final model's, for the patients who are followed


def usual_bootstraps(cohort: Cohort, recipe: Recipe) -> int:
    """None of trees, which would take many times as long as the study."""
    if has_trees(recipe.eligible):
        return 0
    count = 100 if cohort.values.size <= 50_000 else 40 if cohort.values.size <= 500_000 else 20
    return count // 2 if recipe.is_lean else count


def refitted(recipe: Recipe, is_asked: bool) -> Recipe:
    """Whatever may be the final model. If the user asks for refits, so are the other equations."""
    needed = {*recipe.eligible, *["intercept"] * (recipe.choice == "default")}
    others = [name for name in recipe.models if name not in needed]
    if is_asked:
        beside = () if recipe.choice == "default" else recipe.challengers
        others = [n for n in others if complexity(n) > Complexity.COMBINATION or n in beside]
    return replace(recipe.without(others), is_refit=True)


def bootstrap_refits(
    cohort: Cohort, recipe: Recipe, count: int, seed: int, run: Runner
) -> list[Refit]:
    """Run a `refitted` recipe on bootstrap samples. Those that cannot be fitted are left out."""
    patients = numbered_patients(cohort)
    refits = run(
        [delayed(_refit)(cohort, recipe, patients, [seed, 0, k + 1]) for k in range(count)]
    )
    return [each for each in refits if each is not None]


def stability_of(cohort: Cohort, recipe: Recipe, final: Procedure, done: list[Refit]) -> Stability:
    names = [variable.name for variable in cohort.variables]
    if not done:
        return Stability(pd.DataFrame(index=names))
    selected, predicted = zip(*done, strict=True)
    shares = {
        name: np.bincount([j for each in selected for j in each[name]], None, len(names))
        / len(done)
        for name in selected[0]
        if all(name in each for each in selected)
    }
    published = final.rules[final.recommended]
    instability = _instability(
        _predictions(recipe.family, published.model.scores(cohort.values)),
        np.array(predicted),
        published.cutoffs.get("threshold", np.nan),
    )
    return Stability(pd.DataFrame(shares, names), len(done), instability, on_halves(recipe))


def numbered_patients(cohort: Cohort) -> np.ndarray:
    """Each row's patient, by numbers that sorting the file does not change."""
    order = content_order(np.column_stack([cohort.y, cohort.values]), cohort.patients)
    owners = order if cohort.patients is None else cohort.patients[order]
    return pd.factorize(owners)[0][np.argsort(order)]


def on_halves(recipe: Recipe) -> bool:
    """These models count a patient's copies once, so a bootstrap would understate how they vary.

    A fit to a random half differs from the whole's as much as a bootstrap fit should.
    """
    return not {"short", "full", "score"}.isdisjoint(recipe.models)


def _predictions(family: Family, scores: np.ndarray) -> np.ndarray:
    columns = family.columns(scores[:: len(scores) // _MOST_FOLLOWED + 1].copy())
    return columns[""] if "" in columns else np.concatenate(list(columns.values()))


def _instability(published: np.ndarray, refits: np.ndarray, threshold: float) -> Instability:
    groups = np.array_split(np.argsort(published), np.clip(len(published) // 20, 1, 10))
    middles = np.array([published[rows].mean() for rows in groups])
    changes = refits - published
    spread = [np.quantile(changes[:, rows], [0.5, 0.025, 0.975]) for rows in groups]
    band = np.clip(middles + np.transpose(spread), refits.min(), refits.max())
    crossed = np.mean((refits >= threshold) != (published >= threshold))
    return Instability(
        float(np.abs(changes).mean()),
        np.nan if np.isnan(threshold) else float(crossed),
        Curve(middles, *band),
    )


def drawn_rows(
    patients: np.ndarray, strata: np.ndarray, seed: list[int], half: bool = False
) -> np.ndarray:
    """The rows of a bootstrap sample of whole patients, or of a random half, within strata."""
    rng, highest = np.random.default_rng([*seed, 0]), np.zeros(patients.max() + 1, dtype=np.intp)
    np.maximum.at(highest, patients, strata)
    members = [np.flatnonzero(highest == k) for k in np.unique(highest)[::-1]]
    drawn = [
        rng.permutation(each)[::2] if half else rng.choice(each, len(each)) for each in members
    ]
    copies = np.bincount(np.concatenate(drawn), minlength=len(highest))
    return np.repeat(np.arange(len(patients)), copies[patients])


def refit_of(recipe: Recipe, procedure: Procedure, scores: np.ndarray) -> Refit:
    """`scores` are its final model's, for every row of the cohort."""
    used = procedure.used
    if procedure.selected is not None:  # whichever model then takes them
        used.setdefault(recipe.plain, list(procedure.selected.variables))
    return Refit(used, _predictions(recipe.family, scores))


def _refit(cohort: Cohort, recipe: Recipe, patients: np.ndarray, seed: list[int]) -> Refit | None:
    """None if the fit fails."""
    rows = drawn_rows(patients, recipe.family.strata(cohort.y), seed, on_halves(recipe))
    try:
        procedure = fit_rows(cohort, recipe, rows, seed)
    except DataError:
        return None
    return refit_of(
        recipe, procedure, procedure.rules[procedure.recommended].model.scores(cohort.values)
    )

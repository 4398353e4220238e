"""How much the variables and each patient's prediction move when the study is redrawn.

The instability of predictions follows Riley and Collins (Biometrical Journal 2023; 65: 2200302).
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from joblib import delayed

from diagnostat.errors import DataError
from diagnostat.families.family import Family
from diagnostat.fitted.composite import Rule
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


def usual_bootstraps(cohort: Cohort, recipe: Recipe) -> int:
    """None of trees, which would take many times as long as the study."""
    if has_trees(recipe.eligible):
        return 0
    count = 100 if cohort.values.size <= 50_000 else 40 if cohort.values.size <= 500_000 else 20
    return count // 2 if recipe.is_lean else count


def refitted(recipe: Recipe, is_asked: bool) -> Recipe:
    """Whatever may be the final model. If the user asks for refits, so are the other equations."""
    others = [name for name in recipe.models if name not in ("intercept", *recipe.eligible)]
    if is_asked:
        beside = () if recipe.choice == "default" else recipe.challengers
        others = [n for n in others if complexity(n) > Complexity.COMBINATION or n in beside]
    return replace(recipe.without(others), is_refit=True)


def bootstrap_stability(
    cohort: Cohort, recipe: Recipe, final: Procedure, count: int, seed: int, run: Runner
) -> Stability:
    """Run a `refitted` recipe on bootstrap samples."""
    patients = _numbered(cohort)
    refits = run(
        [delayed(_refit)(cohort, recipe, patients, [seed, 0, k + 1]) for k in range(count)]
    )
    names = [variable.name for variable in cohort.variables]
    if not (done := [each for each in refits if each is not None]):
        return Stability(pd.DataFrame(index=names))
    selected, predicted = zip(*done, strict=True)
    shared = [name for name in recipe.models if all(name in each for each in selected)]
    shares = {name: np.mean([each[name] for each in selected], axis=0) for name in shared}
    published = final.rules[final.recommended]
    instability = _instability(
        _predictions(cohort, recipe.family, published),
        np.array(predicted),
        published.cutoffs.get("threshold", np.nan),
    )
    return Stability(pd.DataFrame(shares, names), len(done), instability, _on_halves(recipe))


def _numbered(cohort: Cohort) -> np.ndarray:
    """Each row's patient, by numbers that sorting the file does not change."""
    order = content_order(np.column_stack([cohort.y, cohort.values]), cohort.patients)
    owners = order if cohort.patients is None else cohort.patients[order]
    return pd.factorize(owners)[0][np.argsort(order)]


def _on_halves(recipe: Recipe) -> bool:
    """These models count a patient's copies once, so a bootstrap would understate how they vary.

    A fit to a random half differs from the whole's as much as a bootstrap fit should.
    """
    return not {"short", "full", "score"}.isdisjoint(recipe.models)


def _predictions(cohort: Cohort, family: Family, rule: Rule) -> np.ndarray:
    values = cohort.values[:: len(cohort.y) // _MOST_FOLLOWED + 1]
    columns = family.columns(rule.model.scores(values))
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


def _refit(
    cohort: Cohort, recipe: Recipe, patients: np.ndarray, seed: list[int]
) -> tuple[dict[str, np.ndarray], np.ndarray] | None:
    """Each equation's variables, and the final one's predictions. None if the fit fails."""
    rng = np.random.default_rng([*seed, 0])
    strata = np.zeros(patients.max() + 1, dtype=np.intp)
    np.maximum.at(strata, patients, recipe.family.strata(cohort.y))
    members = [np.flatnonzero(strata == k) for k in np.unique(strata)[::-1]]
    if _on_halves(recipe):
        drawn = np.concatenate([rng.permutation(each)[::2] for each in members])
    else:
        drawn = np.concatenate([rng.choice(each, len(each)) for each in members])
        # Copies of one patient must share an inner fold, or tuning would reward memorising them.
        cohort = replace(cohort, patients=patients)
    rows = np.repeat(np.arange(len(patients)), np.bincount(drawn, minlength=len(strata))[patients])
    try:
        procedure = fit_rows(cohort, recipe, rows, seed)
    except DataError:
        return None
    positions = np.arange(len(cohort.variables))
    used = {name: np.isin(positions, each.used) for name, each in procedure.equations.items()}
    return used, _predictions(cohort, recipe.family, procedure.rules[procedure.recommended])

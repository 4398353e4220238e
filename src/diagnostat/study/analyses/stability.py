"""How often each variable is selected when the equations are refitted on bootstrap samples."""

from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import delayed

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError
from diagnostat.models.registry import Rank, rank
from diagnostat.runtime.tasks import Runner
from diagnostat.study.plan import Recipe
from diagnostat.study.procedure import fit_rows
from diagnostat.tables.cohort import Cohort


def usual_bootstraps(cohort: Cohort) -> int:
    return 100 if cohort.values.size <= 50_000 else 40 if cohort.values.size <= 500_000 else 20


def selection_frequencies(
    cohort: Cohort, recipe: Recipe, count: int, seed: int, run: Runner
) -> tuple[pd.DataFrame, int]:
    """A row per variable and a column per logistic-form model; and how many refits succeeded."""
    models = tuple(name for name in recipe.models if rank(name) <= Rank.COMBINATION)
    recipe = replace(recipe, models=models)
    refits = run([delayed(_refit)(cohort, recipe, [seed, 0, k + 1]) for k in range(count)])
    selected = [each for each in refits if each is not None]
    names = [variable.name for variable in cohort.variables]
    if not selected:
        return pd.DataFrame(index=names), 0
    shared = [name for name in models if all(name in each for each in selected)]
    shares = {name: np.mean([each[name] for each in selected], axis=0) for name in shared}
    return pd.DataFrame(shares, names), len(selected)


def _refit(cohort: Cohort, recipe: Recipe, seed: list[int]) -> dict[str, np.ndarray] | None:
    """Which variables each equation uses. None if the sample cannot be fitted."""
    rng = np.random.default_rng([*seed, 0])
    # Copies of one patient must share an inner fold, or tuning would reward memorising them.
    patients = np.arange(len(cohort.y)) if cohort.patients is None else cohort.patients
    has_event = np.bincount(patients, cohort.y) > 0
    strata = np.flatnonzero(has_event), np.flatnonzero(~has_event)
    drawn = np.concatenate([rng.choice(stratum, len(stratum)) for stratum in strata])
    rows = np.repeat(
        np.arange(len(patients)), np.bincount(drawn, minlength=len(has_event))[patients]
    )
    try:
        procedure = fit_rows(replace(cohort, patients=patients), recipe, rows, seed)
    except DataError:
        return None
    return {
        name: np.isin(np.arange(len(cohort.variables)), each.model.used)
        for name, each in procedure.fitted.items()
        if isinstance(each.model, Equation)
    }

"""What the other predictors add to a base model, by the same procedure in the same folds."""

from dataclasses import dataclass, replace

import numpy as np

from diagnostat.errors import DataError
from diagnostat.judging.scheme import Scheme
from diagnostat.messages import Note
from diagnostat.models.training import Recipe
from diagnostat.regression.inference import JointTest
from diagnostat.regression.model import likelihood_ratio_test
from diagnostat.runtime.tasks import Runner
from diagnostat.study.log_outcome import as_fitted
from diagnostat.study.nested import RECOMMENDED, fit_and_validate
from diagnostat.study.recipe import needs_ridge
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import differences, estimates
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.reclassification import reclassification


@dataclass(frozen=True)
class AddedValue:
    base: tuple[str, ...]
    added: tuple[str, ...]
    predictions: Predictions  # the base model's, held out, at the larger model's thresholds
    performance: dict[str, Estimate]  # likewise
    gains: dict[str, Estimate]  # the larger model's measures less those; `nri`, `idi` and so on
    test: JointTest | None  # likelihood-ratio, between plain regressions, if they can be fitted
    untested: str  # why there is no such test; empty if there is one


def base_positions(cohort: Cohort, names: list[str]) -> list[int]:
    positions = [j for j, variable in enumerate(cohort.variables) if variable.name in names]
    if positions and len(positions) == len(cohort.variables):
        raise DataError("`base` names every predictor, so nothing is added. Give some others too.")
    return positions


def added_value(
    cohort: Cohort,
    recipe: Recipe,
    scheme: Scheme,
    base: list[int],
    larger: Predictions,
    seed: int,
    run: Runner,
) -> AddedValue:
    family, variables = recipe.family, tuple(cohort.variables[j] for j in base)
    smaller = replace(cohort, variables=variables, values=cohort.values[:, base])
    own = replace(
        recipe.without([*recipe.challengers, *["score"] * (recipe.choice == "default")]),
        groups=tuple(np.unique(np.take(recipe.groups, base), return_inverse=True)[1].tolist()),
        keep=tuple(range(len(base))),
        ridge=needs_ridge(smaller, scheme, recipe.inner_folds),
    )
    held_out = fit_and_validate(smaller, own, scheme, seed, run)[1].predictions[RECOMMENDED]
    if "threshold" in larger.cutoffs:  # net benefit compares models only at one threshold
        held_out = replace(held_out, cutoffs=larger.cutoffs)
    measured = family.measures(held_out)
    instability = larger.instability_beside(held_out)
    gains = differences(larger, family.measures(larger), measured, instability)
    if "threshold" in larger.cutoffs:
        new, old = (next(iter(family.dichotomies(each).values())) for each in (larger, held_out))
        gains |= reclassification(new, old)
    names = tuple(variable.name for variable in variables)
    return AddedValue(
        names,
        tuple(variable.name for variable in cohort.variables if variable not in variables),
        held_out,
        estimates(held_out, measured),
        gains,
        *_test(cohort, needs_ridge(cohort, scheme, recipe.inner_folds), names, seed, run),
    )


def _test(
    cohort: Cohort, is_wide: bool, base: tuple[str, ...], seed: int, run: Runner
) -> tuple[JointTest | None, str]:
    """The likelihood-ratio test, or why there is none."""
    too_few = Note("There are too few patients for plain regression on so many terms.")
    if is_wide:
        return None, too_few
    try:
        test = likelihood_ratio_test(as_fitted(cohort), base, seed=seed, n_jobs=run.n_jobs)
    except DataError as error:
        return None, error.message
    return (None, too_few) if np.isnan(test.p) else (test, "")

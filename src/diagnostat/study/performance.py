"""Each model's figures, and how it compares with the yardstick and the recommended model."""

from dataclasses import dataclass
from functools import cache

from diagnostat.fitted.model import DiagnosticModel
from diagnostat.models.training import Recipe
from diagnostat.runtime.threads import thread_map
from diagnostat.study.nested import RECOMMENDED
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import Measure, differences, estimates
from diagnostat.validation.predictions import Predictions

_ROWS_FOR_THREADS = 20_000  # with fewer, the time goes on calls that hold the GIL


@dataclass(frozen=True)
class Performance:
    """Each is a mapping from a measure's name to its estimate."""

    held_out: dict[str, Estimate]
    apparent: dict[str, Estimate]  # of the final fit, on the rows that trained it
    versus_logistic: dict[str, Estimate]  # held out: this less plain regression's
    versus_recommended: dict[str, Estimate]  # and less the whole procedure's
    repeats: int  # of the folds; both comparisons are with figures from as many
    first_repeat: dict[str, Estimate] | None  # `held_out` there, if it is compared with others so
    corrected: dict[str, Estimate] | None = None  # `apparent` less its optimism in the bootstrap


def performance_by_model(
    cohort: Cohort,
    recipe: Recipe,
    saved: DiagnosticModel,
    predictions: dict[str, Predictions],
    n_jobs: int,
) -> dict[str, Performance]:
    """Under RECOMMENDED is the whole procedure. Comparisons use the repeats that both have."""
    family = recipe.family

    @cache
    def measured(name: str, repeats: int) -> dict[str, Measure]:
        return family.measures(predictions[name].first_repeats(repeats))

    @cache
    def apparent(name: str) -> dict[str, Estimate]:
        scores, cutoffs = saved.scores(cohort.values, name), saved.cutoffs[name]
        own = Predictions.of_one_fit(cohort.y, scores, cutoffs, cohort.patients, recipe.prevalence)
        return estimates(own, family.measures(own))

    def first_repeat(name: str) -> dict[str, Estimate] | None:
        fewest = min(len(predictions[each].scores) for each in recipe.models)
        if name not in (recipe.plain, RECOMMENDED) or fewest == len(predictions[name].scores):
            return None
        return estimates(predictions[name].first_repeats(1), measured(name, 1))

    def gain(name: str, baseline: str) -> dict[str, Estimate]:
        repeats = len(predictions[name].scores)
        paired = predictions[baseline].first_repeats(repeats)
        instability = paired.instability_beside(predictions[name])
        return differences(
            paired, measured(name, repeats), measured(baseline, repeats), instability
        )

    def performance(name: str) -> Performance:
        repeats = len(predictions[name].scores)
        return Performance(
            estimates(predictions[name], measured(name, repeats)),
            apparent(saved.resolve(name)),
            gain(name, recipe.plain),
            gain(name, RECOMMENDED),
            repeats,
            first_repeat(name),
        )

    names = (*recipe.models, RECOMMENDED)
    with thread_map(_threads(recipe, n_jobs)) as run:
        return dict(zip(names, run(performance, names), strict=True))


def performance_by_size(
    recipe: Recipe, model: str, predictions: dict[str, Predictions], n_jobs: int
) -> dict[int, dict[str, Estimate]]:
    """The held-out headline and loss of `model` with each number of variables."""
    family, keys = recipe.family, (key.partition("/") for key in predictions)
    sizes = sorted(int(size) for name, _, size in keys if name == model and size.isdecimal())

    def performance(size: int) -> dict[str, Estimate]:
        measures = family.measures(own := predictions[f"{model}/{size}"])
        return estimates(own, {key: measures[key] for key in (family.headline, family.loss_name)})

    with thread_map(_threads(recipe, n_jobs)) as run:
        return dict(zip(sizes, run(performance, sizes), strict=True))


def _threads(recipe: Recipe, n_jobs: int) -> int:
    return n_jobs if recipe.n_rows > _ROWS_FOR_THREADS else 1

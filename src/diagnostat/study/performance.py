"""Each model's figures, and how it compares with the yardstick and the recommended model."""

from dataclasses import dataclass
from functools import cache

from diagnostat.fitted.model import DiagnosticModel
from diagnostat.models.training import Recipe
from diagnostat.study.nested import RECOMMENDED
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import Measure, differences, estimates
from diagnostat.validation.predictions import Predictions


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
    cohort: Cohort, recipe: Recipe, saved: DiagnosticModel, predictions: dict[str, Predictions]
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

    found = {}
    for name in (*recipe.models, RECOMMENDED):
        repeats = len(predictions[name].scores)
        found[name] = Performance(
            estimates(predictions[name], measured(name, repeats)),
            apparent(saved.resolve(name)),
            gain(name, recipe.plain),
            gain(name, RECOMMENDED),
            repeats,
            first_repeat(name),
        )
    return found


def performance_by_size(
    recipe: Recipe, model: str, predictions: dict[str, Predictions]
) -> dict[int, dict[str, Estimate]]:
    """The held-out headline and loss of `model` with each number of variables."""
    family, found = recipe.family, {}
    for key, each in predictions.items():
        name, _, size = key.partition("/")
        if name == model and size.isdecimal():
            measures = family.measures(each)
            kept = {key: measures[key] for key in (family.headline, family.loss_name)}
            found[int(size)] = estimates(each, kept)
    return dict(sorted(found.items()))

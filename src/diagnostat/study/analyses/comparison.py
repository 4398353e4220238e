"""The models that the user named, side by side: on the same patients in every cohort."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from diagnostat.families.family import Family
from diagnostat.fitted.composite import Rule, variables_used
from diagnostat.fitted.limits import outside
from diagnostat.judging.judged import Judged, headline_estimate
from diagnostat.models.registry import title
from diagnostat.study.cohorts.membership import ValidationCohort
from diagnostat.study.cohorts.naming import DEVELOPMENT
from diagnostat.study.nested import HeldOut
from diagnostat.study.procedure import Procedure
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import estimates
from diagnostat.validation.predictions import Predictions

_BY_CLASS = ("sensitivity", "specificity", "f1")


@dataclass(frozen=True)
class ComparedCohort:
    models: dict[str, Judged]  # by name, each with the model's title
    lacking: dict[str, list[str]] = field(default_factory=dict)  # the others, and what they need
    blanked: int = 0  # impossible values, in variables that only the other models use

    def measures(self, name: str) -> dict[str, Estimate]:
        """With three or more classes, those of each class against the rest are averaged."""
        judged = self.models[name]
        if not judged.family.facts.has_classes:
            return judged.measures
        sides = zip(judged.by_class.classes, judged.class_sizes, strict=True)
        found = [each.measures for each, size in sides if size]
        means = {key: float(np.mean([each[key].estimate for each in found])) for key in _BY_CLASS}
        return judged.measures | {k: Estimate(v, np.nan, np.nan, np.nan) for k, v in means.items()}

    def to_dict(self) -> dict[str, dict[str, Estimate]]:
        return {name: self.measures(name) for name in self.models}


def compare_models(
    family: Family,
    final: Procedure,
    validation: HeldOut,
    held_out: Mapping[str, Mapping[str, Estimate]],
    cohorts: Mapping[str, ValidationCohort],
) -> dict[str, ComparedCohort]:
    """`held_out` has each named model's figures. The final one comes first, to be emphasised."""
    if len(held_out) < 2:
        return {}
    rules = {name: final.rules[name] for name in (final.recommended, *held_out)}
    own = {
        name: Judged(title(name), family, validation.predictions[name], held_out[name], cutoffs)
        for name, (_, cutoffs) in rules.items()
    }
    others = {name: _compared_in(each, rules) for name, each in cohorts.items()}
    return {DEVELOPMENT: ComparedCohort(own), **others}


def _compared_in(cohort: ValidationCohort, rules: Mapping[str, Rule]) -> ComparedCohort:
    """The cohort was read for the final model, which may use fewer variables than these do."""
    saved, family, own = cohort.saved, cohort.family, cohort.predictions
    values, variables = cohort.cohort.values.copy(), cohort.cohort.variables
    needs = {name: variables_used(rule.model) for name, rule in rules.items()}
    unchecked = {j for used in needs.values() for j in used} - {*saved.used(cohort.model)}
    unchecked = set() if cohort.is_random else unchecked
    absent = [j for j in sorted(unchecked) if np.isnan(values[:, j]).all()]
    accepted = {name.casefold() for name in cohort.cohort.answers.get("accept", ())}
    doubted = [
        j in unchecked and each.name.casefold() not in accepted for j, each in enumerate(variables)
    ]
    values[impossible := outside(values, saved.limits) & doubted] = np.nan
    models, lacking = {}, {}
    for name, (model, cutoffs) in rules.items():
        if names := [variables[j].name for j in absent if j in needs[name]]:
            lacking[name] = names
            continue
        scores = model.scores(values)
        predictions = Predictions.of_one_fit(own.y, scores, cutoffs, own.patients, own.prevalence)
        measured, key = family.measures(predictions), family.headline
        headline = {key: headline_estimate(family, predictions, measured[key])}
        performance = estimates(predictions, measured) | headline
        models[name] = Judged(title(name), family, predictions, performance, cutoffs)
    return ComparedCohort(models, lacking, int(impossible.sum()))

"""From a plan and its table to the procedure that every fold runs."""

from itertools import compress

import numpy as np

from diagnostat.bayes.path import USUAL_SIZE
from diagnostat.errors import DataError, listing
from diagnostat.families.registry import family_of
from diagnostat.judging.scheme import Scheme, effort, patient_counts
from diagnostat.models import registry
from diagnostat.models.training import Choice, Recipe, Selector
from diagnostat.runtime.optional import has_catboost
from diagnostat.study.plan import Plan
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.design.groups import group_numbers
from diagnostat.tables.reading import Table, as_names
from diagnostat.validation.thresholds import Decision

_FEW_ADDED = 3
_USUAL_P = 0.05


def recipe_for(plan: Plan, table: Table, cohort: Cohort, scheme: Scheme) -> Recipe:
    family, variables = family_of(cohort.outcome), [each.name for each in cohort.variables]
    plain, is_default = family.facts.plain_model, plan.is_default
    named = tuple(dict.fromkeys(as_names(plan.models) or [plain] * bool(plan.select)))
    models = registry.checked_models(
        registry.default_models(family.name) if is_default else named, family.name
    )
    registry.require_room(models, len(cohort.y))
    asked = registry.contenders(named)
    # By default, the papers' blends are of the papers' models.
    blended = ("intercept", *registry.challengers()) if is_default else models
    inner_folds = effort(len(cohort.y), is_default)[2]
    ridge, selector = needs_ridge(cohort, scheme, inner_folds), None
    choice: Choice = "default" if is_default else "compared" if len(asked) > 1 else "named"
    if plan.select:  # which leaves few enough terms for plain regression
        ridge, selector = False, Selector(plan.select, plan.select_p or _USUAL_P, ridge)
    if asked == (plain,) and not ridge:
        choice = "selected" if selector else "specified"
    if is_default:
        challengers = registry.challengers()
    else:  # the default stands beside the user's model
        default = tuple(name for name in registry.DEFAULT if name not in models)
        models, challengers = (*models, *default), default
    base, size = table.require(as_names(plan.base)), plan.size
    kept = table.require([*as_names(plan.keep), *base])
    if base and (is_default or {"short", "score"} & {*asked}):
        kept, size = _room_beyond_base(kept, base, variables, size)
    for name in kept:
        if name not in variables:
            raise DataError(
                "{name!r} is named in `keep` or `base`, but is not a predictor. Inspect the table "
                "to see why.",
                name=name,
            )
    if selector and {*kept} == {*variables}:
        raise DataError("Every predictor is kept, so `select` has nothing to do. Leave it out.")
    return Recipe(
        family=family,
        fitters={n: each.fitter() for n, each in registry.candidates_for(models, blended).items()},
        models=models,
        choice=choice,
        eligible=asked or registry.DEFAULT,
        plain=plain,
        groups=tuple(group_numbers(variables, plan.groups, table.names)),
        keep=tuple(map(variables.index, kept)),
        n_rows=len(cohort.y),
        inner_folds=inner_folds,
        ridge=ridge,
        decision=Decision(plan.threshold, plan.sensitivity, plan.specificity, plan.prevalence),
        weighting=plan.weighting,
        scale=plan.scale,
        size=size,
        lambda_rule=plan.lambda_rule,
        use_blanks=_telling(table.require(as_names(plan.use_blanks)), cohort, choice),
        lacks_catboost="ensemble" in map(registry.unresampled, models) and not has_catboost(),
        challengers=challengers,
        challenged_once=is_default and scheme.kind == "random" and plan.repeats is None,
        meets_blanks=bool(np.isnan(cohort.values).any()),
        selector=selector,
        named=named,
        log_outcome=plan.log_outcome,
    )


def _telling(names: list[str], cohort: Cohort, choice: Choice) -> tuple[str, ...]:
    if names and choice == "specified":
        raise DataError(
            "A model specified in advance imputes its blanks, so `use_blanks` does not apply. To "
            "give a blank a meaning, use `fill`."
        )
    if names and choice == "selected":
        raise DataError(
            "Plain regression on the selected variables imputes their blanks, so `use_blanks` does "
            "not apply. To give a blank a meaning, use `fill`."
        )
    blanks = np.isnan(cohort.values).any(axis=0)
    gappy = [variable.name for variable in compress(cohort.variables, blanks)]
    if others := [name for name in names if name not in gappy]:
        raise DataError(
            "`use_blanks` names {names}, which is not a predictor with blanks. Leave it out.",
            names=listing(others),
        )
    return tuple(names)


def _room_beyond_base(
    kept: list[str], base: list[str], variables: list[str], size: int | None
) -> tuple[list[str], int | None]:
    """A short model that the base fills could show no added value. A few additions all go in."""
    if size is not None and size <= len(base):
        raise DataError("`size` leaves no room beyond the variables in `base`. Give a larger one.")
    if size is None and len(variables) - len(base) <= _FEW_ADDED:
        return list(dict.fromkeys([*kept, *variables])), None
    crowded = size is None and len(base) + _FEW_ADDED > USUAL_SIZE
    return kept, len(base) + _FEW_ADDED if crowded else size


def count_terms(cohort: Cohort) -> int:
    return sum(max(len(variable.levels) - 1, 1) for variable in cohort.variables)


def needs_ridge(cohort: Cohort, scheme: Scheme, inner_folds: int) -> bool:
    """With two rows per term, even random labels are separable. The smallest fit decides."""
    smallest = []
    for train in scheme.training_rows():
        inner = min(inner_folds, *patient_counts(cohort, train))
        smallest.append(train.sum() * (inner - 1) // inner)
    return bool(2 * count_terms(cohort) >= min(smallest))

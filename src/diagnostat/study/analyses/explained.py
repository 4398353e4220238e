"""Which of a study's models its report explains by SHAP values."""

from collections.abc import Iterator

from diagnostat.equation.equation import Equation
from diagnostat.fitted.composite import variables_used
from diagnostat.fitted.shap import is_explainable
from diagnostat.models.candidate import Complexity
from diagnostat.models.registry import complexity
from diagnostat.models.training import Recipe
from diagnostat.study.analyses.shap_summary import ShapSummary, summarise_shap
from diagnostat.study.procedure import Procedure
from diagnostat.tables.cohort import Cohort


def explained_models(
    cohort: Cohort, recipe: Recipe, final: Procedure, seed: int
) -> dict[str, ShapSummary]:
    """A model that gives everyone one prediction has nothing to explain."""
    found = {
        name: summarise_shap(cohort, final.rules[name].model, recipe.family, seed)
        for name in _wanted(recipe, final)
    }
    return {name: each for name, each in found.items() if each.leading}


def _wanted(recipe: Recipe, final: Procedure) -> Iterator[str]:
    """The final model, unless it is an equation and no comparison was asked for.

    Where it has no trees, so is the named tree model with the least inner loss.
    """
    models = {name: final.rules[name].model for name in recipe.named}
    able = [name for name, each in models.items() if is_explainable(each) and variables_used(each)]
    if final.recommended in able:
        is_equation = isinstance(models[final.recommended], Equation)
        if len(models) > 1 or not is_equation:
            yield final.recommended
        if not is_equation:
            return
    if trees := [name for name in able if complexity(name) == Complexity.TREES]:
        yield min(trees, key=final.inner_losses.__getitem__)

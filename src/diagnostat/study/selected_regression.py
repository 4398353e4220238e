"""The regression table of the selected variables, whose equation is the one that is published."""

from dataclasses import replace

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError
from diagnostat.models.training import Recipe
from diagnostat.regression.model import regress_cohort
from diagnostat.regression.result import Regression
from diagnostat.study.procedure import Procedure, with_equation
from diagnostat.tables.cohort import Cohort


def regress_selected(
    cohort: Cohort, recipe: Recipe, final: Procedure, seed: int, jobs: int
) -> tuple[Procedure, Regression | None]:
    """None if nothing was selected, or if a variable has too few values to be imputed.

    The procedure then stands as it is: its fit has met the same trouble, and has a note on it.
    """
    assert final.selected is not None and recipe.selector is not None
    if not (kept := list(final.selected.variables)):
        return final, None
    variables = tuple(cohort.variables[j] for j in kept)
    narrow = replace(cohort, variables=variables, values=cohort.values[:, kept])
    alone = final.selected.p_values is None  # otherwise the selection has a table of its own
    try:
        inference = regress_cohort(narrow, univariable=alone, seed=seed, n_jobs=jobs)
    except DataError:
        return final, None
    found = inference.equation(narrow)
    terms = [replace(term, variable=kept[term.variable]) for term in found.design.terms]
    design, intercept = final.equations[recipe.plain].design.with_terms(terms), found.intercept
    if recipe.family.facts.has_baseline:  # for blanks as this design fills them
        intercept = recipe.family.intercept(cohort.y, design.matrix(cohort.values) @ found.coef)
    return with_equation(final, Equation(design, intercept, found.coef), cohort, recipe), inference

"""The variables that have a non-zero lasso coefficient, at a cross-validated penalty."""

from dataclasses import replace

import numpy as np

from diagnostat.models.anchors import anchored
from diagnostat.models.penalized import search_path, tuned_path
from diagnostat.models.selection.lockstep import MOST_COLUMNS, lasso_columns
from diagnostat.models.selection.selected import Selected, most_terms, term_counts
from diagnostat.models.training import Training


def select_by_lasso(training: Training) -> Selected:
    """Each dummy is penalised on its own, as in glmnet. Any one of them brings its variable."""
    recipe, design, X = training.recipe, training.design, training.matrix
    counts, owners = term_counts(training), design.owners
    if _suits_lockstep(training):
        used = lasso_columns(X, training.y, training.splits, recipe.lambda_rule)
        if used is not None:
            return Selected(tuple(np.unique(owners[used]).tolist()))
    search = search_path(training, design, anchored(training, X, recipe.keep), "lasso")
    wanted = search.choice(recipe.lambda_rule)
    for chosen in range(wanted, -1, -1):
        (coef,) = search.solver.coefficients([search.steps[chosen]])[1]
        used = owners[coef.reshape(len(coef), -1).any(axis=1)]
        variables = sorted({*used.tolist(), *recipe.keep})
        if counts[np.array(variables, dtype=np.intp)].sum() <= most_terms(training):
            break
    path = None
    if training.is_final:
        path = replace(tuned_path(design, X, search, recipe.lambda_rule), chosen=chosen)
    return Selected(tuple(variables), chosen < wanted, path)


def _suits_lockstep(training: Training) -> bool:
    """Only bootstrap samples are many enough to need it. Kept variables need their anchors."""
    is_narrow = len(training.design.terms) <= min(MOST_COLUMNS, most_terms(training))
    is_plain = training.recipe.is_refit and not (training.is_final or training.recipe.keep)
    return training.family.facts.is_yes_no and is_narrow and is_plain

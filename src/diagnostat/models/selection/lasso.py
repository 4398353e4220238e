"""The variables that have a non-zero lasso coefficient, at a cross-validated penalty."""

from dataclasses import replace

import numpy as np

from diagnostat.models.anchors import anchored
from diagnostat.models.penalized import search_path, tuned_path
from diagnostat.models.selection.selected import Selected, most_terms, term_counts
from diagnostat.models.training import Training


def select_by_lasso(training: Training) -> Selected:
    """Each dummy is penalised on its own, as in glmnet. Any one of them brings its variable."""
    recipe, design, X = training.recipe, training.design, training.matrix
    search = search_path(training, design, anchored(training, X, recipe.keep), "lasso")
    wanted, counts, owners = search.choice(recipe.lambda_rule), term_counts(training), design.owners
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

"""A sparse curve for each number."""

from diagnostat.equation.curves import LASSO_SHARE, with_curves
from diagnostat.models.penalized import fit_path
from diagnostat.models.training import Fitted, Training
from diagnostat.tables.design.extremes import tamed
from diagnostat.tables.design.terms import Term


def fit_additive(training: Training) -> Fitted:
    curved = with_curves(
        training.design, tamed(training.values[: training.n_real], training.patients)
    )
    straight = [Term(j) for j in training.recipe.keep if not curved.variables[j].levels]
    design = curved.with_terms(sorted({*curved.terms, *straight}, key=Term.order))
    return fit_path(training, design, design.matrix(training.values), "lasso", LASSO_SHARE)

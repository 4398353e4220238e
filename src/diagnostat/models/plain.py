"""Unpenalised regression on every candidate term: the yardstick for the other models."""

from dataclasses import replace
from functools import partial

import numpy as np

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError, listing
from diagnostat.linear.penalized.ridge import RIDGE_LAMBDAS, ridge_problem
from diagnostat.linear.penalized.solver import Solver
from diagnostat.linear.penalized.tuning import cross_validate
from diagnostat.linear.unpenalized.fit import UnpenalizedFit, fit_unpenalized
from diagnostat.linear.unpenalized.logistic import FIRTH, MAXIMUM_LIKELIHOOD
from diagnostat.messages import Note
from diagnostat.models.anchors import anchored
from diagnostat.models.imputed import fit_imputed
from diagnostat.models.penalized import kept_terms, tuned_equation
from diagnostat.models.training import Fitted, Training


def fit_plain(training: Training) -> Fitted:
    if training.recipe.ridge:
        return _fit_ridge(training)
    X, y, design, family = training.matrix, training.y, training.design, training.family
    has_inference = training.recipe.has_inference

    def fit_rows(rows: np.ndarray) -> UnpenalizedFit:
        fit = fit_unpenalized(family, X[rows], y[rows])
        if fit.method != FIRTH or has_inference:  # which is published as regression gives it
            return fit
        # Firth's method pulls risks toward one half, so its intercept is refitted.
        return replace(fit, intercept=family.intercept(y[rows], X[rows] @ fit.coef))

    fit, notes = None, []
    if has_inference and np.isnan(training.values).any():
        try:
            fit = fit_imputed(training)
        except DataError as error:
            cause = Note("Blanks took their expected values instead. {note}", note=error.message)
            notes.append(cause)
    fit = fit or fit_rows(training.rows)
    if fit.method == FIRTH and has_inference:
        notes.append(Note("The classes are separated, so the model is fitted by Firth's method."))
    elif fit.method == FIRTH:
        notes.append(
            Note(
                "Plain logistic regression has no estimate, because the classes are separated by "
                "{terms}, so it is fitted by Firth's method, with its intercept refitted.",
                terms=listing(design.names[j] for j in fit.separating),
            )
        )
    elif fit.method != MAXIMUM_LIKELIHOOD:
        notes.append(Note("Plain regression has no finite estimate, so it is slightly shrunken."))
    if aliased := [j for j in fit.aliased if np.ptp(X[:, j]) > 0]:
        notes.append(
            Note(
                "{terms} can be computed from earlier columns, so plain regression leaves it out.",
                terms=listing(design.names[j] for j in aliased),
            )
        )
    equation = Equation.of(design, fit.intercept, fit.coef)
    inner = partial(training.out_of_fold, lambda train, held: fit_rows(train).scores(X[held]))
    return Fitted(equation, inner, tuple(notes), {"method": fit.method})


def _fit_ridge(training: Training) -> Fitted:
    X, design = training.matrix, training.design
    if not np.ptp(X, axis=0).any():
        return training.fit("intercept")
    data = anchored(training, X, training.recipe.keep)
    problem, to_columns = ridge_problem(
        data.X, data.y, kept_terms(training, design), data.weight, training.family.name
    )
    search = cross_validate(Solver(problem, data.rows), RIDGE_LAMBDAS, data.splits)
    note = Note(
        "Plain regression cannot be estimated with {terms} terms on so few rows, so ridge "
        "regression, tuned in the inner folds, stands in for it.",
        terms=X.shape[1],
    )
    fitted = tuned_equation(training, design, X, search, "min", to_columns)
    return replace(
        fitted, notes=(note, *data.notes), settings={"method": "ridge", **fitted.settings}
    )

"""The candidates whose model is one logistic equation."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from diagnostat.equation.curves import LASSO_SHARE, with_curves
from diagnostat.equation.equation import Equation
from diagnostat.errors import listing
from diagnostat.linear.penalized.grid import default_lambdas
from diagnostat.linear.penalized.problem import penalized_problem
from diagnostat.linear.penalized.ridge import RIDGE_LAMBDAS, ridge_problem
from diagnostat.linear.penalized.solver import Solver
from diagnostat.linear.penalized.tuning import CrossValidation, cross_validate
from diagnostat.linear.unpenalized.logistic import FIRTH, LogisticFit, fit_logistic
from diagnostat.messages import Note
from diagnostat.models.anchors import anchored
from diagnostat.models.training import Fitted, Training, TunedPath
from diagnostat.tables.design.terms import Design, Term


def fit_intercept(training: Training) -> Fitted:
    inner, y = np.empty(training.n_real), training.y
    for train, held_out in training.splits:
        inner[held_out] = logit(y[train].mean())
    return Fitted(Equation.of(training.design, logit(y[training.rows].mean()), np.empty(0)), inner)


def fit_plain_logistic(training: Training) -> Fitted:
    if training.recipe.ridge:
        return _fit_ridge(training)
    X, y, design = training.matrix, training.y, training.design
    inner = np.empty(training.n_real)
    for train, held_out in training.splits:
        inner[held_out] = _fit_plain(X[train], y[train]).log_odds(X[held_out])
    fit, notes = _fit_plain(X[training.rows], y[training.rows]), []
    if fit.method == FIRTH:
        note = Note(
            "Plain logistic regression has no estimate, because the classes are separated by "
            "{terms}, so logistic is fitted by Firth's method, with its intercept refitted.",
            terms=listing(design.names[j] for j in fit.separating),
        )
        notes.append(note)
    if aliased := [design.names[j] for j in fit.aliased if np.ptp(X[:, j]) > 0]:
        notes.append(
            Note(
                "{terms} can be computed from earlier columns, so logistic leaves it out.",
                terms=listing(aliased),
            )
        )
    equation = Equation.of(design, fit.intercept, fit.coef)
    return Fitted(equation, inner, tuple(notes), {"method": fit.method})


def _fit_plain(X: np.ndarray, y: np.ndarray) -> LogisticFit:
    """Firth's method pulls risks toward one half, so its intercept is refitted."""
    fit = fit_logistic(X, y)
    if fit.method != FIRTH:
        return fit
    log_odds = fit.log_odds(X)
    reach = np.abs(log_odds).max() + np.log(len(y)) + 1
    shift = brentq(lambda added: expit(log_odds + added).mean() - y.mean(), -reach, reach)
    return replace(fit, intercept=fit.intercept + shift)


def _fit_ridge(training: Training) -> Fitted:
    X = training.matrix
    if not np.ptp(X, axis=0).any():
        return fit_intercept(training)
    data = anchored(training, X, training.recipe.keep)
    problem, to_columns = ridge_problem(
        data.X, data.y, _kept(training, training.design), data.weight
    )
    search = cross_validate(Solver(problem, data.rows), RIDGE_LAMBDAS, data.splits)
    note = Note(
        "Plain logistic regression cannot be estimated with {terms} terms on so few rows, so "
        "logistic is ridge regression, tuned in the inner folds.",
        terms=X.shape[1],
    )
    fitted = _from_search(training, training.design, X, search, to_columns)
    return replace(
        fitted, notes=(note, *data.notes), settings={"method": "ridge", **fitted.settings}
    )


def fit_penalised(training: Training, penalty: str) -> Fitted:
    """Under lasso, MCP and SCAD, each dummy is selected on its own."""
    return _fit_path(training, training.design, training.matrix, penalty)


def fit_additive(training: Training) -> Fitted:
    curved = with_curves(training.design, training.values[: training.n_real])
    straight = [Term(j) for j in training.recipe.keep if not curved.variables[j].levels]
    design = curved.with_terms(sorted({*curved.terms, *straight}, key=Term.order))
    return _fit_path(training, design, design.matrix(training.values), "lasso", LASSO_SHARE)


def _kept(training: Training, design: Design) -> np.ndarray:
    """A kept variable's line or levels are unpenalised. Its bends must earn their place."""
    keep = set(training.recipe.keep)
    return np.array([term.variable in keep and not term.is_curve for term in design.terms])


def _fit_path(
    training: Training, design: Design, X: np.ndarray, penalty: str, alpha: float = 1.0
) -> Fitted:
    recipe, kept = training.recipe, _kept(training, design)
    data = anchored(training, X, recipe.keep if "lasso" in penalty else range(len(recipe.groups)))
    problem = penalized_problem(
        data.X,
        data.y,
        "binomial",
        penalty,
        groups=np.where(kept, -1, np.array(recipe.groups)[design.owners]),
        group_weights={-1: 0.0} if kept.any() else None,
        alpha=alpha,
        sample_weight=data.weight,
    )
    solver = Solver(problem, data.rows)
    search = cross_validate(solver, default_lambdas(solver), data.splits)
    coefs = solver.coefficients(search.steps)[1]
    used = np.flatnonzero(coefs.any(axis=0))
    path = TunedPath(
        solver.lambdas[search.steps],
        [design.name(design.terms[j]) for j in used],
        coefs[:, used] * X[:, used].std(axis=0),
        search.losses,
        search.standard_errors,
        search.choice(),
        search.stopped,
    )
    return replace(_from_search(training, design, X, search), path=path, notes=data.notes)


def _from_search(
    training: Training,
    design: Design,
    X: np.ndarray,
    search: CrossValidation,
    to_columns: np.ndarray | None = None,
) -> Fitted:
    """`to_columns` is for a search that was on other coordinates than X's columns."""
    step = search.steps[search.choice()]
    (intercept,), (coef,) = search.solver.coefficients([step])
    if to_columns is not None:
        X, coef = X @ to_columns, to_columns @ coef
    equation, inner = Equation.of(design, intercept, coef), search.out_of_fold(X)[: training.n_real]
    return Fitted(equation, inner, settings={"lambda": float(search.solver.lambdas[step])})

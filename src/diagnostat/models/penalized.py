"""Straight lines under each penalty, with lambda tuned in the inner folds."""

from dataclasses import replace

import numpy as np

from diagnostat.equation.equation import Equation
from diagnostat.families.family import Intercept, with_intercept
from diagnostat.linear.penalized.grid import default_lambdas
from diagnostat.linear.penalized.problem import TOLERANCE, penalized_problem
from diagnostat.linear.penalized.solver import Solver
from diagnostat.linear.penalized.tuning import CrossValidation, cross_validate
from diagnostat.models.anchors import Anchored, anchored
from diagnostat.models.training import Fitted, Training, TunedPath
from diagnostat.tables.design.terms import Design


def fit_penalized(training: Training, penalty: str) -> Fitted:
    """Under lasso, MCP and SCAD, each dummy is selected on its own."""
    return fit_path(training, training.design, training.matrix, penalty)


def kept_terms(training: Training, design: Design) -> np.ndarray:
    """A kept variable's line or levels are unpenalised. Its bends must earn their place."""
    keep = set(training.recipe.keep)
    return np.array([t.variable in keep and not (t.is_curve or t.blank) for t in design.terms])


def fit_path(
    training: Training, design: Design, X: np.ndarray, penalty: str, alpha: float = 1.0
) -> Fitted:
    recipe = training.recipe
    data = anchored(training, X, recipe.keep if "lasso" in penalty else range(len(recipe.groups)))
    search = search_path(training, design, data, penalty, alpha)
    fitted = tuned_equation(training, design, X, search, recipe.lambda_rule)
    path = tuned_path(design, X, search, recipe.lambda_rule) if training.is_final else None
    return replace(fitted, path=path, notes=data.notes)


def search_path(
    training: Training, design: Design, data: Anchored, penalty: str, alpha: float = 1.0
) -> CrossValidation:
    recipe, kept = training.recipe, kept_terms(training, design)
    rough = recipe.is_lean and not training.is_final  # only published coefficients are quoted
    problem = penalized_problem(
        data.X,
        data.y,
        recipe.family.name,
        penalty,
        groups=np.where(kept, -1, np.array(recipe.groups)[design.owners]),
        group_weights={-1: 0.0} if kept.any() else None,
        alpha=alpha,
        sample_weight=data.weight,
        tol=min(1e-3, 0.05 / len(training.y) ** 0.5) if rough else TOLERANCE,
    )
    solver = Solver(problem, data.rows)
    lambdas = default_lambdas(solver, 50 if recipe.is_lean else 100)
    return cross_validate(solver, lambdas, data.splits)


def tuned_path(design: Design, X: np.ndarray, search: CrossValidation, rule: str) -> TunedPath:
    coefs = search.solver.coefficients(search.steps)[1]
    coefs = np.linalg.norm(coefs, axis=2) if coefs.ndim > 2 else coefs
    used = np.flatnonzero(coefs.any(axis=0))
    return TunedPath(
        search.solver.lambdas[search.steps],
        [design.name(design.terms[j]) for j in used],
        coefs[:, used] * X[:, used].std(axis=0),
        search.losses,
        search.standard_errors,
        search.choice(rule),
        search.choice("min"),
        search.choice("1se"),
        search.stopped,
    )


def tuned_equation(
    training: Training,
    design: Design,
    X: np.ndarray,
    search: CrossValidation,
    rule: str,
    to_columns: np.ndarray | None = None,
) -> Fitted:
    """`to_columns` is for a search that was on other coordinates than X's columns."""
    family, step = training.family, search.steps[search.choice(rule)]

    def completed(
        rows: np.ndarray, intercept: Intercept, coef: np.ndarray
    ) -> tuple[Intercept, np.ndarray]:
        coef = coef if to_columns is None else to_columns @ coef
        if family.facts.has_baseline:
            intercept = family.intercept(training.y[rows], (X @ coef)[rows])
        return intercept, coef

    fold_fits = iter(search.fold_fits(rule))

    def predict(train: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        intercept, coef = completed(train, *next(fold_fits))
        return with_intercept(intercept, X[held_out] @ coef)

    (intercept,), (coef,) = search.solver.coefficients([step])
    return Fitted(
        Equation.of(design, *completed(training.rows, intercept, coef)),
        training.out_of_fold(predict),
        settings={"lambda": float(search.solver.lambdas[step])},
    )

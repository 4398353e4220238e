"""scikit-learn estimators on the penalised path."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import Tags

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError, DataWarning, listing, require_choice
from diagnostat.linear.penalized.grid import default_lambdas, refined_grid, solve_at
from diagnostat.linear.penalized.path import collect_path, term_labels
from diagnostat.linear.penalized.penalties import Groups, GroupWeights, penalty_shape
from diagnostat.linear.penalized.problem import MAX_STEPS, TOLERANCE, Problem, penalized_problem
from diagnostat.linear.penalized.solver import Solver
from diagnostat.linear.penalized.targets import numeric_target
from diagnostat.linear.penalized.tuning import (
    CV_RULES,
    INFORMATION_CRITERIA,
    cross_validate,
    information_choice,
)
from diagnostat.linear.unpenalized.logistic import separates_alone
from diagnostat.messages import Note
from diagnostat.runtime.threads import single_threaded_blas, thread_count
from diagnostat.tables.design.features import binary_target, features, fit_features, numeric_design
from diagnostat.tables.design.terms import Design
from diagnostat.validation.folds import Split, estimator_splits, first_minimum

Folds: TypeAlias = int | BaseCrossValidator | Iterable[Split]
PerRow: TypeAlias = ArrayLike | None
Seed: TypeAlias = int | np.random.RandomState | None


class LogitClassifierMixin(ClassifierMixin):
    """Risks and labels for a two-class estimator whose `decision_function` gives log odds."""

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        log_odds = self.decision_function(X)
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    def predict(self, X: ArrayLike) -> np.ndarray:
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class PenalizedModel(BaseEstimator):
    """A penalised regression with one lambda, given or tuned. See `penalized_path` for the model.

    Parameters
    ----------
    lam : lambda, or None to tune it.
    cv : a number of folds, a scikit-learn splitter, or (train, test) pairs.
    criterion : "min" or "1se" by cross-validation; or "aic", "bic" or "ebic".
    random_state : the seed of the folds.
    n_jobs : threads for the folds; None is every core. Results do not depend on it.

    Attributes
    ----------
    lam_, coef_, intercept_ : the fit, in original units.
    gamma_ : the concavity. Unless it is given, cross-validation of logistic composite MCP
        chooses between 3 and 0.75.
    equation_ : its non-zero terms, by name.
    path_ : the path as far as it was needed.
    tuning_ : a row per lambda, with its `criterion` and, by cross-validation, `standard_error`.
    out_of_fold_ : (n_rows,), each training row's linear predictor (log odds, for a classifier)
        from the fold that held it out, at the lambda that the other folds choose. NaN for a row
        that no fold held out, and None without cross-validation.

    >>> X = np.random.default_rng(0).normal(size=(200, 5))
    >>> PenalizedClassifier(lam=0.2).fit(X, X[:, 1] > 0).coef_ > 0
    array([[False,  True, False, False, False]])
    """

    def __init__(
        self,
        penalty: str = "lasso",
        *,
        groups: Groups = None,
        group_weights: GroupWeights = None,
        gamma: float | None = None,
        alpha: float = 1.0,
        lam: float | None = None,
        cv: Folds = 10,
        criterion: str = "min",
        n_lambdas: int = 100,
        lambda_min_ratio: float | None = None,
        tol: float = TOLERANCE,
        max_steps: int = MAX_STEPS,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.groups = groups
        self.group_weights = group_weights
        self.gamma = gamma
        self.alpha = alpha
        self.lam = lam
        self.cv = cv
        self.criterion = criterion
        self.n_lambdas = n_lambdas
        self.lambda_min_ratio = lambda_min_ratio
        self.tol = tol
        self.max_steps = max_steps
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(
        self,
        matrix: np.ndarray,
        design: Design | None,
        y: np.ndarray,
        family: str,
        sample_weight: PerRow,
        patients: PerRow,
    ) -> tuple[float, np.ndarray]:
        require_choice(Note("criterion"), self.criterion, (*CV_RULES, *INFORMATION_CRITERIA))
        problem = penalized_problem(
            matrix,
            y,
            family,
            self.penalty,
            groups=term_labels(self.groups, design),
            group_weights=self.group_weights,
            gamma=self.gamma,
            alpha=self.alpha,
            sample_weight=sample_weight,
            tol=self.tol,
            max_steps=self.max_steps,
            names=None if design is None else design.names,
        )
        self.gamma_ = problem.shape.gamma
        self.out_of_fold_: np.ndarray | None = None
        self.tuning_: pd.DataFrame | None = None
        with single_threaded_blas():
            if self.lam is None:
                chosen = self._tune(problem, matrix, design, patients)
            else:
                chosen = self._reach(Solver(problem), design)
        if self.path_.constant:
            _warn(
                Note(
                    "Constant columns get a coefficient of 0: {names}.",
                    names=listing(self.path_.constant),
                )
            )
        self.lam_ = float(self.path_.lambdas[chosen])
        intercept, coef = self.path_.intercepts[chosen], self.path_.coefs[chosen].copy()
        if problem.can_diverge:
            used, counted = np.flatnonzero(coef), problem.weight > 0
            if (alone := used[separates_alone(matrix[np.ix_(counted, used)], y[counted])]).size:
                _warn(
                    Note(
                        "The classes are separated by {names}, so the size of its coefficient is "
                        "arbitrary. Use a lasso, or `alpha` below 1.",
                        names=listing(problem.column_names(alone)),
                    )
                )
        self.equation_ = Equation.of(design or numeric_design(len(coef)), intercept, coef)
        return float(intercept), coef

    def _reach(self, solver: Solver, design: Design | None) -> int:
        if not np.isscalar(self.lam):
            raise DataError("`lam` must be one number or None. For several, use penalized_path.")
        grid = refined_grid(self.lam, solver.lambda_max)[0]
        steps = solve_at(solver, grid, tighten_last=True)
        self.path_ = collect_path(solver, steps, design)
        if self.path_.stopped:
            _warn(
                Note(
                    "{stopped} The fit is that of lambda {lam:.4g}.",
                    stopped=self.path_.stopped,
                    lam=self.path_.lambdas[-1],
                )
            )
        return len(self.path_.lambdas) - 1

    def _tune(
        self, problem: Problem, matrix: np.ndarray, design: Design | None, patients: PerRow
    ) -> int:
        solver, datafit = _quotable_solver(problem), problem.datafit
        lambdas = default_lambdas(solver, self.n_lambdas, self.lambda_min_ratio)
        if self.criterion in INFORMATION_CRITERIA:
            steps = solve_at(solver, lambdas)
            self.path_ = collect_path(solver, steps, design)
            steps = steps[steps < solver.converged]
            chosen, values = information_choice(solver, steps, self.criterion)
            columns, reach = {"criterion": values}, Note("The path")
        else:
            splits = estimator_splits(
                self.cv,
                problem.y,
                problem.weight,
                binary=datafit.family.facts.is_yes_no,
                random_state=self.random_state,
                patients=patients,
            )
            solvers, gamma = [solver], datafit.grpreg_gamma
            if gamma and self.penalty == "composite_mcp" and self.gamma is None:
                shape = penalty_shape(datafit.concavity_scale, self.penalty, gamma, self.alpha)
                solvers.append(_quotable_solver(replace(problem, shape=shape)))
            threads = thread_count(self.n_jobs)
            searches = [cross_validate(each, lambdas, splits, threads) for each in solvers]
            search = searches[first_minimum(np.array([each.losses.min() for each in searches]))]
            solver, self.gamma_ = search.solver, search.solver.problem.shape.gamma
            steps, chosen = search.steps, search.choice(self.criterion)
            self.path_ = replace(collect_path(solver, steps, design), stopped=search.stopped)
            columns = {"criterion": search.losses, "standard_error": search.standard_errors}
            self.out_of_fold_ = search.out_of_fold(matrix)
            reach = Note("All folds")
        self.n_lambdas_reached_ = len(steps)
        self.tuning_ = pd.DataFrame(columns, index=pd.Index(solver.lambdas[steps], name="lambda"))
        # At the default grid's end with more rows than columns, the fit is all but unpenalised.
        cut_short = self.path_.stopped or lambdas[-1] > 2e-4 * lambdas[0]
        if chosen == len(steps) - 1 and cut_short:
            cause = self.path_.stopped or Note("Lower `lambda_min_ratio` to go further.")
            _warn(
                Note(
                    "{who} reached {reached} of {count} lambdas, and the choice is the last of "
                    "them, so a smaller one might be better. {cause}",
                    who=reach,
                    reached=len(steps),
                    count=len(lambdas),
                    cause=cause,
                )
            )
        return chosen


class PenalizedClassifier(LogitClassifierMixin, PenalizedModel):
    __doc__ = f"Two-class logistic regression. {PenalizedModel.__doc__}"

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: PerRow = None, patients: PerRow = None
    ) -> Self:
        """Fit. Rows with the same value in `patients` stay in the same fold."""
        matrix, self._design = fit_features(self, X)
        self.classes_, events = binary_target(y, len(matrix))
        intercept, coef = self._fit(
            matrix, self._design, events, "binomial", sample_weight, patients
        )
        self.intercept_, self.coef_ = np.array([intercept]), coef[None]
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The log odds of `classes_[1]`."""
        return features(self, X, getattr(self, "_design", None)) @ self.coef_[0] + self.intercept_


class PenalizedRegressor(RegressorMixin, PenalizedModel):
    __doc__ = f"Least squares. {PenalizedModel.__doc__}"

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: PerRow = None, patients: PerRow = None
    ) -> Self:
        """Fit. Rows with the same value in `patients` stay in the same fold."""
        matrix, self._design = fit_features(self, X)
        y = numeric_target(y, len(matrix))
        self.intercept_, self.coef_ = self._fit(
            matrix, self._design, y, "gaussian", sample_weight, patients
        )
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return features(self, X, getattr(self, "_design", None)) @ self.coef_ + self.intercept_


def _quotable_solver(problem: Problem) -> Solver:
    solver = Solver(problem)
    # Where the penalty levels off, a tighter fit would inflate a separating coefficient beyond
    # anything that the folds had tried.
    if not problem.can_diverge:
        solver.tighten()
    return solver


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=4)

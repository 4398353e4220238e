"""The coefficients of a penalised regression at each of many lambdas."""

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from os import PathLike

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from diagnostat.errors import DataError, DataWarning
from diagnostat.families.family import with_intercept
from diagnostat.families.outcome import Outcome
from diagnostat.linear.penalized.datafits import datafit_of
from diagnostat.linear.penalized.grid import default_lambdas, solve_at, stop_message
from diagnostat.linear.penalized.penalties import Groups, GroupWeights, Labels
from diagnostat.linear.penalized.problem import MAX_STEPS, TOLERANCE, penalized_problem
from diagnostat.linear.penalized.solver import Solver
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.tables.design.features import matrix_and_design, matrix_for
from diagnostat.tables.design.groups import group_labels
from diagnostat.tables.design.terms import Design


@dataclass(frozen=True, repr=False)
class PenaltyPath:
    family: str
    lambdas: np.ndarray  # (n_lambdas,), decreasing, or in the order given
    intercepts: np.ndarray  # (n_lambdas,), then an axis for classes or cuts; 0 for Cox
    coefs: np.ndarray  # (n_lambdas, n_features), then an axis for classes; in original units
    converged: np.ndarray  # (n_lambdas,)
    losses: np.ndarray  # (n_lambdas,), RSS / 2n or -loglik / n on the training rows
    constant: tuple[str, ...]  # columns that do not vary; their coefficients are exactly 0
    stopped: str | None  # where and why the path ended before its last lambda
    design: Design | None  # how a data frame's columns became features
    classes: tuple[Hashable, ...] = ()  # the outcome's labels, in the order that results use

    @property
    def feature_names(self) -> list[str]:
        if self.design is None:
            return [f"x{position}" for position in range(self.coefs.shape[1])]
        return self.design.names

    def to_frame(self) -> pd.DataFrame:
        """The coefficients, with a row per lambda and a named column per feature (and class)."""
        index, columns = pd.Index(self.lambdas, name="lambda"), pd.Index(self.feature_names)
        if self.coefs.ndim == 3:
            columns = pd.MultiIndex.from_product([columns, self.classes])
        return pd.DataFrame(self.coefs.reshape(len(index), -1), index=index, columns=columns)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """(n_rows, n_lambdas): the mean, the risk of the second class, or the log hazard ratio.

        For several classes or grades, a third axis holds the probability of each.
        """
        index = np.tensordot(matrix_for(X, self.design), self.coefs, (1, 1))
        kind = datafit_of(self.family).family
        if kind.facts.has_baseline:
            return index
        family = kind(Outcome("y", classes=tuple(map(str, self.classes))))
        by_lambda = map(with_intercept, self.intercepts, index.swapaxes(0, 1))
        return np.stack([family.response(scores) for scores in by_lambda], axis=1)

    def __repr__(self) -> str:
        sizes = self.coefs.reshape(*self.coefs.shape[:2], -1).any(axis=2).sum(axis=1)
        return (
            f"{self.family.capitalize()} path: {len(self.lambdas)} lambdas from "
            f"{self.lambdas.max():.4g} to {self.lambdas.min():.4g}, with {sizes.min()} to "
            f"{sizes.max()} of {self.coefs.shape[1]} features. {self.stopped or ''}"
        ).strip()


def penalized_path(
    X: ArrayLike,
    y: ArrayLike,
    *,
    family: str = "gaussian",
    penalty: str = "lasso",
    groups: Groups = None,
    group_weights: GroupWeights = None,
    gamma: float | None = None,
    alpha: float = 1.0,
    lambdas: ArrayLike | None = None,
    n_lambdas: int = 100,
    lambda_min_ratio: float | None = None,
    sample_weight: ArrayLike | None = None,
    tol: float = TOLERANCE,
    max_steps: int = MAX_STEPS,
) -> PenaltyPath:
    """Minimise `RSS / 2n` or `-loglik / n`, plus a penalty on the standardised coefficients.

    The penalties are those of Breheny and Huang's grpreg, except that our logistic group bridge
    takes half its lambda, and our logistic composite MCP keeps one scale throughout.
    docs/methods/penalized.md defines each. A path that stops early warns; `stopped` says why.

    Parameters
    ----------
    X : array or data frame. A frame's text and categorical columns become grouped dummies.
    y : the outcome. For "binomial", any two labels; the later in sorted order is modelled. For
        "ordinal", numbers or an ordered categorical. For "cox", two columns: the time, and then
        1 for the event or 0 for censoring. For "fine_gray" the same, with 2 for a competing event.
    family : "gaussian", "binomial", "multinomial" (a column is in or out for all classes
        together), "ordinal" (proportional odds), "cox" (with Efron's ties) or "fine_gray".
    penalty : "lasso", "mcp", "scad", their "group_" forms, "composite_mcp" or "group_bridge".
    groups : a label per column, or for a frame `{column: label}` or `{label: [columns]}`.
    group_weights : a mapping, or a sequence in sorted label order. It replaces the default
        weight on lambda; 0 means unpenalised.
    gamma : concavity; by default 3 for MCP, 3.7 for SCAD and 0.5 for the bridge.
    alpha : the penalty's share of lambda. The rest is ridge.
    lambdas : by default `n_lambdas` values, from the first that selects nothing down to
        `lambda_min_ratio` of it (1e-4, or 0.01 unless rows outnumber columns).
    tol : the largest distance from stationarity, in standard deviations of the outcome.
    max_steps : Newton steps allowed at each lambda.

    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> penalized_path(X, 2 * X[:, 0], penalty="mcp", lambdas=0.3).coefs.round(2)
    array([[2., 0., 0., 0., 0.]])
    """
    # The problem finds NaN as it copies the columns, so plain numbers need no pass of their own.
    is_plain = type(X) is np.ndarray and X.dtype == float and X.ndim == 2 and X.size > 0
    matrix, design = (np.asarray(X), None) if is_plain else matrix_and_design(X)
    y, classes = datafit_of(family).coded(y, len(matrix))
    problem = penalized_problem(
        matrix,
        y,
        family,
        penalty,
        groups=term_labels(groups, design),
        group_weights=group_weights,
        gamma=gamma,
        alpha=alpha,
        sample_weight=sample_weight,
        tol=tol,
        max_steps=max_steps,
        names=None if design is None else design.names,
    )
    with single_threaded_blas():
        solver = Solver(problem)
        if lambdas is None:
            lambdas = default_lambdas(solver, n_lambdas, lambda_min_ratio)
        steps = solve_at(solver, lambdas)
    path = replace(collect_path(solver, steps, design), classes=classes)
    if path.stopped:
        warnings.warn(path.stopped, DataWarning, stacklevel=2)
    return path


def term_labels(groups: Groups, design: Design | None) -> Labels | None:
    """A group label per term. By default a frame's variables are the groups, under their names."""
    if design is None:
        if isinstance(groups, Mapping | str | PathLike):
            raise DataError(
                "`groups` uses names, but X has none. Give a frame, or a list of labels."
            )
        return groups
    names = [variable.name for variable in design.variables]
    labels = group_labels(names, groups)
    return [labels.get(names[owner], names[owner]) for owner in design.owners]


def collect_path(solver: Solver, steps: np.ndarray, design: Design | None) -> PenaltyPath:
    """The results at those of `steps` that were reached."""
    stopped, reached = stop_message(solver, steps), steps[steps < solver.done]
    if not reached.size:
        raise DataError(
            "{stopped} Use a larger lambda, or a ridge share (`alpha` below 1).", stopped=stopped
        )
    return PenaltyPath(
        solver.problem.datafit.family.facts.name,
        solver.lambdas[reached],
        *solver.coefficients(reached),
        converged=reached < solver.converged,
        losses=solver.log.loss[reached],
        constant=tuple(solver.problem.column_names(solver.constant)),
        stopped=stopped,
        design=design,
    )

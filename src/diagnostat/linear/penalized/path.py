"""The coefficients of a penalised regression at each of many lambdas."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from diagnostat.errors import DataError, DataWarning, listing
from diagnostat.linear.penalized.grid import default_lambdas, solve_at, stop_message
from diagnostat.linear.penalized.penalties import Groups, GroupWeights
from diagnostat.linear.penalized.problem import MAX_STEPS, TOLERANCE, penalized_problem
from diagnostat.linear.penalized.solver import Solver
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.tables.design.features import binary_target, matrix_and_design, matrix_for, target
from diagnostat.tables.design.terms import Design


@dataclass(frozen=True, repr=False)
class PenaltyPath:
    family: str
    lambdas: np.ndarray  # (n_lambdas,), decreasing, or in the order given
    intercepts: np.ndarray  # (n_lambdas,)
    coefs: np.ndarray  # (n_lambdas, n_features), original units
    converged: np.ndarray  # (n_lambdas,)
    losses: np.ndarray  # (n_lambdas,), RSS / 2n or -loglik / n on the training rows
    constant: tuple[str, ...]  # columns that do not vary; their coefficients are exactly 0
    stopped: str | None  # where and why the path ended before its last lambda
    design: Design | None  # how a data frame's columns became features

    @property
    def feature_names(self) -> list[str]:
        if self.design is None:
            return [f"x{position}" for position in range(self.coefs.shape[1])]
        return self.design.names

    def to_frame(self) -> pd.DataFrame:
        """The coefficients, with a row per lambda and a named column per feature."""
        index = pd.Index(self.lambdas, name="lambda")
        return pd.DataFrame(self.coefs, index=index, columns=self.feature_names)

    def predict(self, X: Any) -> np.ndarray:
        """(n_rows, n_lambdas): the fitted mean, or the risk of the second class."""
        linear = matrix_for(X, self.design) @ self.coefs.T + self.intercepts
        return expit(linear) if self.family == "binomial" else linear

    def __repr__(self) -> str:
        sizes = np.count_nonzero(self.coefs, axis=1)
        return (
            f"{self.family.capitalize()} path: {len(self.lambdas)} lambdas from "
            f"{self.lambdas.max():.4g} to {self.lambdas.min():.4g}, with {sizes.min()} to "
            f"{sizes.max()} of {self.coefs.shape[1]} features. {self.stopped or ''}"
        ).strip()


def penalized_path(
    X: Any,
    y: Any,
    *,
    family: str = "gaussian",
    penalty: str = "lasso",
    groups: Groups = None,
    group_weights: GroupWeights = None,
    gamma: float | None = None,
    alpha: float = 1.0,
    lambdas: float | Sequence[float] | np.ndarray | None = None,
    n_lambdas: int = 100,
    lambda_min_ratio: float | None = None,
    sample_weight: Any = None,
    tol: float = TOLERANCE,
    max_steps: int = MAX_STEPS,
) -> PenaltyPath:
    """Minimise `RSS / 2n` or `-loglik / n`, plus a penalty on the standardised coefficients.

    The penalties are those of Breheny and Huang's grpreg, except that our logistic group bridge
    takes half its lambda, and our logistic composite MCP keeps one scale throughout.
    docs/penalized.md defines each. A path that stops early warns, and says why in `stopped`.

    Parameters
    ----------
    X : array or data frame. A frame's text and categorical columns become grouped dummies.
    y : the outcome. For "binomial", any two labels; the later in sorted order is modelled.
    penalty : "lasso", "mcp", "scad", their "group_" forms, "composite_mcp" or "group_bridge".
    groups : a label per column, or a mapping from a frame's column names to labels.
    group_weights : a mapping, or a sequence in sorted label order. It replaces the default
        weight on lambda; 0 means unpenalised.
    gamma : concavity; by default 3 for MCP, 3.7 for SCAD and 0.5 for the bridge.
    alpha : the penalty's share of lambda. The rest is ridge.
    lambdas : by default `n_lambdas` values, from the first that selects nothing down to
        `lambda_min_ratio` of it (1e-4, or 0.01 unless rows outnumber columns).
    tol : the largest distance from stationarity, in standard deviations of the outcome.
    max_steps : Newton steps allowed at each lambda.
    """
    matrix, design = matrix_and_design(X)
    y = binary_target(y, len(matrix))[1] if family == "binomial" else numeric_target(y, len(matrix))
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
    path = collect_path(solver, steps, design)
    if path.stopped:
        warnings.warn(path.stopped, DataWarning, stacklevel=2)
    return path


def numeric_target(y: Any, n_rows: int) -> np.ndarray:
    column = target(y, n_rows)
    try:
        return column.astype(float)
    except ValueError:
        raise DataError(
            f"The outcome holds text ({listing(pd.unique(column), 3)}). For two classes, use the "
            "binomial family or a classifier."
        ) from None


def term_labels(groups: Groups, design: Design | None) -> Any:
    """A group label per term. By default a frame's variables are the groups, under their names."""
    if design is None:
        if isinstance(groups, Mapping):
            raise DataError("groups maps names, but X has none. Give a frame, or a list of labels.")
        return groups
    names = [variable.name for variable in design.variables]
    if isinstance(groups, pd.Series) and set(map(str, groups.index)) == set(names):
        groups = groups.to_dict()
    if isinstance(groups, Mapping):
        named = {str(name): label for name, label in groups.items()}
        if unknown := named.keys() - set(names):
            raise DataError(f"groups names {listing(sorted(unknown))}, which X lacks.")
        labels = [named.get(name, name) for name in names]
    else:
        labels = names if groups is None else list(groups)
    if len(labels) != len(names):
        raise DataError(f"groups has {len(labels)} labels for {len(names)} columns. Give one each.")
    return [labels[owner] for owner in design.owners]


def collect_path(solver: Solver, steps: np.ndarray, design: Design | None) -> PenaltyPath:
    """The results at those of `steps` that were reached."""
    stopped, reached = stop_message(solver, steps), steps[steps < solver.done]
    if not reached.size:
        raise DataError(f"{stopped} Use a larger lambda, or a ridge share (alpha below 1).")
    return PenaltyPath(
        "binomial" if solver.problem.binomial else "gaussian",
        solver.lambdas[reached],
        *solver.coefficients(reached),
        converged=reached < solver.converged,
        losses=solver.log.loss[reached],
        constant=tuple(solver.problem.column_names(solver.constant)),
        stopped=stopped,
        design=design,
    )

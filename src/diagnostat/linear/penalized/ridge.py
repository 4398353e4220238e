"""Ridge regression as a penalised problem, however many columns there are."""

import numpy as np

from diagnostat.linear.penalized.problem import Problem, penalized_problem

_LASSO_SHARE = 1e-6  # the solver needs one; this is too small to matter
RIDGE_LAMBDAS = np.geomspace(1e3, 1e-3, 32)


def ridge_problem(
    X: np.ndarray, y: np.ndarray, free: np.ndarray, weight: np.ndarray, family: str = "binomial"
) -> tuple[Problem, np.ndarray]:
    """The problem on principal components, and the matrix from its coefficients to X's.

    Ridge is unchanged by a rotation, and there are never more components than rows.
    Columns marked `free` are unpenalised.
    """
    shrunk = np.flatnonzero(~free & (np.ptp(X, axis=0) > 0))
    deviation = X[:, shrunk].std(axis=0)
    standard = (X[:, shrunk] - X[:, shrunk].mean(axis=0)) / deviation
    _, singular, axes = np.linalg.svd(standard, full_matrices=False)
    real = singular > 1e-8 * singular.max(initial=0)
    count = int(real.sum())
    to_columns = np.zeros((X.shape[1], count + free.sum()))
    to_columns[shrunk, :count] = axes[real].T / deviation[:, None]
    to_columns[np.flatnonzero(free), np.arange(count, to_columns.shape[1])] = 1.0
    # The solver standardises each component, so its variance goes into its weight.
    weights = np.append(len(X) / singular[real] ** 2, np.zeros(free.sum()))
    problem = penalized_problem(
        X @ to_columns,
        y,
        family,
        "lasso",
        group_weights=weights,
        alpha=_LASSO_SHARE,
        sample_weight=weight,
    )
    return problem, to_columns

"""Ridge regression as a penalised problem, however many columns there are."""

import numpy as np

from diagnostat.linear.penalized.problem import Problem, penalized_problem

_LASSO_SHARE = 1e-6  # the solver needs one; this is too small to matter
_RANK = 1e-12  # a sum of squares below this share of the largest is rounding
RIDGE_LAMBDAS = np.geomspace(1e3, 1e-3, 32)


def principal_axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of centred rows: sums of squares (rank,), largest first, and axes (n_columns, rank)."""
    is_wide = rows.shape[1] > len(rows)
    squares, axes = np.linalg.eigh(rows @ rows.T if is_wide else rows.T @ rows)
    real = np.flatnonzero(squares > _RANK * squares.max(initial=0))[::-1]
    squares, axes = squares[real], axes[:, real]
    return squares, rows.T @ axes / np.sqrt(squares) if is_wide else axes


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
    squares, axes = principal_axes(standard)
    count = len(squares)
    to_columns = np.zeros((X.shape[1], count + free.sum()))
    to_columns[shrunk, :count] = axes / deviation[:, None]
    to_columns[np.flatnonzero(free), np.arange(count, to_columns.shape[1])] = 1.0
    # The solver standardises each component, so its variance goes into its weight.
    weights = np.append(len(X) / squares, np.zeros(free.sum()))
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

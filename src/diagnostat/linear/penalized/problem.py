"""A penalised problem, checked and laid out once for all the folds that will solve it."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from diagnostat.errors import DataError, listing
from diagnostat.linear.penalized.kernels.standardise import lay_out
from diagnostat.linear.penalized.kernels.state import Shape
from diagnostat.linear.penalized.penalties import (
    Grouping,
    GroupWeights,
    group_columns,
    penalty_shape,
)

TOLERANCE = 1e-4
MAX_STEPS = 500


@dataclass(frozen=True)
class Problem:
    binomial: bool
    shape: Shape
    grouping: Grouping
    names: Sequence[str] | None
    z: np.ndarray  # (n_columns, n_rows): `(x - shift) / spread`, in the grouping's order
    shift: np.ndarray
    spread: np.ndarray  # 0 for a constant column
    y: np.ndarray  # (n_rows,), less `y_shift`
    y_shift: float
    weight: np.ndarray  # (n_rows,), as given
    tol: float  # in standard deviations of the outcome
    max_steps: int

    def column_names(self, positions: Sequence[int] | np.ndarray) -> list[str]:
        return [f"x{j}" if self.names is None else self.names[j] for j in positions]


def penalized_problem(
    X: np.ndarray,
    y: np.ndarray,
    family: str,
    penalty: str,
    *,
    groups: Any = None,
    group_weights: GroupWeights = None,
    gamma: float | None = None,
    alpha: float = 1.0,
    sample_weight: Any = None,
    tol: float = TOLERANCE,
    max_steps: int = MAX_STEPS,
    names: Sequence[str] | None = None,
) -> Problem:
    """Check the settings against `X` and `y`, which are float arrays of matching length."""
    shape = penalty_shape(family, penalty, gamma, alpha)
    if not (isinstance(tol, Real) and 0 < tol < 1):
        raise DataError(f"tol is {tol!r}. Give a small positive number, such as 1e-6.")
    if not (isinstance(max_steps, Integral) and max_steps > 0):
        raise DataError(f"max_steps is {max_steps!r}. Give a positive whole number.")
    grouping = group_columns(X.shape[1], penalty, groups, group_weights)
    weight = row_weights(sample_weight, len(y))
    if np.ptp(y[weight > 0]) == 0:
        raise DataError(
            "The outcome does not vary: its rows (n_samples = "
            f"{np.count_nonzero(weight)}) all have one class or value. Add rows that differ."
        )
    z, shift, spread = _lay_out(X, grouping.order)
    y_shift = 0.0 if family == "binomial" else float(np.average(y, weights=weight))
    problem = Problem(
        binomial=family == "binomial",
        shape=shape,
        grouping=grouping,
        names=names,
        z=z,
        shift=shift,
        spread=spread,
        y=y - y_shift,
        y_shift=y_shift,
        weight=weight,
        tol=float(tol),
        max_steps=int(max_steps),
    )
    if not np.isfinite(spread).all():
        bad = problem.column_names(np.sort(grouping.order[~np.isfinite(spread)]))
        raise DataError(f"Column {listing(bad)} has NaN or infinite values. Impute them first.")
    return problem


def row_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weight = np.array(sample_weight, dtype=float)
    if weight.shape != (n_rows,):
        raise DataError(f"sample_weight has the shape {weight.shape}. Give {n_rows} weights.")
    if not np.all(np.isfinite(weight) & (weight >= 0)) or not weight.any():
        raise DataError("Sample weights must be finite, at least 0, and not all zero.")
    return weight


def _lay_out(X: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_rows, n_columns = X.shape
    by_column = X.flags.f_contiguous
    cells = X.ravel("F" if by_column else "C").view()
    cells.flags.writeable = False  # one compiled signature, whatever the caller's array
    row_step, origins = (1, order * n_rows) if by_column else (n_columns, order)
    z, shift, spread = np.empty((n_columns, n_rows)), np.empty(n_columns), np.empty(n_columns)
    lay_out(cells, row_step, origins, z, shift, spread)
    return z, shift, spread

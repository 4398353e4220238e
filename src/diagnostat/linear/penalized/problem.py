"""A penalised problem, checked and laid out once for all the folds that will solve it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from diagnostat.errors import DataError, listing, require_count
from diagnostat.linear.penalized.datafits import Datafit, datafit_of
from diagnostat.linear.penalized.kernels.routines import compiled
from diagnostat.linear.penalized.kernels.standardise import CellLayout, lay_out
from diagnostat.linear.penalized.kernels.state import NORM, Shape
from diagnostat.linear.penalized.penalties import (
    Grouping,
    GroupWeights,
    Labels,
    group_columns,
    penalty_shape,
)

TOLERANCE = 1e-4
MAX_STEPS = 500
MOST_COEFFICIENTS = 10_000  # in the working set, whose Gram matrix and factor then take 1.6 GB


@dataclass(frozen=True)
class Problem:
    datafit: Datafit
    shape: Shape
    grouping: Grouping
    names: Sequence[str] | None
    z: np.ndarray  # (n_columns, n_rows): `(x - shift) / spread`, in the solver's order
    shift: np.ndarray
    spread: np.ndarray  # 0 for a constant column
    y: np.ndarray  # as given
    weight: np.ndarray  # (n_rows,), as given
    tol: float  # in standard deviations of the outcome
    max_steps: int

    @property
    def can_diverge(self) -> bool:
        """Whether separation would drive a coefficient to infinity."""
        return not self.datafit.is_quadratic and bool(self.shape.levels_off)

    @cached_property
    def places(self) -> np.ndarray:
        """Where each row is in `z`."""
        order = self.datafit.row_order
        return np.arange(len(self.y)) if order is None else np.argsort(order)

    @cached_property
    def orthonormal(self) -> np.ndarray:
        """1 for each group whose columns are to be made orthonormal."""
        whole = (self.grouping.weights == 0) | (self.shape.kind == NORM)
        return (whole & (np.diff(self.grouping.bounds) > 1)).astype(np.int64)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The dimensions that kernels/state.py names."""
        (n_columns, n_rows), counts = self.z.shape, np.diff(self.grouping.bounds)
        largest = int(counts[self.orthonormal > 0].max(initial=1))
        return {
            "n_rows": n_rows,
            "n_columns": n_columns,
            "n_groups": len(counts),
            "width": self.datafit.width,
            "n_intercepts": self.datafit.n_intercepts,
            "n_roots": self.datafit.n_roots,
            "n_coordinates": n_columns * self.datafit.width,
            "n_bounds": len(counts) + 1,
            "n_offsets": n_columns + 1,
            "n_loadings": int(np.where(self.orthonormal, counts**2, counts).sum()),
            "scratch_rows": largest + 2,
            "scratch_columns": 3 * largest,
        }

    def column_names(self, positions: Sequence[int] | np.ndarray) -> list[str]:
        return [f"x{j}" if self.names is None else self.names[j] for j in positions]


def penalized_problem(
    X: np.ndarray,
    y: np.ndarray,
    family: str,
    penalty: str,
    *,
    groups: Labels | None = None,
    group_weights: GroupWeights = None,
    gamma: float | None = None,
    alpha: float = 1.0,
    sample_weight: ArrayLike | None = None,
    tol: float = TOLERANCE,
    max_steps: int = MAX_STEPS,
    names: Sequence[str] | None = None,
) -> Problem:
    """Check the settings against `X`, and against `y` as `tables.outcome.Outcome` codes it."""
    kind = datafit_of(family)
    shape = penalty_shape(kind.concavity_scale, penalty, gamma, alpha)
    if not (isinstance(tol, Real) and 0 < tol < 1):
        raise DataError(
            "`tol` is {value!r}. Give a small positive number, such as 1e-6.", value=tol
        )
    require_count("max_steps", max_steps, 1)
    grouping = group_columns(X.shape[1], penalty, groups, group_weights)
    y, weight = np.asarray(y, dtype=float), row_weights(sample_weight, len(y))
    datafit = kind(y, weight)
    if (largest := np.diff(grouping.bounds).max() * datafit.width) > MOST_COEFFICIENTS:
        raise DataError(
            "A group has {count:,} coefficients; the limit is {limit:,}. Split it.",
            count=largest,
            limit=MOST_COEFFICIENTS,
        )
    z, shift, spread = _lay_out(X, grouping.order, datafit.row_order)
    problem = Problem(
        datafit=datafit,
        shape=shape,
        grouping=grouping,
        names=names,
        z=z,
        shift=shift,
        spread=spread,
        y=y,
        weight=weight,
        tol=float(tol),
        max_steps=int(max_steps),
    )
    if not np.isfinite(spread).all():
        bad = problem.column_names(np.sort(grouping.order[~np.isfinite(spread)]))
        raise DataError(
            "Column {names} has NaN or infinite values. Impute them first.", names=listing(bad)
        )
    return problem


def row_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weight = np.array(sample_weight, dtype=float)
    if weight.shape != (n_rows,):
        raise DataError(
            "`sample_weight` has the shape {shape}. Give {count} weights.",
            shape=weight.shape,
            count=n_rows,
        )
    if not np.all(np.isfinite(weight) & (weight >= 0)) or not weight.any():
        raise DataError("Sample weights must be finite, at least 0, and not all zero.")
    return weight


def _lay_out(
    X: np.ndarray, columns: np.ndarray, rows: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_rows, n_columns = X.shape
    by_column = X.flags.f_contiguous
    is_contiguous, rows = by_column and rows is None, np.arange(n_rows) if rows is None else rows
    table = CellLayout(
        cells=X.ravel("F" if by_column else "C"),
        row_starts=rows if by_column else rows * n_columns,
        is_contiguous=is_contiguous,
        column_starts=columns * n_rows if by_column else columns,
        z=np.empty((n_columns, n_rows)),
        shift=np.empty(n_columns),
        spread=np.empty(n_columns),
    )
    compiled(lay_out)(table)
    return table.z, table.shift, table.spread

"""What the solver's kernels pass to each other.

A *column* is one of the shared matrix `z`. A *coordinate* is a linear combination of a group's
columns, standardised on one fit's training rows. A *score* is minus the loss's gradient.
Python allocates every array, so kernels need no reference counts, which threads would fight over.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from diagnostat.runtime.jit import VECTORISE

# How a penalty measures a group: by its Euclidean norm, or column by column under an outer curve.
NORM, COMPOSITE, BRIDGE = range(3)
SOLVED, SATURATED, STEP_LIMIT, NEEDS_ROOM = range(4)
PANEL_ROWS = 264  # rows per BLAS call; not a power of two, which would collide in the cache

# Called only by other kernels, and cached as a part of them.
_INTERNAL: dict[str, Any] = {
    "_nrt": False,
    "fastmath": VECTORISE,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
subroutine: Any = njit(**_INTERNAL)
# For the body of a loop, which vectorises only if it makes no call.
loop_body: Any = njit(forceinline=True, **_INTERNAL)
# For a function that returns a slice, which needs a reference count unless it is inlined.
slicer: Any = njit(inline="always")


class Rows(NamedTuple):
    binomial: bool
    z: np.ndarray  # (n_columns, n_rows), sorted by group and shared by all folds
    y: np.ndarray  # (n_rows,)
    weight: np.ndarray  # (n_rows,), summing to 1; 0 for a held-out row
    linear: np.ndarray  # (n_rows,), the linear predictor
    residual: np.ndarray  # (n_rows,), times the weight
    screened: np.ndarray  # (n_rows,), the residual that the groups' bounds refer to
    root: np.ndarray  # (n_rows,), the root of each row's curvature in the Gram matrix


class Basis(NamedTuple):
    """Coordinate k is `sum_j loading[offset[k] + j] * (z - centre)[first[k] + j]`."""

    centre: np.ndarray  # (n_columns,)
    start: np.ndarray  # (n_groups + 1,), each group's first coordinate
    first: np.ndarray  # (n_columns,)
    offset: np.ndarray  # (n_columns + 1,)
    loading: np.ndarray


class Shape(NamedTuple):
    """A slope of `level` up to `onset * level`, which falls linearly to 0 at `knee * level`."""

    kind: int
    onset: float
    knee: float
    gamma: float
    sparse_share: float  # alpha
    ridge_share: float  # (1 - alpha) / c
    levels_off: bool  # if so, separated classes drive coefficients to infinity


class Groups(NamedTuple):
    weight: np.ndarray  # (n_groups,), on lambda; 0 is unpenalised
    working: np.ndarray  # (n_groups,), bool
    norm: np.ndarray  # (n_groups,), outside the working set: a bound on the scores' norm
    peak: np.ndarray  # (n_groups,), and one on the largest score
    entry: np.ndarray  # (n_groups,), the lambda at which the group would enter
    score: np.ndarray  # (n_columns,), by coordinate, as last screened
    by_column: np.ndarray  # (n_columns,), scratch


class Working(NamedTuple):
    """The groups that may be non-zero, packed side by side. Vectors have length `capacity`."""

    group: np.ndarray  # by slot
    start: np.ndarray  # by slot, with one more for the end
    coordinate: np.ndarray
    active: np.ndarray  # scratch
    weight: np.ndarray  # by slot
    curvature: np.ndarray  # by slot: the largest eigenvalue of its block of `gram`
    coef: np.ndarray
    score: np.ndarray  # at `coef`
    trend: np.ndarray  # how `coef` moved at the last lambda
    trial: np.ndarray
    trial_score: np.ndarray  # at `trial`, by the quadratic model
    mean: np.ndarray  # weighted by the curvature; `gram` is centred by it
    step: np.ndarray  # scratch
    moved: np.ndarray  # scratch
    pull: np.ndarray  # scratch
    gram: np.ndarray  # (capacity, capacity)
    factor: np.ndarray  # (capacity, capacity), scratch
    panel: np.ndarray  # (capacity, PANEL_ROWS), scratch
    columns: np.ndarray  # (n_columns,), those of the working groups
    nonzero: np.ndarray  # (n_columns,), scratch


class Log(NamedTuple):
    """One entry per lambda. Coefficients are those of `z`, in compressed rows."""

    held_out: np.ndarray  # row numbers
    held_out_weight: np.ndarray  # summing to 1
    held_out_loss: np.ndarray
    loss: np.ndarray
    size: np.ndarray  # non-zero coordinates
    intercept: np.ndarray
    start: np.ndarray
    column: np.ndarray
    value: np.ndarray


# The mutable numbers of one fit.
STATUS = np.dtype(
    [
        ("done", np.int64),  # lambdas solved; -1 before the unpenalised fit
        ("slots", np.int64),
        ("size", np.int64),  # working coordinates
        ("columns", np.int64),
        ("admit_all_from", np.int64),  # the size at which screening stops paying
        ("holds_out", np.bool_),
        ("in_gram", np.int64),  # working coordinates that `gram` covers
        ("age", np.int64),  # steps since `gram` was formed
        ("waste", np.float64),  # of those, roughly how many a new one would have saved
        ("sweeps", np.int64),  # in the last step
        ("damping", np.float64),  # added to the diagonal of `gram`
        ("intercept", np.float64),
        ("intercept_score", np.float64),
        ("intercept_curvature", np.float64),
        ("loss", np.float64),
        ("saturated_loss", np.float64),
        ("lambda_max", np.float64),
    ],
    align=True,
)


class Fit(NamedTuple):
    rows: Rows
    basis: Basis
    shape: Shape
    groups: Groups
    working: Working
    status: np.ndarray  # (1,) of STATUS

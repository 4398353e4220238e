"""The arrays that the kernels work in, for one fit."""

import numpy as np

from diagnostat.linear.penalized.kernels import glm, state, wide
from diagnostat.linear.penalized.kernels.blas import BLAS
from diagnostat.linear.penalized.kernels.bridge import jump_from_zero
from diagnostat.linear.penalized.kernels.descent import minimise_model
from diagnostat.linear.penalized.kernels.routines import compiled
from diagnostat.linear.penalized.kernels.standardise import find_basis, orthonormalise
from diagnostat.linear.penalized.problem import Problem

_FEW_COLUMNS = 400
_FIRST_CAPACITY = 136  # of the working set, where there are more columns than that
_MOST_SLACK = 0.01  # of lambda


def new_fit(
    problem: Problem, weight: np.ndarray, held_out: np.ndarray, held_out_weight: np.ndarray
) -> state.PathFit:
    (n_columns, n_rows), datafit, grouping = problem.z.shape, problem.datafit, problem.grouping
    width, sizes, z = datafit.width, problem.sizes, problem.z
    basis = state.StandardBasis(sizes, z=z, weight=weight, bounds=grouping.bounds, blas=BLAS)
    basis.orthonormal = problem.orthonormal
    if problem.orthonormal.any():
        basis.add_orthonormal = orthonormalise
    compiled(find_basis)(basis)
    capacity = n_columns * width
    if capacity > _FEW_COLUMNS:
        capacity = max(_FIRST_CAPACITY, int(grouping.bounds[1]) * width)
    fit = state.PathFit(
        shape=problem.shape,
        basis=basis,
        rows=state.RowState(sizes, y=datafit.y),
        groups=state.Groups(sizes, given=grouping.weights),
        working=new_working(problem, capacity),
        held_out=problem.places[held_out],
        held_out_weight=held_out_weight,
        held_out_total=held_out_weight.sum(),
        held_out_loss=glm.held_out_loss,
        worst_loss=datafit.family.worst_loss,
        is_quadratic=datafit.is_quadratic,
        done=-1,
        minimise_model=minimise_model,
        width=width,
        admit_all_from=_admit_all_from(problem) * width,
    )
    fit.fill_residuals, fit.renew_roots, fit.add_gram = datafit.routines
    if problem.shape.kind == state.BRIDGE:
        fit.jump_from_zero = jump_from_zero
    if _can_outgrow_its_rows(problem):
        fit.extend_root, fit.add_momentum = wide.extend_root, wide.add_momentum
        fit.root_from = max(n_rows, _FIRST_CAPACITY)
    if len(held_out):
        fit.slack = min(datafit.fold_slack * problem.tol, _MOST_SLACK)
    return fit


def _can_outgrow_its_rows(problem: Problem) -> bool:
    """A wide group lasso, in a family for which `wide` is written."""
    is_wide = len(problem.z) > max(len(problem.y), _FEW_COLUMNS)
    is_convex = problem.shape.kind == state.NORM and not problem.shape.levels_off
    has_groups = is_wide and is_convex and problem.orthonormal[1:].any()
    return bool(has_groups) and problem.datafit.has_gram_root


def _admit_all_from(problem: Problem) -> int:
    """Each admission costs a pass over the rows, so a narrow table is best taken whole."""
    n_columns, n_rows = problem.z.shape
    if n_columns <= (_FEW_COLUMNS if problem.datafit.is_quadratic else 32):
        return 0
    return n_columns // 5 if n_columns <= min(_FEW_COLUMNS, n_rows // 30) else n_columns + 1


def new_working(problem: Problem, capacity: int) -> state.Working:
    capacity = min(capacity, problem.sizes["n_coordinates"])
    working = state.Working(problem.sizes | {"capacity": capacity, "n_starts": capacity + 1})
    if capacity >= (n_rows := len(problem.y)):
        working.root = working.factor.ravel()[: capacity * n_rows].reshape(capacity, n_rows)
    return working

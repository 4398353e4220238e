"""Least squares and logistic regression, in which each row has one score and its own loss."""

import math

from diagnostat.linear.penalized.kernels.elementary import exp, log_from_ratio
from diagnostat.linear.penalized.kernels.extension import Vector
from diagnostat.linear.penalized.kernels.gram import add_weighted_gram
from diagnostat.linear.penalized.kernels.routines import inlined, routine
from diagnostat.linear.penalized.kernels.state import PathFit
from diagnostat.linear.penalized.kernels.vectors import dot


@routine
def logistic_rows(
    index: Vector, intercept: float, y: Vector, weight: Vector, loss: Vector, residual: Vector
) -> tuple[float, float]:
    """Fill each row's loss and weighted residual; return their weighted sums."""
    # Two loops, since the processor overlaps more rows when each has less to do.
    for i in range(len(index)):
        size = abs(index[i] + intercept)
        loss[i] = exp(-size if size < 40.0 else -40.0)
    total_loss = total = 0.0
    for i in range(len(index)):
        sign, odds = 2.0 * y[i] - 1.0, loss[i]
        margin, shared = sign * (index[i] + intercept), 1.0 / ((1.0 + odds) * (2.0 + odds))
        miss = sign * weight[i] * (2.0 + odds) * shared * (odds if margin > 0.0 else 1.0)
        row_loss = log_from_ratio(odds * (1.0 + odds) * shared) - (margin if margin < 0.0 else 0.0)
        total_loss += weight[i] * row_loss
        total += miss
        loss[i], residual[i] = row_loss, miss
    return total_loss, total


@routine
def _squared_rows(
    index: Vector, intercept: float, y: Vector, weight: Vector, loss: Vector, residual: Vector
) -> tuple[float, float]:
    total_loss = total = 0.0
    for i in range(len(index)):
        miss = y[i] - intercept - index[i]
        total_loss += 0.5 * weight[i] * miss * miss
        total += weight[i] * miss
        loss[i], residual[i] = 0.5 * miss * miss, weight[i] * miss
    return total_loss, total


@routine
def fill_residuals(fit: PathFit, top: int, bottom: int) -> float:
    rows, weight, intercept = fit.rows, fit.basis.weight[top:], fit.rows.trial_intercept[0]
    index, y, residual = rows.index[0][top:bottom], rows.y[top:], rows.residual[0][top:]
    if fit.is_quadratic:
        loss, total = _squared_rows(index, intercept, y, weight, rows.loss[top:], residual)
    else:
        loss, total = logistic_rows(index, intercept, y, weight, rows.loss[top:], residual)
    rows.intercept_score[0] += total
    return loss


@inlined
def logistic_curvature(weight: float, residual: float) -> float:
    miss = abs(residual)
    return miss * (weight - miss) / weight if weight > miss else 0.0


@routine
def _fill_roots(root: Vector, weight: Vector, residual: Vector, is_quadratic: bool) -> None:
    for i in range(len(root)):
        root[i] = math.sqrt(
            weight[i] if is_quadratic else logistic_curvature(weight[i], residual[i])
        )


@routine
def renew_roots(fit: PathFit) -> None:
    root = fit.rows.roots[0]
    _fill_roots(root, fit.basis.weight, fit.rows.residual[0], fit.is_quadratic)
    fit.curvature = dot(root, root)
    fit.rows.intercept_inverse[0][0] = 1.0 / fit.curvature


@routine
def add_gram(fit: PathFit) -> None:
    """The intercepts' levers are the last of `roots`: with one intercept, the roots themselves."""
    roots, working = fit.rows.roots, fit.working
    add_weighted_gram(fit, roots[len(roots) - len(working.cross) :], working.gram, working.cross)


@routine
def held_out_loss(fit: PathFit) -> float:
    total, loss, worst = 0.0, fit.rows.loss, fit.worst_loss
    for k in range(len(fit.held_out)):
        total += fit.held_out_weight[k] * min(loss[fit.held_out[k]], worst)
    return total

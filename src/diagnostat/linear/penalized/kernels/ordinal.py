"""Proportional odds.

A grade's probability is the product of three terms: the risk of being above its lower cut, the risk
of not being above its upper cut, and `1 - exp(-gap)` for the gap between those cuts' intercepts.
So each cut is a logistic regression on the two grades beside it.
"""

import math

from diagnostat.linear.penalized.kernels.glm import logistic_curvature, logistic_rows
from diagnostat.linear.penalized.kernels.gram import invert_intercept_hessian
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.state import PathFit
from diagnostat.linear.penalized.kernels.vectors import add_multiple, assign, dot, fill


@routine
def fill_residuals(fit: PathFit, top: int, bottom: int) -> float:
    rows, grades, weight, total_loss = fit.rows, fit.grades, fit.basis.weight, 0.0
    cuts, score = rows.trial_intercept, rows.intercept_score
    fill(rows.loss[top:bottom], 0.0)
    for cut in range(len(cuts)):
        first, end = max(grades.bounds[cut], top), min(grades.bounds[cut + 2], bottom)
        if first < end:
            index, above = rows.index[0][first:end], grades.above[cut % 2][first:]
            losses, misses = grades.loss[cut % 2][first:], grades.residual[cut % 2][first:]
            loss, total = logistic_rows(index, cuts[cut], above, weight[first:], losses, misses)
            add_multiple(rows.loss[first:end], 1.0, losses)
            total_loss += loss
            score[cut] += total
    assign(rows.residual[0][top:bottom], grades.residual[0][top:])
    add_multiple(rows.residual[0][top:bottom], 1.0, grades.residual[1][top:])
    if bottom == len(weight):
        for grade in range(1, len(cuts)):
            gap = cuts[grade - 1] - cuts[grade]
            loss = -math.log(-math.expm1(-gap))  # NaN if the cuts have crossed, which never pays
            total_loss += grades.share[grade] * loss
            score[grade - 1] += grades.share[grade] / math.expm1(gap)
            score[grade] -= grades.share[grade] / math.expm1(gap)
            for i in range(grades.bounds[grade], grades.bounds[grade + 1]):
                rows.loss[i] += loss
    return total_loss


@routine
def renew_roots(fit: PathFit) -> None:
    """After the roots come the levers: each cut's share of a row's curvature, over the root."""
    rows, grades, weight = fit.rows, fit.grades, fit.basis.weight
    root, hessian, misses = rows.roots[0], rows.intercept_hessian, grades.residual
    for i in range(len(root)):
        even = logistic_curvature(weight[i], misses[0][i])
        root[i] = math.sqrt(even + logistic_curvature(weight[i], misses[1][i]))
    for cut in range(len(hessian)):
        lever, miss = rows.roots[cut + 1], misses[cut % 2]
        for i in range(grades.bounds[cut], grades.bounds[cut + 2]):
            lever[i] = logistic_curvature(weight[i], miss[i]) / root[i] if root[i] > 0.0 else 0.0
        fill(hessian[cut], 0.0)
        hessian[cut][cut] = dot(lever, root)
        if cut > 0:
            slope = 1.0 / math.expm1(rows.intercept[cut - 1] - rows.intercept[cut])
            bend = grades.share[cut] * slope * (1.0 + slope)
            hessian[cut - 1][cut - 1] += bend
            hessian[cut][cut] += bend
            hessian[cut][cut - 1] = -bend
    fit.curvature = dot(root, root)
    invert_intercept_hessian(fit)

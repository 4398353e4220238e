"""Several classes. The index holds orthonormal contrasts of their logits, which keep norms."""

import math

from diagnostat.linear.penalized.kernels.elementary import exp, log
from diagnostat.linear.penalized.kernels.extension import Matrix, Vector
from diagnostat.linear.penalized.kernels.gram import add_weighted_gram, invert_intercept_hessian
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.state import PathFit
from diagnostat.linear.penalized.kernels.vectors import add_multiple, assign, dot, fill

_LEAST_LOGIT = -80.0  # against the likeliest class


@routine
def _softmax(risk: Matrix, top: int, y: Vector, loss: Vector, scratch: Matrix) -> None:
    """Turn logits into risks, from row `top` on, and set each row's loss."""
    largest, total = scratch[0][: len(y)], scratch[1][: len(y)]
    fill(largest, -math.inf)
    fill(total, 0.0)
    for label in range(len(risk)):
        logit = risk[label][top:]
        for i in range(len(y)):
            largest[i] = logit[i] if logit[i] > largest[i] else largest[i]
            loss[i] = logit[i] if y[i] == label else loss[i]
    for label in range(len(risk)):
        logit = risk[label][top:]
        for i in range(len(y)):
            relative = logit[i] - largest[i]
            logit[i] = odds = exp(relative if relative > _LEAST_LOGIT else _LEAST_LOGIT)
            total[i] += odds
    for i in range(len(y)):
        loss[i], total[i] = log(total[i]) + (largest[i] - loss[i]), 1.0 / total[i]
    for label in range(len(risk)):
        logit = risk[label][top:]
        for i in range(len(y)):
            logit[i] *= total[i]


@routine
def _fill_misses(miss: Vector, risk: Vector, y: Vector, label: float, weight: Vector) -> float:
    total = 0.0
    for i in range(len(y)):
        miss[i] = value = weight[i] * ((1.0 if y[i] == label else 0.0) - risk[i])
        total += value
    return total


@routine
def fill_residuals(fit: PathFit, top: int, bottom: int) -> float:
    rows, classes, weight = fit.rows, fit.classes, fit.basis.weight[top:bottom]
    contrasts, y, miss = classes.contrasts, rows.y[top:bottom], classes.scratch[0]
    for label in range(len(contrasts)):
        logit = classes.risk[label][top:bottom]
        fill(logit, dot(contrasts[label], rows.trial_intercept))
        for a in range(fit.width):
            if contrasts[label][a]:
                add_multiple(logit, contrasts[label][a], rows.index[a][top:])
    _softmax(classes.risk, top, y, rows.loss[top:], classes.scratch)
    for a in range(fit.width):
        fill(rows.residual[a][top:bottom], 0.0)
    for label in range(len(contrasts)):
        total = _fill_misses(miss, classes.risk[label][top:], y, label, weight)
        for a in range(fit.width):
            if contrasts[label][a]:
                add_multiple(rows.residual[a][top:bottom], contrasts[label][a], miss)
                rows.intercept_score[a] += contrasts[label][a] * total
    return dot(weight, rows.loss[top:])


@routine
def _fill_deviations(root: Vector, mean: Vector, weight: Vector) -> None:
    for i in range(len(root)):
        variance = root[i] - mean[i] * mean[i]
        root[i] = math.sqrt(weight[i] * variance if variance > 0.0 else 0.0)


@routine
def _set_roots(fit: PathFit, a: int, b: int) -> None:
    """For the curvature along the sum of two contrasts, or along one if they are the same.

    BLAS wants weights that are positive, so the Hessian's entry for `a` and `b` is found as half
    of this curvature less each contrast's own.
    """
    classes, root, mean = fit.classes, fit.rows.roots[0], fit.classes.scratch[0]
    fill(root, 0.0)
    fill(mean, 0.0)
    for label in range(len(classes.contrasts)):
        value = classes.contrasts[label][a] + (classes.contrasts[label][b] if a != b else 0.0)
        if value:
            add_multiple(mean, value, classes.gram_risk[label])
            add_multiple(root, value * value, classes.gram_risk[label])
    _fill_deviations(root, mean, fit.basis.weight)


@routine
def renew_roots(fit: PathFit) -> None:
    classes, root, hessian = fit.classes, fit.rows.roots[0], fit.rows.intercept_hessian
    for label in range(len(classes.risk)):
        assign(classes.gram_risk[label], classes.risk[label])
    fit.curvature = math.inf
    for a in range(fit.width):
        _set_roots(fit, a, a)
        hessian[a][a] = dot(root, root)
        fit.curvature = min(fit.curvature, max(hessian[a][a], 1e-13))
        for b in range(a):
            _set_roots(fit, a, b)
            hessian[a][b] = 0.5 * (dot(root, root) - hessian[a][a] - hessian[b][b])
    invert_intercept_hessian(fit)


@routine
def add_gram(fit: PathFit) -> None:
    working, width = fit.working, fit.width
    gram, cross, old, size = working.gram, working.cross, fit.in_gram // width, fit.size // width
    products, sums = working.factor[:size], working.factor[size:]
    for a in range(width):
        for back in range(a + 1):
            b = a - back
            _set_roots(fit, a, b)
            for j in range(old, size):
                fill(products[j][: j + 1], 0.0)
                sums[0][j] = 0.0
            add_weighted_gram(fit, fit.rows.roots, products, sums)
            for j in range(old, size):
                ja, jb = j * width + a, j * width + b
                if a == b:
                    cross[a][ja] = sums[0][j]
                else:
                    cross[a][jb] = cross[b][ja] = 0.5 * (sums[0][j] - cross[a][ja] - cross[b][jb])
                for k in range(j + 1):
                    ka, kb, value = k * width + a, k * width + b, products[j][k]
                    if a != b:
                        value = 0.5 * (value - gram[ja][ka] - gram[jb][kb])
                    gram[ja][kb] = gram[jb][ka] = value

"""The passes over the rows: the loss and scores at a point, and the Gram matrix."""

import numpy as np

from diagnostat.linear.penalized.kernels.blas import add_products
from diagnostat.linear.penalized.kernels.losses import fill_residuals
from diagnostat.linear.penalized.kernels.standardise import loadings
from diagnostat.linear.penalized.kernels.state import NORM, PANEL_ROWS, Basis, Fit, subroutine
from diagnostat.linear.penalized.kernels.vectors import add_multiple, assign, dot, fill, norm

_CACHED_CELLS = 65_536  # rows are taken in runs that stay in the cache between their two uses


@subroutine
def to_columns(fit: Fit, coef: np.ndarray, intercept: float) -> tuple[int, float]:
    """Put the columns' coefficients in `by_column` and list the `nonzero` ones.

    Returns their count, and the intercept that goes with uncentred columns.
    """
    basis, working, now, by_column = fit.basis, fit.working, fit.status[0], fit.groups.by_column
    for column in working.columns[: now.columns]:
        by_column[column] = 0.0
    for k in range(now.size):
        if coef[k] != 0.0:
            loading, first = (
                loadings(basis, working.coordinate[k]),
                basis.first[working.coordinate[k]],
            )
            add_multiple(by_column[first : first + len(loading)], coef[k], loading)
    count = 0
    for column in working.columns[: now.columns]:
        if by_column[column] != 0.0:
            intercept -= by_column[column] * basis.centre[column]
            working.nonzero[count] = column
            count += 1
    return count, intercept


@subroutine
def evaluate(fit: Fit, coef: np.ndarray, intercept: float) -> None:
    """Set the linear predictor, the residuals, the loss and the working scores."""
    rows, working, now = fit.rows, fit.working, fit.status[0]
    count, offset = to_columns(fit, coef, intercept)
    by_column, columns = fit.groups.by_column, working.columns[: now.columns]
    products = fit.groups.score  # free here: screening refills it before it is read
    for column in columns:
        products[column] = 0.0
    now.loss = now.intercept_score = 0.0
    run = max(_CACHED_CELLS // (now.columns + 4) // 64 * 64, 512)
    for top in range(0, len(rows.y), run):
        linear, residual = rows.linear[top : top + run], rows.residual[top : top + run]
        fill(linear, offset)
        _add_columns(linear, rows.z, top, working.nonzero[:count], by_column)
        loss, total = fill_residuals(
            rows.binomial, linear, rows.y[top:], rows.weight[top:], residual
        )
        now.loss += loss
        now.intercept_score += total
        _add_dot_products(residual, rows.z, top, columns, products)
    for k in range(now.size):
        working.score[k] = to_score(fit.basis, working.coordinate[k], products, now.intercept_score)


@subroutine
def to_score(basis: Basis, coordinate: int, products: np.ndarray, residual_sum: float) -> float:
    """A coordinate's score, from its columns' products with the residual."""
    loading, first, score = loadings(basis, coordinate), basis.first[coordinate], 0.0
    for j in range(len(loading)):
        score += loading[j] * (products[first + j] - basis.centre[first + j] * residual_sum)
    return score


@subroutine
def _add_columns(
    out: np.ndarray, z: np.ndarray, top: int, columns: np.ndarray, coef: np.ndarray
) -> None:
    fours = len(columns) // 4 * 4
    for k in range(0, fours, 4):
        ja, jb, jc, jd = columns[k], columns[k + 1], columns[k + 2], columns[k + 3]
        a, b, c, d = z[ja, top:], z[jb, top:], z[jc, top:], z[jd, top:]
        ca, cb, cc, cd = coef[ja], coef[jb], coef[jc], coef[jd]
        for i in range(len(out)):
            out[i] += ca * a[i] + cb * b[i] + cc * c[i] + cd * d[i]
    for column in columns[fours:]:
        add_multiple(out, coef[column], z[column, top:])


@subroutine
def _add_dot_products(
    residual: np.ndarray, z: np.ndarray, top: int, columns: np.ndarray, out: np.ndarray
) -> None:
    fours = len(columns) // 4 * 4
    for k in range(0, fours, 4):
        ja, jb, jc, jd = columns[k], columns[k + 1], columns[k + 2], columns[k + 3]
        a, b, c, d = z[ja, top:], z[jb, top:], z[jc, top:], z[jd, top:]
        sa = sb = sc = sd = 0.0
        for i in range(len(residual)):
            sa += a[i] * residual[i]
            sb += b[i] * residual[i]
            sc += c[i] * residual[i]
            sd += d[i] * residual[i]
        out[ja] += sa
        out[jb] += sb
        out[jc] += sc
        out[jd] += sd
    for column in columns[fours:]:
        out[column] += dot(residual, z[column, top:])


@subroutine
def renew_curvature(fit: Fit) -> None:
    """Take each row's curvature from the present residuals, and forget the Gram matrix."""
    rows, now = fit.rows, fit.status[0]
    for i in range(len(rows.y)):
        weight, miss = rows.weight[i], abs(rows.residual[i])
        variance = miss * max(weight - miss, 0.0) / weight if weight > 0.0 else 0.0
        rows.root[i] = np.sqrt(variance if rows.binomial else weight)
    now.intercept_curvature = dot(rows.root, rows.root)
    now.in_gram = now.age = 0
    now.waste = 0.0


@subroutine
def extend_gram(fit: Fit) -> None:
    """Add the working coordinates that the Gram matrix lacks, with the intercept profiled out."""
    rows, working, now = fit.rows, fit.working, fit.status[0]
    old, size, gram, mean = now.in_gram, now.size, working.gram, working.mean
    for k in range(old, size):
        mean[k] = 0.0
        fill(gram[k, : k + 1], 0.0)
    for top in range(0, len(rows.y), PANEL_ROWS):
        root = rows.root[top : top + PANEL_ROWS]
        for k in range(size):
            _gather(fit.basis, working.coordinate[k], rows.z, top, root, working.panel[k])
            if k >= old:
                mean[k] += dot(root, working.panel[k]) / now.intercept_curvature
        add_products(working.panel, len(root), old, size, gram)
    for k in range(old, size):
        add_multiple(gram[k, : k + 1], -mean[k] * now.intercept_curvature, mean)
        gram[k, k] = max(gram[k, k], 0.0) + now.damping
        for j in range(k):
            gram[j, k] = gram[k, j]
    for slot in range(now.slots):
        left, right = working.start[slot], working.start[slot + 1]
        if left >= old and fit.shape.kind == NORM:
            working.curvature[slot] = _top_eigenvalue(gram, left, right, working.step, working.pull)
    now.in_gram = size


@subroutine
def _gather(
    basis: Basis, coordinate: int, z: np.ndarray, top: int, root: np.ndarray, out: np.ndarray
) -> None:
    loading, first = loadings(basis, coordinate), basis.first[coordinate]
    offset, factor, column = dot(loading, basis.centre[first:]), loading[0], z[first, top:]
    if len(loading) == 1:
        for i in range(len(root)):
            out[i] = (factor * column[i] - offset) * root[i]
        return
    fill(out[: len(root)], -offset)
    for j in range(len(loading)):
        add_multiple(out[: len(root)], loading[j], z[first + j, top:])
    for i in range(len(root)):
        out[i] *= root[i]


@subroutine
def _top_eigenvalue(
    gram: np.ndarray, left: int, right: int, vector: np.ndarray, image: np.ndarray
) -> float:
    """By power iteration; never under half the true value, which is all that descent needs."""
    vector, image = vector[left:right], image[left:right]
    if right - left == 1:
        return gram[left, left]
    ceiling = estimate = 0.0
    for k in range(left, right):
        vector[k - left] = gram[k, k]
        row_sum = 0.0
        for j in range(left, right):
            row_sum += abs(gram[k, j])
        ceiling = max(ceiling, row_sum)
    for _ in range(6):
        length = norm(vector)
        for k in range(left, right):
            image[k - left] = dot(vector, gram[k, left:right]) / length
        assign(vector, image)
        estimate = norm(image)
    return max(estimate, 0.51 * ceiling)


@subroutine
def set_damping(fit: Fit, damping: float) -> None:
    working, now = fit.working, fit.status[0]
    for k in range(now.in_gram):
        working.gram[k, k] += damping - now.damping
    for slot in range(now.slots):
        working.curvature[slot] += damping - now.damping
    now.damping = damping

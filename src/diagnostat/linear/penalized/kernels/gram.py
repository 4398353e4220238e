"""The working set's Hessian, or Gram matrix, which is kept for as long as it serves."""

from diagnostat.linear.penalized.kernels.blas import add_products, solve_positive
from diagnostat.linear.penalized.kernels.extension import Matrix, Vector
from diagnostat.linear.penalized.kernels.penalty import block_size
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.standardise import loadings
from diagnostat.linear.penalized.kernels.state import PANEL_ROWS, PathFit
from diagnostat.linear.penalized.kernels.vectors import (
    add_multiple,
    add_rows,
    assign,
    dot,
    fill,
    norm,
    weighted_deviations,
)


@routine
def renew_curvature(fit: PathFit) -> None:
    """Take each row's curvature from the present residuals, and forget the Gram matrix."""
    fit.renew_roots(fit)
    fit.in_gram = fit.age = 0
    fit.waste = 0.0


@routine
def extend_gram(fit: PathFit) -> None:
    """Add the working coordinates that the Gram matrix lacks, with the intercepts profiled out."""
    working, old, size, inverse = fit.working, fit.in_gram, fit.size, fit.rows.intercept_inverse
    gram, cross, mean = working.gram, working.cross, working.mean
    for k in range(old, size):
        fill(gram[k][: k + 1], 0.0)
    for c in range(len(cross)):
        fill(cross[c][old:size], 0.0)
    fit.add_gram(fit)
    for c in range(len(cross)):
        fill(mean[c][old:size], 0.0)
        for d in range(len(cross)):
            add_multiple(mean[c][old:size], inverse[c][d], cross[d][old:])
    for k in range(old, size):
        for c in range(len(cross)):
            add_multiple(gram[k][: k + 1], -cross[c][k], mean[c])
        gram[k][k] = max(gram[k][k], 0.0) + fit.damping
        for j in range(k):
            gram[j][k] = gram[k][j]
    for slot in range(fit.slots):
        left, end = working.start[slot], working.start[slot + 1]
        width = block_size(fit, end - left)
        while old <= left < end:
            working.curvature[left] = top_eigenvalue(fit, left, left + width)
            left += width
    fit.in_gram = size


@routine
def add_weighted_gram(fit: PathFit, levers: Matrix, gram: Matrix, cross: Matrix) -> None:
    """Add the new directions' products with all, and with `levers`, each row times its root."""
    panel, old, size, top = fit.working.panel, fit.in_gram // fit.width, fit.size // fit.width, 0
    while top < len(fit.rows.y):
        root = fit.rows.roots[0][top : top + PANEL_ROWS]
        for k in range(size):
            gather(fit, k, top, root, panel[k])
        for c in range(len(levers)):
            for k in range(old, size):
                cross[c][k] += dot(panel[k][: len(root)], levers[c][top:])
        add_products(fit.basis.blas, panel, len(root), old, size, gram)
        top += PANEL_ROWS


@routine
def gather(fit: PathFit, place: int, top: int, root: Vector, out: Vector) -> None:
    """Put a working direction's values, from row `top` on and times `root`, in `out`."""
    basis, direction = fit.basis, fit.working.direction[place]
    loading, first = loadings(basis, direction), basis.first[direction]
    mean = dot(loading, basis.centre[first:])
    if len(loading) == 1:
        weighted_deviations(out, basis.z[first][top:], loading[0], mean, root)
        return
    fill(out[: len(root)], 0.0)
    add_rows(out[: len(root)], loading, basis.z[first:], top)
    weighted_deviations(out, out, 1.0, mean, root)


@routine
def top_eigenvalue(fit: PathFit, left: int, right: int) -> float:
    """By power iteration; never under half the true value, which is all that descent needs."""
    gram, vector, image = fit.working.gram, fit.working.step[left:right], fit.working.pull[left:]
    if right - left == 1:
        return gram[left][left]
    ceiling = 0.0
    for k in range(left, right):
        vector[k - left], row_sum = gram[k][k], 0.0
        for j in range(left, right):
            row_sum += abs(gram[k][j])
        ceiling = max(ceiling, row_sum)
    length = norm(vector)
    for _ in range(6):
        for k in range(left, right):
            image[k - left] = dot(vector, gram[k][left:]) / length
        assign(vector, image)
        length = norm(vector)
    return max(length, 0.51 * ceiling)


@routine
def set_damping(fit: PathFit, damping: float) -> None:
    working, change = fit.working, damping - fit.damping
    for k in range(fit.in_gram if change else 0):
        working.gram[k][k] += change
        working.curvature[k] += change
    fit.damping = damping


@routine
def invert_intercept_hessian(fit: PathFit) -> None:
    hessian, inverse = fit.rows.intercept_hessian, fit.rows.intercept_inverse
    for c in range(len(inverse)):
        fill(inverse[c], 0.0)
        inverse[c][c] = 1.0
        hessian[c][c] += 1e-13  # a class that is all but separated leaves it singular
    solve_positive(fit.basis.blas, hessian, len(inverse), inverse[0], len(inverse))

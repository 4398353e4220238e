"""The pass over the rows that gives the loss and the scores at a point."""

from diagnostat.linear.penalized.kernels.extension import Vector
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.standardise import loadings
from diagnostat.linear.penalized.kernels.state import PathFit
from diagnostat.linear.penalized.kernels.vectors import add_columns, add_dot_products, fill

_CACHED_CELLS = 65_536  # rows are taken in runs that stay in the cache between their two uses


@routine
def to_columns(fit: PathFit, coef: Vector) -> int:
    """Set `by_column` and `offset`, list the `nonzero` columns, and return their count."""
    basis, groups, width = fit.basis, fit.groups, fit.width
    columns, count = groups.columns[: fit.columns], 0
    for a in range(width):
        by_column, offset = groups.by_column[a], 0.0
        for k in range(len(columns)):
            by_column[columns[k]] = 0.0
        for place in range(fit.size // width):
            value, direction = coef[place * width + a], fit.working.direction[place]
            if value != 0.0:
                loading, first = loadings(basis, direction), basis.first[direction]
                for j in range(len(loading)):
                    by_column[first + j] += value * loading[j]
                    offset -= value * loading[j] * basis.centre[first + j]
        fit.rows.offset[a] = offset
    for k in range(len(columns)):
        for a in range(width):
            if groups.by_column[a][columns[k]] != 0.0:
                groups.nonzero[count] = columns[k]
                count += 1
                break
    return count


@routine
def evaluate(fit: PathFit, coef: Vector) -> None:
    """Set the index, the residuals, the loss and the working scores, with `trial_intercept`."""
    rows, groups, z, width = fit.rows, fit.groups, fit.basis.z, fit.width
    nonzero, columns = groups.nonzero[: to_columns(fit, coef)], groups.columns[: fit.columns]
    for a in range(width):
        for k in range(len(columns)):
            groups.products[a][columns[k]] = 0.0
    fill(rows.intercept_score, 0.0)
    fit.loss, top, n_rows = 0.0, 0, len(rows.y)
    run = max(_CACHED_CELLS // (fit.columns + 4 * width) // 64 * 64, 512)
    while top < n_rows:
        bottom = n_rows if fit.needs_all_rows else min(top + run, n_rows)
        for a in range(width):
            fill(rows.index[a][top:bottom], rows.offset[a])
            add_columns(rows.index[a][top:bottom], z, top, nonzero, groups.by_column[a])
        fit.loss += fit.fill_residuals(fit, top, bottom)
        for a in range(width):
            add_dot_products(rows.residual[a][top:bottom], z, top, columns, groups.products[a])
        top = bottom
    fill(rows.total, 0.0)
    for k in range(len(rows.intercept_score)):
        rows.total[k if width > 1 else 0] += rows.intercept_score[k]
    for place in range(fit.size // width):
        set_scores(fit, fit.working.direction[place], fit.working.score[place * width :])


@routine
def set_scores(fit: PathFit, direction: int, out: Vector) -> None:
    """A direction's scores, from its columns' `products` with the residuals."""
    loading, first = loadings(fit.basis, direction), fit.basis.first[direction]
    centre = fit.basis.centre[first:]
    for a in range(fit.width):
        products, total, score = fit.groups.products[a][first:], fit.rows.total[a], 0.0
        for j in range(len(loading)):
            score += loading[j] * (products[j] - centre[j] * total)
        out[a] = score

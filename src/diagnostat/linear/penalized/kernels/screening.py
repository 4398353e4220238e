"""Choose the working set. A group outside it is zero, and bounds on its scores prove that right."""

import numpy as np

from diagnostat.linear.penalized.kernels.passes import to_score
from diagnostat.linear.penalized.kernels.penalty import entry_lambda
from diagnostat.linear.penalized.kernels.standardise import loadings
from diagnostat.linear.penalized.kernels.state import NORM, Basis, Fit, Rows, subroutine
from diagnostat.linear.penalized.kernels.vectors import dot, norm

_FEWEST_ADMITTED = 48  # coordinates; at most this many, or half the set's size, enter at once


@subroutine
def screen(fit: Fit, horizon: float) -> float:
    """Find each outside group that would enter above the lambda `horizon`; return the first's.

    Those groups get exact scores. For the rest, `entry` is only an upper bound.
    """
    basis, groups, now = fit.basis, fit.groups, fit.status[0]
    if now.size == basis.start[-1]:
        return 0.0
    shrink, drift = _residual_change(fit.rows)
    highest = 0.0
    for group in range(len(groups.weight)):
        if groups.working[group] or basis.start[group] == basis.start[group + 1]:
            groups.entry[group] = 0.0
            continue
        # An orthonormal block cannot gain more score than the residual's own change.
        size = basis.start[group + 1] - basis.start[group]
        blocks = 1.0 if fit.shape.kind == NORM else np.sqrt(size)
        length, peak = (
            groups.norm[group] * shrink + drift * blocks,
            groups.peak[group] * shrink + drift,
        )
        weight, curvature = groups.weight[group], now.intercept_curvature
        entry = entry_lambda(fit.shape, weight, length, peak, curvature)
        if not entry <= horizon:
            length, peak = score_group(
                fit.rows, basis, group, now.intercept_score, groups.by_column, groups.score
            )
            entry = entry_lambda(fit.shape, weight, length, peak, curvature)
        groups.norm[group], groups.peak[group], groups.entry[group] = length, peak, entry
        highest = max(highest, entry)
    return highest


@subroutine
def _residual_change(rows: Rows) -> tuple[float, float]:
    """Write the residual as a multiple of the last one screened, plus a rest; give their sizes."""
    old = cross = rest = 0.0
    for i in range(len(rows.y)):
        scaled = rows.screened[i] / rows.weight[i] if rows.weight[i] > 0.0 else 0.0
        old += scaled * rows.screened[i]
        cross += scaled * rows.residual[i]
    shrink = cross / old if old > 0.0 else 1.0
    for i in range(len(rows.y)):
        change = rows.residual[i] - shrink * rows.screened[i]
        rest += change * change / rows.weight[i] if rows.weight[i] > 0.0 else 0.0
        rows.screened[i] = rows.residual[i]
    return abs(shrink), np.sqrt(rest)


@subroutine
def _column_span(basis: Basis, group: int) -> tuple[int, int]:
    last = basis.start[group + 1] - 1
    return basis.first[basis.start[group]], basis.first[last] + len(loadings(basis, last))


@subroutine
def score_group(
    rows: Rows, basis: Basis, group: int, residual_sum: float, products: np.ndarray, out: np.ndarray
) -> tuple[float, float]:
    """Put a group's scores in `out`; return their norm and the largest."""
    left, right = _column_span(basis, group)
    for column in range(left, right):
        products[column] = dot(rows.residual, rows.z[column])
    for coordinate in range(basis.start[group], basis.start[group + 1]):
        out[coordinate] = to_score(basis, coordinate, products, residual_sum)
    return _sizes(out[basis.start[group] : basis.start[group + 1]])


@subroutine
def _sizes(score: np.ndarray) -> tuple[float, float]:
    peak = 0.0
    for value in score:
        peak = max(peak, abs(value))
    return norm(score), peak


@subroutine
def admit_screened(fit: Fit, horizon: float, highest: float) -> bool:
    """Admit the most pressing of the groups just screened. False if there is no room."""
    groups, start, now = fit.groups, fit.basis.start, fit.status[0]
    quota = max(_FEWEST_ADMITTED, now.size // 2)
    for _ in range(12):
        wanted = 0
        for group in range(len(groups.entry)):
            if groups.entry[group] > horizon:
                wanted += start[group + 1] - start[group]
        if wanted <= quota or now.size >= now.admit_all_from:
            break
        horizon += 0.3 * (highest - horizon)
    for group in range(len(groups.entry)):
        if groups.entry[group] > horizon:
            if now.size + start[group + 1] - start[group] > len(fit.working.coef):
                return False
            admit(fit, group)
    return True


@subroutine
def admit(fit: Fit, group: int) -> None:
    """Append a group, at zero, with the scores last found for it."""
    basis, working, now = fit.basis, fit.working, fit.status[0]
    for coordinate in range(basis.start[group], basis.start[group + 1]):
        working.coordinate[now.size] = coordinate
        working.coef[now.size] = working.trend[now.size] = 0.0
        working.score[now.size] = fit.groups.score[coordinate]
        now.size += 1
    left, right = _column_span(basis, group)
    for column in range(left, right):
        working.columns[now.columns] = column
        now.columns += 1
    working.group[now.slots], working.weight[now.slots] = group, fit.groups.weight[group]
    now.slots += 1
    working.start[now.slots] = now.size
    fit.groups.working[group] = True


@subroutine
def prune(fit: Fit, horizon: float) -> None:
    """Drop zero groups that would not enter above `horizon`. The Gram matrix must be renewed."""
    working, groups, now = fit.working, fit.groups, fit.status[0]
    slots, right = now.slots, working.start[0]
    now.slots = now.size = now.columns = 0
    for slot in range(slots):
        left, right, group = right, working.start[slot + 1], working.group[slot]
        weight = groups.weight[group]
        if weight > 0.0 and norm(working.coef[left:right]) == 0.0:
            length, peak = _sizes(working.score[left:right])
            if entry_lambda(fit.shape, weight, length, peak, now.intercept_curvature) < horizon:
                groups.working[group], groups.norm[group], groups.peak[group] = (
                    False,
                    np.inf,
                    np.inf,
                )
                continue
        for k in range(left, right):
            groups.score[working.coordinate[k]], working.trial[k] = (
                working.score[k],
                working.coef[k],
            )
        target = now.size
        admit(fit, group)
        for k in range(right - left):
            working.coef[target + k] = working.trial[left + k]

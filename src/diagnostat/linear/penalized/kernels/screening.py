"""Choose the working set. A group outside it is zero, and bounds on its scores prove that right."""

import math

from diagnostat.linear.penalized.kernels.extension import Matrix, Vector
from diagnostat.linear.penalized.kernels.passes import set_scores
from diagnostat.linear.penalized.kernels.penalty import entry_lambda
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.state import NORM, PathFit
from diagnostat.linear.penalized.kernels.vectors import add_row_products, assign, dot, norm

_FEWEST_ADMITTED = 48  # coordinates; at most this many, or half the set's size, enter at once


@routine
def _residual_change(residual: Matrix, screened: Matrix, weight: Vector) -> tuple[float, float]:
    """Write the residual as a multiple of the last one screened, plus a rest; give their sizes."""
    old = cross = rest = 0.0
    for a in range(len(residual)):
        now, last = residual[a], screened[a]
        for i in range(len(weight)):
            scaled = last[i] / weight[i] if weight[i] > 0.0 else 0.0
            old += scaled * last[i]
            cross += scaled * now[i]
    shrink = cross / old if old > 0.0 else 1.0
    for a in range(len(residual)):
        now, last = residual[a], screened[a]
        for i in range(len(weight)):
            change = now[i] - shrink * last[i]
            rest += change * change / weight[i] if weight[i] > 0.0 else 0.0
        assign(last, now)
    return abs(shrink), math.sqrt(rest)


@routine
def screen(fit: PathFit, horizon: float) -> float:
    """Find each outside group that would enter above the lambda `horizon`; return the first's.

    Those groups get exact scores. For the rest, `entry` is only an upper bound.
    """
    start, groups, highest = fit.basis.start, fit.groups, 0.0
    if fit.size == start[len(start) - 1] * fit.width:
        return 0.0
    shrink, drift = _residual_change(fit.rows.residual, fit.rows.screened, fit.basis.weight)
    for group in range(len(groups.weight)):
        size = start[group + 1] - start[group]
        if groups.working[group] or size == 0:
            groups.entry[group] = 0.0
            continue
        # An orthonormal block cannot gain more score than the residual's own change.
        blocks = 1.0 if fit.shape.kind == NORM else math.sqrt(size)
        length = groups.norm[group] * shrink + drift * blocks
        peak = groups.peak[group] * shrink + drift
        entry = entry_lambda(fit, groups.weight[group], length, peak)
        if not entry <= horizon:
            length, peak = _score_group(fit, group)
            entry = entry_lambda(fit, groups.weight[group], length, peak)
        groups.norm[group], groups.peak[group], groups.entry[group] = length, peak, entry
        highest = max(highest, entry)
    return highest


@routine
def _score_group(fit: PathFit, group: int) -> tuple[float, float]:
    basis, groups, width = fit.basis, fit.groups, fit.width
    left, right = basis.bounds[group], basis.bounds[group + 1]
    if right - left == width == 1:  # the commonest case, in short
        product = dot(fit.rows.residual[0], basis.z[left]) - basis.centre[left] * fit.rows.total[0]
        score = groups.score[basis.start[group]] = basis.scale[left] * product
        return abs(score), abs(score)
    for a in range(width):
        for column in range(left, right):
            groups.products[a][column] = 0.0
        add_row_products(groups.products[a][left:right], 1.0, basis.z[left:], fit.rows.residual[a])
    for direction in range(basis.start[group], basis.start[group + 1]):
        set_scores(fit, direction, groups.score[direction * width :])
    return _sizes(fit, groups.score[basis.start[group] * width : basis.start[group + 1] * width])


@routine
def _sizes(fit: PathFit, score: Vector) -> tuple[float, float]:
    """The norm of a group's scores, and the largest norm of one direction's."""
    total, peak, left = 0.0, 0.0, 0
    while left < len(score):
        squares = 0.0
        for k in range(left, left + fit.width):
            squares += score[k] * score[k]
        total, peak, left = total + squares, max(peak, squares), left + fit.width
    return math.sqrt(total), math.sqrt(peak)


@routine
def admit_screened(fit: PathFit, horizon: float, highest: float) -> bool:
    """Admit the most pressing of the groups just screened. False if there is no room."""
    entry, start, width = fit.groups.entry, fit.basis.start, fit.width
    quota = max(_FEWEST_ADMITTED, fit.size // 2)
    for _ in range(12):
        wanted = 0
        for group in range(len(entry)):
            if entry[group] > horizon:
                wanted += start[group + 1] - start[group]
        if wanted * width <= quota or fit.size >= fit.admit_all_from:
            break
        horizon += 0.3 * (highest - horizon)
    for group in range(len(entry)):
        if entry[group] > horizon:
            if fit.size + (start[group + 1] - start[group]) * width > len(fit.working.coef):
                return False
            admit(fit, group)
    return True


@routine
def admit(fit: PathFit, group: int) -> None:
    """Append a group, at zero, with the scores last found for it."""
    basis, groups, working, width = fit.basis, fit.groups, fit.working, fit.width
    for direction in range(basis.start[group], basis.start[group + 1]):
        working.direction[fit.size // width] = direction
        for a in range(width):
            working.coef[fit.size] = working.trend[fit.size] = 0.0
            working.score[fit.size] = groups.score[direction * width + a]
            fit.size += 1
    for column in range(basis.bounds[group], basis.bounds[group + 1]):
        groups.columns[fit.columns] = column
        fit.columns += 1
    working.group[fit.slots], working.weight[fit.slots] = group, groups.weight[group]
    fit.slots += 1
    working.start[fit.slots], groups.working[group] = fit.size, 1


@routine
def prune(fit: PathFit, horizon: float) -> None:
    """Drop zero groups that would not enter above `horizon`. The Gram matrix must be renewed."""
    working, groups, slots, right = fit.working, fit.groups, fit.slots, 0
    fit.slots = fit.size = fit.columns = 0
    for slot in range(slots):
        left, right, group = right, working.start[slot + 1], working.group[slot]
        weight, score = groups.weight[group], working.score[left:right]
        if weight > 0.0 and norm(working.coef[left:right]) == 0.0:
            length, peak = _sizes(fit, score)
            if entry_lambda(fit, weight, length, peak) < horizon:
                groups.working[group] = 0
                groups.norm[group] = groups.peak[group] = math.inf
                continue
        assign(groups.score[fit.basis.start[group] * fit.width :][: len(score)], score)
        assign(working.trial[: len(score)], working.coef[left:])
        target = working.coef[fit.size :][: len(score)]
        admit(fit, group)
        assign(target, working.trial)

"""Block descent on the penalised quadratic model. It moves `trial` and keeps `trial_score` true."""

import math

from diagnostat.linear.penalized.kernels.penalty import (
    block_size,
    inner_level,
    inner_total,
    nearest_radius,
    outer,
    taper,
)
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.state import BRIDGE, NORM, PathFit
from diagnostat.linear.penalized.kernels.vectors import (
    add_multiple,
    add_row_products,
    add_rows,
    norm,
)


@routine
def sweep(fit: PathFit, lam: float, negligible: float) -> float:
    """Update each block once. Returns the largest change, on the scale of the scores."""
    shape, working, worst = fit.shape, fit.working, 0.0
    gram, trial, score = working.gram, working.trial, working.trial_score[: fit.size]
    moves = working.moved
    for slot in range(fit.slots):
        left, end = working.start[slot], working.start[slot + 1]
        strength, size = lam * working.weight[slot], end - left
        level, width = inner_level(shape, strength), block_size(fit, size)
        total, steepness, right = 0.0, 1.0, left
        if shape.kind != NORM:
            total = inner_total(fit, level, trial[left:end])
            steepness = outer(fit, strength, size, total)[1]
            if shape.kind == BRIDGE and total == 0.0 and strength > 0.0:
                continue
        while right < end:
            left, right = right, right + width
            is_zero = width == 1 and trial[left] == 0.0 and not fit.uses_root
            if is_zero and abs(score[left]) <= steepness * level:  # the commonest case, in short
                continue
            curvature, target = working.curvature[left], working.pull
            for k in range(left, right):
                target[k] = score[k] + curvature * trial[k]
            if fit.uses_root:
                add_row_products(target[left:right], -1.0, working.root[left:], fit.rows.moved)
            pull, before = norm(target[left:right]), norm(trial[left:right])
            if before == 0.0 and pull <= steepness * level:
                continue
            curvature += strength * shape.ridge_share
            radius = nearest_radius(shape, level, steepness, curvature, pull, before)
            if width == 1:
                target[left] = math.copysign(radius, target[left])
                change = curvature * abs(target[left] - trial[left])
                must_move = target[left] * trial[left] <= 0.0
            else:
                squares, must_move, shrink = 0.0, radius == 0.0, radius / pull if radius else 0.0
                for k in range(left, right):
                    target[k] *= shrink
                    squares += (target[k] - trial[k]) * (target[k] - trial[k])
                # Near zero, a tiny move turns the block, and with it the penalty's whole gradient.
                change = (pull / radius if radius else curvature) * math.sqrt(squares)
            worst = max(worst, change)
            if change > negligible or must_move:
                if fit.uses_root:
                    for k in range(left, right):
                        moves[k], trial[k] = target[k] - trial[k], target[k]
                        score[k] -= fit.damping * moves[k]
                    add_rows(fit.rows.moved, moves[left:right], working.root[left:], 0)
                elif width == 1:
                    add_multiple(score, trial[left] - target[left], gram[left])
                    trial[left] = target[left]
                else:
                    for k in range(left, right):
                        moves[k], trial[k] = trial[k] - target[k], target[k]
                    add_rows(score, moves[left:right], gram[left:], 0)
                if shape.kind != NORM:
                    total += taper(radius, level, shape.onset, shape.knee)[0]
                    total -= taper(before, level, shape.onset, shape.knee)[0]
                    steepness = outer(fit, strength, size, total)[1]
    return worst

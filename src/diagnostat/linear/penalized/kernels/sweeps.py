"""Block descent on the penalised quadratic model. It moves `trial` and keeps `trial_score` true."""

import numpy as np

from diagnostat.linear.penalized.kernels.penalty import (
    inner_level,
    inner_total,
    nearest_radius,
    outer,
    power,
    taper,
)
from diagnostat.linear.penalized.kernels.state import NORM, Shape, Working, subroutine
from diagnostat.linear.penalized.kernels.vectors import add_multiple, dot, norm


@subroutine
def sweep(shape: Shape, lam: float, working: Working, slots: int, negligible: float) -> float:
    """Update each block once. Returns the largest change, on the scale of the scores."""
    size, worst = working.start[slots], 0.0
    gram, trial, score = working.gram, working.trial, working.trial_score[:size]
    for slot in range(slots):
        left, right = working.start[slot], working.start[slot + 1]
        strength = lam * working.weight[slot]
        level, ridge = inner_level(shape, strength), strength * shape.ridge_share
        if shape.kind == NORM and right - left > 1:
            curvature, target = working.curvature[slot], working.pull[left:right]
            for k in range(left, right):
                target[k - left] = score[k] + curvature * trial[k]
            pull, before = norm(target), norm(trial[left:right])
            radius = nearest_radius(shape, level, np.float64(1.0), curvature + ridge, pull, before)
            if radius == 0.0 and before == 0.0:
                continue
            for k in range(left, right):
                target[k - left] = (target[k - left] * radius / pull if radius else 0.0) - trial[k]
            # Near zero, a tiny move turns the group, and with it the penalty's whole gradient.
            change = (pull / radius if radius else curvature + ridge) * norm(target)
            worst = max(worst, change)
            if change > negligible or radius == 0.0:
                for k in range(left, right):
                    trial[k] += target[k - left]
                    add_multiple(score, -target[k - left], gram[k])
            continue
        total = 0.0 if shape.kind == NORM else inner_total(shape, level, trial[left:right])
        steepness = outer(shape, strength, right - left, total)[1]
        for k in range(left, right):
            before, curvature = trial[k], gram[k, k]
            pull = score[k] + curvature * before
            if before == 0.0 and abs(pull) <= steepness * level:
                continue
            radius = nearest_radius(
                shape, level, steepness, curvature + ridge, abs(pull), abs(before)
            )
            after = np.copysign(radius, pull)
            change = (curvature + ridge) * abs(after - before)
            worst = max(worst, change)
            if change > negligible or before * after <= 0.0:
                trial[k] = after
                add_multiple(score, before - after, gram[k])
                if shape.kind != NORM:
                    total += taper(radius, level, shape.onset, shape.knee)[0]
                    total -= taper(abs(before), level, shape.onset, shape.knee)[0]
                    steepness = outer(shape, strength, right - left, total)[1]
    return worst


@subroutine
def jump_from_zero(shape: Shape, lam: float, working: Working, slots: int) -> bool:
    """Move a zero group of the bridge, which no small step would move, if a jump pays.

    With uncorrelated columns the best jump is along the soft-thresholded scores, so those
    directions are tried. Of all groups, the one that gains most jumps. Returns whether one did.
    """
    best_gain, best_slot, best_share, best_length = 0.0, -1, 0.0, 0.0
    for slot in range(slots):
        left, right = working.start[slot], working.start[slot + 1]
        if norm(working.trial[left:right]) > 0.0 or norm(working.trial_score[left:right]) == 0.0:
            continue
        strength = lam * working.weight[slot]
        for share in (0.99, 0.7, 0.4, 0.1):
            _direction(working, left, right, share)
            direction = working.pull[left:right]
            rise = dot(direction, working.trial_score[left:right])
            curvature = strength * shape.ridge_share * dot(direction, direction)
            for k in range(left, right):
                curvature += direction[k - left] * dot(direction, working.gram[k, left:right])
            gain, length = _best_jump(strength * shape.sparse_share, shape.gamma, rise, curvature)
            if gain > best_gain:
                best_gain, best_slot, best_share, best_length = gain, slot, share, length
            if right - left == 1:
                break
    if best_slot < 0:
        return False
    left, right = working.start[best_slot], working.start[best_slot + 1]
    _direction(working, left, right, best_share)
    for k in range(left, right):
        working.trial[k] = best_length * working.pull[k]
        add_multiple(
            working.trial_score[: working.start[slots]], -working.trial[k], working.gram[k]
        )
    return True


@subroutine
def _direction(working: Working, left: int, right: int, share: float) -> None:
    """Put in `pull` the scores, shrunk by a share of the largest, with sizes that sum to 1."""
    score, direction = working.trial_score[left:right], working.pull[left:right]
    cut = total = 0.0
    for value in score:
        cut = max(cut, share * abs(value))
    for k in range(len(score)):
        direction[k] = np.copysign(max(abs(score[k]) - cut, 0.0), score[k])
        total += abs(direction[k])
    for k in range(len(score)):
        direction[k] /= total


@subroutine
def _best_jump(cost: float, gamma: float, rise: float, curvature: float) -> tuple[float, float]:
    """The local maximum of `rise t - curvature t² / 2 - cost t^gamma`, and its place."""
    length = rise / curvature
    for _ in range(4):
        if length <= 0.0:
            break
        length = (rise - cost * gamma * power(length, gamma) / length) / curvature
    if length <= 0.0:
        return 0.0, 0.0
    return length * (rise - 0.5 * curvature * length) - cost * power(length, gamma), length

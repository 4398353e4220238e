"""The penalties' values, slopes and one-dimensional minimisers.

Every penalty is `outer(sum over blocks of inner(norm of the block))` plus a ridge term. A block
is a whole group under NORM, whose outer curve is the identity, and one direction otherwise.
`strength` is lambda times the group's weight.
"""

import math

from diagnostat.linear.penalized.kernels.extension import Vector
from diagnostat.linear.penalized.kernels.routines import inlined, routine
from diagnostat.linear.penalized.kernels.state import BRIDGE, COMPOSITE, NORM, PathFit, Shape
from diagnostat.linear.penalized.kernels.vectors import norm


@inlined
def taper(radius: float, level: float, onset: float, knee: float) -> tuple[float, float, float]:
    """The value, slope and second derivative of the lasso, MCP or SCAD curve."""
    if radius < onset * level or radius == 0.0:
        return level * radius, level, 0.0
    capped = radius if radius < knee * level else knee * level
    bend, beyond = 1.0 / (knee - onset), capped - onset * level
    value = level * capped - 0.5 * bend * (beyond * beyond)
    return value, bend * (knee * level - capped), -bend if capped == radius else 0.0


@inlined
def inner_level(shape: Shape, strength: float) -> float:
    if shape.kind == NORM or strength == 0.0:
        return strength * shape.sparse_share
    return math.sqrt(strength * shape.sparse_share) if shape.kind == COMPOSITE else 1.0


@inlined
def block_size(fit: PathFit, group_size: int) -> int:
    return group_size if fit.shape.kind == NORM else fit.width


@inlined
def power(base: float, exponent: float) -> float:
    return math.sqrt(base) if exponent == 0.5 else base**exponent


@routine
def inner_total(fit: PathFit, level: float, coef: Vector) -> float:
    total, left, width = 0.0, 0, block_size(fit, len(coef))
    onset, knee = fit.shape.onset, fit.shape.knee
    while left < len(coef):
        radius = abs(coef[left]) if width == 1 else norm(coef[left : left + width])
        total += level * radius if radius <= onset * level else taper(radius, level, onset, knee)[0]
        left += width
    return total


@inlined
def outer(fit: PathFit, strength: float, size: int, total: float) -> tuple[float, float, float]:
    """The outer curve's value, slope and second derivative, for a group of `size` coordinates."""
    shape = fit.shape
    if shape.kind == NORM or strength == 0.0:
        return total, 1.0, 0.0
    if total <= 0.0:  # where the bridge is infinitely steep
        return 0.0, inner_level(shape, strength) if shape.kind == COMPOSITE else 1e100, 0.0
    if shape.kind == COMPOSITE:
        level = inner_level(shape, strength)
        return taper(total, level, 0.0, 0.5 * size / fit.width * shape.knee * level)
    value = strength * shape.sparse_share * power(total, shape.gamma)
    slope = shape.gamma * value / total
    return value, slope, (shape.gamma - 1.0) * slope / total


@routine
def penalty_value(fit: PathFit, lam: float, at: Vector) -> float:
    shape, working, value = fit.shape, fit.working, 0.0
    for slot in range(fit.slots):
        coef = at[working.start[slot] : working.start[slot + 1]]
        strength, radius = lam * working.weight[slot], norm(coef)
        if radius == 0.0:
            continue
        level = inner_level(shape, strength)
        if shape.kind == NORM:
            value += taper(radius, level, shape.onset, shape.knee)[0]
        else:
            value += outer(fit, strength, len(coef), inner_total(fit, level, coef))[0]
        value += 0.5 * strength * shape.ridge_share * (radius * radius)
    return value


@routine
def violation(fit: PathFit, lam: float) -> float:
    """How far the working set is from stationary: from its scores to the subdifferential."""
    shape, working, worst = fit.shape, fit.working, 0.0
    coef, score = working.coef, working.score
    for k in range(len(fit.rows.intercept_score)):
        worst = max(worst, abs(fit.rows.intercept_score[k]))
    for slot in range(fit.slots):
        left, right = working.start[slot], working.start[slot + 1]
        strength, width, steepness = lam * working.weight[slot], block_size(fit, right - left), 1.0
        level = inner_level(shape, strength)
        if shape.kind != NORM:
            total = inner_total(fit, level, coef[left:right])
            steepness = outer(fit, strength, right - left, total)[1]
        while left < right:
            if width == 1 and coef[left] == 0.0:  # the commonest case, in short
                worst, left = max(worst, abs(score[left]) - steepness * level), left + 1
                continue
            radius, squares = norm(coef[left : left + width]), 0.0
            slope = steepness * taper(radius, level, shape.onset, shape.knee)[1]
            shrink = slope / radius + strength * shape.ridge_share if radius else 0.0
            for k in range(left, left + width):
                miss = score[k] - shrink * coef[k]
                squares += miss * miss
            worst = max(worst, math.sqrt(squares) - (0.0 if radius else slope))
            left += width
    return worst


@inlined
def nearest_radius(
    shape: Shape, level: float, steepness: float, curvature: float, pull: float, radius: float
) -> float:
    """Descend from `radius` to a minimum of `curvature r² / 2 - pull r + steepness inner(r)`."""
    shrunk, free = (pull - steepness * level) / curvature, pull / curvature
    has_inner, has_outer = shrunk <= shape.onset * level, free >= shape.knee * level
    if has_inner and has_outer and radius > shape.onset * level:
        slope = (shape.knee * level - radius) / (shape.knee - shape.onset)
        has_inner = slope > 0.0 and curvature * radius + steepness * slope > pull
    if has_inner:
        return shrunk if shrunk > 0.0 else 0.0
    if has_outer:
        return free
    bend = steepness / (shape.knee - shape.onset)
    return (pull - bend * shape.knee * level) / (curvature - bend)


@inlined
def entry_lambda(fit: PathFit, weight: float, length: float, peak: float) -> float:
    """The lambda below which a zero group moves, from its scores' norm and largest direction.

    Zero is always a local minimum of the bridge. There, this is the most that lambda can be if a
    jump from zero is to lower the objective, with uncorrelated columns of typical curvature.
    """
    shape = fit.shape
    if shape.kind == BRIDGE:
        rest = 1.0 - shape.gamma
        jump = 2.0 * rest / (1.0 + rest) * length * length / fit.curvature
        reach = power(peak, shape.gamma) * power(jump, rest) / (1.0 + rest)
    else:
        reach = length if shape.kind == NORM else peak
    return reach / (weight * shape.sparse_share)

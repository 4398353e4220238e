"""The penalties' values, slopes and one-dimensional minimisers.

Every penalty is `outer(sum over blocks of inner(norm of the block))` plus a ridge term. A block
is a whole group under NORM, whose outer curve is the identity, and one coordinate otherwise.
`strength` is lambda times the group's weight.
"""

import numpy as np

from diagnostat.linear.penalized.kernels.state import (
    BRIDGE,
    COMPOSITE,
    NORM,
    Shape,
    Working,
    subroutine,
)
from diagnostat.linear.penalized.kernels.vectors import dot, norm


@subroutine
def taper(radius: float, level: float, onset: float, knee: float) -> tuple[float, float, float]:
    """The value, slope and second derivative of the lasso, MCP or SCAD curve."""
    if radius < onset * level or radius == 0.0:
        return level * radius, level, 0.0
    capped = min(radius, knee * level)
    bend = 1.0 / (knee - onset)
    value = level * capped - 0.5 * bend * (capped - onset * level) ** 2
    return value, bend * (knee * level - capped), -bend if capped == radius else 0.0


@subroutine
def inner_level(shape: Shape, strength: float) -> float:
    if shape.kind == NORM or strength == 0.0:
        return strength * shape.sparse_share
    return np.sqrt(strength * shape.sparse_share) if shape.kind == COMPOSITE else 1.0


@subroutine
def block_size(shape: Shape, group_size: int) -> int:
    return group_size if shape.kind == NORM else 1


@subroutine
def inner_total(shape: Shape, level: float, coef: np.ndarray) -> float:
    if shape.kind == NORM:
        return taper(norm(coef), level, shape.onset, shape.knee)[0]
    total = 0.0
    for value in coef:
        total += taper(abs(value), level, shape.onset, shape.knee)[0]
    return total


@subroutine
def outer(shape: Shape, strength: float, size: int, total: float) -> tuple[float, float, float]:
    """The outer curve's value, slope and second derivative, for a group of `size` coordinates."""
    if shape.kind == NORM or strength == 0.0:
        return total, 1.0, 0.0
    if shape.kind == COMPOSITE:
        level = inner_level(shape, strength)
        return taper(max(total, 0.0), level, np.float64(0.0), 0.5 * size * shape.knee * level)
    if total <= 0.0:
        return 0.0, 1e100, 0.0  # the bridge is infinitely steep at zero
    value = strength * shape.sparse_share * power(total, shape.gamma)
    slope = shape.gamma * value / total
    return value, slope, (shape.gamma - 1.0) * slope / total


@subroutine
def power(base: float, exponent: float) -> float:
    return np.sqrt(base) if exponent == 0.5 else base**exponent


@subroutine
def penalty_value(shape: Shape, lam: float, working: Working, slots: int, at: np.ndarray) -> float:
    value = 0.0
    for slot in range(slots):
        coef, strength = (
            at[working.start[slot] : working.start[slot + 1]],
            lam * working.weight[slot],
        )
        total = inner_total(shape, inner_level(shape, strength), coef)
        value += outer(shape, strength, len(coef), total)[0]
        value += 0.5 * strength * shape.ridge_share * dot(coef, coef)
    return value


@subroutine
def violation(shape: Shape, strength: float, coef: np.ndarray, score: np.ndarray) -> float:
    """How far a group is from stationary: the distance from its scores to the subdifferential."""
    level, width = inner_level(shape, strength), block_size(shape, len(coef))
    steepness = outer(shape, strength, len(coef), inner_total(shape, level, coef))[1]
    worst = 0.0
    for left in range(0, len(coef), width):
        radius = norm(coef[left : left + width])
        slope = steepness * taper(radius, level, shape.onset, shape.knee)[1]
        if radius == 0.0:
            worst = max(worst, norm(score[left : left + width]) - slope)
            continue
        shrink, squares = slope / radius + strength * shape.ridge_share, 0.0
        for k in range(left, left + width):
            squares += (score[k] - shrink * coef[k]) ** 2
        worst = max(worst, np.sqrt(squares))
    return worst


@subroutine
def nearest_radius(
    shape: Shape, level: float, steepness: float, curvature: float, pull: float, radius: float
) -> float:
    """Descend from `radius` to a minimum of `curvature r² / 2 - pull r + steepness inner(r)`."""
    shrunk, free = (pull - steepness * level) / curvature, pull / curvature
    has_inner, has_outer = shrunk <= shape.onset * level, free >= shape.knee * level
    if has_inner and has_outer and radius > shape.onset * level:
        slope = taper(radius, level, shape.onset, shape.knee)[1]
        has_inner = radius < shape.knee * level and curvature * radius + steepness * slope > pull
    if has_inner:
        return max(shrunk, 0.0)
    if has_outer:
        return free
    bend = steepness / (shape.knee - shape.onset)
    return (pull - bend * shape.knee * level) / (curvature - bend)


@subroutine
def entry_lambda(
    shape: Shape, weight: float, length: float, peak: float, curvature: float
) -> float:
    """The lambda below which a zero group moves, from its scores' norm and largest size.

    Zero is always a local minimum of the bridge. There, this is the most that lambda can be if a
    jump from zero is to lower the objective, with uncorrelated columns of the given curvature.
    """
    if shape.kind == BRIDGE:
        rest = 1.0 - shape.gamma
        jump = 2.0 * rest / (1.0 + rest) * length * length / curvature
        reach = power(peak, shape.gamma) * power(jump, rest) / (1.0 + rest)
    else:
        reach = length if shape.kind == NORM else peak
    return reach / (weight * shape.sparse_share)

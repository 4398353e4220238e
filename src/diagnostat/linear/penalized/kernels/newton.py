"""Long steps on the non-zero blocks of the quadratic model, for when sweeps crawl."""

import numpy as np

from diagnostat.linear.penalized.kernels.blas import solve_positive
from diagnostat.linear.penalized.kernels.penalty import (
    block_size,
    inner_level,
    inner_total,
    outer,
    penalty_value,
    taper,
)
from diagnostat.linear.penalized.kernels.state import Shape, Working, subroutine
from diagnostat.linear.penalized.kernels.vectors import add_multiple, assign, dot, fill, norm


@subroutine
def newton_step(shape: Shape, lam: float, working: Working, slots: int) -> None:
    """Lower the model's objective if a Newton step can; otherwise change nothing."""
    # Where concavity makes the system indefinite, the penalty's tangent still gives descent.
    for concavity in (1.0, 0.0):
        count = _assemble(shape, lam, working, slots, concavity)
        if count > 0 and solve_positive(working.factor, count, working.moved):
            fill(working.step[: working.start[slots]], 0.0)
            for row in range(count):
                working.step[working.active[row]] = working.moved[row]
            try_step(shape, lam, working, slots, np.float64(1e-7))
            return


@subroutine
def _assemble(shape: Shape, lam: float, working: Working, slots: int, concavity: float) -> int:
    """Put the system in `factor` and `moved`, for the coordinates listed in `active`."""
    trial, active, factor, tangent = working.trial, working.active, working.factor, working.pull
    count = 0
    for slot in range(slots):
        left, right = working.start[slot], working.start[slot + 1]
        strength, width = lam * working.weight[slot], block_size(shape, right - left)
        level, group_top = inner_level(shape, strength), count
        total = inner_total(shape, level, trial[left:right])
        _, steepness, outer_bend = outer(shape, strength, right - left, total)
        for block in range(left, right, width):
            radius, block_top = norm(trial[block : block + width]), count
            if radius == 0.0:
                continue
            _, slope, bend = taper(radius, level, shape.onset, shape.knee)
            across = steepness * slope / radius
            along = (concavity * steepness * bend - across) / (radius * radius)
            for k in range(block, block + width):
                active[count], tangent[count] = k, slope * trial[k] / radius
                row, source = factor[count], working.gram[k]
                for j in range(count + 1):
                    row[j] = source[np.uint64(active[j])]
                shrink = across + strength * shape.ridge_share
                if width > 1:
                    add_multiple(row[block_top : count + 1], along * trial[k], trial[block:])
                    row[count] += shrink
                else:
                    row[count] += concavity * steepness * bend + strength * shape.ridge_share
                row[count] *= 1.0 + 1e-12  # aliased columns would leave it singular
                coupling = concavity * outer_bend * tangent[count]
                add_multiple(row[group_top : count + 1], coupling, tangent[group_top:])
                working.moved[count] = working.trial_score[k] - shrink * trial[k]
                count += 1
    return count


@subroutine
def try_step(shape: Shape, lam: float, working: Working, slots: int, shortest: float) -> None:
    """Halve `step` until it pays. A shrinking block that would cross zero stops there."""
    size = working.start[slots]
    trial, moved, image = working.trial[:size], working.moved[:size], working.pull[:size]
    before, length = penalty_value(shape, lam, working, slots, trial), 1.0
    while length >= shortest:
        assign(moved, trial)
        add_multiple(moved, length, working.step)
        for slot in range(slots):
            left, right = working.start[slot], working.start[slot + 1]
            width = block_size(shape, right - left)
            flat = shape.knee * inner_level(shape, lam * working.weight[slot])
            for block in range(left, right, width):
                old, new = trial[block : block + width], moved[block : block + width]
                if dot(old, new) <= 0.0 and norm(old) < flat:
                    fill(new, 0.0)
        fill(image, 0.0)
        for k in range(size):
            if moved[k] != trial[k]:
                add_multiple(image, moved[k] - trial[k], working.gram[k])
        change = penalty_value(shape, lam, working, slots, moved) - before
        for k in range(size):
            change += (moved[k] - trial[k]) * (0.5 * image[k] - working.trial_score[k])
        if change <= 1e-14 * before:
            assign(trial, moved)
            add_multiple(working.trial_score[:size], -1.0, image)
            return
        length *= 0.5

"""Long steps on the non-zero blocks of the quadratic model, for when sweeps crawl."""

from diagnostat.linear.penalized.kernels.blas import solve_positive
from diagnostat.linear.penalized.kernels.penalty import (
    block_size,
    inner_level,
    inner_total,
    outer,
    penalty_value,
    taper,
)
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.state import BRIDGE, PathFit
from diagnostat.linear.penalized.kernels.vectors import add_multiple, assign, dot, fill, norm


@routine
def newton_step(fit: PathFit, lam: float) -> None:
    """Lower the model's objective if a Newton step can; otherwise change nothing."""
    working = fit.working
    # Where concavity makes the system indefinite, the penalty's tangent still gives descent.
    for attempt in range(2):
        count = _assemble(fit, lam, 1.0 - attempt)
        if count > 0 and solve_positive(fit.basis.blas, working.factor, count, working.moved, 1):
            fill(working.step[: fit.size], 0.0)
            for row in range(count):
                working.step[working.active[row]] = working.moved[row]
            try_step(fit, lam, 1e-7)
            return


@routine
def _assemble(fit: PathFit, lam: float, concavity: float) -> int:
    """Put the system in `factor` and `moved`, for the coordinates listed in `active`."""
    shape, working, count = fit.shape, fit.working, 0
    trial, active, factor, tangent = working.trial, working.active, working.factor, working.pull
    for slot in range(fit.slots):
        left, end = working.start[slot], working.start[slot + 1]
        strength, width = lam * working.weight[slot], block_size(fit, end - left)
        level, group_top, right = inner_level(shape, strength), count, left
        total = inner_total(fit, level, trial[left:end])
        _, steepness, outer_bend = outer(fit, strength, end - left, total)
        while right < end:
            left, right = right, right + width
            radius, block_top = norm(trial[left:right]), count
            if radius == 0.0:
                continue
            _, slope, bend = taper(radius, level, shape.onset, shape.knee)
            across = steepness * slope / radius
            along = (concavity * steepness * bend - across) / (radius * radius)
            shrink = across + strength * shape.ridge_share
            for k in range(left, right):
                active[count], tangent[count] = k, slope * trial[k] / radius
                row, source = factor[count], working.gram[k]
                for j in range(count + 1):
                    row[j] = source[active[j]]
                if width > 1:
                    add_multiple(row[block_top : count + 1], along * trial[k], trial[left:])
                    row[count] += shrink
                else:
                    row[count] += concavity * steepness * bend + strength * shape.ridge_share
                row[count] *= 1.0 + 1e-12  # aliased columns would leave it singular
                coupling = concavity * outer_bend * tangent[count]
                add_multiple(row[group_top : count + 1], coupling, tangent[group_top:])
                working.moved[count] = working.trial_score[k] - shrink * trial[k]
                count += 1
    return count


@routine
def try_step(fit: PathFit, lam: float, shortest: float) -> None:
    """Halve `step` until it pays. A shrinking block that would cross zero stops there."""
    shape, working, size = fit.shape, fit.working, fit.size
    trial, moved, image = working.trial[:size], working.moved[:size], working.pull[:size]
    by_row = fit.rows.moved[: len(fit.rows.y) if fit.uses_root else 0]  # zero until now
    before, length = penalty_value(fit, lam, trial), 1.0
    while length >= shortest:
        first_zero = length
        for slot in range(fit.slots):
            left, end = working.start[slot], working.start[slot + 1]
            width = block_size(fit, end - left)
            flat = shape.knee * inner_level(shape, lam * working.weight[slot])
            while left < end:
                agreement = 0.0
                for k in range(left, left + width):
                    moved[k] = trial[k] + length * working.step[k]
                    agreement += moved[k] * trial[k]
                if agreement <= 0.0 and norm(trial[left : left + width]) < flat:
                    fill(moved[left : left + width], 0.0)
                    if agreement < 0.0 and width == 1:
                        first_zero = min(first_zero, -trial[left] / working.step[left])
                left += width
        fill(image, 0.0)
        for k in range(size):
            if moved[k] != trial[k] and fit.uses_root:
                add_multiple(by_row, moved[k] - trial[k], working.root[k])
                image[k] = fit.damping * (moved[k] - trial[k])
            elif moved[k] != trial[k]:
                add_multiple(image, moved[k] - trial[k], working.gram[k])
        change = penalty_value(fit, lam, moved) - before + 0.5 * dot(by_row, by_row)
        for k in range(size):
            change += (moved[k] - trial[k]) * (0.5 * image[k] - working.trial_score[k])
        if change <= 1e-14 * before:
            assign(trial, moved)
            add_multiple(working.trial_score[:size], -1.0, image)
            return
        fill(by_row, 0.0)
        # Among aliased columns the bridge wants one at exactly zero, which halving never finds.
        to_zero = shape.kind == BRIDGE and length < 0.3 and first_zero < 0.5 * length
        length = first_zero * (1.0 + 1e-12) if to_zero else 0.5 * length

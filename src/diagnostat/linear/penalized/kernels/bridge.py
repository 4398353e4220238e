"""Zero is always a local minimum of the group bridge, so a group can leave it only by a jump."""

from diagnostat.linear.penalized.kernels.penalty import power
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.state import PathFit
from diagnostat.linear.penalized.kernels.vectors import add_multiple, dot, norm

_SHARES = (0.99, 0.7, 0.4, 0.1)  # of a group's largest score, by which all of them are shrunk


@routine
def jump_from_zero(fit: PathFit, lam: float) -> bool:
    """Move the zero group that gains most by a jump, if any does. Returns whether one did.

    With uncorrelated columns the best jump is along the soft-thresholded scores, so those
    directions are tried.
    """
    shape, working = fit.shape, fit.working
    best_gain, best_slot, best_share, best_length = 0.0, 0, 0.0, 0.0
    for slot in range(fit.slots):
        left, right = working.start[slot], working.start[slot + 1]
        if norm(working.trial[left:right]) > 0.0 or norm(working.trial_score[left:right]) == 0.0:
            continue
        strength, direction = lam * working.weight[slot], working.pull[left:right]
        for number in range(len(_SHARES) if right - left > fit.width else 1):
            _shrink_scores(fit, left, right, _SHARES[number])
            rise = dot(direction, working.trial_score[left:])
            curvature = strength * shape.ridge_share * dot(direction, direction)
            for k in range(left, right):
                curvature += working.pull[k] * dot(direction, working.gram[k][left:])
            gain, length = _best_jump(strength * shape.sparse_share, shape.gamma, rise, curvature)
            if gain > best_gain:
                best_gain, best_slot, best_share, best_length = gain, slot, _SHARES[number], length
    if best_gain == 0.0:
        return False
    left, right = working.start[best_slot], working.start[best_slot + 1]
    _shrink_scores(fit, left, right, best_share)
    for k in range(left, right):
        working.trial[k] = best_length * working.pull[k]
        add_multiple(working.trial_score[: fit.size], -working.trial[k], working.gram[k])
    return True


@routine
def _shrink_scores(fit: PathFit, left: int, right: int, share: float) -> None:
    """Put in `pull` the scores, shrunk by a share of the largest, with sizes that sum to 1."""
    score, direction = fit.working.trial_score[left:right], fit.working.pull[left:right]
    sizes, width, count = fit.working.moved, fit.width, len(score) // fit.width
    cut = total = 0.0
    for block in range(count):
        sizes[block] = norm(score[block * width :][:width])
        cut = max(cut, share * sizes[block])
    for block in range(count):
        total += max(sizes[block] - cut, 0.0)
    for block in range(count):
        factor = (1.0 - cut / sizes[block]) / total if sizes[block] > cut else 0.0
        for k in range(block * width, (block + 1) * width):
            direction[k] = factor * score[k]


@routine
def _best_jump(cost: float, gamma: float, rise: float, curvature: float) -> tuple[float, float]:
    """The local maximum of `rise t - curvature t² / 2 - cost t^gamma`, and its place."""
    length = rise / curvature
    for _ in range(4):
        if length > 0.0:
            length = (rise - cost * gamma * power(length, gamma) / length) / curvature
    if length <= 0.0:
        return 0.0, 0.0
    return length * (rise - 0.5 * curvature * length) - cost * power(length, gamma), length

"""With more working coordinates than rows, the Gram matrix's root is smaller than the matrix.

A group lasso gets there, since groups enter whole. Sweeps then keep `rows.moved`, the step times
that root, in place of the scores.
"""

from diagnostat.linear.penalized.kernels.gram import gather, top_eigenvalue
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.state import PathFit
from diagnostat.linear.penalized.kernels.vectors import add_multiple, dot


@routine
def extend_root(fit: PathFit) -> None:
    """As `extend_gram`, for one intercept. Of `gram`, only each group's own block is filled."""
    working, root = fit.working, fit.rows.roots[0]
    for slot in range(fit.slots):
        left, right = working.start[slot], working.start[slot + 1]
        if left < fit.in_gram:
            continue
        for k in range(left, right):
            row = working.root[k]
            gather(fit, k, 0, root, row)
            mean = working.mean[0][k] = dot(row, root) / fit.curvature
            add_multiple(row, -mean, root)
            for j in range(left, k + 1):
                working.gram[k][j] = working.gram[j][k] = dot(row, working.root[j])
            working.gram[k][k] += fit.damping
        working.curvature[left] = top_eigenvalue(fit, left, right)
    fit.in_gram = fit.size


@routine
def add_momentum(fit: PathFit, share: float) -> None:
    """Go on by a share of the last sweep's move, as there is no Newton step to end a crawl."""
    working, moved, last_moved = fit.working, fit.rows.moved, fit.rows.last_moved
    for k in range(fit.size):
        extra = share * (working.trial[k] - working.step[k]) if share and working.trial[k] else 0.0
        if share and working.step[k] and not working.trial[k]:  # a group that has left stays out
            add_multiple(last_moved, -working.step[k], working.root[k])
        working.step[k] = working.trial[k]
        working.trial[k] += extra
        working.trial_score[k] -= fit.damping * extra
    for i in range(len(moved)):
        last_moved[i], moved[i] = moved[i], moved[i] + share * (moved[i] - last_moved[i])

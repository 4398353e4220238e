"""Fine and Gray's partial likelihood: Cox's running sums, and a second one from the other end.

Rows are sorted from the latest. An event's risk set is the rows up to the end of its tie, and the
competing events after that, each weighted by the chance that it would still have been followed.
"""

import math

from diagnostat.linear.penalized.kernels.blas import add_products
from diagnostat.linear.penalized.kernels.cox import accumulate, fill_risks, weighted_logs
from diagnostat.linear.penalized.kernels.extension import Vector
from diagnostat.linear.penalized.kernels.gram import add_weighted_gram, gather
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.state import PANEL_ROWS, Events, PathFit
from diagnostat.linear.penalized.kernels.vectors import dot, fill


@routine
def _partial_loss(fit: PathFit, events: Events, carried: Vector) -> float:
    """Also sets `at_risk`."""
    sets, rivals, running = fit.risk_sets, fit.rivals, 0.0
    accumulate(events.weight, sets.risk, sets.cumulative[1:])
    for i in range(len(carried) - 1, -1, -1):
        running += carried[i] * sets.risk[i]
        rivals.earlier[i] = running
    for k in range(len(events.share)):
        end = events.end[k]
        sets.at_risk[k] = sets.cumulative[end] + rivals.followed[end - 1] * rivals.earlier[end]
    logs = weighted_logs(events.share, sets.at_risk, sets.log_total)
    return logs - dot(events.status, fit.rows.index[0])


@routine
def fill_residuals(fit: PathFit, top: int, bottom: int) -> float:
    """For all rows at once."""
    sets, events, rivals = fit.risk_sets, fit.risk_sets.training, fit.rivals
    beyond = fill_risks(fit.rows.index[0], events.status, sets.risk)
    fit.saturated_loss = math.inf if beyond > 1.0 else sets.saturated_loss
    loss, rises, expected = (
        _partial_loss(fit, events, rivals.training),
        sets.hazard,
        rivals.expected,
    )
    fill(rises, 0.0)  # each at the last row of its tie
    for k in range(len(events.share)):
        rises[events.end[k] - 1] += events.share[k] / sets.at_risk[k]
    later, so_far = 0.0, 0.0
    for i in range(top, bottom):
        expected[i] = rivals.training[i] * later
        later += rises[i] * rivals.followed[i]
    for i in range(bottom - 1, top - 1, -1):
        so_far += rises[i]
        expected[i] = sets.risk[i] * (expected[i] + events.weight[i] * so_far)
        fit.rows.residual[0][i] = events.status[i] - expected[i]
    return loss


@routine
def renew_roots(fit: PathFit) -> None:
    """The Hessian is the rows' squares by their expected events, less the risk sets' means'."""
    sets, events, rivals = fit.risk_sets, fit.risk_sets.training, fit.rivals
    _partial_loss(fit, events, rivals.training)  # the held-out loss may have replaced its sums
    root = fit.rows.roots[0]
    fill(sets.tie_root, 0.0)
    for k in range(len(events.share)):
        sets.tie_root[events.end[k] - 1] += events.share[k]
        sets.gram_inverse[events.end[k] - 1] = 1.0 / sets.at_risk[k]
    for i in range(len(root)):
        sets.gram_risk[i] = events.weight[i] * sets.risk[i]
        rivals.gram_risk[i] = rivals.training[i] * sets.risk[i]
        sets.tie_root[i] = math.sqrt(sets.tie_root[i]) * sets.gram_inverse[i]
        root[i] = math.sqrt(rivals.expected[i])
    fit.curvature = max(dot(root, root), 1e-13)
    fill(sets.ones, 1.0)


@routine
def add_gram(fit: PathFit) -> None:
    working = fit.working
    _add_means(fit)
    for k in range(fit.in_gram, fit.size):
        for j in range(k + 1):
            working.gram[k][j] = -working.gram[k][j]
    add_weighted_gram(fit, working.cross, working.gram, working.cross)  # there are no intercepts


@routine
def _add_means(fit: PathFit) -> None:
    """Add the products of each risk set's means, times its events."""
    sets, rivals, working, size = fit.risk_sets, fit.rivals, fit.working, fit.size
    present, earlier = working.moved[:size], working.step[:size]
    fill(present, 0.0)
    fill(earlier, 0.0)
    for top in range(0, len(sets.risk), PANEL_ROWS):
        rival_risk = rivals.gram_risk[top : top + PANEL_ROWS]
        for k in range(size):
            gather(fit, k, top, sets.ones[: len(rival_risk)], working.panel[k])
            earlier[k] += dot(rival_risk, working.panel[k])
    for top in range(0, len(sets.risk), PANEL_ROWS):
        rival_risk, risk = rivals.gram_risk[top : top + PANEL_ROWS], sets.gram_risk[top:]
        followed, tie_root, filled = rivals.followed[top:], sets.tie_root[top:], 0
        for k in range(size):
            gather(fit, k, top, sets.ones[: len(rival_risk)], working.panel[k])
            values, own, carried, filled = working.panel[k], present[k], earlier[k], 0
            for i in range(len(rival_risk)):
                own += values[i] * risk[i]
                carried -= values[i] * rival_risk[i]
                values[filled] = (own + followed[i] * carried) * tie_root[i]
                filled += tie_root[i] > 0.0
            present[k], earlier[k] = own, carried
        add_products(fit.basis.blas, working.panel, filled, fit.in_gram, size, working.gram)


@routine
def held_out_loss(fit: PathFit) -> float:
    """As for Cox's model. The held-out rows are weighted by the training rows' censoring."""
    return _partial_loss(fit, fit.risk_sets.everyone, fit.rivals.everyone) - fit.loss

"""Cox's partial likelihood with Efron's ties, by running sums over rows sorted from the latest."""

import math

from diagnostat.linear.penalized.kernels.blas import add_products
from diagnostat.linear.penalized.kernels.elementary import exp, log
from diagnostat.linear.penalized.kernels.extension import Vector
from diagnostat.linear.penalized.kernels.gram import gather
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.state import PANEL_ROWS, Events, PathFit
from diagnostat.linear.penalized.kernels.vectors import dot, fill

WIDEST = 300.0  # the index is cut off here, so that products of risks stay finite
_PANEL_ROWS = 2 * PANEL_ROWS // 3 - 2  # which leaves room for a tie in every two rows


@routine
def list_events(events: Events) -> None:
    """From `weight`, `tie_end` and `efron`, fill the rest."""
    weight, count, row, others = events.weight, 0, 0, 0.0
    while row < len(weight):
        end, tied, total = events.tie_end[row], 0, 0.0
        for i in range(row, end):
            events.status[i], tied, total = weight[i], tied + (weight[i] > 0.0), total + weight[i]
        for k in range(tied):
            share, fraction = total / tied, k / tied if events.efron else 0.0
            events.first[count + k], events.end[count + k] = row, end
            events.share[count + k], events.fraction[count + k] = share, fraction
            events.null_loss += share * math.log(others + (1.0 - fraction) * total)
            events.least_loss += share * math.log((1.0 - fraction) * total)
        events.total += total
        others += total if end else weight[row]
        count, row = count + tied, max(end, row + 1)


@routine
def fill_risks(index: Vector, status: Vector, risk: Vector) -> float:
    """Returns how many events have their index cut off."""
    beyond = 0.0
    for i in range(len(index)):
        value = index[i] if abs(index[i]) < WIDEST else math.copysign(WIDEST, index[i])
        beyond += 1.0 if (abs(value) == WIDEST) & (status[i] > 0.0) else 0.0
        index[i], risk[i] = value, exp(value)
    return beyond


@routine
def weighted_logs(weight: Vector, values: Vector, added: float) -> float:
    total = 0.0
    for i in range(len(weight)):
        total += weight[i] * (log(values[i]) + added)
    return total


@routine
def accumulate(weight: Vector, risk: Vector, sums: Vector) -> None:
    """The two halves run side by side, since each sum must wait for the last."""
    half, first, second = len(risk) // 2, 0.0, 0.0
    for i in range(half):
        first += weight[i] * risk[i]
        second += weight[half + i] * risk[half + i]
        sums[i], sums[half + i] = first, second
    sums[len(risk) - 1] = second + (len(risk) % 2) * weight[len(risk) - 1] * risk[len(risk) - 1]
    for i in range(half, len(risk)):
        sums[i] += first


@routine
def _partial_loss(fit: PathFit, events: Events) -> float:
    """Also sets `cumulative` and `at_risk`."""
    sets, cumulative = fit.risk_sets, fit.risk_sets.cumulative
    accumulate(events.weight, sets.risk, cumulative[1:])
    for k in range(len(events.share)):
        without, whole = cumulative[events.first[k]], cumulative[events.end[k]]
        sets.at_risk[k] = whole + events.fraction[k] * (without - whole)
    logs = weighted_logs(events.share, sets.at_risk, sets.log_total)
    return logs - dot(events.status, fit.rows.index[0])


@routine
def fill_residuals(fit: PathFit, top: int, bottom: int) -> float:
    """For all rows at once."""
    sets, events, residual = fit.risk_sets, fit.risk_sets.training, fit.rows.residual[0]
    beyond = fill_risks(fit.rows.index[0], events.status, sets.risk)
    fit.saturated_loss = math.inf if beyond > 1.0 else sets.saturated_loss
    loss, hazard, running = _partial_loss(fit, events), sets.hazard, 0.0
    fill(hazard, 0.0)
    for k in range(len(events.share)):
        rise = events.share[k] / sets.at_risk[k]
        hazard[events.first[k]] += events.fraction[k] * rise
        hazard[events.end[k]] += (1.0 - events.fraction[k]) * rise
    for i in range(bottom - 1, top - 1, -1):
        running += hazard[i + 1]
        hazard[i + 1] = running
        residual[i] = events.status[i] - events.weight[i] * sets.risk[i] * running
    return loss


@routine
def renew_roots(fit: PathFit) -> None:
    """The Hessian sums the risk sets' covariances, to which each row adds by Welford's update.

    That makes it one weighted product of the rows' distances from the mean of those before them.
    Efron's method adds a term for each tie: the distance between the means with and without it.
    """
    sets, events, root = fit.risk_sets, fit.risk_sets.training, fit.rows.roots[0]
    _partial_loss(fit, events)  # the held-out loss may have replaced its sums
    cumulative, tie_root = sets.cumulative, sets.tie_root
    fill(tie_root, 0.0)
    for k in range(len(events.share)):
        without = events.fraction[k] * cumulative[events.first[k]] / sets.at_risk[k]
        tie_root[events.end[k] - 1] += events.share[k] * without * max(1.0 - without, 0.0)
        sets.starts_tie[events.first[k]] = 1
    for i in range(len(root)):
        risk = sets.gram_risk[i] = events.weight[i] * sets.risk[i]
        inverse = sets.gram_inverse[i] = 1.0 / cumulative[i + 1] if cumulative[i + 1] else 0.0
        root[i] = math.sqrt(risk * sets.hazard[i + 1] * (cumulative[i] * inverse))
        tie_root[i] = math.sqrt(tie_root[i])
    fit.curvature = max(dot(root, root), 1e-13)
    fill(sets.ones, 1.0)


@routine
def add_gram(fit: PathFit) -> None:
    sets, working, size, top = fit.risk_sets, fit.working, fit.size, 0
    sums, means_before_tie = working.moved[:size], working.step[:size]
    fill(sums, 0.0)
    fill(means_before_tie, 0.0)
    while top < len(sets.risk):
        root, tie_root = fit.rows.roots[0][top : top + _PANEL_ROWS], sets.tie_root[top:]
        risk, inverse, starts = sets.gram_risk[top:], sets.gram_inverse[top:], sets.starts_tie[top:]
        filled = len(root)
        for k in range(size):
            gather(fit, k, top, sets.ones[: len(root)], working.panel[k])
            values, running, before_tie = working.panel[k], sums[k], means_before_tie[k]
            mean, filled = running * sets.gram_inverse[top - 1] if top else 0.0, len(root)
            for i in range(len(root)):
                before_tie = mean if starts[i] else before_tie
                running += values[i] * risk[i]
                values[i] = (values[i] - mean) * root[i]
                mean = running * inverse[i]
                values[filled] = (mean - before_tie) * tie_root[i]
                filled += tie_root[i] > 0.0
            sums[k], means_before_tie[k] = running, before_tie
        add_products(fit.basis.blas, working.panel, filled, fit.in_gram, size, working.gram)
        top += _PANEL_ROWS


@routine
def held_out_loss(fit: PathFit) -> float:
    """What the held-out rows add to the loss, after Verweij and van Houwelingen (1993)."""
    return _partial_loss(fit, fit.risk_sets.everyone) - fit.loss

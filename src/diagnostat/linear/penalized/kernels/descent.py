"""Proximal Newton descent along a path of lambdas."""

import math

from diagnostat.linear.penalized.kernels.gram import extend_gram, renew_curvature, set_damping
from diagnostat.linear.penalized.kernels.newton import newton_step, try_step
from diagnostat.linear.penalized.kernels.passes import evaluate, to_columns
from diagnostat.linear.penalized.kernels.penalty import penalty_value, violation
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.screening import admit, admit_screened, prune, screen
from diagnostat.linear.penalized.kernels.state import (
    BRIDGE,
    NEEDS_ROOM,
    NORM,
    SATURATED,
    SOLVED,
    STEP_LIMIT,
    PathFit,
)
from diagnostat.linear.penalized.kernels.sweeps import sweep
from diagnostat.linear.penalized.kernels.vectors import add_multiple, assign, dot, fill

_MOST_SWEEPS = 400
_LARGE = 150  # working coordinates
_MOMENTUM = 0.65
_ROUNDING = 1e-12  # of the objective


@routine
def _prepare(fit: PathFit) -> None:
    groups, start = fit.groups, fit.basis.start
    for group in range(len(groups.weight)):
        default = math.sqrt(start[group + 1] - start[group]) if fit.shape.kind == NORM else 1.0
        groups.weight[group] = groups.given[group] if groups.given[group] >= 0.0 else default
        groups.norm[group] = groups.peak[group] = math.inf
    if groups.given[0] == 0.0 and start[1] > 0:
        admit(fit, 0)
    assign(fit.rows.trial_intercept, fit.rows.intercept)
    evaluate(fit, fit.working.coef)
    renew_curvature(fit)


@routine
def trace(fit: PathFit, until: int, tol: float, max_steps: int) -> int:
    """Solve and log `lambdas[done:until]`, each from the last. Call again after NEEDS_ROOM.

    The first call only fits the unpenalised group, which gives `lambda_max`.
    """
    if fit.done < 0:
        _prepare(fit)
        outcome, fit.done = _solve(fit, 0.0, 0.0, 1e-2 * tol, max_steps), 0
        return outcome
    lambdas = fit.log.lambdas
    while fit.done < until:
        lam = lambdas[fit.done]
        following = lambdas[fit.done + 1] if fit.done + 1 < len(lambdas) else lam
        margin = 0.99 if fit.size > _LARGE else 0.95
        horizon = min(lam, following) * margin if fit.size < fit.admit_all_from else 0.0
        outcome = _solve(fit, lam, horizon, max(tol, fit.slack * lam), max_steps)
        if outcome == SATURATED:
            return outcome
        if outcome == NEEDS_ROOM or not _record(fit):
            return NEEDS_ROOM
        fit.done += 1
        if outcome == STEP_LIMIT:
            return outcome
    return SOLVED


@routine
def _solve(fit: PathFit, lam: float, horizon: float, tol: float, max_steps: int) -> int:
    """Step until every group is stationary. Groups due to enter above `horizon` are admitted."""
    may_jump, steps = fit.shape.kind == BRIDGE and fit.done >= 0, 0
    while True:
        distance = violation(fit, lam)
        if distance <= tol and not may_jump:
            highest = screen(fit, horizon)
            if fit.done < 0:
                fit.lambda_max = highest
                return SOLVED
            if highest > horizon and not admit_screened(fit, horizon, highest):
                return NEEDS_ROOM
            if highest <= lam:
                return SOLVED
            may_jump = fit.shape.kind == BRIDGE
            continue
        if steps == max_steps:
            return STEP_LIMIT
        renewal_cost = 2.0 if fit.uses_root else 1.0 + fit.size / 24.0  # in steps
        if not fit.is_quadratic and fit.age > 0 and fit.waste > renewal_cost:
            prune(fit, 0.97 * horizon)
            renew_curvature(fit)
        if steps > 0 and fit.age > 0:
            # Beside its pass over the rows, a step costs its sweeps, which on a large set are more.
            sweeping = fit.sweeps * fit.size / (2.5 * len(fit.rows.y)) if fit.size > _LARGE else 0.0
            fit.waste += 0.5 * min(steps, 4) * (1.0 + sweeping)
        may_jump = not _step(fit, lam, distance, tol, steps == 0) and may_jump
        steps += 1
        if fit.loss < fit.saturated_loss and (lam == 0.0 or fit.shape.levels_off):
            return SATURATED


@routine
def _step(fit: PathFit, lam: float, distance: float, tol: float, is_first: bool) -> bool:
    """Minimise the quadratic model, and move there if the true objective agrees."""
    rows, working = fit.rows, fit.working
    least_damping = 1e-13 if fit.is_quadratic else max(1e-3 * tol, 1e-13)
    set_damping(fit, max(fit.damping, least_damping))
    if fit.sweeps > _MOST_SWEEPS // 4 and fit.uses_root:  # Newton's steps need the Gram matrix
        fit.root_from = 0
    if fit.uses_root != (0 < fit.root_from <= fit.size):
        fit.uses_root = not fit.uses_root
        renew_curvature(fit)
    if fit.uses_root:
        fit.extend_root(fit)
        fill(rows.moved, 0.0)
    elif fit.in_gram < fit.size:
        extend_gram(fit)
    coef, trial = working.coef[: fit.size], working.trial[: fit.size]
    slack = 0.0 if fit.is_quadratic else 0.1 if fit.size > _LARGE else 0.01
    slack *= 2.5 if fit.uses_root else 1.0  # where a step costs no more than a few sweeps
    assign(trial, coef)
    assign(working.trial_score[: fit.size], working.score)
    for c in range(len(working.mean)):
        add_multiple(working.trial_score[: fit.size], -rows.intercept_score[c], working.mean[c])
    if distance <= tol and not fit.jump_from_zero(fit, lam):  # only the bridge steps from there
        return True
    fit.minimise_model(fit, lam, max(0.3 * tol, slack * distance), is_first and distance > tol)
    trust = fit.curvature / (fit.curvature + fit.damping)
    for c in range(len(rows.intercept)):
        own = trust * dot(rows.intercept_inverse[c], rows.intercept_score)
        following = dot(coef, working.mean[c]) - dot(trial, working.mean[c])
        rows.trial_intercept[c] = rows.intercept[c] + own + following
    if _pays(fit, lam):
        for k in range(fit.size):
            working.trend[k] += trial[k] - coef[k]
            coef[k] = trial[k]
        assign(rows.intercept, rows.trial_intercept)
        fit.age += 1
        set_damping(fit, max(0.25 * fit.damping, least_damping))
        return True
    assign(rows.trial_intercept, rows.intercept)
    evaluate(fit, coef)
    if fit.age > 0:
        renew_curvature(fit)
    else:
        set_damping(fit, max(4.0 * fit.damping, max(distance, 1e-4)))
    return False


@routine
def _pays(fit: PathFit, lam: float) -> bool:
    """Set the loss and the scores at `trial`, and tell whether the objective is no higher there."""
    working, start = fit.working, fit.basis.start
    if not fit.is_quadratic:
        before = fit.loss + penalty_value(fit, lam, working.coef)
        evaluate(fit, working.trial)
        return fit.loss + penalty_value(fit, lam, working.trial) <= before + abs(before) * _ROUNDING
    if len(fit.held_out) or fit.uses_root or fit.size < start[len(start) - 1]:
        evaluate(fit, working.trial)
        return True
    # Least squares is its own quadratic model, and nothing else here needs the rows.
    for k in range(fit.size):
        move = working.trial[k] - working.coef[k]
        fit.loss -= 0.5 * move * (working.score[k] + working.trial_score[k])
        working.score[k] = working.trial_score[k]
    fit.loss, fit.rows.intercept_score[0] = max(fit.loss, 0.0), 0.0
    return True


@routine
def minimise_model(fit: PathFit, lam: float, accuracy: float, follow_trend: bool) -> None:
    """Move `trial` to the minimiser."""
    working, size = fit.working, fit.size
    if follow_trend:
        assign(working.step[:size], working.trend)
        fill(working.trend[:size], 0.0)
        try_step(fit, lam, 1.0)
    fit.sweeps = 0
    since_newton, newton_cost, last = 0, 4.0 + size / 10.0, math.inf
    while fit.sweeps < _MOST_SWEEPS:
        change = sweep(fit, lam, 0.1 * accuracy)
        rate, last, since_newton = change / last, change, since_newton + 1
        fit.sweeps += 1
        if change <= accuracy:
            if fit.shape.kind != BRIDGE or not fit.jump_from_zero(fit, lam):
                break
            since_newton = 0
        elif fit.uses_root:
            fit.add_momentum(fit, _MOMENTUM if fit.sweeps > 1 and rate < 1.0 else 0.0)
        elif since_newton >= 0.3 * newton_cost + 2 and (
            since_newton > newton_cost or change * rate**newton_cost > accuracy
        ):
            newton_step(fit, lam)
            since_newton = 0


@routine
def _record(fit: PathFit) -> bool:
    rows, groups, log, step = fit.rows, fit.groups, fit.log, fit.done
    count, top = to_columns(fit, fit.working.coef), log.start[step]
    if top + count > len(log.column):
        return False
    for k in range(count):
        log.column[top + k] = groups.nonzero[k]
        for a in range(fit.width):
            log.value[top + k][a] = groups.by_column[a][groups.nonzero[k]]
    for c in range(len(rows.intercept)):
        log.intercept[step][c] = rows.intercept[c] + rows.offset[c if fit.width > 1 else 0]
    for k in range(fit.size):
        log.size[step] += fit.working.coef[k] != 0.0
    log.start[step + 1], log.loss[step] = top + count, fit.loss
    if fit.shape.kind == BRIDGE:
        log.penalty[step] = penalty_value(fit, log.lambdas[step], fit.working.coef)
    if step > 0 and fit.loss == log.loss[step - 1]:  # the fit has not moved
        log.held_out_loss[step] = log.held_out_loss[step - 1]
    elif fit.held_out_total:
        log.held_out_loss[step] = fit.held_out_loss(fit) / fit.held_out_total
    return True

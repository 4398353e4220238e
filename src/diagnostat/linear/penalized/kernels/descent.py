"""Proximal Newton descent along a path of lambdas."""

import numpy as np

from diagnostat.linear.penalized.kernels.losses import loss_on
from diagnostat.linear.penalized.kernels.newton import newton_step, try_step
from diagnostat.linear.penalized.kernels.passes import (
    evaluate,
    extend_gram,
    renew_curvature,
    set_damping,
    to_columns,
)
from diagnostat.linear.penalized.kernels.penalty import penalty_value, violation
from diagnostat.linear.penalized.kernels.screening import admit, admit_screened, prune, screen
from diagnostat.linear.penalized.kernels.state import (
    BRIDGE,
    NEEDS_ROOM,
    SATURATED,
    SOLVED,
    STEP_LIMIT,
    Fit,
    Log,
    subroutine,
)
from diagnostat.linear.penalized.kernels.sweeps import jump_from_zero, sweep
from diagnostat.linear.penalized.kernels.vectors import assign, dot, fill
from diagnostat.runtime.jit import kernel

_MOST_SWEEPS = 400
_LARGE = 150  # working coordinates
_ROUNDING = 1e-12  # of the objective


@kernel(_nrt=False)
def trace(fit: Fit, log: Log, lambdas: np.ndarray, until: int, tol: float, max_steps: int) -> int:
    """Solve and log `lambdas[done:until]`, each from the last. Call again after NEEDS_ROOM.

    The first call begins with the unpenalised groups alone, which gives `lambda_max`.
    """
    now = fit.status[0]
    if now.done < 0:
        start = fit.basis.start
        if fit.groups.weight[0] == 0.0 and start[1] > start[0]:
            admit(fit, now.slots)
        evaluate(fit, fit.working.coef, now.intercept)
        renew_curvature(fit)
    while now.done < until:
        lam = horizon = 0.0
        if now.done >= 0:
            lam = lambdas[now.done]
            following = lambdas[min(now.done + 1, len(lambdas) - 1)]
            margin = 0.99 if now.size > _LARGE else 0.95
            horizon = min(lam, following) * margin if now.size < now.admit_all_from else 0.0
        outcome = _solve(fit, lam, horizon, tol if now.done >= 0 else 1e-2 * tol, max_steps)
        if outcome in (SATURATED, NEEDS_ROOM):
            return outcome
        if now.done >= 0 and not _record(fit, log):
            return NEEDS_ROOM
        now.done += 1
        if outcome == STEP_LIMIT:
            return outcome
    return SOLVED


@subroutine
def _solve(fit: Fit, lam: float, horizon: float, tol: float, max_steps: int) -> int:
    """Step until every group is stationary. Groups due to enter above `horizon` are admitted."""
    now = fit.status[0]
    may_jump, screened, steps = fit.shape.kind == BRIDGE and now.done >= 0, False, 0
    while True:
        distance = _violation(fit, lam)
        if distance <= tol and not may_jump:
            if screened:
                return SOLVED
            highest = screen(fit, horizon)
            if now.done < 0:
                now.lambda_max = highest
                return SOLVED
            if highest > horizon and not admit_screened(fit, horizon, highest):
                return NEEDS_ROOM
            screened = highest <= lam
            may_jump = fit.shape.kind == BRIDGE and not screened
            if not screened:
                continue
            return SOLVED
        if steps == max_steps:
            return STEP_LIMIT
        if fit.rows.binomial and now.age > 0 and now.waste > 1.0 + now.size / 24.0:
            prune(fit, 0.97 * horizon)
            renew_curvature(fit)
        if steps > 0 and now.age > 0:
            # Beside its pass over the rows, a step costs its sweeps, which on a large set are more.
            sweeping = now.sweeps * now.size / (2.5 * len(fit.rows.y)) if now.size > _LARGE else 0.0
            now.waste += 0.5 * min(steps, 4) * (1.0 + sweeping)
        may_jump = not _step(fit, lam, distance, tol, steps == 0) and may_jump
        steps += 1
        if now.loss < now.saturated_loss and (lam == 0.0 or fit.shape.levels_off):
            return SATURATED


@subroutine
def _violation(fit: Fit, lam: float) -> float:
    working, now = fit.working, fit.status[0]
    worst = abs(now.intercept_score)
    for slot in range(now.slots):
        left, right = working.start[slot], working.start[slot + 1]
        coef, score = working.coef[left:right], working.score[left:right]
        worst = max(worst, violation(fit.shape, lam * working.weight[slot], coef, score))
    return worst


@subroutine
def _step(fit: Fit, lam: float, distance: float, tol: float, is_first: bool) -> bool:
    """Minimise the quadratic model, and move there if the true objective agrees."""
    working, now = fit.working, fit.status[0]
    least_damping = max(1e-3 * tol, 1e-13) if fit.rows.binomial else 1e-13
    set_damping(fit, max(now.damping, least_damping))
    if now.in_gram < now.size:
        extend_gram(fit)
    coef, trial = working.coef[: now.size], working.trial[: now.size]
    slack = (0.1 if now.size > _LARGE else 0.01) if fit.rows.binomial else 0.0
    accuracy = max(0.3 * tol, slack * distance)
    if not _minimise_model(fit, lam, accuracy, is_first) and distance <= tol:
        return True
    intercept = now.intercept + now.intercept_score / (now.intercept_curvature + now.damping)
    intercept += dot(coef, working.mean) - dot(trial, working.mean)
    if _pays(fit, lam, intercept):
        for k in range(now.size):
            working.trend[k] += trial[k] - coef[k]
        assign(coef, trial)
        now.intercept = intercept
        now.age += 1
        set_damping(fit, max(0.25 * now.damping, least_damping))
        return True
    evaluate(fit, coef, now.intercept)
    if now.age > 0:
        renew_curvature(fit)
    else:
        set_damping(fit, max(4.0 * now.damping, distance, 1e-4))
    return False


@subroutine
def _pays(fit: Fit, lam: float, intercept: float) -> bool:
    """Set the loss and the scores at `trial`, and tell whether the objective is no higher there."""
    working, now = fit.working, fit.status[0]
    if fit.rows.binomial:
        before = now.loss + penalty_value(fit.shape, lam, working, now.slots, working.coef)
        evaluate(fit, working.trial, intercept)
        after = now.loss + penalty_value(fit.shape, lam, working, now.slots, working.trial)
        return after <= before * (1.0 + _ROUNDING)
    if now.holds_out or now.size < fit.basis.start[-1]:
        evaluate(fit, working.trial, intercept)
        return True
    # Least squares is its own quadratic model, and nothing else here needs the rows.
    for k in range(now.size):
        move = working.trial[k] - working.coef[k]
        now.loss -= 0.5 * move * (working.score[k] + working.trial_score[k])
        working.score[k] = working.trial_score[k]
    now.loss, now.intercept_score = max(now.loss, 0.0), 0.0
    return True


@subroutine
def _minimise_model(fit: Fit, lam: float, accuracy: float, follow_trend: bool) -> bool:
    """Leave the minimiser in `trial`. Returns whether a bridge group jumped from zero."""
    shape, working, now = fit.shape, fit.working, fit.status[0]
    for k in range(now.size):
        working.trial[k] = working.coef[k]
        working.trial_score[k] = working.score[k] - working.mean[k] * now.intercept_score
    if follow_trend:
        assign(working.step[: now.size], working.trend)
        fill(working.trend[: now.size], 0.0)
        try_step(shape, lam, working, now.slots, np.float64(1.0))
    now.sweeps = 0
    jumped, since_newton, newton_cost, last = False, 0, 4.0 + now.size / 10.0, np.inf
    for _ in range(_MOST_SWEEPS):
        change = sweep(shape, lam, working, now.slots, 0.1 * accuracy)
        rate, last, since_newton = change / last, change, since_newton + 1
        now.sweeps += 1
        if change <= accuracy:
            if shape.kind != BRIDGE or not jump_from_zero(shape, lam, working, now.slots):
                break
            jumped, since_newton = True, 0
        elif since_newton >= 0.3 * newton_cost + 2 and (
            since_newton > newton_cost or change * rate**newton_cost > accuracy
        ):
            newton_step(shape, lam, working, now.slots)
            since_newton = 0
    return jumped


@subroutine
def _record(fit: Fit, log: Log) -> bool:
    rows, working, now = fit.rows, fit.working, fit.status[0]
    count, log.intercept[now.done] = to_columns(fit, working.coef, now.intercept)
    top = log.start[now.done]
    if top + count > len(log.value):
        return False
    for k in range(count):
        log.column[top + k] = working.nonzero[k]
        log.value[top + k] = fit.groups.by_column[working.nonzero[k]]
    log.start[now.done + 1] = top + count
    log.loss[now.done], log.size[now.done] = now.loss, 0
    for value in working.coef[: now.size]:
        log.size[now.done] += value != 0.0
    log.held_out_loss[now.done] = loss_on(
        rows.binomial, rows.linear, rows.y, log.held_out, log.held_out_weight
    )
    return True

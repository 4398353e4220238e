"""The lambdas of a path: which they are, and how far a solver got along them."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from diagnostat.errors import DataError, require_count, require_share
from diagnostat.linear.penalized.kernels.state import BRIDGE, SOLVED
from diagnostat.linear.penalized.penalties import as_lasso
from diagnostat.linear.penalized.problem import Problem
from diagnostat.linear.penalized.solver import STOP_REASONS, Solver
from diagnostat.messages import Note

_WIDEST_STEP = 0.8  # the smallest ratio between one lambda and the last
_LASSO_STEPS = 12
_CELLS_PER_CALL = 2e8  # lambdas times cells between returns to Python, so that Ctrl-C is heard


def default_lambdas(solver: Solver, count: int = 100, ratio: float | None = None) -> np.ndarray:
    require_count("n_lambdas", count, 1)
    if ratio is None:
        ratio = 1e-4 if sample_size(solver.problem) > len(solver.problem.z) else 1e-2
    require_share("lambda_min_ratio", ratio)
    # With nothing to select, any lambda gives the same fit.
    return (solver.lambda_max or 1.0) * (1 + 1e-9) * ratio ** np.linspace(0, 1, count)


def sample_size(problem: Problem) -> float:
    """Whole-number weights count as repeated rows. Other weights say nothing of the size."""
    weight = problem.weight
    return float(weight.sum() if np.all(weight % 1 == 0) else np.count_nonzero(weight))


def refined_grid(lambdas: ArrayLike, lambda_max: float) -> tuple[np.ndarray, np.ndarray]:
    """A decreasing grid through `lambdas` with no wide step, and each one's place in it.

    A concave penalty's solution then depends little on which other lambdas were asked for.
    """
    wanted = np.atleast_1d(np.asarray(lambdas, dtype=float))
    if wanted.ndim != 1 or not wanted.size or not np.all(np.isfinite(wanted) & (wanted >= 0)):
        raise DataError("lambda is {value!r}. Give finite numbers of at least 0.", value=lambdas)
    grid, last, floor = [], lambda_max, 1e-5 * lambda_max
    for lam in np.unique(wanted)[::-1].tolist():
        while (last := last * _WIDEST_STEP) > max(lam, floor):
            grid.append(last)
        grid.append(lam)
        last = min(lam, lambda_max)
    return np.array(grid), np.searchsorted(-np.array(grid), -wanted)


def solve_at(solver: Solver, lambdas: ArrayLike, tighten_last: bool = False) -> np.ndarray:
    """Run the whole path on all rows, and return the step at which each of `lambdas` lies."""
    grid, steps = refined_grid(lambdas, solver.lambda_max)
    solver.set_lambdas(grid)
    stride = max(int(_CELLS_PER_CALL / solver.problem.z.size), 1)
    for until in range(0, len(grid) + stride, stride):
        solver.advance(min(until, len(grid) - tighten_last))
    if tighten_last:
        solver.tighten()
        solver.advance(len(grid))
    if _bridge_is_trapped(solver):
        _retrace(solver, tighten_last)
    return steps


def _bridge_is_trapped(solver: Solver) -> bool:
    """Once a few groups all but separate the classes, no other gains by a jump on its own.

    With more columns than rows, the dense fits that would do better do not exist.
    """
    problem = solver.problem
    if problem.shape.kind != BRIDGE or solver.outcome != SOLVED:
        return False
    is_long = sample_size(problem) > len(problem.z)
    return (
        is_long and solver.log.loss[-1] < problem.datafit.trapping_loss and solver.lambdas[-1] > 0
    )


def _retrace(solver: Solver, tighten_last: bool) -> None:
    """Go back up the path from a dense fit, the lasso's, and keep the better fit at each lambda."""
    problem, lambdas = solver.problem, solver.lambdas
    back = Solver(replace(problem, shape=as_lasso(problem.shape)))
    back.set_lambdas(np.geomspace(max(back.lambda_max, lambdas[-1]), lambdas[-1], _LASSO_STEPS))
    back.advance(_LASSO_STEPS)
    wanted = lambdas[-1:] if tighten_last else lambdas[::-1]
    back.restart(problem, wanted)
    if tighten_last:
        back.tighten()
    back.advance(len(wanted))
    reached = np.arange(back.converged)
    steps = len(lambdas) - 1 - reached
    ours, theirs = (each.log.loss + each.log.penalty for each in (solver, back))
    better = theirs[reached] < ours[steps] * (1 - 1e-6)
    solver.adopt(back, steps[better], reached[better])


def stop_message(solver: Solver, steps: np.ndarray) -> str | None:
    if solver.outcome not in STOP_REASONS:
        return None
    return Note(
        "The path stopped at lambda {lam:.4g}, after {reached} of {count} lambdas, because of "
        "{reason}.",
        lam=solver.lambdas[solver.converged],
        reached=np.count_nonzero(steps < solver.converged),
        count=len(steps),
        reason=STOP_REASONS[solver.outcome],
    )

"""The lambdas of a path: which they are, and how far a solver got along them."""

from typing import Any

import numpy as np

from diagnostat.errors import DataError, require_count, require_share
from diagnostat.linear.penalized.problem import Problem
from diagnostat.linear.penalized.solver import STOP_REASONS, Solver
from diagnostat.messages import Note

_WIDEST_STEP = 0.8  # the smallest ratio between one lambda and the last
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


def refined_grid(lambdas: Any, lambda_max: float) -> tuple[np.ndarray, np.ndarray]:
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


def solve_at(solver: Solver, lambdas: Any, tighten_last: bool = False) -> np.ndarray:
    """Run the whole path, and return the step at which each of `lambdas` lies."""
    grid, steps = refined_grid(lambdas, solver.lambda_max)
    solver.set_lambdas(grid)
    stride = max(int(_CELLS_PER_CALL / solver.problem.z.size), 1)
    for until in range(0, len(grid) + stride, stride):
        solver.advance(min(until, len(grid) - tighten_last))
    if tighten_last:
        solver.tighten()
        solver.advance(len(grid))
    return steps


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

"""One path on one set of training rows: how far it has got, and its results."""

import numpy as np

from diagnostat.errors import DataError
from diagnostat.linear.penalized.kernels import state
from diagnostat.linear.penalized.kernels.descent import trace
from diagnostat.linear.penalized.kernels.routines import compiled
from diagnostat.linear.penalized.problem import MOST_COEFFICIENTS, Problem
from diagnostat.linear.penalized.workspace import new_fit, new_working
from diagnostat.messages import Note

_QUOTABLE, _TIGHTEST = 1e-3, 1e-10  # a share of the tolerance, and the least that it may leave
_NO_ROWS = np.empty(0, dtype=np.intp)

STOP_REASONS = {
    state.SATURATED: Note(
        "saturation (the outcomes are all but separated, so coefficients diverge)"
    ),
    state.STEP_LIMIT: Note("the iteration limit (raise `max_steps` or `tol`)"),
    state.NEEDS_ROOM: Note(
        "the limit of {limit:,} coefficients in the model", limit=MOST_COEFFICIENTS
    ),
}


class Solver:
    """Fits the unpenalised columns at once, then a path as far as `advance` asks."""

    def __init__(
        self, problem: Problem, train: np.ndarray | None = None, held_out: np.ndarray = _NO_ROWS
    ) -> None:
        self.problem, self.held_out, self.lambdas = problem, held_out, np.empty(0)
        weight = problem.weight
        if train is not None:
            weight = weight * np.bincount(train, minlength=len(weight))
        if problem.datafit.row_order is not None:
            weight = weight[problem.datafit.row_order]
        total = weight.sum()
        self._fit = new_fit(problem, weight / total, held_out, problem.weight[held_out] / total)
        self._tol = problem.tol * problem.datafit.begin(self._fit, total)
        self.outcome = compiled(trace)(self._fit, 0, self._tol, problem.max_steps)
        if self.outcome != state.SOLVED:
            raise DataError(
                "The unpenalised columns alone reach {reason}. Leave fewer columns unpenalised.",
                reason=STOP_REASONS[self.outcome],
            )

    @property
    def lambda_max(self) -> float:
        """The smallest lambda at which every penalised coefficient is zero."""
        return self._fit.lambda_max

    @property
    def done(self) -> int:
        """How many lambdas have a result. After the iteration limit, the last is unconverged."""
        return self._fit.done

    @property
    def converged(self) -> int:
        return self.done - (self.outcome == state.STEP_LIMIT)

    @property
    def log(self) -> state.Log:
        return self._fit.log

    @property
    def constant(self) -> np.ndarray:
        """The original positions of columns that do not vary on the training rows."""
        return np.sort(self.problem.grouping.order[self._fit.basis.scale == 0])

    def set_lambdas(self, lambdas: np.ndarray) -> None:
        self.lambdas = lambdas
        self._fit.log = self._new_log(len(lambdas) * min(len(self.problem.z), 64))

    def tighten(self) -> None:
        """Solve the remaining lambdas closely enough for their coefficients to be quoted."""
        self._tol *= np.clip(_TIGHTEST / self.problem.tol, _QUOTABLE, 1.0)

    def advance(self, until: int) -> None:
        """Solve the first `until` lambdas, unless the path has stopped."""
        until = min(until, len(self.lambdas))
        while self.outcome == state.SOLVED and self.done < until:
            self.outcome = compiled(trace)(self._fit, until, self._tol, self.problem.max_steps)
            if self.outcome == state.NEEDS_ROOM and self._make_room():
                self.outcome = state.SOLVED
            elif self.outcome == state.STEP_LIMIT and self.problem.datafit.has_diverged(self._fit):
                self.outcome, self._fit.done = state.SATURATED, self.done - 1

    def restart(self, problem: Problem, lambdas: np.ndarray) -> None:
        """From the present fit, begin a path under another penalty on the same groups."""
        self.problem, self._fit.shape, self._fit.done = problem, problem.shape, 0
        self.set_lambdas(lambdas)

    def adopt(self, other: "Solver", steps: np.ndarray, other_steps: np.ndarray) -> None:
        """Replace the results at these steps by another solver's."""
        sources = {step: (self.log, step) for step in range(self.done)}
        sources |= {step: (other.log, at) for step, at in zip(steps, other_steps, strict=True)}
        new = self._new_log(len(self.log.column) + len(other.log.column))
        for step, (log, at) in sources.items():
            for name in ("loss", "penalty", "size", "intercept"):
                getattr(new, name)[step] = getattr(log, name)[at]
            entries = slice(log.start[at], log.start[at + 1])
            new.start[step + 1] = new.start[step] + entries.stop - entries.start
            places = slice(new.start[step], new.start[step + 1])
            new.column[places], new.value[places] = log.column[entries], log.value[entries]
        self._fit.log = new

    def coefficients(self, steps: np.ndarray | list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Intercepts (n_steps, *shape) and coefficients (n_steps, n_columns, *index_shape).

        They are in the original units and order. Cox's model has an intercept of 0.
        """
        problem, log = self.problem, self.log
        coefs = np.zeros((len(steps), len(problem.z), problem.datafit.width))
        intercepts = log.intercept[steps]
        starts, counts = log.start[steps], np.diff(log.start)[steps]
        rows = np.repeat(np.arange(len(steps)), counts)
        entries = np.arange(len(rows)) + (starts + counts - counts.cumsum())[rows]
        columns = log.column[entries]
        values = log.value[entries] / problem.spread[columns][:, None]
        coefs[rows, problem.grouping.order[columns]] = values
        shifted = problem.shift[columns] * values.T
        intercepts -= np.array([np.bincount(rows, each, len(steps)) for each in shifted]).T
        return problem.datafit.scores(intercepts, coefs)

    def _new_log(self, room: int) -> state.Log:
        sizes = {"count": len(self.lambdas), "n_starts": len(self.lambdas) + 1, "room": room}
        return state.Log(self.problem.sizes | sizes, lambdas=self.lambdas)

    def _make_room(self) -> bool:
        fit, room, capacity = self._fit, len(self.log.column), len(self._fit.working.coef)
        if self.log.start[self.done] + fit.columns > room:
            fit.log = self._new_log(2 * room + fit.columns).filled_from(fit.log)
        elif capacity < MOST_COEFFICIENTS:
            working = new_working(self.problem, min(2 * capacity, MOST_COEFFICIENTS))
            kept = fit.in_gram = 0 if fit.uses_root else fit.in_gram
            working.gram[:kept, :kept] = fit.working.gram[:kept, :kept]
            fit.working = working.filled_from(fit.working)
        else:
            return False
        return True

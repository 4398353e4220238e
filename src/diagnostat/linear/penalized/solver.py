"""One path on one set of training rows: the arrays that the kernels work in, and their results."""

import numpy as np
from scipy.special import xlogy

from diagnostat.errors import DataError
from diagnostat.linear.penalized.kernels import state
from diagnostat.linear.penalized.kernels.descent import trace
from diagnostat.linear.penalized.kernels.standardise import find_basis
from diagnostat.linear.penalized.problem import Problem

MOST_WORKING_COLUMNS = 10_000  # their Gram matrix and its factor take 1.6 GB
_SATURATED_SHARE = 0.01  # of the null deviance
_QUOTABLE, _TIGHTEST = 1e-3, 1e-10  # a share of the tolerance, and the least that it may leave
_FEW_COLUMNS = 400
_NO_ROWS = np.empty(0, dtype=np.intp)

STOP_REASONS = {
    state.SATURATED: "saturation (the classes are all but separated, so coefficients diverge)",
    state.STEP_LIMIT: "the iteration limit (raise max_steps or tol)",
    state.NEEDS_ROOM: f"the limit of {MOST_WORKING_COLUMNS:,} columns in the model",
}


class Solver:
    """Fits the unpenalised columns at once, then a path as far as `advance` asks."""

    def __init__(
        self, problem: Problem, train: np.ndarray | None = None, held_out: np.ndarray = _NO_ROWS
    ) -> None:
        self.problem = problem
        self.outcome = state.SOLVED
        weight = problem.weight
        if train is not None:
            weight = weight * np.bincount(train, minlength=len(weight))
        weight = weight / weight.sum()
        basis, self._scale = _basis(problem, weight)
        mean = weight @ problem.y
        variance = weight @ (problem.y - mean) ** 2
        # A fold's outcome may be constant, and then has no scale of its own.
        self._tol = problem.tol * np.sqrt(max(variance, 1e-12 * problem.y.var()))
        self._fit = _new_fit(problem, weight, basis, mean)
        self._status = self._fit.status[0]
        self._held_out = np.array(held_out, dtype=np.intp)
        self._status["holds_out"] = len(held_out) > 0
        self.set_lambdas(np.empty(0))
        self.advance(0)
        if self.outcome != state.SOLVED:
            raise DataError(
                f"The unpenalised columns alone reach {STOP_REASONS[self.outcome]}. Leave fewer "
                "columns unpenalised."
            )

    @property
    def lambda_max(self) -> float:
        """The smallest lambda at which every penalised coefficient is zero."""
        return float(self._status["lambda_max"])

    @property
    def done(self) -> int:
        """How many lambdas have a result. After the iteration limit, the last is unconverged."""
        return int(self._status["done"])

    @property
    def converged(self) -> int:
        return self.done - (self.outcome == state.STEP_LIMIT)

    @property
    def constant(self) -> np.ndarray:
        """The original positions of columns that do not vary on the training rows."""
        return np.sort(self.problem.grouping.order[self._scale == 0])

    def set_lambdas(self, lambdas: np.ndarray) -> None:
        """Set the decreasing lambdas of the path."""
        self.lambdas, count = lambdas, len(lambdas)
        weight = self.problem.weight[self._held_out]
        room = count * min(len(self.problem.z), 64)
        self.log = state.Log(
            self._held_out,
            weight / (weight.sum() or 1.0),
            held_out_loss=np.empty(count),
            loss=np.empty(count),
            size=np.empty(count, dtype=np.intp),
            intercept=np.empty(count),
            start=np.zeros(count + 1, dtype=np.intp),
            column=np.empty(room, dtype=np.intp),
            value=np.empty(room),
        )

    def tighten(self) -> None:
        """Solve the remaining lambdas closely enough for their coefficients to be quoted."""
        self._tol *= np.clip(_TIGHTEST / self.problem.tol, _QUOTABLE, 1.0)

    def advance(self, until: int) -> None:
        """Solve the first `until` lambdas, unless the path has stopped."""
        until, limit = min(until, len(self.lambdas)), self.problem.max_steps
        while self.outcome == state.SOLVED and self.done < until:
            self.outcome = trace(self._fit, self.log, self.lambdas, until, self._tol, limit)
            if self.outcome == state.NEEDS_ROOM and self._make_room():
                self.outcome = state.SOLVED

    def coefficients(self, steps: np.ndarray | list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Intercepts and coefficients, in the original units and order, at these lambdas."""
        problem, log = self.problem, self.log
        first, counts = log.start[steps], log.start[1:][steps] - log.start[steps]
        rows = np.repeat(np.arange(len(counts)), counts)
        entries = np.arange(len(rows)) + (first - np.cumsum(counts) + counts)[rows]
        columns = log.column[entries]
        values = log.value[entries] / problem.spread[columns]
        coefs = np.zeros((len(counts), len(problem.z)))
        coefs[rows, problem.grouping.order[columns]] = values
        shifts = np.bincount(rows, values * problem.shift[columns], len(counts))
        return log.intercept[steps] + problem.y_shift - shifts, coefs

    def _make_room(self) -> bool:
        log, old = self.log, self._fit.working
        if log.start[self.done] + self._status["columns"] > len(log.value):
            room = 2 * len(log.value) + self._status["columns"]
            self.log = log._replace(
                column=np.resize(log.column, room), value=np.resize(log.value, room)
            )
            return True
        if len(old.coef) >= MOST_WORKING_COLUMNS:
            return False
        new = _new_working(min(2 * len(old.coef), MOST_WORKING_COLUMNS), len(self.problem.z))
        for name, source, target in zip(old._fields, old, new, strict=True):
            if name not in ("factor", "panel"):
                target[tuple(map(slice, source.shape))] = source
        self._fit = self._fit._replace(working=new)
        return True


def _basis(problem: Problem, weight: np.ndarray) -> tuple[state.Basis, np.ndarray]:
    grouping, n_columns = problem.grouping, len(problem.z)
    sizes = np.diff(grouping.bounds)
    orthonormal = (grouping.weights == 0) | (problem.shape.kind == state.NORM)
    largest = sizes[orthonormal].max(initial=1)
    if sizes.max() > MOST_WORKING_COLUMNS:
        raise DataError(
            f"A group has {sizes.max():,} columns; the limit is {MOST_WORKING_COLUMNS:,}. Split it."
        )
    basis = state.Basis(
        centre=np.empty(n_columns),
        start=np.empty(len(sizes) + 1, dtype=np.intp),
        first=np.empty(n_columns, dtype=np.intp),
        offset=np.empty(n_columns + 1, dtype=np.intp),
        loading=np.empty(np.where(orthonormal, sizes**2, sizes).sum()),
    )
    scale, scratch = np.empty(n_columns), np.empty((largest + 2, 3 * largest))
    find_basis(problem.z, weight, grouping.bounds, orthonormal, basis, scale, scratch)
    return basis, scale


def _new_fit(problem: Problem, weight: np.ndarray, basis: state.Basis, mean: float) -> state.Fit:
    (n_columns, n_rows), given = problem.z.shape, problem.grouping.weights
    ranks = np.diff(basis.start)
    default = np.sqrt(ranks) if problem.shape.kind == state.NORM else 1.0
    groups = state.Groups(
        np.where(np.isnan(given), default, given),
        np.zeros(len(given), dtype=bool),
        *np.full((3, len(given)), np.inf),
        *np.zeros((2, n_columns)),
    )
    status = np.zeros(1, dtype=state.STATUS)
    status["done"], status["admit_all_from"] = -1, _admit_all_from(problem)
    if problem.binomial:
        status["intercept"] = np.log(mean / (1 - mean))
        status["saturated_loss"] = -_SATURATED_SHARE * (
            xlogy(mean, mean) + xlogy(1 - mean, 1 - mean)
        )
    else:
        status["intercept"] = mean
    rows = state.Rows(problem.binomial, problem.z, problem.y, weight, *np.zeros((4, n_rows)))
    working = _new_working(
        n_columns if n_columns <= _FEW_COLUMNS else max(136, ranks[0]), n_columns
    )
    return state.Fit(rows, basis, problem.shape, groups, working, status)


def _admit_all_from(problem: Problem) -> int:
    """Each admission costs a pass over the rows, so a narrow table is best taken whole."""
    n_columns, n_rows = problem.z.shape
    if n_columns <= (32 if problem.binomial else _FEW_COLUMNS):
        return 0
    return n_columns // 5 if n_columns <= min(_FEW_COLUMNS, n_rows // 30) else n_columns + 1


def _new_working(capacity: int, n_columns: int) -> state.Working:
    capacity = min(capacity, n_columns)
    return state.Working._make(
        [
            *np.zeros((4, capacity + 1), dtype=np.intp),
            *np.zeros((11, capacity)),
            *np.empty((2, capacity, capacity)),
            np.empty((capacity, state.PANEL_ROWS)),
            *np.empty((2, n_columns), dtype=np.intp),
        ]
    )

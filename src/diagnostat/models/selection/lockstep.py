"""The cross-validated logistic lasso of a narrow table, with all its folds solved in lockstep.

A bootstrap repeats this search hundreds of times, and wants only the columns that it ends with.
Each fit is one lane of an array, so one product with the rows serves them all, and they share the
Hessian of the fit to all rows. That sets only their steps: each still stops at its own optimum.
The penalties, the folds' scaling and the choice are those of `tuning.cross_validate`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from diagnostat.linear.penalized.tuning import chosen_lambda
from diagnostat.runtime.jit import VECTORISE, kernel
from diagnostat.validation.calibration import SUREST_LOG_ODDS
from diagnostat.validation.folds import Split

MOST_COLUMNS = 127
_VECTOR = 32  # the columns are padded to a multiple of this, so that no loop has a slow remainder
_RATIOS = 1e-4 ** np.linspace(0, 1, 100)  # as `default_lambdas` gives them for a narrow table
_ROUGH, _CLOSE = 1e-3, 2e-5  # distances from stationarity, before one last step
_SLACK = 0.15  # of lambda, which a rough distance may add
_MOST_PASSES, _MOST_SWEEPS, _HESSIAN_AGE = 40, 100, 12
_CLEAR_RISE, _SLIGHT_RISE, _PATIENCE, _LONGEST_STRIDE = 1.05, 1.002, 4, 10
_ZERO, _ONE, _TWO = np.float32(0), np.float32(1), np.float32(2)
_WORST_LOSS = np.float32(SUREST_LOG_ODDS)
_EXP = tuple(map(np.float32, [1 / 120, 1 / 24, 1 / 6, 1 / 2, 1, 1]))
_ATANH = tuple(map(np.float32, [2 / 11, 2 / 9, 2 / 7, 2 / 5, 2 / 3, 2]))


class _Lanes(NamedTuple):
    """In single precision. Lane 0 fits all rows, and column 0 is the intercept's."""

    Z: np.ndarray  # (n_columns, n_rows), standardised, with the rows in the order of their folds
    X: np.ndarray  # its transpose
    y: np.ndarray
    weight: np.ndarray  # (n_lanes, n_rows), each lane's summing to 1
    penalty: np.ndarray  # (n_lanes, n_columns), for a lambda of 1
    coef: np.ndarray  # (n_lanes, n_columns)
    score: np.ndarray  # likewise: minus the gradient
    hessian: np.ndarray  # (n_columns, n_columns)
    work: np.ndarray  # (n_lanes, n_rows)


class _Path(NamedTuple):
    lambdas: np.ndarray
    ends: np.ndarray  # (n_lanes,), where each one's held-out rows end
    losses: np.ndarray  # (n_lanes, n_lambdas): the folds' parts, and their sum first; 0 if untried
    coefs: np.ndarray  # (n_lambdas, n_lanes, n_columns)


def lasso_columns(
    X: np.ndarray, y: np.ndarray, splits: Sequence[Split], rule: str
) -> np.ndarray | None:
    """Which columns are non-zero. None if the fits are too unlike, as they are near separation."""
    rows = np.concatenate([held_out for _, held_out in splits])
    sizes = np.array([len(held_out) for _, held_out in splits])
    lanes, ends = _lanes(np.asfortranarray(X).T, y, rows, sizes)
    _pass(lanes, True)
    lambdas = _RATIOS * (np.abs(lanes.score[0, 1:] / lanes.penalty[0, 1:]).max() or 1.0)
    losses = np.zeros((len(lanes.coef), len(lambdas)))
    coefs = np.empty((len(lambdas), *lanes.coef.shape), np.float32)
    path, shares = _Path(lambdas, ends, losses, coefs), sizes / len(y)
    is_solved = _trace(lanes, path)
    while True:  # the trace leaves gaps, which are filled in around the choice
        if not is_solved:
            return None
        tried = np.flatnonzero(losses[0])
        by_fold = losses[1:, tried] / shares[:, None]
        best, step = (tried[chosen_lambda(by_fold, shares, each)] for each in ("min", rule))
        gaps = [k for k in (best - 1, best + 1, step - 1) if 0 < k < tried[-1] and not losses[0, k]]
        if not gaps:
            break
        after = np.searchsorted(tried, gaps[0])
        is_solved = _visit(lanes, path, gaps[0], tried[after - 1], tried[after], False)
    if not step:
        return np.zeros(X.shape[1], dtype=bool)
    lanes.coef[:] = coefs[step]
    is_solved = _solve(lanes, lambdas[step], _CLOSE, True)
    return lanes.coef[0, 1 : 1 + X.shape[1]] != 0 if is_solved else None


def _lanes(
    columns: np.ndarray, y: np.ndarray, rows: np.ndarray, sizes: np.ndarray
) -> tuple[_Lanes, np.ndarray]:
    """And where each fold's rows end. A bootstrap sample's copies of a row become its weight."""
    folds, y = np.repeat(np.arange(1, len(sizes) + 1), sizes), y[rows]
    first = np.flatnonzero(_differs(columns, rows) | (np.diff(2 * folds + y, prepend=-1) != 0))
    counts, folds = np.diff(first, append=len(rows)), folds[first]
    weight = (counts * (folds != np.arange(len(sizes) + 1)[:, None])).astype(np.float32)
    weight /= weight.sum(axis=1, keepdims=True)
    Z = np.zeros((-(-(1 + len(columns)) // _VECTOR) * _VECTOR, len(first)), np.float32)
    _standardise(columns, rows[first], Z)
    X, y = np.ascontiguousarray(Z.T), y[first].astype(np.float32)
    variance = weight @ (X * X) - (weight @ X) ** 2
    penalty = np.sqrt(np.where(variance > 1e-5, variance, np.inf))
    coef, share = np.zeros_like(penalty), weight @ y
    penalty[:, 0], coef[:, 0] = 0.0, np.log(share / (1 - share))
    hessian = np.empty((len(Z), len(Z)), np.float32)
    lanes = _Lanes(Z, X, y, weight, penalty, coef, coef.copy(), hessian, weight.copy())
    return lanes, np.searchsorted(folds, np.arange(len(weight)), side="right")


@kernel
def _differs(columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Whether each of these rows differs from the one before it."""
    differs = np.ones(len(rows), np.bool_)
    for i in range(1, len(rows)):
        j = 0
        while j < len(columns) and columns[j, rows[i]] == columns[j, rows[i - 1]]:
            j += 1
        differs[i] = j < len(columns)
    return differs


@kernel(fastmath=VECTORISE)
def _standardise(columns: np.ndarray, rows: np.ndarray, Z: np.ndarray) -> None:
    cells = np.empty(len(rows))
    for i in range(len(rows)):
        Z[0, i] = 1
    for j in range(len(columns)):
        mean = square = 0.0
        for i in range(len(rows)):
            cells[i] = columns[j, rows[i]] - columns[j, rows[0]]  # so that a constant is exactly 0
            mean += cells[i] / len(rows)
        for i in range(len(rows)):
            square += (cells[i] - mean) ** 2
        scale = (len(rows) / square) ** 0.5 if square else 0.0
        for i in range(len(rows)):
            Z[1 + j, i] = (cells[i] - mean) * scale


@kernel
def _trace(lanes: _Lanes, path: _Path) -> bool:
    """Every other lambda; and fewer where the loss is well above its least and still rising."""
    losses, step, last, before, least, risen = path.losses[0], 0, 0, 0, np.inf, 0
    while step < len(losses) and risen < _PATIENCE:
        if not _visit(lanes, path, step, before, last, step // _HESSIAN_AGE > last // _HESSIAN_AGE):
            return False
        least = min(least, losses[step])
        is_past = losses[step] > _SLIGHT_RISE * least and losses[step] > losses[last]
        stride = min(step - last + 2, _LONGEST_STRIDE) if is_past else 2
        risen = risen + step - last if losses[step] > _CLEAR_RISE * least else 0
        before, last, step = last, step, step + stride
    return True


@kernel
def _visit(lanes: _Lanes, path: _Path, step: int, one: int, other: int, renews: bool) -> bool:
    """Solve one lambda, from the line through two others: a path is straight between its bends."""
    coef, (lambdas, ends, losses, coefs) = lanes.coef, path
    if one < other:
        reach = (lambdas[step] - lambdas[other]) / (lambdas[other] - lambdas[one])
        for lane in range(len(coef)):
            for j in range(coef.shape[1]):
                known = coefs[other, lane, j]
                guess = known + reach * (known - coefs[one, lane, j])
                coef[lane, j] = guess if guess * known > 0 else 0
    if not _solve(lanes, lambdas[step], _ROUGH + _SLACK * lambdas[step], renews):
        return False
    for lane in range(len(coef)):
        for j in range(coef.shape[1]):
            coefs[step, lane, j] = coef[lane, j]
        if lane:
            losses[lane, step] = _held_out_loss(lanes, lane, ends[lane - 1], ends[lane])
            losses[0, step] += losses[lane, step]
    return True


@kernel(fastmath=VECTORISE)
def _held_out_loss(lanes: _Lanes, lane: int, first: int, end: int) -> float:
    X, coef, index, total = lanes.X[first:end], lanes.coef[lane], lanes.work[0, first:end], _ZERO
    y, weight = lanes.y[first:end], lanes.weight[0, first:end]
    np.dot(X, coef, index)
    for i in range(len(index)):
        against, odds = index[i] * (_ONE - _TWO * y[i]), _exp(-abs(index[i]))
        ratio = odds / (_TWO + odds)  # log(1 + odds) is twice its inverse hyperbolic tangent
        loss = ratio * _polynomial(_ATANH, ratio * ratio) + (against if against > 0 else _ZERO)
        total += weight[i] * (loss if loss < _WORST_LOSS else _WORST_LOSS)
    return float(total)


@kernel
def _solve(lanes: _Lanes, lam: float, tolerance: float, renews_hessian: bool) -> bool:
    for passes in range(_MOST_PASSES):
        _pass(lanes, renews_hessian if passes == 0 else passes % 4 == 3)
        distance = 0.0
        for lane in range(len(lanes.coef)):
            distance = max(distance, _descend(lanes, lane, np.float32(lam), tolerance / 20))
        if distance < tolerance:
            return True
    return False


@kernel(fastmath=VECTORISE)
def _pass(lanes: _Lanes, renews_hessian: bool) -> None:
    """Set every lane's scores at its coefficients."""
    Z, y, weight, work = lanes.Z, lanes.y, lanes.weight, lanes.work
    np.dot(lanes.coef, Z, work)
    if renews_hessian:
        curvature, scaled = np.empty_like(y), np.empty_like(Z)
        for i in range(len(y)):
            odds = _exp(work[0, i])
            curvature[i] = weight[0, i] * odds / (_ONE + odds) ** 2
        for j in range(len(Z)):
            for i in range(len(y)):
                scaled[j, i] = Z[j, i] * curvature[i]
        np.dot(scaled, lanes.X, lanes.hessian)
    for lane in range(len(work)):
        for i in range(len(y)):
            work[lane, i] = weight[lane, i] * (y[i] - _ONE / (_ONE + _exp(-work[lane, i])))
    np.dot(work, lanes.X, lanes.score)


@kernel(fastmath=VECTORISE, inline="always")
def _descend(lanes: _Lanes, lane: int, lam: np.float32, accuracy: float) -> float:
    """Coordinate descent on the quadratic model. Gives how far from its optimum it began."""
    coef, score, hessian, distance = lanes.coef, lanes.score, lanes.hessian, _ZERO
    for _ in range(_MOST_SWEEPS):
        largest = _ZERO
        for j in range(len(hessian)):
            curvature, bound = hessian[j, j] + np.float32(1e-6), lam * lanes.penalty[lane, j]
            pull = score[lane, j] + curvature * coef[lane, j]
            if coef[lane, j] == 0 and abs(pull) <= bound:
                continue
            new = (pull - min(max(pull, -bound), bound)) / curvature
            move, coef[lane, j] = new - coef[lane, j], new
            largest = max(largest, abs(move) * curvature)
            for k in range(len(hessian)):
                score[lane, k] -= hessian[j, k] * move
        distance = max(distance, largest)
        if largest < accuracy:
            break
    return float(distance)


@kernel(fastmath=VECTORISE, inline="always")
def _exp(x: np.float32) -> np.float32:
    """Within ±16, from a series for its 32nd root. The C library's does not vectorise."""
    x = x if x < 16 else np.float32(16)
    power = _polynomial(_EXP, (x if x > -16 else np.float32(-16)) * np.float32(1 / 32))
    for _ in range(5):
        power *= power
    return power


@kernel(fastmath=VECTORISE, inline="always")
def _polynomial(c: tuple[np.float32, ...], x: np.float32) -> np.float32:
    return ((((c[0] * x + c[1]) * x + c[2]) * x + c[3]) * x + c[4]) * x + c[5]

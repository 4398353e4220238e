"""Deviances of many logistic sub-models, each started from the fit that it extends.

This is the one Newton loop outside `newton.py`: a sub-model of 500 rows and 7 columns takes
15 microseconds here, and 150 there, and an analysis fits up to millions.
"""

import math

import numpy as np

from diagnostat.importance.kernels.cholesky import factor, subtract_products
from diagnostat.runtime.jit import VECTORISE, kernel

CONVERGED = 1e-11  # the fall in mean deviance that one more Newton step promises
_DAMPING = 1e-14  # added curvature, for directions that are aliased or flattened by separation
_ALWAYS_NEWTON = 12  # up to this many columns, a new Hessian costs less than the steps it saves
_FIRST_STRIDE = 5.0
_MAX_STEPS = 1000
_EXP_SERIES = tuple(1.0 / math.factorial(power) for power in range(15, -1, -1))
_ATANH_SERIES = tuple(2.0 / power for power in range(29, 0, -2))


@kernel(fastmath=VECTORISE)
def deviance(
    logits: np.ndarray, signs: np.ndarray, weights: np.ndarray, slopes: np.ndarray
) -> float:
    """The weighted deviance; `slopes` gets each row's residual and curvature, weighted.

    `signs` is 1 for an event and -1 otherwise. Series stand in for exp and log1p, to 1e-14,
    because calls to those would keep the loop from vectorising.
    """
    total = 0.0
    for i in range(len(logits)):
        margin = logits[i] * signs[i]
        reduced = -min(abs(margin), 40.0) / 64.0
        odds = 0.0
        for coefficient in _EXP_SERIES:
            odds = odds * reduced + coefficient
        for _ in range(6):
            odds *= odds
        ratio = odds / (2.0 + odds)
        series = 0.0
        for coefficient in _ATANH_SERIES:
            series = series * (ratio * ratio) + coefficient
        total += weights[i] * (series * ratio + max(-margin, 0.0))
        likelier = 1.0 / (1.0 + odds)
        slopes[0, i] = weights[i] * signs[i] * likelier * (odds if margin > 0 else 1.0)
        slopes[1, i] = weights[i] * odds * likelier * likelier
    return 2.0 * total


@kernel(fastmath=VECTORISE)
def fit_steps(
    columns: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    ridge: float,
    converged: float,
    starts: np.ndarray,
    steps: np.ndarray,
    initial: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each step's penalised mean deviance (NaN if it did not converge), and the last coefficients.

    `columns` is (n_columns, n_rows); those before `starts[0]` are unpenalised and in every model,
    and their coefficients begin at `initial`.

    A step is (depth, player, wanted): keep the first `depth` players of the model before, add
    `player` unless it is -1, and fit if `wanted`. `weights` sum to 1. A fit stops when the next
    step promises less than `converged`.
    """
    n_columns, n_rows = columns.shape
    active = np.empty((n_columns, n_rows))
    sizes = np.empty(len(starts) + 1, np.int64)
    sizes[0] = starts[0]
    coefs = np.empty((len(starts) + 1, n_columns))  # one row per depth
    lower, scales = np.empty((n_columns, n_columns)), np.empty(n_columns)
    rows, vectors = np.empty((5, n_rows)), np.empty((2, n_columns))
    losses = np.empty(len(steps))
    for column in range(starts[0]):
        coefs[0, column] = initial[column]
        for i in range(n_rows):
            active[column, i] = columns[column, i]
    # One row on the wrong side would cost more than this, so a lower deviance can be scaled to 0.
    separated = 0.0 if ridge else 1.0
    for weight in weights:
        if 0 < weight < separated:
            separated = weight
    factored = level = starts[0] * 0  # a literal 0 would compile `_fit` twice
    for s in range(len(steps)):
        depth, player = steps[s, 0], steps[s, 1]
        if depth < level:  # the factor describes a model that this one does not extend
            factored = 0
        level, size = depth, sizes[depth]
        if player >= 0:
            level += 1
            for column in range(size):
                coefs[level, column] = coefs[depth, column]
            for column in range(starts[player], starts[player + 1]):
                for i in range(n_rows):
                    active[size, i] = columns[column, i]
                coefs[level, size] = 0.0
                size += 1
            sizes[level] = size
        losses[s] = np.nan
        if steps[s, 2]:
            losses[s] = _fit(
                active, signs, weights, ridge, converged, separated, starts[0],
                coefs[level, :size], lower, scales, factored, rows, vectors,
            )  # fmt: skip
            factored = size
    return losses, coefs[level, : sizes[level]]


@kernel(fastmath=VECTORISE)
def _fit(
    active: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    ridge: float,
    converged: float,
    separated: float,
    unpenalised: int,
    coefs: np.ndarray,
    lower: np.ndarray,
    scales: np.ndarray,
    factored: int,
    rows: np.ndarray,
    vectors: np.ndarray,
) -> float:
    """Damped Newton steps from `coefs`. A large model keeps its old Hessian while that serves."""
    size, n_rows = len(coefs), len(signs)
    slopes, curvature, logits, weighted = rows[:2], rows[2], rows[3], rows[4]
    gradient, step = vectors[0], vectors[1]
    for a in range(size):
        step[a] = 0.0
    loss, promised, length = np.inf, np.inf, 0.0
    for _ in range(_MAX_STEPS):
        for i in range(n_rows):
            logits[i] = 0.0
        trial = 0.0
        for a in range(size):
            coef = coefs[a] + length * step[a]
            trial += ridge * coef * coef if a >= unpenalised else 0.0
            for i in range(n_rows):
                logits[i] += coef * active[a, i]
        trial += deviance(logits, signs, weights, slopes)
        if not trial <= loss + 0.1 * CONVERGED:
            length *= 0.25
            factored = 0
            continue
        loss = trial
        for a in range(size):
            coefs[a] += length * step[a]
            total = -ridge * coefs[a] if a >= unpenalised else 0.0
            for i in range(n_rows):
                total += active[a, i] * slopes[0, i]
            gradient[a] = total
        if loss < separated:
            return 0.0
        if size <= _ALWAYS_NEWTON or factored == 0:
            factored = 0
            for i in range(n_rows):
                curvature[i] = -slopes[1, i]
        if factored < size:
            for a in range(factored, size):
                for i in range(n_rows):
                    weighted[i] = curvature[i] * active[a, i]
                for b in range(a + 1):
                    lower[b, a] = 0.0
                subtract_products(lower, a, active, 0, a + 1, weighted, n_rows)
                for b in range(a):
                    lower[a, b] = lower[b, a]
                lower[a, a] += _DAMPING * (lower[a, a] + lower[0, 0])
                lower[a, a] += ridge if a >= unpenalised else 0.0
            factor(lower, scales, factored, size, 0.0)
        before, promised = promised, _solve(lower, scales, gradient, step, size)
        if promised < converged:
            return max(loss - promised, 0.0)
        # A flat direction invites a leap to coefficients so large that logits lose their digits.
        reach, stride = 0.0, 0.0
        for a in range(size):
            reach, stride = max(reach, abs(coefs[a])), max(stride, abs(step[a]))
        length = min((_FIRST_STRIDE + reach) / stride, 1.0)
        factored = 0 if promised > 0.05 * before or length < 1 else size
    return np.nan


@kernel(fastmath=VECTORISE)
def _solve(
    lower: np.ndarray, scales: np.ndarray, gradient: np.ndarray, step: np.ndarray, size: int
) -> float:
    """Write the Newton step, and return its product with the gradient."""
    decrement = 0.0
    for a in range(size):
        total = gradient[a]
        for b in range(a):
            total -= lower[a, b] * step[b]
        step[a] = total * scales[a]
        decrement += step[a] ** 2
    for a in range(size - 1, -1, -1):
        solved = step[a] * scales[a]
        step[a] = solved
        for b in range(a):
            step[b] -= lower[a, b] * solved
    return decrement

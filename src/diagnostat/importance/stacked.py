"""Many small models side by side in NumPy, so that a small problem compiles nothing.

The kernels are several times as fast, but compiling them takes about a hundred times as long as
this work. `newton.minimise` fits one model a call, and would spend most of its time in Python.
"""

from functools import cache
from math import comb

import numpy as np

from diagnostat.importance.kernels.cholesky import ALIASED
from diagnostat.importance.kernels.logistic import CONVERGED, DAMPING, FIRST_STRIDE, MAX_STEPS

MAX_PLAYERS = 10
CACHED_CELLS = 300_000  # of a stack of tables that stays in a core's cache


@cache
def members(n_players: int) -> np.ndarray:
    """(2**n_players, n_players): who is in each subset."""
    return (np.arange(1 << n_players)[:, None] >> np.arange(n_players) & 1).astype(bool)


@cache
def gain_weights(n_players: int) -> np.ndarray:
    """(player, others, subset): times each subset's value, a player's mean gain by model size."""
    inside = members(n_players).T[:, None]
    sizes = np.arange(n_players)[:, None]
    counts = np.array([comb(n_players - 1, size) for size in range(n_players)])[:, None]
    return np.where(inside, 1, -1) * (inside.sum(axis=0) - inside == sizes) / counts


def regress_out(moments: np.ndarray, count: int) -> np.ndarray:
    """What the first `count` columns leave of the rest. `moments` is (size, size, ...)."""
    for _ in range(count):
        slopes = moments[1:, :1] / np.where(moments[0, 0] > ALIASED, moments[0, 0], np.inf)
        moments = moments[1:, 1:] - slopes * moments[:1, 1:]
    return moments


def linear_losses(moments: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """(2**n_players, ...): the variance that each subset leaves in the last column."""
    table = moments[:, :, None]
    for width in widths:
        table = np.concatenate([table[width:, width:], regress_out(table, width)], axis=2)
    return table[0, 0]


def cross_products(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(n_models, n_columns, n_columns), from (n_columns, n_rows) and (n_models, n_rows)."""
    return (columns * weights[:, None]) @ columns.T


def logistic_fits(
    columns: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    used: np.ndarray,
    start: np.ndarray,
    converged: float = CONVERGED,
) -> tuple[np.ndarray, np.ndarray]:
    """Each model's mean deviance (NaN if it did not converge) and coefficients.

    A model is a row of `weights` and a row of `used`, which marks its columns.
    The steps and the rule for stopping are those of `kernels.logistic`.
    """
    coefs, steps = start * used, np.zeros(used.shape)
    best, losses = np.full(len(used), np.inf), np.full(len(used), np.nan)
    separated = np.where(weights > 0, weights, 1.0).min(axis=1)
    signed, diagonal = columns * signs, np.arange(len(columns))
    going = np.arange(len(used))
    for _ in range(MAX_STEPS):
        margins, weight = (coefs[going] + steps[going]) @ signed, weights[going]
        odds = np.exp(-np.abs(margins))
        trial = 2 * np.einsum("ij,ij->i", weight, np.log(1 + odds) - np.minimum(margins, 0))
        likelier, mask = 1 / (1 + odds), used[going]
        gradient = (weight * likelier * np.where(margins > 0, odds, 1)) @ signed.T * mask
        hessian = cross_products(columns, weight * odds * likelier**2)
        damping = DAMPING * (hessian[:, diagonal, diagonal] + hessian[:, :1, 0]) + ~mask
        hessian *= mask[:, None] & mask[:, :, None]
        hessian[:, diagonal, diagonal] += damping + np.finfo(float).tiny
        step = np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
        promised = np.abs(np.einsum("ij,ij->i", step, gradient))
        better = trial <= best[going] + 0.1 * CONVERGED
        coefs[going] += steps[going] * better[:, None]
        best[going] = np.where(better, trial, best[going])
        reach = FIRST_STRIDE + np.abs(coefs[going]).max(axis=1)
        step *= (reach / np.maximum(np.abs(step).max(axis=1), reach))[:, None]
        steps[going] = np.where(better[:, None], step, steps[going] / 4)
        perfect = trial < separated[going]
        done = better & (perfect | (promised < converged))
        losses[going[done]] = np.where(perfect, 0.0, np.maximum(trial - promised, 0.0))[done]
        if not (going := going[~done]).size:
            break
    return losses, coefs

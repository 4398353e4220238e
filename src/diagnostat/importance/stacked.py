"""Many small linear models side by side in NumPy, so that a small problem compiles nothing.

The kernels are several times as fast, but compiling them takes about a hundred times as long as
this work.
"""

from functools import cache
from math import comb

import numpy as np

from diagnostat.importance.kernels.cholesky import ALIASED

MAX_PLAYERS, MAX_COLUMNS = 10, 60
CACHED_CELLS = 300_000  # of a stack of tables that stays in a core's cache


@cache
def gain_weights(n_players: int) -> np.ndarray:
    """(player, others, subset): times each subset's value, a player's mean gain by model size."""
    inside = np.arange(1 << n_players) >> np.arange(n_players)[:, None, None] & 1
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

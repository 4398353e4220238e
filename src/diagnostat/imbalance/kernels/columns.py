"""Passes over a table that NumPy could only make with copies of it."""

import numpy as np

from diagnostat.runtime.jit import kernel

_FAR = 1e15  # float32 can still square this


@kernel
def add_spreads(cells: np.ndarray, extent: np.ndarray, mean: np.ndarray, sums: np.ndarray) -> None:
    """Sum each column's distances from its first cell, and its squared deviations in that unit.

    In that unit, squares neither overflow nor vanish. The three arrays must begin as zeros.
    """
    n_rows, n_columns = cells.shape
    for row in range(n_rows):
        for column in range(n_columns):
            gap = cells[row, column] - cells[0, column]
            extent[column] += abs(gap)
            mean[column] += gap
    for column in range(n_columns):
        mean[column] /= n_rows
    for row in range(n_rows):
        for column in range(n_columns):
            gap = (cells[row, column] - cells[0, column] - mean[column]) / extent[column]
            sums[column] += gap * gap


@kernel
def weigh(numbers: np.ndarray, centre: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(numbers)):
        for column in range(len(weights)):
            value = (numbers[row, column] - centre[column]) * weights[column]
            out[row, column] = min(max(value, -_FAR), _FAR)

"""The patients' characteristics, by outcome."""

from dataclasses import dataclass

import numpy as np

from diagnostat.tables.typing.variables import Variable


@dataclass(frozen=True)
class Characteristic:
    """Arrays have a row for all patients, for non-events and for events."""

    variable: Variable
    missing: int
    quartiles: np.ndarray  # (3, 3); NaN for a variable with levels
    counts: np.ndarray  # (3, n_levels)
    shares: np.ndarray  # (3, n_levels), of the cells that are not blank


def characteristics(
    variables: tuple[Variable, ...], values: np.ndarray, y: np.ndarray
) -> list[Characteristic]:
    described = []
    for variable, cells in zip(variables, values.T, strict=True):
        known, size = ~np.isnan(cells), len(variable.levels)
        parts = cells[known], cells[known & (y == 0)], cells[known & (y == 1)]
        quartiles, counts = np.full((3, 3), np.nan), np.zeros((3, size), dtype=int)
        for row, part in enumerate(parts):
            if variable.levels:
                counts[row] = np.bincount(part.astype(int), minlength=size)
            elif part.size:
                quartiles[row] = np.quantile(part, [0.25, 0.5, 0.75])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        described.append(Characteristic(variable, int(np.sum(~known)), quartiles, counts, shares))
    return described

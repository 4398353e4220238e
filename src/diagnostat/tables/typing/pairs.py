"""Two numbers that stand for two groups, as 1 and 2 do for sex in most hospitals' exports."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from diagnostat.tables.typing.cells import level_name
from diagnostat.tables.typing.variables import Variable

_GLANCED_AT = 20  # rows, which clear most columns


def read_pairs_as_levels(
    variables: dict[str, Variable],
    values: np.ndarray,
    named: Collection[tuple[str, str]],
    amounts: Collection[str],
) -> None:
    """Change both in place. `named` are the columns and values that the author has labelled.

    The lower code is the reference, so an effect is that of the number, per step between them.
    """
    first = values[:_GLANCED_AT]
    has_three = ((first > np.fmin.reduce(first)) & (first < np.fmax.reduce(first))).any(axis=0)
    for position, (name, variable) in enumerate(variables.items()):
        cells = values[:, position]
        if variable.levels or variable.unit or has_three[position]:
            continue
        if np.isnan(low := np.fmin.reduce(cells)):
            continue
        high = np.fmax.reduce(cells)
        if low == high or np.any((cells > low) & (cells < high)):
            continue
        levels = level_name(float(low)), level_name(float(high))
        is_usual = levels == ("1", "2") and name not in amounts
        if is_usual or all((name, level) in named for level in levels):
            variables[name] = replace(variable, levels=levels)
            values[:, position] = (cells - low) / (high - low)

"""A stage or a grade that is written in words, as a score to compare a model with."""

import numpy as np
import pandas as pd

from diagnostat.tables.typing.grades import in_natural_order
from diagnostat.tables.typing.variables import level_codes


def as_ranks(name: str, cells: pd.Series) -> np.ndarray | None:
    """From 0 for the lowest. A level such as "unknown" is blank. None if they have no order."""
    codes, levels = level_codes(cells)
    if (ordered := in_natural_order(name, levels)) is None:
        return None
    while in_natural_order(name, [ordered[0], ordered[-1]]) is None and len(ordered) > 2:
        ordered.pop()
    ranks = [ordered.index(level) if level in ordered else np.nan for level in levels]
    return np.array([*ranks, np.nan])[codes]

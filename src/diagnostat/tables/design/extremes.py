"""One or two patients who lie apart from all others, and whom no range or knot may show."""

import numpy as np
import pandas as pd

from diagnostat.tables.roles.rare import FEWEST_PATIENTS

WIDEST_SCALE = 10  # whole numbers within this are grades or counts, which single out nobody
_APART = 0.2  # of the others' range


def usual_ends(values: np.ndarray, patients: np.ndarray | None) -> np.ndarray:
    """(n_variables, 2): the farthest values that lie close to the third patient's from each end.

    They are NaN where one or two patients are all that varies.
    """
    ends = np.column_stack([np.fmin.reduce(values), np.fmax.reduce(values)])
    tops = [-values, values]
    if patients is not None:
        tops = [pd.DataFrame(each).groupby(patients).max().to_numpy() for each in tops]
    third = min(FEWEST_PATIENTS, len(tops[0])) - 1
    low, high = (-np.partition(-each, third, axis=0)[third] for each in tops)
    low, margin = -low, _APART * (high + low)
    near = np.where(
        (values >= low - margin) & (values <= high + margin) & (margin > 0), values, np.nan
    )
    usual = np.column_stack([np.fmin.reduce(near), np.fmax.reduce(near)])
    is_scale = ~np.any(np.floor(values) < values, axis=0) & (np.diff(ends)[:, 0] <= WIDEST_SCALE)
    return np.where(is_scale[:, None], ends, usual)


def tamed(values: np.ndarray, patients: np.ndarray | None) -> np.ndarray:
    """With each value that lies apart moved to the nearest of the others."""
    low, high = usual_ends(values, patients).T
    return np.where(values < low, low, np.where(values > high, high, values))

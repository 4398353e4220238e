"""A measurement as two subgroups, parted at a round value near its median."""

import re

import numpy as np
import pandas as pd

from diagnostat.tables.roles.names import words

_MOST_CODES = 12
_CODES = re.compile(
    r"\b(?:site|cent(?:er|re)|hospital|clinic|ward|region|id|code)\b|中心|医院|科室|地区|编[号码]|年份"
)
_YEARS = (1900, 2100)


def halves(name: str, cells: pd.Series) -> tuple[np.ndarray, tuple[str, ...]] | None:
    """Each row's half (-1 if blank), and their labels. None if the values are groups already."""
    if cells.dtype.kind not in "iuf" or cells.nunique() <= _MOST_CODES:
        return None
    values = cells.to_numpy(float, na_value=np.nan)
    known = values[~np.isnan(values)]
    are_years = known.min() >= _YEARS[0] and known.max() <= _YEARS[1]
    if not np.any(known % 1) and (are_years or _CODES.search(words(name))):
        return None
    # Ties, as at a limit of detection, may leave nobody below the median.
    middle = float(max(np.median(known), known[known > known.min()].min()))
    for digits in range(1, 11):
        cut = float(f"{middle:.{digits}g}")
        if abs(np.mean(known < cut) - np.mean(known < middle)) <= 0.1 and known.min() < cut:
            break
    codes = np.where(np.isnan(values), -1, values >= cut).astype(np.intp)
    return codes, (f"< {cut:.10g}", f"≥ {cut:.10g}")

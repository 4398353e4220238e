"""Values and groups that several patients share, so that none of them shows one patient."""

import numpy as np
import pandas as pd


def inner_ends(
    values: np.ndarray, patients: np.ndarray | None, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the lowest and highest values that `count` patients reach. None is blank."""
    tops = [-values, values]
    if patients is not None:
        tops = [pd.DataFrame(each).groupby(patients).max().to_numpy() for each in tops]
    place = min(count, (len(tops[0]) + 1) // 2)
    low, high = (np.sort(each, axis=0)[-place] for each in tops)
    return -low, high


def crowds(
    keys: np.ndarray, patients: np.ndarray, fewest: int, *, whole_ties: bool = False
) -> list[np.ndarray]:
    """The positions of `keys` in rising order, in runs that each hold `fewest` different patients.

    Those left over join the last run. With too few for one run, there is none.
    """
    order, ends, seen = np.argsort(keys, kind="stable"), [], set()
    for end, row in enumerate(order, 1):
        seen.add(patients[row])
        is_tied = whole_ties and end < len(order) and keys[order[end]] == keys[row]
        if len(seen) >= fewest and not is_tied:
            ends.append(end)
            seen = set()
    return np.split(order, ends[:-1]) if ends else []

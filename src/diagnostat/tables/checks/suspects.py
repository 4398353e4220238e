"""Predictors that are used as they stand, but that the user should look at."""

from collections.abc import Sequence

import numpy as np

from diagnostat.messages import Note
from diagnostat.tables.typing.variables import Variable

LEAK_AUC, LEAK_CORRELATION = 0.98, 0.995
_ENOUGH = 10  # rows per class; fewer are often separated by chance
_SAMPLE = 5_000
# As surveys and SPSS files write "refused", "not applicable" and "unknown".
_MISSING_CODES = (
    *(-9999, -999, -99, -9, 7, 8, 9, 77, 88, 98, 99),
    *(777, 888, 998, 999, 7777, 8888, 9999, 99999),
)


def likely_leaks(
    values: np.ndarray, variables: Sequence[Variable], y: np.ndarray, binary: bool
) -> list[str]:
    """Variables whose values, or whose blanks, give the outcome away. Nothing is dropped."""
    classes = [np.flatnonzero(y == label) for label in (0, 1)] if binary else [np.arange(len(y))]
    rows = np.concatenate([each[:: len(each) // _SAMPLE + 1] for each in classes])
    y, leaks = y[rows], []
    for position, variable in enumerate(variables):
        cells = values[rows, position]
        known = ~np.isnan(cells)
        score, target = cells[known], y[known]
        if variable.levels:  # score each level by its mean outcome
            codes = score.astype(np.intp)
            score = np.bincount(codes, target)[codes] / np.bincount(codes)[codes]
        enough = len(score) >= 5 * len(variable.levels)
        if binary:
            by_blanks = not known.all() and _separates(known, y)
            found = by_blanks or (enough and _separates(score, target))
        else:
            varies = len(score) >= 2 * _ENOUGH and np.ptp(score) > 0 and np.ptp(target) > 0
            found = enough and varies and abs(np.corrcoef(score, target)[0, 1]) >= LEAK_CORRELATION
        if found:
            leaks.append(variable.name)
    return leaks


def _separates(score: np.ndarray, y: np.ndarray) -> bool:
    cases, controls = np.sort(score[y == 1]), np.sort(score[y == 0])
    if min(len(cases), len(controls)) < _ENOUGH:
        return False
    below = np.searchsorted(controls, cases, "left") + np.searchsorted(controls, cases, "right")
    area = below.mean() / (2 * len(controls))
    return max(area, 1 - area) >= LEAK_AUC


def missing_code_notes(name: str, cells: np.ndarray) -> list[str]:
    """Point out a value such as 999 that stands far outside a column's other numbers."""
    for code in (np.nanmax(cells), np.nanmin(cells)):
        if code in _MISSING_CODES:
            others = cells[~np.isin(cells, _MISSING_CODES) & ~np.isnan(cells)]
            if others.size >= _ENOUGH and (
                code > 3 * np.abs(others).max() or code < 0 <= others.min()
            ):
                note = Note(
                    "{name!r} has the value {code}, far from its others. If that means missing, "
                    "give --missing {mark!r}.",
                    name=name,
                    code=int(code),
                    mark=f"{name}={int(code)}",
                )
                return [note]
    return []


def is_diagnosis_with_codes(distinct: np.ndarray) -> bool:
    """Whether an outcome's values are like 0, 1, 9 and 99."""
    others = set(distinct[~np.isin(distinct, _MISSING_CODES)])
    return len(distinct) > 2 and others in ({0, 1}, {1, 2})

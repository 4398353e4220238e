"""The yes/no items that a points score may be made of."""

import numpy as np

from diagnostat.equation.rounding import roundest
from diagnostat.tables.design.terms import Design, Term

_SHARES = np.arange(0.5, 10) / 10  # of patients below a cut
_ROWS_FOR_TAILS = 1500  # with fewer, cuts at the first and last share predicted worse
_SLACK = 0.05  # how far that share may move to reach a rounder cut


def items(design: Design, position: int, cells: np.ndarray) -> list[Term]:
    variable, blanks = design.variables[position], np.isnan(cells)
    values, counts = np.unique(cells[~blanks], return_counts=True)
    found = [Term(position, blank=True)] if position in design.blank_terms and blanks.any() else []
    if len(values) < 2:
        return found
    if variable.levels:
        return found + [Term(position, int(level)) for level in values[len(values) == 2 :]]
    below = np.cumsum(counts[:-1]) / counts.sum()  # at each gap between neighbouring values
    shares = _SHARES if len(cells) >= _ROWS_FOR_TAILS else _SHARES[1:-1]
    if len(below) <= len(_SHARES):
        first = last = np.arange(len(below))
    else:
        nearest = np.abs(below - shares[:, None]).argmin(axis=1)
        slack = np.minimum(_SLACK, np.minimum(shares, 1 - shares) / 2)
        first = np.minimum(np.searchsorted(below, shares - slack), nearest)
        last = np.maximum(np.searchsorted(below, shares + slack) - 1, nearest)
    low = values[first] + (values[first + 1] - values[first]) / 100
    cuts = np.unique(roundest(low, values[last + 1]))
    return found + [Term(position, cut=cut) for cut in cuts.tolist()]

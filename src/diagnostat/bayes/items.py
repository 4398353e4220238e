"""The yes/no items that a points score may be made of."""

import numpy as np

from diagnostat.equation.rounding import roundest
from diagnostat.tables.design.terms import FEWEST_BLANKS, Term
from diagnostat.tables.typing.variables import Variable

_SHARES = np.array([0.05, *np.arange(1, 10) / 10, 0.95])  # of patients below a cut
_SLACK = 0.04  # how far that share may move to reach a rounder cut


def items(position: int, variable: Variable, cells: np.ndarray) -> list[Term]:
    blanks = np.isnan(cells)
    values, counts = np.unique(cells[~blanks], return_counts=True)
    found = [Term(position, blank=True)] if FEWEST_BLANKS <= blanks.sum() < len(cells) else []
    if len(values) < 2:
        return found
    if variable.levels:
        return found + [Term(position, int(level)) for level in values[len(values) == 2 :]]
    below = np.cumsum(counts[:-1]) / counts.sum()  # at each gap between neighbouring values
    if len(below) <= len(_SHARES):
        first = last = np.arange(len(below))
    else:
        nearest = np.abs(below - _SHARES[:, None]).argmin(axis=1)
        slack = np.minimum(_SLACK, np.minimum(_SHARES, 1 - _SHARES) / 2)
        first = np.minimum(np.searchsorted(below, _SHARES - slack), nearest)
        last = np.maximum(np.searchsorted(below, _SHARES + slack) - 1, nearest)
    low = values[first] + (values[first + 1] - values[first]) / 100
    cuts = np.unique(roundest(low, values[last + 1]))
    return found + [Term(position, cut=cut) for cut in cuts.tolist()]

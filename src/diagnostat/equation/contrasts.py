"""Which values of a variable to compare in a table of effects."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from diagnostat.equation.equation import Equation
from diagnostat.equation.rounding import roundest
from diagnostat.messages import Note

BLANK = Note("(blank)")
_CENTILES = np.array([[0.025, 0.35, 0.9], [0.1, 0.65, 0.975]])  # low, middle and high lie between
MOST_CODES = 12  # a column with no more whole numbers than this may have an effect for each
_TURN = 0.25  # a curve that comes back by more than this share of its rise is shown in two parts


class Contrast(NamedTuple):
    cells: tuple[float, float]  # the value and the reference, as `encode` gives them
    labels: tuple[float | str, float | str]
    is_straight: bool = False
    is_curved: bool = False


def contrasts(equation: Equation, position: int, cells: np.ndarray) -> list[Contrast]:
    """A level is compared with the reference, and a number's high value with its low one.

    Those are round, and near the 95th and the 5th centile. If the curve turns, each is compared
    with a middle value instead, and whole-number codes each with the commonest.
    """
    levels, terms = equation.design.variables[position].levels, equation.terms_of(position)
    cells, found = cells[~np.isnan(cells)], []
    known = [term for term in terms if not term.blank]
    cuts = sorted(term.cut for term in terms if term.cut is not None)
    if levels:
        usual: tuple[float, float | str] = (0.0, levels[0])
        if known:
            found = [Contrast((k, 0), (level, levels[0])) for k, level in enumerate(levels)][1:]
    elif cuts and len(cuts) == len(known):  # beside a line, a band has no one effect
        usual = (np.nextafter(cuts[0], -np.inf), f"< {cuts[0]:.10g}")
        bands = [f"[{low:.10g}, {high:.10g})" for low, high in pairwise(cuts)]
        bands.append(f"≥ {cuts[-1]:.10g}")
        found = [Contrast((c, usual[0]), (b, usual[1])) for c, b in zip(cuts, bands, strict=True)]
    else:
        ordered, places = np.sort(cells), np.arange(len(cells))  # np.quantile is slow to call
        windows = ordered[np.rint(_CENTILES * places[-1]).astype(int)]
        room = np.diff(np.interp(np.array([0.25, 0.75]) * places[-1], places, ordered)) / 20
        low, middle, high = roundest(windows[0] - room, windows[1] + room).tolist()
        usual = (middle, middle)
        for pair in _pairs(equation, position, cells, low, middle, high) if known else ():
            is_line = len(known) == 1 and known[0].low <= min(pair) and max(pair) <= known[0].high
            found.append(Contrast(pair, pair, is_line, not is_line))
    if len(known) < len(terms):
        found.append(Contrast((np.nan, usual[0]), (BLANK, usual[1])))
    return found


def _pairs(
    equation: Equation, position: int, cells: np.ndarray, low: float, middle: float, high: float
) -> list[tuple[float, float]]:
    if not np.ptp(equation.effect(position, np.linspace(low, high, 9)), axis=0).any():
        # Only a few patients differ from the rest, so take the ends of the curve.
        terms = [term for term in equation.terms_of(position) if not term.blank]
        ends = np.array([min(term.low for term in terms), max(term.high for term in terms)])
        data = np.array([cells.min(), cells.max()])
        rounded = roundest(data - np.ptp(data) / 10, data + np.ptp(data) / 10)
        low, high = np.where(np.isfinite(ends), ends, rounded).tolist()
    values, counts = np.unique(cells, return_counts=True)
    are_codes = len(values) <= MOST_CODES and not np.any(values % 1)
    points = values if are_codes else np.linspace(low, high, 50)
    curve = equation.effect(position, points)
    travel = np.abs(np.diff(curve, axis=0)).sum()
    if travel <= (1 + 2 * _TURN) * np.abs(curve[-1] - curve[0]).sum():
        return [(high, low)]
    if are_codes:
        commonest = float(values[counts.argmax()])
        return [(code, commonest) for code in values.tolist() if code != commonest]
    return [(end, middle) for end in (low, high) if end != middle]

"""Curve terms: each numeric variable as a broken line with knots from the training rows."""

import numpy as np
import pandas as pd

from diagnostat.equation.equation import Equation
from diagnostat.tables.design.terms import Design, Term

_TAIL = 0.01  # beyond these centiles a curve is flat, so that one wild value has no leverage
LASSO_SHARE = 0.5  # of the penalty on curves; the ridge share steadies their overlapping pieces


def with_curves(
    design: Design, values: np.ndarray, n_knots: int = 3, weight: np.ndarray | None = None
) -> Design:
    """Replace each numeric term by the whole line, and its parts below and above each knot.

    A lasso can then draw a line, a threshold or a plateau with one term, and a U with two.
    Knots lie at the middles of `n_knots` equal shares of the rows. That puts the outer ones
    nearer than the quartiles to where a measurement's normal range ends.
    """
    # In a small table the 1st centile is the least value, which may be the wild one.
    tail = max(_TAIL, min(1.5 / (len(values) if weight is None else max(weight.sum(), 1.0)), 0.1))
    shares = np.array([tail, *np.linspace(0, 1, 2 * n_knots + 1)[1::2], 1 - tail])
    terms: list[Term] = []
    for term in design.terms:
        if term.is_indicator:
            terms.append(term)
            continue
        cells = values[:, term.variable]
        known = ~np.isnan(cells) if weight is None else ~np.isnan(cells) & (weight > 0)
        ranges = _ranges(cells[known], None if weight is None else weight[known], shares)
        terms += [Term(term.variable, None, low, high) for low, high in ranges] or [term]
    return design.with_terms(terms)


def _ranges(
    cells: np.ndarray, weight: np.ndarray | None, shares: np.ndarray
) -> list[tuple[float, float]]:
    if not cells.size:
        return []
    if weight is None:
        ordered, reached = np.sort(cells), np.arange(1.0, len(cells) + 1)
    else:
        order = np.argsort(cells)
        ordered, reached = cells[order], np.cumsum(weight[order])
    places = np.searchsorted(reached, shares * reached[-1] * (1 - 1e-12))
    low, *knots, high = ordered[places].tolist()
    if low == high:  # a rare value is all that the variable has to say, so it stays a line
        return []
    inside = sorted({knot for knot in knots if low < knot < high})
    return [(low, high), *((low, knot) for knot in inside), *((knot, high) for knot in inside)]


def curve_points(
    equation: Equation, position: int, span: tuple[float, float] | None = None
) -> pd.Series:
    """A variable's effect at each level, or at each corner and the ends of `span`.

    Effects are on the scale of the linear predictor, against the reference level or the median.
    A step has a point on each side of its cut.
    """
    design = equation.design
    variable, anchor = design.variables[position], design.typical[position]
    if variable.levels:
        points = np.arange(len(variable.levels), dtype=float)
    else:
        corners = [
            (term.low, term.high)
            if term.cut is None
            else (np.nextafter(term.cut, -np.inf), term.cut)
            for term in equation.terms_of(position)
        ]
        points = np.unique([anchor, *(span or ()), *np.ravel(corners)])
        points = points[np.isfinite(points)]
    effects = equation.effect(position, points) - equation.effect(position, np.array([anchor]))
    index = pd.Index(variable.levels or points, name=variable.name)
    return pd.Series(effects, index=index, name="effect")

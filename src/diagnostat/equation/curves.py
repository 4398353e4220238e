"""Curve terms: each numeric variable as a broken line with knots from the training rows."""

import math

import numpy as np
import pandas as pd

from diagnostat.equation.equation import Equation
from diagnostat.equation.knots import knots
from diagnostat.tables.design.terms import Design, Term

LASSO_SHARE = 0.5  # of the penalty on curves; the ridge share steadies their overlapping pieces


def with_curves(
    design: Design, values: np.ndarray, n_knots: int = 3, weight: np.ndarray | None = None
) -> Design:
    """Replace each numeric term by the whole line, and its parts below and above each knot.

    A lasso can then draw a line, a threshold or a plateau with one term, and a U with two.
    Knots lie at the middles of `n_knots` equal shares of the rows. That puts the outer ones
    nearer than the quartiles to where a measurement's normal range ends.
    """
    order = np.argsort(values.T, axis=1)
    ordered = np.take_along_axis(values.T, order, axis=1)
    weights = None if weight is None else weight[order]
    middles = np.linspace(0, 1, 2 * n_knots + 1)[1::2].tolist()
    found = knots(ordered, middles, rounded=False, weight=weights).tolist()
    terms: list[Term] = []
    for term in design.terms:
        at = [knot for knot in found[term.variable] if not math.isnan(knot)]
        # A rare value is all that its variable has to say, so that stays a line.
        if term.is_indicator or len(at) < 2:
            terms.append(term)
            continue
        low, *inside, high = at
        ranges = [(low, high), *((low, k) for k in inside), *((k, high) for k in inside)]
        terms += [Term(term.variable, None, *each) for each in ranges]
    return design.with_terms(terms)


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

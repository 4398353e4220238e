"""An equation as points to add up by hand."""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from diagnostat.equation.curves import curve_points
from diagnostat.equation.equation import Equation
from diagnostat.equation.interactions import has_nomogram, views
from diagnostat.equation.rounding import roundest
from diagnostat.errors import DataError
from diagnostat.families.outcome import Outcome
from diagnostat.tables.typing.variables import Variable

# Beyond the 95th centile, in steps of its distance from the 90th. Three steps reach about the 99th
# centile of a skewed marker. A curve that levels off within eight is drawn to its end.
_REACH, _REACH_TO_LEVEL = 3, 8


@dataclass(frozen=True)
class PointScale:
    """One variable's points."""

    variable: Variable
    points: pd.Series  # by level, or at each corner of the whole range; straight between corners
    typical: float  # the points of the median or the commonest level
    blank: float | None  # those of a missing value, if being blank is itself evidence
    span: tuple[float, float] = (0.0, 0.0)  # of a number: the part to draw, where patients are
    level_beyond: tuple[bool, bool] = (False, False)  # whether no value past each end differs
    is_whole: bool = False  # a grade or a count
    category: str | None = None  # of several diagnoses, the one that these points are for
    group: str = ""  # such as "sex = M", if other patients use another scale for this variable

    def named(self, name: str) -> str:
        return f"{name}, {self.group}" if self.group else name

    @property
    def drawn(self) -> pd.Series:
        if self.variable.levels:
            return self.points
        corners = self.points.index.to_numpy()
        values = np.unique(corners.clip(*self.span))
        return pd.Series(np.interp(values, corners, self.points), values)

    def in_points(self, zero: float, slope: float) -> "PointScale":
        points, typical = (self.points - zero) / slope, (self.typical - zero) / slope
        blank = None if self.blank is None else (self.blank - zero) / slope
        return replace(self, points=points, typical=typical, blank=blank)

    @property
    def extremes(self) -> tuple[float, float]:
        """The fewest and the most points on the drawn scale."""
        points = np.append(self.drawn, [] if self.blank is None else self.blank)
        return float(points.min()), float(points.max())


@dataclass(frozen=True)
class Nomogram:
    """`score = intercept + slope * total points`. As drawn, the widest variable spans 0 to 100.

    The score is the family's, such as the log odds. Survival and grades have an intercept for each
    horizon or cut. Several diagnoses have an intercept and a total each; the first has no scales.
    """

    scales: tuple[PointScale, ...]  # the widest variable first
    intercept: float | np.ndarray
    slope: float
    outcome: Outcome

    @property
    def points(self) -> dict[str, pd.Series | pd.DataFrame]:
        """By variable and any group. Several diagnoses have a column for each but the first."""
        found: dict[str, dict[str | None, pd.Series]] = {}
        for scale in self.scales:
            found.setdefault(scale.named(scale.variable.name), {})[scale.category] = scale.points
        return {
            name: each[None] if None in each else pd.DataFrame(each) for name, each in found.items()
        }

    @property
    def choices(self) -> list[list[PointScale]]:
        """A patient takes points from one scale of each. The first is the typical patient's."""
        by_variable = groupby(self.scales, lambda scale: (scale.category, scale.variable.name))
        return [list(scales) for _, scales in by_variable]

    @property
    def most_points(self) -> float:
        return sum(_extremes(scales)[1] for scales in self.choices)

    def total_points(self, scores: np.ndarray) -> np.ndarray:
        """The totals at which the first score has these values."""
        return (scores - np.ravel(self.intercept)[0]) / self.slope

    @property
    def starts(self) -> np.ndarray:
        """For several diagnoses: the points that each begins with, so that totals compare."""
        return (self.intercept - np.min(self.intercept)) / self.slope * np.ones(1)


def nomogram(
    equation: Equation, outcome: Outcome, ranges: np.ndarray, centiles: np.ndarray
) -> Nomogram:
    """`ranges` and `centiles` have a row for each variable, as a saved model holds them."""
    if not equation.used:
        raise DataError("The model has no predictors, so it has no nomogram.")
    if not has_nomogram(equation):
        raise DataError(
            "A nomogram cannot show this equation's interactions. That of the short equation can "
            "always be drawn."
        )
    intercept = np.array(equation.scores(equation.design.typical[None])[0])
    parts: dict[str | None, Equation] = {None: equation}
    if equation.coef.ndim > 1:
        parts = {
            label: Equation(equation.design, 0.0, equation.coef[:, k] - equation.coef[:, 0])
            for k, label in enumerate(outcome.classes[1:], 1)
        }
    found = [
        [
            replace(_effects(own, j, ranges[j], centiles[j]), category=category, group=group)
            for own, group, _ in views(part, j)
        ]
        for category, part in parts.items()
        for j in equation.used
    ]
    least, most = np.array(list(map(_extremes, found))).T
    slope = float((most - least).max() or 1.0) / 100
    order = np.argsort(-(most - least).reshape(len(parts), -1).max(axis=0), kind="stable")
    places = [start + j for start in range(0, len(found), len(order)) for j in order]
    ordered = [each.in_points(float(least[k]), slope) for k in places for each in found[k]]
    shifts = least.reshape(len(parts), -1).sum(axis=1)
    intercept = intercept + (shifts[0] if None in parts else np.append(0.0, shifts))
    return Nomogram(
        tuple(ordered), intercept if intercept.ndim else float(intercept), slope, outcome
    )


def _extremes(scales: list[PointScale]) -> tuple[float, float]:
    return min(each.extremes[0] for each in scales), max(each.extremes[1] for each in scales)


def _effects(
    equation: Equation, position: int, ends: np.ndarray, centiles: np.ndarray
) -> PointScale:
    """A scale that is still in the units of the score."""
    variable = equation.design.variables[position]
    points, design = curve_points(equation, position, tuple(ends)), equation.design
    cells = np.array([design.typical[position], design.fills[position], np.nan])
    anchor, typical, blank = equation.effect(position, cells).tolist()
    is_evidence = position in design.blank_terms
    scale = PointScale(variable, points, typical - anchor, blank - anchor if is_evidence else None)
    if variable.levels:
        return scale
    changing = [
        (term.low, term.high) if term.cut is None else (np.nextafter(term.cut, -np.inf), term.cut)
        for term in equation.terms_of(position)
        if not term.blank
    ]
    first = min((low for low, _ in changing), default=np.inf)
    last = max((high for _, high in changing), default=-np.inf)
    corners = scale.points.index.to_numpy()
    low = 0.0 - _upper_end(-centiles[::-1], -first, -corners[0])
    high = _upper_end(centiles, last, corners[-1])
    # A centile that falls between two patients' grades is not whole.
    is_whole = not (ends % 1).any() and np.count_nonzero(centiles % 1) <= 1
    if is_whole:
        low, high = max(np.floor(low), corners[0]), min(np.ceil(high), corners[-1])
    level_beyond = bool(first >= low), bool(last <= high)
    return replace(scale, span=(low, high), level_beyond=level_beyond, is_whole=bool(is_whole))


def _upper_end(centiles: np.ndarray, level_from: float, most: float) -> float:
    """Where a scale ends. It is level from `level_from` on, and no patient is above `most`."""
    *_, median, _, ninetieth, high = centiles
    step = high - ninetieth or high - median
    if not step or level_from <= high + _REACH_TO_LEVEL * step:
        return float(most)
    end = roundest(np.array([high + _REACH * step]), np.array([high + (_REACH + 1) * step]))
    return float(min(end[0], most))

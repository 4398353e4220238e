"""A points score as a card: items with positive whole points, and a risk for each total."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError
from diagnostat.families.family import Family, with_intercept
from diagnostat.messages import Note

Test = Literal[">=", "<", "=", "!=", "blank", "known"]
_BAND_ENDS = (1 / 3, 2 / 3)  # the shares of patients that the risk groups aim to end at


@dataclass(frozen=True)
class Item:
    variable: str
    test: Test
    value: float | str | None  # the cut or the level
    unit: str
    points: int
    if_blank: bool  # whether a blank cell earns the points

    @property
    def text(self) -> Note:
        if self.test == "blank":
            return Note("{name} not recorded", name=self.variable)
        if self.test == "known":
            return Note("{name} recorded", name=self.variable)
        value = self.value if isinstance(self.value, str) else f"{self.value:.10g} {self.unit}"
        sign = {">=": "≥", "!=": "≠"}.get(self.test, self.test)
        return Note("{text}", text=f"{self.variable} {sign} {value}".rstrip())


@dataclass(frozen=True, repr=False)
class ScoreCard:
    """A variable may have several items, and a patient earns the points of all that apply."""

    equation: Equation
    items: tuple[Item, ...]
    totals: np.ndarray  # every total that can occur, increasing
    scores: np.ndarray  # (n_totals, *shape); `family.response` turns them into risks

    @property
    def bands(self) -> list[tuple[int, int]]:
        """The least and the greatest total of each risk group. There are three if they can be."""
        starts = [int(self.totals[0]), *self.equation.bands, int(self.totals[-1]) + 1]
        return [(start, end - 1) for start, end in pairwise(starts)]

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each patient's points, from cells as `encode` gives them."""
        points = _points(self.equation)
        return np.rint(
            self.equation.design.matrix(values) @ points - points.clip(max=0).sum()
        ).astype(int)

    def band(self, values: np.ndarray) -> np.ndarray:
        """Each patient's risk group, from 0 for the lowest."""
        return np.searchsorted(self.equation.bands, self.total(values), side="right")

    def calls(self, family: Family, cutoffs: Mapping[str, float]) -> np.ndarray:
        """For each of `totals`: how many of the thresholds its risk reaches."""
        if "threshold" not in cutoffs:
            return np.zeros(len(self.totals), dtype=np.intp)
        return thresholds_reached(family.columns(self.scores)[""], cutoffs)

    def __repr__(self) -> str:
        return "\n".join(f"+{item.points}  {item.text}" for item in self.items)


def score_card(equation: Equation) -> ScoreCard:
    if equation.unit is None:
        raise DataError("This model is not a points score. Use the model named score.")
    design, points, items = equation.design, _points(equation), []
    for term, earned in zip(design.terms, points.tolist(), strict=True):
        variable, is_positive = design.variables[term.variable], earned > 0
        asked: tuple[Test, float | str | None]
        if term.blank:
            asked = ("blank" if is_positive else "known", None)
        elif term.level is None:
            asked = (">=" if is_positive else "<", term.cut)
        elif is_positive or len(variable.levels) > 2:
            asked = ("=" if is_positive else "!=", variable.levels[term.level])
        else:
            asked = ("=", variable.levels[1 - term.level])
        if_blank = (
            term.column(design.fills[[term.variable]], np.array([True])).item() == is_positive
        )
        items.append(Item(variable.name, asked[0], asked[1], variable.unit, abs(earned), if_blank))
    sums = np.zeros(1)
    for j in equation.used:
        cuts = [term.cut for term in equation.terms_of(j) if term.cut is not None]
        cells = np.array([np.nan, *(range(len(design.variables[j].levels)) or [-np.inf, *cuts])])
        places, columns = equation.columns(j, cells)
        sums = np.unique(np.add.outer(sums, columns @ points[places]))
    totals = np.rint(sums - points.clip(max=0).sum()).astype(int)
    scores = with_intercept(equation.intercept, equation.unit * sums)
    return ScoreCard(equation, tuple(items), totals, scores)


def thresholds_reached(risks: np.ndarray, cutoffs: Mapping[str, float | np.ndarray]) -> np.ndarray:
    return np.sum([risks >= cutoffs[key] for key in ("threshold", "rule_in") if key in cutoffs], 0)


def with_bands(
    equation: Equation, family: Family, cutoffs: Mapping[str, float], values: np.ndarray
) -> Equation:
    """A points score whose risk groups part at its thresholds. Any other equation is unchanged.

    With one threshold, the side that has more of these patients is halved.
    """
    if equation.unit is None or "threshold" not in cutoffs or not equation.n_terms:
        return equation
    card = score_card(equation)
    totals, starts = card.total(values), card.totals[1:][np.diff(card.calls(family, cutoffs)) > 0]
    if "rule_in" in cutoffs and len(starts):
        return replace(equation, bands=tuple(starts.tolist()))
    if not len(starts):
        return replace(equation, bands=band_starts(totals))
    positive = totals >= starts[0]
    larger, counts = np.unique(totals[positive == (positive.mean() > 0.5)], return_counts=True)
    middle = larger[1:][np.argsort(np.abs(np.cumsum(counts[:-1]) - counts.sum() / 2))[:1]]
    return replace(equation, bands=tuple(sorted([*starts.tolist(), *middle.tolist()])))


def band_starts(totals: np.ndarray) -> tuple[int, ...]:
    """The totals that split these patients most nearly into thirds."""
    values, counts = np.unique(totals, return_counts=True)
    if len(values) <= len(_BAND_ENDS) + 1:
        return tuple(values[1:].tolist())
    below = np.cumsum(counts[:-1]) / len(totals)
    misses = np.add.outer(*((below - end) ** 2 for end in _BAND_ENDS))
    misses[np.tril_indices(len(below))] = np.inf
    return tuple(int(values[k + 1]) for k in np.unravel_index(misses.argmin(), misses.shape))


def _points(equation: Equation) -> np.ndarray:
    return np.rint(equation.coef / (equation.unit or 1.0)).astype(int)

"""A nomogram: a ruler of points, a scale for each variable, and total points against risk."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len
from scipy.special import logit

from diagnostat.equation.nomogram import Nomogram
from diagnostat.text.labels import short
from diagnostat.text.language import Say
from diagnostat.text.numbers import quantity

_CHARACTER = 1.05  # the width of a tick label's character, in points of the ruler
_RISKS = (0.5, 0.1, 0.9, 0.01, 0.99, 0.3, 0.7, 0.05, 0.95, 0.2, 0.8, 0.001, 0.999, 0.4, 0.6)
Ticks = list[tuple[float, str]]  # the place and the label of each, the most needed first


def nomogram_size(nomogram: Nomogram, names: Sequence[str]) -> tuple[float, float]:
    scales = sum(len(list(_scales(nomogram.points[name]))) for name in names)
    return 8.0, 0.4 + 0.42 * (scales + 3)


def draw_nomogram(nomogram: Nomogram, names: Sequence[str], ax: Axes, say: Say) -> None:
    """The scales of these variables. A curve that turns has a scale for each direction."""
    rows: list[tuple[str, Ticks]] = [(say("Points"), [(k, str(k)) for k in range(0, 101, 10)])]
    rows += [(short(name, 26), ticks) for name in names for ticks in _scales(nomogram.points[name])]
    totals = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, nomogram.most_points)
    stretch = 100 / totals[-1]
    rows.append((say("Total points"), [(total * stretch, f"{total:g}") for total in totals]))
    places = (logit(_RISKS) - nomogram.intercept) / nomogram.slope * stretch
    risks = [(x, f"{risk:g}") for x, risk in zip(places, _RISKS, strict=True) if 0 <= x <= 100]
    rows.append((say("Risk"), risks))
    for row, (_, ticks) in enumerate(rows):
        _draw_scale(ax, row, ticks)
    ax.set_yticks(range(len(rows)), [label for label, _ in rows])
    ax.set(xlim=(-7, 106), ylim=(len(rows) - 0.4, -0.6), xticks=[])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def _scales(points: pd.Series) -> Iterator[Ticks]:
    if not pd.api.types.is_numeric_dtype(points.index):
        # No level may go unlabelled, so those that would collide move to a scale of their own.
        waiting = [(float(x), short(str(level), 16)) for level, x in points.items()]
        while waiting:
            above, below, waiting = _fit_labels(waiting)
            yield above + below
        return
    values, heights = points.index.to_numpy(), points.to_numpy()
    directions = np.sign(np.round(np.diff(heights), 9))
    turns = np.flatnonzero(np.diff(directions)) + 1
    runs = [(a, b) for a, b in pairwise([0, *turns, len(directions)]) if a < b and directions[a]]
    for number, (first, last) in enumerate(runs):
        low, high = values[first], values[last]
        # A flat stretch has one place on the scale, and is named at the end that it touches.
        before = "≤" if number == 0 and first > 0 else ""
        after = "≥" if number == len(runs) - 1 and last < len(directions) else ""
        inside = [x for x in MaxNLocator(8).tick_values(low, high) if low < x < high]
        labels = [before + quantity(low), after + quantity(high), *map(quantity, inside)]
        yield list(zip(np.interp([low, high, *inside], values, heights), labels, strict=True))


def _fit_labels(ticks: Ticks) -> tuple[Ticks, Ticks, Ticks]:
    """Those that fit above the line, those that fit below it, and the rest."""
    sides: tuple[Ticks, Ticks, Ticks] = ([], [], [])
    for tick in ticks:
        next((side for side in sides[:2] if _is_clear(tick, side)), sides[2]).append(tick)
    return sides


def _is_clear(tick: tuple[float, str], others: Ticks) -> bool:
    return all(
        abs(tick[0] - x) > _CHARACTER * (cell_len(tick[1]) + cell_len(label) + 2) / 2
        for x, label in others
    )


def _draw_scale(ax: Axes, row: int, ticks: Ticks) -> None:
    if not ticks:
        return
    places = [x for x, _ in ticks]
    ax.hlines(row, min(places), max(places), color="black", lw=0.8)
    above, below, _ = _fit_labels(ticks)
    for side, sign in ((above, -1), (below, 1)):
        ax.vlines([x for x, _ in side], row, row + 0.1 * sign, color="black", lw=0.7)
        for x, label in side:
            ax.text(x, row + 0.26 * sign, label, ha="center", va="center", size=7)

"""Forest plots: an estimate and its interval on each row, with the figures beside them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import offset_copy
from rich.cells import cell_len

from diagnostat.report.figures.canvas import FULL_WIDTH, GREY, LINE_SPACING
from diagnostat.report.figures.palette import ink
from diagnostat.text.labels import wrapped
from diagnostat.text.numbers import quantity

MOST_ROWS = 30  # that fit a page
_WIDEST_RATIO = 1e3  # intervals past this end in an arrow, so that the others stay legible
_NAME_WIDTH, _TYPE, _ROW = 38, 8, 0.24  # characters, points and inches
_UNKNOWN = (np.nan, np.nan, np.nan)


class IntervalRow(NamedTuple):
    name: str
    values: tuple[float, float, float] = _UNKNOWN  # the estimate and its limits
    cells: Sequence[str] = ()  # printed on the right, such as the interval and a P value
    detail: str = ""  # follows the name, and is never lost to a long one: "per 10 years"
    other: tuple[float, float, float] = _UNKNOWN  # of a second series, such as the univariable


def intervals_size(rows: Sequence[IntervalRow]) -> tuple[float, float]:
    """Inches that suit `draw_intervals`."""
    return FULL_WIDTH, 0.85 + _ROW * max(_heights(_labels(rows)).sum(), 2)


def draw_intervals(
    rows: Sequence[IntervalRow],
    ax: Axes,
    axis_label: str,
    *,
    ratios: bool = False,
    reference: float | None = None,
    headings: Sequence[str] = (),
    series: tuple[str, str] | None = None,
) -> None:
    """Ratios get a log scale. The dashed `reference` line is by default at no effect.

    `headings` go above the `cells`. With a second series, `series` names both.
    """
    heights, paired = _heights(labels := _labels(rows)), series is not None
    places = np.cumsum(heights) - heights / 2
    both = [np.array([row[k] for row in rows], float).reshape(-1, 3) for k in (1, 4)[: 1 + paired]]
    reference = float(ratios) if reference is None else reference
    limits = _scale_axis(ax, np.append(both, reference), ratios)
    ax.axvline(reference, color=GREY, lw=0.8, ls="--", zorder=0)
    for values, label, colour, marker, shift in zip(
        both, series or [""], (ink(), GREY), "so", (-0.15, 0.2), strict=False
    ):
        _draw_series(ax, values, places + shift * paired, limits, colour, marker, label)
    if paired:
        ax.legend(
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=2,
            borderaxespad=0,
            columnspacing=0.8,
            handletextpad=0,
        )
    ax.set(ylim=(max(heights.sum(), 1) + 0.1, -0.1), yticks=[], xlabel=wrapped([axis_label], 56)[0])
    ax.spines["left"].set_visible(False)
    _draw_column(ax, 0, -6, places, labels, "right")
    offset = 8.0
    for k in range(max((len(row.cells) for row in rows), default=0)):
        texts = [
            *headings[k : k + 1],
            *(row.cells[k] if k < len(row.cells) else "" for row in rows),
        ]
        _draw_column(ax, 1, offset, np.append(-0.5, places)[-len(texts) :], texts, "left")
        offset += 0.54 * _TYPE * max(map(cell_len, texts)) + 8


def _heights(labels: Sequence[str]) -> np.ndarray:
    """In rows of one line."""
    return np.array([1 + 0.62 * label.count("\n") for label in labels])


def _labels(rows: Sequence[IntervalRow]) -> list[str]:
    names = wrapped((row.name for row in rows), _NAME_WIDTH, 2 if len(rows) <= 20 else 1)
    details = wrapped((row.detail for row in rows), _NAME_WIDTH)
    labels = []
    for name, detail in zip(names, details, strict=True):
        fits = cell_len(name.rpartition("\n")[2] + detail) <= _NAME_WIDTH
        labels.append((", " if fits else ",\n").join(filter(None, (name, detail))))
    return labels


def _draw_column(
    ax: Axes, side: int, points: float, places: np.ndarray, texts: Sequence[str], align: str
) -> None:
    root = ax.get_figure(root=True)
    beside = offset_copy(ax.get_yaxis_transform(), root, points, 0, "points")
    for place, text in zip(places, texts, strict=True):
        if text:
            ax.text(
                side,
                place,
                text,
                transform=beside,
                ha=align,
                va="center",
                size=_TYPE,
                linespacing=LINE_SPACING,
            )


def _scale_axis(ax: Axes, values: np.ndarray, ratios: bool) -> tuple[float, float]:
    """Fit the axis to the values; return the range that can be drawn."""
    if ratios:
        values = np.log(np.clip(values, 1 / _WIDEST_RATIO, _WIDEST_RATIO))
    values = values[np.isfinite(values)]
    margin = 0.05 * np.ptp(values) or 0.5
    ends = np.array([values.min() - margin, values.max() + margin])
    left, right = np.exp(ends) if ratios else ends
    if ratios:
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
    span = right / left if ratios else 1
    steps = (1, 2, 5) if span < 200 else (1,)
    ax.xaxis.set_major_locator(
        MaxNLocator(5, steps=[1, 2, 5, 10]) if span < 6 else LogLocator(subs=steps, numticks=7)
    )
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: quantity(round(value, 12))))
    ax.set_xlim(left, right)
    return (1 / _WIDEST_RATIO, _WIDEST_RATIO) if ratios else (left + margin / 2, right - margin / 2)


def _draw_series(
    ax: Axes,
    values: np.ndarray,
    places: np.ndarray,
    limits: tuple[float, float],
    colour: str,
    marker: str,
    label: str,
) -> None:
    estimate, lower, upper = np.clip(values, *limits).T
    ax.hlines(places, lower, upper, color=colour, lw=1.2)
    inside = estimate == values[:, 0]
    ax.plot(estimate[inside], places[inside], marker, color=colour, ms=4, label=label)
    for limit, arrow, beyond in zip(
        limits, "<>", (values < limits[0], values > limits[1]), strict=True
    ):
        if (cut := places[beyond.any(axis=1)]).size:
            ax.plot(np.full(len(cut), limit), cut, arrow, color=colour, ms=4)

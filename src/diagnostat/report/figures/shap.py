"""SHAP's summary and dependence plots, from dots that each pool several patients."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from diagnostat.report.figures.canvas import FULL_WIDTH, GREY, add_legend, panels
from diagnostat.report.figures.palette import fill, ink, low_to_high
from diagnostat.study.analyses.shap_summary import ShapDots
from diagnostat.text.labels import shortened, wrapped
from diagnostat.text.language import Say
from diagnostat.text.numbers import decimals_for, fixed

_ACROSS, _SLOTS, _HALF_ROW = 3, 50, 0.36


def summary_size(count: int) -> tuple[float, float]:
    return FULL_WIDTH, 1.3 + 0.3 * count


def draw_summary(
    names: Sequence[str],
    sizes: Sequence[float],
    dots: Sequence[ShapDots],
    scale: str,
    ax: Axes,
    say: Say,
) -> None:
    """Each variable's mean absolute value on the left, and its swarm on the right."""
    bars, swarm = panels(ax, 2, 2, sharey=True)
    rows, shading = range(len(names)), low_to_high()
    bars.barh(rows, sizes, height=0.6, color=fill(0))
    for row, size in enumerate(sizes):
        text = fixed(size, decimals_for(*sizes))
        bars.annotate(text, (size, row), xytext=(3, 0), textcoords="offset points", va="center")
    bars.set_yticks(rows, shortened(names))
    bars.set(xlim=(0, 1.25 * max(sizes)), ylim=(len(names) - 0.4, -0.6))
    bars.set_xlabel(say("Mean absolute SHAP value"))
    x, shades = (
        np.concatenate(each) for each in zip(*((d.shap, d.shades) for d in dots), strict=True)
    )
    slot = np.ptp(x) / _SLOTS if x.size else 0.0
    y = np.concatenate([row + _swarmed(each.shap, slot) for row, each in enumerate(dots)])
    blank = np.isnan(shades)
    swarm.axvline(0, color=GREY, lw=0.8, ls=":")
    swarm.scatter(x[~blank], y[~blank], s=9, color=shading(shades[~blank]), lw=0)
    keys = {
        say("Low value"): Line2D([], [], ls="none", marker="o", ms=4, color=shading(0.0)),
        say("High value"): Line2D([], [], ls="none", marker="o", ms=4, color=shading(1.0)),
    }
    if blank.any():
        (keys[say("Missing")],) = swarm.plot(x[blank], y[blank], "x", color=GREY, ms=3, mew=0.7)
    place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 3, "borderaxespad": 0}
    add_legend(swarm, [*keys.values()], [*keys], handlelength=0.8, columnspacing=1.2, **place)
    swarm.set_xlabel(wrapped([scale], 36)[0])
    swarm.tick_params(axis="y", left=False)
    swarm.spines["left"].set_visible(False)
    for panel in (bars, swarm):
        panel.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])


def draw_by_class(
    names: Sequence[str], sizes: Mapping[str, np.ndarray], outcome: str, ax: Axes, say: Say
) -> None:
    """Each variable's mean absolute values, stacked by class."""
    rows, ends = range(len(names)), np.cumsum([np.zeros(len(names)), *sizes.values()], axis=0)
    bars = [
        ax.barh(rows, each, left=ends[k], height=0.6, color=fill(k), ec="white", lw=0.5)[0]
        for k, each in enumerate(sizes.values())
    ]
    ax.set_yticks(rows, shortened(names))
    ax.set(ylim=(len(names) - 0.4, -0.6), xlabel=say("Mean absolute SHAP value"))
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    add_legend(ax, bars, wrapped(sizes, 24), title=wrapped([outcome], 24)[0], **place)


def _swarmed(places: np.ndarray, slot: float) -> np.ndarray:
    """Offsets that set dots in one slot side by side, alternately above and below."""
    slots, turns = np.round(places / (slot or 1.0)), np.zeros(len(places))
    for each in np.unique(slots):
        count = np.arange(np.sum(slots == each))
        turns[slots == each] = (count + 1) // 2 * (-1) ** count
    return turns * _HALF_ROW / np.abs(turns).max(initial=4)


def dependence_size(count: int) -> tuple[float, float]:
    return min(FULL_WIDTH, 0.8 + 2.6 * count), 0.3 + 2.0 * -(-count // _ACROSS)


def draw_dependence(
    names: Sequence[str],
    levels: Sequence[Sequence[str]],
    dots: Sequence[ShapDots],
    scale: str,
    ax: Axes,
) -> None:
    axes = panels(ax, len(names), min(len(names), _ACROSS), sharey=True)
    for k, (panel, name, labels, each) in enumerate(
        zip(axes, wrapped(names, 28), levels, dots, strict=True)
    ):
        known = ~np.isnan(each.values)
        x, y = each.values[known], each.shap[known]
        panel.locator_params(nbins=4, steps=[1, 2, 5, 10])
        if labels:
            codes, places = np.unique(x, return_inverse=True)
            x = places.astype(float)
            for place in range(len(codes)):
                x[places == place] += _swarmed(y[places == place], np.ptp(y) / _SLOTS)
            shown = [labels[int(code)] for code in codes]
            if len(shown) <= 4:
                panel.set_xticks(range(len(shown)), wrapped(shown, 28 // max(len(shown), 1)))
            else:
                panel.set_xticks(range(len(shown)), shortened(shown, 12), rotation=90, fontsize=7)
            panel.set_xlim(-0.6, len(shown) - 0.4)
        panel.axhline(0, color=GREY, lw=0.8, ls=":")
        panel.plot(x, y, "o", color=ink(), ms=3, mew=0, alpha=0.8)
        panel.set(xlabel=name, ylabel=wrapped([scale], 28)[0] * (k % _ACROSS == 0))

"""A regression's splines, each with its tests, its reference and its variable's distribution."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from diagnostat.regression.curves import SplineCurve
from diagnostat.regression.result import Regression
from diagnostat.report.figures.canvas import GREY, panels
from diagnostat.report.figures.palette import ink, line
from diagnostat.text.labels import short, wrapped
from diagnostat.text.language import Say
from diagnostat.text.numbers import p_statement, quantity
from diagnostat.wording.regression.cells import effect_heading
from diagnostat.wording.regression.summary import by_class

MOST_CURVES = 6
_WIDEST_LOG_RATIO = np.log(1000)
_TALLEST_BAR = 0.2  # of the panel's height


def draw_splines(result: Regression, curves: Sequence[SplineCurve], ax: Axes, say: Say) -> None:
    ratios = result.facts.effect.is_ratio
    for curve, panel in zip(curves, panels(ax, len(curves), min(len(curves), 2)), strict=True):
        for k, (label, points) in enumerate(by_class(result, curve.points, say)):
            found = points[["coef", "lower", "upper"]].to_numpy().T
            if ratios:
                found = np.exp(np.clip(found, -_WIDEST_LOG_RATIO, _WIDEST_LOG_RATIO))
            panel.plot(points["value"], found[0], **line(k), label=short(label))
            panel.fill_between(points["value"], *found[1:], color=ink(k), alpha=0.15, lw=0)
        panel.axhline(float(ratios), color=GREY, lw=0.8, ls="--", zorder=0)
        panel.plot(curve.reference, float(ratios), "o", color=ink(), ms=4)
        across = say(
            "{name} (reference {value})",
            name=wrapped([curve.variable], 44)[0],
            value=quantity(curve.reference),
        )
        panel.set(xlabel=across, ylabel=effect_heading(result, say))
        tests = {"overall": p_statement(curve.overall.p), "bend": p_statement(curve.nonlinearity.p)}
        panel.set_title(say("Overall {overall}; non-linear {bend}", **tests))
        if ratios:
            panel.set_yscale("log")
            _tick_plainly(panel.yaxis, *panel.get_ylim())
        if curve.is_log:
            panel.set_xscale("log")
            _tick_plainly(panel.xaxis, *panel.get_xlim())
        _draw_distribution(curve, panel)
        if result.facts.has_effects_by_class:
            panel.legend()


def _draw_distribution(curve: SplineCurve, ax: Axes) -> None:
    heights = _TALLEST_BAR * curve.shares / curve.shares.max()
    ax.set_ylim(ax.get_ylim())  # the bars stand on the axis, and must not move it
    along = ax.get_xaxis_transform()
    ax.stairs(
        heights, curve.edges, fill=True, color=GREY, alpha=0.3, lw=0, zorder=0, transform=along
    )


def _tick_plainly(axis: Axis, low: float, high: float) -> None:
    """On a log scale."""
    steps = (1, 1.5, 2, 3, 5, 7) if high < 12 * low else (1, 2, 5) if high < 1000 * low else (1,)
    ticks = np.outer(10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high)), steps).ravel()
    if high < 3 * low:  # too narrow to hold several of those
        ticks = np.asarray(MaxNLocator(5).tick_values(low, high))
    axis.set_ticks(ticks[(low <= ticks) & (ticks <= high)])
    axis.set_major_formatter(FuncFormatter(lambda value, _: quantity(round(value, 12))))
    axis.set_minor_formatter(NullFormatter())

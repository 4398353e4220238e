"""A regression's figures: its forest plot, its splines and its residuals."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from diagnostat.regression.result import Regression
from diagnostat.report.figures.canvas import GREY, panels
from diagnostat.report.figures.intervals import MOST_ROWS, IntervalRow, draw_intervals
from diagnostat.report.figures.palette import ink, line
from diagnostat.text.labels import short, wrapped
from diagnostat.text.language import Say
from diagnostat.text.numbers import p_statement, quantity
from diagnostat.validation.numeric import Residuals
from diagnostat.wording.regression.summary import (
    by_class,
    effect_cell,
    effect_heading,
    effect_label,
    effect_limits,
    p_cell,
)

MOST_CURVES = 6
_WIDEST_LOG_RATIO = np.log(1000)


def forest_rows(result: Regression, say: Say) -> list[IntervalRow]:
    """The effects that fit a page, the first ones first."""
    rows = []
    for label, part in by_class(result, result.slopes.dropna(subset="coef"), say):
        for _, row in part.head(MOST_ROWS).iterrows():
            name = effect_label(result, label, row, say)
            cells = [effect_cell(result, row, say), p_cell(row["p"])]
            detail = say.note(row["comparison"])
            rows.append(
                IntervalRow(
                    name,
                    effect_limits(result, row),
                    cells,
                    detail,
                    effect_limits(result, row, "univariable_"),
                )
            )
    return rows[:MOST_ROWS]


def draw_regression(result: Regression, ax: Axes, lang: str = "en") -> None:
    """The multivariable effects, with the univariable ones beside them if there are any."""
    say = Say(lang)
    draw_intervals(
        forest_rows(result, say),
        ax,
        _axis_label(result, say),
        ratios=result.facts.effect.is_ratio,
        headings=[effect_heading(result, say), "P"],
        series=(say("Multivariable"), say("Univariable"))
        if "univariable_p" in result.table
        else None,
    )


def draw_splines(result: Regression, ax: Axes, say: Say) -> None:
    curves, ratios = list(result.curves.values())[:MOST_CURVES], result.facts.effect.is_ratio
    for curve, panel in zip(curves, panels(ax, len(curves), min(len(curves), 2)), strict=True):
        for k, (label, points) in enumerate(by_class(result, curve.points, say)):
            found = points[["coef", "lower", "upper"]].to_numpy().T
            if ratios:
                found = np.exp(np.clip(found, -_WIDEST_LOG_RATIO, _WIDEST_LOG_RATIO))
            panel.plot(points["value"], found[0], **line(k), label=short(label))
            panel.fill_between(points["value"], *found[1:], color=ink(k), alpha=0.15, lw=0)
        panel.axhline(float(ratios), color=GREY, lw=0.8, ls="--", zorder=0)
        panel.set(xlabel=wrapped([curve.variable], 44)[0], ylabel=effect_heading(result, say))
        panel.set_title(say("Non-linearity: {p}", p=p_statement(curve.nonlinearity.p)))
        if ratios:
            _log_axis(panel)
        if result.facts.has_effects_by_class:
            panel.legend()


def _log_axis(ax: Axes) -> None:
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    steps = (1, 1.5, 2, 3, 5, 7) if high < 12 * low else (1, 2, 5) if high < 500 * low else (1,)
    ticks = np.outer(10.0 ** np.arange(-3, 4), steps).ravel()
    ax.set_yticks(ticks[(low <= ticks) & (ticks <= high)])
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: quantity(value)))
    ax.yaxis.set_minor_formatter(NullFormatter())


def draw_residuals(residuals: Residuals, ax: Axes, say: Say) -> None:
    left, right = panels(ax, 2, 2)
    groups, centiles = residuals.by_prediction, residuals.normal_quantiles
    assert groups.lower is not None and groups.upper is not None
    left.axhline(0, color=GREY, lw=0.8, ls="--")
    left.vlines(groups.x, groups.lower, groups.upper, color=ink(), lw=1)
    left.plot(groups.x, groups.y, "s", color=ink(), ms=4)
    left.set(xlabel=say("Fitted value"), ylabel=say("Residual"))
    right.axline((0, 0), slope=1, color=GREY, lw=0.8, ls="--")
    right.plot(centiles.x, centiles.y, color=ink())
    right.set(xlabel=say("Normal quantile"), ylabel=say("Standardised residual"))


def _axis_label(result: Regression, say: Say) -> str:
    if result.facts.effect.is_ratio:
        return say.note(result.facts.effect.title)
    return say("Difference in mean {name}", name=short(result.outcome.name))

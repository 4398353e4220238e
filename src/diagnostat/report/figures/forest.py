"""A regression's figures: its forest plot and its residuals."""

from matplotlib.axes import Axes

from diagnostat.regression.result import Regression
from diagnostat.report.figures.canvas import GREY, panels
from diagnostat.report.figures.intervals import MOST_ROWS, IntervalRow, draw_intervals
from diagnostat.report.figures.palette import ink
from diagnostat.text.labels import short
from diagnostat.text.language import Say
from diagnostat.validation.numeric import Residuals
from diagnostat.wording.regression.cells import effect_heading, p_cell
from diagnostat.wording.regression.summary import (
    by_class,
    effect_cell,
    effect_label,
    effect_limits,
)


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

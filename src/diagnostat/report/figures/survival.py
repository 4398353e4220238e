"""Kaplan-Meier curves, with the numbers at risk beneath them."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from diagnostat.report.figures.palette import ink, line
from diagnostat.text.labels import short
from diagnostat.text.language import Say
from diagnostat.text.numbers import count, p_statement, quantity
from diagnostat.validation.curves import Curve
from diagnostat.validation.survival import RiskGroups

SIZE = (5.4, 4.3)
RISING = (0, 2, 1)  # in the palette, so that the highest risk is red
_FIRST_ROW, _ROW = 42, 12  # points below the axis


def draw_survival(
    found: RiskGroups,
    names: Sequence[str],
    time: str,
    rate: str,
    p: float,
    ax: Axes,
    say: Say,
    series: Sequence[int],
) -> None:
    """`time` and `rate` name the axes. `series` gives each group's place in the palette."""
    for group, name, k in zip(found.groups, names, series, strict=True):
        draw_steps(group.survival, name, k, ax)
    draw_at_risk(found, names, series, time, ax, say)
    ax.legend(loc="best", title=say("Log-rank {p}", p=p_statement(p)) if p >= 0 else None)
    ax.set(ylim=(0, 1.02), ylabel=short(rate, 44))


def draw_steps(curve: Curve, name: str, k: int, ax: Axes) -> None:
    ax.step(curve.x, curve.y, where="post", **line(k), label=name)
    if curve.lower is not None and curve.upper is not None:
        band = curve.x, curve.lower, curve.upper
        ax.fill_between(*band, step="post", color=ink(k), alpha=0.13, lw=0)


def draw_at_risk(
    found: RiskGroups, names: Sequence[str], series: Sequence[int], time: str, ax: Axes, say: Say
) -> None:
    """The axis of time, and beneath it a row for each group."""

    def below(row: int, x: float, text: str, **style: str) -> None:
        points = -14 * (style.get("ha") == "right"), -_FIRST_ROW - _ROW * row
        place = offset_copy(ax.get_xaxis_transform(), ax.get_figure(root=True), *points, "points")
        ax.text(x, 0, text, {"ha": "center", "size": 8, **style}, transform=place)

    below(0, 0, say("Number at risk"), ha="right")
    for row, (group, name, k) in enumerate(zip(found.groups, names, series, strict=False), 1):
        below(row, 0, name, ha="right", color=ink(k))
        for tick, at_risk in zip(found.ticks, group.at_risk, strict=True):
            below(row, tick, count(at_risk))
    ax.set_xticks(found.ticks, map(quantity, found.ticks))
    ax.set(xlim=(0, found.ticks[-1]), xlabel=short(time, 60))

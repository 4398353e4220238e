"""Kaplan-Meier curves, with the numbers at risk beneath them."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from diagnostat.report.figures.palette import ink, line
from diagnostat.text.labels import short
from diagnostat.text.language import Say
from diagnostat.text.numbers import count, quantity
from diagnostat.validation.survival import RiskGroups

SIZE = (5.4, 4.3)
_RISING = (0, 2, 1)  # in the palette, so that the highest risk is red
_FIRST_ROW, _ROW = 42, 12  # points below the axis


def draw_survival(found: RiskGroups, names: Sequence[str], time: str, ax: Axes, say: Say) -> None:
    """`names` are the groups', from the lowest risk."""

    def below(row: int, x: float, text: str, **style: str) -> None:
        points = -14 * (style.get("ha") == "right"), -_FIRST_ROW - _ROW * row
        place = offset_copy(ax.get_xaxis_transform(), ax.get_figure(root=True), *points, "points")
        ax.text(x, 0, text, {"ha": "center", "size": 8, **style}, transform=place)

    below(0, 0, say("Number at risk"), ha="right")
    for row, (group, name, k) in enumerate(zip(found.groups, names, _RISING, strict=False), 1):
        curve, colour = group.survival, ink(k)
        ax.step(curve.x, curve.y, where="post", **line(k), label=name)
        if curve.lower is not None and curve.upper is not None:
            ax.fill_between(
                curve.x, curve.lower, curve.upper, step="post", color=colour, alpha=0.13, lw=0
            )
        below(row, 0, name, ha="right", color=colour)
        for tick, at_risk in zip(found.ticks, group.at_risk, strict=True):
            below(row, tick, count(at_risk))
    ax.legend(loc="best")
    ax.set_xticks(found.ticks, map(quantity, found.ticks))
    ax.set(
        xlim=(0, found.ticks[-1]),
        ylim=(0, 1.02),
        xlabel=short(time, 60),
        ylabel=say("Free of the event"),
    )

"""Cumulative incidence curves, which rise from 0 and stop short of 1 where events compete."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from diagnostat.report.figures.survival import draw_at_risk, draw_steps
from diagnostat.text.language import Say
from diagnostat.validation.survival import RiskGroups


def draw_incidence(
    found: RiskGroups,
    names: Sequence[str],
    time: str,
    ax: Axes,
    say: Say,
    series: Sequence[int],
    title: str = "",
) -> None:
    """`series` gives each group's place in the palette, and `title` heads the legend."""
    for group, name, k in zip(found.groups, names, series, strict=False):
        draw_steps(group.incidence, name, k, ax)
    draw_at_risk(found, names, series, time, ax, say)
    _label(ax, found, say)
    ax.legend(loc="upper left", title=title or None, alignment="left")


def draw_causes(event: RiskGroups, rival: RiskGroups, time: str, ax: Axes, say: Say) -> None:
    """Both kinds of event, in one group of patients."""
    draw_steps(event.groups[0].incidence, say("Event"), 0, ax)
    draw_steps(rival.groups[0].incidence, say("Competing event"), 1, ax)
    draw_at_risk(event, [""], [0], time, ax, say)
    _label(ax, event, say, rival)
    ax.legend(loc="upper left")


def _label(ax: Axes, found: RiskGroups, say: Say, *others: RiskGroups) -> None:
    highest = max(np.nanmax(g.incidence.y) for each in (found, *others) for g in each.groups)
    ax.set(ylim=(0, np.clip(1.35 * highest, 0.01, 1.02)), ylabel=say("Cumulative incidence"))
    ax.yaxis.set_major_formatter(PercentFormatter(1, None))

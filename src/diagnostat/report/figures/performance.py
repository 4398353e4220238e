"""ROC, precision-recall, calibration and decision curves. The first one given is emphasised."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from diagnostat.families.outcome import LogScale
from diagnostat.report.figures.canvas import FULL_WIDTH, GREY, add_legend
from diagnostat.report.figures.log_ticks import log_ticks
from diagnostat.report.figures.palette import ink, line
from diagnostat.text.labels import wrapped
from diagnostat.text.language import Say
from diagnostat.text.numbers import quantity
from diagnostat.validation.curves import Curve

SQUARE = (4.0, 3.9)
_MOST_INSIDE = 4  # curves whose legend fits among them
MOST_BANDS = 3  # more would hide each other


def draw_roc(
    curves: Mapping[str, Curve],
    ax: Axes,
    say: Say,
    aucs: Sequence[str] | None = None,
    dots: Sequence[Curve] = (),
) -> None:
    """`aucs` are printed after the curves' names, and `dots` are drawn in their colours."""
    for k, each in enumerate(dots):
        ax.plot(each.x, each.y, "o", color=ink(k), ms=5.5, mec="white", mew=0.8, zorder=6)
    ax.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls=":")
    names = wrapped(curves, 34)
    if aucs is not None:
        gap = "\n" if len(names) <= _MOST_INSIDE or _has_room_beside(ax) else ", "
        names = [
            name + gap + say("AUC {auc}", auc=auc) for name, auc in zip(names, aucs, strict=True)
        ]
    place = _legend_place(ax, len(curves), "lower right")
    shown = add_legend(ax, draw_lines(curves, ax), names, frameon=True, **place)
    shown.get_frame().set(linewidth=0, alpha=0.85)
    _square(ax, say("1 − specificity"), say("Sensitivity"))


def draw_precision_recall(curves: Mapping[str, Curve], ax: Axes, say: Say) -> None:
    add_legend(ax, draw_lines(curves, ax), wrapped(curves, 34), loc="best")
    _square(ax, say("Recall"), say("Precision"))


def _logged(curve: Curve, log: LogScale) -> Curve:
    assert curve.lower is not None and curve.upper is not None
    return Curve(*np.log(np.array([curve.x, curve.y, curve.lower, curve.upper]) + log.shift))


def _label_in_own_units(ax: Axes, log: LogScale) -> None:
    low, high = ax.get_xlim()
    values = log_ticks(max(np.exp(low) - log.shift, 0), np.exp(high) - log.shift, log.shift, 8)
    shown = [(at, x) for x in values if low <= (at := np.log(x + log.shift)) <= high]
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks([at for at, _ in shown], [quantity(x, 6) for _, x in shown])


def draw_calibration(
    smooth: Mapping[str, Curve],
    groups: Curve | None,
    ax: Axes,
    say: Say,
    risks: bool = True,
    log: LogScale | None = None,
) -> None:
    """Without `risks`, the axes are in the outcome's own unit. With `log`, so are their labels."""
    if log:
        smooth = {name: _logged(each, log) for name, each in smooth.items()}
        groups = groups and _logged(groups, log)
    for k, curve in enumerate(smooth.values()):
        if curve.lower is not None and curve.upper is not None and len(smooth) <= MOST_BANDS:
            ax.fill_between(curve.x, curve.lower, curve.upper, color=ink(k), alpha=0.13, lw=0)
    handles, names = draw_lines(smooth, ax), wrapped(smooth, 30)
    if groups is not None:
        handles += ax.plot(groups.x, groups.y, "o", color="black", ms=3.5, zorder=6)
        names.append(say("Groups of patients"))
        if groups.lower is not None and groups.upper is not None:
            ax.vlines(groups.x, groups.lower, groups.upper, color="black", lw=0.8)
    handles.append(ax.axline((0, 0), slope=1, color=GREY, lw=0.8, ls=":"))
    add_legend(ax, handles, [*names, say("Ideal")], **_legend_place(ax, len(smooth), "upper left"))
    drawn = [*smooth.values(), *([groups] if groups else [])]
    values = np.concatenate([[], *(np.append(each.x, each.y) for each in drawn)])
    if risks:  # a rare outcome's would huddle in one corner of the unit square
        top = 1.15 * values.max(initial=0) or 1.0
        _square(ax, say("Predicted risk"), say("Observed proportion"), 0, top if top < 0.6 else 1)
    else:
        if groups is not None and groups.lower is not None and groups.upper is not None:
            values = np.concatenate([values, groups.lower, groups.upper])
        margin = 0.05 * np.ptp(values) or 1.0
        _square(
            ax,
            say("Predicted value"),
            say("Observed geometric mean") if log else say("Observed mean"),
            values.min() - margin,
            values.max() + margin,
        )
        if log:
            _label_in_own_units(ax, log)


def draw_decision_curve(
    curves: Mapping[str, Curve], treat_all: Curve, ax: Axes, say: Say, legend: bool = True
) -> None:
    (everyone,) = ax.plot(treat_all.x, treat_all.y, color=GREY, lw=1)
    handles = [*draw_lines(curves, ax), everyone, ax.axhline(0, color="black", lw=0.8)]
    names = [*wrapped(curves, 30), say("Treat all"), say("Treat none")]
    top = max(treat_all.y.max(), *(curve.y.max() for curve in curves.values()), 1e-6)
    for handle, name in zip(handles, names, strict=True):
        handle.set_label(name)
    if legend:  # under the curves, if they stay high
        high = min(curve.y[len(curve.y) * 3 // 4] for curve in curves.values()) > 0.75 * top
        inside = (0.45, 0.14) if high else "upper right"
        add_legend(ax, handles, names, **_legend_place(ax, len(curves), inside))
    useful = [
        each.x[each.y > 0.01 * top].max(initial=each.x[9]) for each in (treat_all, *curves.values())
    ]
    ax.set(xlim=(0, min(1.15 * max(useful), 1.0)), ylim=(-0.15 * top, 1.35 * top))
    ax.set(xlabel=say("Threshold risk"), ylabel=say("Net benefit"))
    ax.locator_params(nbins=6, steps=[1, 2, 5, 10])


def fitting_size(curves: int, size: tuple[float, float] = SQUARE) -> tuple[float, float]:
    """Many curves would run through their legend, so it gets room beside them."""
    return size if curves <= _MOST_INSIDE else (FULL_WIDTH, size[1])


def _has_room_beside(ax: Axes) -> bool:
    return len(ax.figure.axes) == 1 and ax.figure.bbox.width / ax.figure.dpi >= FULL_WIDTH - 0.5


def _legend_place(ax: Axes, curves: int, inside: object) -> dict[str, Any]:
    if curves > _MOST_INSIDE and _has_room_beside(ax):
        ax.set_anchor("W")
        return {"loc": "center left", "bbox_to_anchor": (1.02, 0.5)}
    return {"loc": inside}


def draw_lines(curves: Mapping[str, Curve], ax: Axes) -> list[Line2D]:
    return [
        ax.plot(curve.x, curve.y, **line(k), lw=1.2 if k else 1.8, zorder=5 - k / 100)[0]
        for k, curve in enumerate(curves.values())
    ]


def _square(ax: Axes, x_label: str, y_label: str, low: float = 0, high: float = 1) -> None:
    limits = (low - 0.01 * (high - low), high + 0.01 * (high - low))
    ax.set(xlim=limits, ylim=limits, xlabel=x_label, ylabel=y_label, aspect="equal")
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(*limits)
    ticks = [tick for tick in ticks if limits[0] <= tick <= limits[1]]
    ax.set(xticks=ticks, yticks=ticks)

"""Forest plots: an effect per row, with or without its interval."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from diagnostat.regression.wording import number, ratio
from diagnostat.report.figures.canvas import COLOURS, GREY, short

if TYPE_CHECKING:
    from diagnostat.regression.result import Regression

MOST_ROWS = 40
_WIDEST_RATIO = 1e3  # intervals past this end in an arrow, so that the others stay legible


def forest_size(n_rows: int) -> tuple[float, float]:
    """Inches that suit `draw_forest`."""
    return 8.5, 1.2 + 0.27 * min(n_rows, MOST_ROWS)


def regression_size(result: "Regression") -> tuple[float, float]:
    return forest_size(int(result.table["coef"].count()) - 1)


def draw_regression(
    result: "Regression",
    ax: Axes,
    *,
    ratio_label: str = "Odds ratio for {outcome} = {event} ({level:g}% CI)",
    difference_label: str = "Difference in mean {outcome} ({level:g}% CI)",
    series_labels: tuple[str, str] = ("Multivariable", "Univariable"),
    shown_label: str = "The first {shown} of {count}",
) -> None:
    """The multivariable effects, with the univariable ones beside them if there are any."""
    table, effect, outcome = (
        result.table.iloc[1:].dropna(subset="coef"),
        result.effect,
        result.outcome,
    )
    names = {"comparison": "comparison"}
    for source, target in ((effect, ""), (f"univariable_{effect}", "other_")):
        names[source] = f"{target}estimate"
        names |= {f"{source}_{end}": f"{target}{end}" for end in ("lower", "upper")}
    effects = table.set_index("variable").filter(items=list(names)).rename(columns=names)
    label = ratio_label if outcome.is_binary else difference_label
    draw_forest(
        effects,
        ax,
        ratios=outcome.is_binary,
        axis_label=label.format(
            outcome=short(outcome.name), event=short(outcome.event or ""), level=100 * result.level
        ),
        series_labels=series_labels,
        shown_label=shown_label,
    )


def draw_forest(
    effects: pd.DataFrame,
    ax: Axes,
    *,
    ratios: bool = True,
    axis_label: str = "Odds ratio",
    series_labels: tuple[str, str] = ("Multivariable", "Univariable"),
    shown_label: str = "The first {shown} of {count}",
    range_label: str = "{estimate} ({lower} to {upper})",
) -> None:
    """Draw a frame indexed by variable name, of which only the column `estimate` is required.

    Optional columns: `lower` and `upper`; `comparison`, to follow the name; `note`, to follow
    the figures; and `other_estimate`, `other_lower` and `other_upper`, for a second series.
    """
    if len(effects) > MOST_ROWS:
        ax.set_title(shown_label.format(shown=MOST_ROWS, count=len(effects)), loc="left", size=9)
    effects = effects.head(MOST_ROWS)
    series = [
        effects.reindex(columns=[f"{prefix}{end}" for end in ("estimate", "lower", "upper")])
        for prefix in ("", "other_")
        if f"{prefix}estimate" in effects
    ]
    limits = _scale_axis(ax, np.concatenate([each.to_numpy(float) for each in series]), ratios)
    rows, paired = np.arange(len(effects)), len(series) == 2
    for each, label, colour, marker, shift in zip(
        series, series_labels, (COLOURS[0], GREY), "so", (-0.15, 0.2), strict=False
    ):
        _draw_series(ax, each.to_numpy(float), rows + shift * paired, limits, colour, marker, label)
    if paired:
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0.1)
    texts = effects.reindex(columns=["comparison", "note"]).astype(object).fillna("").astype(str)
    names = zip(effects.index, texts["comparison"], strict=True)
    ax.set_yticks(
        rows,
        [
            f"{short(str(name))}, {short(how, 44)}" if how else short(str(name))
            for name, how in names
        ],
    )
    ax.set_ylim(max(len(rows), 1) - 0.4, -0.6)
    ax.set_xlabel(axis_label)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    show = ratio if ratios else number
    for row, (estimate, lower, upper), note in zip(
        rows, series[0].to_numpy(float), texts["note"], strict=True
    ):
        text = show(estimate)
        if not np.isnan([lower, upper]).all():
            text = range_label.format(estimate=text, lower=show(lower), upper=show(upper))
        ax.annotate(
            f"{text}   {note}".rstrip(),
            (1, row),
            xycoords=("axes fraction", "data"),
            xytext=(8, 0),
            textcoords="offset points",
            va="center",
        )


def _scale_axis(ax: Axes, values: np.ndarray, ratios: bool) -> tuple[float, float]:
    """Fit the axis to the values and the line of no effect; return the range that can be drawn."""
    values = np.append(values[~np.isnan(values)], float(ratios))
    if ratios:
        values = np.log(np.clip(values, 1 / _WIDEST_RATIO, _WIDEST_RATIO))
    margin = 0.05 * np.ptp(values) or 0.5
    ends = np.array([values.min(), values.max(), values.min() - margin, values.max() + margin])
    low, high, left, right = np.exp(ends) if ratios else ends
    if ratios:
        ax.set_xscale("log")
        span = right / left
        steps = (1, 1.5, 2, 3, 5, 7) if span < 15 else (1, 2, 5) if span < 300 else (1,)
        locator = LogLocator(subs=steps, numticks=8)
        ax.xaxis.set_major_locator(MaxNLocator(5) if span < 6 else locator)
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ax.set_xlim(left, right)
    ax.axvline(float(ratios), color=GREY, lw=0.8, ls="--", zorder=0)
    return (1 / _WIDEST_RATIO, _WIDEST_RATIO) if ratios else (low, high)


def _draw_series(
    ax: Axes,
    values: np.ndarray,
    rows: np.ndarray,
    limits: tuple[float, float],
    colour: str,
    marker: str,
    label: str,
) -> None:
    estimate, lower, upper = np.clip(values, *limits).T
    ax.hlines(rows, lower, upper, color=colour, lw=1.2)
    inside = estimate == values[:, 0]
    ax.plot(estimate[inside], rows[inside], marker, color=colour, ms=4, label=label)
    for limit, arrow, beyond in zip(
        limits, "<>", (values < limits[0], values > limits[1]), strict=True
    ):
        cut = rows[beyond.any(axis=1)]
        if cut.size:
            ax.plot(np.full(len(cut), limit), cut, arrow, color=colour, ms=4)

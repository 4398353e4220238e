"""Figures of relative importance: shares with their intervals, and dominance."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from diagnostat.errors import DataError
from diagnostat.importance import Importance
from diagnostat.report.figures.canvas import FULL_WIDTH, GREY, LINE_SPACING, add_legend
from diagnostat.report.figures.palette import dot, fill, ink, line
from diagnostat.text.labels import wrapped
from diagnostat.text.language import Say
from diagnostat.wording import importance as summary

MOST_BARS, MOST_CELLS = 25, 15
CONDITIONAL_SIZE, COMPLETE_SIZE = (FULL_WIDTH, 4.0), (FULL_WIDTH, 5.4)  # inches
_MOST_LINES = 7
_NAME_WIDTH = 34  # in narrow characters
_ENGLISH = Say()


def shares_size(result: Importance) -> tuple[float, float]:
    """Inches that suit `draw_shares`."""
    names = wrapped(result.table.index[:MOST_BARS], _NAME_WIDTH)
    return FULL_WIDTH, 1.0 + (0.34 if "\n" in "".join(names) else 0.24) * len(names)


def draw_shares(result: Importance, ax: Axes, say: Say = _ENGLISH) -> None:
    """A bar for each of the largest shares, with its interval or else its sampling error."""
    table = result.table.head(MOST_BARS)
    positions, shares = np.arange(len(table)), table["share"].to_numpy()
    ax.barh(positions, shares, height=0.65, color=fill(5))
    if "lower" in table:
        label = say("{level:g}% bootstrap interval", level=100 * result.level)
        ax.hlines(positions, table["lower"], table["upper"], color="black", lw=1.2, label=label)
    elif "standard_error" in table:
        margin = 2 * table["standard_error"].to_numpy()
        label = say("± 2 Monte Carlo standard errors")
        ax.hlines(positions, shares - margin, shares + margin, color="black", label=label)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    ax.axvline(0, color=GREY, lw=0.8)
    ax.set_yticks(positions, wrapped(table.index, _NAME_WIDTH), size=8, linespacing=LINE_SPACING)
    ax.set_ylim(len(table) - 0.5, -0.5)
    ax.set_xlim(left=None if shares.min() < 0 else 0)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    label = say(
        "{method}, on the scale of {measure}",
        method=summary.TITLES[result.method],
        measure=summary.measure(result),
    )
    label = say("Proportion of samples in the best subset") if result.criterion else label
    ax.set_xlabel(wrapped([label], 64)[0])
    ax.set_ylabel(summary.shown_of(len(table), result, say))


def draw_conditional_dominance(result: Importance, ax: Axes, say: Say = _ENGLISH) -> None:
    """Each variable's mean gain by model size. A line wholly above another dominates it."""
    if result.conditional is None:
        raise DataError("This result has no gains by model size. Use the 'dominance' method.")
    gains = result.conditional.loc[result.table.index]
    leaders, rest = gains.iloc[:_MOST_LINES], gains.iloc[_MOST_LINES:]
    marked = len(gains) <= MOST_BARS
    lines = [
        ax.plot(
            row.dropna(), **(dot(k) if marked else {}) | line(k) | dict[str, Any](ms=3, lw=1.4)
        )[0]
        for k, (_, row) in enumerate(leaders.iterrows())
    ]
    names = wrapped(gains.index[: _MOST_LINES + 1], _NAME_WIDTH - 6)
    if len(rest):
        lines += ax.plot(rest.to_numpy().T, color=GREY, lw=0.6, alpha=0.6, zorder=1)[:1]
        names[-1] = names[-1] if len(rest) == 1 else say("{count} others", count=len(rest))
    add_legend(ax, lines, names, loc="upper left", bbox_to_anchor=(1, 1))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    # Correlated variables gain far more alone than later, which would flatten every other size.
    ax.set_yscale("function", functions=(_signed_power(0.5), _signed_power(2)))
    ax.set_ylim(bottom=0)
    ax.set_xlabel(say("Other variables in the model"))
    ax.set_ylabel(say("Mean gain in {measure} (square-root axis)", measure=summary.measure(result)))


def draw_complete_dominance(result: Importance, ax: Axes, say: Say = _ENGLISH) -> None:
    """A grid of pairs. 100 is complete dominance and is never reached by rounding."""
    if result.complete is None:
        raise DataError("This result has no complete dominance. Use the exact 'dominance' method.")
    order = result.table.index[:MOST_CELLS]
    percent = 100 * result.complete.loc[order, order].to_numpy()
    shades = LinearSegmentedColormap.from_list("shades", ["#f7f7f7", ink()])
    ax.pcolormesh(percent, cmap=shades, vmin=0, vmax=110, edgecolors="white", linewidth=1)
    for (row, column), cell in np.ndenumerate(percent):
        if row != column:
            shown = cell if cell in (0, 100) else np.clip(cell, 1, 99)
            ax.text(
                column + 0.5, row + 0.5, f"{shown:.0f}", ha="center", va="center", size=7,
                color="white" if cell > 60 else "black",
            )  # fmt: skip
    numbers, centres = range(1, len(order) + 1), np.arange(len(order)) + 0.5
    names = zip(numbers, wrapped(order, _NAME_WIDTH), strict=True)
    ax.set_yticks(centres, [f"{name}  {n}" for n, name in names], size=8, linespacing=LINE_SPACING)
    ax.set_xticks(centres, map(str, numbers))
    ax.invert_yaxis()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_xlabel(say("% of sub-models in which the row adds more than the column"))
    ax.set_ylabel(summary.shown_of(len(order), result, say))


def _signed_power(exponent: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda values: np.sign(values) * np.abs(values) ** exponent

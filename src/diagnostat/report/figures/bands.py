"""A curve and its band, as of performance by model size or of the stability of predictions."""

from matplotlib.axes import Axes

from diagnostat.report.figures.canvas import GREY
from diagnostat.report.figures.palette import ink
from diagnostat.validation.curves import Curve

SIZE = (4.4, 3.0)


def draw_band(curve: Curve, ax: Axes, x_label: str, y_label: str, marker: str = "") -> None:
    if curve.lower is not None and curve.upper is not None:
        ax.fill_between(curve.x, curve.lower, curve.upper, color=ink(), alpha=0.15, lw=0)
    ax.plot(curve.x, curve.y, color=ink(), marker=marker, ms=3.5)
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    ax.set(xlabel=x_label, ylabel=y_label)


def draw_by_size(curve: Curve, chosen: int | None, ax: Axes, x_label: str, y_label: str) -> None:
    draw_band(curve, ax, x_label, y_label, "o")
    if chosen is not None:
        ax.axvline(chosen, color=GREY, lw=0.9, ls="--")
    ax.locator_params(axis="x", integer=True, nbins=7)


def draw_against_diagonal(curve: Curve, ax: Axes, x_label: str, y_label: str) -> None:
    draw_band(curve, ax, x_label, y_label, "o")
    ax.plot(curve.x[[0, -1]], curve.x[[0, -1]], color=GREY, lw=0.8, ls=":")

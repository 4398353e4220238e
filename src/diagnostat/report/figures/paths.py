"""A penalised model's coefficients and inner loss along its path."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from diagnostat.models.training import TunedPath
from diagnostat.report.figures.canvas import COLOURS, GREY, short
from diagnostat.report.language import Say

_NAMED = 4


def draw_path(path: TunedPath, ax: Axes, say: Say) -> None:
    """The largest terms at the chosen lambda are coloured and named."""
    x, sizes = np.log10(path.lambdas), np.abs(path.coefs[path.chosen])
    named = [j for j in np.argsort(-sizes, kind="stable")[:_NAMED] if sizes[j] > 0]
    rest = [np.column_stack([x, column]) for column in np.delete(path.coefs, named, axis=1).T]
    ax.add_collection(LineCollection(rest, colors="#c4c4c4", linewidths=0.6))
    lines = [
        ax.plot(x, path.coefs[:, j], color=c, lw=1.3)[0]
        for j, c in zip(named, COLOURS, strict=False)
    ]
    if lines:
        labels = [short(path.names[j], 26) for j in named]
        ax.legend(
            lines, labels, loc="upper left", bbox_to_anchor=(1, 1), fontsize=7, handlelength=1
        )
    _mark_choice(path, ax, say("Coefficient per SD"))


def draw_tuning(path: TunedPath, ax: Axes, say: Say) -> None:
    x, errors = np.log10(path.lambdas), path.standard_errors
    ax.fill_between(
        x, path.losses - errors, path.losses + errors, color=COLOURS[0], alpha=0.15, lw=0
    )
    ax.plot(x, path.losses, color=COLOURS[0])
    _mark_choice(path, ax, say("Inner log loss"))


def _mark_choice(path: TunedPath, ax: Axes, y_label: str) -> None:
    ax.axvline(np.log10(path.lambdas[path.chosen]), color=GREY, ls="--", lw=0.9)
    ax.autoscale_view()
    ax.invert_xaxis()
    ax.locator_params(nbins=4)
    ax.set(xlabel="log10 λ", ylabel=y_label)

"""A penalised model's inner loss and coefficients along its path, as glmnet draws them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from diagnostat.models.training import TunedPath
from diagnostat.report.figures.canvas import FULL_WIDTH, GREY, panels
from diagnostat.report.figures.palette import ink, line
from diagnostat.text.labels import shortened
from diagnostat.text.language import Say
from diagnostat.wording.terms import term_words

SIZE = (FULL_WIDTH, 3.5)
_NAMED, _COUNTS = 5, 7


def draw_both(path: TunedPath, ax: Axes, say: Say) -> None:
    left, right = panels(ax, 2, 2)
    draw_tuning(path, left, say)
    draw_path(path, right, say)


def draw_path(path: TunedPath, ax: Axes, say: Say) -> None:
    """The largest terms at the chosen lambda stand out and are named."""
    x, sizes = np.log10(path.lambdas), np.abs(path.coefs[path.chosen])
    named = [j for j in np.argsort(-sizes, kind="stable")[:_NAMED] if sizes[j] > 0]
    labels = shortened((term_words(path.names[j], say) for j in named), 36)
    rest = [np.column_stack([x, column]) for column in np.delete(path.coefs, named, axis=1).T]
    ax.add_collection(LineCollection(rest, colors="#c4c4c4", linewidths=0.6))
    lines = [
        ax.plot(x, path.coefs[:, j], **line(k), lw=1.3, label=label)[0]
        for k, (j, label) in enumerate(zip(named, labels, strict=True))
    ]
    _mark_choices(path, ax, say, say("Coefficient per SD"))
    if lines:
        low, high = ax.get_ylim()
        ax.set_ylim(low, high + 0.07 * len(lines) * (high - low))  # room for the names
        ax.legend(
            lines,
            labels,
            loc="upper right",
            fontsize=7,
            handlelength=2.4,
            labelspacing=0.2,
            frameon=True,
            edgecolor="none",
            framealpha=1,
        )


def draw_tuning(path: TunedPath, ax: Axes, say: Say) -> None:
    x, errors = np.log10(path.lambdas), path.standard_errors
    ax.vlines(x, path.losses - errors, path.losses + errors, color="#c4c4c4", lw=0.6)
    ax.plot(x, path.losses, "o", color=ink(1), ms=2)
    _mark_choices(path, ax, say, say("Cross-validated loss"))


def _mark_choices(path: TunedPath, ax: Axes, say: Say, y_label: str) -> None:
    x = np.log10(path.lambdas)
    for place, dashes in ((path.best, "--"), (path.within_one_error, ":")):
        ax.axvline(x[place], color=GREY, ls=dashes, lw=1)
    for k in np.unique(np.linspace(0, len(x) - 1, _COUNTS).round().astype(int)):
        ax.text(
            x[k],
            1.02,
            str(np.count_nonzero(path.coefs[k])),
            transform=ax.get_xaxis_transform(),
            ha="center",
            size=8,
        )
    ax.set_title(say("Terms in the model"), pad=17)
    ax.autoscale_view()
    ax.locator_params(nbins=4)
    ax.set(xlabel="log10 λ", ylabel=y_label)

"""ROC curves, and the words that say exactly what they show."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from matplotlib.axes import Axes

from diagnostat.report.figures.performance import draw_roc, fitting_size
from diagnostat.text.blocks import Figure
from diagnostat.text.language import Interval, Say
from diagnostat.text.numbers import fixed
from diagnostat.validation.curves import operating_points, roc_area, roc_curve
from diagnostat.validation.predictions import Predictions

_MOST_AREAS = 8  # that a caption lists


def roc_figure(
    shown: Mapping[str, Predictions], aucs: Sequence[Interval], caption: str, say: Say
) -> Figure:
    return Figure("roc", caption, partial(draw_rocs, shown, aucs, say), fitting_size(len(shown)))


def draw_rocs(
    shown: Mapping[str, Predictions],
    aucs: Sequence[Interval],
    say: Say,
    ax: Axes,
    marked: bool = False,
) -> None:
    """`aucs` go in the legend, in the order of `shown`. If `marked`, each threshold has a dot."""
    lines = {name: roc_curve(each) for name, each in shown.items()}
    dots = [operating_points(each) for each in shown.values()] if marked else []
    draw_roc(lines, ax, say, [say.measure("auc", auc) for auc in aucs], dots)


def roc_key(
    curves: Sequence[Predictions], aucs: Sequence[Interval], say: Say, marked: bool = False
) -> Iterator[str]:
    """For a caption, where a curve is more than one model's risks in one set of patients."""
    pooled = [(each, auc) for each, auc in zip(curves, aucs, strict=True) if each.folds.any()]
    if pooled:
        yield say(
            "A cross-validated curve shows what each cut-off gives on all the held-out risks, of "
            "every fold and repeat together."
        )
        areas = [fixed(roc_area(each)) for each, _ in pooled]
        if areas != [fixed(auc.estimate) for _, auc in pooled]:
            yield say(
                "The area under it ({areas}) differs from the AUC, which compares only patients "
                "whom the same fit predicted.",
                areas=say.listing(areas, _MOST_AREAS),
            )
    cut = [each for each in curves if marked and "threshold" in each.cutoffs]
    if cut:
        yield say("A dot marks the reported sensitivity and specificity at a threshold.")
    if any(not math.isclose(c.min(), c.max()) for each in cut for c in each.cutoffs.values()):
        yield say("Each fold set its own threshold, so a dot may lie off the curve.")

"""A study's figures, on an axis of your own or a new one. Each returns the axis."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from diagnostat.equation.effects import Explanation
from diagnostat.errors import DataError, require_choice
from diagnostat.report.figures import effects, forest, importance, nomogram, paths, performance
from diagnostat.report.figures.canvas import house_style
from diagnostat.report.language import Say, quantity
from diagnostat.study.external import ExternalScore, ExternalValidation
from diagnostat.study.nested import RECOMMENDED
from diagnostat.study.result import StudyResult
from diagnostat.validation import curves
from diagnostat.validation.predictions import Predictions

Validated = StudyResult | ExternalValidation


def _plot(draw: Callable[..., None]) -> Callable[..., Axes]:
    """Turn `draw(result, ax, say, ...)` into `plot(result, ax=None, lang="en", ...)`."""

    @wraps(draw)
    def plot(result: Any, ax: Axes | None = None, *, lang: str = "en", **options: Any) -> Axes:
        with house_style():
            if ax is None:
                from matplotlib import pyplot

                ax = pyplot.figure(layout="constrained").add_subplot()
            draw(result, ax, Say(lang), **options)
        return ax

    shared = list(signature(plot, follow_wrapped=False).parameters.values())[:3]
    own = [p for p in signature(draw).parameters.values() if p.kind is Parameter.KEYWORD_ONLY]
    plot.__signature__ = signature(draw).replace(parameters=shared + own, return_annotation=Axes)  # type: ignore[attr-defined]
    return plot


def _own(result: Validated, say: Say) -> dict[str, Predictions]:
    """The headline predictions, then any model that they are judged against."""
    if isinstance(result, ExternalValidation):
        return {result.model: result.predictions}
    predictions = result.validation.predictions
    return {say("Whole procedure"): predictions[RECOMMENDED], "logistic": predictions["logistic"]}


def _compared(result: Validated, say: Say, ranking: bool = False) -> dict[str, Predictions]:
    """With an existing score beside them, all are on the rows that have one."""
    score = next(iter(result.comparisons), None)
    if score is None or (isinstance(score, ExternalScore) and not ranking):
        return _own(result, say)
    shown = {name: each.subset(score.rows) for name, each in _own(result, say).items()}
    theirs = score.ranking if ranking or isinstance(score, ExternalScore) else score.risks
    return shown | {say("Score: {column}", column=score.column): theirs}


@_plot
def plot_roc(result: Validated, ax: Axes, say: Say) -> None:
    """Held-out ROC curves."""
    shown = _compared(result, say, ranking=True)
    performance.draw_roc({name: curves.roc_curve(each) for name, each in shown.items()}, ax, say)


@_plot
def plot_precision_recall(result: Validated, ax: Axes, say: Say) -> None:
    """Held-out precision against recall."""
    shown = {n: curves.precision_recall_curve(p) for n, p in _compared(result, say, True).items()}
    performance.draw_precision_recall(shown, ax, say)


@_plot
def plot_calibration(result: Validated, ax: Axes, say: Say) -> None:
    """Observed against held-out risk: a smooth curve with its 95% band, and grouped points."""
    name, predictions = next(iter(_own(result, say).items()))
    smooth, groups = (
        curves.smoothed_calibration(predictions),
        curves.binned_calibration(predictions),
    )
    performance.draw_calibration({name: smooth} if smooth else {}, groups, ax, say)


@_plot
def plot_decision_curve(result: Validated, ax: Axes, say: Say) -> None:
    """Held-out net benefit at each threshold."""
    shown = _compared(result, say)
    benefits = {name: curves.net_benefit(each) for name, each in shown.items()}
    treat_all = curves.treat_all_benefit(next(iter(shown.values())))
    performance.draw_decision_curve(benefits, treat_all, ax, say)


@_plot
def plot_path(result: StudyResult, ax: Axes, say: Say, *, model: str = "lasso") -> None:
    """A penalised model's coefficients along its path."""
    require_choice("penalised model", model, result.paths)
    paths.draw_path(result.paths[model], ax, say)


@_plot
def plot_odds_ratios(result: StudyResult, ax: Axes, say: Say, *, model: str | None = None) -> None:
    """The readable model's odds ratios, or another's, the strongest first."""
    table = result.odds_ratios(model)
    if table.empty:
        raise DataError("The model has no predictors, so it has no odds ratios.")
    table = table.iloc[np.argsort(-np.abs(np.log(table["odds_ratio"].to_numpy())), kind="stable")]
    pairs = zip(table["value"], table["reference"], strict=True)
    rows = table.assign(estimate=table["odds_ratio"], comparison=[contrast(*p, say) for p in pairs])
    forest.draw_forest(
        rows.set_index("variable"),
        ax,
        axis_label=say("Odds ratio"),
        shown_label=say("The largest {shown} of {count}", shown="{shown}", count="{count}"),
    )


def contrast(value: float | str, reference: float | str, say: Say) -> str:
    value, reference = (x if isinstance(x, str) else quantity(x) for x in (value, reference))
    return say("{value} vs {reference}", value=value, reference=reference)


@_plot
def plot_effect(
    result: StudyResult, ax: Axes, say: Say, *, variable: str, model: str | None = None
) -> None:
    """One variable's effect in the readable model, or in another."""
    found = result.effects(model)
    require_choice("variable in the model named", variable, found)
    effects.draw_curve(found[variable], ax, say)


@_plot
def plot_nomogram(result: StudyResult, ax: Axes, say: Say, *, model: str | None = None) -> None:
    """The readable model, or another, as points to add up."""
    scales = result.nomogram(model)
    nomogram.draw_nomogram(scales, list(scales.points), ax, say)


@_plot
def plot_importance(result: StudyResult, ax: Axes, say: Say) -> None:
    """How the readable model's variables share its fit."""
    if result.importance is None:
        raise DataError("This study has no relative importance: it needs two or more variables.")
    importance.draw_shares(
        result.importance,
        ax,
        axis_label=say("Share of McFadden's R²"),
        interval_label=say("95% bootstrap interval"),
        error_label=say("± 2 standard errors from sampling the orders"),
        shown_label=say("The largest {shown} of {count}", shown="{shown}", count="{count}"),
    )


@_plot
def plot_waterfall(result: Explanation, ax: Axes, say: Say, *, row: int = 0) -> None:
    """One patient's contributions. `row` counts from 0."""
    effects.draw_waterfall(result.baseline, result.contributions.iloc[row], ax, say)

"""What variables do in an equation: one's curve, and one patient's contributions."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from diagnostat.equation.curves import curve_points
from diagnostat.equation.effects import Explanation
from diagnostat.equation.equation import Equation
from diagnostat.equation.uncertainty import curve_interval
from diagnostat.report.figures.canvas import FULL_WIDTH, GREY, panels
from diagnostat.report.figures.palette import fill, ink
from diagnostat.text.labels import shortened, wrapped
from diagnostat.text.language import Say
from diagnostat.text.numbers import decimals_for, fixed, number, percent
from diagnostat.validation.curves import Curve
from diagnostat.wording.log_outcome import scale_name
from diagnostat.wording.outcomes import horizon_words

MOST_CURVES = 9
_ACROSS, _MOST_BARS = 3, 15


def effect_curve(equation: Equation, position: int, span: Sequence[float]) -> Curve:
    """Over `span`, but only a little way along a flat end. Levels are at 0, 1, 2 and so on."""
    points = curve_points(equation, position, (span[0], span[1]))
    x, y = np.arange(len(points), dtype=float), points.to_numpy()
    if not equation.design.variables[position].levels:
        corners = points.index.to_numpy(float)
        moving = np.flatnonzero(np.abs(np.diff(y)) > 1e-12)
        low, high = corners[[moving[0], moving[-1] + 1]] if moving.size else corners[[0, -1]]
        margin = 0.08 * max(high - low, np.ptp(corners) / 4)
        low, high = max(low - margin, corners[0]), min(high + margin, corners[-1])
        x = np.union1d(np.linspace(low, high, 40), corners[(low <= corners) & (corners <= high)])
        y = np.interp(x, corners, y)
    return Curve(x, y, *curve_interval(equation, position, x))


def curves_size(count: int) -> tuple[float, float]:
    return min(FULL_WIDTH, 0.8 + 2.6 * count), 0.2 + 1.9 * -(-count // _ACROSS)


def draw_curves(curves: Mapping[str, Curve], ax: Axes, y_label: str) -> None:
    axes = panels(ax, len(curves), min(len(curves), _ACROSS), sharey=True)
    for k, (name, curve, panel) in enumerate(
        zip(wrapped(curves, 28), curves.values(), axes, strict=True)
    ):
        draw_curve(curve, panel, name, y_label * (k % _ACROSS == 0))


def draw_curve(curve: Curve, ax: Axes, name: str, y_label: str, levels: Sequence[str] = ()) -> None:
    assert curve.lower is not None and curve.upper is not None
    ax.axhline(0, color=GREY, lw=0.8, ls=":")
    ax.locator_params(nbins=4, steps=[1, 2, 5, 10])
    if levels:
        ax.vlines(curve.x, curve.lower, curve.upper, color=ink())
        ax.plot(curve.x, curve.y, "o", color=ink())
        ax.set_xticks(curve.x, wrapped(levels, 14))
    else:
        ax.fill_between(curve.x, curve.lower, curve.upper, color=ink(), alpha=0.15, lw=0)
        ax.plot(curve.x, curve.y, color=ink(), lw=1.6)
    ax.set(xlabel=name, ylabel=y_label)


def waterfall_size(n_variables: int) -> tuple[float, float]:
    return FULL_WIDTH, 1.4 + 0.3 * min(n_variables, _MOST_BARS + 1)


def draw_waterfall(explanation: Explanation, row: int, ax: Axes, say: Say) -> None:
    """From the typical patient's score to this row's, the largest step first."""
    baseline, contributions = explanation.baseline, explanation.contributions.iloc[row]
    steps = contributions.iloc[np.argsort(-contributions.abs().to_numpy(), kind="stable")]
    labels, sizes = shortened(steps.index), steps.to_list()
    if len(sizes) > _MOST_BARS + 1:
        labels[_MOST_BARS:] = [say("{count} others", count=len(sizes) - _MOST_BARS)]
        sizes[_MOST_BARS:] = [sum(sizes[_MOST_BARS:])]
    ends, rows = baseline + np.cumsum([0.0, *sizes]), np.arange(1, len(sizes) + 1)
    colours = [fill(int(size > 0)) for size in sizes]
    ax.barh(rows, sizes, left=ends[:-1], height=0.6, color=colours)
    ax.vlines(ends, np.arange(len(ends)), np.arange(len(ends)) + 1, color=GREY, lw=0.7)
    ax.plot(ends[[0, -1]], [0, len(ends)], "o", color="black")
    axis, (first, last) = _scale(explanation, ends[[0, -1]], say)
    texts = [first, *(fixed(size, decimals_for(*sizes), signed=True) for size in sizes), last]
    rights = [ends[0], *np.maximum(ends[:-1], ends[1:]), ends[-1]]
    for place, (text, right) in enumerate(zip(texts, rights, strict=True)):
        ax.annotate(text, (right, place), xytext=(6, 0), textcoords="offset points", va="center")
    ax.set_yticks(range(len(texts)), [say.note(explanation.start), *labels, say("This patient")])
    margin = max(np.ptp(ends), 0.5)
    ax.set(xlim=(ends.min() - 0.05 * margin, ends.max() + 0.25 * margin), xlabel=axis)
    ax.set_ylim(len(texts) - 0.4, -0.6)


def _scale(explanation: Explanation, scores: np.ndarray, say: Say) -> tuple[str, list[str]]:
    """What the scores are, and the predictions that they stand for."""
    outcome = None if explanation.family is None else explanation.family.outcome
    predicted = explanation.response(scores)
    if outcome and outcome.facts.is_amount:
        texts = [number(each, 4) for each in predicted]
        if outcome.log:  # the axis is on another scale
            texts = [say("prediction {value}", value=each) for each in texts]
        return wrapped([scale_name(outcome)], 60)[0], texts
    axis = "logit(P)"
    if outcome and outcome.competing:
        axis = say("log(−log(1 − risk)) at {horizon}", horizon=horizon_words(outcome))
    elif outcome and outcome.horizons:
        axis = say("Log cumulative hazard at {horizon}", horizon=horizon_words(outcome))
    elif outcome and outcome.ordered:
        axis = f"logit(P), {outcome.name} ≥ {outcome.classes[1]}"
    return axis, [say("risk {risk}", risk=percent(each)) for each in predicted]

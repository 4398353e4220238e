"""A study's figures, on an axis of your own or a new one. Each returns the axis.

`style` is "colour", or "grey" for print in one ink.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib.axes import Axes

from diagnostat.equation.effects import Explanation, effect_table
from diagnostat.equation.interactions import views
from diagnostat.errors import DataError, require_choice
from diagnostat.judging.amounts import amount_calibration
from diagnostat.judging.judged import Judged
from diagnostat.messages import Note
from diagnostat.report.figures import effects, importance, intervals, nomogram, paths, performance
from diagnostat.report.figures.canvas import house_style
from diagnostat.report.parts.curves import curve_groups
from diagnostat.report.parts.effects import axis_title, conditional, effect_form, effect_rows
from diagnostat.report.parts.performance import Named, draw_calibrations, draw_decisions
from diagnostat.report.parts.roc import draw_rocs
from diagnostat.report.parts.scores import Rival, first_dichotomy
from diagnostat.serving.external import ExternalValidation
from diagnostat.study.result import StudyResult
from diagnostat.text.language import Say
from diagnostat.validation.curves import precision_recall_curve
from diagnostat.validation.intervals import Estimate
from diagnostat.wording.relabelled import relabelled
from diagnostat.wording.study.cohorts import judged_cohorts
from diagnostat.wording.validation import judged_cohort

Validated = StudyResult | ExternalValidation


def plot_roc(
    result: Validated, ax: Axes | None = None, *, lang: str = "en", style: str = "colour"
) -> Axes:
    """Held-out ROC curves. Beside an existing score, they are of the rows that have one.

    >>> from diagnostat import run_study
    >>> result = run_study("examples/cirrhosis.csv", "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="short", bootstraps=0, importance=False, n_jobs=1)
    >>> plot_roc(result).get_ylabel()
    'Sensitivity'
    """
    result = relabelled(result)
    with _drawing(ax, lang, style) as (ax, say):
        shown, aucs = _curves(result, say)
        if result.comparisons and result.family.outcome.event is not None:
            aucs = [*Rival.of("", result.comparisons[0]).aucs]
            draw_rocs(_with_score(result, say, risks=False), aucs, say, ax)
        else:
            draw_rocs(shown, aucs, say, ax, marked=True)
    return ax


def plot_precision_recall(
    result: Validated, ax: Axes | None = None, *, lang: str = "en", style: str = "colour"
) -> Axes:
    """Held-out precision against recall.

    >>> from diagnostat import run_study
    >>> result = run_study("examples/cirrhosis.csv", "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="short", bootstraps=0, importance=False, n_jobs=1)
    >>> plot_precision_recall(result).get_ylabel()
    'Precision'
    """
    result = relabelled(result)
    with _drawing(ax, lang, style) as (ax, say):
        shown = _with_score(result, say, risks=False)
        performance.draw_precision_recall(
            {n: precision_recall_curve(p) for n, p in shown.items()}, ax, say
        )
    return ax


def plot_calibration(
    result: Validated, ax: Axes | None = None, *, lang: str = "en", style: str = "colour"
) -> Axes:
    """Observed against held-out risk: a smooth curve with its 95% band, and grouped points.

    >>> from diagnostat import run_study
    >>> result = run_study("examples/cirrhosis.csv", "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="short", bootstraps=0, importance=False, n_jobs=1)
    >>> plot_calibration(result, lang="zh").get_xlabel()
    '预测风险'
    """
    result = relabelled(result)
    with _drawing(ax, lang, style) as (ax, say):
        if result.family.facts.is_amount:
            groups, log = (
                amount_calibration(result.family, result.predictions),
                result.family.outcome.log,
            )
            performance.draw_calibration({}, groups, ax, say, risks=False, log=log)
        else:
            draw_calibrations(_curves(result, say)[0], say, ax)
    return ax


def plot_decision_curve(
    result: Validated, ax: Axes | None = None, *, lang: str = "en", style: str = "colour"
) -> Axes:
    """Held-out net benefit at each threshold. Of several classes or horizons, the first's.

    >>> from diagnostat import run_study
    >>> result = run_study("examples/cirrhosis.csv", "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="short", bootstraps=0, importance=False, n_jobs=1)
    >>> plot_decision_curve(result).get_ylabel()
    'Net benefit'
    """
    result = relabelled(result)
    with _drawing(ax, lang, style) as (ax, say):
        shown = _with_score(result, say, risks=True)
        if not result.comparisons or result.family.outcome.event is None:
            shown = dict([*shown.items()][:1])
        draw_decisions(shown, say, ax)
    return ax


def plot_path(
    result: StudyResult,
    ax: Axes | None = None,
    *,
    lang: str = "en",
    style: str = "colour",
    model: str = "lasso",
) -> Axes:
    """A penalised model's coefficients along its path.

    >>> from diagnostat import run_study
    >>> result = run_study("examples/cirrhosis.csv", "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="lasso", bootstraps=0, importance=False, n_jobs=1)
    >>> plot_path(result).get_ylabel()
    'Coefficient per SD'
    """
    result = relabelled(result)
    require_choice(Note("penalised model"), model, result.paths)
    with _drawing(ax, lang, style) as (ax, say):
        paths.draw_path(result.paths[model], ax, say)
    return ax


def plot_odds_ratios(
    result: StudyResult,
    ax: Axes | None = None,
    *,
    lang: str = "en",
    style: str = "colour",
    model: str | None = None,
) -> Axes:
    """The 30 strongest effects of the readable model, or of another.

    >>> from diagnostat import run_study
    >>> result = run_study("examples/cirrhosis.csv", "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="short", bootstraps=0, importance=False, n_jobs=1)
    >>> plot_odds_ratios(result).get_xlabel()
    'Odds ratio'
    """
    result = relabelled(result)
    equation, outcome = result.model.equation(model or result.final.readable), result.cohort.outcome
    if not equation.n_terms:
        raise DataError("The model has no predictors, so it has no odds ratios.")
    table = effect_table(equation, result.cohort.values, result.family).head(intervals.MOST_ROWS)
    with _drawing(ax, lang, style) as (ax, say):
        rows, ratios = effect_rows(table, outcome, say), effect_form(outcome) == "ratio"
        intervals.draw_intervals(rows, ax, axis_title(outcome, say), ratios=ratios)
    return ax


def plot_effect(
    result: StudyResult,
    ax: Axes | None = None,
    *,
    lang: str = "en",
    style: str = "colour",
    variable: str,
    model: str | None = None,
) -> Axes:
    """One variable's effect in the readable model, or in another, for the typical patient.

    >>> from diagnostat import run_study
    >>> result = run_study("examples/cirrhosis.csv", "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="short", bootstraps=0, importance=False, n_jobs=1)
    >>> plot_effect(result, variable="albumin").get_xlabel()
    'albumin'
    """
    labels, result = result.model.labels, relabelled(result)
    variable = labels.column(variable)
    equation = result.model.equation(model or result.final.readable)
    if equation.coef.ndim > 1:
        raise DataError(
            "With several diagnoses, a variable has an effect for each. Plot the odds ratios "
            "instead."
        )
    places = {result.cohort.variables[j].name: j for j in equation.used}
    require_choice(Note("variable in the model named"), variable, places)
    position = places[variable]
    with _drawing(ax, lang, style) as (ax, say):
        curve = effects.effect_curve(equation, position, result.model.ranges[position])
        effects.draw_curve(
            curve,
            ax,
            conditional(variable, views(equation, position)[0].when, say),
            say.note(result.cohort.outcome.facts.effect.change),
            result.cohort.variables[position].levels,
        )
    return ax


def plot_nomogram(
    result: StudyResult,
    ax: Axes | None = None,
    *,
    lang: str = "en",
    style: str = "colour",
    model: str | None = None,
) -> Axes:
    """The readable model, or another, as points to add up.

    >>> from diagnostat import run_study
    >>> result = run_study("examples/cirrhosis.csv", "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="short", bootstraps=0, importance=False, n_jobs=1)
    >>> plot_nomogram(result).figure.savefig("nomogram.pdf")
    """
    result = relabelled(result)
    scales, is_new = result.nomogram(model), ax is None
    with _drawing(ax, lang, style) as (ax, say):
        nomogram.draw_nomogram(scales, ax, say, resize=is_new)
    return ax


def plot_importance(
    result: StudyResult, ax: Axes | None = None, *, lang: str = "en", style: str = "colour"
) -> Axes:
    """How the readable model's variables share its fit.

    >>> from diagnostat import run_study
    >>> result = run_study("examples/cirrhosis.csv", "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="short", bootstraps=0, size=3, n_jobs=1)
    >>> plot_importance(result).figure.savefig("importance.pdf")
    """
    result = relabelled(result)
    if result.importance is None:
        raise DataError("This study has no relative importance: it needs two or more variables.")
    with _drawing(ax, lang, style) as (ax, say):
        importance.draw_shares(result.importance, ax, say)
    return ax


def plot_waterfall(
    result: Explanation,
    ax: Axes | None = None,
    *,
    lang: str = "en",
    style: str = "colour",
    row: int = 0,
) -> Axes:
    """One patient's contributions. `row` counts from 0.

    >>> from diagnostat import run_study
    >>> result = run_study("examples/cirrhosis.csv", "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="short", bootstraps=0, importance=False, n_jobs=1)
    >>> plot_waterfall(result.model.explain("examples/cirrhosis.csv"), row=0).get_xlabel()
    'logit(P)'
    """
    with _drawing(ax, lang, style) as (ax, say):
        effects.draw_waterfall(result, row, ax, say)
    return ax


@contextmanager
def _drawing(ax: Axes | None, lang: str, style: str) -> Iterator[tuple[Axes, Say]]:
    say = Say(lang)
    with house_style(style):
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(layout="constrained").add_subplot()
        yield ax, say


def _curves(result: Validated, say: Say) -> tuple[Named, list[Estimate]]:
    if result.family.facts.is_amount:
        raise DataError("The outcome is a number, so it has no such curve. Plot its calibration.")
    cohorts: list[Judged] = (
        judged_cohorts(result) if isinstance(result, StudyResult) else [judged_cohort(result)]
    )
    return next(iter(curve_groups(cohorts, say).values()))


def _with_score(result: Validated, say: Say, risks: bool) -> Named:
    """The model and the first existing score, as `risks` if it has any; or else `_curves`."""
    if not result.comparisons or result.family.outcome.event is None:
        return _curves(result, say)[0]
    score = result.comparisons[0]
    theirs = score.risks if risks else score.ranking
    both = {say("Model"): score.ours, score.column: theirs}
    return {name: first_dichotomy(result.family, each) for name, each in both.items() if each}

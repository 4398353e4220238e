"""The figures of how a model did in each cohort, for any kind of outcome."""

from collections.abc import Iterator, Sequence
from functools import partial

from diagnostat.judging.amounts import amount_calibration, amount_residuals
from diagnostat.judging.judged import Judged
from diagnostat.report.figures.canvas import FULL_WIDTH
from diagnostat.report.figures.forest import draw_residuals
from diagnostat.report.figures.performance import SQUARE, draw_calibration, fitting_size
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.judging import supplement_tables
from diagnostat.report.parts.performance import (
    Named,
    calibration_key,
    decision_figure,
    draw_calibrations,
    paneled,
)
from diagnostat.report.parts.roc import draw_rocs, roc_key
from diagnostat.text.blocks import Block, Figure, Heading
from diagnostat.text.language import Say
from diagnostat.validation.curves import smoothed_calibration
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.predictions import Predictions
from diagnostat.wording.log_outcome import scale_name
from diagnostat.wording.outcomes import dichotomy_words, in_order, subject_words, time_words

_MOST_PANELS, _MOST_SMALL_PANELS = 6, 9


def curve_figures(cohorts: Sequence[Judged], say: Say) -> Iterator[Figure]:
    """Named calibration; with risks, also roc and decision_curve."""
    if cohorts[0].family.facts.is_amount:
        yield _numeric_calibration(cohorts, say)
        return
    if groups := curve_groups(
        cohorts, say
    ):  # the verdict names any outcome that has nobody on one side
        yield from _risk_figures(cohorts, groups, say)


def _risk_figures(
    cohorts: Sequence[Judged], groups: dict[str, tuple[Named, list[Estimate]]], say: Say
) -> Iterator[Figure]:
    outcome = cohorts[0].family.outcome
    labels = {label for each in cohorts for label in each.dichotomies}
    several = subject_words(outcome, say) if outcome.horizons else outcome.name
    target = several if len(labels) > 1 else dichotomy_words(outcome, min(labels), say)
    rocs = {title: partial(draw_rocs, *group, say, marked=True) for title, group in groups.items()}
    curves = [each for shown, _ in groups.values() for each in shown.values()]
    caption = say.sentences(
        [
            say(
                "ROC curves for {target}, with each AUC and its 95% confidence interval.",
                target=target,
            ),
            *roc_key(curves, [auc for _, aucs in groups.values() for auc in aucs], say, True),
            say("The first {shown} of {count} are shown.", shown=_MOST_PANELS, count=len(cohorts))
            * (len(cohorts) > _MOST_PANELS),
        ]
    )
    size = fitting_size(len(curves)) if len(groups) == 1 else SQUARE
    yield paneled("roc", caption, rocs, size)
    panels = {title: shown for title, (shown, _) in groups.items()}
    if by_time := bool(outcome.horizons) and len(labels) > 1:  # their bands would hide each other
        panels = dict(list(_by_time(cohorts, say).items())[:_MOST_SMALL_PANELS])
    calibrations = {
        title: partial(draw_calibrations, shown, say, legend=not by_time)
        for title, shown in panels.items()
    }
    unsmoothed = say(
        "Where risks hardly vary, or separate the outcomes, no curve can be fitted, and groups of "
        "patients stand in for it."
    ) * any(smoothed_calibration(each) is None for each in curves)
    key = calibration_key(min(map(len, panels.values())))
    points = say("Points are equal groups of patients.") * by_time
    caption = say.sentences(
        [say("Calibration for {target}.", target=target), key, points, unsmoothed]
    )
    yield paneled("calibration", caption, calibrations, size)
    yield _decisions(cohorts, say)


def curve_groups(cohorts: Sequence[Judged], say: Say) -> dict[str, tuple[Named, list[Estimate]]]:
    """By panel, the curves and their AUCs. Cohorts share a panel if each has only one curve."""
    outcome, groups = cohorts[0].family.outcome, dict[str, tuple[dict, list]]()
    together = len({label for each in cohorts for label in each.dichotomies}) == 1
    for each in cohorts[:_MOST_PANELS]:
        for label in in_order(outcome, each.dichotomies):
            shown, aucs = groups.setdefault("" if together else say.note(each.title), ({}, []))
            name = (
                say.note(time_words(outcome, float(label)))
                if outcome.time
                else dichotomy_words(outcome, label, say)
            )
            shown[say.note(each.title) if together else name] = each.dichotomies[label]
            aucs.append(each.by_dichotomy[label]["auc"])
    return dict(groups)


def further_blocks(cohorts: Sequence[Judged], say: Say) -> list[Block]:
    """For the supplement."""
    blocks: list[Block] = [*supplement_tables(cohorts, say)]
    if cohorts[0].family.facts.is_amount:
        blocks.append(_residuals(cohorts[0], say))
    return [Heading(say("More on performance")), *blocks] if blocks else []


def _residuals(judged: Judged, say: Say) -> Figure:
    found = amount_residuals(judged.family, judged.predictions)
    caption = say(
        "Errors of prediction. On the left is their mean ± 1.96 SD in equal groups of patients; "
        "where that is widest, the prediction interval is too narrow."
    )
    if "lower" not in judged.cutoffs:  # its intervals follow the errors
        caption = say(
            "Errors of prediction, for {scale}. On the left is their mean ± 1.96 SD in equal "
            "groups of patients.",
            scale=scale_name(judged.family.outcome),
        )
    return Figure("residuals", caption, partial(draw_residuals, found, say=say), (FULL_WIDTH, 3.0))


def _numeric_calibration(cohorts: Sequence[Judged], say: Say) -> Figure:
    draws = {
        say.note(each.title): partial(
            draw_calibration,
            {},
            amount_calibration(each.family, each.predictions),
            say=say,
            risks=False,
            log=each.family.outcome.log,
        )
        for each in cohorts[:_MOST_PANELS]
    }
    caption = say(
        "Calibration for {target}: the observed mean, with its 95% confidence interval, in equal "
        "groups of patients by prediction.",
        target=cohorts[0].family.outcome.name,
    )
    if cohorts[0].family.outcome.log:
        caption = say(
            "Calibration for {target}: the observed geometric mean, with its 95% confidence "
            "interval, in equal groups of patients by prediction. The axes are logarithmic.",
            target=cohorts[0].family.outcome.name,
        )
    return paneled("calibration", caption, draws, SQUARE)


def _decisions(cohorts: Sequence[Judged], say: Say) -> Figure:
    """Of each class in the first cohort, or else of each horizon in each cohort."""
    first, outcome, model = cohorts[0], cohorts[0].family.outcome, say("Model")
    if outcome.classes:
        caption = say("Decision curves: {cohort}.", cohort=first.title)
        groups = {
            dichotomy_words(outcome, label, say): {model: each}
            for label, each in first.dichotomies.items()
        }
    elif len({label for each in cohorts for label in each.dichotomies}) > 1:
        caption = say("Decision curves for {target}.", target=subject_words(outcome, say))
        groups = _by_time(cohorts, say)
    else:
        label = next(label for each in cohorts for label in each.dichotomies)
        caption = say("Decision curves for {target}.", target=dichotomy_words(outcome, label, say))
        groups = {
            say.note(each.title): {model: each.dichotomies[label]}
            for each in cohorts
            if label in each.dichotomies
        }
    if len(groups) > _MOST_SMALL_PANELS:
        cut = say(
            "The first {shown} of {count} are shown.", shown=_MOST_SMALL_PANELS, count=len(groups)
        )
        caption = say.sentences([caption, cut])
    return decision_figure(dict(list(groups.items())[:_MOST_SMALL_PANELS]), caption, say)


def _by_time(cohorts: Sequence[Judged], say: Say) -> dict[str, dict[str, Predictions]]:
    """A panel for each cohort and horizon."""
    outcome, found = cohorts[0].family.outcome, {}
    for each in cohorts:
        for label in in_order(outcome, each.dichotomies):
            title = say.note(time_words(outcome, float(label)))
            if len(cohorts) > 1:
                title = say("{label}: {name}", label=title, name=each.title)
            found[title] = {say("Model"): each.dichotomies[label]}
    return found


def figures_sentence(figures: Sequence[Figure], say: Say) -> str:
    subjects = {
        "roc": say("discrimination"),
        "calibration": say("calibration"),
        "decision_curve": say("net benefit"),
    }
    shown = [each.name for each in figures if each.name in subjects]
    values = {
        "figures": say.listing(map(refer, shown)),
        "subjects": say.listing(subjects[name] for name in shown),
    }
    return (
        say("{figures} show {subjects}.", **values)
        if len(shown) > 1
        else say("{figures} shows {subjects}.", **values)
    )

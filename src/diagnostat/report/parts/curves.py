"""The figures of how a model did in each cohort, for any kind of outcome."""

from collections.abc import Iterator, Sequence
from functools import partial

from diagnostat.judging.judged import Judged
from diagnostat.report.figures import survival
from diagnostat.report.figures.canvas import FULL_WIDTH
from diagnostat.report.figures.forest import draw_residuals
from diagnostat.report.figures.performance import SQUARE, draw_calibration, fitting_size
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.incidence import incidence_by_risk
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
from diagnostat.text.numbers import p_statement
from diagnostat.validation.curves import smoothed_calibration
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.numeric import numeric_calibration, residual_summary
from diagnostat.validation.survival import risk_groups
from diagnostat.wording.outcomes import dichotomy_words, time_words

_MOST_PANELS = 6


def curve_figures(cohorts: Sequence[Judged], say: Say) -> Iterator[Figure]:
    """Named calibration; with risks, also roc and decision_curve; with survival, also survival."""
    if cohorts[0].family.facts.is_amount:
        yield _numeric_calibration(cohorts, say)
        return
    outcome, groups = cohorts[0].family.outcome, curve_groups(cohorts, say)
    if groups:  # the verdict names any outcome that has nobody on one side
        yield from _risk_figures(cohorts, groups, say)
    if outcome.facts.has_competing:
        yield from incidence_by_risk(cohorts[:_MOST_PANELS], risk_group_names, say)
    elif outcome.time is not None:
        yield from _survival(cohorts, outcome.time, say)


def _risk_figures(
    cohorts: Sequence[Judged], groups: dict[str, tuple[Named, list[Estimate]]], say: Say
) -> Iterator[Figure]:
    outcome = cohorts[0].family.outcome
    labels = {label for each in cohorts for label in each.dichotomies}
    target = outcome.name if len(labels) > 1 else dichotomy_words(outcome, min(labels), say)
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
    calibrations = {
        title: partial(draw_calibrations, shown, say) for title, (shown, _) in groups.items()
    }
    unsmoothed = say(
        "Where risks hardly vary, or separate the outcomes, no curve can be fitted, and groups of "
        "patients stand in for it."
    ) * any(smoothed_calibration(each) is None for each in curves)
    key = calibration_key(min(len(shown) for shown, _ in groups.values()))
    caption = say.sentences([say("Calibration for {target}.", target=target), key, unsmoothed])
    yield paneled("calibration", caption, calibrations, size)
    yield _decisions(cohorts, say)


def curve_groups(cohorts: Sequence[Judged], say: Say) -> dict[str, tuple[Named, list[Estimate]]]:
    """By panel, the curves and their AUCs. Cohorts share a panel if each has only one curve."""
    outcome, groups = cohorts[0].family.outcome, dict[str, tuple[dict, list]]()
    together = len({label for each in cohorts for label in each.dichotomies}) == 1
    for each in cohorts[:_MOST_PANELS]:
        for label, predictions in each.dichotomies.items():
            shown, aucs = groups.setdefault("" if together else say.note(each.title), ({}, []))
            name = (
                say.note(time_words(outcome, float(label)))
                if outcome.time
                else dichotomy_words(outcome, label, say)
            )
            shown[say.note(each.title) if together else name] = predictions
            aucs.append(each.by_dichotomy[label]["auc"])
    return dict(groups)


def further_blocks(cohorts: Sequence[Judged], say: Say) -> list[Block]:
    """For the supplement."""
    blocks: list[Block] = [*supplement_tables(cohorts, say)]
    if cohorts[0].family.facts.is_amount:
        blocks.append(_residuals(cohorts[0], say))
    return [Heading(say("More on performance")), *blocks] if blocks else []


def _residuals(judged: Judged, say: Say) -> Figure:
    found = residual_summary(judged.predictions)
    caption = say(
        "Errors of prediction. On the left is their mean ± 1.96 SD in equal groups of patients; "
        "where that is widest, the prediction interval is too narrow."
    )
    return Figure("residuals", caption, partial(draw_residuals, found, say=say), (FULL_WIDTH, 3.0))


def _numeric_calibration(cohorts: Sequence[Judged], say: Say) -> Figure:
    draws = {
        say.note(each.title): partial(
            draw_calibration, {}, numeric_calibration(each.predictions), say=say, risks=False
        )
        for each in cohorts[:_MOST_PANELS]
    }
    caption = say(
        "Calibration for {target}: the observed mean, with its 95% confidence interval, in equal "
        "groups of patients by prediction.",
        target=cohorts[0].family.outcome.name,
    )
    return paneled("calibration", caption, draws, SQUARE)


def _decisions(cohorts: Sequence[Judged], say: Say) -> Figure:
    """Of each class in the first cohort, or else of the first horizon in each cohort."""
    first, outcome, model = cohorts[0], cohorts[0].family.outcome, say("Model")
    if outcome.classes:
        caption = say("Decision curves: {cohort}.", cohort=first.title)
        groups = {
            dichotomy_words(outcome, label, say): {model: each}
            for label, each in first.dichotomies.items()
        }
    else:
        label = next(label for each in cohorts for label in each.dichotomies)
        caption = say("Decision curves for {target}.", target=dichotomy_words(outcome, label, say))
        groups = {
            say.note(each.title): {model: each.dichotomies[label]}
            for each in cohorts
            if label in each.dichotomies
        }
    return decision_figure(dict(list(groups.items())[: _MOST_PANELS + 3]), caption, say)


def risk_group_names(count: int, say: Say) -> list[str]:
    low, middle, high = say("Low risk"), say("Middle risk"), say("High risk")
    return {1: [say("All")], 2: [low, high], 3: [low, middle, high]}[count]


def _survival(cohorts: Sequence[Judged], time: str, say: Say) -> Iterator[Figure]:
    for number, each in enumerate(cohorts[:_MOST_PANELS], 1):
        found = risk_groups(each.predictions)
        names = risk_group_names(len(found.groups), say)
        caption = say(
            "Kaplan–Meier curves, with 95% confidence bands, of equal groups by predicted risk: "
            "{cohort}.",
            cohort=each.title,
        )
        if found.log_rank_p >= 0:
            caption = say.sentences(
                [caption, say("Log-rank {p}.", p=p_statement(found.log_rank_p))]
            )
        draw = partial(survival.draw_survival, found, names, time, say=say)
        yield Figure(
            "survival" if number == 1 else f"survival_{number}", caption, draw, survival.SIZE
        )


def figures_sentence(figures: Sequence[Figure], say: Say) -> str:
    subjects = {
        "roc": say("discrimination"),
        "calibration": say("calibration"),
        "decision_curve": say("net benefit"),
        "survival": say("survival by risk group"),
        "incidence_by_risk": say("cumulative incidence by risk group"),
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

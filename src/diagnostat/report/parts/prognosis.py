"""Risk groups in each cohort: their cut-offs, hazard ratios, rates and curves."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from diagnostat.equation.nomogram import Nomogram
from diagnostat.families.family import Family
from diagnostat.judging.judged import Judged
from diagnostat.judging.prognosis import Prognosis, PrognosticGroup, prognosis, risk_cuts
from diagnostat.report.figures.incidence import draw_incidence
from diagnostat.report.figures.survival import RISING, SIZE, draw_survival
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.time_axis import time_axis
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say, interval
from diagnostat.wording.outcomes import risk_words, survival_words, time_words
from diagnostat.wording.prognosis import (
    curves_test_sentence,
    cuts_sentence,
    ratio_sentences,
    risk_group_names,
)

_MOST_COHORTS = 6


def prognosis_blocks(
    cohorts: Sequence[Judged], cuts: Sequence[float], say: Say, nomogram: Nomogram | None = None
) -> Iterator[Block]:
    """Nothing without follow-up. If the model has no `cuts`, the first cohort's risks give them."""
    family, outcome = cohorts[0].family, cohorts[0].family.outcome
    are_own = not cuts
    if not (cuts := cuts or risk_cuts(family, cohorts[0].predictions.scores[0])):
        return
    cohorts = cohorts[:_MOST_COHORTS]
    step, axis = time_axis(outcome, cohorts[0].predictions.y, say)
    found = [prognosis(family, each.predictions, cuts, step) for each in cohorts]
    figures = [
        _figure(*pair, number, axis, say)
        for number, pair in enumerate(zip(cohorts, found, strict=True), 1)
    ]
    places = say.listing(map(refer, ["prognostic_groups", *(each.name for each in figures)]))
    sentences = [
        cuts_sentence(cuts, outcome, are_own, say),
        _points_sentence(cuts, family, nomogram, say),
        *(
            text
            for pair in zip(cohorts, found, strict=True)
            for text in ratio_sentences(*pair, say)
        ),
        say("See {places}.", places=places),
    ]
    yield Heading(say("Risk groups"))
    yield Paragraph(say.sentences(sentences))
    yield _table(cohorts, found, say)
    yield from figures


def _points_sentence(
    cuts: Sequence[float], family: Family, nomogram: Nomogram | None, say: Say
) -> str:
    if nomogram is None:
        return ""
    totals = nomogram.total_points(family.link(np.array(cuts)))
    points = say.listing(numbers.fixed(each, 1) for each in totals)
    return say("On the nomogram, that is at {points} total points.", points=points)


def _table(cohorts: Sequence[Judged], found: Sequence[Prognosis], say: Say) -> TableBlock:
    outcome, cuts = cohorts[0].family.outcome, found[0].cuts
    effect, competes = outcome.facts.effect, outcome.facts.has_competing
    names, ends = risk_group_names(len(cuts) + 1, say), list(map(numbers.stated_percent, cuts))
    spans = [f"< {ends[0]}", *(f"{ends[0]}–{each}" for each in ends[1:]), f"≥ {ends[-1]}"]
    labels = [say("{name} ({span})", name=n, span=s) for n, s in zip(names, spans, strict=True)]
    times = [say.note(time_words(outcome, each)) for each in sorted(outcome.horizons)]
    header = [
        say("Risk group"),
        say("Events/n"),
        say("{measure} (95% CI)", measure=effect.abbreviation),
        *times,
    ]
    rows, titles = list[list[str]](), set[int]()
    for judged, each in zip(cohorts, found, strict=True):
        if len(cohorts) > 1:
            titles.add(len(rows))
            rows.append([say.note(judged.title), *[""] * (len(header) - 1)])
        rows += [[labels[group.position], *_cells(group, competes, say)] for group in each.groups]
    rate = say("Cumulative incidence") if competes else survival_words(outcome, None, say)
    risk = risk_words(outcome, numbers.quantity(outcome.horizons[0], 10), say)
    note = [
        say("The groups' cut-offs are predictions ({risk}).", risk=risk),
        say("Values are Aalen–Johansen estimates with 95% confidence intervals.")
        if competes
        else say("Rates are Kaplan–Meier estimates with 95% confidence intervals."),
        say("In cross-validation, each patient was placed by a model that was fitted without them.")
        * any(each.predictions.cross_validated for each in cohorts),
        say("The rates' intervals take a patient's records as independent, so may be too narrow.")
        * any(each.patients < each.rows for each in cohorts),
        say("A dash marks what too few events, or too short a follow-up, leave unknown.")
        * any(numbers.UNDEFINED in row for row in rows),
        effect.key,
    ]
    return TableBlock(
        say("Outcomes by risk group"),
        header,
        rows,
        say.sentences(note),
        strong=titles,
        indented=set(range(len(rows))) - titles if titles else (),
        over=["", "", "", *[say("{rate}, %", rate=rate)] * len(times)],
        name="prognostic_groups",
    )


def _cells(group: PrognosticGroup, competes: bool, say: Say) -> Iterator[str]:
    yield f"{group.events:,}/{group.rows:,}"
    yield say("Reference") if group.ratio is None else say.estimate(group.ratio, "ratio")
    assert group.risks.lower is not None and group.risks.upper is not None
    for risk, lower, upper in zip(group.risks.y, group.risks.lower, group.risks.upper, strict=True):
        limits = (risk, lower, upper) if competes else (1 - risk, 1 - upper, 1 - lower)
        yield say.note(interval(*limits, "percent")).replace("%", "")


def _figure(judged: Judged, found: Prognosis, number: int, axis: str, say: Say) -> Figure:
    outcome = judged.family.outcome
    every = risk_group_names(len(found.cuts) + 1, say)
    names = [every[each.position] for each in found.groups]
    series = [RISING[each.position * 2 // len(found.cuts)] for each in found.groups]
    if outcome.facts.has_competing:
        name = "incidence_by_risk"
        caption = say(
            "Cumulative incidence of the event by risk group, with 95% confidence bands: {cohort}.",
            cohort=judged.title,
        )
        draw = partial(draw_incidence, found.curves, names, axis, say=say, series=series)
    else:
        name, rate = "survival", survival_words(outcome, None, say)
        caption = say(
            "Kaplan–Meier curves by risk group, with 95% confidence bands: {cohort}.",
            cohort=judged.title,
        )
        labels = axis, rate, found.p_value
        draw = partial(draw_survival, found.curves, names, *labels, say=say, series=series)
    caption = say.sentences([caption, curves_test_sentence(found.p_value, outcome, say)])
    return Figure(name + f"_{number}" * (number > 1), caption, draw, SIZE)

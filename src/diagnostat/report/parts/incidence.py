"""The cumulative incidence of competing events, with Gray's test, for a study or a regression."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from diagnostat.families.outcome import Outcome
from diagnostat.judging.incidence import FEWEST, ByLevel, Endings, Incidences, incidences
from diagnostat.report.figures.incidence import draw_causes, draw_incidence
from diagnostat.report.figures.survival import SIZE
from diagnostat.report.manuscript import cite, refer
from diagnostat.report.parts.time_axis import time_axis
from diagnostat.tables.cohort import Cohort
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Paragraph, TableBlock
from diagnostat.text.labels import short, shortened
from diagnostat.text.language import Say, interval
from diagnostat.validation.curves import Curve
from diagnostat.wording.competing import competing_sentence
from diagnostat.wording.outcomes import time_words
from diagnostat.wording.prognosis import curves_test_sentence

_MOST_FIGURES, _MOST_CURVES, _MOST_VARIABLES = 3, 5, 12


def incidence_methods(outcome: Outcome, say: Say) -> str:
    """Nothing, unless events compete."""
    if not outcome.competing:
        return ""
    estimated = say(
        "Cumulative incidence was estimated by the Aalen–Johansen method {aalen}, and compared "
        "between groups by Gray's test {gray}. Censoring was assumed to be unrelated to the "
        "predictors and to both events.",
        aalen=cite("aalen1978"),
        gray=cite("gray1988"),
    )
    return say.sentences([competing_sentence(outcome), estimated])


def incidence_blocks(
    cohort: Cohort, positions: Iterable[int], say: Say, title: str = ""
) -> Iterator[Block]:
    """Nothing, unless events compete. `title` names the cohort, if the report has others."""
    outcome = cohort.outcome
    if not outcome.competing:
        return
    listed = [j for j in positions if cohort.variables[j].levels][:_MOST_VARIABLES]
    step, axis = time_axis(outcome, cohort.y, say)
    found = incidences(cohort, listed, step)
    whose = say("Cohort: {title}.", title=title) * bool(title)
    yield Paragraph(_sentences(found, outcome, title, say))
    yield _table(found, cohort, whose, say)
    caption = say(
        "Cumulative incidence of the event ({name} = {event}) and of the competing event, with 95% "
        "confidence bands.",
        name=outcome.name,
        event=outcome.event,
    )
    draw = partial(draw_causes, found.event_curve, found.rival_curve, axis, say=say)
    yield Figure("incidence", say.sentences([caption, whose]), draw, SIZE)
    for number, each in enumerate(_drawn(found), 1):
        caption = say(
            "Cumulative incidence of the event by {name}, with 95% confidence bands.",
            name=each.variable,
        )
        test = curves_test_sentence(each.event_p, outcome, say)
        names, series = shortened(list(each.levels), 18), range(len(each.levels))
        draw = partial(draw_incidence, each.curves, names, axis, say=say, series=series)
        draw = partial(draw, title=short(each.variable, 30))
        yield Figure(f"incidence_{number}", say.sentences([caption, test, whose]), draw, SIZE)


def _drawn(found: Incidences) -> list[ByLevel]:
    return [
        each
        for each in found.variables
        if len(each.levels) <= _MOST_CURVES and min(e.rows for e in each.levels.values()) >= FEWEST
    ][:_MOST_FIGURES]


def _sentences(found: Incidences, outcome: Outcome, title: str, say: Say) -> str:
    everyone, last = found.everyone, len(found.times) - 1
    count = {"rivals": everyone.rivals, "share": numbers.percent(everyone.rivals / everyone.rows)}
    counted = say("A competing event came first in {rivals:,} ({share}).", **count)
    risks = say(
        "At {time}, the cumulative incidence was {event} for the event and {rival} for the "
        "competing event ({table}, {figure}).",
        time=time_words(outcome, found.times[last]),
        event=_risk(everyone.event_risk, last, 0.95),
        rival=_risk(everyone.rival_risk, last, 0.95),
        table=refer("incidence_table"),
        figure=refer("incidence"),
    )
    if title:
        counted = say(
            "{title}: a competing event came first in {rivals:,} ({share}).", title=title, **count
        )
    drawn = _drawn(found)
    curves = say(
        "Curves by {names} are in {figures}.",
        names=say.listing(each.variable for each in drawn),
        figures=say.listing(refer(f"incidence_{k + 1}") for k in range(len(drawn))),
    )
    return say.sentences([counted, risks, curves * bool(drawn)])


def _risk(curve: Curve, at: int, level: float | None = None) -> str:
    assert curve.lower is not None
    assert curve.upper is not None
    return interval(curve.y[at], curve.lower[at], curve.upper[at], "percent", level=level)


def _table(found: Incidences, cohort: Cohort, whose: str, say: Say) -> TableBlock:
    """A part for the event and one for the competing event, since a page is too narrow for both."""
    times = [say.note(time_words(cohort.outcome, each)) for each in found.times]
    is_tested = any(each.event_p >= 0 for each in found.variables)
    header = [say("Group"), say("Events / patients"), *times, *["P"] * is_tested]
    rows, strong, indented = list[list[str]](), set[int](), set[int]()

    def add(name: str, endings: Endings | None, is_rival: bool, p: float = np.nan) -> None:
        cells = [""] * (1 + len(times))
        if endings is not None:
            count = endings.rivals if is_rival else endings.events
            risk = endings.rival_risk if is_rival else endings.event_risk
            cells = [f"{count:,} / {endings.rows:,}"]
            cells += [say.note(_risk(risk, at)) for at in range(len(times))]
        rows.append([name, *cells, *[numbers.p_value(p) if p >= 0 else ""] * is_tested])

    for is_rival, name in enumerate((say("Event"), say("Competing event"))):
        strong.add(len(rows))
        add(name, found.everyone, bool(is_rival))
        for each in found.variables:
            add(each.variable, None, bool(is_rival), each.rival_p if is_rival else each.event_p)
            for level, endings in each.levels.items():
                indented.add(len(rows))
                add(level, endings, bool(is_rival))
    note = [
        say("Values are Aalen–Johansen estimates with 95% confidence intervals."),
        say("P values are from Gray's test, with no adjustment for other variables.") * is_tested,
        say("The intervals take a patient's records as independent, so they may be too narrow.")
        * (cohort.patients is not None),
        whose,
    ]
    return TableBlock(
        say("Cumulative incidence of the event and of the competing event"),
        header,
        rows,
        say.sentences(note),
        strong=strong,
        indented=indented,
        name="incidence_table",
    )

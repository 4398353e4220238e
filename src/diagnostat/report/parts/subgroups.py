"""Performance within subgroups or centres, as tables and a forest plot."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from diagnostat.families.family import Family
from diagnostat.judging.subgroups import FEWEST_PER_CLASS, Strata, Stratum
from diagnostat.report.figures.intervals import (
    MOST_ROWS,
    IntervalRow,
    draw_intervals,
    intervals_size,
)
from diagnostat.serving.external import ExternalValidation
from diagnostat.text.blocks import Block, Figure, Heading, TableBlock
from diagnostat.text.language import Interval, Say
from diagnostat.text.log_measures import on_model_scale
from diagnostat.text.numbers import count, p_statement, p_value
from diagnostat.wording.outcomes import horizon_words, target_words

_BESIDE = ("observed_expected", "sensitivity", "specificity", "rmse", "interval_coverage")


def subgroup_blocks(
    found: Sequence[Strata],
    family: Family,
    overall: Interval,
    say: Say,
    cohorts: Mapping[str, ExternalValidation] | None = None,
    own_title: str = "",
) -> Iterator[Block]:
    """`cohorts` are a study's validation cohorts, by title. Their subgroups follow its own."""
    if not found:
        return
    others = {title: each for title, each in (cohorts or {}).items() if each.strata}
    yield Heading(say("Subgroups"))
    own = say.note(own_title) if others else ""
    yield from (_table(each, family, own, say) for each in found)
    yield from _forest(found, family, overall, "subgroups", own, say)
    for number, (title, cohort) in enumerate(others.items(), 2):
        yield from (_table(each, family, title, say) for each in cohort.strata)
        headline = cohort.performance[family.headline]
        yield from _forest(cohort.strata, family, headline, f"subgroups_{number}", title, say)


def _table(found: Strata, family: Family, cohort: str, say: Say) -> TableBlock:
    outcome, first = family.outcome, found.strata[0]
    wanted = (family.headline, *_BESIDE, *["accuracy"] * bool(outcome.classes))
    keys = [key for key in on_model_scale(wanted, first.performance) if key in first.performance]
    sizes = [say("Patients") if first.events is None else say("Events / patients")]
    notes = [
        say(
            "Values in brackets are 95% confidence intervals. No {measure} is given where fewer "
            "than {fewest} patients have one of the outcomes.",
            measure=say.title(family.headline),
            fewest=FEWEST_PER_CLASS,
        )
    ]
    if outcome.time is not None:
        target = target_words(outcome, say)
        sizes.append(say("Events by {horizon}", horizon=horizon_words(outcome)))
        notes.append(say("Except for the C-index, measures are of {target}.", target=target))
    if pooled := found.pooled.get(family.headline):
        notes.append(
            say(
                "For a difference in {measure} between the subgroups, {p} (Cochran's Q test).",
                measure=say.title(family.headline),
                p=p_statement(pooled.p_value),
            )
        )
    rows = [
        [
            _level(each, say),
            _size(each),
            *([] if each.events_by_horizon is None else [count(each.events_by_horizon)]),
            *(say.measure(key, each.performance.get(key)) for key in keys),
        ]
        for each in found.strata
    ]
    caption = _in_cohort(cohort, say("Performance by {column}", column=found.column), say)
    return TableBlock(
        caption, [found.column, *sizes, *map(say.title, keys)], rows, say.sentences(notes)
    )


def _forest(
    found: Sequence[Strata], family: Family, overall: Interval, name: str, cohort: str, say: Say
) -> Iterator[Figure]:
    key = family.headline
    drawn = [
        IntervalRow(
            each.column,
            (value.estimate, value.lower, value.upper),
            [say.measure(key, value), _size(stratum), _difference(each, stratum, key)],
            _level(stratum, say),
        )
        for each in found
        for stratum in each.strata
        if math.isfinite((value := stratum.performance[key]).estimate)
    ]
    if 0 < len(drawn) <= MOST_ROWS:
        headings = [
            say("{measure} (95% CI)", measure=say.title(key)),
            "n" if family.outcome.event is None else say("Events/n"),
            "P",
        ]
        draw = partial(
            draw_intervals,
            drawn,
            axis_label=say.title(key),
            reference=overall.estimate,
            headings=headings,
        )
        caption = say.sentences(
            [
                say("Performance in subgroups. The dashed line is that in all patients."),
                say("P is for a difference between a variable's subgroups."),
            ]
        )
        yield Figure(name, _in_cohort(cohort, caption, say), draw, intervals_size(drawn))


def _difference(found: Strata, stratum: Stratum, key: str) -> str:
    """It stands in the first row that has a figure."""
    first = next(each for each in found.strata if math.isfinite(each.performance[key].estimate))
    pooled = found.pooled.get(key) if stratum is first else None
    return p_value(pooled.p_value) if pooled else ""


def _in_cohort(cohort: str, caption: str, say: Say) -> str:
    return say("{label}: {name}", label=cohort, name=caption) if cohort else caption


def _level(stratum: Stratum, say: Say) -> str:
    return say("Missing") if stratum.level is None else stratum.level


def _size(stratum: Stratum) -> str:
    return (
        count(stratum.rows)
        if stratum.events is None
        else f"{count(stratum.events)}/{count(stratum.rows)}"
    )

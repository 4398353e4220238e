"""Performance within subgroups or centres, as tables and a forest plot."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from diagnostat.families.family import Family
from diagnostat.report.figures.intervals import MOST_ROWS, Row, draw_intervals, intervals_size
from diagnostat.study.analyses.subgroups import FEWEST_PER_CLASS, Strata, Stratum
from diagnostat.text.blocks import Block, Figure, Heading, Table
from diagnostat.text.language import Interval, Say
from diagnostat.text.numbers import count

_BESIDE = ("observed_expected", "sensitivity", "specificity", "rmse", "interval_coverage")


def subgroup_blocks(
    found: Sequence[Strata], family: Family, overall: Interval, say: Say
) -> Iterator[Block]:
    if not found:
        return
    key = family.headline
    yield Heading(say("Subgroups"))
    for each in found:
        known = each.strata[0].performance
        keys = [
            key,
            *(k for k in (*_BESIDE, *["accuracy"] * bool(family.outcome.classes)) if k in known),
        ]
        rows = [
            [
                _level(stratum, say),
                _size(stratum),
                *(say.measure(k, stratum.performance.get(k)) for k in keys),
            ]
            for stratum in each.strata
        ]
        size = say("Patients") if each.strata[0].events is None else say("Events / patients")
        note = say(
            "Values in brackets are 95% confidence intervals. No {measure} is given where fewer "
            "than {fewest} patients have one of the outcomes.",
            measure=say.title(key),
            fewest=FEWEST_PER_CLASS,
        )
        yield Table(
            say("Performance by {column}", column=each.column),
            [each.column, size, *map(say.title, keys)],
            rows,
            note,
        )
    drawn = [
        Row(
            each.column,
            (value.estimate, value.lower, value.upper),
            [say.measure(key, value), _size(stratum)],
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
        ]
        draw = partial(
            draw_intervals,
            drawn,
            axis_label=say.title(key),
            reference=overall.estimate,
            headings=headings,
        )
        caption = say("Performance in subgroups. The dashed line is that in all patients.")
        yield Figure("subgroups", caption, draw, intervals_size(drawn))


def _level(stratum: Stratum, say: Say) -> str:
    return say("Missing") if stratum.level is None else stratum.level


def _size(stratum: Stratum) -> str:
    return (
        count(stratum.rows)
        if stratum.events is None
        else f"{count(stratum.events)}/{count(stratum.rows)}"
    )

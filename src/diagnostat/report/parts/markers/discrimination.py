"""Markers' AUCs, ROC curves and paired comparisons, at each horizon if there are any."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from diagnostat.biomarkers.result import MOST_DRAWN, Marker, Markers
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.roc import roc_figure
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say, interval
from diagnostat.wording.marker_findings import ranking_findings
from diagnostat.wording.markers import own_patients_note, titles
from diagnostat.wording.outcomes import time_words


def horizons_in_order(result: Markers, say: Say) -> list[tuple[int, str]]:
    """Each one's position and name, from the earliest. A yes/no outcome has one, with no name."""
    outcome = result.cohort.outcome
    places = sorted(enumerate(outcome.horizons), key=lambda each: each[1])
    return [(k, say.note(time_words(outcome, time))) for k, time in places] or [(0, "")]


def discrimination_blocks(result: Markers, shown: Sequence[Marker], say: Say) -> Iterator[Block]:
    figures = [_roc(result, *each, say) for each in horizons_in_order(result, say)]
    where = say(
        "{table} and {figure} show the markers' discrimination.",
        table=refer("aucs"),
        figure=refer("roc"),
    )
    if len(figures) > 1:
        where = say(
            "{table} gives the AUCs, and the curves are in {figures}.",
            table=refer("aucs"),
            figures=say.listing(refer(each.name) for each in figures),
        )
    several = len(result.singles) > 1
    pairs = say("The markers are compared in {table}.", table=refer("pairs"))
    yield Heading(say("Discrimination"))
    yield Paragraph(say.sentences([where, *ranking_findings(result), pairs * several]))
    yield _auc_table(result, shown, say)
    yield from figures
    if several:
        yield _pairs_table(result, say)


def _auc_table(result: Markers, shown: Sequence[Marker], say: Say) -> TableBlock:
    directions = {"higher": say("Higher"), "lower": say("Lower")}
    rows, strong, indented = list[list[str]](), set[int](), set[int]()
    horizons = horizons_in_order(result, say)
    for k, time in horizons:
        if len(horizons) > 1:
            strong.add(len(rows))
            rows.append([time, *[""] * 5])
        for title, each in zip(titles(result, shown, say), shown, strict=True):
            auc, scores, held_out = each.areas[k]
            tests = ["", ""] if k else map(numbers.p_value, (each.p_value, each.p_holm))
            side = each.positive_label or directions[each.direction]
            counts = f"{int(scores.y.sum()):,}/{len(scores.y):,}"
            rows.append([title, side, counts, say.estimate(auc), *tests])
            if held_out:
                rows[-1][-1] = ""
                indented.add(len(rows))
                rows.append([say("Held out"), "", "", say.estimate(held_out), "", ""])
    header = [say("Marker"), say("Values that suggest the outcome"), say("Events/total")]
    header += [say("AUC (95% CI)"), "P", say("Adjusted P")]
    fitted = say(
        "The combination's first row is apparent, and flatters it; compare the markers with its "
        "held-out row. Its P is that of the regression as a whole."
    )
    cut = say(
        "Of {count:,} markers, those with the highest AUCs are shown.", count=len(result.singles)
    )
    note = [
        say("P is against an AUC of 0.5."),
        say("Only {time} was tested.", time=dict(horizons)[0]) * (len(horizons) > 1),
        fitted * bool(result.combined),
        own_patients_note(shown, say),
        cut * (len(shown) < len(result.markers)),
    ]
    caption = say("Discrimination of each marker")
    if result.cohort.outcome.time:
        caption = say("Time-dependent AUCs at {times}", times=say.listing(t for _, t in horizons))
    return TableBlock(caption, header, rows, say.sentences(note), 2, strong, indented, name="aucs")


def _roc(result: Markers, position: int, time: str, say: Say) -> Figure:
    singles, combined = result.singles[:MOST_DRAWN], result.combined
    areas = {each.name: (each.shared or each.areas)[position] for each in singles}
    caption = [say("ROC curves of the markers.")]
    if len(singles) < len(result.singles):
        caption = [say("ROC curves of the {n} markers with the highest AUCs.", n=len(singles))]
    if time:
        caption.append(say("They are time-dependent, at {time}.", time=time))
    if singles[0].shared:
        caption.append(
            say(
                "All are of the {n:,} patients who have every one of these markers, so the AUCs "
                "may differ from those in {table}.",
                n=singles[0].shared[0].scores.patient_count,
                table=refer("aucs"),
            )
        )
    elif own_patients_note(singles, say):
        caption.append(
            say("Each is of the patients who have that marker, so compare them only in pairs.")
        )
    if combined and (held_out := combined.areas[position].held_out):
        areas = {say("Combined (apparent)"): combined.areas[position], **areas}
        caption.append(
            say("The combination's held-out AUC is {auc}.", auc=say.estimate(held_out, level=0.95))
        )
    curves = {name: each.scores for name, each in areas.items()}
    figure = roc_figure(curves, [e.auc for e in areas.values()], say.sentences(caption), say)
    return replace(figure, name=f"roc_{position + 1}") if position else figure


def pair_cells(pair: pd.Series, say: Say) -> list[str]:
    """The two AUCs, their difference, and its P before and after adjustment."""
    return [
        *map(numbers.fixed, pair[["auc_first", "auc_second"]]),
        say.note(interval(pair["difference"], pair["lower"], pair["upper"], signed=True)),
        *map(numbers.p_value, pair[["p_value", "p_holm"]]),
    ]


def under_horizons(
    result: Markers, parts: Sequence[list[list[str]]], say: Say
) -> tuple[list[list[str]], set[int]]:
    """The rows of each horizon beneath its name, if there are several; and the names' rows."""
    rows, strong = list[list[str]](), set[int]()
    for k, time in horizons_in_order(result, say):
        if len(parts) > 1:
            strong.add(len(rows))
            rows.append([time, *[""] * (len(parts[k][0]) - 1)])
        rows += parts[k]
    return rows, strong


def _pairs_table(result: Markers, say: Say) -> TableBlock:
    names, parts = [each.name for each in result.singles[:MOST_DRAWN]], []
    for position in range(len(result.best.areas)):
        pairs = result.pairs_of(combined=False, position=position)
        parts.append(
            [
                [pair["first"], pair["second"], numbers.count(pair["n"]), *pair_cells(pair, say)]
                for _, pair in pairs[pairs["second"].isin(names)].iterrows()
            ]
        )
    header = [say("Marker"), say("Compared with"), "n", say("First AUC"), say("Second AUC")]
    header += [say("Difference in AUC (95% CI)"), "P", say("Adjusted P")]
    count = len(result.singles) * (len(result.singles) - 1) // 2
    test = say(
        "P values are from DeLong's test, and are adjusted for all {n:,} pair{n:plural}. The "
        "intervals are not adjusted.",
        n=count,
    )
    if result.cohort.outcome.time:
        test = say(
            "P values are adjusted for all {n:,} pair{n:plural} at each time. The intervals are "
            "not adjusted.",
            n=count,
        )
    note = say.sentences([say("Each row is of the patients who have both values."), test])
    rows, strong = under_horizons(result, parts, say)
    caption = say("Comparisons between markers")
    return TableBlock(caption, header, rows, note, 2, strong, name="pairs")

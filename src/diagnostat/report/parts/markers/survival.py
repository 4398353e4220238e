"""Survival on each side of the markers' cut-offs, apparent and held out."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from diagnostat.biomarkers.result import MOST_DRAWN, Marker, Markers, Split
from diagnostat.report.figures.incidence import draw_incidence
from diagnostat.report.figures.survival import SIZE, draw_survival
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.time_axis import time_axis
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, TableBlock
from diagnostat.text.labels import short
from diagnostat.text.language import Say
from diagnostat.validation.survival import group_curves
from diagnostat.wording.marker_findings import clear_splits, hazard_ratio, split_findings
from diagnostat.wording.markers import own_patients_note, titles
from diagnostat.wording.outcomes import survival_words

_OPPOSITE = {"≥": "<", ">": "≤", "≤": ">", "<": "≥", "=": "≠"}


def survival_blocks(result: Markers, shown: Sequence[Marker], say: Say) -> Iterator[Block]:
    if not result.cohort.outcome.time:
        return
    figures = list(survival_figures(result, False, say))
    names = ["groups", *(e.name for e in (*figures, *survival_figures(result, True, say)))]
    places = say("See {places}.", places=say.listing(map(refer, names)))
    yield Heading(say("Outcomes on each side of the cut-offs"))
    yield Paragraph(say.sentences([*split_findings(result), places]))
    yield _table(result, shown, say)
    yield from figures


def survival_figures(result: Markers, held_out: bool, say: Say) -> Iterator[Figure]:
    singles = {each.name: each for each in (*clear_splits(result), *result.singles)}
    drawn = [*list(singles.values())[:MOST_DRAWN], *filter(None, [result.combined])]
    for number, marker in enumerate(drawn, 1):
        split = marker.held_out_split if held_out else marker.split
        if split and all(map(len, split.members)):
            name = f"survival_{number}" + "_held_out" * held_out
            yield _figure(result, marker, split, name, say)


def _table(result: Markers, shown: Sequence[Marker], say: Say) -> TableBlock:
    def cells(split: Split) -> list[str]:
        counts = [f"{int(y[:, 1].sum()):,}/{len(y):,}" for y in reversed(split.members)]
        return [*counts, say.estimate(split.ratio, "ratio")]

    effect, rows, indented = result.cohort.outcome.facts.effect, list[list[str]](), set[int]()
    for title, each in zip(titles(result, shown, say), shown, strict=True):
        assert each.split is not None
        tests = map(numbers.p_value, (each.split.p_value, each.split.p_holm))
        rows.append([f"{title} {each.positive_if}", *cells(each.split), *tests])
        if each.held_out_split:
            indented.add(len(rows))
            rows.append([say("Held out"), *cells(each.held_out_split), "", ""])
    header = [say("Positive if"), say("Positive: events/n"), say("Negative: events/n")]
    header += [say("{measure} (95% CI)", measure=effect.abbreviation), "P", say("Adjusted P")]
    searched = say(
        "Where a held-out row follows, the first row was chosen for its large difference, so its "
        "ratio is overstated and its interval does not hold. Quote the held-out ratio, for which "
        "each patient was placed without their own outcome. P allows for the search."
    )
    fitted = say(
        "The combination's groups have no P, since its score was fitted to these outcomes. A "
        "held-out ratio below 1 means only that the score failed."
    )
    note = [
        searched * bool(indented),
        say("The adjusted P also allows for the number of markers."),
        fitted * bool(result.combined),
        own_patients_note(shown, say),
        effect.key,
    ]
    caption = say("Outcomes on each side of the cut-offs")
    return TableBlock(caption, header, rows, say.sentences(note), indented=indented, name="groups")


def _figure(result: Markers, marker: Marker, split: Split, name: str, say: Say) -> Figure:
    outcome, is_held_out = result.cohort.outcome, split is marker.held_out_split
    step, axis = time_axis(outcome, result.cohort.y, say)
    curves = group_curves([np.column_stack([y[:, 0] / step, y[:, 1:]]) for y in split.members])
    rule = short(marker.positive_if, 18)
    names = [_OPPOSITE[rule[0]] + rule[1:], rule]
    if is_held_out:
        names = [say("Lower"), say("Higher")][:: 1 if marker.rule.higher else -1]
    heading = [short(say.note(marker.name), 30)]
    if split.p_value >= 0:
        p = numbers.p_statement(split.p_value)
        heading.append(say("{p}, allowing for the search", p=p) if marker.is_searched else p)

    def draw(ax: Axes) -> None:
        if outcome.competing:
            draw_incidence(curves, names, axis, ax, say, (0, 1), "\n".join(heading))
        else:
            rate = survival_words(outcome, None, say)
            draw_survival(curves, names, axis, rate, np.nan, ax, say, (0, 1))
            ax.legend(loc="best", title="\n".join(heading), alignment="left")

    subject = say("the combination") if marker is result.combined else marker.name
    caption = [say("Kaplan–Meier curves by {name}, with 95% confidence bands.", name=subject)]
    if outcome.competing:
        caption = [
            say(
                "Cumulative incidence of the event by {name}, with 95% confidence bands.",
                name=subject,
            )
        ]
    if is_held_out:
        caption.append(say("Each patient was placed by a cut-off that was chosen without them."))
    elif marker.held_out_split:
        caption.append(
            say("These groups were chosen to differ, so the gap between the curves is overstated.")
        )
    if marker.held_out_split and marker.held_out_split.ratio.has_interval:
        ratio, measure = (
            hazard_ratio(marker.held_out_split.ratio),
            outcome.facts.effect.abbreviation,
        )
        caption.append(say("The held-out {measure} was {ratio}.", measure=measure, ratio=ratio))
    if result.cohort.patients is not None:
        caption.append(
            say("The bands take a patient's records as independent, so may be too narrow.")
        )
    return Figure(name, say.sentences(caption), draw, SIZE)

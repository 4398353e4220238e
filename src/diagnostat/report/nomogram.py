"""The final model as a nomogram, and the table of its points."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from diagnostat.equation.interactions import has_nomogram
from diagnostat.equation.nomogram import Nomogram, PointScale, nomogram
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.report.figures.nomogram import NomogramPage, draw_sheet, sheets
from diagnostat.report.figures.nomogram_rows import shows_survival
from diagnostat.report.figures.scales import label, level_name
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.units import conversion_sentence
from diagnostat.text.blocks import Block, Figure, Paragraph, TableBlock
from diagnostat.text.labels import with_unit
from diagnostat.text.language import Say
from diagnostat.text.numbers import fixed
from diagnostat.wording.log_outcome import ceiling_sentence, scale_name

_MOST_SCALES = 60
_MOST_IN_MANUSCRIPT = 2  # pages; a longer nomogram goes whole to the supplement


def nomogram_blocks(saved: DiagnosticModel, say: Say) -> tuple[list[Block], list[Block]]:
    """For the manuscript, figures starting with one named "nomogram"; and for the supplement."""
    equation = saved.equation()
    count = len(equation.used) * (len(saved.outcome.classes) - 1 if equation.coef.ndim > 1 else 1)
    if not count:
        return [], []
    if count > _MOST_SCALES:
        return [], [
            Paragraph(say("A nomogram would need {n:,} scales, too many to add by hand.", n=count))
        ]
    if not has_nomogram(equation):
        return [], [Paragraph(say("A nomogram cannot show this equation's interactions."))]
    found = nomogram(equation, saved.outcome, saved.ranges, saved.centiles)
    pages = sheets(found, say)
    figures: list[Block] = [
        Figure(
            f"nomogram_{k}" if k > 1 else "nomogram",
            say("{figure}, continued.", figure=refer("nomogram"))
            if k > 1
            else say.sentences(
                [*_caption(found, pages, say), conversion_sentence(saved, None, say)]
            ),
            partial(draw_sheet, page),
            page.size,
        )
        for k, page in enumerate(pages, 1)
    ]
    table = _points_table(found, say)
    return (figures, [table]) if len(pages) <= _MOST_IN_MANUSCRIPT else ([], [*figures, table])


def _caption(found: Nomogram, pages: list[NomogramPage], say: Say) -> Iterator[str]:
    yield say("Nomogram. Find each value on its scale, and read its points on the top ruler.")
    if len(pages) > 1:
        yield say("It continues over {n} figures, and the points of them all count.", n=len(pages))
    if found.outcome.facts.has_effects_by_class:
        yield say(
            "Add each category's points to its start. The highest total has a weight of 1; read "
            "each other's weight from how far it is below that, or take 0 if it is off the scale."
        )
    else:
        yield say("Add the points up, and read straight down from the total.")
    yield from _group_sentences(found, say)
    if any(len(row.lanes) > 1 for page in pages for row in page.rows):
        yield say("A scale on several lines is one scale, and counts once.")
    if shows_survival(found.outcome):
        yield say("Past either end of a survival scale, survival is more extreme than that end.")
    elif not (found.outcome.facts.has_effects_by_class or found.outcome.facts.is_amount):
        yield say("Past either end of a risk scale, the risk is more extreme than that end.")
    yield ceiling_sentence(found.outcome, say)
    yield say("For a value beyond its scale, use the equation.")
    if any(scale.blank is not None for scale in found.scales):
        yield say("Every value without a mark for not recorded must be known.")
    else:
        yield say("It is for patients whose values are all known.")


def _group_sentences(found: Nomogram, say: Say) -> Iterator[str]:
    if names := dict.fromkeys(scale.variable.name for scale in found.scales if scale.group):
        yield say(
            "For {names}, use only the scale whose condition the patient meets.",
            names=say.listing(names),
        )


def _points_table(found: Nomogram, say: Say) -> TableBlock:
    several = found.outcome.facts.has_effects_by_class
    has_blanks = any(scale.blank is not None for scale in found.scales)
    rows = [
        [
            *[str(scale.category)] * several,
            scale.named(with_unit(scale.variable.name, scale.variable.unit)),
            "; ".join(f"{value} → {fixed(each, 2)}" for value, each in _corners(scale, say)),
            *["" if scale.blank is None else fixed(scale.blank, 2)] * has_blanks,
        ]
        for scale in found.scales
    ]
    note = [say("Points change in a straight line between the values given.")]
    note += _group_sentences(found, say)
    if not all(all(each.level_beyond) for each in found.scales if not each.variable.levels):
        note.append(say("For a value beyond its scale, use the equation."))
    if found.outcome.log:
        note.append(
            say(
                "{scale} = {intercept:.6g} + {slope:.6g} × total points.",
                scale=scale_name(found.outcome),
                intercept=found.intercept,
                slope=found.slope,
            )
        )
    if found.outcome.facts.is_yes_no:
        note.append(
            say(
                "logit(P) = {intercept:.6g} + {slope:.6g} × total points.",
                intercept=found.intercept,
                slope=found.slope,
            )
        )
    texts = [*[say("Category")] * several, say("Variable"), say("Value → points")]
    return TableBlock(
        say("The nomogram's points"),
        [*texts, *[say("Not recorded")] * has_blanks],
        rows,
        say.sentences(note),
        len(texts),
    )


def _corners(scale: PointScale, say: Say) -> Iterator[tuple[str, float]]:
    """Those of the drawn scale. Past its ends, points may be negative or above 100."""
    drawn = scale.drawn
    if not scale.variable.levels:  # the median is among them, though the line may not bend there
        slopes = np.diff(drawn) / np.maximum(np.diff(drawn.index), 1e-200)
        bends = ~np.isclose(slopes[:-1], slopes[1:], rtol=1e-6, atol=1e-12)
        drawn = drawn[np.r_[True, bends, True][: len(drawn)]]
    for value, points in drawn.items():
        if isinstance(value, str):
            yield level_name(value, say), points
        elif (cut := np.nextafter(value, np.inf)) in drawn.index:
            yield f"<{label(cut)}", points
        else:
            is_cut = np.nextafter(value, -np.inf) in drawn.index
            yield label(value if is_cut else float(f"{value:.5g}")), points

"""The markers' regression: its equation, and its comparison with each of them."""

import math
from collections.abc import Iterator

import numpy as np

from diagnostat.biomarkers.result import Combination, Marker, Markers
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.markers.discrimination import pair_cells, under_horizons
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, FormulaLines, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say, interval
from diagnostat.wording.marker_findings import combination_findings
from diagnostat.wording.markers import titles


def combination_blocks(result: Markers, say: Say) -> Iterator[Block]:
    if not (fit := result.combination):
        return
    where = say(
        "The comparisons are in {pairs}, and the regression is in {table}.",
        pairs=refer("combined_pairs"),
        table=refer("coefficients"),
    )
    yield Heading(say("The markers combined"))
    yield Paragraph(say.sentences([*combination_findings(result), where]))
    yield _pairs_table(result, say)
    yield _coefficients(result, fit, say)
    yield from _equation(result, fit, say)


def _pairs_table(result: Markers, say: Say) -> TableBlock:
    parts = [
        [
            [pair["second"], *pair_cells(pair, say), numbers.p_value(pair["p_added"])]
            for _, pair in result.pairs_of(combined=True, position=position).iterrows()
        ]
        for position in range(len(result.best.areas))
    ]
    header = [say("Marker"), say("Combination's held-out AUC"), say("Marker's AUC")]
    header += [say("Difference in AUC (95% CI)"), "P", say("Adjusted P"), say("P for added value")]
    note = say(
        "P is for the difference, and is adjusted for the number of markers. P for added value "
        "tests whether the other markers improve the regression on this one alone, which they may "
        "do without a clear gain in AUC."
    )
    rows, strong = under_horizons(result, parts, say)
    caption = say("The combination against each marker")
    return TableBlock(caption, header, rows, note, strong=strong, name="combined_pairs")


def _coefficients(result: Markers, fit: Combination, say: Say) -> TableBlock:
    effect, rows = result.cohort.outcome.facts.effect, []
    named = zip(
        titles(result, result.singles, say), result.singles, fit.terms.values(), strict=True
    )
    for title, marker, term in named:
        step = _step(marker)
        with np.errstate(over="ignore"):
            ratios = np.exp(step * np.array([term.estimate, term.lower, term.upper]))
        ratio = say.note(interval(ratios[0], ratios[1], ratios[2], "ratio"))
        if step != 1:
            ratio = say("per {step}: {ratio}", step=numbers.quantity(step), ratio=ratio)
        cells = [
            _digits(term.estimate, fit),
            numbers.number(math.sqrt(term.variance)),
            ratio,
            numbers.p_value(term.p_value),
        ]
        label = f"{title} {marker.positive_if}" if marker.positive_label else title
        rows.append([label, *(cells if term.has_interval else [numbers.UNDEFINED] * 4)])
    header = [say("Marker"), "β", say("SE"), say("{measure} (95% CI)", measure=effect.abbreviation)]
    note = [
        say("Effects are per unit, adjusted for the other markers, with Wald's intervals."),
        say("Where a marker spans less than one unit, its ratio is for the step that is stated.")
        * any(_step(each) != 1 for each in result.singles),
        *_grade_scores(result, say),
        say("A dash marks a marker that the others determine, which was left out.")
        * (not all(each.has_interval for each in fit.terms.values())),
        effect.key,
    ]
    caption = say("The regression that combines the markers")
    return TableBlock(caption, [*header, "P"], rows, say.sentences(note), name="coefficients")


def _step(marker: Marker) -> float:
    """A rise of 1 that no patient could show would give a ratio of 0 or infinity."""
    values = marker.areas[0].scores.scores[0]
    if marker.positive_label or not 0 < np.ptp(values) < 1:
        return 1.0
    return float(10.0 ** min(round(math.log10(values.std())), -1))


def _equation(result: Markers, fit: Combination, say: Say) -> Iterator[Block]:
    terms = [] if fit.intercept is None else [_digits(fit.intercept, fit)]
    for marker, term in zip(result.singles, fit.terms.values(), strict=True):
        name = f"[{marker.name} {marker.positive_if}]" if marker.positive_label else marker.name
        terms += [f"{_digits(term.estimate, fit)} × {name}"] * term.has_interval
    total = " + ".join(terms).replace(f"+ {numbers.MINUS}", f"{numbers.MINUS} ")
    sentences = [say("The combination's cut-off applies to the following value.")]
    if any(each.positive_label for each in result.singles):
        sentences.append(say("A condition in square brackets is 1 if it holds, and otherwise 0."))
    sentences += _grade_scores(result, say)
    if result.prevalence:
        share = numbers.percent(result.prevalence)
        sentences.append(say("It is the probability at a prevalence of {share}.", share=share))
    yield Paragraph(say.sentences(sentences))
    name = say("Combined")
    if fit.intercept is None:
        yield FormulaLines([f"{name} = {total}"])
    else:
        yield FormulaLines([f"z = {total}", f"{name} = 1 / (1 + exp({numbers.MINUS}z))"])


def _grade_scores(result: Markers, say: Say) -> list[str]:
    return [
        say(
            "The grades of {name} are scored as follows: {scores}.",
            name=each.name,
            scores=say.listing(f"{label} = {k}" for k, label in enumerate(each.levels, 1)),
        )
        for each in result.singles
        if each.levels
    ]


def _digits(value: float, fit: Combination) -> str:
    text = np.format_float_positional(value, fit.digits, fractional=False, trim="-")
    return text.replace("-", numbers.MINUS)

"""The Methods, Results and figures of a paper on one exposure."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from diagnostat.regression.description import describe_by_exposure
from diagnostat.regression.exposure.grouping import Grouped
from diagnostat.regression.exposure.study import ExposureStudy
from diagnostat.regression.exposure.subgroups import SubgroupEffects
from diagnostat.regression.result import Regression
from diagnostat.report.figures.intervals import (
    MOST_ROWS,
    IntervalRow,
    draw_intervals,
    intervals_size,
)
from diagnostat.report.figures.splines import draw_splines
from diagnostat.report.manuscript import cite, refer
from diagnostat.report.parts import patients
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Paragraph
from diagnostat.text.language import Say
from diagnostat.wording.regression import exposure as words
from diagnostat.wording.regression import exposure_tables as tables
from diagnostat.wording.regression.cells import effect_heading, estimate_cell, p_cell
from diagnostat.wording.regression.designs import characteristics_note

_MOST_FORESTS = 6


def exposure_methods(result: Regression, say: Say) -> Iterator[str]:
    study = result.exposure
    assert study is not None
    yield say("The exposure was {name}.", name=study.factor.label)
    yield from tables.adjustments(study.models, say)
    yield say("Every model used the same patients.") * (len(study.models) > 1)
    trend = say("The test for trend entered its levels as numbers.")
    if isinstance(study.groups, Grouped) and study.groups.is_exact:
        yield say("The exposure was entered as a number, and with a group for each value.")
    elif isinstance(study.groups, Grouped):
        count = len(study.groups.levels)
        if study.groups.floor is None:
            yield say(
                "The exposure was entered as a number, and in {count} groups cut at its quantiles.",
                count=count,
            )
        else:
            yield say(
                "The exposure was entered as a number, and in {count} groups: those with the value "
                "{floor}, and the others cut at their own quantiles.",
                count=count,
                floor=study.groups.levels[0],
            )
        yield say("The quantiles were weighted.") * bool(result.design.weights)
        trend = say("The test for trend gave each patient the median of their group.")
    yield trend * bool(study.models[0].trend)
    if study.curve:
        yield say(
            "Its shape was examined in Model {n} by a restricted cubic spline with {knots} knots, "
            "with Wald tests of the whole spline and of its non-linear part {source}.",
            n=len(study.models),
            knots=study.curve.knots,
            source=cite("harrell2015"),
        )
    if study.factor.function and (study.curve or study.models[0].trend):
        yield say("The trend and the spline were on the same transformed scale as the exposure.")
    if study.subgroups:
        yield say(
            "Model {n} was refitted within the subgroups of {names}. Interaction was tested by "
            "adding product terms to it. A difference was claimed only if that test passed "
            "Bonferroni's correction for the number of subgroup variables, and the subgroups' own "
            "estimates also differed by Cochran's Q test.",
            n=len(study.models),
            names=say.listing((by.factor.variable.name for by in study.subgroups), 40),
        )
    if not all(math.isnan(by.p_beside_curve) for by in study.subgroups):
        yield say(
            "Since the association was non-linear, the test also had to pass in a model with the "
            "spline."
        )


def exposure_blocks(result: Regression, say: Say) -> Iterator[Block]:
    study = result.exposure
    assert study is not None
    opening = say(
        "{table} gives the association under each adjustment, and {other} describes the patients "
        "by their exposure.",
        table=refer("exposure"),
        other=refer("by_exposure"),
    )
    yield Paragraph(say.sentences([opening, *words.on_models(result, study, say)]))
    yield from tables.models_table(result, say)
    if curve := study.curve:
        shown = say("{figure} shows the shape of the association.", figure=refer("exposure_spline"))
        yield Paragraph(say.sentences([shown, *words.on_curve(result, study, say)]))
        caption = say(
            "Restricted cubic spline of {name} in Model {n}, with its confidence band, from the "
            "1st to the 99th centile. The dot marks the reference value, {value}.",
            name=curve.variable,
            n=len(study.models),
            value=numbers.quantity(curve.reference),
        )
        bars = say("The grey bars show the distribution of the patients.")
        draw = partial(draw_splines, result, [curve], say=say)
        yield Figure("exposure_spline", say.sentences([caption, bars]), draw, (4.4, 3.2))
    if study.subgroups:
        shown = say(
            "{figure} and {table} give the effect in each subgroup.",
            figure=refer("subgroups"),
            table=refer("subgroup_effects"),
        )
        yield Paragraph(say.sentences([shown, *words.on_subgroups(result, study, say)]))
        yield from _forests(result, study, say)


def exposure_supplement(result: Regression, say: Say) -> Iterator[Block]:
    if (study := result.exposure) is None:
        return
    described = describe_by_exposure(result, patients.MOST_VARIABLES)
    table = patients.characteristics_table(
        described,
        say("Characteristics of the patients by {name}", name=study.factor.variable.name),
        say,
        over=study.factor.variable.name,
        name="by_exposure",
    )
    yield replace(table, note=characteristics_note(result, described, table.note, say))
    yield from tables.subgroups_table(result, say)


def _forests(result: Regression, study: ExposureStudy, say: Say) -> Iterator[Figure]:
    """One for each contrast, and more where the subgroups overfill a page."""
    headings = [
        tables.count_heading(result, say),
        effect_heading(result, say),
        say("P interaction"),
    ]
    pages: list[tuple[str, list[IntervalRow]]] = []
    for at, estimate in enumerate(study.models[-1].own.estimates):
        contrast = tables.contrast_label(result, estimate, say)
        whole = tables.count_cell(tables.whole_count(result))
        cells = [whole, estimate_cell(result, estimate, say), ""]
        pages.append(
            (contrast, [IntervalRow(say("All"), estimate.per_step(result.facts.effect), cells)])
        )
        for by in study.subgroups:
            if len(pages[-1][1]) + len(by.counts) > MOST_ROWS:
                pages.append((contrast, []))
            pages[-1][1].extend(_forest_rows(result, by, at, say))
    for number, (contrast, rows) in enumerate(pages[:_MOST_FORESTS]):
        caption = say(
            "The effect of {exposure} ({comparison}) in subgroups.",
            exposure=study.factor.label,
            comparison=contrast,
        )
        draw = partial(
            draw_intervals,
            rows,
            axis_label=effect_heading(result, say),
            ratios=result.facts.effect.is_ratio,
            headings=headings,
        )
        yield Figure(
            f"subgroups_{number + 1}" if number else "subgroups",
            say.sentences([caption, *tables.subgroup_notes(result, study, say)]),
            draw,
            intervals_size(rows),
        )


def _forest_rows(
    result: Regression, by: SubgroupEffects, at: int, say: Say
) -> Iterator[IntervalRow]:
    for k, (level, count) in enumerate(zip(by.factor.levels, by.counts, strict=True)):
        estimate, p = by.effects[k].estimates[at], p_cell(by.p_interaction) * (not k)
        cells = [tables.count_cell(count), tables.subgroup_cell(result, by.effects[k], at, say), p]
        yield IntervalRow(
            by.factor.variable.name, estimate.per_step(result.facts.effect), cells, level
        )

"""The final model: its effects, its curves and its equation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from diagnostat.equation.equation import Equation
from diagnostat.equation.interactions import interacting, views
from diagnostat.regression.assumptions import OVERALL
from diagnostat.regression.result import Regression
from diagnostat.report.analyses.regression import forest_figure
from diagnostat.report.analyses.study.effects_table import effects_table
from diagnostat.report.analyses.study.reliance import reliance_blocks
from diagnostat.report.figures.effects import MOST_CURVES, curves_size, draw_curves, effect_curve
from diagnostat.report.figures.intervals import MOST_ROWS, draw_intervals, intervals_size
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.effects import (
    axis_title,
    conditional,
    effect_form,
    effect_rows,
)
from diagnostat.report.parts.equation import MOST_TERMS, equation_blocks
from diagnostat.study.result import StudyResult
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph
from diagnostat.text.language import Say
from diagnostat.text.numbers import fixed, stated_percent
from diagnostat.wording.collinearity import inflation_sentence, reversal_sentences
from diagnostat.wording.log_outcome import shift_sentence
from diagnostat.wording.phrases import model_words
from diagnostat.wording.regression import summary
from diagnostat.wording.study.selection import UNADJUSTED


def model_blocks(
    result: StudyResult, effects: pd.DataFrame, nomogram: Sequence[Block], say: Say
) -> Iterator[Block]:
    name, equation = result.recommended, result.equation
    if not result.predicts and result.inference is None:
        return
    if equation is None:
        yield from reliance_blocks(result, say)
        return
    if result.inference is not None:
        yield from _regression(result, result.inference, nomogram, say)
        return
    strongest = list(dict.fromkeys(effects["variable"]))
    sentences = [
        say(
            "Of {count:,} candidate predictor{count:plural}, {model} used {n} ({table}).",
            model=model_words(name, say),
            n=len(strongest),
            count=len(result.cohort.variables),
            table=refer("model"),
        ),
        say("The predictions varied most with {names}.", names=say.listing(strongest[:3]))
        * (len(strongest) > 3),
        *_interaction_sentences(equation, say),
        say("{figure} gives the model as a nomogram.", figure=refer("nomogram")) * bool(nomogram),
        say("The supplement gives the equation in full.") * (equation.coef.size <= MOST_TERMS),
        inflation_sentence(result.collinearity, say),
        *reversal_sentences(result.collinearity, result.family.facts, say),
        _assumption_sentence(result, say),
    ]
    yield Heading(say("The model"))
    yield Paragraph(say.sentences(sentences))
    yield effects_table(result, effects, say)
    yield from nomogram


def _interaction_sentences(equation: Equation, say: Say) -> Iterator[str]:
    if pairs := interacting(equation):
        yield say(
            "In it, the effect of one variable depended on another: {pairs}. That was found in "
            "these data, and was not specified in advance.",
            pairs=say("; ").join(f"{own} × {other}" for own, other in pairs),
        )


def _regression(
    result: StudyResult, found: Regression, nomogram: Sequence[Block], say: Say
) -> Iterator[Block]:
    table, is_selected = summary.effects_table(found, say), result.selected is not None
    remarks = [table.note, shift_sentence(found.outcome, say), _shifted_intercept(result, say)]
    remarks.append(UNADJUSTED if is_selected else "")
    table = replace(table, note=say.sentences(remarks))
    sentences = [
        say("{table} gives the model of the selected predictors.", table=refer("coefficients"))
        if is_selected
        else say(
            "{table} gives the model that was specified in advance.", table=refer("coefficients")
        ),
        UNADJUSTED if is_selected else summary.overall_test(found, say),
        inflation_sentence(result.collinearity, say),
        *reversal_sentences(result.collinearity, result.family.facts, say),
        _assumption_sentence(result, say),
        say("{figure} gives the model as a nomogram.", figure=refer("nomogram")) * bool(nomogram),
    ]
    yield Heading(say("The model"))
    yield Paragraph(say.sentences(sentences))
    yield table
    yield from nomogram


def _shifted_intercept(result: StudyResult, say: Say) -> str:
    if result.recipe.prevalence is None or result.equation is None:
        return ""
    return say(
        "The intercept here is of this case-control sample. For a prevalence of {value}, the "
        "model's is {intercept}.",
        value=stated_percent(result.recipe.prevalence),
        intercept=fixed(float(result.equation.intercept)),
    )


def _assumption_sentence(result: StudyResult, say: Say) -> str:
    if result.assumption is None:
        return say.note(result.assumption_check.untested)
    assert result.family.facts.assumption is not None
    return say(
        "For these predictors, the test of {assumption} gave {test} ({table}).",
        assumption=result.family.facts.assumption.name,
        test=summary.stated_test(result.assumption.loc[OVERALL], say),
        table=refer("assumption"),
    )


def model_supplement(
    result: StudyResult, effects: pd.DataFrame, points: Sequence[Block], say: Say
) -> Iterator[Block]:
    equation, outcome = result.equation, result.cohort.outcome
    if equation is None or not (result.predicts or result.inference):
        return
    yield Heading(say("The equation"))
    yield from equation_blocks(result.model, result.recommended, say)
    yield from points
    if result.inference is not None:
        yield from summary.further_tables(result.inference, say)
        forest, caveat = forest_figure(result.inference, say), UNADJUSTED if result.selected else ""
        yield replace(forest, caption=say.sentences([forest.caption, caveat]))
        return
    if result.assumption is not None:
        yield summary.assumption_table(result.assumption, outcome.facts, say)
    rows = effect_rows(effects.head(MOST_ROWS), outcome, say)
    caption = say("The model's effects, the strongest variable first.")
    if equation.root is not None:
        caption = say.sentences([caption, say("Lines are 95% credible intervals.")])
    if len(effects) > MOST_ROWS:
        caption = say.sentences(
            [
                caption,
                say("The first {shown} of {count} are shown.", shown=MOST_ROWS, count=len(effects)),
            ]
        )
    ratios = effect_form(outcome) == "ratio"
    draw = partial(draw_intervals, rows, axis_label=axis_title(outcome, say), ratios=ratios)
    name = "ratios" if outcome.log else "odds_ratios" if ratios else "differences"
    yield Figure(
        name, say.sentences([caption, shift_sentence(outcome, say)]), draw, intervals_size(rows)
    )
    if not outcome.facts.has_effects_by_class:
        yield from _curves(result, effects, say)


def _curves(result: StudyResult, effects: pd.DataFrame, say: Say) -> Iterator[Figure]:
    equation = result.final.equations[result.recommended]
    bent = {term.variable for term in equation.design.terms if term.is_curve}
    places = {variable.name: j for j, variable in enumerate(result.cohort.variables)}
    order = [places[name] for name in dict.fromkeys(effects["variable"])]
    every = [(j, view) for j in order if j in bent for view in views(equation, j)]
    if not (shown := every[:MOST_CURVES]):
        return
    curves = {
        conditional(result.cohort.variables[j].name, view.when, say): effect_curve(
            view.equation, j, result.model.ranges[j]
        )
        for j, view in shown
    }
    caption = [
        say("The shape of each continuous predictor's effect, against its median."),
        say("A rise of 0.1 is about 10% more, and one of 0.69 is twice as much.")
        * bool(result.cohort.outcome.log),
        say("Bands are 95% credible intervals.") * (equation.root is not None),
        say("The first {shown} of {count} are shown.", shown=len(shown), count=len(every))
        * (len(shown) < len(every)),
    ]
    draw = partial(draw_curves, curves, y_label=say.note(result.cohort.outcome.facts.effect.change))
    yield Figure("effects", say.sentences(caption), draw, curves_size(len(curves)))

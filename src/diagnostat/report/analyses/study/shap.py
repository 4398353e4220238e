"""What SHAP values say of the final model, and of the best trees if it is not made of trees."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from diagnostat.fitted.composite import variables_used
from diagnostat.report.figures import shap as drawn
from diagnostat.report.figures.effects import draw_waterfall, waterfall_size
from diagnostat.report.manuscript import refer
from diagnostat.study.analyses.shap_summary import FEWEST, ClassShap, ScoreShap, ShapSummary
from diagnostat.study.result import StudyResult
from diagnostat.tables.typing.variables import Variable
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph
from diagnostat.text.labels import with_unit
from diagnostat.text.language import Say
from diagnostat.text.numbers import quantity
from diagnostat.wording.log_outcome import scale_name
from diagnostat.wording.outcomes import dichotomy_words, event_words
from diagnostat.wording.phrases import model_words

_MOST_PANELS, _MOST_NAMED = 6, 5


def shap_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    """For the Results."""
    if (found := result.shap.get(result.recommended)) is None:
        if result.shap:
            yield Paragraph(
                say(
                    "The final model has no exact SHAP values. Those of {model} are in {figure}.",
                    model=model_words(next(iter(result.shap)), say),
                    figure=refer("trees_shap_summary"),
                )
            )
        return
    yield Heading(say("What drives the predictions"))
    yield from _explained(result, result.recommended, found, "shap", say)


def rival_shap_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    """For the supplement."""
    for name, found in result.shap.items():
        if name != result.recommended:
            yield Heading(say("SHAP values of the best tree model"))
            yield Paragraph(
                say(
                    "Of the tree models, {model} had the least loss in inner cross-validation. It "
                    "is not the final model.",
                    model=model_words(name, say),
                )
            )
            yield from _explained(result, name, found, "trees_shap", say)


def _explained(
    result: StudyResult, name: str, found: ShapSummary, stem: str, say: Say
) -> Iterator[Block]:
    if isinstance(found, ClassShap):
        return _by_class(result, name, found, f"{stem}_summary", say)
    assert isinstance(found, ScoreShap)
    return _by_score(result, name, found, stem, say)


def _by_class(
    result: StudyResult, name: str, found: ClassShap, figure: str, say: Say
) -> Iterator[Block]:
    model, names = model_words(name, say), [result.cohort.variables[j].name for j in found.leading]
    yield Paragraph(
        say(
            "By mean absolute SHAP value, {model} relied most on {names} ({summary}). The values "
            "describe the model, and are not causal effects.",
            model=model,
            names=say.listing(names[:_MOST_NAMED]),
            summary=refer(figure),
        )
    )
    caption = [
        say("SHAP summary of {model}, in the data that it was fitted to.", model=model),
        say(
            "A value is what the variable adds to a category's log odds, against the average "
            "category."
        ),
        _cut(found, say),
    ]
    sizes = dict(zip(result.cohort.outcome.classes, found.by_class[:, found.leading], strict=True))
    draw = partial(drawn.draw_by_class, names, sizes, result.cohort.outcome.name, say=say)
    yield Figure(figure, say.sentences(caption), draw, drawn.summary_size(len(names)))


def _cut(found: ShapSummary, say: Say) -> str:
    shown, count = len(found.leading), len(found.importance)
    return say("The first {shown} of {count} are shown.", shown=shown, count=count) * (
        shown < count
    )


def _by_score(
    result: StudyResult, name: str, found: ScoreShap, stem: str, say: Say
) -> Iterator[Block]:
    model, variables = model_words(name, say), [result.cohort.variables[j] for j in found.dots]
    names, dots = [each.name for each in variables], list(found.dots.values())
    summary, dependence, patient = (f"{stem}_{end}" for end in ("summary", "dependence", "patient"))
    axis = say("SHAP value ({scale})", scale=_scale_name(result, say))
    yield Paragraph(
        say(
            "By mean absolute SHAP value, {model} relied most on {names} ({summary}). {dependence} "
            "shows how contributions varied with the variables' values, and {patient} how they add "
            "up to one prediction. They describe the model, and are not causal effects.",
            model=model,
            names=say.listing(names[:_MOST_NAMED]),
            summary=refer(summary),
            dependence=refer(dependence),
            patient=refer(patient),
        )
    )
    pooled = say(
        "So that no patient can be recognised, each dot is the mean of {count} or more similar "
        "patients, and the most extreme values are capped.",
        count=FEWEST,
    )
    caption = [
        say("SHAP summary of {model}, in the data that it was fitted to.", model=model),
        _scale_sentence(result, say),
        say("Categories are shaded from their first level to their last.")
        * any(each.levels for each in variables),
        pooled,
        _cut(found, say),
    ]
    sizes = [found.importance[j] for j in found.dots]
    draw = partial(drawn.draw_summary, names, sizes, dots, axis, say=say)
    yield Figure(summary, say.sentences(caption), draw, drawn.summary_size(len(dots)))
    first = variables[:_MOST_PANELS]
    titles, levels = [with_unit(v.name, v.unit) for v in first], [v.levels for v in first]
    caption = [
        say("SHAP dependence plots of the leading variables in {model}.", model=model),
        pooled,
        say("Missing values are not drawn.")
        * any(np.isnan(each.values).any() for each in dots[:_MOST_PANELS]),
    ]
    draw = partial(drawn.draw_dependence, titles, levels, dots[:_MOST_PANELS], axis)
    yield Figure(dependence, say.sentences(caption), draw, drawn.dependence_size(len(first)))
    yield _one_patient(result, name, found, patient, say)


def _one_patient(result: StudyResult, name: str, found: ScoreShap, stem: str, say: Say) -> Figure:
    labels = [
        _with_value(result.cohort.variables[j], found.example_values[j], say)
        for j in variables_used(result.final.rules[name].model)
    ]
    example = replace(
        found.example, contributions=found.example.contributions.set_axis(labels, axis=1)
    )
    caption = say(
        "SHAP values of one patient in {model}, from the baseline to the prediction. The patient "
        "is made up, from the rounded medians and commonest levels of those with the highest "
        "predictions.",
        model=model_words(name, say),
    )
    return Figure(
        stem, caption, partial(draw_waterfall, example, 0, say=say), waterfall_size(len(labels))
    )


def _with_value(variable: Variable, cell: float, say: Say) -> str:
    if np.isnan(cell):
        return say("{name} missing", name=variable.name)
    return (
        f"{variable.name} = {variable.levels[int(cell)] if variable.levels else quantity(cell, 6)}"
    )


def _scale_name(result: StudyResult, say: Say) -> str:
    facts = result.family.facts
    return scale_name(result.cohort.outcome) if facts.is_amount else say.note(facts.score)


def _scale_sentence(result: StudyResult, say: Say) -> str:
    outcome = result.cohort.outcome
    target = event_words(outcome)
    if outcome.facts.is_amount:
        return say(
            "A value is what the variable adds to the predicted {target}.",
            target=scale_name(outcome),
        )
    if outcome.facts.is_ordered:
        target = dichotomy_words(outcome, f"≥ {outcome.classes[1]}", say)
    return say(
        "A value is what the variable adds to the {scale} of {target}.",
        scale=_scale_name(result, say),
        target=target,
    )

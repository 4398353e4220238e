"""The model against what is already in use: existing scores, and a base model."""

from collections.abc import Iterator

from diagnostat.report.manuscript import refer
from diagnostat.report.parts.scores import (
    BEFORE_ROUNDING,
    Rival,
    existing_score_blocks,
    rival_figures,
)
from diagnostat.study.analyses.added_value import AddedValue
from diagnostat.study.result import StudyResult
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say
from diagnostat.text.log_measures import on_model_scale
from diagnostat.wording.regression.summary import stated_test
from diagnostat.wording.study.cohorts import titled_cohorts
from diagnostat.wording.study.verdict import added_value_sentence

_COMPARED = ("c_index", "auc", "r2", "rmse", "brier", "net_benefit")
_MOVES = ("nri", "continuous_nri", "idi")


def rival_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    if result.added_value is not None:
        yield from _added_value(result, result.added_value, say)
    yield from existing_score_blocks(result.comparisons, titled_cohorts(result), result.family, say)


def _added_value(result: StudyResult, found: AddedValue, say: Say) -> Iterator[Block]:
    name = say("Base model")
    aucs = [each["auc"] for each in (result.procedure.held_out, found.performance) if "auc" in each]
    base = Rival(name, name, result.predictions, found.predictions, found.predictions, aucs)
    caption = say("The model against the base model, held out.")
    figures = list(rival_figures([base], result.family, "added_value_curves", caption, say))
    sentences = [added_value_sentence(result, say)]
    if found.test is not None:
        sentences.append(
            say(
                "The likelihood-ratio test between plain regressions gave {test}.",
                test=stated_test(found.test, say),
            )
        )
    else:
        sentences.append(say("The likelihood-ratio test was not done. {why}", why=found.untested))
    sentences.append(
        say(
            "See {places}.",
            places=say.listing(map(refer, ["added_value", *(each.name for each in figures)])),
        )
    )
    rows = [
        [
            say.title(key),
            *(
                say.measure(key, each[key]) if key in each else ""
                for each in (found.performance, result.procedure.held_out)
            ),
            say.measure(key, found.gains[key], signed=True),
            numbers.p_value(found.gains[key].p_value),
        ]
        for key in on_model_scale((*_COMPARED, *_MOVES), found.gains)
        if key in found.gains
    ]
    note = [
        say("Values in brackets are 95% confidence intervals."),
        say(
            "Net benefit and the categorical reclassification improvement are at the model's "
            "threshold."
        )
        * ("nri" in found.gains),
        BEFORE_ROUNDING,
    ]
    header = [
        say("Measure"),
        say("Base model"),
        say("With the added predictors"),
        say("Difference"),
        "P",
    ]
    yield Heading(say("Added value"))
    yield Paragraph(say.sentences(sentences))
    yield TableBlock(
        say("Held-out value added to the base model"),
        header,
        rows,
        say.sentences(note),
        name="added_value",
    )
    yield from figures

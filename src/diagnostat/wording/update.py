"""The verdict on a model that was updated for new patients."""

from collections.abc import Iterator

from diagnostat.judging.judged import Judged
from diagnostat.messages import Note
from diagnostat.serving.update import ModelUpdate
from diagnostat.text.blocks import Block, Bullets, Cautions, Paragraph
from diagnostat.text.brief import Brief
from diagnostat.text.language import Say
from diagnostat.wording import distrust, phrases
from diagnostat.wording.model_facts import facts_of, facts_sentences
from diagnostat.wording.outcomes import subject_words

_DONE = {
    "none": Note("The model was left as it was."),
    "intercept": Note("Only its intercept was updated, which shifts every prediction alike."),
    "recalibration": Note("Its intercept and its overall slope were updated."),
    "refit": Note("Its coefficients were refitted, shrunken toward their recalibrated values."),
}


def update_title(result: ModelUpdate, say: Say) -> str:
    return say(
        "Updating a prediction model for {outcome}",
        outcome=subject_words(result.before.outcome, say),
    )


def before_and_after(result: ModelUpdate) -> tuple[Judged, Judged]:
    before, cutoffs = result.before, result.model.cutoffs[result.model.recommended]
    return (
        Judged(
            Note("Before updating"),
            before.family,
            before.predictions,
            before.performance,
            before.cutoffs,
        ),
        Judged(
            Note("After updating (cross-validated)"),
            result.model.family,
            result.predictions,
            result.performance,
            cutoffs,
            before.predictions,
        ),
    )


def update_brief(result: ModelUpdate, say: Say) -> Brief:
    notes = [say.note(n) for n in result.before.notes if n not in result.before.cohort.cautions]
    before, after = before_and_after(result)
    facts = facts_of(result.model, conversions=result.before.conversions)
    blocks = [
        *update_verdict(result, before, after, say),
        Paragraph(facts_sentences(facts, say)),
        Bullets([*notes, *map(say.note, result.before.cohort.decisions)]),
    ]
    return Brief(update_title(result, say), blocks, tuple(update_cautions(result, after, say)))


def update_verdict(result: ModelUpdate, before: Judged, after: Judged, say: Say) -> list[Block]:
    return [
        *map(Paragraph, update_paragraphs(result, before, after, say)),
        Cautions(say("Reasons for caution"), list(update_cautions(result, after, say))),
    ]


def update_cautions(result: ModelUpdate, after: Judged, say: Say) -> Iterator[str]:
    yield from map(say.note, result.before.cohort.cautions)
    yield from distrust.discrimination(after, say)
    yield from distrust.calibration(after, say)
    yield from distrust.few_to_validate(after, say)
    if result.method != "none":
        yield say("The updated model has not yet been tested on other patients.")


def update_paragraphs(
    result: ModelUpdate, before: Judged, after: Judged, say: Say
) -> Iterator[str]:
    model = result.before.model
    yield say.sentences(
        [phrases.applied_sentence(before, model, say), phrases.calibration_sentence(before, say)]
    )
    held_out = say(
        "With the updating repeated in cross-validation, it had {headline}.",
        headline=phrases.headline_words(after, say),
    )
    yield say.sentences(
        [
            _DONE[result.method],
            held_out,
            phrases.calibration_sentence(after, say),
            *phrases.use_sentences(after, say),
        ]
    )

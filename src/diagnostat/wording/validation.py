"""The verdict on a saved model in new patients."""

from collections.abc import Iterator

from diagnostat.equation.equation import Equation
from diagnostat.judging.judged import Judged
from diagnostat.messages import Note
from diagnostat.serving.external import ExternalValidation
from diagnostat.tables.labelling.names import Labels
from diagnostat.text.blocks import Block, Bullets, Cautions, Paragraph
from diagnostat.text.brief import Brief
from diagnostat.text.language import Say
from diagnostat.wording import distrust
from diagnostat.wording.model_facts import facts_of, facts_sentences
from diagnostat.wording.outcomes import subject_words
from diagnostat.wording.phrases import (
    LEVEL,
    applied_sentence,
    calibration_sentence,
    use_sentences,
)
from diagnostat.wording.scores import score_sentences

_CLEAR_FALL = 0.05


def validation_title(result: ExternalValidation, say: Say) -> str:
    outcome = subject_words(result.outcome, say)
    if result.is_development:
        return say("Apparent performance of a prediction model for {outcome}", outcome=outcome)
    return say("External validation of a prediction model for {outcome}", outcome=outcome)


def cohort_name(result: ExternalValidation, key: str) -> str:
    """The author's, for "development" or "validation". Empty if they gave none."""
    return Labels.of(result.cohort.answers).cohort(key)


def judged_cohort(result: ExternalValidation) -> Judged:
    name = cohort_name(result, "validation") or Note("Validation cohort")
    if result.is_development:
        name = Note("Development (apparent)")
    return Judged(name, result.family, result.predictions, result.performance, result.cutoffs)


def validation_brief(result: ExternalValidation, say: Say) -> Brief:
    notes = [say.note(note) for note in result.notes if note not in result.cohort.cautions]
    verdict = validation_verdict(result, judged_cohort(result), say)
    facts = facts_of(result.saved, result.model, result.cutoffs, result.conversions)
    blocks = [*verdict, Paragraph(facts_sentences(facts, say))]
    read = map(say.note, result.cohort.decisions)
    return Brief(validation_title(result, say), [*blocks, Bullets([*notes, *read])])


def validation_verdict(result: ExternalValidation, judged: Judged, say: Say) -> list[Block]:
    return [
        Paragraph(say.sentences(validation_sentences(result, judged, say))),
        Paragraph(say.sentences(score_sentences(result.comparisons, {}, say))),
        Cautions(say("Reasons for caution"), list(_cautions(result, judged, say))),
    ]


def validation_sentences(result: ExternalValidation, judged: Judged, say: Say) -> Iterator[str]:
    key = result.family.headline
    yield applied_sentence(judged, result.model, say)
    if before := result.development_performance.get(key):
        value = say.measure(key, before, level=LEVEL)
        if (parent := result.saved.parent) is None or parent.method == "none":
            yield say("When it was developed, the held-out figure was {value}.", value=value)
        else:
            yield say(
                "This is an updated model. In the patients for whom it was updated, the held-out "
                "figure was {value}.",
                value=value,
            )
    yield calibration_sentence(judged, say)
    yield from use_sentences(judged, say)


def _cautions(result: ExternalValidation, judged: Judged, say: Say) -> Iterator[str]:
    if result.is_development:
        yield say(
            "These are the patients that the model was built on, so the figures are too good."
        )
    yield from map(say.note, result.cohort.cautions)
    yield from distrust.discrimination(judged, say)
    before, now = result.development_performance.get(result.family.headline), judged.headline
    if before and now.upper < before.estimate and now.estimate < before.estimate - _CLEAR_FALL:
        yield say(
            "The model tells patients apart clearly less well here than where it was developed."
        )
    if gappy := result.newly_blank:
        yield say(
            "{names}: far more values are missing here than in development, so predictions "
            "are weaker.",
            names=say.listing(gappy, 5),
        )
    if poor := list(distrust.calibration(judged, say)):
        yield from poor
        yield say("Recalibrate the model before its predictions are used for such patients.")
    if not result.is_development:
        yield from distrust.few_to_validate(judged, say)
    if isinstance(model := result.saved.models[result.model], Equation):
        yield from distrust.blank_terms(model, say)

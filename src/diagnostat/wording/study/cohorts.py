"""A study's cohorts, by the names that its report gives them."""

from diagnostat.judging.judged import Judged
from diagnostat.messages import Note
from diagnostat.serving.external import ExternalValidation
from diagnostat.study.cohorts.naming import RANDOM
from diagnostat.study.result import StudyResult
from diagnostat.text.language import Say
from diagnostat.wording.phrases import (
    headline_words,
    size_words,
)

VALIDATION_SET = Note("Validation set")


def cohort_titles(result: StudyResult) -> list[str]:
    """Of the validation cohorts, in order."""
    return [
        VALIDATION_SET if name == RANDOM and result.plan.holdout else name
        for name in result.cohorts
    ]


def titled_cohorts(result: StudyResult) -> dict[str, ExternalValidation]:
    return dict(zip(cohort_titles(result), result.cohorts.values(), strict=True))


def judged_cohorts(result: StudyResult) -> list[Judged]:
    """The development cohort, held out, and then each validation cohort."""
    name = (
        Note("Training set (cross-validated)")
        if result.plan.holdout
        else Note("Development (cross-validated)")
    )
    cutoffs = result.final.rules[result.recommended].cutoffs
    own = Judged(name, result.family, result.predictions, result.procedure.held_out, cutoffs)
    return [
        own,
        *(
            Judged(title, result.family, each.predictions, each.performance, each.cutoffs)
            for title, each in zip(cohort_titles(result), result.cohorts.values(), strict=True)
        ),
    ]


def judged_alone(result: StudyResult) -> Judged:
    """The final model in every fold, whichever model that fold chose."""
    name = result.recommended
    predictions, cutoffs = result.validation.predictions[name], result.final.rules[name].cutoffs
    performance = result.models[name].held_out
    return Judged(Note("The final model alone"), result.family, predictions, performance, cutoffs)


def cohort_sentence(judged: Judged, say: Say) -> str:
    values = {"patients": size_words(judged, say), "headline": headline_words(judged, say)}
    if judged.title is VALIDATION_SET:
        return say("In the validation set of {patients}, it had {headline}.", **values)
    return say(
        "In the validation cohort “{name}” of {patients}, it had {headline}.",
        name=judged.title,
        **values,
    )

"""A study's cohorts, by the names that its report gives them."""

from diagnostat.judging.judged import Judged
from diagnostat.messages import Note
from diagnostat.study.analyses.optimism import apparent_predictions
from diagnostat.study.cohorts.membership import ValidationCohort
from diagnostat.study.cohorts.naming import DEVELOPMENT, RANDOM
from diagnostat.study.result import StudyResult
from diagnostat.tables.labelling.names import Labels
from diagnostat.text.cohort_names import (
    DEVELOPMENT_COHORT,
    TRAINING_SET,
    VALIDATION_SET,
    cohort_title,
    is_validation_set,
    names_itself,
)
from diagnostat.text.language import Say
from diagnostat.wording.phrases import (
    headline_words,
    size_words,
)


def cohort_titles(result: StudyResult) -> list[str]:
    """Of the validation cohorts, in order."""
    labels = Labels.of(result.cohort.answers)
    titles = [
        labels.cohort(name)
        or (VALIDATION_SET if name == RANDOM and result.plan.holdout else cohort_title(name))
        for name in result.cohorts
    ]
    return titles if len({*titles}) == len(titles) else list(result.cohorts)


def is_split(result: StudyResult) -> bool:
    """Whether the patients were divided into a training and a validation set, by us or before."""
    cut = (name for name, each in result.cohorts.items() if each.table_rows is not None)
    return bool(result.plan.holdout) or any(is_validation_set(cohort_title(name)) for name in cut)


def development_title(result: StudyResult) -> str:
    own = Labels.of(result.cohort.answers).cohort(DEVELOPMENT)
    return own or (TRAINING_SET if is_split(result) else DEVELOPMENT_COHORT)


def titled_cohorts(result: StudyResult) -> dict[str, ValidationCohort]:
    return dict(zip(cohort_titles(result), result.cohorts.values(), strict=True))


def judged_cohorts(result: StudyResult) -> list[Judged]:
    """The development cohort, held out, and then each validation cohort."""
    name = Note("{cohort} (cross-validated)", cohort=development_title(result))
    if development_title(result) is DEVELOPMENT_COHORT:
        name = Note("Development (cross-validated)")
    cutoffs = result.final.rules[result.recommended].cutoffs
    own = Judged(name, result.family, result.predictions, result.procedure.held_out, cutoffs)
    return [
        own,
        *(
            Judged(title, result.family, each.predictions, each.performance, each.cutoffs)
            for title, each in zip(cohort_titles(result), result.cohorts.values(), strict=True)
        ),
    ]


def judged_apparent(result: StudyResult) -> Judged:
    """The final model in the patients that it was fitted to."""
    name = Note("{cohort} (apparent)", cohort=development_title(result))
    if development_title(result) is DEVELOPMENT_COHORT:
        name = Note("Development (apparent)")
    rule = result.final.rules[result.recommended]
    predictions = apparent_predictions(result.cohort, result.recipe, rule)
    return Judged(name, result.family, predictions, result.procedure.apparent, rule.cutoffs)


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
    if names_itself(judged.title):
        return say("In “{name}”, with {patients}, it had {headline}.", name=judged.title, **values)
    return say(
        "In the validation cohort “{name}” of {patients}, it had {headline}.",
        name=judged.title,
        **values,
    )

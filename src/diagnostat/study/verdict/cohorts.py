"""A study's cohorts, by the names that its report gives them."""

from typing import TYPE_CHECKING

from diagnostat.messages import Note
from diagnostat.study.analyses.judged import Judged
from diagnostat.study.verdict.wording import (
    headline_words,
    size_words,
)
from diagnostat.text.language import Say

if TYPE_CHECKING:
    from diagnostat.study.result import StudyResult


def judged_cohorts(result: "StudyResult") -> list[Judged]:
    """The development cohort, held out, and then each validation cohort."""
    name = (
        Note("Held-out patients")
        if result.scheme.kind == "holdout"
        else Note("Development (cross-validated)")
    )
    cutoffs = result.final.rules[result.recommended].cutoffs
    own = Judged(name, result.family, result.predictions, result.procedure.held_out, cutoffs)
    return [
        own,
        *(
            Judged(name, result.family, each.predictions, each.performance, each.cutoffs)
            for name, each in result.cohorts.items()
        ),
    ]


def cohort_sentence(judged: Judged, say: Say) -> str:
    return say(
        "In the validation cohort “{name}” of {patients}, it had {headline}.",
        name=judged.title,
        patients=size_words(judged, say),
        headline=headline_words(judged, say),
    )

"""Leaving out rows with blanks, where that changes who is studied."""

import numpy as np

from diagnostat.errors import Choice, Question
from diagnostat.messages import Note
from diagnostat.tables.checks.blanks import outcomes_differ
from diagnostat.tables.checks.sample import accept
from diagnostat.tables.cohort import Cohort


def complete_case_questions(cohort: Cohort, width: int | None) -> list[Question]:
    """For a model of the cohort's first `width` variables."""
    if not cohort.outcome.facts.has_event:
        return []
    blank = np.isnan(cohort.values[:, :width])
    dropped, events = blank.any(axis=1), (cohort.y[:, 1] if cohort.y.ndim > 1 else cohort.y) == 1
    name = cohort.variables[int(blank.sum(axis=0).argmax())].name
    if name in cohort.answers.get("accept", ()) or not outcomes_differ(dropped, events):
        return []
    message = Note(
        "{count} rows have a blank predictor, most often {name!r}. Of them, {lost:.0%} have the "
        "event, against {kept:.0%} of the rest, so leaving them out may bias the results.",
        count=int(dropped.sum()),
        name=name,
        lost=events[dropped].mean(),
        kept=events[~dropped].mean(),
    )
    choices = (
        Choice(Note("Impute the blanks: leave out `complete_cases`"), {"complete_cases": False}),
        accept(name, Note("Leave these rows out")),
    )
    return [Question("incomplete_rows", (name,), message, choices)]

"""Ask whether to use the fact that a value is blank, where that says much about the outcome."""

from collections.abc import Iterator

import numpy as np

from diagnostat.bayes.full import TrainingRows, fit_full
from diagnostat.bayes.telling_blanks import often_blank, telling_blanks
from diagnostat.errors import Choice, Question
from diagnostat.messages import Note
from diagnostat.models.training import Recipe
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.tables.checks.sample import accept
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.design.terms import fit_filling_design
from diagnostat.tables.typing.variables import means_absent


def blank_questions(cohort: Cohort, recipe: Recipe) -> Iterator[Question]:
    """None for a regression with P values, which imputes its blanks."""
    answered = {*cohort.answers.get("accept", ()), *recipe.use_blanks}
    settled = {j for j, variable in enumerate(cohort.variables) if variable.name in answered}
    if recipe.has_inference or settled.issuperset(often_blank(cohort.values)):
        return
    with single_threaded_blas():
        design = fit_filling_design(cohort.values, cohort.variables, recipe.use_blanks)
        family, y = recipe.family.as_fitted(cohort.y)
        sample = TrainingRows(family, design, cohort.values, y, cohort.patients)
        found = telling_blanks(fit_full(sample), settled)
    for j in found:
        yield _question(cohort, j)


def _question(cohort: Cohort, position: int) -> Question:
    name, levels = cohort.variables[position].name, cohort.variables[position].levels
    message = Note(
        "{name!r} is blank in {count} rows, and being blank says much about {outcome!r} that no "
        "recorded value does. Should the model use that? It helps only where values are left blank "
        "for the same reasons as here.",
        name=name,
        count=int(np.isnan(cohort.values[:, position]).sum()),
        outcome=cohort.outcome.name,
    )
    choices = [
        Choice(Note("Yes: being blank is evidence in itself"), {"use_blanks": [name]}),
        accept(name, Note("No: estimate these values from each patient's others")),
    ]
    if levels and not any(map(means_absent, levels)):
        choices.insert(0, Choice(Note("A blank means none of these"), {"fill": [f"{name}=none"]}))
    return Question("telling_blank", (name,), message, tuple(choices))

"""Relative importance among the readable model's variables."""

from dataclasses import replace

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError
from diagnostat.importance import Importance, Settings, cohort_importance
from diagnostat.messages import Note
from diagnostat.tables.cohort import Cohort

_SECONDS = 4


def shared_importance(
    cohort: Cohort, equation: Equation, seed: int, n_jobs: int
) -> tuple[Importance | None, list[Note]]:
    """A variable with a curve, a cut or a term for blanks enters as its effect in the equation."""
    if len(used := equation.used) < 2 or cohort.outcome.family not in ("binomial", "gaussian"):
        return None, []
    values, variables = cohort.values[:, used], [cohort.variables[j] for j in used]
    shaped = {
        t.variable for t in equation.design.terms if t.is_curve or t.blank or t.cut is not None
    }
    for column, j in enumerate(used):
        if j in shaped:
            values[:, column] = equation.effect(j, values[:, column])
            variables[column] = replace(variables[column], levels=())
    chosen = replace(cohort, variables=tuple(variables), values=values)
    try:
        settings = Settings.within(_SECONDS)
        return cohort_importance(chosen, settings, random_state=seed, n_jobs=n_jobs), []
    except DataError as error:
        return None, [Note("Relative importance was left out: {note}", note=error.message)]

"""Relative importance among the readable model's variables."""

from dataclasses import replace

import numpy as np

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError
from diagnostat.importance import Importance, ImportanceSettings, cohort_importance
from diagnostat.messages import Note
from diagnostat.tables.cohort import Cohort

_SECONDS = 4
MOST_OF_DEFAULT = 10  # variables; exact shares of so few are almost free


def shared_importance(
    cohort: Cohort, equation: Equation, most: int | None, seed: int, n_jobs: int
) -> tuple[Importance | None, list[Note]]:
    """A variable that is more than a line or its levels enters as its part of the equation."""
    if len(used := equation.used) < 2 or "importance" not in cohort.outcome.facts.supports:
        return None, []
    notes, parts = [], equation.parts_among(cohort.values, cohort.values)
    if most is not None and len(used) > most:
        spreads = [parts[j].std() for j in used]
        used = sorted(np.take(used, np.argsort(spreads)[-most:]).tolist())
        notes.append(
            Note("Relative importance is among the {most} strongest variables.", most=most)
        )
    values, variables = cohort.values[:, used], [cohort.variables[j] for j in used]
    shaped = {
        factor.variable
        for term in equation.design.terms
        for factor in term.factors
        if term.is_curve or term.blank or term.cut is not None or term.times
    }
    for column, j in enumerate(used):
        if j in shaped:
            values[:, column] = parts[j]
            variables[column] = replace(variables[column], levels=())
    chosen = replace(cohort, variables=tuple(variables), values=values)
    try:
        settings = ImportanceSettings.within(_SECONDS)
        return cohort_importance(chosen, settings, random_state=seed, n_jobs=n_jobs), notes
    except DataError as error:
        return None, [Note("Relative importance was left out: {note}", note=error.message)]

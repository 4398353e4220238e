"""From rules fitted on a cohort to the model that is saved and shared."""

from collections.abc import Sequence

import numpy as np

from diagnostat.equation.equation import Equation
from diagnostat.families import family_of
from diagnostat.fitted.composite import Rule
from diagnostat.fitted.development import Development, centiles_of
from diagnostat.fitted.fingerprint import Fingerprint
from diagnostat.fitted.limits import possible_range, rounded_ranges
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.study.analyses.subgroups import count_events
from diagnostat.tables.characteristics import summarise
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.intervals import Estimate


def published_model(
    cohort: Cohort,
    rules: dict[str, Rule],
    recommended: str,
    readable: str,
    prevalence: float | None,
) -> DiagnosticModel:
    values = cohort.values
    ends, centiles = (np.nanmin(values, axis=0), np.nanmax(values, axis=0)), centiles_of(values)
    return DiagnosticModel(
        outcome=cohort.outcome,
        variables=cohort.variables,
        models={name: rule.model for name, rule in rules.items()},
        cutoffs={name: rule.cutoffs for name, rule in rules.items()},
        recommended=recommended,
        readable=readable,
        ranges=rounded_ranges(values),
        limits=np.array(list(map(possible_range, *ends, centiles))),
        centiles=centiles,
        prevalence=prevalence,
        answers=cohort.cell_answers,
    )


def development_of(
    cohort: Cohort, model: DiagnosticModel, performance: dict[str, dict[str, Estimate]]
) -> Development:
    """A later table may hold every variable, or only those of the recommended model."""
    chosen = model.models[model.recommended]
    sets: Sequence[list[int]] = [list(range(len(cohort.variables)))]
    if isinstance(chosen, Equation) and 0 < len(chosen.used) < len(cohort.variables):
        sets = [*sets, chosen.used]
    return Development(
        len(cohort.y),
        count_events(family_of(cohort.outcome), cohort.y),
        performance,
        tuple(map(summarise, cohort.variables, cohort.values.T)),
        tuple(Fingerprint.of(columns, cohort.values, cohort.y) for columns in sets),
    )

"""From rules fitted on a cohort to the model that is saved and shared."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from diagnostat.equation.equation import Equation
from diagnostat.families import family_of
from diagnostat.fitted.composite import Rule
from diagnostat.fitted.development import Development, centiles_of
from diagnostat.fitted.fingerprint import Fingerprint
from diagnostat.fitted.limits import Scale, possible_range, rounded_ranges
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.study.analyses.subgroups import count_events
from diagnostat.tables.characteristics import summarise
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.thresholds import Decision


def published_model(
    cohort: Cohort,
    rules: dict[str, Rule],
    recommended: str,
    readable: str,
    decision: Decision,
) -> DiagnosticModel:
    ranges, limits, centiles = _scales(cohort.values)
    return DiagnosticModel(
        outcome=cohort.outcome,
        variables=cohort.variables,
        models={name: rule.model for name, rule in rules.items()},
        cutoffs={name: rule.cutoffs for name, rule in rules.items()},
        recommended=recommended,
        readable=readable,
        ranges=ranges,
        limits=limits,
        centiles=centiles,
        prevalence=decision.prevalence,
        answers=lasting_answers(cohort.cell_answers),
        targets=decision.targets,
        outcome_scale=_outcome_scale(cohort),
    )


def lasting_answers(answers: dict[str, Any]) -> dict[str, Any]:
    """A model expects the units of its equation, so a whole column's conversion is not kept."""
    mixed = [rule for rule in answers.get("convert", ()) if re.search(r"if\s*x\s*[<>]", rule)]
    return {key: value for key, value in (answers | {"convert": mixed}).items() if value}


def _scales(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ends, centiles = (np.nanmin(values, axis=0), np.nanmax(values, axis=0)), centiles_of(values)
    return rounded_ranges(values), np.array(list(map(possible_range, *ends, centiles))), centiles


def _outcome_scale(cohort: Cohort) -> Scale | None:
    if cohort.outcome.family not in ("gaussian", "cox"):
        return None
    return Scale(*(each[0] for each in _scales(cohort.y.reshape(len(cohort.y), -1)[:, :1])))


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

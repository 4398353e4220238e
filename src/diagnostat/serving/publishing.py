"""From rules fitted on a cohort to the model that is saved and shared."""

from collections.abc import Sequence

import numpy as np

from diagnostat.families.registry import family_of
from diagnostat.fitted.composite import Rule
from diagnostat.fitted.development import Development
from diagnostat.fitted.fingerprint import Fingerprint
from diagnostat.fitted.limits import Scale, scales_of
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.fitted.sources import stored_sources
from diagnostat.judging.prognosis import risk_cuts
from diagnostat.judging.subgroups import count_by_horizon, count_events
from diagnostat.tables.characteristics import Summary, summarise
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.roles.rare import SMALLEST_COHORT
from diagnostat.tables.typing.variables import Variable
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.thresholds import Decision

_BEYOND_CEILING = 5


def published_model(
    cohort: Cohort,
    rules: dict[str, Rule],
    recommended: str,
    readable: str,
    decision: Decision,
) -> DiagnosticModel:
    ranges, limits, centiles = scales_of(cohort.variables, cohort.values, cohort.patients)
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
        answers=cohort.cell_answers,
        targets=decision.targets,
        outcome_scale=outcome_scale(cohort),
        sources=stored_sources(cohort.sources, cohort.patients),
    )


def outcome_scale(cohort: Cohort) -> Scale | None:
    if not (cohort.outcome.facts.is_amount or cohort.outcome.facts.has_time):
        return None
    variable = Variable(cohort.outcome.time or cohort.outcome.name)
    numbers = cohort.y.reshape(len(cohort.y), -1)[:, :1]
    found = Scale(*(each[0] for each in scales_of([variable], numbers, cohort.patients)))
    if log := cohort.outcome.log:  # a long tail goes on, and weighs little on that scale
        found.limits[1] = max(found.limits[1], _BEYOND_CEILING * log.ceiling)
    return found


def development_of(
    cohort: Cohort,
    model: DiagnosticModel,
    performance: dict[str, dict[str, Estimate]],
    held_out: Sequence[Cohort] = (),
) -> Development:
    """`held_out` are the cohorts that were cut from the same table.

    A later table may hold those too. It may have every variable, or only the recommended model's.
    """
    used, family = model.used(), family_of(cohort.outcome)
    sets: Sequence[list[int]] = [list(range(len(cohort.variables)))]
    if 0 < len(used) < len(cohort.variables):
        sets = [*sets, used]
    tables = [(cohort.values, cohort.y)]
    if held_out:
        parts = [cohort, *held_out]
        tables.append((np.vstack([p.values for p in parts]), np.concatenate([p.y for p in parts])))
    final = model.models[model.recommended]
    cuts = risk_cuts(family, final.scores(cohort.values)) if family.facts.has_time else ()
    return Development(
        len(cohort.y),
        count_events(family, cohort.y),
        performance,
        tuple(map(_summary, cohort.variables, cohort.values.T)),
        tuple(Fingerprint.of(each, *rows, len(cohort.y)) for each in sets for rows in tables),
        count_by_horizon(family, cohort.y),
        risk_cuts=cuts,
    )


def _summary(variable: Variable, cells: np.ndarray) -> Summary:
    """The quartiles of a handful of values would be patients' own."""
    found = summarise(variable, cells)
    is_safe = variable.levels or found.known >= SMALLEST_COHORT
    return found if is_safe else Summary(found.known, found.missing)

"""How often each of two competing events came, in all patients and by each categorical variable."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from diagnostat.tables.cohort import Cohort
from diagnostat.validation.curves import Curve
from diagnostat.validation.endings import competing, swapped
from diagnostat.validation.incidence import cumulative_incidence, gray_test
from diagnostat.validation.survival import RiskGroups, group_curves

FEWEST = 5  # patients behind a curve; with fewer it would show their own times
_MOST_LEVELS = 8
_MOST_TIMES = 3


@dataclass(frozen=True)
class Endings:
    """Of one group of patients."""

    rows: int
    events: int
    rivals: int  # competing events
    event_risk: Curve  # at the stated times
    rival_risk: Curve


@dataclass(frozen=True)
class ByLevel:
    """Rows in which the variable is blank are left out."""

    variable: str
    levels: dict[str, Endings]
    curves: RiskGroups
    event_p: float  # Gray's; NaN if patients repeat
    rival_p: float


@dataclass(frozen=True)
class Incidences:
    times: np.ndarray
    everyone: Endings
    event_curve: RiskGroups  # one group each
    rival_curve: RiskGroups
    variables: list[ByLevel]


def incidences(cohort: Cohort, positions: Iterable[int], time_step: float) -> Incidences:
    """At the cohort's horizons, or else at round times. Numeric variables are passed over.

    The curves' times are counted in `time_step`s, such as years of 365.25 days.
    """

    def curves(members: Sequence[np.ndarray]) -> RiskGroups:
        return group_curves([own / [time_step, 1, 1] for own in members])

    y, whole = cohort.y, curves([cohort.y])
    inner = whole.ticks[1:-1] if len(whole.ticks) > 2 else whole.ticks[1:]
    times = np.sort(cohort.outcome.horizons or time_step * inner[:: -(-len(inner) // _MOST_TIMES)])
    variables = []
    for j in positions:
        variable, cells = cohort.variables[j], cohort.values[:, j]
        groups = {level: y[cells == code] for code, level in enumerate(variable.levels)}
        groups = {level: own for level, own in groups.items() if len(own)}
        if 2 <= len(groups) <= _MOST_LEVELS:
            levels = {level: _endings(own, times) for level, own in groups.items()}
            members = list(groups.values())
            tests = (np.nan, np.nan) if cohort.patients is not None else _tests(members)
            variables.append(ByLevel(variable.name, levels, curves(members), *tests))
    return Incidences(times, _endings(y, times), whole, curves([swapped(y)]), variables)


def _tests(members: Sequence[np.ndarray]) -> tuple[float, float]:
    return gray_test(list(members)), gray_test([swapped(own) for own in members])


def _endings(y: np.ndarray, times: np.ndarray) -> Endings:
    shown = times if len(y) >= FEWEST else np.full(len(times), np.nan)
    risks = (cumulative_incidence(each, shown) for each in (y, swapped(y)))
    return Endings(len(y), int(y[:, 1].sum()), int(competing(y).sum()), *risks)

"""Groups by predicted risk, and what became of each during follow-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diagnostat.equation.rounding import roundest
from diagnostat.families.family import Family
from diagnostat.newton import minimise
from diagnostat.validation import intervals
from diagnostat.validation.calibration import has_settled
from diagnostat.validation.curves import Curve
from diagnostat.validation.incidence import cumulative_incidence
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.survival import RiskGroups, group_curves

_MOST_GROUPS, _LEAST_GROUP = 3, 15
_SLACK = 0.02  # of the patients, who may change sides so that a cut-off can be round


class PrognosticGroup(NamedTuple):
    position: int  # from 0 for the lowest risk; a cohort may have nobody in some group
    rows: int
    events: int
    ratio: Estimate | None  # the family's effect against the first group, which has None
    risks: Curve  # observed, at each horizon in rising order


@dataclass(frozen=True)
class Prognosis:
    cuts: tuple[float, ...]  # the risks at the first horizon from which each higher group starts
    groups: tuple[PrognosticGroup, ...]
    curves: RiskGroups
    p_value: float  # for equal curves; NaN where rows are not independent, as in cross-validation


def risk_cuts(family: Family, scores: np.ndarray) -> tuple[float, ...]:
    """Round risks that part these patients into about thirds, or halves if they are few.

    No outcome is consulted. An outcome with no follow-up has none.
    """
    if not family.facts.has_time:
        return ()
    risks = family.columns(scores)[""]
    distinct, count = np.unique(risks), int(np.clip(len(risks) // _LEAST_GROUP, 1, _MOST_GROUPS))
    by_rows_below = {}
    for share in np.arange(1, count) / count if len(distinct) > 1 else ():
        low, high = np.quantile(risks, [share - _SLACK, share + _SLACK], method="nearest")
        if low == high:  # many tie there, so take the nearest gap between risks
            below = np.searchsorted(np.sort(risks), distinct[1:]) / len(risks)
            gap = np.abs(below - share).argmin()
            low, high = distinct[gap : gap + 2]
        margin = (high - low) / 100
        cut = roundest(np.array([low + margin]), np.array([high - margin])).item()
        by_rows_below[int(np.sum(risks < cut))] = cut
    return tuple(cut for rows, cut in by_rows_below.items() if 0 < rows < len(risks))


def prognosis(
    family: Family, predictions: Predictions, cuts: Sequence[float], time_step: float = 1.0
) -> Prognosis:
    """In cross-validation, a patient is placed by the first repeat's fit that did not see them.

    The curves' times are counted in `time_step`s, such as years of 365.25 days.
    """
    first, y = predictions.first_repeats(1), predictions.y
    positions = np.searchsorted(cuts, family.columns(first.scores[0])[""], side="right")
    present, horizons = np.unique(positions), np.sort(family.outcome.horizons)
    members = [y[positions == k] for k in present]
    groups = tuple(
        PrognosticGroup(
            int(k), len(own), int(own[:, 1].sum()), ratio, cumulative_incidence(own, horizons)
        )
        for k, own, ratio in zip(present, members, _ratios(family, first, positions), strict=True)
    )
    curves = group_curves([np.column_stack([own[:, 0] / time_step, own[:, 1:]]) for own in members])
    is_independent = not first.cross_validated and first.patient_count == len(y)
    return Prognosis(tuple(cuts), groups, curves, curves.p_value if is_independent else np.nan)


def _ratios(family: Family, first: Predictions, positions: np.ndarray) -> list[Estimate | None]:
    """With robust variances, which allow for repeated patients and for cross-validation.

    A group with no event has no finite ratio, and tells nothing of the others'.
    """
    reference, *others = np.unique(positions).tolist()
    found = dict.fromkeys(others, Estimate(np.nan))
    with_events = np.unique(positions[first.y[:, 1] == 1])
    if reference in with_events and len(with_events) > 1:
        rows = np.flatnonzero(np.isin(positions, with_events))
        part = first.subset(rows)
        likelihood = family.likelihood(1.0 * (positions[rows, None] == with_events[1:]), part.y)
        fit = minimise(likelihood, tolerance=0, settled=has_settled, max_steps=25)
        if fit.converged:
            influence = -likelihood.row_gradients(fit.parameters) @ fit.covariance()
            for k, coef, each in zip(with_events[1:], fit.parameters, influence.T, strict=True):
                ratio = float(np.exp(coef))
                found[k] = intervals.positive(ratio, ratio**2 * part.variance(each[None]))
    return [None, *found.values()]

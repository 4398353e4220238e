"""Who counts as a case: by the reference standard, or by an event within a horizon."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from diagnostat.validation import intervals
from diagnostat.validation.endings import censored
from diagnostat.validation.folds import stratum_counts
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.roc import Ranked
from diagnostat.validation.survival import status_at


class Area(NamedTuple):
    """An AUC. The squares of the patients' influences sum to its sampling variance."""

    value: float
    influence: np.ndarray
    instability: float = 0.0  # the variance that comes from fitting the score

    @property
    def variance(self) -> float:
        return float(self.influence @ self.influence) + self.instability

    def less(self, other: "Area") -> Estimate:
        gap = Area(
            self.value - other.value,
            self.influence - other.influence,
            self.instability + other.instability,
        )
        return intervals.symmetric(gap.value, gap.variance)


@dataclass(frozen=True)
class Standard:
    """At a horizon, a patient with a competing event is a control, and a censored one weighs 0."""

    y: np.ndarray  # as `Outcome` describes
    patients: np.ndarray | None
    horizon: float | None = None

    @cached_property
    def _status(self) -> tuple[np.ndarray, np.ndarray]:
        if self.horizon is None:
            return self.y == 1, np.ones(len(self.y))
        return status_at(self.y, self.horizon)

    @property
    def events(self) -> np.ndarray:
        return self._status[0]

    @property
    def weight(self) -> np.ndarray:
        return self._status[1]

    @cached_property
    def counts(self) -> tuple[int, ...]:
        """The patients who are known controls, and cases. With nobody followed so long, none."""
        if not len(self.y) or (self.horizon is not None and self.y[:, 0].max() < self.horizon):
            return 0, 0
        known = self.weight > 0
        owners = None if self.patients is None else self.patients[known]
        return stratum_counts(self.events[known], owners)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each row's part of its class's weight."""
        kind = self.events.astype(np.intp)
        return self.weight / np.bincount(kind, self.weight)[kind]

    def area_of(self, scores: np.ndarray) -> Area:
        return self.area(Ranked(scores, self.events).placements(self.weight))

    def area(self, placements: np.ndarray) -> Area:
        """From each row's share of its pairs that the case wins.

        The variance is DeLong's; or at a horizon, that of Blanche and others (Stat Med 2013).
        """
        value = min(float(np.average(placements, weights=self.weight * self.events)), 1.0)
        influence = self.shares * (placements - value)
        if self.horizon is None:
            sizes = np.array(self.counts)[self.events.astype(np.intp)]
        else:
            influence = influence + self._through_censoring(influence, self.horizon)
            sizes = np.array(len(self.y if self.patients is None else np.unique(self.patients)))
        influence *= np.sqrt(sizes / (sizes - 1))
        return Area(value, intervals.by_patient(influence, self.patients))

    def estimate(self, area: Area) -> Estimate:
        """With Wilson's interval where the usual one would have no width, as at an AUC of 1."""
        if area.variance < 1e-20:
            return intervals.proportion(area.value, 0.0, min(self.counts))
        found = intervals.symmetric(area.value, area.variance)
        return replace(found, lower=max(found.lower, 0.0), upper=min(found.upper, 1.0))

    def null_variance(self, values: np.ndarray) -> float:
        """Of the AUC if the values mean nothing, as in the Mann-Whitney test."""
        ties, n = np.unique(values, return_counts=True)[1].astype(float), len(values)
        return float(self.shares @ self.shares * (n**3 - np.sum(ties**3)) / (12 * n * n * (n - 1)))

    def _through_censoring(self, influence: np.ndarray, horizon: float) -> np.ndarray:
        """A row also moves the others' weights, by its part in the curve of censoring."""
        times, place = np.unique(np.minimum(self.y[:, 0], horizon), return_inverse=True)
        lost = censored(self.y) & (self.y[:, 0] < horizon)
        losses = np.bincount(place, lost, len(times))
        at_risk = np.maximum(len(place) - np.cumsum(np.bincount(place)) + losses, 1)
        later = (influence.sum() - np.cumsum(np.bincount(place, influence))) / at_risk
        expected = np.append(0.0, np.cumsum(later * losses / at_risk))
        return lost * later[place] - expected[place + lost]

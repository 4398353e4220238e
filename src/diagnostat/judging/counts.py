"""Counts of patients, and what a threshold does, or two: one to rule out and one to rule in."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from diagnostat.families.family import Family
from diagnostat.judging.subgroups import count_by_horizon, count_events
from diagnostat.validation import intervals
from diagnostat.validation.confusion import Confusion, confusion
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import weighted_mean
from diagnostat.validation.predictions import Predictions


@dataclass(frozen=True)
class Zones:
    rule_out: Confusion  # at the lower threshold: see its sensitivity and NPV
    rule_in: Confusion  # at the upper one: see its specificity and PPV
    shares: dict[str, Estimate]  # of patients "below", "between" and "above" the two


class Counted:
    """Gives a result's `predictions` their counts, and their figures at any threshold."""

    if TYPE_CHECKING:

        @property
        def family(self) -> Family: ...

        @property
        def predictions(self) -> Predictions: ...

    @property
    def rows(self) -> int:
        return len(self.predictions.y)

    @property
    def events(self) -> int | None:
        return count_events(self.family, self.predictions.y)

    @property
    def events_by_horizon(self) -> int | None:
        """For survival: the events on which every measure but the concordance rests."""
        return count_by_horizon(self.family, self.predictions.y)

    @cached_property
    def confusion(self) -> Confusion | None:
        return confusion(self._decided) if "threshold" in self.predictions.cutoffs else None

    @cached_property
    def zones(self) -> Zones | None:
        if "rule_in" not in self.predictions.cutoffs:
            return None
        lower = self._decided
        upper = replace(lower, cutoffs={"threshold": lower.cutoffs["rule_in"]})
        out, ruled_in = ~lower.called, upper.called
        parts = {"below": out, "between": ~(out | ruled_in), "above": ruled_in}
        shares = {name: _share(lower, marked) for name, marked in parts.items()}
        return Zones(confusion(lower), confusion(upper), shares)

    @property
    def _decided(self) -> Predictions:
        """The yes/no question that the threshold answers."""
        return next(iter(self.family.dichotomies(self.predictions).values()))


def _share(predictions: Predictions, marked: np.ndarray) -> Estimate:
    mean = weighted_mean(marked, np.broadcast_to(predictions.weight, marked.shape))
    variance = predictions.variance(mean.influence, at_threshold=True)
    return intervals.proportion(mean.value, variance, len(predictions.y))

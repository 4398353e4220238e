"""What a threshold does, or two of them: one to rule out and one to rule in."""

from dataclasses import dataclass, replace

import numpy as np

from diagnostat.families.family import Family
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


def _decided(family: Family, predictions: Predictions) -> Predictions:
    """The yes/no question that the threshold answers."""
    return next(iter(family.dichotomies(predictions).values()))


def confusion_at_threshold(family: Family, predictions: Predictions) -> Confusion | None:
    return confusion(_decided(family, predictions)) if "threshold" in predictions.cutoffs else None


def zones(family: Family, predictions: Predictions) -> Zones | None:
    if "rule_in" not in predictions.cutoffs:
        return None
    lower = _decided(family, predictions)
    upper = replace(lower, cutoffs={"threshold": lower.cutoffs["rule_in"]})
    weight = np.broadcast_to(lower.weight, lower.called.shape)

    def share(marked: np.ndarray) -> Estimate:
        mean = weighted_mean(marked, weight)
        variance = lower.variance(mean.influence, at_threshold=True)
        return intervals.proportion(mean.value, variance, len(lower.y))

    parts = {"below": ~lower.called, "between": lower.called & ~upper.called, "above": upper.called}
    return Zones(confusion(lower), confusion(upper), {k: share(v) for k, v in parts.items()})

"""How a new model moves patients' risks from a base model's: the NRI and the IDI."""

import numpy as np

from diagnostat.validation import intervals
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import weighted_mean
from diagnostat.validation.predictions import Predictions


def reclassification(
    new: Predictions, base: Predictions, threshold: float | None = None
) -> dict[str, Estimate]:
    """Pencina's measures, for two models' yes/no predictions of the same rows in the same folds.

    `idi` is the mean rise in risk of the events, plus the mean fall of the others.
    `continuous_nri` counts only the direction of each move, and `nri` only the moves across a
    threshold. Both models are cut at the same one: `threshold`, or else the base model's.
    Each measure comes with its two parts, as `idi_events` and `idi_non_events`.
    """
    rise = new.risks - base.risks
    moves = {"continuous_nri": np.sign(rise) * (np.abs(rise) > 1e-12), "idi": rise}
    if threshold is not None or "threshold" in base.cutoffs:
        cut = base.thresholds if threshold is None else threshold
        moves = {"nri": 1.0 * (new.risks >= cut) - (base.risks >= cut), **moves}
    weight, found = np.broadcast_to(new.weight, rise.shape), {}
    instability = new.instability_beside(base)
    for name, move in moves.items():
        up = weighted_mean(move, weight * (new.y == 1))
        down = weighted_mean(-move, weight * (new.y == 0))
        for suffix, parts in (("", (up, down)), ("_events", (up,)), ("_non_events", (down,))):
            influence = np.sum([part.influence for part in parts], axis=0)
            variance = new.variance(influence, name == "nri", instability)
            found[name + suffix] = intervals.symmetric(sum(p.value for p in parts), variance)
    return found

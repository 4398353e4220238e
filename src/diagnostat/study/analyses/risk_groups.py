"""What happened to the patients in a score card's low, middle and high risk groups."""

from dataclasses import dataclass

import numpy as np

from diagnostat.equation.card import ScoreCard, thresholds_reached
from diagnostat.families.family import Family
from diagnostat.validation import intervals
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import weighted_mean
from diagnostat.validation.predictions import Predictions


@dataclass(frozen=True)
class CardGroup:
    least: int  # points
    most: int
    call: int  # how many thresholds its totals reach
    share: float  # of the held-out patients
    observed: dict[str, Estimate]  # the event's rate, by the family's dichotomies


def card_groups(
    family: Family,
    card: ScoreCard,
    cutoffs: dict[str, float],
    predictions: Predictions,
    bands: np.ndarray,
) -> list[CardGroup]:
    """Each patient was placed by the card of a fold that held them out."""
    dichotomies, groups = family.dichotomies(predictions), []
    starts = np.searchsorted(card.totals, [least for least, _ in card.bands])
    calls, bands = card.calls(family, cutoffs)[starts], np.minimum(bands, len(starts) - 1)
    if "threshold" in cutoffs:  # that card's own call stands, whichever side it halved
        risks = np.array([family.columns(each)[""] for each in predictions.scores])
        called = thresholds_reached(risks, predictions.cutoffs)
        last = np.maximum(np.searchsorted(calls, called, side="right") - 1, 0)
        bands = np.minimum(np.maximum(bands, np.searchsorted(calls, called)), last)
    for number, (least, most) in enumerate(card.bands):
        members, observed = bands == number, {}
        for label, each in dichotomies.items():
            rate = weighted_mean(np.broadcast_to(each.y, bands.shape), members * each.weight)
            count = max(members.sum() / len(bands), 1)
            observed[label] = intervals.proportion(rate.value, each.variance(rate.influence), count)
        share = np.average(members.mean(axis=0), weights=predictions.weight)
        groups.append(CardGroup(least, most, int(calls[number]), float(share), observed))
    return groups

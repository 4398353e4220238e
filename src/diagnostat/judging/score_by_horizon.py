"""A model's AUC against an existing score's, at each horizon."""

from dataclasses import replace
from typing import NamedTuple

from diagnostat.families.family import Family
from diagnostat.judging.existing_score import ScoreComparison
from diagnostat.validation.binary import risk_measures
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import differences, estimates


class AucPair(NamedTuple):
    ours: Estimate
    theirs: Estimate
    gain: Estimate


def aucs_by_horizon(family: Family, score: ScoreComparison) -> dict[str, AucPair]:
    """By the family's dichotomies, leaving out any with nobody on one side."""
    found, rankings = {}, family.dichotomies(score.ranking)
    instability = 0.0 if score.risks is None else score.ours.instability_beside(score.risks)
    for label, ours in family.dichotomies(score.ours).items():
        if len({*ours.y[ours.weight > 0]}) == 2:
            ours, theirs = replace(ours, cutoffs={}), rankings[label]
            first, second = ({"auc": risk_measures(each)["auc"]} for each in (ours, theirs))
            gain = differences(ours, first, second, instability)["auc"]
            found[label] = AucPair(
                estimates(ours, first)["auc"],
                estimates(theirs, second)["auc"],
                Estimate(float("nan")) if score.backwards else gain,
            )
    return found

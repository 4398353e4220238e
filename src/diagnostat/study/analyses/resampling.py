"""Resampling beside its alternatives: doing nothing, and moving the threshold."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from diagnostat.families.family import Family
from diagnostat.fitted.composite import Rule
from diagnostat.models.registry import unresampled
from diagnostat.models.training import Fitted
from diagnostat.validation.binary import risk_measures
from diagnostat.validation.confusion import Confusion, confusion
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import estimates
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.thresholds import threshold_for_sensitivity

ARMS = ("plain", "resampled", "moved")


@dataclass(frozen=True)
class Arm:
    predictions: Predictions
    confusion: Confusion
    performance: dict[str, Estimate]


def arm_rules(family: Family, y: np.ndarray, fitted: dict[str, Fitted]) -> dict[str, Rule]:
    """For each resampled model, under "model/arm": the paper's comparison at 0.5, and the plain
    model with its threshold moved to the same inner recall of the rarer class."""
    if not family.facts.is_yes_no:
        return {}
    sign = 1 if y.mean() <= 0.5 else -1
    rarer, rules = y == (sign > 0), {}
    for name, each in fitted.items():
        if each.uncalibrated is not None:
            twin = fitted[unresampled(name)]
            recall = float(np.mean(sign * each.uncalibrated.inner[rarer] >= 0))
            moved = expit(sign * threshold_for_sensitivity(rarer, sign * twin.inner, recall))
            rules[f"{name}/plain"] = Rule(twin.model, {"threshold": 0.5})
            rules[f"{name}/resampled"] = Rule(each.uncalibrated.model, {"threshold": 0.5})
            rules[f"{name}/moved"] = Rule(twin.model, {"threshold": moved})
    return rules


def judged_arms(predictions: dict[str, Predictions]) -> dict[str, dict[str, Arm]]:
    """By model and arm."""
    judged: dict[str, dict[str, Arm]] = {}
    for key, each in predictions.items():
        name, _, arm = key.partition("/")
        if arm in ARMS:
            performance = estimates(each, risk_measures(each))
            judged.setdefault(name, {})[arm] = Arm(each, confusion(each), performance)
    return judged

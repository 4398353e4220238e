"""The clinical impact curve: whom each threshold calls high risk, and how many rightly."""

from typing import NamedTuple

import numpy as np

from diagnostat.validation.curves import treat_all_benefit
from diagnostat.validation.predictions import Predictions

PER_PATIENTS = 1_000


class Impact(NamedTuple):
    """Each count is for `PER_PATIENTS` of the population, at the decision curve's thresholds."""

    thresholds: np.ndarray
    high_risk: np.ndarray
    with_event: np.ndarray


def clinical_impact(predictions: Predictions) -> Impact:
    thresholds, repeats = treat_all_benefit(predictions).x, len(predictions.scores)
    reached = np.searchsorted(thresholds, predictions.risks.ravel(), side="right")
    shares = PER_PATIENTS * predictions.weight / (predictions.weight.sum() * repeats)
    called, found = (
        np.cumsum(np.bincount(reached, np.tile(each, repeats), len(thresholds) + 1)[:0:-1])[::-1]
        for each in (shares, shares * predictions.y)
    )
    return Impact(thresholds, called, found)

"""What a positive and a negative call say, for a saved model to remember."""

from diagnostat.families.family import Family
from diagnostat.validation.confusion import confusion
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.predictions import Predictions

_RATIOS = ("positive_likelihood_ratio", "negative_likelihood_ratio")


def likelihood_ratios(family: Family, predictions: Predictions) -> dict[str, Estimate]:
    if "threshold" not in predictions.cutoffs:
        return {}
    return confusion(next(iter(family.dichotomies(predictions).values())), _RATIOS).measures

"""Measures of the probabilities of three or more classes or grades."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from diagnostat.validation.binary import share
from diagnostat.validation.calibration import WORST_LOSS
from diagnostat.validation.concordance import within_fold_auc
from diagnostat.validation.confusion import Confusion, confusion_of_calls
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import Measure, undefined, weighted_mean
from diagnostat.validation.predictions import Predictions


@dataclass(frozen=True)
class ClassConfusion:
    """What follows from calling each patient by their likeliest class."""

    counts: np.ndarray  # (true class, predicted class); rows, averaged over repeats
    classes: tuple[Confusion, ...]  # of each class against the rest


def class_measures(
    predictions: Predictions, log_probabilities: np.ndarray, dichotomies: Iterable[Predictions]
) -> dict[str, Measure]:
    """`auc` is the plain mean of the dichotomies' AUCs, and `brier` is summed over the classes."""
    truth = predictions.y[:, None] == np.arange(log_probabilities.shape[-1])
    everyone = np.ones(predictions.folds.shape)
    return {
        "auc": _mean_auc([within_fold_auc(each) for each in dichotomies]),
        "log_loss": weighted_mean(np.minimum(-log_probabilities[:, truth], WORST_LOSS), everyone),
        "brier": weighted_mean(np.sum((np.exp(log_probabilities) - truth) ** 2, axis=-1), everyone),
        "accuracy": share(
            predictions, log_probabilities.argmax(axis=-1) == predictions.y, everyone > 0
        )._replace(at_threshold=False),
    }


def class_confusion(predictions: Predictions, probabilities: np.ndarray) -> ClassConfusion:
    """`probabilities` is the family's `response` to the predictions' scores."""
    called, count = probabilities.argmax(axis=-1), probabilities.shape[-1]
    cells = np.bincount((predictions.y.astype(int) * count + called).ravel(), minlength=count**2)
    against_rest = tuple(
        confusion_of_calls(replace(predictions, y=(predictions.y == k) * 1.0), called == k)
        for k in range(count)
    )
    return ClassConfusion(cells.reshape(count, count) / len(called), against_rest)


def _mean_auc(aucs: list[Measure]) -> Measure:
    """A class with no patient here is left out."""
    known = [each for each in aucs if np.isfinite(each.value)]
    if not known:
        return undefined(aucs[0].influence.shape)

    def interval(estimate: float, variance: float) -> Estimate:
        each = [auc.interval(estimate, variance) for auc in known]
        lower, upper = np.mean([(one.lower, one.upper) for one in each], axis=0)
        return Estimate(estimate, float(lower), float(upper), variance)

    value = float(np.mean([each.value for each in known]))
    return Measure(value, np.mean([each.influence for each in known], axis=0), interval)

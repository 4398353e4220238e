"""A measure with each row's influence on it, from which its interval follows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from diagnostat.validation import intervals
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.predictions import Predictions

# These judge the mean prediction, in which the noise of the coefficients cancels.
_OF_THE_MEAN = ("calibration_intercept", "observed_expected")


class Measure(NamedTuple):
    """To first order, its error is the sum over rows of `influence`, averaged over repeats."""

    value: float
    influence: np.ndarray  # (n_repeats, n_rows)
    interval: Callable[[float, float], Estimate]  # from the value and its variance
    at_threshold: bool = False


def estimates(predictions: Predictions, measured: dict[str, Measure]) -> dict[str, Estimate]:
    def variance(name: str, each: Measure) -> float:
        if each.at_threshold:
            return predictions.variance(each.influence, at_threshold=True)
        return predictions.variance(each.influence, instability=_felt(name, predictions))

    return {name: m.interval(m.value, variance(name, m)) for name, m in measured.items()}


def _felt(measure: str, predictions: Predictions) -> float:
    """How much the model's instability adds to a measure's variance."""
    if measure in _OF_THE_MEAN:
        return 0.0
    share = predictions.instability
    # A slope is divided by the scores' spread, which is itself unsettled.
    return share * (1 + share) if measure == "calibration_slope" else share


def differences(
    predictions: Predictions,
    measured: dict[str, Measure],
    baseline: dict[str, Measure],
    instability: float = 1.0,
) -> dict[str, Estimate]:
    """Each measure less the baseline's, on the same rows and folds.

    `instability` is from `Predictions.instability_beside`, and counts only in cross-validation.
    """
    return {
        name: intervals.symmetric(
            each.value - baseline[name].value,
            predictions.variance(
                each.influence - baseline[name].influence, each.at_threshold, instability
            ),
        )
        for name, each in measured.items()
    }


def weighted_mean(values: np.ndarray, weight: np.ndarray) -> Measure:
    total = weight.sum()
    if total == 0:
        return undefined(values.shape)
    mean = float((values * weight).sum() / total)
    influence = (values - mean) * weight
    influence *= len(values) / total
    return Measure(mean, influence, intervals.positive)


def ratio(top: Measure, bottom: Measure) -> Measure:
    below = bottom.value if bottom.value > 1e-12 else np.nan
    value = top.value / below
    influence = (top.influence - value * bottom.influence) / below
    return top._replace(value=value, influence=influence, interval=intervals.positive)


def undefined(shape: tuple[int, ...]) -> Measure:
    return Measure(np.nan, np.full(shape, np.nan), intervals.symmetric)


def patient_count(predictions: Predictions, among: np.ndarray) -> float:
    """The patients who have a row in `among`, averaged over repeats."""
    counts = intervals.by_patient(among, predictions.patients)
    return np.count_nonzero(counts) / len(among)

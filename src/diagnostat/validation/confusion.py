"""The 2 x 2 table at a threshold, and the measures that follow from it."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from diagnostat.validation import intervals
from diagnostat.validation.binary import threshold_measures
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import Measure, estimates, ratio
from diagnostat.validation.predictions import Predictions


@dataclass(frozen=True)
class Confusion:
    """Counts of rows are averaged over repeats and weighted for censoring, so need not be whole."""

    true_positives: float
    false_negatives: float
    false_positives: float
    true_negatives: float
    measures: dict[str, Estimate]  # `threshold_measures`, likelihood ratios, Youden's and each F1


def confusion(predictions: Predictions, only: Collection[str] = ()) -> Confusion:
    """Naming the `only` measures wanted saves the time of the others' intervals."""
    case, called = predictions.y == 1, predictions.called
    cells = (case & called, case & ~called, ~case & called, ~case & ~called)
    measured = threshold_measures(predictions)
    found, cleared = measured["sensitivity"], measured["specificity"]
    measured |= {
        "positive_likelihood_ratio": ratio(found, _complement(cleared)),
        "negative_likelihood_ratio": ratio(_complement(found), cleared),
        "youden": _youden(found, cleared),
        "f1": _harmonic_mean(found, measured["ppv"]),
        "f1_non_event": _harmonic_mean(cleared, measured["npv"]),
    }
    measured = {name: measured[name] for name in only or measured}
    weight = 1.0 if predictions.row_weight is None else predictions.row_weight
    tp, fn, fp, tn = (float(np.sum(cell * weight) / len(called)) for cell in cells)
    return Confusion(tp, fn, fp, tn, estimates(predictions, measured))


def confusion_of_calls(
    predictions: Predictions, called: np.ndarray, only: Collection[str] = ()
) -> Confusion:
    """For a rule that gives no risks. `called` (n_repeats, n_rows) replaces the scores."""
    cutoffs = {"threshold": np.full(called.shape, 0.5)}
    return confusion(replace(predictions, scores=called - 0.5, cutoffs=cutoffs), only)


def _youden(found: Measure, cleared: Measure) -> Measure:
    def interval(estimate: float, variance: float) -> Estimate:
        """Wilson's for the mean of the two shares; if both are 0 or 1, from their own limits."""
        if variance == 0:
            each = [share.interval(share.value, 0.0) for share in (found, cleared)]
            down = math.hypot(*(one.estimate - one.lower for one in each))
            up = math.hypot(*(one.upper - one.estimate for one in each))
            return Estimate(estimate, estimate - down, estimate + up, 0.0)
        mean = intervals.proportion((estimate + 1) / 2, variance / 4, 1)
        return Estimate(estimate, 2 * mean.lower - 1, 2 * mean.upper - 1, variance)

    value, influence = found.value + cleared.value - 1, found.influence + cleared.influence
    return found._replace(value=value, influence=influence, interval=interval)


def _complement(share: Measure) -> Measure:
    return share._replace(value=1 - share.value, influence=-share.influence)


def _harmonic_mean(a: Measure, b: Measure) -> Measure:
    total = (a.value + b.value) or np.nan
    influence = 2 * (b.value**2 * a.influence + a.value**2 * b.influence) / total**2
    return a._replace(value=2 * a.value * b.value / total if a.value else 0.0, influence=influence)

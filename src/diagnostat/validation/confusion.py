"""The 2 x 2 table at a threshold, and the measures that follow from it."""

from dataclasses import dataclass

import numpy as np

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
    measures: dict[str, Estimate]  # `threshold_measures`, the likelihood ratios and each F1


def confusion(predictions: Predictions) -> Confusion:
    case, called = predictions.y == 1, predictions.called
    cells = (case & called, case & ~called, ~case & called, ~case & ~called)
    measured = threshold_measures(predictions)
    found, cleared = measured["sensitivity"], measured["specificity"]
    measured |= {
        "positive_likelihood_ratio": ratio(found, _complement(cleared)),
        "negative_likelihood_ratio": ratio(_complement(found), cleared),
        "f1": _harmonic_mean(found, measured["ppv"]),
        "f1_non_event": _harmonic_mean(cleared, measured["npv"]),
    }
    weight = 1.0 if predictions.row_weight is None else predictions.row_weight
    tp, fn, fp, tn = (float(np.sum(cell * weight) / len(called)) for cell in cells)
    return Confusion(tp, fn, fp, tn, estimates(predictions, measured))


def _complement(share: Measure) -> Measure:
    return share._replace(value=1 - share.value, influence=-share.influence)


def _harmonic_mean(a: Measure, b: Measure) -> Measure:
    total = (a.value + b.value) or np.nan
    influence = 2 * (b.value**2 * a.influence + a.value**2 * b.influence) / total**2
    return a._replace(value=2 * a.value * b.value / total if a.value else 0.0, influence=influence)

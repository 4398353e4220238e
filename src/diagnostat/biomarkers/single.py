"""A score's AUC and best cut-off, from a user's own labels and scores."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from diagnostat.biomarkers.cutoffs import youden_indices
from diagnostat.errors import DataError, DataWarning
from diagnostat.messages import Note
from diagnostat.tables.outcome import encode_outcome
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.roc import Ranked
from diagnostat.validation.thresholds import positives


@dataclass(frozen=True)
class Cutoff:
    threshold: float
    sensitivity: float
    specificity: float
    tied: tuple[float, ...]  # every threshold that is as good, this one included


def auc(y: ArrayLike, score: ArrayLike, event: object = None) -> Estimate:
    """The chance that a case outscores a control, ties counting half, with DeLong's interval.

    A higher score always means a case. The interval is for a score that was fixed before these
    patients were seen; for cross-validated risks it is too narrow. `event` names the case's
    label unless `y` is 0/1 or true/false.

    >>> round(auc([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6]).estimate, 3)
    0.889
    """
    events, (values,) = _scored_rows(y, event, score)
    result = Ranked(values, events).auc()
    if np.isnan(result.variance):
        _warn(Note("The AUC has no interval: it needs at least two cases and two controls."))
    elif result.variance == 0:
        _warn(Note("The AUC's interval has zero width, which misleads: no sample is that certain."))
    return result


def compare_auc(y: ArrayLike, score: ArrayLike, other: ArrayLike, event: object = None) -> Estimate:
    """The first score's AUC less the other's on the same patients. `.p_value` is DeLong's test.

    >>> gain = compare_auc([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6], [2, 5, 1, 3, 4, 6])
    >>> round(gain.estimate, 3)
    0.333
    """
    events, (first, second) = _scored_rows(y, event, score, other)
    return Ranked(first, events).gain_over(Ranked(second, events))


def youden_threshold(y: ArrayLike, score: ArrayLike, event: object = None) -> Cutoff:
    """The cut-off with the greatest sensitivity plus specificity, midway between two scores.

    Of several that tie, the lowest is chosen, since it misses the fewest cases.

    >>> youden_threshold([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6]).tied
    (2.5, 4.5)
    """
    events, (values,) = _scored_rows(y, event, score)
    thresholds, found, alarms = positives(events, values)
    ranks = np.unique(values, return_inverse=True)[1]
    above = youden_indices(ranks, events, np.zeros((1, len(ranks)), int))[0][-1]
    best = np.flatnonzero(np.roll(above, 1) == above.max())  # calling all is as good as none
    return Cutoff(
        float(thresholds[best[0]]),
        float(found[best[0]] / found[0]),
        float(1 - alarms[best[0]] / alarms[0]),
        tuple(thresholds[best].tolist()),
    )


def _scored_rows(
    y: ArrayLike, event: object, *scores: ArrayLike
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Check a user's outcomes and scores. Returns whether each row is a case, and the scores."""
    events = encode_outcome("y", pd.Series(np.ravel(y)), event)[1]
    arrays = [np.asarray(score, dtype=float) for score in scores]
    if any(array.shape != events.shape for array in arrays):
        raise DataError("y has {n} rows. Give one score for each, in one column.", n=len(events))
    missing = np.isnan([events, *arrays]).any(axis=0)
    if missing.any():
        raise DataError(
            "Row {row} has no outcome or no score. Remove it.", row=missing.argmax() + 1
        )
    return events == 1, arrays


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)

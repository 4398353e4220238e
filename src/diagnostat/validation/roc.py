"""The area under the ROC curve, with DeLong's interval and paired test."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, DataWarning
from diagnostat.messages import Note
from diagnostat.tables.outcome import encode_outcome
from diagnostat.validation.intervals import Estimate, symmetric


def auc(y: Any, score: Any, event: object = None) -> Estimate:
    """The chance that a case outscores a control, ties counting half, with DeLong's interval.

    A higher score always means a case. The interval is for a score that was fixed before these
    patients were seen; for cross-validated risks it is too narrow. `event` names the case's
    label unless `y` is 0/1 or true/false.

    >>> round(auc([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6]).estimate, 3)
    0.889
    """
    events, (values,) = scored_rows(y, event, score)
    wins = placements(events, values)
    result = symmetric(wins[events].mean(), _delong_variance(events, wins))
    if np.isnan(result.variance):
        _warn(Note("The AUC has no interval: it needs at least two cases and two controls."))
    elif result.variance == 0:
        _warn(Note("The AUC's interval has zero width, which misleads: no sample is that certain."))
    return replace(result, lower=max(result.lower, 0.0), upper=min(result.upper, 1.0))


def compare_auc(y: Any, score: Any, other: Any, event: object = None) -> Estimate:
    """The first score's AUC less the other's on the same patients. `.p_value` is DeLong's test.

    >>> gain = compare_auc([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6], [2, 5, 1, 3, 4, 6])
    >>> round(gain.estimate, 3)
    0.333
    """
    events, (first, second) = scored_rows(y, event, score, other)
    gain = placements(events, first) - placements(events, second)
    return symmetric(gain[events].mean(), _delong_variance(events, gain))


def scored_rows(y: Any, event: object, *scores: Any) -> tuple[np.ndarray, list[np.ndarray]]:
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


def class_totals(
    events: np.ndarray, score: np.ndarray, weight: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's rank among the distinct scores, and the cases and the controls at each rank."""
    ranks = np.unique(score, return_inverse=True)[1]
    cases, controls = (
        np.bincount(ranks, rows if weight is None else rows * weight) for rows in (events, ~events)
    )
    return ranks, cases, controls


def placements(
    events: np.ndarray, score: np.ndarray, weight: np.ndarray | None = None
) -> np.ndarray:
    """For each row, the share of its pairs with the other class that the case wins."""
    ranks, cases, controls = class_totals(events, score, weight)
    below = (np.cumsum(controls) - controls / 2) / controls.sum()
    above = 1 - (np.cumsum(cases) - cases / 2) / cases.sum()
    return np.where(events, below[ranks], above[ranks])


def _delong_variance(events: np.ndarray, wins: np.ndarray) -> float:
    classes = wins[events], wins[~events]
    if min(map(len, classes)) < 2:
        return np.nan
    return float(sum(values.var(ddof=1) / len(values) for values in classes))


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)

"""Cut-offs. A score at or above the threshold is called positive."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from diagnostat.validation.roc import scored_rows


@dataclass(frozen=True)
class Cutoff:
    threshold: float
    sensitivity: float
    specificity: float
    tied: tuple[float, ...]  # every threshold that is as good, this one included


@dataclass(frozen=True)
class Decision:
    """How the user wants risks to be cut into positive and negative."""

    threshold: float | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    prevalence: float | None = None  # the population's, if the rows are a case-control sample

    def cutoffs(
        self, events: np.ndarray, risks: np.ndarray, weight: np.ndarray | None = None
    ) -> dict[str, float]:
        """The `threshold`, from out-of-fold risks. `weight` is each row's, as for censoring."""
        if self.threshold is not None:
            return {"threshold": self.threshold}
        if np.ptp(risks) == 0:  # it can only call everyone, or the commoner class
            return {"threshold": 0.5 if self.sensitivity is None else 0.0}
        if self.sensitivity is None:
            threshold = best_cutoff(events, risks).threshold
        else:
            threshold = threshold_for_sensitivity(events, risks, self.sensitivity)
        return {"threshold": threshold if threshold > risks.min() else 0.0}


def youden_threshold(y: Any, score: Any, event: object = None) -> Cutoff:
    """The cut-off with the greatest sensitivity plus specificity, midway between two scores.

    Of several that tie, the lowest is chosen, since it misses the fewest cases.
    """
    events, (values,) = scored_rows(y, event, score)
    return best_cutoff(events, values)


def best_cutoff(events: np.ndarray, score: np.ndarray) -> Cutoff:
    thresholds, found, alarms = positives(events, score)
    cases, controls = found[0], alarms[0]
    index = found * controls - alarms * cases  # in whole numbers, so that ties are exact
    best = np.flatnonzero(index == index.max())
    return Cutoff(
        float(thresholds[best[0]]),
        float(found[best[0]] / cases),
        float(1 - alarms[best[0]] / controls),
        tuple(thresholds[best].tolist()),
    )


def threshold_for_sensitivity(events: np.ndarray, score: np.ndarray, sensitivity: float) -> float:
    """The highest cut-off that finds at least this share of the cases."""
    thresholds, found, _ = positives(events, score)
    return float(thresholds[found >= sensitivity * found[0] * (1 - 1e-12)][-1])


def positives(events: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rising thresholds, and how many cases and controls are positive at each."""
    values, ranks = np.unique(score, return_inverse=True)
    middles = values[:-1] / 2 + values[1:] / 2
    thresholds = np.append(values[0], np.where(middles > values[:-1], middles, values[1:]))
    found, alarms = (
        np.cumsum(np.bincount(ranks[rows], minlength=len(values))[::-1])[::-1]
        for rows in (events, ~events)
    )
    return thresholds, found, alarms

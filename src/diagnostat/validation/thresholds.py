"""Cut-offs. A score at or above the threshold is called positive."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Decision:
    """How the user wants risks to be cut into positive and negative."""

    threshold: float | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    prevalence: float | None = None  # the population's, if the rows are a case-control sample

    @property
    def is_tuned(self) -> bool:
        return self.sensitivity is not None or self.specificity is not None

    @property
    def targets(self) -> dict[str, float]:
        """What the user asked of the threshold."""
        return {k: v for k, v in vars(self).items() if k != "prevalence" and v is not None}

    def cutoffs(
        self, events: np.ndarray, risks: np.ndarray, weight: np.ndarray | None = None
    ) -> dict[str, float]:
        """The `threshold`; and with both targets, a higher one to `rule_in`.

        By default it is the prevalence. For calibrated risks that maximises Youden's index, and
        it is far steadier than the sample's own maximum. `weight` is each row's, as for censoring.
        """
        if self.threshold is not None:
            return {"threshold": self.threshold}
        if not self.is_tuned:
            share = self.prevalence or float(np.average(events, weights=weight))
            # One risk for everyone can only call the commoner class.
            return {"threshold": _two_digits(share) if np.ptp(risks) else 0.5}
        thresholds, found, alarms = positives(events, risks, weight)
        thresholds = np.concatenate([[0.0], thresholds[1:], [1.0]])  # to call all, or none
        reached = []
        if self.sensitivity is not None:
            enough = found >= self.sensitivity * found[0] * (1 - 1e-12)
            reached.append(float(thresholds[:-1][enough][-1]))
        if self.specificity is not None:
            few = np.append(alarms, 0) <= (1 - self.specificity) * alarms[0] * (1 + 1e-12)
            reached.append(float(thresholds[few][0]))
        if len(reached) == 1:
            return {"threshold": reached[0]}
        middle = sum(reached) / 2  # if the two cross, one threshold meets both targets
        return {"threshold": min(reached[0], middle), "rule_in": max(reached[1], middle)}


def _two_digits(share: float) -> float:
    """So that the threshold in a paper is the very one that was used."""
    return float(f"{share:.2g}") if share < 0.5 else round(1 - float(f"{1 - share:.2g}"), 12)


def threshold_for_sensitivity(events: np.ndarray, score: np.ndarray, sensitivity: float) -> float:
    """The highest cut-off that finds at least this share of the cases."""
    thresholds, found, _ = positives(events, score)
    return float(thresholds[found >= sensitivity * found[0] * (1 - 1e-12)][-1])


def positives(
    events: np.ndarray, score: np.ndarray, weight: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rising thresholds, and how many cases and controls are positive at each."""
    values, ranks = np.unique(score, return_inverse=True)
    middles = values[:-1] / 2 + values[1:] / 2
    thresholds = np.append(values[0], np.where(middles > values[:-1], middles, values[1:]))
    found, alarms = (
        np.cumsum(
            np.bincount(ranks[rows], None if weight is None else weight[rows], len(values))[::-1]
        )[::-1]
        for rows in (events, ~events)
    )
    return thresholds, found, alarms

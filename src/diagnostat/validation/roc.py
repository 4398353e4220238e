"""The area under the ROC curve, with DeLong's interval and paired test."""

from dataclasses import replace

import numpy as np

from diagnostat.validation.intervals import Estimate, by_patient, symmetric


class Ranked:
    """A score, sorted once. It is placed among any subset of its patients by running sums."""

    def __init__(
        self, values: np.ndarray, events: np.ndarray, patients: np.ndarray | None = None
    ) -> None:
        self.known, self._events, self._patients = ~np.isnan(values), events, patients
        order, self.higher = np.argsort(values), True  # blanks last
        ordered = values[order[: np.count_nonzero(self.known)]]
        is_new = np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]
        self.distinct = ordered[is_new]
        # Rows by class, and then by value. Each row has a run of equals in the other class.
        keys = np.full(len(values), len(self.distinct))
        keys[order[: len(ordered)]] = np.cumsum(is_new) - 1
        self.ranks, span, is_event = keys[self.known], len(self.distinct) + 1, events[order]
        self._order = np.append(order[~is_event], order[is_event])
        ends = np.append(0, np.cumsum(np.bincount(keys + span * events, minlength=2 * span)))
        self._equals = ends[others := keys + span * ~events], ends[others + 1]

    def auc(self) -> Estimate:
        auc, influence = self.influence()
        found = symmetric(auc.item(), np.sum(influence**2))
        return replace(found, lower=max(found.lower, 0.0), upper=min(found.upper, 1.0))

    def gain_over(self, other: "Ranked") -> Estimate:
        """This AUC less that of another score, which the same rows have."""
        (auc, influence), (rival, rivals) = self.influence(), other.influence()
        return symmetric((auc - rival).item(), np.sum((influence - rivals) ** 2))

    def placements(self, weight: np.ndarray) -> np.ndarray:
        """For each row, the weighted share of its pairs with the other class that the case wins."""
        passed, controls, cases = self._passed(weight)
        return np.where(self._events, passed / 2 / controls, 1 - (passed / 2 - controls) / cases)

    def influence(self, among: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The AUC within each column of `among` (n_rows, n_subsets), and each patient's influence.

        The squared influences sum to DeLong's variance; summed by patient, to Obuchowski's. By
        default the one subset is the rows that have a value.
        """
        events, among = self._events, self.known[:, None] if among is None else among
        passed, controls, cases = self._passed(among)
        passed *= among
        pairs = np.maximum(cases * controls, 1.0)
        auc = (events @ passed.astype(float)) / (2 * pairs)
        centre = np.stack([2 * (controls + cases * (1 - auc)), 2 * controls * auc])
        sizes = self._patient_counts(among, np.stack([controls, cases]))
        scale = np.sqrt(sizes / np.where(sizes > 1, sizes - 1, np.nan)) / (2 * pairs)
        scale *= np.array([[-1.0], [1.0]]) * (1 if self.higher else -1)
        kind = events.astype(np.intp)
        influence = (passed - centre[kind] * among) * scale[kind]
        auc = np.where(sizes.all(axis=0), auc if self.higher else 1 - auc, np.nan)
        return auc, self._by_patient(influence)

    def null_variance(self) -> float:
        """Of the AUC if the score means nothing, as in the Mann-Whitney test."""
        ties, cases = np.bincount(self.ranks).astype(float), np.sum(self._events[self.known])
        n = ties.sum()
        return float((n**3 - np.sum(ties**3)) / (12 * n * (n - 1) * cases * (n - cases)))

    def _passed(self, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Twice the weight sorted before the middle of each row's equals; and each class's total.

        Controls are sorted first, so a control has passed them all.
        """
        sums = np.zeros((len(weight) + 1, *weight.shape[1:]), np.result_type(weight, np.int32))
        np.cumsum(weight[self._order], axis=0, out=sums[1:])
        controls = sums[np.sum(~self._events)].astype(float)
        return sums[self._equals[0]] + sums[self._equals[1]], controls, sums[-1] - controls

    def _patient_counts(self, among: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if self._patients is None:
            return rows
        sides = (among & side[:, None] for side in (~self._events, self._events))
        return np.array([np.count_nonzero(self._by_patient(side * 1.0), axis=0) for side in sides])

    def _by_patient(self, rows: np.ndarray) -> np.ndarray:
        return by_patient(rows.T, self._patients).T

"""DeLong's AUCs and paired tests for many markers at once, with blanks handled per pair."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import ndtr

from diagnostat.validation.intervals import Z, by_patient

_CELLS = 2**18  # of a block of pairs by rows, so that it stays in the processor's cache


class Ranked:
    """A marker, sorted once. It is placed among any subset of its patients by running sums."""

    def __init__(self, values: np.ndarray, events: np.ndarray, patients: np.ndarray | None) -> None:
        self.known, self._events, self._patients = ~np.isnan(values), events, patients
        self.distinct, self.ranks = np.unique(values[self.known], return_inverse=True)
        self.higher = True
        # Rows by class, and then by value. Each row has a run of equals in the other class.
        keys = np.full(len(values), len(self.distinct))
        keys[self.known] = self.ranks
        span = len(self.distinct) + 1
        self._order = np.argsort(keys + span * events)
        ends = np.append(0, np.cumsum(np.bincount(keys + span * events, minlength=2 * span)))
        self._equals = ends[keys + span * ~events], ends[keys + span * ~events + 1]

    def influence(self, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The AUC within each column of `among` (n_rows, n_subsets), and each patient's influence.

        The squared influences sum to DeLong's variance; summed by patient, to Obuchowski's.
        """
        events, sums = self._events, np.zeros((len(among) + 1, among.shape[1]), dtype=np.int32)
        np.cumsum(among[self._order], axis=0, out=sums[1:])
        controls = sums[np.sum(~events)].astype(float)
        cases = sums[-1] - controls
        passed = sums[self._equals[0]] + sums[self._equals[1]]  # twice the rows below, with ties
        passed *= among
        pairs = np.maximum(cases * controls, 1.0)
        auc = (events @ passed.astype(float)) / (2 * pairs)
        centre = np.stack([2 * (controls + cases * (1 - auc)), 2 * controls * auc])
        sizes = self._patient_counts(among, np.stack([controls, cases]))
        scale = np.sqrt(sizes / np.where(sizes > 1, sizes - 1, np.nan)) / (2 * pairs)
        scale *= np.array([[-1.0], [1.0]]) * (1 if self.higher else -1)
        kind = events.astype(np.intp)
        influence = (passed - centre[kind] * among) * scale[kind]
        return np.where(
            sizes.all(axis=0), auc if self.higher else 1 - auc, np.nan
        ), self._by_patient(influence)

    def null_variance(self) -> float:
        """Of the AUC if the marker means nothing, as in the Mann-Whitney test."""
        ties, cases = np.bincount(self.ranks).astype(float), np.sum(self._events[self.known])
        n = ties.sum()
        return float((n**3 - np.sum(ties**3)) / (12 * n * (n - 1) * cases * (n - cases)))

    def _patient_counts(self, among: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if self._patients is None:
            return rows
        sides = (among & side[:, None] for side in (~self._events, self._events))
        return np.array([np.count_nonzero(self._by_patient(side * 1.0), axis=0) for side in sides])

    def _by_patient(self, rows: np.ndarray) -> np.ndarray:
        return by_patient(rows.T, self._patients).T


def compare_pairs(ranked: dict[str, Ranked], n_tests: int) -> pd.DataFrame:
    """The first marker's AUC less the second's, on the patients who have both."""
    names, each = np.array(list(ranked), dtype=object), list(ranked.values())
    known = np.column_stack([marker.known for marker in each])
    own = [marker.influence(marker.known[:, None]) for marker in each]
    aucs, influence = np.concatenate([auc for auc, _ in own]), np.hstack([rows for _, rows in own])
    covariance = influence.T @ influence
    variance = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    auc = np.tile(aucs[:, None], len(each))  # of the row's marker, among the column's patients
    gaps = known.sum(axis=0) < len(known)
    by_gaps, width = np.argsort(gaps, kind="stable"), int(np.sqrt(_CELLS / len(known))) or 1
    blocks = [by_gaps[start : start + width] for start in range(0, len(each), width)]
    for rows, columns in combinations_with_replacement(blocks, 2):
        if gaps[columns].any():
            auc[np.ix_(rows, columns)], forth = _within_pairs(each, known, rows, columns)
            auc[np.ix_(columns, rows)], back = _within_pairs(each, known, columns, rows)
            forth -= back.T
            variance[np.ix_(rows, columns)] = block = np.einsum("inj,inj->ij", forth, forth)
            variance[np.ix_(columns, rows)] = block.T
    first, second = np.triu_indices(len(each), 1)
    difference = auc[first, second] - auc[second, first]
    error = np.sqrt(np.maximum(variance[first, second], 0.0))
    p_values = ndtr(-np.abs(difference) / np.where(error > 1e-9, error, np.nan)) * 2
    p_values[(np.abs(difference) < 1e-12) & np.isfinite(error)] = 1.0
    shared = known.T.astype(np.float32) @ known.astype(np.float32)
    return pd.DataFrame(
        {
            "first": names[first],
            "second": names[second],
            "n": shared[first, second].astype(int),
            "auc_first": auc[first, second],
            "auc_second": auc[second, first],
            "difference": difference,
            "lower": difference - Z * error,
            "upper": difference + Z * error,
            "p_value": p_values,
            "p_holm": holm(p_values, n_tests),
        }
    )


def _within_pairs(
    each: list[Ranked], known: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    others = known[:, columns]
    found = [each[row].influence(others & known[:, [row]]) for row in rows]
    return np.stack([auc for auc, _ in found]), np.stack([influence for _, influence in found])


def holm(p_values: np.ndarray, n_tests: int) -> np.ndarray:
    """Holm's adjustment. `n_tests` may count tests that are not among these."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * (n_tests - np.arange(len(order))))
    return np.minimum(adjusted, 1.0)

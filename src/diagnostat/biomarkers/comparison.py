"""DeLong's paired tests for many markers at once, with blanks handled per pair."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import ndtr

from diagnostat.validation.intervals import Z
from diagnostat.validation.roc import Ranked

_CELLS = 2**18  # of a block of pairs by rows, so that it stays in the processor's cache


def compare_pairs(ranked: dict[str, Ranked], n_tests: int) -> pd.DataFrame:
    """The first marker's AUC less the second's, on the patients who have both."""
    names, each = np.array(list(ranked), dtype=object), list(ranked.values())
    known = np.column_stack([marker.known for marker in each])
    own = [marker.influence() for marker in each]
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

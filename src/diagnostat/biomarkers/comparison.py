"""Paired tests of many markers at once, each on the patients who have both of its pair."""

from collections.abc import Mapping
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import ndtr

from diagnostat.biomarkers.agreement import mcnemar, paired_difference
from diagnostat.biomarkers.panel import Panel
from diagnostat.biomarkers.result import Marker
from diagnostat.biomarkers.standard import Area, Standard
from diagnostat.validation.intervals import Z
from diagnostat.validation.roc import Ranked

_CELLS = 2**18  # of a block of pairs by rows, so that it stays in the processor's cache
_TEST = ("difference", "lower", "upper", "p_value")
_AT_HORIZON = ("first", "second", "horizon", "n", "auc_first", "auc_second", *_TEST)
_OF_TESTS = ("first", "second", "measure", "n", "share_first", "share_second")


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


def pair_row(
    first: str, second: str, standard: Standard, one: Area, other: Area
) -> dict[str, object]:
    gap = one.less(other)
    p_value = gap.p_value if gap.variance > 1e-18 else 1.0 if abs(gap.estimate) < 1e-12 else np.nan
    cells = (first, second, standard.horizon, len(standard.y), one.value, other.value)
    row = zip(_AT_HORIZON, (*cells, gap.estimate, gap.lower, gap.upper, p_value), strict=True)
    return {key: value for key, value in row if value is not None}


def compare_at_horizons(
    scores: Mapping[str, np.ndarray], panel: Panel, n_tests: int
) -> pd.DataFrame:
    """As `compare_pairs`, at each horizon. Each pair's rows get their own weights."""
    rows = []
    for (first, one), (second, other) in combinations(scores.items(), 2):
        both = ~np.isnan(one + other)
        for standard in panel.of_rows(both).standards:
            areas = [Area(np.nan, np.full(1, np.nan))] * 2
            if min(standard.counts) > 1:
                areas = [standard.area_of(each[both]) for each in (one, other)]
            rows.append(pair_row(first, second, standard, *areas))
    table = pd.DataFrame(rows, columns=list(_AT_HORIZON))
    by_horizon = table.groupby("horizon")["p_value"]
    return table.assign(p_holm=by_horizon.transform(lambda p: holm(p.to_numpy(), n_tests)))


def compare_tests(tests: Mapping[str, Marker], panel: Panel, n_tests: int) -> pd.DataFrame:
    """McNemar's test of sensitivity among the cases, and of specificity among the controls."""
    rows, ill = [], panel.y == 1
    for (first, one), (second, other) in combinations(tests.items(), 2):
        for measure, side in (("sensitivity", True), ("specificity", False)):
            if not (kept := one.known & other.known & (ill == side)).any():
                continue
            a, b = (each.called[kept[each.known]] == side for each in (one, other))
            patients = None if panel.patients is None else panel.patients[kept]
            gap = paired_difference(a, b, patients)
            counts = len(a), a.mean(), b.mean(), np.sum(a & ~b), np.sum(b & ~a)
            test = gap.estimate, gap.lower, gap.upper, mcnemar(a, b, patients)
            rows.append((first, second, measure, *counts, *test))
    table = pd.DataFrame(rows, columns=[*_OF_TESTS, "only_first", "only_second", *_TEST])
    return table.assign(p_holm=holm(table["p_value"].to_numpy(float), n_tests))


def holm(p_values: np.ndarray, n_tests: int) -> np.ndarray:
    """Holm's adjustment. `n_tests` may count tests that are not among these."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * (n_tests - np.arange(len(order))))
    return np.minimum(adjusted, 1.0)

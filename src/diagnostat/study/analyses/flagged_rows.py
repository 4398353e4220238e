"""Rows worth a second look. They are reported, never removed."""

import numpy as np
import pandas as pd

from diagnostat.discriminant.mahalanobis import fit_mahalanobis
from diagnostat.errors import listing
from diagnostat.messages import Note
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.design.terms import fit_design

_UNLIKELY = 0.25  # the held-out probability of the recorded label
_WILD = 15  # times the distance from the median within which 97% of values lie
_FAR_OUT = 3.0  # interquartile ranges above the upper quartile of the distances


def flag_rows(cohort: Cohort, risks: np.ndarray) -> pd.DataFrame:
    """Rank rows by suspicion. `risks` are held out, and NaN where a row has none to trust.

    A label is doubted if it is unlikely, and the row also looks more like the other class than
    that class's median patient does, which keeps a rare class from being doubted wholesale.
    """
    y, outcome = cohort.y, cohort.outcome
    of_label = np.where(y == 1, risks, 1 - risks)
    doubted = np.zeros(len(y), dtype=bool)
    if np.isfinite(risks).any():
        controls, cases = (np.nanmedian(risks[y == label]) for label in (0, 1))
        doubted = (of_label < _UNLIKELY) & np.where(y == 1, risks <= controls, risks >= cases)
    distances, extreme, culprits = _distances(cohort)
    rows = np.flatnonzero(doubted | extreme)
    rows = rows[np.lexsort((-distances[rows], np.where(doubted, of_label, 1)[rows]))]
    labels = np.array([outcome.non_event, outcome.event], dtype=object)[y[rows].astype(int)]
    reasons = [
        "; ".join(
            [f"recorded as {label}, but the held-out risk is {risks[row]:.2f}"] * int(doubted[row])
            + [f"far from the others of its class, most in {culprits[row]}"] * int(extreme[row])
        )
        for row, label in zip(rows, labels, strict=True)
    ]
    return pd.DataFrame(
        {
            "rank": np.arange(1, len(rows) + 1),
            "row": cohort.rows[rows] + 1,
            "recorded": labels,
            "held_out_risk": risks[rows],
            "distance": distances[rows],
            "label_doubted": doubted[rows].astype(int),
            "extreme": extreme[rows].astype(int),
            "reason": reasons,
        }
    )


def wild_values(cohort: Cohort) -> list[Note]:
    """A slip of the hand, many times farther out than any other value, can hide a predictor."""
    names = []
    for variable, cells in zip(cohort.variables, cohort.values.T, strict=True):
        if not variable.levels:
            gaps = np.abs(cells[~np.isnan(cells)] - np.nanmedian(cells))
            if gaps.max() > _WILD * np.quantile(gaps, 0.97, method="lower") > 0:
                names.append(variable.name)
    note = Note(
        "{columns} has a value far beyond nearly all its others, which can hide or distort a "
        "straight-line effect. Check it in flagged_rows.csv, or give the column's logarithm.",
        columns=listing(names),
    )
    return [note] if names else []


def _distances(cohort: Cohort) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's distance from its class over the numbers, whether it is extreme, and in which."""
    numeric = [j for j, variable in enumerate(cohort.variables) if not variable.levels]
    if not numeric:
        return np.zeros(len(cohort.y)), np.zeros(len(cohort.y), dtype=bool), np.empty(0)
    X = fit_design(cohort.values, cohort.variables).impute(cohort.values)[:, numeric]
    rule, labels = fit_mahalanobis(X, cohort.y), cohort.y.astype(int)
    distances = rule.distances(X)[np.arange(len(X)), labels]
    low, high = np.quantile(distances, [0.25, 0.75])
    extreme = distances > max(high + _FAR_OUT * (high - low), 4.0)
    worst = (np.abs(X - rule.centroids[labels]) * rule.scaling).argmax(axis=1)
    return distances, extreme, np.array([cohort.variables[j].name for j in numeric])[worst]

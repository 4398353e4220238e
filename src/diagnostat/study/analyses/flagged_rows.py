"""Rows worth a second look. They are reported, never removed."""

import numpy as np
import pandas as pd

from diagnostat.discriminant.mahalanobis import fit_mahalanobis
from diagnostat.families.family import Family
from diagnostat.messages import Note, translate
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.design.terms import fit_design

_UNLIKELY = 0.25  # the held-out probability of the recorded label
_FAR_OUT = 3.0  # interquartile ranges above the upper quartile of the distances


def flag_rows(
    family: Family,
    cohort: Cohort,
    risks: np.ndarray,
    identifiers: dict[str, np.ndarray],
    lang: str = "en",
) -> pd.DataFrame:
    """Rank rows by suspicion. `risks` are held out, and NaN where a row has none to trust.

    A label is doubted if it is unlikely, and the row also looks more like the other class than
    that class's median patient does, which keeps a rare class from being doubted wholesale.
    """
    y = family.strata(cohort.y)
    of_label, doubted = np.where(y == 1, risks, 1 - risks), np.zeros(len(y), dtype=bool)
    if np.isfinite(risks).any():
        controls, cases = (np.nanmedian(risks[y == label]) for label in (0, 1))
        doubted = (of_label < _UNLIKELY) & np.where(y == 1, risks <= controls, risks >= cases)
    distances, extreme, culprits = _distances(cohort, y)
    rows = np.flatnonzero(doubted | extreme)
    rows = rows[np.lexsort((-distances[rows], np.where(doubted, of_label, 1)[rows]))]
    labels = cohort.y if family.facts.is_amount else np.array(family.strata_labels, object)[y]

    def reason(row: int) -> str:
        found = []
        if doubted[row]:
            found.append(
                Note(
                    "recorded as {label}, but the held-out risk is {risk:.2f}",
                    label=labels[row],
                    risk=risks[row],
                )
            )
        if extreme[row]:
            found.append(Note("far from the others, most in {name}", name=culprits[row]))
        return "; ".join(translate(each, lang) for each in found)

    places = {"row": cohort.rows + 1, "file_row": cohort.row_numbers}
    table = pd.DataFrame(
        {
            "rank": np.arange(1, len(rows) + 1),
            **{name: cells[rows] for name, cells in places.items() if cells is not None},
            "recorded": labels[rows],
            "held_out_risk": risks[rows],
            "distance": distances[rows],
            "label_doubted": doubted[rows].astype(int),
            "extreme": extreme[rows].astype(int),
            "reason": list(map(reason, rows.tolist())),
        }
    )
    for name, cells in identifiers.items():
        table.insert(3, f"input_{name}" if name in table else name, cells[rows])
    return table


def _distances(cohort: Cohort, strata: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's distance from its class over the numbers, whether it is extreme, and in which."""
    numeric = [j for j, variable in enumerate(cohort.variables) if not variable.levels]
    if not numeric:
        return np.zeros(len(strata)), np.zeros(len(strata), dtype=bool), np.empty(0)
    X = fit_design(cohort.values, cohort.variables).impute(cohort.values)[:, numeric]
    # With no classes, two arbitrary halves have the same centre.
    labels = strata if strata.any() else np.arange(len(X)) % 2
    rule = fit_mahalanobis(X, labels, n_classes=labels.max() + 1)
    distances = rule.distances(X)[np.arange(len(X)), labels]
    low, high = np.quantile(distances, [0.25, 0.75])
    extreme = distances > max(high + _FAR_OUT * (high - low), 4.0)
    worst = (np.abs(X - rule.centroids[labels]) * rule.scaling).argmax(axis=1)
    return distances, extreme, np.array([cohort.variables[j].name for j in numeric])[worst]

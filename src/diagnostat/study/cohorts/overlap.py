"""Validation cohorts that share patients with one another."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from diagnostat.fitted.fingerprint import copied_rows
from diagnostat.study.cohorts.sources import CohortSource
from diagnostat.tables.cohort import Cohort


def overlaps(sources: Sequence[CohortSource], cohorts: Sequence[Cohort]) -> dict[str, list[str]]:
    """For each cohort, the others with its rows, its identifiers or copies of its rows."""
    found: dict[str, list[str]] = {source.name: [] for source in sources}
    for (first, one), (second, other) in combinations(zip(sources, cohorts, strict=True), 2):
        if first.drawn or second.drawn:
            continue
        if _same_patients(first, one, second, other) or _copies(one, other) or _copies(other, one):
            found[first.name].append(second.name)
            found[second.name].append(first.name)
    return found


def _same_patients(first: CohortSource, one: Cohort, second: CohortSource, other: Cohort) -> bool:
    ours, theirs = first.table_rows(one), second.table_rows(other)
    if ours is not None and theirs is not None and np.isin(ours, theirs).any():
        return True
    if first.identities is None or second.identities is None:
        return False
    return bool({*first.identities[one.rows]} & {*second.identities[other.rows]} - {""})


def _copies(one: Cohort, other: Cohort) -> bool:
    both = ~(np.isnan(one.values).all(axis=0) | np.isnan(other.values).all(axis=0))
    ours, theirs = one.values[:, both], other.values[:, both]
    same = np.array_equal(ours, theirs, equal_nan=True) and np.array_equal(one.y, other.y)
    return same or bool(copied_rows(ours, one.y, theirs, other.y).any())

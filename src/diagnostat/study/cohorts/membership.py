"""Who is in which of a study's cohorts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat.serving.external import ExternalValidation
from diagnostat.study.cohorts.naming import DEVELOPMENT, EXCLUDED
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.pooling import PooledCentres, pool_centres


@dataclass(frozen=True, repr=False, kw_only=True)
class ValidationCohort(ExternalValidation):
    """The final model's results in one of a study's cohorts."""

    is_random: bool  # drawn by `holdout`, so from the same place and time as the training set
    table_rows: np.ndarray | None  # each row's position in the study's table, if it is from there
    overlaps: tuple[str, ...]  # the other cohorts that share patients with it


def pooled_cohorts(cohorts: Mapping[str, ValidationCohort]) -> dict[str, PooledCentres]:
    """Pooling takes independent centres. A random validation set is not another centre."""
    centres = [each for each in cohorts.values() if not each.is_random]
    if any(each.overlaps for each in centres):
        return {}
    return pool_centres(each.performance for each in centres)


def membership_table(development: Cohort, cohorts: Mapping[str, ValidationCohort]) -> pd.DataFrame:
    """The table in cohorts.csv.

    A row in overlapping cohorts names them all. With `counts`, a random split can divide a row's
    patients: it is then `development`, and further columns count them by cohort.
    """
    first_rows = development.first_rows
    assert first_rows is not None
    rows = {DEVELOPMENT: development.rows} | {
        name: each.table_rows for name, each in cohorts.items() if each.table_rows is not None
    }
    sizes = {name: np.bincount(each, minlength=len(first_rows)) for name, each in rows.items()}
    kinds, kind = np.unique(np.column_stack([*sizes.values()]) > 0, axis=0, return_inverse=True)
    names = np.array([*sizes], dtype=object)
    labels = [DEVELOPMENT if each[0] else "; ".join(names[each]) or EXCLUDED for each in kinds]
    columns = {
        "row": np.arange(len(first_rows)) + 1,
        "cohort": np.array(labels, dtype=object)[kind.ravel()[first_rows]],
    }
    if "counts" in development.answers:
        columns |= {f"patients:{name}": each for name, each in sizes.items()}
    return pd.DataFrame(columns)

"""Leaving rows out of a cohort, so that its flow still adds up."""

from dataclasses import replace

import numpy as np

from diagnostat.tables.cohort import Cohort

_BY_ROW = ("values", "y", "rows", "patients", "row_numbers", "strata")


def only_rows(cohort: Cohort, kept: np.ndarray, reason: str) -> Cohort:
    if kept.all():
        return cohort
    by_row = {name: getattr(cohort, name) for name in _BY_ROW}
    return replace(
        cohort,
        flow=replace(cohort.flow, left_out={**cohort.flow.left_out, reason: int(np.sum(~kept))}),
        **{name: cells[kept] for name, cells in by_row.items() if cells is not None},
    )


def first_row(cohort: Cohort, among: np.ndarray) -> int:
    """The number that a spreadsheet shows for the first of these rows."""
    assert cohort.row_numbers is not None
    return int(cohort.row_numbers[among].min())

"""Read a survey's weights, sampling units and strata from all the rows of its file."""

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.regression.rows import first_row, only_rows
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.typing.variables import level_codes, numbers
from diagnostat.validation.survey import Survey


def read_survey(
    table: AnsweredTable, cohort: Cohort, weights: str | None, psu: str | None, strata: str | None
) -> tuple[Cohort, Survey]:
    """The cohort's rows that have a weight above 0, and the survey by row of the table.

    A row with a weight of 0 was sampled, and is outside the subpopulation. One with a blank
    weight was not. Units may be numbered afresh in each stratum.
    """
    if "counts" in table.answers:
        raise DataError(
            "A survey needs a row for each participant, so it cannot have `counts`. Leave it out."
        )
    table = table.with_excluded_rows()
    sizes = np.ones(len(table)) if weights is None else _weights(table, cohort, weights)
    cohort = only_rows(cohort, ~np.isnan(sizes[cohort.rows]), Note("no weight"))
    cohort = only_rows(cohort, sizes[cohort.rows] > 0, Note("a weight of 0"))
    layers = _codes(table, cohort, strata) if strata else np.zeros(len(table), dtype=np.intp)
    labels = _codes(table, cohort, psu) if psu else _people(table, cohort)
    is_record = table.first_rows() == np.arange(len(table))
    sampled = is_record & (sizes >= 0) & (layers >= 0) & (labels >= 0)
    units, span = np.full(len(table), -1), labels.max() + 1
    units[sampled], keys = pd.factorize((layers * span + labels)[sampled])
    _require_nested(cohort, units[cohort.rows])
    return cohort, Survey(sizes, units, pd.factorize(keys // span)[0])


def _weights(table: AnsweredTable, cohort: Cohort, name: str) -> np.ndarray:
    weights = numbers(table.column(name, "numeric").cells, name)
    if (negative := weights[cohort.rows] < 0).any():
        raise DataError(
            "The weight {name!r} is negative in row {row}. Correct it, or give its code in "
            "`missing`.",
            name=name,
            row=first_row(cohort, negative),
        )
    # SAS transport files, such as those of NHANES, are often read with 5.4e-79 for 0.
    weights = np.where((weights > 0) & (weights < 1e-70), 0.0, weights)
    if not (weights[cohort.rows] > 0).any():
        raise DataError("No row has a weight above 0 in {name!r}. Choose another.", name=name)
    return weights


def _codes(table: AnsweredTable, cohort: Cohort, name: str) -> np.ndarray:
    codes = level_codes(table.column(name, "text").cells)[0]
    if (blank := codes[cohort.rows] < 0).any():
        raise DataError(
            "Column {name!r} is blank in row {row}, which has a weight. Give every such row its "
            "place in the survey.",
            name=name,
            row=first_row(cohort, blank),
        )
    return codes


def _people(table: AnsweredTable, cohort: Cohort) -> np.ndarray:
    """Where no units are named, each participant is one, with all of their rows."""
    people = np.arange(len(table))
    if cohort.patients is None:
        return people
    if cohort.patient_column:
        codes = level_codes(table.column(cohort.patient_column, "text").cells)[0]
        people = np.where(codes < 0, len(table) + people, codes)
    _, first, owner = np.unique(cohort.patients, return_index=True, return_inverse=True)
    people[cohort.rows] = people[cohort.rows[first]][owner]
    return people


def _require_nested(cohort: Cohort, units: np.ndarray) -> None:
    if cohort.patients is None:
        return
    _, first, owner = np.unique(cohort.patients, return_index=True, return_inverse=True)
    if (elsewhere := units != units[first][owner]).any():
        raise DataError(
            "The patient of row {row} also has rows in another sampling unit or stratum. Name the "
            "patients' identifier in `patient_id`, or give an empty one if every row is a "
            "different patient.",
            row=first_row(cohort, elsewhere),
        )

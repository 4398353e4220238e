"""The values that a table's own imputed copies give its blanks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diagnostat.tables.answered import AnsweredTable, open_answered
from diagnostat.tables.new_rows import read_if_possible
from diagnostat.tables.patient_records import imputed_records
from diagnostat.tables.typing.variables import Variable

# By variable, (n_copies, n_rows_of_the_table): what each copy has for that row's patient.
Imputations = dict[Variable, np.ndarray]


def read_imputations(table: AnsweredTable, variables: Sequence[Variable]) -> Imputations:
    """Without the copy that mice and SPSS put first, which is the table before imputation."""
    if not (entry := table.answers.get("imputed")):
        return {}
    answers = {key: each for key, each in table.answers.items() if key not in ("imputed", "where")}
    stacked = open_answered(replace(table, answers=answers))
    places = imputed_records(stacked, entry)
    patients = np.empty(len(table), np.intp)
    patients[places] = np.arange(places.shape[1])
    values = read_if_possible(stacked, variables)[places]
    blanks = np.isnan(values).sum(axis=(1, 2))
    values = values[blanks == blanks.min()]
    return {each: values[:, patients, j] for j, each in enumerate(variables) if len(values) > 1}


def draws_for(
    given: Imputations, variable: Variable, cells: np.ndarray, rows: np.ndarray
) -> np.ndarray | None:
    """(n_copies, n_blanks) for a variable's `cells` in these rows; None unless all are filled."""
    own = next((each for each in given if each.name == variable.name), None)
    if own is None:
        return None
    values, blank = given[own][:, rows], np.isnan(cells)
    if own.levels:  # the reference may have changed
        codes = [variable.levels.index(e) if e in variable.levels else np.nan for e in own.levels]
        values = np.array([*codes, np.nan])[np.nan_to_num(values, nan=-1).astype(np.intp)]
    is_same = np.allclose(values[0, ~blank], cells[~blank])
    return values[:, blank] if is_same and not np.isnan(values[:, blank]).any() else None

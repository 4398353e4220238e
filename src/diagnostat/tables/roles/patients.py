"""Which rows are the same patient, so that no patient is on both sides of a fold."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import patient_rank
from diagnostat.tables.typing.cells import label_key
from diagnostat.tables.typing.variables import is_numeric, level_codes


def find_patients(
    table: Table, rows: np.ndarray, patient_id: str | None, identifiers: Mapping[str, pd.Series]
) -> tuple[str | None, np.ndarray | None, tuple[str, ...]]:
    """The column that ties rows together, the patient of each of `rows`, and notes.

    Without `patient_id` it is one of `identifiers`, if that repeats. With "" there is none.
    """
    if patient_id:
        (name,) = table.require([patient_id])
        return name, _number_patients(name, table.column(name, "text").cells.iloc[rows]), ()
    inferred, patients = _infer_patients(identifiers if patient_id is None else {})
    if patients is None:
        return None, None, ()
    return inferred, patients, (repeat_note(str(inferred), patients),)


def repeat_note(name: str, patients: np.ndarray) -> Note:
    return Note(
        "{name!r} repeats, so the {rows} rows were taken to come from {patients} patients. Name "
        "another column with `patient_id`, or give an empty one if every row is a different "
        "patient.",
        name=name,
        rows=len(patients),
        patients=int(patients.max()) + 1,
    )


def _number_patients(name: str, column: pd.Series, allow_blank: bool = False) -> np.ndarray | None:
    """Each row's patient, from 0; None if no patient has two rows."""
    if is_numeric(column):
        codes = pd.factorize(column)[0]
    else:  # 'p07' is 'P07', and '007' is '7' once a spreadsheet has saved it
        codes, labels = level_codes(column)
        keys = np.array([label_key(label).lstrip("0") for label in labels], dtype=object)
        codes = np.append(pd.factorize(keys)[0], -1)[codes]
    blank = codes < 0
    if blank.any() and not allow_blank:
        raise DataError(
            "Column {name!r} is blank in row {row}. Give every row its patient's identifier.",
            name=name,
            row=column.index[blank.argmax()],
        )
    codes[blank] = codes.max() + 1 + np.arange(blank.sum())
    return codes if codes.max() + 1 < len(codes) else None


def _infer_patients(identifiers: Mapping[str, pd.Series]) -> tuple[str | None, np.ndarray | None]:
    """Among the identifiers likeliest to be the patient's, the one that joins most rows."""
    ranks = {name: patient_rank(name, column) for name, column in identifiers.items()}
    surest = min((rank for rank in ranks.values() if rank is not None), default=-1)
    repeating = {
        name: patients
        for name, column in identifiers.items()
        if ranks[name] == surest
        and not (column.is_monotonic_increasing and column.is_unique and is_numeric(column))
        and (patients := _number_patients(name, column, True)) is not None
    }
    return min(repeating.items(), key=lambda item: item[1].max(), default=(None, None))

"""Tie together the rows that must share a fold: a patient's, and a row's copies."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, Question
from diagnostat.messages import Note
from diagnostat.tables.checks.rows import matched_questions
from diagnostat.tables.checks.sample import Sample, accept
from diagnostat.tables.reading import Table
from diagnostat.tables.roles import keys
from diagnostat.tables.roles.assignment import SortedColumns
from diagnostat.tables.roles.copies import find_copies
from diagnostat.tables.roles.patients import find_patients, repeat_note
from diagnostat.tables.typing.variables import is_numeric


@dataclass
class Links:
    column: str | None
    patients: np.ndarray | None  # (n_rows,), from 0; None if every row is a patient
    notes: list[str]
    questions: list[Question] = field(default_factory=list)
    is_label: bool = False  # `column` only names patients, and is no predictor


def link_rows(
    table: Table,
    rows: np.ndarray,
    sample: Sample,
    columns: SortedColumns,
    patient_id: str | None,
    matched: bool,
    counted: bool,
) -> Links:
    """`matched`: the sets are known. `counted`: each row stands for several patients."""
    if counted and not patient_id:
        return Links(None, None, [])
    column, patients, said = find_patients(table, rows, patient_id, columns.identifiers)
    links = Links(column, patients, list(said))
    if patient_id == "" or counted:
        return links
    copies = find_copies(sample)
    if patient_id is None and not matched:
        _find_key(links, sample, columns, copies)
    if copies is not None:
        before = len(rows) if links.patients is None else links.patients.max() + 1
        links.patients = copies if links.patients is None else _joined(links.patients, copies)
        if links.patients.max() + 1 < before:
            links.notes.append(
                Note(
                    "Exact copies of another row: {count}. A row and its copies count as one "
                    "patient, and are never split between training and testing. If they are "
                    "different patients, give an empty `patient_id`.",
                    count=int(len(rows) - copies.max() - 1),
                )
            )
    return links


def _find_key(
    links: Links, sample: Sample, columns: SortedColumns, copies: np.ndarray | None
) -> None:
    """Among columns whose names say nothing, find matched sets or the patient's identifier."""
    aside = {**columns.identifiers, **columns.aside}
    found = keys.candidates(sample, aside)
    codes = {name: keys.as_codes(cells) for name, cells in found.items()}
    if links.patients is not None:
        codes = {str(links.column): links.patients} | codes
    links.questions += matched_questions(sample, codes)
    if links.patients is not None or links.questions:
        return
    labels = {name for name in aside if not is_numeric(aside[name])}
    labels |= {variable.name for variable, _ in sample.columns() if variable.levels}
    found = {name: cells for name, cells in found.items() if name not in sample.accepted}
    originals = np.arange(len(sample.y))
    if copies is not None:
        originals = np.unique(copies, return_index=True)[1]
    key = keys.find_key(sample, found, labels, originals)
    if key is None:
        return
    patients, blank = key.codes.copy(), key.codes < 0
    patients[blank] = patients.max() + 1 + np.arange(blank.sum())
    if key.certain:
        links.column, links.patients, links.is_label = key.name, patients, key.is_label
        links.notes.append(repeat_note(key.name, patients))
        return
    message = Note(
        "{name!r} has {count} values, each in a few rows, as a patient's number would. Is it one?",
        name=key.name,
        count=int(key.codes.max()) + 1,
    )
    if not blank.any():
        choices = (
            Choice(Note("Yes: keep each patient's rows together"), {"patient_id": key.name}),
            accept(key.name, Note("No, each row is one patient")),
        )
        links.questions.append(Question("identifier", (key.name,), message, choices))


def _joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Rows that either numbering ties together, directly or through others."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = first.max() + second.max() + 2
    edges = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), shape=(size, size))
    return pd.factorize(connected_components(edges, directed=False)[1][first])[0]

"""Tie together the rows that must share a fold: a patient's, and a row's copies."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, Question
from diagnostat.messages import Note
from diagnostat.tables.checks.beside import varies_within
from diagnostat.tables.checks.rows import matched_questions
from diagnostat.tables.checks.sample import CheckedRows, accept
from diagnostat.tables.reading import Table
from diagnostat.tables.roles import keys
from diagnostat.tables.roles.assignment import SortedColumns
from diagnostat.tables.roles.copies import find_copies, may_be_different_patients
from diagnostat.tables.roles.names import is_personal_name, patient_rank
from diagnostat.tables.roles.patients import find_patients, repeat_note
from diagnostat.tables.roles.repeated_events import find_shared_events, shared_events_question
from diagnostat.tables.typing.variables import is_numeric
from diagnostat.validation.endings import censored

REPEATED = Note("a repeat of another row")  # in the flow of patients
_WIDE_ENOUGH = 8  # columns


@dataclass
class Links:
    column: str | None
    patients: np.ndarray | None  # (n_rows,), from 0; None if every row is a patient
    notes: list[str]
    questions: list[Question] = field(default_factory=list)
    is_label: bool = False  # `column` only names patients, and is no predictor
    repeats: np.ndarray | None = None  # (n_rows,), those to leave out; no `patients` then


def link_rows(
    table: Table,
    rows: np.ndarray,
    sample: CheckedRows,
    columns: SortedColumns,
    patient_id: str | None,
    matched: bool,
    counted: bool,
    design: Collection[str] = (),
) -> Links:
    """`matched`: the sets are known. `counted`: each row stands for several patients.

    Rows that differ in a column of the `design` are no repeats of each other.
    """
    if counted and not patient_id:
        return Links(None, None, [])
    column, patients, said = find_patients(table, rows, patient_id, columns.identifiers)
    links = Links(column, patients, list(said))
    if patient_id == "" or counted:
        return links
    copies = find_copies(sample)
    is_doubtful = copies is not None and may_be_different_patients(copies, sample)
    if is_doubtful and (patient_id or columns.numbers_patients):
        copies = None  # the identifier says who is who, and chance may explain the rest
    if patient_id is None and not matched:
        _find_key(links, sample, columns, copies)
    others = [table.raw(name).iloc[rows] for name in design]
    if links.patients is not None and links.column:
        if _are_repeats(links.patients, sample, others):
            _count_once(links, links.patients)
    elif links.patients is None and copies is not None and patient_id is None:
        is_sure = _are_enough(copies, sample) and not is_doubtful
        if is_sure and _are_repeats(copies, sample, others):
            _count_once(links, copies)
    if sample.y.ndim > 1 and not (patient_id or links.column or columns.numbers_patients or design):
        _find_shared_events(links, table, sample)
    if copies is not None and links.repeats is None:
        _tie_copies(links, copies, sample.analysis.predicts)
    return links


def _find_shared_events(links: Links, table: Table, sample: CheckedRows) -> None:
    if links.repeats is not None or links.questions or not (found := find_shared_events(sample)):
        return
    is_sure = not may_be_different_patients(found.patients, sample)
    if is_sure and _are_repeats(found.patients, sample, []):
        _count_once(links, found.patients)
    elif sample.outcome and sample.outcome.name not in sample.accepted:
        links.questions.append(shared_events_question(table, sample, found))


def _are_enough(copies: np.ndarray, sample: CheckedRows) -> bool:
    """In a narrow table, patients who reach the end of a study can be alike in everything."""
    later = pd.Index(copies).duplicated()
    if len(sample.variables) + len(sample.bystanders) >= _WIDE_ENOUGH:
        return bool(
            later.mean() >= (0.01 if sample.analysis.predicts or sample.y.ndim > 1 else 0.05)
        )
    if sample.y.ndim > 1 and (ended := ~censored(sample.y)).any():
        return bool(later[ended].mean() >= 0.05)
    return bool(later.mean() >= 0.1)


def _are_repeats(patients: np.ndarray, sample: CheckedRows, others: list[pd.Series]) -> bool:
    """Whether a patient's rows are all alike, and keeping them would change an estimate.

    Equal numbers of rows change none, but nobody dies twice.
    """
    if sample.y.ndim == 1 and np.ptp(np.bincount(patients)) == 0:
        return False
    columns = chain(sample.y.reshape(len(patients), -1).T, sample.values.T, others)
    return not any(varies_within(each, patients).any() for each in columns)


def _count_once(links: Links, patients: np.ndarray) -> None:
    links.repeats, links.patients, links.questions = pd.Index(patients).duplicated(), None, []
    links.notes = [repeats_note(int(links.repeats.sum()), int(patients.max()) + 1)]


def repeats_note(count: int, patients: int) -> Note:
    return Note(
        "Left out, as they repeat another row's outcome and predictors: {count} "
        "row{count:plural}. Each of the {patients} patients counts once. If they are different "
        "patients, give an empty `patient_id`.",
        count=count,
        patients=patients,
    )


def _tie_copies(links: Links, copies: np.ndarray, predicts: bool) -> None:
    before = len(copies) if links.patients is None else links.patients.max() + 1
    patients = copies if links.patients is None else _joined(links.patients, copies)
    count, joined = int(len(copies) - copies.max() - 1), before - patients.max() - 1
    # A few copies narrow an interval by under 3%, but a model that memorises gains from fewer.
    if joined >= (0.01 if predicts else 0.05) * before:
        links.patients = patients
        note = Note(
            "Exact copies of another row: {count}. A row and its copies count as one patient, and "
            "are never split between training and testing. If they are different patients, give "
            "an empty `patient_id`.",
            count=count,
        )
        links.notes.append(note)
    elif joined:
        note = Note(
            "Exact copies of another row: {count}, too few to change the results. Remove them if "
            "they are the same patients.",
            count=count,
        )
        links.notes.append(note)


def _find_key(
    links: Links, sample: CheckedRows, columns: SortedColumns, copies: np.ndarray | None
) -> None:
    """Among columns whose names say nothing, find matched sets or the patient's identifier."""
    aside = {**columns.identifiers, **columns.aside}
    found = keys.candidates(sample, aside)
    is_numbered = columns.numbers_patients
    if is_numbered:
        # The table numbers its patients, so those who share a name are different people.
        found = {name: found[name] for name in found if not is_personal_name(name)}
    codes = {name: keys.as_codes(cells) for name, cells in found.items()}
    if links.patients is not None:
        name = str(links.column)
        codes = {name: links.patients} | codes
        # A patient's rows are kept together already, which is all that such an analysis can do.
        if not sample.analysis.takes_strata and patient_rank(name, aside[name]) in (0, 1):
            return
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
    if key is None or (is_numbered and not key.is_label):  # a measurement overrules no identifier
        if not is_numbered and (pair := keys.find_fixed_pair(sample, originals)):
            first, second, links.patients = pair
            note = Note(
                "{first!r} and {second!r} repeat together far more than chance allows, so the "
                "{rows} rows were taken to come from {patients} patients. Name the patient's "
                "identifier with `patient_id`, or give an empty one if every row is a different "
                "patient.",
                first=first,
                second=second,
                rows=len(sample.y),
                patients=int(pair[2].max()) + 1,
            )
            links.notes.append(note)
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

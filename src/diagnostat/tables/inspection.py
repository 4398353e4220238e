"""How a table is read, column by column."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from diagnostat.errors import DataError, ask
from diagnostat.tables.answered import open_answered
from diagnostat.tables.checks.analyses import ANALYSES
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.tables.reading import Names, Table, TableLike, as_names
from diagnostat.tables.roles.assignment import sort_columns
from diagnostat.tables.roles.patients import find_patients
from diagnostat.tables.roles.target import Request, read_target
from diagnostat.tables.typing.variables import encode_column, infer_variable, is_numeric


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    type: str  # numeric, binary, categorical, date, text, empty or ambiguous
    role: str  # predictor, outcome, patient, excluded, set aside or unsettled
    missing: int | None  # None if that depends on how the column is settled
    levels: dict[str, int] = field(default_factory=dict)  # level -> rows, the reference first
    minimum: float | None = None
    median: float | None = None
    maximum: float | None = None
    reason: str | None = None  # why it is set aside, or how to settle it


@dataclass(frozen=True)
class Inspection:
    rows: int
    columns: tuple[ColumnSummary, ...]
    notes: tuple[str, ...]
    problem: str | None  # what would stop an analysis


def inspect_table(
    table: TableLike,
    outcome: str | None = None,
    event: object = None,
    *,
    predictors: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    patient_id: str | None = None,
) -> Inspection:
    """Describe every column as an analysis with the same options would take it."""
    opened = open_answered(table)
    chosen, excluded, coded, target, patient = (
        opened.require(as_names(names or None))
        for names in (predictors, exclude, categorical, outcome, patient_id)
    )
    rows, problems = np.arange(len(opened)), {}
    if target:
        try:
            request = Request(target[0], event, allow_continuous=target[0] not in coded)
            read = read_target(opened, rows, request, ANALYSES["study"])
            ask(read.questions)
            rows = rows[~np.isnan(read.y)]
        except DataError as error:
            problems[target[0]] = str(error)
    found = sort_columns(opened, rows, target + patient, chosen, excluded, coded)
    found = replace(found, problems=problems | found.problems)
    source, patients, said = find_patients(opened, rows, patient_id, found.identifiers)
    found.set_aside_names(patients, [*chosen, *coded])
    notes = (*opened.sheet.notes, *found.notes, *said)
    if target and found.variables and not found.problems:
        cohort = prepare_cohort(
            opened,
            target[0],
            event,
            predictors=chosen,
            exclude=excluded,
            categorical=coded,
            patient_id=patient_id,
            allow_continuous=True,
        )
        notes = cohort.notes
        if cohort.outcome.is_binary:
            notes = (f"The event is {cohort.outcome.event!r}.", *notes)
    roles = {
        **dict.fromkeys(found.set_aside, "set aside"),
        **dict.fromkeys(found.variables, "predictor"),
        **dict.fromkeys(as_names(source), "patient"),
        **dict.fromkeys(target, "outcome"),
        **dict.fromkeys(found.problems, "unsettled"),
    }
    reasons = {**found.set_aside, **found.problems}
    columns = tuple(
        _summary(opened, name, name in coded, roles.get(name, "excluded"), reasons.get(name))
        for name in dict.fromkeys(opened.names)
    )
    return Inspection(len(opened), columns, notes, found.problem if found.problems else None)


def _summary(table: Table, name: str, coded: bool, role: str, reason: str | None) -> ColumnSummary:
    summary = partial(ColumnSummary, name, role=role, reason=reason)
    try:
        column = table.column(name, "categorical" if coded else None)
    except DataError:
        return summary("ambiguous", missing=None)
    cells = column.cells.dropna()
    summary = partial(summary, missing=len(table) - len(cells))
    if cells.empty or column.is_date or reason == "date":
        return summary("empty" if cells.empty else "date")
    if role not in ("predictor", "outcome"):  # their cells may identify patients
        return summary("numeric" if is_numeric(cells) else "text")
    variable = infer_variable(name, cells, coded or (role == "outcome" and cells.nunique() == 2))
    values = encode_column(cells, variable)
    if variable.levels:
        counts = np.bincount(values.astype(np.intp)).tolist()
        return summary(variable.kind, levels=dict(zip(variable.levels, counts, strict=True)))
    low, median, high = np.quantile(values, [0, 0.5, 1]).tolist()
    return summary("numeric", minimum=low, median=median, maximum=high)

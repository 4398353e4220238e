"""A table sorted into outcome, predictors and patients, as every analysis needs it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, Question, ask, listing
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.tables.answered import open_answered
from diagnostat.tables.answers import Answers, merge_options
from diagnostat.tables.checks.analyses import ANALYSES
from diagnostat.tables.examination import examine
from diagnostat.tables.files.typed import from_frame
from diagnostat.tables.given_imputations import Imputations, read_imputations
from diagnostat.tables.reading import Names, Table, TableLike, as_names, open_table
from diagnostat.tables.roles.named import name_roles
from diagnostat.tables.roles.target import Horizons, Request
from diagnostat.tables.source_columns import SourceValues
from diagnostat.tables.typing.variables import Variable, level_codes


@dataclass(frozen=True)
class Flow:
    """How a table's rows became a cohort's, for a flow diagram."""

    in_file: int = 0
    read: int = 0  # differs from `in_file` once rows are joined, or repeated by their counts
    left_out: dict[str, int] = field(default_factory=dict)  # the reason, a Note -> rows

    @property
    def used(self) -> int:
        return self.read - sum(self.left_out.values())


@dataclass(frozen=True)
class Cohort:
    """The rows of a table that have an outcome."""

    outcome: Outcome
    variables: tuple[Variable, ...]
    values: np.ndarray  # (n_rows, n_variables), as `encode` gives them
    y: np.ndarray  # as `Outcome` describes
    rows: np.ndarray  # (n_rows,), each row's position in the table, from 0; `counts` repeats them
    patients: np.ndarray | None  # (n_rows,), numbered from 0; None if every row is a patient
    set_aside: dict[str, str]  # column -> why it is no predictor
    notes: tuple[str, ...]  # sentences that every output must show
    patient_column: str | None = None  # where `patients` came from, if from a column
    leaks: tuple[str, ...] = ()  # variables that give the outcome away, and were accepted
    answers: dict[str, Any] = field(default_factory=dict)  # the user's, to repeat the analysis
    cell_answers: dict[str, Any] = field(default_factory=dict)  # to apply to new patients
    decisions: tuple[str, ...] = ()  # a sentence per answer, for the Methods; not in `notes`
    cautions: tuple[str, ...] = ()  # for a model to carry; also in `notes`
    flow: Flow = field(default_factory=Flow)
    row_numbers: np.ndarray | None = None  # (n_rows,), as a spreadsheet and our errors number them
    strata: np.ndarray | None = None  # (n_rows,), the matched set from 0; -1 if it is blank
    first_rows: np.ndarray | None = None  # for every row of the table, as `AnsweredTable` has them
    sources: tuple[SourceValues, ...] = ()  # of the derived columns and the criteria
    repeats: np.ndarray | None = None  # the positions of rows left out for repeating another
    imputations: Imputations = field(default_factory=dict)  # the table's own, with `imputed`

    @property
    def set_aside_notes(self) -> list[str]:
        return [
            Note("Set aside {name!r}: {why}.", name=name, why=why)
            for name, why in self.set_aside.items()
        ]


def as_frame(table: TableLike) -> pd.DataFrame:
    """A data frame with text column names, from a frame or a file.

    A file's ambiguous columns stay text, and stop only an analysis that uses them.
    """
    if isinstance(table, str | os.PathLike):
        return open_table(table).to_frame(strict=False)
    if isinstance(table, pd.DataFrame):
        return table.rename(columns=str)
    return from_frame(table).cells.reset_index(drop=True)


def prepare_cohort(
    table: TableLike | Table,
    outcome: str,
    event: object = None,
    *,
    family: str | None = None,
    order: Names = None,
    time: str | None = None,
    horizon: Horizons = None,
    competing: object = None,
    predictors: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    patient_id: str | None = None,
    strata: str | None = None,
    allow_continuous: bool = False,
    analysis: str = "study",
    reserved: Names = None,
    design: Mapping[str, str] | None = None,
    development: np.ndarray | None = None,
    questions: Iterable[Question] = (),
    settled: bool = False,
    **answers: Unpack[Answers],
) -> Cohort:
    """Type a table's columns and give each its role, or stop with all of its questions.

    Without `patient_id`, an identifier that repeats ties rows together; "" makes each row its
    own patient. `order` implies the ordinal `family`, and `time` the Cox one. `strata` names the
    column of matched sets.

    An analysis gives its name as `analysis`, so that questions offer the choices that it takes.
    It may name `reserved` columns, which are no predictors; mark the `development` patients
    among the table's `patient_rows`, who are then the only ones looked at; and add `questions` of
    its own. If these are a random part of a cohort whose questions are `settled`, only a column
    that cannot be read is asked about. `design` says which are `entry`, `weights` and so on.

    >>> table = pd.DataFrame({"age": [61, 48, 999, 55], "ill": ["yes", "no", "yes", "no"]})
    >>> cohort = prepare_cohort(table, "ill", "yes", missing="age=999")
    >>> cohort.y.tolist(), cohort.flow.left_out
    ([1.0, 0.0, 0.0], {'no predictor': 1})
    """
    table = open_answered(table, answers)
    request = Request(
        str(outcome), event, family, order, time, horizon, allow_continuous, competing
    )
    spelt, roles = name_roles(
        table, request, predictors, exclude, categorical, patient_id, strata, reserved
    )
    roles = replace(roles, design=design or {})
    found = examine(table, spelt, roles, ANALYSES[analysis], development)
    unread = found.columns.problems.keys()
    ask([*(q for q in found.questions if not settled or unread & {*q.columns}), *questions])
    columns, rows = found.columns, found.rows
    if not columns.variables:
        aside = Note(" Set aside: {names}.", names=listing(columns.set_aside))
        raise DataError(
            "The table has no usable predictor. Add a column that varies.{aside}",
            aside=aside if columns.set_aside else "",
        )
    assert found.target is not None
    sets = [table.column(name, "text").cells for name in table.require(as_names(strata or None))]
    inferred = {
        "fill": [columns.fills[name] for name in columns.fills if name in columns.variables]
    }
    variables = tuple(columns.variables.values())
    return Cohort(
        outcome=found.target.outcome,
        variables=variables,
        values=found.values,
        y=found.target.y,
        rows=rows,
        patients=found.patients,
        set_aside=columns.set_aside,
        notes=(*found.notes, *found.cautions),
        patient_column=found.patient_column,
        leaks=tuple(found.leaks),
        answers=table.answers,
        cell_answers=merge_options(table.lasting, inferred),
        decisions=table.decisions_without(roles.excluded),
        cautions=tuple(found.cautions),
        flow=Flow(len(table), found.read, found.left_out),
        row_numbers=table.sheet.cells.index.to_numpy()[rows],
        strata=level_codes(sets[0].iloc[rows])[0] if sets else None,
        first_rows=table.first_rows(),
        sources=found.sources,
        repeats=found.repeats,
        imputations=read_imputations(table, variables) if ANALYSES[analysis].pools else {},
    )

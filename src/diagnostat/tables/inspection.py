"""How a table is read, column by column."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from diagnostat.errors import DataError, Question
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note, translate
from diagnostat.options.checking import checked
from diagnostat.tables.answered import open_answered
from diagnostat.tables.answers import Answers
from diagnostat.tables.checks.analyses import ANALYSES
from diagnostat.tables.examination import Examination, examine
from diagnostat.tables.labelling.names import Labels
from diagnostat.tables.reading import Names, Table, TableLike, as_names
from diagnostat.tables.roles.named import name_roles
from diagnostat.tables.roles.target import Horizons, Request
from diagnostat.tables.typing.variables import Variable, encode_column, infer_variable, is_numeric


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    type: str  # numeric, binary, categorical, date, text, empty or ambiguous
    role: str  # predictor, outcome, time, patient, strata, counts, excluded, set aside or unsettled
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
    problem: str | None  # a column that cannot be read as it stands, or an unusable outcome
    questions: tuple[Question, ...] = ()  # all that an analysis would ask
    outcome: Outcome | None = None
    labels: Labels = field(default_factory=Labels)

    def to_dict(
        self, lang: str = "en", spell: Callable[[str], str] | None = None
    ) -> dict[str, Any]:
        say = partial(translate, lang=lang, spell=spell)
        return {
            "rows": self.rows,
            "columns": [asdict(replace(each, reason=say(each.reason))) for each in self.columns],
            "notes": list(map(say, self.notes)),
            "problem": say(self.problem),
            "questions": [question.to_dict(lang) for question in self.questions],
        }


@checked("inspect")
def inspect_table(
    table: TableLike,
    outcome: str | None = None,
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
    analysis: str = "study",
    **answers: Unpack[Answers],
) -> Inspection:
    """Describe every column, and list the questions, as an analysis with these options would.

    >>> import pandas as pd
    >>> found = inspect_table(pd.DataFrame({"age": [*range(40, 70), 45, 999, 999]}))
    >>> found.questions[0].choices[0].options
    {'missing': ['age=999']}
    """
    opened = open_answered(table, answers)
    kind = (event, family, order, time, horizon, True, competing)
    request = Request(outcome, *kind) if outcome else None
    request, roles = name_roles(
        opened, request, predictors, exclude, categorical, patient_id, strata
    )
    problems: dict[str, str] = {}
    try:
        found = examine(opened, request, roles, ANALYSES[analysis])
    except DataError as error:
        if request is None:
            raise
        found = examine(opened, None, roles, ANALYSES[analysis])
        found.questions[:0] = error.questions
        problems[request.name] = _message(error)
    problems |= {name: _message(error) for name, error in found.columns.problems.items()}
    notes = [*found.notes, *opened.decisions, *found.cautions]
    if request and found.target and found.target.questions:
        problems = {request.name: found.target.questions[0].message} | problems
    elif found.target and found.target.outcome.event is not None:
        notes.insert(0, Note("The event is {label!r}.", label=found.target.outcome.event))
    named = {
        **dict.fromkeys(as_names(opened.answers.get("counts")), "counts"),
        **dict.fromkeys(opened.require(as_names(strata)), "strata"),
        **dict.fromkeys(found.columns.set_aside, "set aside"),
        **dict.fromkeys(
            as_names(found.patient_column or opened.answers.get("join_rows")), "patient"
        ),
        **dict.fromkeys(found.columns.variables, "predictor"),
        **dict.fromkeys(as_names(request.time if request else None), "time"),
        **dict.fromkeys(as_names(request.name if request else None), "outcome"),
        **dict.fromkeys(problems, "unsettled"),
    }
    reasons = {**found.columns.set_aside, **problems}
    used = {name: n for n, name in enumerate(found.columns.variables)}
    columns = tuple(
        _predictor(found, used[name], found.columns.variables[name])
        if name in used
        else _summary(opened, found, name, named.get(name, "excluded"), reasons.get(name))
        for name in dict.fromkeys(opened.names)
    )
    problem = next(iter(problems.values()), None)
    target = found.target.outcome if found.target and not found.target.questions else None
    questions, labels = tuple(found.questions), Labels.of(opened.answers)
    return Inspection(len(opened), columns, tuple(notes), problem, questions, target, labels)


def _message(error: DataError) -> str:
    return error.questions[0].message if error.questions else error.message


def _predictor(found: Examination, position: int, variable: Variable) -> ColumnSummary:
    values = found.values[:, position]
    blank = np.isnan(values)
    kind = "categorical" if variable.levels else "numeric"
    filled = variable.name in found.columns.fills
    missing = blank
    if not filled:
        missing = found.table.column(variable.name, kind).cells.isna()[~found.table.is_hidden]
    return _described(variable, values[~blank], "predictor", int(missing.sum()))


def _described(variable: Variable, values: np.ndarray, role: str, missing: int) -> ColumnSummary:
    summary = ColumnSummary(variable.name, variable.kind, role, missing)
    if variable.levels:
        counts = np.bincount(values.astype(np.intp), minlength=len(variable.levels)).tolist()
        return replace(summary, levels=dict(zip(variable.levels, counts, strict=True)))
    low, median, high = np.quantile(values, [0, 0.5, 1]).tolist()
    return replace(summary, minimum=low, median=median, maximum=high)


def _summary(
    table: Table, found: Examination, name: str, role: str, reason: str | None
) -> ColumnSummary:
    summary = partial(ColumnSummary, name, role=role, reason=reason)
    coded = bool(role == "outcome" and found.target and not found.target.outcome.facts.is_amount)
    try:
        column = table.column(name, "categorical" if coded else None)
    except DataError:
        return summary("ambiguous", missing=None)
    cells = column.cells.dropna()
    missing = int(np.sum(~table.is_hidden)) - len(cells)
    if cells.empty or column.is_date or reason == "date":
        return summary("empty" if cells.empty else "date", missing=missing)
    if role not in ("outcome", "time", "counts"):  # their cells may identify patients
        return summary("numeric" if is_numeric(cells) else "text", missing=missing)
    variable = infer_variable(name, cells, coded)
    return _described(variable, encode_column(cells, variable), role, missing)

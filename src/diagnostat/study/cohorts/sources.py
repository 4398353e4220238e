"""Where a cohort comes from: another file, a column's level, or the rows past a cut-off."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from diagnostat.errors import DataError, Question, ask, listing, require_choice
from diagnostat.fitted.matching.layouts import with_stored_names
from diagnostat.messages import Note
from diagnostat.options.declared.rows import OF_ROWS
from diagnostat.serving.new_cohort import NewCohort
from diagnostat.study.cohorts.naming import is_condition, unused_name
from diagnostat.study.cohorts.own_options import about_cohort, as_entries, parse_option
from diagnostat.study.plan import Plan, reading_keywords
from diagnostat.tables.answered import AnsweredTable, open_answered
from diagnostat.tables.answers import READING, Repeated, merge_options
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.derived import sources_of
from diagnostat.tables.expressions.entries import about_entry, parsed_for, without_private_labels
from diagnostat.tables.expressions.evaluation import evaluate
from diagnostat.tables.expressions.tree import columns_in
from diagnostat.tables.named_columns import read_levels
from diagnostat.tables.quoted import QUOTING, without_private_text
from diagnostat.tables.reading import Table, TableLike, as_names, open_table
from diagnostat.tables.renaming import with_names
from diagnostat.tables.shaping import Shaper
from diagnostat.tables.source import TableFile
from diagnostat.tables.wide_signs import with_plain_signs

SAME_PATIENTS = Note("These are the patients of the development table. Give other ones.")


@dataclass(frozen=True)
class CohortSource:
    name: str
    table: Table
    answers: Mapping[str, Any] = field(default_factory=dict)  # its own, from `for_cohort`
    column: str | None = None  # for rows of the study's own table
    rows: np.ndarray | None = None  # which of them
    drawn: NewCohort | None = None  # the random validation set, which needs no further reading
    identities: np.ndarray | None = None  # each row's patient, if the tables number them alike
    in_development: int = 0  # patients who were taken out of it for being there too

    def shaper(self, development: Cohort) -> Shaper:
        """Its `outline` has this table's columns, and those that can be derived from them."""
        return Shaper(self.table, self.answers, development.cell_answers)

    def table_rows(self, cohort: Cohort) -> np.ndarray | None:
        """Where its cohort's rows are in the study's own table. None for another table."""
        if self.drawn:
            return cohort.rows
        return None if self.rows is None else np.flatnonzero(self.rows)[cohort.rows]


class _Entry(NamedTuple):
    name: str
    given: TableLike  # or a condition on the study's own table
    options: dict[str, Any]  # its own keywords


def with_own_options(plan: Plan) -> Plan:
    """With each cohort's file as a full path, and what its `TableFile` carried in `for_cohort`."""
    if not (entries := plan.validate_on):
        return plan
    carried = [
        entry
        for name, given in zip(plan.cohort_names, entries, strict=True)
        if isinstance(given, TableFile)
        for entry in as_entries(name, reading_keywords(given))
    ]
    paths = [Path(given).absolute() if _real_path(given) else given for given in entries]
    return replace(plan, validate_on=paths, for_cohort=[*carried, *(plan.for_cohort or ())])


def with_text_withheld(plan: Plan, sources: Sequence[CohortSource], development: Cohort) -> Plan:
    """A cohort's own answers, like the table's, must not carry a patient's text to study.toml."""
    entries, stored = [], development.cell_answers
    for cohort, keyword, value in map(parse_option, as_names(plan.for_cohort)):
        options = merge_options({keyword: value})
        for source in sources:
            if keyword in QUOTING and value in source.answers.get(keyword, ()):
                options = without_private_text(
                    source.table, with_plain_signs(source.table, options)
                )
            elif keyword in ("derive", "where") and value in source.answers.get(keyword, ()):
                read = open_answered(source.table, source.answers, stored=stored).answers
                own = source.answers[keyword]
                options = {keyword: dict(zip(own, read[keyword], strict=True))[value]}
        entries += as_entries(cohort, options)
    return replace(plan, for_cohort=[*map(Repeated, entries)] or None)


def cohort_sources(plan: Plan, table: AnsweredTable) -> list[CohortSource]:
    sources, questions = list[CohortSource](), list[Question]()
    for name, given, options in _entries(plan):
        if is_condition(given):
            column, rows = _marked_rows(table, str(given))
            behind = {column, *sources_of([column], table.definitions)}
            if behind & {*table.require([plan.outcome, *as_names(plan.time)])}:
                raise DataError("A cohort cannot be chosen by its outcome. Correct `validate_on`.")
            options = {k: v for k, v in plan.answers.items() if k in OF_ROWS} | options
            sources.append(CohortSource(name, part_of(table.original, rows), options, column, rows))
            continue
        if isinstance(given, str | os.PathLike):
            reading = {key: options.pop(key) for key in READING if key in options}
            given = TableFile(os.fspath(given), **reading)
        try:
            with about_cohort(name):
                own = with_names(_opened(given, table.original), options.get("rename", ()))
                sources.append(CohortSource(name, with_stored_names(own, table.lasting), options))
        except DataError as error:
            if not error.questions:
                raise
            questions += error.questions
    ask(questions)
    if (rest := development_rows(sources)) is not None and table.is_hidden[rest].all():
        raise DataError("`validate_on` takes every row. Leave some to develop the model on.")
    return sources


def _opened(given: TableLike, own: Table) -> Table:
    """In the study's own workbook, its own sheet is not among the choices."""
    is_own = isinstance(given, TableFile) and _real_path(given) == _real_path(own.options)
    if not (isinstance(given, TableFile) and is_own and given.sheet is None):
        return open_table(given)
    try:
        open_table(given)
    except DataError as error:
        if [each.kind for each in error.questions] != ["sheet"]:
            raise
        (question,) = error.questions
        others = [each for each in question.choices if not _is_sheet(own, each.options["sheet"])]
        if len(others) > 1:
            ask([replace(question, choices=tuple(others))])
        return open_table(replace(given, sheet=others[0].options["sheet"]))
    raise DataError("This is the development table. For another sheet of it, give `sheet`.")


def _is_sheet(table: Table, sheet: str) -> bool:
    try:
        return open_table(replace(table.options, sheet=sheet)).sheet.cells.equals(table.sheet.cells)
    except DataError:
        return False


def _entries(plan: Plan) -> list[_Entry]:
    """A workbook gives a cohort for each sheet named."""
    own, labels = [*map(parse_option, plan.for_cohort or ())], plan.cohort_names
    files = [_real_path(each) for each in (plan.file, *(plan.validate_on or ()))]
    found: list[_Entry] = []
    for label, given in zip(labels, plan.validate_on or (), strict=True):
        sheets = [each.value for each in own if each[:2] == (label, "sheet")]
        path = _real_path(given)
        is_shared = path and (len(sheets) > 1 or files.count(path) > 1)
        for sheet in sheets or [None]:
            name = label
            if sheet and is_shared:
                name = unused_name(f"{Path(given).stem} ({sheet})", [each.name for each in found])
            options = ({key: value} for cohort, key, value in own if cohort in (label, name))
            found.append(_Entry(name, given, merge_options(*options, {"sheet": sheet})))
    if own and not labels:
        raise DataError("`for_cohort` is for a cohort of `validate_on`. Give that too.")
    names = dict.fromkeys([*labels, *(each.name for each in found)])
    for cohort, keyword, _ in own:
        require_choice(Note("validation cohort"), cohort, labels if keyword == "sheet" else names)
    return found


def _real_path(given: object) -> str | None:
    is_file = isinstance(given, str | os.PathLike) and not is_condition(given)
    return os.path.realpath(str(given)) if is_file else None


def development_rows(sources: Sequence[CohortSource]) -> np.ndarray | None:
    marked = [each.rows for each in sources if each.rows is not None]
    return ~np.any(marked, axis=0) if marked else None


def part_of(table: Table, rows: np.ndarray) -> Table:
    return replace(table, sheet=replace(table.sheet, cells=table.sheet.cells[rows], written=None))


def _marked_rows(table: AnsweredTable, condition: str) -> tuple[str, np.ndarray]:
    """Among the rows that meet the criteria."""
    with about_entry("validate_on", condition):
        expression = parsed_for(table, condition)
        if len(names := columns_in(expression)) != 1:
            raise DataError("It must be about one column. Make that one with `derive`.")
        (name,) = names
        if without_private_labels(table, expression) != expression:
            raise DataError("{name!r} tells single patients apart. Give a group.", name=name)
        found = evaluate(expression, table, as_condition=True)
    if (blank := found.result.blank & ~table.is_hidden).any():
        raise DataError(
            "{name!r} is blank in row {row}, so that patient's cohort is unknown. Fill it in.",
            name=name,
            row=table.sheet.cells.index[blank.argmax()],
        )
    for _, value in found.unmatched:
        raise DataError(
            "{name!r} has no level {value!r}. Give `validate_on` one of {levels}.",
            name=name,
            value=value,
            levels=listing(read_levels(table, name, table.patient_rows(), None, "validate_on")[1]),
        )
    if not (rows := (found.result.values == 1) & ~table.is_hidden).any():
        if table.hidden is not None:
            raise DataError(
                "No row that meets the criteria has {condition}. Correct `validate_on` or `where`.",
                condition=condition,
            )
        raise DataError("No row has {condition}. Correct `validate_on`.", condition=condition)
    return name, rows

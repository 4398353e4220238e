"""The sheet of labels that an author fills in. It lists names and levels, and no patient's data."""

import io
import os
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from diagnostat.errors import DataError
from diagnostat.families.outcome import Outcome
from diagnostat.judging.subgroups import Strata
from diagnostat.messages import visible
from diagnostat.report.voice import report_voice
from diagnostat.runtime.ledger import read_runs
from diagnostat.runtime.output import staged_file
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.expressions.entries import stored_criteria, stored_definitions
from diagnostat.tables.expressions.tree import columns_in
from diagnostat.tables.inspection import Inspection
from diagnostat.tables.labelling import hints
from diagnostat.tables.labelling.names import Labels
from diagnostat.tables.labelling.rows import HEADINGS, KINDS, Label
from diagnostat.tables.labelling.settling import outcome_columns
from diagnostat.tables.typing.variables import Variable

SHEET = "labels.xlsx"
_WIDTHS = (11, 28, 20, 32, 14, 16, 64)
_TO_FILL = {"column": (3, 4), "level": (3, 5), "event": (3,), "cohort": (3,)}  # cells, by kind
_UNDATED = datetime(2000, 1, 1)  # so that the same labels give the same file


class SheetLine(NamedTuple):
    row: Label
    hint: str = ""


def sheet_file(
    cohort: Cohort,
    out: str | Path,
    lang: str,
    *,
    columns: Iterable[str] = (),
    strata: Iterable[Strata] = (),
    cohorts: Iterable[str] = (),
) -> dict[str, bytes]:
    """Among a run's files, unless the folder has the user's own of that name.

    `columns` and `strata` are what the report names beside the predictors.
    """
    earlier = (run for run in read_runs(Path(out)) if SHEET in run.files)
    if Path(out, SHEET).exists() and not any(any(run.unchanged(Path(out))) for run in earlier):
        return {}
    groups = (
        Variable(each.column, tuple(s.level for s in each.strata if s.level is not None))
        for each in strata
    )
    rules = (
        *stored_definitions(cohort.cell_answers).values(),
        *stored_criteria(cohort.cell_answers),
    )
    sources = (name for rule in rules for name in columns_in(rule))
    variables = [*cohort.variables, *groups, *map(Variable, (*columns, *sources))]
    offered = _offered(cohort.outcome, variables, cohorts)
    return {SHEET: _workbook(offered, Labels.of(cohort.answers), lang)}


def write_labels(found: Inspection, path: str | os.PathLike[str], lang: str = "en") -> None:
    """Write an xlsx sheet of a table's columns and levels, to fill in and give as `labels`.

    >>> from diagnostat import inspect_table
    >>> write_labels(inspect_table("examples/cirrhosis.csv", "cirrhosis", "yes"), "labels.xlsx")
    """
    if Path(path).suffix.lower() != ".xlsx":
        raise DataError("The sheet of labels is an Excel workbook. End its name in .xlsx.")
    roles = ("predictor", "unsettled") + ("outcome", "time") * (found.outcome is None)
    variables = [
        Variable(c.name, tuple(c.levels) * (c.role == "predictor"))
        for c in found.columns
        if c.role in roles
    ]
    offered = _offered(found.outcome, variables, hints.COHORTS)
    with staged_file(Path(path)) as staged:
        staged.write_bytes(_workbook(offered, found.labels, lang))


def _offered(
    outcome: Outcome | None, variables: Iterable[Variable], cohorts: Iterable[str]
) -> Iterator[SheetLine]:
    if outcome:
        own, *time = outcome_columns(outcome)
        yield SheetLine(Label("column", own.name), hints.OUTCOME)
        yield from (SheetLine(Label("level", own.name, level)) for level in own.levels)
        if outcome.event is not None:
            yield SheetLine(Label("event", own.name), hints.EVENT)
        yield from (SheetLine(Label("column", each.name), hints.TIME) for each in time)
    for name in cohorts:
        yield SheetLine(Label("cohort", name), hints.COHORTS.get(name, ""))
    for each in variables:
        yield SheetLine(Label("column", each.name))
        for position, level in enumerate(each.levels):
            yield SheetLine(Label("level", each.name, level), "" if position else hints.REFERENCE)


def _workbook(offered: Iterable[SheetLine], labels: Labels, lang: str) -> bytes:
    """With all that the author has said so far, even of what this analysis does not use."""
    from openpyxl import Workbook
    from openpyxl.styles import Font, PatternFill
    from openpyxl.writer.excel import ExcelWriter

    say, lines = report_voice(lang), dict[tuple[str, ...], SheetLine]()
    for row, hint in (*offered, *map(SheetLine, labels.rows)):
        lines.setdefault(row[:3], SheetLine(labels.row(*row[:3]), hint))
    book = Workbook()
    page, shaded, bold = book.active, PatternFill("solid", fgColor="FFF8DC"), Font(bold=True)
    page.title, page.freeze_panes = say("Labels"), "A2"
    for at, (title, width) in enumerate(zip([*HEADINGS.values(), hints.HOW], _WIDTHS, strict=True)):
        cell = page.cell(1, at + 1, say.note(title))
        cell.font, page.column_dimensions[cell.column_letter].width = bold, width
    for number, (row, hint) in enumerate(lines.values(), 2):
        for at, text in enumerate([say.note(KINDS[row.subject]), *row[1:], say.note(hint)]):
            cell = page.cell(number, at + 1, visible(text) or None)
            # Excel would otherwise run =A1 as a formula, and take 1-2 for a date.
            cell.number_format, cell.data_type = "@", "s" if text else "n"
            if at in _TO_FILL[row.subject]:
                cell.fill = shaded
    book.properties.creator, book.properties.created = "diagnostat", _UNDATED
    book.properties.modified = _UNDATED
    ExcelWriter(book, zipfile.ZipFile(dated := io.BytesIO(), "w")).save()
    with zipfile.ZipFile(dated) as parts, zipfile.ZipFile(whole := io.BytesIO(), "w") as undated:
        for name in parts.namelist():
            undated.writestr(zipfile.ZipInfo(name), parts.read(name), zipfile.ZIP_DEFLATED)
    return whole.getvalue()

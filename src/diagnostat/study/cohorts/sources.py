"""Where a cohort comes from: another file, a column's level, or the rows past a cut-off."""

import operator
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, ask, listing
from diagnostat.messages import Note
from diagnostat.study.columns import read_dates, read_levels
from diagnostat.study.plan import Plan
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.reading import Table, TableLike, as_names, open_table
from diagnostat.tables.source import TableFile
from diagnostat.tables.typing.cells import matching
from diagnostat.tables.typing.variables import numbers

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
SAME_PATIENTS = Note("These are the patients of the development table. Give other ones.")


@dataclass(frozen=True)
class CohortSource:
    name: str
    table: Table
    column: str | None = None  # for rows of the study's own table
    rows: np.ndarray | None = None  # which of them


def cohort_sources(plan: Plan, table: AnsweredTable) -> list[CohortSource]:
    sources: list[CohortSource] = []
    for number, given in enumerate(plan.validate_on or (), 1):
        if isinstance(given, str) and not os.path.isfile(given) and re.search("[<>=]", given):
            column, rows = _marked_rows(table, given)
            if column in table.require([plan.outcome, *as_names(plan.time)]):
                raise DataError("A cohort cannot be chosen by its outcome. Correct `validate_on`.")
            source = CohortSource(given, part_of(table.original, rows), column, rows)
        else:
            name = Path(given).stem if isinstance(given, str | os.PathLike) else f"cohort {number}"
            source = CohortSource(name, _opened(plan, name, given))
        taken = source.name in [each.name for each in sources]
        sources.append(replace(source, name=f"{source.name} {number}") if taken else source)
    return sources


def _opened(plan: Plan, name: str, given: TableLike) -> Table:
    """A file that is ambiguous by itself is read as the development table is."""
    try:
        return open_table(given)
    except DataError as error:
        if error.questions and plan.reading and isinstance(given, str | Path):
            return _opened(replace(plan, reading={}), name, TableFile(given, **plan.reading))
        ask(replace(each, message=within_cohort(name, each.message)) for each in error.questions)
        raise


def development_rows(sources: Sequence[CohortSource]) -> np.ndarray | None:
    marked = [each.rows for each in sources if each.rows is not None]
    if marked and np.any(marked, axis=0).all():
        raise DataError("`validate_on` takes every row. Leave some to develop the model on.")
    return ~np.any(marked, axis=0) if marked else None


def part_of(table: Table, rows: np.ndarray) -> Table:
    return replace(table, sheet=replace(table.sheet, cells=table.sheet.cells[rows], written=None))


def _marked_rows(table: Table, condition: str) -> tuple[str, np.ndarray]:
    signs = list(re.finditer("[<>]=?|==?", condition))
    # A column's name may itself hold one of the signs.
    sign = next((s for s in signs if table.find(condition[: s.start()].strip())), signs[0])
    (name,) = table.require([condition[: sign.start()].strip()])
    value = condition[sign.end() :].strip()
    if (blank := table.column(name).cells.isna()).any():
        raise DataError(
            "{name!r} is blank in row {row}, so that patient's cohort is unknown. Fill it in.",
            name=name,
            row=blank.idxmax(),
        )
    if sign[0] in _COMPARISONS:
        rows = _past_cut_off(table, name, sign[0], value)
    else:
        codes, levels = read_levels(table, name, np.arange(len(table)), None, "validate_on")
        level = value if value in levels else matching(value, levels)
        if level is None:
            raise DataError(
                "{name!r} has no level {value!r}. Give `validate_on` one of {levels}.",
                name=name,
                value=value,
                levels=listing(levels),
            )
        rows = codes == levels.index(level)
    if not rows.any():
        raise DataError("No row has {condition}. Correct `validate_on`.", condition=condition)
    return name, rows


def _past_cut_off(table: Table, name: str, sign: str, value: str) -> np.ndarray:
    column = table.column(name)
    if not column.is_date and re.fullmatch(r"[+-]?[\d.]*\d", value) and value.count(".") < 2:
        return _COMPARISONS[sign](numbers(column.cells, name), float(value))
    if not re.match(r"\d{4}", value):
        raise DataError(
            "`validate_on` has the cut-off {value!r}. Give a number, or a date such as 2021-07-01.",
            value=value,
        )
    (cut,) = read_dates(pd.Series([value]), value)
    # A year or a month stands for all of it, so "after 2020" starts in 2021.
    parts = re.findall(r"\d+", value)
    period = cut.iloc[0].to_period("D" if len(parts[0]) > 4 else "YMD"[min(len(parts), 3) - 1])
    day = period.end_time if sign in (">", "<=") else period.start_time
    found = [_COMPARISONS[sign](each, day) for each in read_dates(column.cells, name)]
    if not found[0].equals(found[-1]):
        raise DataError(
            "The dates in {name!r} may be day first or month first. Write them like 2021-07-01.",
            name=name,
        )
    return found[0].to_numpy()


def within_cohort(cohort: str, text: str) -> Note:
    return Note("In the validation cohort {name!r}: {note}", name=cohort, note=text)

"""Columns that a study reads for a purpose other than prediction."""

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, option
from diagnostat.tables.graded_score import as_ranks
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.rare import merge_rare_levels
from diagnostat.tables.subgroup_cut import halves
from diagnostat.tables.typing.cells import decimal_marks
from diagnostat.tables.typing.grades import in_natural_order
from diagnostat.tables.typing.variables import Variable, level_codes, numbers

MOST_LEVELS = 50


def read_score(table: Table, name: str, rows: np.ndarray) -> np.ndarray:
    """A stage such as II counts by its rank."""
    if table.raw(name).dtype.kind not in "iuf" or name in table.sheet.labels:
        cells = table.column(name, "categorical").cells  # which takes 3a beside 2 and 4
        labels = level_codes(cells)[1]
        is_worded = len(labels) <= MOST_LEVELS and not all(map(decimal_marks, labels))
        if is_worded and (ranks := as_ranks(name, cells)) is not None:
            return ranks[rows]
    return numbers(table.column(name, "numeric").cells.iloc[rows], name)


def read_levels(
    table: Table, name: str, rows: np.ndarray, patients: np.ndarray | None, keyword: str
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's position (-1 if blank) among a column's sorted levels. Dates count by year.

    A measurement that is to give subgroups is halved.
    """
    column = table.column(name)
    cells = column.cells.iloc[rows]
    if column.is_date:
        years = cells.astype("str").str.extract(r"(?<!\d)((?:19|20)\d\d)", expand=False)
        if (years.isna() & cells.notna()).any():
            raise DataError(
                "Some dates in {name!r} have no four-digit year. Write it in full.", name=name
            )
        cells = years
    elif keyword == "subgroup" and (found := halves(name, cells)):
        return found
    codes, levels = level_codes(cells)
    if not 2 <= len(levels) <= MOST_LEVELS:
        raise DataError(
            "{option} needs 2 to {most} groups, but {name!r} has {count}. Add a column that names "
            "each row's group.",
            option=option(keyword),
            most=MOST_LEVELS,
            name=name,
            count=len(levels),
        )
    if len(levels) > (len(rows) if patients is None else len(np.unique(patients))) / 2:
        raise DataError(
            "{name!r} tells single patients apart. Give {option} a column of groups.",
            name=name,
            option=option(keyword),
        )
    # A label that belongs to one or two patients must not reach a report.
    known = np.where(codes < 0, np.nan, codes)
    shared, known = merge_rare_levels(Variable(name, tuple(levels)), known, patients)
    codes, levels = np.nan_to_num(known, nan=-1).astype(np.intp), list(shared.levels)
    sizes = pd.to_numeric(pd.Series(levels), errors="coerce")
    order = np.argsort(sizes if sizes.notna().all() else levels, kind="stable")
    if graded := in_natural_order(name, levels):
        order = np.array(list(map(levels.index, graded)))
    return np.append(np.argsort(order), -1)[codes], tuple(levels[k] for k in order)

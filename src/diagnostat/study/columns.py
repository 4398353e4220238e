"""Columns that a study reads for a purpose other than prediction."""

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.variables import level_codes, numbers

MOST_STRATA = 50


def read_score(table: Table, name: str, rows: np.ndarray) -> np.ndarray:
    return numbers(table.column(name, "numeric").cells.iloc[rows], name)


def read_strata(
    table: Table, name: str, rows: np.ndarray, patients: np.ndarray | None, option: str
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's position (-1 if blank) among a column's sorted levels. Dates count by year."""
    column = table.column(name)
    cells = column.cells.iloc[rows]
    if column.is_date:
        years = cells.astype("str").str.extract(r"(?<!\d)((?:19|20)\d\d)", expand=False)
        if (years.isna() & cells.notna()).any():
            raise DataError(f"Some dates in {name!r} have no four-digit year. Write it in full.")
        cells = years
    codes, levels = level_codes(cells)
    if not 2 <= len(levels) <= MOST_STRATA:
        raise DataError(
            f"{option} needs 2 to {MOST_STRATA} groups, but {name!r} has {len(levels)}. Add a "
            "column that names each row's group."
        )
    if len(levels) > (len(rows) if patients is None else len(np.unique(patients))) / 2:
        raise DataError(f"{name!r} tells single patients apart. Give {option} a column of groups.")
    sizes = pd.to_numeric(pd.Series(levels), errors="coerce")
    order = np.argsort(sizes if sizes.notna().all() else levels, kind="stable")
    return np.append(np.argsort(order), -1)[codes], tuple(levels[k] for k in order)

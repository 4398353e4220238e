"""The columns beside the outcome, which say what its rows and times mean.

They matter whether or not they are predictors, so they are read here whatever their role.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.tables.expressions.dates import read_days
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import holds_dates
from diagnostat.tables.roles.time_names import is_about_time
from diagnostat.tables.typing.columns import Column
from diagnostat.tables.typing.variables import is_numeric, level_codes

_FIRST, _LAST, _MOST_NAMED = 80, 20, 100  # the columns of a wide table that are looked at
_MOST_ROWS = 10_000


@dataclass(frozen=True)
class Beside:
    table: Table
    rows: np.ndarray
    skipped: Collection[str] = ()

    @cached_property
    def _near(self) -> list[str]:
        names, header = self.table.names, self.table.sheet.cells.columns
        named = [name for name in names[_FIRST:-_LAST] if is_about_time(name)][:_MOST_NAMED]
        skipped = {*self.skipped, *header[header.duplicated()]}
        near = dict.fromkeys([*names[:_FIRST], *named, *names[-_LAST:]])
        return [name for name in near if name not in skipped]

    def only(self, wanted: Callable[[str], bool]) -> "Beside":
        """So that the other columns need not be typed."""
        return replace(self, skipped={*self.skipped, *filterfalse(wanted, self._near)})

    @cached_property
    def columns(self) -> dict[str, Column]:
        near, sheet = self._near, self.table.sheet
        if not near:
            return {}
        cells = sheet.cells.iloc[self.rows, sheet.cells.columns.isin(near)]
        part, found = replace(self.table, sheet=replace(sheet, cells=cells)), {}
        plain = part.plain_numbers()
        for name in near:
            with suppress(DataError):  # it says so itself, if it is used
                column = Column(cells[name]) if name in plain else part.column(name)
                if any(
                    not pd.isna(each).all() for each in (column.cells.array[:9], column.cells.array)
                ):
                    found[name] = column
        return found

    @cached_property
    def numbers(self) -> dict[str, np.ndarray]:
        found = {
            name: tidied(column.cells.to_numpy(float, na_value=np.nan))
            for name, column in self.columns.items()
            if is_numeric(column.cells)
        }
        large = [name for name, values in found.items() if np.nanmin(values) > 1000]
        dates = {name for name in large if holds_dates(name, self.columns[name].cells)}
        return {name: values for name, values in found.items() if name not in dates}

    @cached_property
    def dates(self) -> dict[str, np.ndarray]:
        """As days."""
        found = {}
        for name, column in self.columns.items():
            with suppress(DataError):
                if name not in self.numbers and holds_dates(name, column.cells, column.is_date):
                    found[name] = read_days(column.cells, name)[0]
        return found

    def labelled(
        self, most: int, wanted: Callable[[str], bool] = bool
    ) -> Iterator[tuple[str, np.ndarray, list[str]]]:
        """Each column with from two to `most` values: its name, codes (-1 if blank) and labels."""
        for name, column in self.columns.items():
            if wanted(name) and len(pd.unique(column.cells.array[: 5 * most + 50])) <= most + 1:
                codes, labels = level_codes(column.cells)
                if 2 <= len(labels) <= most:
                    yield name, codes, labels


def tidied(values: np.ndarray) -> np.ndarray:
    """So that 24.200000000000003 and 24.2 are one time."""
    with np.errstate(invalid="ignore", over="ignore"):  # R's blanks are signalling NaNs
        return np.where(np.abs(values) < 1e6, values.round(8), values)


def some_of(count: int) -> np.ndarray:
    """Positions spread over a long table, enough to show what it is like."""
    if count <= _MOST_ROWS:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, _MOST_ROWS, replace=False))


def varies_within(values: np.ndarray | pd.Series, groups: np.ndarray) -> np.ndarray:
    """For each group, whether its rows differ. A blank differs from a value."""
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    firsts = np.zeros(groups.max() + 1, dtype=np.intp)
    firsts[groups] = codes
    return np.bincount(groups, codes != firsts[groups]) > 0

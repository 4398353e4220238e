"""The answers that make one row of several: `one_row_per` and `imputed`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, option
from diagnostat.messages import Note
from diagnostat.options.declared.rows import OF_ROWS
from diagnostat.tables.cell_rules import records
from diagnostat.tables.expressions.dates import read_days
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import named_as_identifier
from diagnostat.tables.typing.variables import numbers


class Keyed(NamedTuple):
    """An entry such as "id by visit", with names as the table spells them."""

    name: str
    by: str | None = None
    descending: bool = False

    @classmethod
    def of(cls, table: Table, entry: str) -> "Keyed":
        if table.find(entry) or " by " not in entry:
            return cls(table.require([entry])[0])
        name, _, by = (part.strip() for part in entry.rpartition(" by "))
        descending = by.startswith("-") and table.find(by) is None
        return cls(table.require([name])[0], table.require([by[descending:]])[0], descending)


def require_one_way(given: Mapping[str, Any]) -> None:
    ways = [keyword for keyword in OF_ROWS[1:] if keyword in given]
    if len(ways) > 1:
        raise DataError(
            "Give {first} or {second}, not both.", first=option(ways[0]), second=option(ways[1])
        )


def spent_on_rows(table: Table, given: Mapping[str, Any]) -> list[str]:
    """The columns that these answers use up. An identifier is set aside in the usual way."""
    found = [Keyed.of(table, given[key]) for key in ("one_row_per", "imputed") if key in given]
    names = [each.name for each in found] + [e.by for e in found if e.by and "imputed" in given]
    return [name for name in names if not named_as_identifier(name)]


def said_of_rows(table: Table, given: Mapping[str, Any]) -> list[str]:
    if "imputed" in given:
        return [
            Note(
                "The table held imputed copies, numbered by {name!r}. Each patient counts once, "
                "and a value that differs between the copies counts as not recorded.",
                name=Keyed.of(table, given["imputed"]).name,
            )
        ]
    if "one_row_per" not in given:
        return []
    name, by, descending = Keyed.of(table, given["one_row_per"])
    which = Note("the first row")
    if by:
        which = Note("the row with the lowest {name!r}", name=by)
        which = Note("the row with the highest {name!r}", name=by) if descending else which
    return [
        Note(
            "Each {name!r} counts once, with the values in {which}. A follow-up time runs through "
            "all of the patient's rows, to the event or the last contact.",
            name=name,
            which=which,
        )
    ]


def baseline_rows(table: Table, entry: str) -> np.ndarray:
    """For each row, the position of its patient's first that meets the criteria, if any does."""
    name, by, descending = Keyed.of(table, entry)
    patients, order = records(replace(table, hidden=None), name), np.arange(len(table))
    if by:
        column = table.column(by)
        places = read_days(column.cells, by)[0] if column.is_date else None
        places = numbers(table.column(by, "numeric").cells, by) if places is None else places
        order = np.argsort(-places if descending else places, kind="stable")
    order = order[np.argsort(table.is_hidden[order], kind="stable")]
    _, firsts, patient = np.unique(patients[order], return_index=True, return_inverse=True)
    return order[firsts[patient]][np.argsort(order)]


def whole_follow_up(y: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """In every row, the time and status of the patient's first event, or else last contact.

    A final status that was copied to all of a patient's visits belongs to the last of them.
    """
    known = ~np.isnan(y[:, 0])
    patients = pd.factorize(patients)[0]
    ended = known & np.any(y[:, 1:] == 1, axis=1)
    sizes, events = np.bincount(patients, known), np.bincount(patients, ended)
    several = (sizes > 1) & (events > 0)
    if several.any() and np.mean((events == sizes)[several]) > 0.95:
        order = np.lexsort((-y[:, 0], ~ended, ~known, patients))
    else:
        order = np.lexsort((np.where(ended, y[:, 0], -y[:, 0]), ~ended, ~known, patients))
    return y[order[np.unique(patients[order], return_index=True)[1]]][patients]


def imputed_records(table: Table, entry: str) -> np.ndarray:
    """(n_copies, n_patients): the positions of each patient's rows."""
    name, by, _ = Keyed.of(table, entry)
    copies = pd.factorize(table.raw(name), sort=True, use_na_sentinel=False)[0]
    in_order = pd.Series(copies).groupby(copies).cumcount().to_numpy()
    patients = pd.factorize(table.raw(by), use_na_sentinel=False)[0] if by else in_order
    places = np.full((copies.max() + 1, patients.max() + 1), -1)
    if places.size == len(table):
        places[copies, patients] = np.arange(len(table))
    if places.min() < 0 or len(places) < 2:
        raise DataError(
            "{name!r} does not divide the table into copies that each hold every patient once. "
            "Correct `imputed`.",
            name=name,
        )
    return places


def first_imputed_rows(table: Table, entry: str) -> np.ndarray:
    places, firsts = imputed_records(table, entry), np.empty(len(table), np.intp)
    firsts[places] = places[0]
    return firsts


def before_imputation(table: Table, entry: str) -> Table:
    """With a blank wherever a patient's copies differ."""
    places, cells = imputed_records(table, entry), table.sheet.cells.copy()
    for position, name in enumerate(table.names):
        column = cells.iloc[:, position]
        codes = pd.factorize(column)[0][places]
        differs = np.empty(len(table), dtype=bool)
        differs[places] = np.any(codes != codes[0], axis=0)
        if differs.any() and name != Keyed.of(table, entry).name:
            cells.isetitem(position, column.mask(differs))
    return replace(table, sheet=replace(table.sheet, cells=cells))

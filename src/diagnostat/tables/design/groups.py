"""The user's grouping of variables."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd

from diagnostat.errors import DataError, require_choice
from diagnostat.tables.reading import open_table
from diagnostat.tables.typing.variables import level_name


def read_groups(path: str | Path) -> dict[str, str]:
    """Read a `column,group` file. A blank group leaves the column on its own."""
    table = open_table(path)
    names = [table.find("column"), table.find("group")]
    if None in names:
        raise DataError(f"{str(path)!r} must have the header column,group. Add it as line 1.")
    pairs = pd.concat([table.column(str(name), "text").cells for name in names], axis=1)
    groups: dict[str, str] = {}
    for column, group in pairs.dropna().map(level_name).to_numpy():
        if groups.setdefault(column, group) != group:
            raise DataError(
                f"{str(path)!r} puts column {column!r} in both {groups[column]!r} and "
                f"{group!r}. Keep one line for it."
            )
    return groups


def group_numbers(
    names: Sequence[str], groups: Mapping[str, object], columns: Collection[str]
) -> list[int]:
    """Number the groups of the named variables. One that `groups` omits is its own group."""
    for name in groups:
        require_choice("column to group named", str(name), columns)
    labels = {str(name): group for name, group in groups.items()}
    numbers: dict[object, int] = {}
    keys = [("group", labels[name]) if name in labels else ("alone", name) for name in names]
    return [numbers.setdefault(key, len(numbers)) for key in keys]

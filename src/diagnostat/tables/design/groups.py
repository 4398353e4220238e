"""The user's grouping of variables."""

import os
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from diagnostat.errors import DataError, require_choice
from diagnostat.messages import Note
from diagnostat.tables.reading import open_table
from diagnostat.tables.typing.variables import is_numeric, level_name

Groups = Mapping[str, Any] | Iterable[Hashable] | os.PathLike[str] | None


def read_groups(path: str | Path) -> dict[str, str]:
    """Read a `column,group` file. A blank group leaves the column on its own."""
    table = open_table(path)
    names = [table.find("column"), table.find("group")]
    if None in names:
        raise DataError(
            "{path!r} must have the header column,group. Add it as line 1.", path=str(path)
        )
    pairs = pd.concat([table.column(str(name), "text").cells for name in names], axis=1)
    groups: dict[str, str] = {}
    for column, group in pairs.dropna().map(level_name).to_numpy():
        if groups.setdefault(column, group) != group:
            raise DataError(
                "{path!r} puts column {name!r} in both {first!r} and {second!r}. Keep one line "
                "for it.",
                path=str(path),
                name=column,
                first=groups[column],
                second=group,
            )
    return groups


def group_labels(
    names: Sequence[str], groups: Groups, columns: Collection[str] | None = None
) -> dict[str, Hashable]:
    """The label of each column that has one. `columns` may be named too, beyond `names`.

    `groups` is a label for each of `names`, `{column: label}`, `{label: [columns]}`, the path of
    a `column,group` file, or None.

    >>> group_labels(["alt", "ast", "age"], {"liver": ["alt", "ast"]})
    {'alt': 'liver', 'ast': 'liver'}
    """
    if groups is None:
        return {}
    if isinstance(groups, str | os.PathLike):
        groups = read_groups(os.fspath(groups))
    if isinstance(groups, pd.Series) and (
        not is_numeric(groups.index.to_series()) or set(map(str, groups.index)) == set(names)
    ):
        groups = groups.to_dict()
    if not isinstance(groups, Mapping):
        given = list(groups) if isinstance(groups, Iterable) else [groups]
        if len(given) != len(names):
            raise DataError(
                "`groups` has {count} labels for {columns} columns. Give one each.",
                count=len(given),
                columns=len(names),
            )
        if any(map(pd.api.types.is_list_like, given)):
            raise DataError(
                "`groups` must be a label per column, or map names to lists of columns."
            )
        groups = dict(zip(names, given, strict=True))
    labels: dict[str, Hashable] = {}
    known = dict.fromkeys([*names, *(() if columns is None else columns)])
    for key, entry in groups.items():
        listed = pd.api.types.is_list_like(entry)
        for column, label in [(member, key) for member in entry] if listed else [(key, entry)]:
            if str(column) not in known:
                require_choice(Note("column to group named"), str(column), known)
            if not pd.isna(label) and labels.setdefault(str(column), label) != label:
                raise DataError("Column {name!r} is in two groups. Keep it in one.", name=column)
    return labels


def group_numbers(
    names: Sequence[str], groups: Groups, columns: Collection[str] | None = None
) -> list[int]:
    """Number the groups of the named variables. One that `groups` omits is its own group."""
    labels = group_labels(names, groups, columns)
    numbers: dict[object, int] = {}
    keys = [("group", labels[name]) if name in labels else ("alone", name) for name in names]
    return [numbers.setdefault(key, len(numbers)) for key in keys]

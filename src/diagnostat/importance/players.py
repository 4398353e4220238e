"""Sort variables into the players that share the R², and lay out their columns."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, require_choice
from diagnostat.importance.games import Layout
from diagnostat.tables.typing.variables import is_numeric


def find_players(names: list[str], groups: Any, keep: Sequence[str]) -> dict[Hashable, list[str]]:
    """Each player's variables, in order of first appearance."""
    for name in keep:
        require_choice("predictor to keep named", name, names)
    labels = _group_labels(names, groups)
    players: dict[Hashable, list[str]] = {}
    for name in names:
        if name not in keep:
            players.setdefault(labels.get(name, name), []).append(name)
    for label, members in players.items():
        if len(members) > 1 and label in members and label not in labels:
            raise DataError(f"The group {label!r} has the name of a column outside it. Rename it.")
    if not players:
        raise DataError("No predictor is left to share among. Add one, or keep fewer covariates.")
    return players


def _group_labels(names: list[str], groups: Any) -> dict[str, Hashable]:
    if groups is None:
        return {}
    if isinstance(groups, pd.Series) and not is_numeric(groups.index.to_series()):
        groups = groups.to_dict()
    if not isinstance(groups, Mapping):
        if not pd.api.types.is_list_like(groups) or len(groups) != len(names):
            raise DataError(f"groups must give a label for each of the {len(names)} columns.")
        groups = dict(zip(names, pd.Series(list(groups), dtype=object), strict=True))
        if any(map(pd.api.types.is_list_like, groups.values())):
            raise DataError("groups must be a label per column, or map names to lists of columns.")
    labels: dict[str, Hashable] = {}
    known = dict.fromkeys(names)
    for key, entry in groups.items():
        listed = pd.api.types.is_list_like(entry)
        for column, label in [(member, key) for member in entry] if listed else [(key, entry)]:
            require_choice("column to group named", str(column), known)
            if not pd.isna(label) and labels.setdefault(str(column), label) != label:
                raise DataError(f"Column {column!r} is in two groups. Keep it in one.")
    return labels


def arrange(
    names: list[str], owners: np.ndarray, players: dict[Hashable, list[str]], keep: Sequence[str]
) -> tuple[tuple[Hashable, ...], list[int], Layout]:
    """The players from the widest down, their columns after the covariates', and the layout."""
    terms: dict[str, list[int]] = {name: [] for name in names}
    for column, owner in enumerate(owners):
        terms[names[owner]].append(column)
    owned = {
        label: [column for name in members for column in terms[name]] or [-1]
        for label, members in players.items()
    }
    ordered = sorted(owned, key=lambda label: -len(owned[label]))
    blocks = [[column for name in keep for column in terms[name]], *map(owned.__getitem__, ordered)]
    starts = np.cumsum([len(block) for block in blocks], dtype=np.int64)
    return tuple(ordered), [column for block in blocks for column in block], Layout(starts)

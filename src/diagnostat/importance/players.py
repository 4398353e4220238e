"""Sort variables into the players that share the R², and lay out their columns."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

import numpy as np

from diagnostat.errors import DataError, require_choice
from diagnostat.importance.games import GameLayout
from diagnostat.messages import Note
from diagnostat.tables.design.groups import group_labels

Grouping = Iterable[Hashable] | str | Path | None  # see `group_labels`


def find_players(
    names: list[str], groups: Grouping, keep: Sequence[str]
) -> dict[Hashable, list[str]]:
    """Each player's variables, in order of first appearance."""
    for name in keep:
        require_choice(Note("predictor to keep named"), name, names)
    labels = group_labels(names, groups)
    players: dict[Hashable, list[str]] = {}
    for name in names:
        if name not in keep:
            players.setdefault(labels.get(name, name), []).append(name)
    for label, members in players.items():
        if len(members) > 1 and label in members and label not in labels:
            raise DataError(
                "The group {name!r} has the name of a column outside it. Rename it.", name=label
            )
    if not players:
        raise DataError("No predictor is left to share among. Add one, or keep fewer covariates.")
    return players


def arrange(
    names: list[str], owners: np.ndarray, players: dict[Hashable, list[str]], keep: Sequence[str]
) -> tuple[tuple[Hashable, ...], list[int], GameLayout]:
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
    return tuple(ordered), [column for block in blocks for column in block], GameLayout(starts)

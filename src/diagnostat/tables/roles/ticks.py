"""A tick box: a column that says yes or nothing."""

import pandas as pd

from diagnostat.tables.roles.names import words
from diagnostat.tables.typing.cells import label_key, level_name

_UNTICKED = {
    **dict.fromkeys(("yes", "x", "×", "√", "✓", "✔", "☑", "*", "present", "on"), "no"),
    **{"1": "0", "true": "false", "y": "N", "checked": "Unchecked", "+": "-"},
    **{
        "positive": "negative",
        "pos": "neg",
        "是": "否",
        "有": "无",
        "阳性": "阴性",
        "陽性": "陰性",
    },
}


def is_tick(label: str) -> bool:
    return label_key(label) in _UNTICKED


def unticked(name: str, cells: pd.Series) -> str | None:
    """What a blank means in a column with one value, if that value is a tick."""
    ticks = int(cells.count())
    if ticks < 3 or len(cells) - ticks < max(3, len(cells) / 20):
        return None
    tick = level_name(cells.dropna().iloc[0])
    if (
        not tick.isdigit() and words(tick) and words(tick) in words(name)
    ):  # "diabetes", in its own column
        return _UNTICKED.get(label_key(tick), "no" if tick.isascii() else "无")
    return _UNTICKED.get(label_key(tick))

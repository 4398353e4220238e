"""Several imputed copies of one table, stacked as mice, SPSS, Stata and SAS write them."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, Question
from diagnostat.messages import Note
from diagnostat.tables.checks.beside import Beside, varies_within
from diagnostat.tables.checks.sample import accept
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import words
from diagnostat.tables.typing.variables import is_numeric

_NAMED = re.compile(r"^(?:imp|m|mi m|mj|mult|draw)$|imput|插补|插補|填补")
_FEWEST, _MOST_COPIES = 20, 201
_MOST_RECORDS = 1_500  # looked at
_NEAR = 12  # columns from either end of the table


def stacked_question(table: Table, rows: np.ndarray, outcome: Collection[str]) -> Question | None:
    """Blocks of equal size whose rows match, but for some cells of some columns.

    Unless a name says so, two blocks are eyes or endpoints, as are those whose `outcome` differs.
    """
    names = [*table.names[:_NEAR], *table.names[-_NEAR:]]
    names += [name for name in table.names[_NEAR:200] if _NAMED.search(words(name))]
    for name in dict.fromkeys(names):
        if table.names.count(name) > 1 or (blocks := _blocks(table.raw(name), rows)) is None:
            continue
        is_named = _NAMED.search(words(name)) is not None
        if blocks.max() < 2 and not is_named:
            continue
        for key, records in _ways_to_match(table, rows, name, blocks):
            kept = records < _MOST_RECORDS
            beside = Beside(table, rows[kept], (name, key))
            if _are_imputed(beside, records[kept], is_named, outcome):
                return _question(name, key, blocks)
    return None


def _blocks(cells: pd.Series, rows: np.ndarray) -> np.ndarray | None:
    if len(pd.unique(cells.array[rows[: _MOST_COPIES + 1]])) > _MOST_COPIES:
        return None
    values = np.asarray(cells.array)[rows]
    if (values.dtype.kind in "iuf" or cells.dtype == "str") and not pd.isna(values[0]):
        same = np.count_nonzero(values == values[0])
        if same < _FEWEST or len(rows) % same:
            return None
    codes = pd.factorize(cells, use_na_sentinel=False)[0][rows]
    sizes = np.bincount(codes)
    sizes = sizes[sizes > 0]
    even = 2 <= len(sizes) <= _MOST_COPIES and sizes.min() == sizes.max() >= _FEWEST
    return pd.factorize(codes)[0] if even else None


def _ways_to_match(
    table: Table, rows: np.ndarray, name: str, blocks: np.ndarray
) -> list[tuple[str, np.ndarray]]:
    """By a column that has each value once in every block, or else by the order of the rows."""
    count = blocks.max() + 1
    for key in dict.fromkeys([*table.names[:_NEAR], *table.names[-_NEAR:]]):
        if key == name or table.names.count(key) > 1:
            continue
        cells = table.raw(key).iloc[rows]
        records = pd.factorize(cells, use_na_sentinel=False)[0]
        is_whole = not (is_numeric(cells) and np.any(cells % 1))
        is_even = is_whole and (records.max() + 1) * count == len(rows)
        if is_even and len(np.unique(records * count + blocks)) == len(rows):
            return [(key, records)]
    return [("", pd.Series(blocks).groupby(blocks).cumcount().to_numpy())]


def _are_imputed(
    beside: Beside, records: np.ndarray, is_named: bool, outcome: Collection[str]
) -> bool:
    """A measurement that is taken again changes for everyone. An imputed one, only if blank."""
    partly = fixed = moving = 0
    for name, column in beside.columns.items():
        share = varies_within(column.cells, records).mean()
        if name in outcome and share > 0 and not is_named:
            return False
        common = column.cells.value_counts(normalize=True, dropna=False).iloc[0]
        rich = common < 0.25
        fixed += (share == 0 and common < 0.9) + (share < 0.8 and rich)
        partly += 0 < share < 0.8 and (rich or is_named)
        moving += share >= 0.8 and not column.cells.is_unique
        moving += share >= 0.8 and is_numeric(column.cells) and bool(np.any(column.cells % 1))
    return bool(partly and fixed >= 2 and (is_named or not moving))


def _question(name: str, key: str, blocks: np.ndarray) -> Question:
    message = Note(
        "{name!r} divides the table into {count} copies of the same {size} patients, which differ "
        "only in some cells. Are they multiple imputations? Analysing them as one table makes "
        "the intervals far too narrow.",
        name=name,
        count=int(blocks.max()) + 1,
        size=int(np.sum(blocks == 0)),
    )
    label = Note("Yes: count each patient once, and allow for the imputed values being uncertain")
    choices = (
        Choice(label, {"imputed": f"{name} by {key}" if key else name}),
        accept(name, Note("No: they are repeated observations")),
    )
    return Question("stacked_imputations", (name, *[key] * bool(key)), message, choices)

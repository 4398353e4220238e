"""A column's distinct cells, and what typing makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat.messages import Note
from diagnostat.tables.typing.cells import (
    MISSING_MARKS,
    is_export_mark,
    label_key,
    level_name,
    narrow,
    tidy,
)


@dataclass(frozen=True)
class Column:
    """Typed cells. Their index numbers rows as the user sees them."""

    cells: pd.Series
    notes: tuple[str, ...] = ()  # may quote labels, so they are shown only for columns in use
    unit: str = ""  # what followed every number, such as "%"
    is_date: bool = False
    blanks: tuple[str, ...] = ()  # marks such as "-" that were read as missing among numbers


class Distinct:
    """A column's distinct cells, less the missing ones, so that each is looked at once."""

    def __init__(self, name: str, cells: pd.Series, removed: set[str], added: set[str]) -> None:
        """The usual marks for a blank apply, less those `removed` and with those `added`."""
        try:
            codes, values = pd.factorize(cells)
        except TypeError:  # lists, as Parquet and frames can hold
            codes, values = pd.factorize(cells.map(str, na_action="ignore"))
        found = values.tolist()
        texts = [tidy(level_name(value)) for value in found]
        marks, keys = set(MISSING_MARKS) - removed, set(map(label_key, added))
        kept = [
            n
            for n, text in enumerate(texts)
            if narrow(text) not in marks
            and not (keys and label_key(text) in keys)
            and not (is_export_mark(found[n]) and text not in removed)
        ]
        renumbered = np.full(len(texts) + 1, -1)
        renumbered[kept] = range(len(kept))
        self.name, self.cells, self.codes = name, cells, renumbered[codes]
        self._all_kept = len(kept) == len(found)
        self.values = [found[n] for n in kept]
        self.texts = [texts[n] for n in kept]
        self.plain = list(map(narrow, self.texts))
        self.counts = np.bincount(self.codes + 1, minlength=len(kept) + 1)[1:]

    def share(self, chosen: Sequence[bool] | np.ndarray) -> float:
        return self.counts[np.asarray(chosen, dtype=bool)].sum() / max(self.counts.sum(), 1)

    def expand(self, values: Sequence[object] | np.ndarray, dtype: object) -> pd.Series:
        if dtype == "str" == self.cells.dtype and self._all_kept and values == self.values:
            return self.cells
        taken = pd.Series(values, dtype=dtype).array.take(self.codes, allow_fill=True)
        return pd.Series(taken, index=self.cells.index)

    def quote(self, position: int) -> str:
        row = self.cells.index[np.argmax(self.codes == position)]
        return Note("{cell!r} in row {row}", cell=self.texts[position][:40], row=row)

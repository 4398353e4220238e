"""What every reader gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from diagnostat.tables.typing.cells import level_name


@dataclass(frozen=True)
class Sheet:
    """A table's cells, not yet typed. The index numbers rows as the user sees them."""

    cells: pd.DataFrame
    notes: tuple[str, ...] = ()
    decimals: frozenset[str] = frozenset()  # the decimal marks that the first rows prove
    separator: str | None = None
    labels: Mapping[str, Mapping[object, str]] = field(default_factory=dict)  # column, code
    positions: tuple[int, ...] = ()  # each column's place in the file, from 1, if any was dropped
    written: pd.DataFrame | None = None  # a file's cells as text, if they were asked for
    measures: Mapping[str, str] = field(default_factory=dict)  # SPSS: nominal, ordinal or scale
    uncomputed: Mapping[str, int] = field(default_factory=dict)  # column -> a bare formula's row


def as_text(cells: pd.DataFrame) -> pd.DataFrame:
    """Cells as their program shows them: it stores 7 as 7.0."""
    return cells.astype(object).map(level_name, na_action="ignore").astype(object).fillna("")

"""The outcome column as numbers, with the event named by the user."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing
from diagnostat.tables.checks.suspects import is_diagnosis_with_codes, missing_code_notes
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.cells import label_key, level_name, matching
from diagnostat.tables.typing.variables import is_numeric, level_codes, numbers


@dataclass(frozen=True)
class Outcome:
    """What is predicted. Its values `y` are, by `family`:

    binomial: (n,), 1 for the event and 0 otherwise. gaussian: (n,), the number.
    multinomial and ordinal: (n,), the position in `classes`.
    cox: (n, 2), the time and then 1 for the event or 0 for censoring.
    """

    name: str
    event: str | None = None  # the label coded 1
    non_event: str | None = None
    classes: tuple[str, ...] = ()  # three or more diagnoses, or grades from the lowest
    ordered: bool = False  # whether the classes are grades
    time: str | None = None  # the column of follow-up times
    horizons: tuple[float, ...] = ()  # the times that risks are for; the first is the headline

    @property
    def family(self) -> str:
        if self.time is not None:
            return "cox"
        if self.classes:
            return "ordinal" if self.ordered else "multinomial"
        return "gaussian" if self.event is None else "binomial"

    @property
    def is_binary(self) -> bool:
        return self.family == "binomial"


def read_outcome(
    table: Table, name: str, event: object = None, allow_continuous: bool = False
) -> tuple[Outcome, np.ndarray, tuple[str, ...]]:
    """`encode_outcome` for a table's column, with the notes on how it was read."""
    column = table.column(name, "categorical")
    if allow_continuous and event is None and column.cells.nunique() > 3:
        column = table.column(name)
    # Where codes have value labels, a code names its label.
    labels = {level_name(code): text for code, text in table.sheet.labels.get(name, {}).items()}
    if labels and event is None and set(table.column(name, levels=labels).cells.dropna()) == {0, 1}:
        event = 1
    if event is not None and matching(level_name(event), labels.values()) is None:
        event = labels.get(level_name(event), event)
    cells = column.cells
    outcome, y = encode_outcome(name, cells, event, allow_continuous, cells.index)
    return outcome, y, (*column.notes, *missing_code_notes(name, y))


def encode_outcome(
    name: str,
    column: pd.Series,
    event: object = None,
    allow_continuous: bool = False,
    rows: Sequence[int] | None = None,
) -> tuple[Outcome, np.ndarray]:
    """The outcome, and its values: 1 for the event, 0 otherwise, NaN if missing.

    Only 0/1 and true/false go without `event`: guessing it from the labels' order would
    invert every odds ratio in silence. `rows` numbers the cells for a message.
    """
    if allow_continuous and event is None and _is_continuous(column):
        return Outcome(name), numbers(column, name)
    codes, labels = level_codes(column)
    if len(labels) < 2:
        found = f"every row is {labels[0]!r}" if labels else "it is empty"
        raise DataError(
            f"Outcome {name!r} does not vary: {found}. Add rows of the other class or choose "
            "another column."
        )
    if len(labels) > 2:
        rarest = int(np.bincount(codes[codes >= 0]).argmin())
        first = int(np.argmax(codes == rarest))
        raise DataError(
            f"Outcome {name!r} has {len(labels)} values ({listing(labels, 5)}); a diagnosis "
            f"needs two. The rarest, {labels[rarest]!r}, is first in row "
            f"{first + 1 if rows is None else rows[first]}. Recode it, leave such rows out with "
            f"--missing {f'{name}={labels[rarest]}'!r}, or choose another column."
        )
    position = _event_position(name, labels, event)
    outcome = Outcome(name, labels[position], labels[1 - position])
    return outcome, np.where(codes < 0, np.nan, codes == position)


def _is_continuous(column: pd.Series) -> bool:
    """Three whole numbers over many rows, such as 0, 1 and 9, are a diagnosis and a third label."""
    if not is_numeric(column):
        return False
    values = pd.unique(column.dropna().to_numpy(dtype=float))
    codes = len(values) == 3 and len(column) >= 10 and not any(value % 1 for value in values)
    return len(values) > 2 and not codes and not is_diagnosis_with_codes(values)


def _event_position(name: str, labels: list[str], event: object) -> int:
    folded = list(map(label_key, labels))
    if event is None:
        for absent, present in (("0", "1"), ("false", "true")):
            if set(folded) == {absent, present}:
                return folded.index(present)
        raise DataError(
            f"Outcome {name!r} has the labels {listing(sorted(labels))}. Say which one is the "
            "event with --event (event= in Python)."
        )
    if folded[0] == folded[1]:
        raise DataError(f"Outcome {name!r} spells one label two ways: {listing(labels)}. Fix it.")
    wanted = label_key(level_name(event))
    if wanted not in folded:
        raise DataError(
            f"Outcome {name!r} has no label {level_name(event)!r}. Give --event one of "
            f"{listing(sorted(labels))}."
        )
    return folded.index(wanted)

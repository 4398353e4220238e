"""The outcome column as numbers, with the event named by the user."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, DataError, Question, ask, listing
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.tables.patient_records import baseline_rows, whole_follow_up
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import holds_dates
from diagnostat.tables.typing.cells import label_key, level_name
from diagnostat.tables.typing.variables import Variable, encode_column, level_codes, numbers
from diagnostat.validation.endings import coded_endings


def outcome_values(table: Table, outcome: Outcome) -> np.ndarray:
    """`y` for every row of a table, such as one of new patients; NaN where it is missing."""
    (name,) = table.require([outcome.name])
    if outcome.facts.is_amount:
        return numbers(table.column(name, "numeric").cells, name)
    labels = outcome.labels
    cells = table.column(name, "categorical", labels).cells
    y = encode_column(cells, Variable(name, labels), cells.index)
    if outcome.time is None:
        return y
    (time,), answers = table.require([outcome.time]), getattr(table, "answers", {})
    times = follow_up_times(table, time, time in answers.get("accept", ()))
    ask(negative_times(outcome.time, times, cells.index))
    y = coded_endings(times, y, outcome.facts.has_competing)
    if entry := answers.get("one_row_per"):
        return whole_follow_up(y, baseline_rows(table, entry))
    return y


def negative_times(name: str, times: np.ndarray, row_numbers: Sequence[int]) -> list[Question]:
    if not (negative := times < 0).any():
        return []
    message = Note(
        "The follow-up time {name!r} is negative in {count} row{count:plural}, first in row {row}. "
        "Correct it in the file, or leave such rows out.",
        name=name,
        count=int(negative.sum()),
        row=int(row_numbers[int(negative.argmax())]),
    )
    choice = Choice(Note("Leave these patients out"), {"valid": [f"{name}=0.."]})
    return [Question("negative_time", (name,), message, (choice,))]


def is_dated(table: Table, name: str, accepted: bool = False) -> bool:
    """Numbers that look like dates are lengths of time once they are `accepted`."""
    try:
        column = table.column(name)
    except DataError:
        return False
    return column.is_date or (not accepted and holds_dates(name, column.cells))


def follow_up_times(table: Table, name: str, accepted: bool = False) -> np.ndarray:
    if is_dated(table, name, accepted):
        raise DataError(
            "`time` must be a length of follow-up, but {name!r} holds dates. Work it out with "
            "`derive`, as in 'days=days(first_date, last_date)'.",
            name=name,
        )
    return numbers(table.column(name, "numeric").cells, name)


def encode_outcome(
    name: str, column: pd.Series, event: object = None
) -> tuple[Outcome, np.ndarray]:
    """A two-class outcome, and its values: 1 for the event, 0 otherwise, NaN if missing."""
    codes, labels = level_codes(column)
    require_two_labels(name, labels)
    if len(labels) > 2:
        raise DataError(
            "Outcome {name!r} has {count} values ({labels}), but two are needed here. Recode it.",
            name=name,
            count=len(labels),
            labels=listing(labels, 5),
        )
    position = event_position(name, labels, event)
    if position is None:
        raise DataError(
            "Outcome {name!r} has the labels {labels}. Say which one is the event with `event`.",
            name=name,
            labels=listing(sorted(labels)),
        )
    outcome = Outcome(name, labels[position], labels[1 - position])
    return outcome, np.where(codes < 0, np.nan, codes == position)


def require_two_labels(name: str, labels: Sequence[str]) -> None:
    if not labels:
        raise DataError("Outcome {name!r} is empty. Choose another column.", name=name)
    if len(labels) == 1:
        raise DataError(
            "Outcome {name!r} does not vary: every row is {label!r}. Add rows of the other class "
            "or choose another column.",
            name=name,
            label=labels[0],
        )


def event_position(name: str, labels: Sequence[str], event: object) -> int | None:
    """Which label is the event. Only 0/1 and true/false go without `event`.

    Guessing it from the labels' order would invert every odds ratio in silence.
    """
    folded = list(map(label_key, labels))
    if event is None:
        for absent, present in (("0", "1"), ("false", "true")):
            if set(folded) == {absent, present}:
                return folded.index(present)
        return None
    if len(set(folded)) == 1 < len(folded):
        raise DataError(
            "Outcome {name!r} spells one label two ways: {labels}. Fix it.",
            name=name,
            labels=listing(labels),
        )
    wanted = label_key(level_name(event))
    if wanted not in folded:
        raise DataError(
            "Outcome {name!r} has no label {label!r}. Give `event` one of {labels}.",
            name=name,
            label=level_name(event),
            labels=listing(sorted(labels)),
        )
    return folded.index(wanted)

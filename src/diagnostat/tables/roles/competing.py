"""Sort a status into censoring, the event and the events that compete with it, or ask."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, DataError, Question, listing
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.tables.checks.outcomes import MOST_CLASSES, which_event
from diagnostat.tables.checks.status import is_stray
from diagnostat.tables.outcome import event_position
from diagnostat.tables.typing.cells import label_key, level_name, matching
from diagnostat.tables.typing.variables import level_codes, natural_order


class Statuses(NamedTuple):
    """While there are questions, the rest is a guess."""

    outcome: Outcome  # as yet with no time
    codes: np.ndarray  # 0 for censoring, 1 for the event, 2 for a competing one; NaN if blank
    questions: tuple[Question, ...]


def sort_statuses(
    name: str,
    cells: pd.Series,
    rows: np.ndarray,
    event: object,
    competing: object,
    named: Mapping[str, str],
) -> Statuses:
    """`competing` is a label or several. `named` gives the labels of codes that have them."""
    rivals = _rival_labels(name, level_codes(cells)[1], competing, named)
    codes, labels = level_codes(cells.iloc[rows])
    counts = dict(zip(labels, np.bincount(codes + 1)[1:].tolist(), strict=True))
    sizes = {each: counts[each] for each in sorted(labels, key=natural_order) if each not in rivals}
    if not sizes or (event is not None and matching(level_name(event), rivals) is not None):
        raise DataError(
            "The event cannot compete with itself. Give `event` and `competing` different labels "
            "of {name!r}.",
            name=name,
        )
    if len(sizes) > MOST_CLASSES:
        raise DataError(
            "The status {name!r} has {count} values. Recode it as censoring, the event and "
            "competing events.",
            name=name,
            count=len(labels),
        )
    others, questions = list(sizes), []
    position = 0 if event is None and others == ["1"] else event_position(name, others, event)
    if position is None:
        position = len(others) - 1
        questions.append(which_event(name, sizes))
    chosen = others.pop(position)
    others.sort(key=sizes.__getitem__, reverse=True)  # any merging is into the commonest
    if len(others) > 1 and not questions:
        questions.append(_which_censoring(name, {each: sizes[each] for each in others}, rivals))
    unused = next(each for each in ("0", "censored", "-") if each not in (chosen, *rivals))
    outcome = Outcome(name, chosen, next(iter(others), unused), competing=rivals)
    meanings = [2 if each in rivals else each == chosen for each in labels]
    return Statuses(outcome, np.array([*meanings, np.nan])[codes], tuple(questions))


def _rival_labels(
    name: str, labels: Sequence[str], competing: object, named: Mapping[str, str]
) -> tuple[str, ...]:
    """As the table spells them. Commas divide labels, unless they are part of one."""

    def found(text: str) -> str | None:
        return matching(text, labels) or matching(named.get(label_key(text), text), labels)

    given = map(level_name, competing if isinstance(competing, list | tuple) else [competing])
    wanted = [
        part.strip() for each in given for part in ([each] if found(each) else each.split(","))
    ]
    if absent := [each for each in wanted if found(each) is None]:
        raise DataError(
            "Outcome {name!r} has no label {label!r}. Give `competing` one of {labels}.",
            name=name,
            label=absent[0],
            labels=listing(sorted(labels, key=natural_order), MOST_CLASSES),
        )
    return tuple(dict.fromkeys(str(found(each)) for each in wanted))


def _which_censoring(name: str, sizes: Mapping[str, int], rivals: Sequence[str]) -> Question:
    """Labels are merged, and not just accepted, so that a new table's strays are noticed too."""
    others = list(sizes)
    merged = {"recode": [f"{name}={label}:{others[0]}" for label in others[1:]]}
    choices = [Choice(Note("All of them mean that follow-up ended with no event"), merged)]
    for label in () if any(is_stray(each, sizes) for each in others) else others:
        rest = [each for each in others if each != label]
        words = Note(
            "Only {label!r} means that; {rest} compete too", label=label, rest=listing(rest)
        )
        choices.append(Choice(words, {"competing": [*rivals, *rest]}))
    for label in others[1:] if sizes[others[0]] > 5 * sizes[others[1]] else others:
        words = Note("{label!r} means that the status is not known", label=label)
        choices.append(Choice(words, {"missing": [f"{name}={label}"]}))
    message = Note(
        "Besides the event and the competing event, the status {name!r} has the values {labels}. "
        "What do they mean?",
        name=name,
        labels=listing(others, MOST_CLASSES),
    )
    return Question("competing_events", (name,), message, tuple(choices))

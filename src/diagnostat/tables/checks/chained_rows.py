"""Start/stop rows that are about to be analysed without their place in time."""

from itertools import permutations

import numpy as np

from diagnostat.errors import Choice, Question
from diagnostat.families.known import COX
from diagnostat.messages import Note
from diagnostat.tables.checks.analyses import Capabilities
from diagnostat.tables.checks.beside import varies_within
from diagnostat.tables.checks.outcomes import usual_horizon
from diagnostat.tables.checks.patient_rows import Histories
from diagnostat.tables.checks.sample import accept

_MOST_COLUMNS, _FEWEST_JOINS = 20, 10


def chained_question(found: Histories, analysis: Capabilities) -> Question | None:
    """With no follow-up time, or with each row's length as the time."""
    if COX.name not in analysis.families or not (pair := _start_and_stop(found)):
        return None
    start, stop = pair
    numbers, time = found.beside.numbers, found.outcome.time
    if time and np.isclose(found.times, numbers[stop] - numbers[start]).mean() < 0.9:
        return None
    message = Note(
        "Each {key!r} has rows that run from {start!r} to {stop!r}, one after another. Are they "
        "parts of one follow-up? Without those two columns, early rows are compared with late "
        "ones, which distorts the effect of anything that changes.",
        key=found.key,
        start=start,
        stop=stop,
    )
    timed: dict[str, object] = {"time": stop} | ({"exclude": [time]} if time else {})
    whole = timed | found.first_rows(start)
    if analysis.needs_horizon and not found.outcome.horizons:
        last = np.flatnonzero(numbers[stop] == _latest(found, numbers[stop])[found.patients])
        whole["horizon"] = usual_horizon(numbers[stop][last], found.had_event[found.patients[last]])
    choices = [Choice(Note("Use each patient's first values and whole follow-up"), whole)]
    if analysis.takes_design and not found.outcome.competing:
        label = Note("Each row is at risk from its start, with the values that held then")
        choices.insert(0, Choice(label, timed | {"entry": start}))
    choices.append(accept(found.key, Note("No: the clock starts again in each row")))
    return Question("start_stop", (found.key, start, stop), message, tuple(choices))


def _latest(found: Histories, stops: np.ndarray) -> np.ndarray:
    return np.fmax.reduceat(stops, np.flatnonzero(np.append(True, ~found.follows)))


def _start_and_stop(found: Histories) -> tuple[str, str] | None:
    if found.follows.sum() < _FEWEST_JOINS:
        return None
    numbers = found.beside.numbers
    names = [name for name in numbers if varies_within(numbers[name], found.patients).mean() > 0.9]
    for start, stop in permutations(names[:_MOST_COLUMNS], 2):
        starts, stops = numbers[start], numbers[stop]
        if np.mean(starts < stops) > 0.9:
            order = np.lexsort((starts, found.patients))
            if np.isclose(starts[order][1:], stops[order][:-1])[found.follows].mean() > 0.8:
                return start, stop
    return None

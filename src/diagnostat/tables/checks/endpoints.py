"""Another endpoint's time and status, which are outcomes and no predictors."""

from collections.abc import Collection, Mapping

import numpy as np

from diagnostat.errors import Choice, Question, listing
from diagnostat.messages import Note
from diagnostat.tables.checks.beside import Beside, tidied
from diagnostat.tables.checks.sample import CheckedRows, correlation, ranks
from diagnostat.tables.roles.time_names import (
    is_calendar_name,
    is_death_name,
    is_duration_name,
    is_event_name,
    is_follow_up_name,
    is_status_name,
    stem,
)
from diagnostat.validation.endings import censored

_FEWEST = 10
_MOST_STATUSES, _MOST_PAIRED = 4, 40


def other_endpoints(sample: CheckedRows, beside: Beside, lengths: Collection[str]) -> list[str]:
    """The columns of other endpoints, whether or not they are predictors.

    `lengths` hold the time since entry. They are the outcome again, with no status of their own.
    """
    assert sample.outcome is not None
    y = tidied(sample.y[sample.rows])
    times = {
        name: values
        for name, values in beside.numbers.items()
        if sample.outcome.time and name not in lengths and _is_second_time(name, values, y)
    }
    ends = _ends_of_spans(beside.numbers, y[:, 0]) if sample.outcome.time else []
    stems = set(map(stem, times)) - {""}
    found = {*times, *ends}
    for name, codes, _ in beside.labelled(_MOST_STATUSES) if times else ():
        is_named = stem(name) in stems or is_death_name(name)
        if is_named or any(_ends(codes, values, y) for values in times.values()):
            found.add(name)
    if sample.outcome.time or is_status_name(sample.outcome.name):
        statuses = {name for name, _, _ in beside.labelled(100, is_status_name)}
        stems = set(map(stem, statuses)) - {"", stem(sample.outcome.name)}
        found |= statuses | {name for name in beside.numbers if stem(name) in stems}
    for name, codes, _ in beside.labelled(2, is_event_name) if sample.outcome.time else ():
        if abs(correlation(codes * 1.0, sample.response[:, 0])) * np.sqrt(len(codes)) > 3:
            found.add(name)
    return [name for name in beside.columns if name in found]


def endpoint_question(names: list[str]) -> Question:
    message = Note(
        "{names} seem to record another endpoint, or how follow-up ended. That is not known at "
        "the start, so as a predictor it flatters a model and distorts the other effects.",
        names=listing(names, 20),
    )
    choices = (
        Choice(Note("Leave them out of the predictors"), {"exclude": names}),
        Choice(Note("They are known beforehand, so keep them"), {"accept": names}),
    )
    return Question("second_endpoint", tuple(names), message, choices)


def _is_second_time(name: str, values: np.ndarray, y: np.ndarray) -> bool:
    """Whoever has neither event has the same time for both, in whatever unit."""
    known = (values > 0) & (y[:, 0] > 0)
    values, times, free = values[known], y[known, 0], censored(y[known])
    if len(values) < 2 * _FEWEST or len(np.unique(values)) < 8:
        return False
    if is_follow_up_name(name) and correlation(ranks(values), ranks(times)) > 0.5:
        return True
    if free.sum() >= 2 * _FEWEST and correlation(values[free], times[free]) > 0.95:
        return not is_calendar_name(name)
    if known.mean() < 0.9 and np.mean(values > times) < 0.01:  # as the day of a relapse is
        passed = np.searchsorted(np.sort(all_times := y[y[:, 0] > 0, 0]), values) / len(all_times)
        least = 0.05 if is_follow_up_name(name) or is_duration_name(name) else 0.15
        return bool(passed.mean() > least and passed.sum() > 15)
    same = np.mean(np.isclose(values, times))
    by_chance = np.mean(np.isclose(values, np.roll(times, len(times) // 2)))
    one_sided = min(np.mean(values > times), np.mean(values < times)) < 0.03
    return bool(one_sided and same > 0.12 + 3 * by_chance)


def _ends_of_spans(numbers: Mapping[str, np.ndarray], times: np.ndarray) -> list[str]:
    """Columns that are another one plus the time, such as the age at the end of follow-up."""
    names, head = list(numbers)[:_MOST_PAIRED], slice(0, 100)
    if len(np.unique(times[head])) < _FEWEST or not names:
        return []
    cells = np.array([numbers[name][head] for name in names])
    fits = np.isclose(cells[:, None] - cells, times[head]).mean(axis=2) > 0.8
    return [name for name, starts in zip(names, fits, strict=True) if starts.any()]


def _ends(codes: np.ndarray, values: np.ndarray, y: np.ndarray) -> bool:
    """Whether a column is the status that goes with a second time."""
    times, ended, known = y[:, 0], ~censored(y), (codes >= 0) & (values >= 0)
    quiet = known & ~ended & np.isclose(values, times)
    if quiet.sum() < _FEWEST:
        return False
    marked = codes != np.bincount(codes[quiet]).argmax()
    if marked[quiet].mean() > 0.1:
        return False
    # An earlier endpoint has happened wherever its time is shorter; a later one only after ours.
    earlier, later = known & (values < times), known & (values > times)
    if earlier.sum() >= _FEWEST:
        return bool(marked[earlier].mean() > 0.9)
    chance = (1 - marked[known].mean()) ** quiet.sum()
    return bool(later.sum() >= _FEWEST and not marked[quiet].any() and chance < 1e-5)

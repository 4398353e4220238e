"""Another endpoint's time and status, which are outcomes and no predictors."""

import numpy as np

from diagnostat.errors import Choice, Question, listing
from diagnostat.messages import Note
from diagnostat.tables.checks.beside import Beside
from diagnostat.tables.checks.sample import CheckedRows, correlation, ranks
from diagnostat.tables.roles.time_names import is_follow_up_name, is_status_name, stem

_FEWEST = 10
_MOST_STATUSES = 4


def other_endpoints(sample: CheckedRows, beside: Beside) -> list[str]:
    """The columns of other endpoints, whether or not they are predictors."""
    assert sample.outcome is not None
    y = sample.y[sample.rows]
    times = {
        name: values
        for name, values in beside.numbers.items()
        if sample.outcome.time and _is_second_time(name, values, y[:, 0])
    }
    stems = set(map(stem, times)) - {""}
    found = set(times)
    for name, codes, _ in beside.labelled(_MOST_STATUSES):
        if stem(name) in stems or any(_ends(codes, values, y) for values in times.values()):
            found.add(name)
    if sample.outcome.time or is_status_name(sample.outcome.name):
        found |= {name for name, _, _ in beside.labelled(100) if is_status_name(name)}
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


def _is_second_time(name: str, values: np.ndarray, times: np.ndarray) -> bool:
    """Whoever has neither event has the same time for both, in whatever unit."""
    known = (values > 0) & (times > 0)
    values, times = values[known], times[known]
    if len(values) < 2 * _FEWEST or len(np.unique(values)) < 8:
        return False
    if is_follow_up_name(name) and correlation(ranks(values), ranks(times)) > 0.5:
        return True
    same = np.mean(np.isclose(values, times))
    by_chance = np.mean(np.isclose(values, np.roll(times, len(times) // 2)))
    one_sided = min(np.mean(values > times), np.mean(values < times)) < 0.03
    return bool(one_sided and same > 0.12 + 3 * by_chance)


def _ends(codes: np.ndarray, values: np.ndarray, y: np.ndarray) -> bool:
    """Whether a column is the status that goes with a second time."""
    times, ended, known = y[:, 0], y[:, 1:].any(axis=1), (codes >= 0) & (values >= 0)
    quiet = known & ~ended & np.isclose(values, times)
    if quiet.sum() < _FEWEST:
        return False
    marked = codes != np.bincount(codes[quiet]).argmax()
    if marked[quiet].mean() > 0.1:
        return False
    # An earlier endpoint has happened wherever its time is shorter; a later one only after ours.
    earlier, later = known & (values < times - 1e-9), known & (values > times + 1e-9)
    if earlier.sum() >= _FEWEST:
        return bool(marked[earlier].mean() > 0.9)
    chance = (1 - marked[known].mean()) ** quiet.sum()
    return bool(later.sum() >= _FEWEST and not marked[quiet].any() and chance < 1e-5)

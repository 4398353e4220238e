"""A yes-or-no outcome, where some groups were watched for much longer than others."""

from collections.abc import Iterator

import numpy as np

from diagnostat.errors import Choice, Question
from diagnostat.messages import Note
from diagnostat.tables.checks.beside import Beside
from diagnostat.tables.checks.follow_up import as_survival
from diagnostat.tables.checks.formulas import as_new_time, span
from diagnostat.tables.checks.leaks import area_between
from diagnostat.tables.checks.sample import CheckedRows, ranks
from diagnostat.tables.roles.names import reason_to_set_aside
from diagnostat.tables.roles.time_names import (
    is_calendar_name,
    is_duration_name,
    is_follow_up_name,
    is_last_seen_name,
)

_FEWEST = 10
_MOST_PREDICTORS = 100


def unequal_question(sample: CheckedRows, beside: Beside, family_given: bool) -> Question | None:
    """Among those without the event, a predictor tells how long a patient was followed."""
    events = sample.y[sample.rows] == 1
    for name, times, options in _lengths(beside):
        free = ~events & (times >= 0)
        if name in sample.accepted or free.sum() < 3 * _FEWEST:
            continue
        if times[free].std() < 0.2 * times[free].mean() or np.sum(events & (times >= 0)) < 5:
            continue
        places = ranks(times[free])
        for predictor, upper in _splits(sample, name, free):
            if _differ(places, upper[free]) and _is_cut_short(name, times, events, upper):
                medians = sorted(np.median(times[free & side]) for side in (upper, ~upper))
                if medians[1] > 1.3 * medians[0]:
                    survival = [
                        Choice(each.label, {**each.options, **options})
                        for each in as_survival(sample, name, times, family_given)
                    ]
                    return _question(name, predictor, medians, survival)
    return None


def _lengths(beside: Beside) -> Iterator[tuple[str, np.ndarray, dict[str, object]]]:
    """What may be follow-up: a column, its times, and any options that work them out."""
    numbers = {name: each for name, each in beside.numbers.items() if _may_be_time(name, each)}
    # Of several endpoints' times, the longest is the whole follow-up.
    for name in sorted(numbers, key=lambda name: -np.nanmean(numbers[name])):
        is_named = is_follow_up_name(name) or is_duration_name(name)
        is_shaped = is_named or _has_no_tail(numbers[name])
        if is_shaped and reason_to_set_aside(name, beside.columns[name].cells) is None:
            yield name, numbers[name], {}
    for end in filter(is_last_seen_name, beside.dates):
        months = {n: (beside.dates[end] - days) / 30.4375 for n, days in beside.dates.items()}
        if starts := [name for name in months if np.mean(months[name] > 0) > 0.9]:
            start = min(starts, key=lambda name: np.nanmedian(months[name]))
            yield end, months[start], as_new_time(beside.table, span(start, [end], "months"), [end])


def _may_be_time(name: str, times: np.ndarray) -> bool:
    low = np.nanmin(times)
    if is_calendar_name(name) or low < 0 or low >= np.nanmean(times) / 4:
        return False
    return len(np.unique(times[:500])) >= 8


def _splits(sample: CheckedRows, name: str, free: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each predictor that the `free` rows' times depend on, and the rows on one side of it."""
    for variable, cells in zip(sample.variables[:_MOST_PREDICTORS], sample.cells, strict=False):
        if variable.name == name:
            continue
        if variable.levels:
            sides = [cells == code for code in range(1, min(len(variable.levels), 6))]
        else:
            middle = np.nanmedian(cells)
            sides = [cells > middle if np.any(cells > middle) else cells == middle]
        for side in sides:
            if min(np.sum(free & side), np.sum(free & ~side)) >= _FEWEST:
                yield variable.name, side


def _has_no_tail(times: np.ndarray) -> bool:
    """A study ends at once, where a measurement's high values thin out."""
    middle, high, top = np.quantile(times[times >= 0], [0.5, 0.95, 1])
    return bool(top - high < 0.5 * (high - middle))


def _differ(places: np.ndarray, upper: np.ndarray) -> bool:
    shift = abs(places[upper].mean() - places[~upper].mean())
    return bool(shift > 0.2 and shift * np.sqrt(12 * len(upper) * upper.var()) > 4)


def _is_cut_short(name: str, times: np.ndarray, events: np.ndarray, upper: np.ndarray) -> bool:
    """Whether, within each side, events end the time early."""
    known = times >= 0
    free = known & ~events
    if is_last_seen_name(name):
        return True
    sides = [(times[known & events & side], times[free & side]) for side in (upper, ~upper)]
    sides = [(short, long) for short, long in sides if len(short) >= 5]
    if not sides or any(np.quantile(short, 0.1) > 0.3 * np.median(long) for short, long in sides):
        return False
    areas = [area_between(*each) for each in sides]
    area = np.average(areas, weights=[len(short) for short, _ in sides])
    if is_follow_up_name(name) or is_duration_name(name):
        return bool(area > (0.62 if is_follow_up_name(name) else 0.67))
    # With no name to go by, the others' times must end abruptly, as a study does.
    ends = (np.quantile(long, [0.25, 0.75, 1]) for _, long in sides)
    return bool(area > 0.72 and all(top - high < high - low for low, high, top in ends))


def _question(name: str, predictor: str, medians: list[float], survival: list[Choice]) -> Question:
    message = Note(
        "The length of follow-up in {name!r} depends on {predictor!r}: among "
        "patients without the event, its median is {short:g} in one group and {long:g} in "
        "another. Those who are watched for longer have more events, so a yes-or-no outcome "
        "would give a false effect.",
        name=name,
        predictor=predictor,
        short=medians[0],
        long=medians[1],
    )
    choices = (
        *survival,
        Choice(
            Note("The outcome covers the same period for everyone: leave this column out"),
            {"exclude": [name], "accept": [name]},
        ),
        Choice(Note("It is known beforehand, so keep it"), {"accept": [name]}),
    )
    return Question("follow_up", (name,), message, choices)

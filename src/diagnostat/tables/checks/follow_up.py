"""A time that ends at the event predicts it, though nobody knows it beforehand."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from diagnostat.errors import Choice, Question
from diagnostat.families.known import COX
from diagnostat.messages import Note
from diagnostat.tables.checks.leaks import area_between
from diagnostat.tables.checks.outcomes import usual_horizon
from diagnostat.tables.checks.sample import CheckedRows, accept, leave_out
from diagnostat.tables.roles.time_names import is_duration_name, is_follow_up_name


def follow_up_questions(sample: CheckedRows, family_given: bool) -> Iterator[Question]:
    """Also for accepted columns, of which the caller makes a caution."""
    if sample.outcome is None or not sample.outcome.is_binary:
        return
    y = sample.y[sample.rows]
    times = sample.numeric & (sample.quantile(0) >= 0) & (sample.distinct >= 8)
    # A length of follow-up starts near zero, since some events come early.
    times &= sample.quantile(0) < sample.quantile(0.5) / 2
    cells = sample.cells[times]
    early = (cells < sample.quantile(0.5)[times, None]).astype(np.float32)
    related = np.abs(early @ sample.response[:, 0]) > 0.6 * np.sqrt(len(y))
    for position, values in zip(np.flatnonzero(times)[related], cells[related], strict=True):
        name, known = sample.variables[position].name, ~np.isnan(values)
        groups = [values[known & (y == label)] for label in (0, 1)]
        if min(map(len, groups)) < 5:
            continue
        area = area_between(*groups)
        ended = int(area < 0.5)  # the class whose times are the shorter
        short, long = groups[ended], groups[1 - ended]
        area = max(area, 1 - area)
        z = (area - 0.5) * np.sqrt(12 * len(short) * len(long) / (known.sum() + 1))
        if is_follow_up_name(name):
            found = z > 2 and area > 0.56
        elif is_duration_name(name):
            found = ended == 1 and z > 3 and area > 0.65 and _starts_at_zero(short, long)
        else:
            rare = z > 4 + np.log10(len(sample.variables)) / 2
            found = ended == 1 and rare and area > 0.7 and _is_cut_short(short, long)
        if found:
            yield _question(sample, name, values, ended, (short, long), family_given)


def _starts_at_zero(short: np.ndarray, long: np.ndarray) -> bool:
    return bool(np.quantile(short, 0.1) <= 0.25 * np.median(long))


def _is_cut_short(short: np.ndarray, long: np.ndarray) -> bool:
    """Events from the very start, and the others' times ending abruptly, as a study does.

    A measurement has a tail instead, and a score has few values or ends at 100.
    """
    lower, upper, top = np.quantile(long, [0.25, 0.75, 1])
    if top in (1, 100) or short.max() > 1.05 * top or not _starts_at_zero(short, long):
        return False
    if np.mean(long == top) > 0.8 and np.mean(short == top) < 0.15:  # a fixed period
        return True
    from_the_start = np.mean(short < 0.05 * top) > 0.05 and np.mean(short == 0) < 0.05
    abrupt = top - upper <= (1.3 if from_the_start else 0.8) * (upper - lower)
    return bool(abrupt and len(np.unique(short)) > 20 and len(np.unique([*short, *long])) > 35)


def _question(
    sample: CheckedRows,
    name: str,
    values: np.ndarray,
    ended: int,
    groups: tuple[np.ndarray, np.ndarray],
    family_given: bool,
) -> Question:
    assert sample.outcome is not None
    label = sample.outcome.event if ended else sample.outcome.non_event
    message = Note(
        "{name!r} looks like a time that ends at the event: its median is {short:g} where "
        "{outcome!r} is {label!r}, and {long:g} elsewhere. Such a time is not known beforehand, "
        "and makes a model look better than it is.",
        name=name,
        short=np.median(groups[0]),
        outcome=sample.outcome.name,
        label=label,
        long=np.median(groups[1]),
    )
    choices = [leave_out(name), accept(name, Note("It is known beforehand, so keep it"))]
    choices[:0] = as_survival(sample, name, values, family_given) * ended
    return Question("follow_up", (name,), message, tuple(choices))


def as_survival(
    sample: CheckedRows, name: str, times: np.ndarray, family_given: bool
) -> list[Choice]:
    """The choice that makes a column the follow-up time, if the analysis can take it."""
    if (cox := COX.name) not in sample.analysis.families:
        return []
    options: dict[str, Any] = {"time": name} | ({"family": cox} if family_given else {})
    if sample.analysis.needs_horizon:
        options["horizon"] = usual_horizon(times, sample.y[sample.rows])
    return [Choice(Note("It is the follow-up time: analyse survival"), options)]

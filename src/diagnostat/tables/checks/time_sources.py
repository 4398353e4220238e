"""A follow-up time that is a date, that is partly in another column, or that is blank."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, DataError, Question, listing
from diagnostat.messages import Note
from diagnostat.tables.checks.beside import Beside, some_of
from diagnostat.tables.checks.blanks import outcomes_differ
from diagnostat.tables.checks.formulas import as_new_time, first_of, span
from diagnostat.tables.checks.outcomes import usual_horizon
from diagnostat.tables.checks.sample import accept
from diagnostat.tables.expressions.dates import read_days
from diagnostat.tables.outcome import follow_up_times, is_dated
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import named_as_identifier
from diagnostat.tables.roles.patients import find_patients
from diagnostat.tables.roles.time_names import (
    is_calendar_name,
    is_duration_name,
    is_follow_up_name,
    is_last_seen_name,
)
from diagnostat.tables.typing.cells import level_name

_MOST_OFFERED = 3
_UNITS = {"days": (Note("days"), 1.0), "months": (Note("months"), 30.4375)}
_UNITS |= {"years": (Note("years"), 365.25)}


class ReadTimes(NamedTuple):
    times: np.ndarray  # while there is a question, as its first choice would make them
    question: Question | None = None


@dataclass(frozen=True)
class TimeColumn:
    """The column that was given as `time`, in the `rows` whose status is `ended` or not."""

    table: Table
    name: str
    status: str
    rows: np.ndarray
    ended: np.ndarray  # 1, 0, or NaN if the status is blank
    horizons: Sequence[float] | None  # None if the analysis needs none
    accepted: bool

    def read(self) -> ReadTimes:
        if is_dated(self.table, self.name, self.accepted):
            return self._from_dates()
        times = follow_up_times(self.table, self.name, self.accepted)[self.rows]
        if self.accepted:
            return ReadTimes(times)
        if _are_years(times) and (found := self._from_years(times)):
            return found
        return self._from_two_columns(times) or ReadTimes(times, self.about_blanks(times))

    @cached_property
    def _sampled(self) -> np.ndarray:
        return some_of(len(self.rows))

    @cached_property
    def _beside(self) -> Beside:
        return Beside(self.table, self.rows[self._sampled], (self.status,))

    def _numbers(self, name: str) -> np.ndarray:
        return self.table.column(name, "numeric").cells.to_numpy(float, na_value=np.nan)[self.rows]

    def _from_dates(self) -> ReadTimes:
        dates = {}
        for name in self._beside.dates:
            with suppress(DataError):  # in a row that was not sampled
                if name != self.name:
                    dates[name] = read_days(self.table.column(name).cells, name)[0][self.rows]
        dates[self.name] = read_days(self.table.column(self.name).cells, self.name)[0][self.rows]
        choices, guess = [], None
        for start, ends in _spans(self.name, dates, self.ended):
            days = _merged(dates, ends) - dates[start]
            for unit in self._units(days):
                label, length = _UNITS[unit]
                options = as_new_time(self.table, span(start, ends, unit), ends)
                if self.horizons is not None and not self.horizons:
                    options["horizon"] = usual_horizon(days / length, self.ended)
                choices.append(Choice(_span_label(label, start, ends), options))
                guess = days / length if guess is None else guess
        if guess is None:
            return ReadTimes(follow_up_times(self.table, self.name))  # which refuses dates
        return ReadTimes(guess, self._dates_question(choices))

    def _units(self, days: np.ndarray) -> list[str]:
        """Those in which the horizons are within the follow-up."""
        if not self.horizons:
            return ["days"] if self.horizons is None else ["months"]
        events = days[(self.ended == 1) & (days >= 0)]
        early, last = np.quantile(events, 0.05) if len(events) else 0, np.nanmax(days)
        low, high = min(self.horizons), max(self.horizons)
        fitting = [u for u, (_, n) in _UNITS.items() if early < low * n and high * n < last]
        middle = max(np.nanmedian(days), 1)
        return sorted(fitting or _UNITS, key=lambda u: abs(np.log(low * _UNITS[u][1] / middle)))

    def _from_years(self, times: np.ndarray) -> ReadTimes | None:
        years = {n: self._numbers(n) for n, v in self._beside.numbers.items() if _are_years(v)}
        spans = list(_spans(self.name, years | {self.name: times}, self.ended))
        choices = [
            Choice(
                _span_label(_UNITS["years"][0], start, ends),
                as_new_time(self.table, span(start, ends), ends),
            )
            for start, ends in spans
        ]
        if not spans:
            return None
        start, ends = spans[0]
        return ReadTimes(_merged(years, ends) - years[start], self._dates_question(choices))

    def _dates_question(self, choices: list[Choice]) -> Question:
        message = Note(
            "{name!r} holds dates, but `time` must be a length of follow-up. From when to when "
            "was each patient followed?",
            name=self.name,
        )
        columns = [self.name, *(name for each in choices for name in each.options["exclude"])]
        return Question("time_dates", tuple(dict.fromkeys(columns)), message, tuple(choices))

    def _from_two_columns(self, times: np.ndarray) -> ReadTimes | None:
        own, ended = times[self._sampled], self.ended[self._sampled]
        others = {
            name: values
            for name, values in self._beside.numbers.items()
            if name != self.name and _may_be_time(name, values, own)
        }
        orders = _completions(self.name, {**others, self.name: own}, ended)
        if not orders:
            return None
        sources = {name: self._numbers(name) for order in orders for name in order}
        guess, other = _merged(sources, orders[0]), next(n for n in orders[0] if n != self.name)
        changed = ~np.isnan(guess + self.ended) & (guess != times)
        message = Note(
            "The follow-up time seems to be in two columns. In {count} rows, of which {events} "
            "have the event, {other!r} has a time and {name!r} has none, or an earlier one. Using "
            "{name!r} alone would give wrong risks.",
            count=int(changed.sum()),
            events=int(self.ended[changed].sum()),
            other=other,
            name=self.name,
        )
        choices = [
            Choice(
                Note("Use {first!r}, or {second!r} where that is blank", first=a, second=b),
                as_new_time(self.table, first_of([a, b]), [a, b]),
            )
            for a, b in orders
        ]
        label = Note("Use {name!r} alone, and leave out the rows where it is blank", name=self.name)
        choices.append(Choice(label, {"accept": [self.name], "exclude": [other]}))
        return ReadTimes(guess, Question("split_time", (self.name, other), message, (*choices,)))

    def _one_row_each(self, times: np.ndarray) -> np.ndarray:
        """A row for each patient, with a time if any has one, as a second diagnosis's may not."""
        names = filter(named_as_identifier, self._beside.columns)
        identifiers = {name: self.table.column(name).cells.iloc[self.rows] for name in names}
        patients = find_patients(self.table, self.rows, None, identifiers)[1]
        if patients is None:
            return np.ones(len(times), dtype=bool)
        order = np.argsort(np.isnan(times), kind="stable")
        return ~pd.Index(patients[order]).duplicated()[np.argsort(order)]

    def about_blanks(self, times: np.ndarray) -> Question | None:
        known = ~np.isnan(self.ended)
        if np.isnan(times[known]).any():
            known &= self._one_row_each(times)
        blank, ended = np.isnan(times[known]), self.ended[known] == 1
        if not outcomes_differ(blank, ended):
            return None
        message = Note(
            "{name!r} is blank in {count} rows, of which {lost:.0%} have the event, against "
            "{kept:.0%} of the rest. Leaving them out would bias the risks. If you know their "
            "times, add them to the file.",
            name=self.name,
            count=int(blank.sum()),
            lost=ended[blank].mean(),
            kept=ended[~blank].mean(),
        )
        choices = [accept(self.name, Note("They are not known: leave these patients out"))]
        if not ended[blank].any():
            last = level_name(np.nanmax(times))
            label = Note("They were followed to the end, a time of {last}", last=last)
            choices.insert(0, Choice(label, {"fill": [f"{self.name}={last}"]}))
        return Question("blank_time", (self.name,), message, tuple(choices))


def _span_label(unit: str, start: str, ends: Sequence[str]) -> Note:
    if len(ends) == 1:
        return Note("The {unit} from {start!r} to {end!r}", unit=unit, start=start, end=ends[0])
    return Note(
        "The {unit} from {start!r} to the first of {ends} that is filled in",
        unit=unit,
        start=start,
        ends=listing(ends),
    )


def _are_years(values: np.ndarray) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) and 1900 < known.min() < known.max() < 2100 and not np.any(known % 1))


def _merged(columns: Mapping[str, np.ndarray], order: Sequence[str]) -> np.ndarray:
    first, last = columns[order[0]], columns[order[-1]]
    return np.where(np.isnan(first), last, first)


def _may_be_time(name: str, values: np.ndarray, own: np.ndarray) -> bool:
    """On the same scale as `own`, and named as a time or filled in just where that is not."""
    if (
        is_calendar_name(name)
        or np.mean(values < 0) > 0.02
        or len(np.unique(values[values > 0])) < 3
    ):
        return False
    alike = 1 / 8 < np.nanmax(values) / max(np.nanmax(own, initial=0), 1e-9) < 8
    opposite = np.mean(np.isnan(values) != np.isnan(own)) > 0.5 and np.isnan(values).mean() > 0.05
    fills = np.mean(~np.isnan(values[np.isnan(own)])) > 0.8 if np.isnan(own).any() else False
    is_named = is_follow_up_name(name) or is_duration_name(name) or is_last_seen_name(name)
    return bool(alike and (is_named or (opposite and fills)))


def _completions(
    name: str, columns: Mapping[str, np.ndarray], ended: np.ndarray
) -> list[tuple[str, str]]:
    """Pairs of columns that make one time, the event's own first, and the likeliest pair first."""
    own, events, free = columns[name], ended == 1, ended == 0
    blank, found = np.isnan(own) & (events | free), {}

    def only_for_events(values: np.ndarray) -> bool:
        filled = ~np.isnan(values)
        return bool(
            filled[events].sum() > 0.5 * events.sum() and filled[free].sum() <= free.sum() / 20
        )

    for other, values in columns.items():
        filled = ~np.isnan(values)
        if other == name:
            continue
        both, gained = filled & ~np.isnan(own), np.sum(blank & filled)
        if only_for_events(values) and not only_for_events(own):
            later = np.sum(values[both] > own[both]) * is_last_seen_name(name)
            is_end = np.sum(values[both] < own[both]) <= 0.1 * both.sum()
            is_end = is_end or gained > 0.3 * events.sum()
            if is_end and gained + later >= max(2, events.sum() / 50):
                found[other, name] = (2, gained + later)
        elif gained >= max(3, 0.5 * blank.sum()):
            is_last = is_last_seen_name(other) or is_follow_up_name(other)
            if both.sum() < 0.5 * filled.sum() or (is_last and only_for_events(own)):
                found[name, other] = (int(is_last_seen_name(other)), gained)
    return sorted(found, key=found.__getitem__, reverse=True)[:_MOST_OFFERED]


def _spans(
    name: str, dates: Mapping[str, np.ndarray], ended: np.ndarray
) -> Iterator[tuple[str, Sequence[str]]]:
    """Each start and the ends that go with it. The latest start is first, and a birth last."""
    completed = _completions(name, dates, ended)
    for ends in [*completed[:2], (name,)][: 2 if completed else 1]:
        end = _merged(dates, ends)
        starts = [each for each in dates if each not in ends and _precedes(dates[each], end)]
        starts.sort(key=lambda each: np.nanmedian(end - dates[each]))
        yield from ((start, ends) for start in starts[: 2 * _MOST_OFFERED])
        if not starts:  # the user named the start
            later = [each for each in dates if each != name and _precedes(dates[name], dates[each])]
            for other in later[:_MOST_OFFERED]:
                rest = {each: dates[each] for each in dates if each != name}
                yield name, next(iter(_completions(other, rest, ended)), (other,))


def _precedes(start: np.ndarray, end: np.ndarray) -> bool:
    lengths = (end - start)[~np.isnan(end)]
    return bool(np.mean(lengths >= 0) > 0.8 and np.mean(lengths > 0) > 0.5)

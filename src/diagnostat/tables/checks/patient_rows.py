"""Several rows of a patient that are one follow-up, or that are of different endpoints."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, Question, listing
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.tables.checks.analyses import Capabilities
from diagnostat.tables.checks.beside import Beside, tidied, varies_within
from diagnostat.tables.checks.formulas import condition
from diagnostat.tables.checks.sample import accept
from diagnostat.tables.reading import Table
from diagnostat.tables.roles import time_names
from diagnostat.tables.roles.rare import FEWEST_PATIENTS
from diagnostat.tables.roles.ticks import is_tick
from diagnostat.tables.typing.variables import is_numeric
from diagnostat.validation.endings import censored

_MOST_PATIENTS = 3_000  # looked at
_MOST_ENDPOINTS = 12
_FEWEST = 5


@dataclass(frozen=True)
class Histories:
    """The rows of patients who have several, by patient and then by time."""

    key: str  # the column that names patients
    outcome: Outcome
    beside: Beside
    patients: np.ndarray  # (n_rows,), from 0
    times: np.ndarray
    ended: np.ndarray  # whether the row has an event of any kind
    n_events: tuple[int, int]  # in the whole table: rows with one, and patients with one

    @classmethod
    def of(
        cls,
        table: Table,
        rows: np.ndarray,
        y: np.ndarray,
        outcome: Outcome,
        key: str,
        patients: np.ndarray,
    ) -> "Histories":
        times, ended = (tidied(y[:, 0]), ~censored(y)) if y.ndim > 1 else (0 * y, y == 1)
        several = np.flatnonzero(np.bincount(patients) > 1)[:_MOST_PATIENTS]
        kept = np.flatnonzero(np.isin(patients, several))
        kept = kept[np.lexsort((times[kept], patients[kept]))]
        beside = Beside(table, rows[kept], (key, outcome.name, outcome.time or ""))
        counts = int(ended.sum()), len(np.unique(patients[ended]))
        numbers = pd.factorize(patients[kept])[0]
        return cls(key, outcome, beside, numbers, times[kept], ended[kept], counts)

    @cached_property
    def follows(self) -> np.ndarray:
        """(n_rows - 1,): whether the next row is the same patient's."""
        return np.diff(self.patients) == 0

    @cached_property
    def had_event(self) -> np.ndarray:
        return np.bincount(self.patients, self.ended) > 0

    def varying(self, names: Sequence[str], among: np.ndarray) -> list[str]:
        cells, rows = self.beside.table.sheet.cells, self.beside.rows[among]
        return [
            name
            for name in names[:300]
            if varies_within(cells[name].iloc[rows], self.patients[among]).any()
        ]

    def first_rows(self, by: str | None) -> dict[str, str]:
        return {"one_row_per": f"{self.key} by {by}" if by else self.key}


def history_question(
    found: Histories, predictors: Sequence[str], analysis: Capabilities, accepted: Collection[str]
) -> Question | None:
    if found.key in accepted:
        return None
    if found.outcome.time is None:
        sizes = np.bincount(found.patients)
        is_death = time_names.is_death_name(found.outcome.name) and np.ptp(sizes) > 0
        return _repeated(found, predictors) if is_death else None
    return (
        _intervals(found, analysis)
        or _repeated(found, predictors)
        or _endpoints(found, predictors, accepted)
        or _visits(found)
    )


def _apart(found: Histories) -> Choice:
    return accept(found.key, Note("Each row has a follow-up of its own, as each eye would"))


def _intervals(found: Histories, analysis: Capabilities) -> Question | None:
    """Each row starts where the patient's row before it stopped, or after a gap."""
    later, shares = found.follows, {}
    for name, values in found.beside.numbers.items():
        starts, stops = values[1:][later], found.times[:-1][later]
        if np.mean(values <= found.times) > 0.97 and np.mean(values < found.times) > 0.8:
            meets = np.isclose(starts, stops)
            if np.mean(meets | (starts > stops)) > 0.95 and (meets.any() or len(starts) >= 20):
                shares[name] = meets.mean() + time_names.is_entry_name(name)
    if not shares or later.sum() < 3:
        return None
    name = max(shares, key=shares.__getitem__)
    message = Note(
        "Each {key!r} has rows that run from {name!r} to {time!r}, one after another. Counting "
        "every row from time 0 credits a later treatment with the time survived before it.",
        key=found.key,
        name=name,
        time=found.outcome.time,
    )
    label = Note("Use each patient's first values and whole follow-up")
    choices = [Choice(label, found.first_rows(name))]
    if analysis.takes_design and not found.outcome.competing:
        label = Note("Each row is at risk from its start, with the values that held then")
        choices.insert(0, Choice(label, {"entry": name}))
    return Question("start_stop", (found.key, name), message, tuple(choices))


def _repeated(found: Histories, predictors: Sequence[str]) -> Question | None:
    """The same outcome at the same time, in each of a patient's rows."""
    differs = varies_within(found.times, found.patients) | varies_within(
        found.ended, found.patients
    )
    rows, patients = found.n_events
    if found.had_event.sum() < 2 or differs[found.had_event].mean() > 0.1 or rows < 1.01 * patients:
        return None
    (only, main), visit = _main_rows(found), _visit_column(found)
    varying = found.varying(predictors, main)
    message = Note(
        "The rows of each {key!r} repeat one outcome, so {patients} outcomes would be counted as "
        "{rows}, and patients with more rows would count for more.",
        key=found.key,
        patients=patients,
        rows=rows,
    )
    one: dict[str, object] = {**found.first_rows(visit)}
    label = Note("Count each patient once, with the values in the first row")
    choices = [Choice(label, one)]
    if only:
        one = {**one, "where": [condition(*only)]}
        label = Note(
            "Count each patient once, by a row where {name!r} is {label!r}",
            name=only[0],
            label=only[1],
        )
        choices.insert(0, Choice(label, one))
    if 0 < len(varying) < len(predictors):
        label = Note(
            "Count each patient once, and leave out what differs between the rows: {names}",
            names=listing(varying),
        )
        choices.insert(bool(visit), Choice(label, {**one, "exclude": varying}))
    return Question("repeated_outcome", (found.key,), message, (*choices, _apart(found)))


def _main_rows(found: Histories) -> tuple[tuple[str, str] | None, np.ndarray]:
    """A column and its label that mark the rows of a patient's main diagnosis; and those rows."""
    for name, codes, labels in found.beside.labelled(2):
        for code, label in enumerate(labels):
            if time_names.marks_main_row(name) and is_tick(label):
                main = codes == code
                if np.mean(np.bincount(found.patients, main) > 0) > 0.95:
                    return (name, label), main
    return None, np.ones(len(found.patients), dtype=bool)


def _visit_column(found: Histories) -> str | None:
    """A number or a date that puts each patient's rows in order."""
    for name, column in found.beside.columns.items():
        is_ordered = name in found.beside.numbers and time_names.is_visit_name(name)
        if is_ordered or name in found.beside.dates:
            pairs = pd.DataFrame({"patient": found.patients, "visit": column.cells.to_numpy()})
            if pairs.duplicated().mean() < 0.05 and not column.cells.hasnans:
                return name
    return None


def _endpoints(
    found: Histories, predictors: Sequence[str], accepted: Collection[str]
) -> Question | None:
    """A column that gives each patient one row for each of its labels."""
    for name, codes, labels in found.beside.labelled(_MOST_ENDPOINTS):
        places = found.patients * len(labels) + codes
        if name in accepted or codes.min() < 0 or len(np.unique(places)) < len(places):
            continue
        times = np.full((found.patients.max() + 1, len(labels)), np.nan)
        times[found.patients, codes] = found.times
        if np.isnan(times).mean() > 0.25 or any(map(time_names.is_side_or_arm, [name, *labels])):
            continue
        # Visits and recurrences have such a column too, but count up, and differ in other ways.
        is_worded = name not in found.beside.numbers and not time_names.is_visit_name(name)
        others = [each for each in predictors if each != name]
        is_alone = is_worded and others and not found.varying(others, codes >= 0)
        is_said = time_names.may_name_endpoints(name, labels)
        goes_on = found.ended[:-1] & found.follows & (np.diff(found.times) > 0)
        if goes_on.sum() >= _FEWEST and (is_alone or is_said or _are_nested(found, times)):
            return _endpoint_question(name, labels, codes)
    return None


def _are_nested(found: Histories, times: np.ndarray) -> bool:
    """Whether one column of times is never after another, and often equal, as relapse and death."""
    if np.sum(found.follows & (np.diff(found.times) == 0)) < _FEWEST:
        return False
    counts = [(np.sum(one < other), np.sum(one > other)) for one, other in permutations(times.T, 2)]
    return any(before >= 2 * _FEWEST and after <= 0.03 * before for before, after in counts)


def named_endpoint_question(beside: Beside, accepted: Collection[str]) -> Question | None:
    """Such a column needs no identifier to be known. CDISC's files have up to three."""

    def may_be(name: str) -> bool:
        return time_names.is_parameter_name(name) or not is_numeric(beside.table.raw(name))

    found = [
        (name, labels, codes)
        for name, codes, labels in beside.only(may_be).labelled(4 * _MOST_ENDPOINTS)
        if time_names.is_parameter_name(name) or sum(map(time_names.is_endpoint_label, labels)) > 1
    ]
    if not found or any(name in accepted for name, _, _ in found):
        return None
    return _endpoint_question(*min(found, key=lambda each: each[0].casefold() != "paramcd"))


def _endpoint_question(name: str, labels: list[str], codes: np.ndarray) -> Question:
    sizes = np.bincount(codes + 1)[1:]
    labels = sorted(
        label for label, size in zip(labels, sizes, strict=True) if size >= FEWEST_PATIENTS
    )
    message = Note(
        "{name!r} seems to say which endpoint a row is of: {labels}. Analysing them together "
        "would mix their effects. Which is yours?",
        name=name,
        labels=listing(labels),
    )
    choices = [
        Choice(Note("Analyse {label!r}", label=label), {"where": [condition(name, label)]})
        for label in labels
    ]
    pooled = accept(name, Note("They are one outcome: analyse all the rows together"))
    return Question("several_endpoints", (name,), message, (*choices, pooled))


def _visits(found: Histories) -> Question | None:
    """Times that add up, with the event in the last row only, or copied to every row."""
    if np.mean(np.diff(found.times)[found.follows] == 0) > 0.1 or found.had_event.sum() < _FEWEST:
        return None
    sizes, had = np.bincount(found.patients), found.had_event
    counts = np.bincount(found.patients, found.ended)
    last = found.ended[np.append(~found.follows, True)]
    at_the_end = np.mean((last & (counts == 1))[had]) > 0.95 and np.log(sizes[had]).sum() > 6
    share = found.ended.mean()
    copied = np.mean((counts == sizes)[had]) > 0.95 and (sizes[had] - 1).sum() * (1 - share) > 5
    if not (at_the_end or copied):
        return None
    message = Note(
        "Each {key!r} has several rows with different times in {time!r}, but one outcome. Are "
        "they visits in one follow-up? Counting each as a follow-up of its own gives wrong risks.",
        key=found.key,
        time=found.outcome.time,
    )
    label = Note("Yes: use each patient's first values and whole follow-up")
    visit = _visit_column(found)
    choices = [Choice(label, found.first_rows(visit or found.outcome.time))]
    if copied and not visit:
        label = Note("Yes, and the times are what was left: use the row with the longest")
        choices.append(Choice(label, found.first_rows(f"-{found.outcome.time}")))
    return Question("visits", (found.key,), message, (*choices, _apart(found)))

"""With no identifier, a patient's rows still show: they have the event at the very same time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, Question, listing
from diagnostat.messages import Note
from diagnostat.tables.checks.beside import varies_within
from diagnostat.tables.checks.formulas import as_new_identifier
from diagnostat.tables.checks.sample import CheckedRows, accept, codes_of, correlation, ranks
from diagnostat.tables.reading import Table
from diagnostat.validation.endings import censored, ending_codes

_MOST_COLUMNS, _FEWEST_EVENTS = 30, 30


class SharedEvents(NamedTuple):
    patients: np.ndarray  # (n_rows,), from 0
    fixed: list[str]  # the columns that are the same in a patient's rows


def find_shared_events(sample: CheckedRows) -> SharedEvents | None:
    """A time says little about any other column, so shuffling it shows what chance would give."""
    ended = ~censored(sample.y)
    times = codes_of(sample.y[:, 0]) * 3 + ending_codes(sample.y)
    if ended.sum() < _FEWEST_EVENTS or _repeated(times[ended]) < 0.1:
        return None
    columns = {
        variable.name: codes_of(cells)
        for variable, cells in sample.columns(_MOST_COLUMNS)
        if not _follows_the_time(cells[ended], sample.y[ended, 0])
    }
    richest = sorted(columns, key=lambda name: -columns[name].max())
    if not richest:
        return None
    rough = _together(times, columns[richest[0]])
    several = np.bincount(rough, ended) > 1
    if several.sum() < 5:
        return None
    fixed = [name for name in richest if varies_within(columns[name], rough)[several].mean() < 0.3]
    if len(fixed) < max(2, len(columns) / 2):
        return None
    traits = _together(*(columns[name] for name in fixed))
    patients = _together(times, traits)
    firsts = ended & ~pd.Index(patients).duplicated()
    shuffled = np.random.default_rng(0).permutation(times[firsts])
    found, by_chance = _repeated(patients[ended]), _repeated(_together(shuffled, traits[firsts]))
    is_clear = found > 0.1 + 5 * by_chance and by_chance < 0.03 and traits.max() >= 20
    return SharedEvents(patients, fixed) if is_clear else None


def _follows_the_time(cells: np.ndarray, times: np.ndarray) -> bool:
    known = ~np.isnan(cells)
    return known.mean() < 0.5 or abs(correlation(ranks(cells[known]), ranks(times[known]))) > 0.7


def _together(*codes: np.ndarray) -> np.ndarray:
    joint = codes[0]
    for each in codes[1:]:
        joint = pd.factorize(joint * (each.max() + 1) + each)[0]
    return joint


def _repeated(codes: np.ndarray) -> float:
    return float(pd.Index(codes).duplicated().mean())


def shared_events_question(table: Table, sample: CheckedRows, found: SharedEvents) -> Question:
    """For rows that differ in a predictor, so that it matters which of them is kept."""
    assert sample.outcome and sample.outcome.time
    time, status = sample.outcome.time, sample.outcome.name
    varying = [
        variable.name
        for variable, cells in zip(sample.variables, sample.values.T, strict=True)
        if varies_within(cells, found.patients).any()
    ]
    message = Note(
        "Far more rows than chance allows share their outcome, their time and {names}. Are the "
        "{rows} rows those of {patients} patients?",
        names=listing(found.fixed),
        rows=len(found.patients),
        patients=int(found.patients.max()) + 1,
    )
    once = as_new_identifier(table, [time, status, *found.fixed])
    choices = [Choice(Note("Count each patient once, with the values in the first row"), once)]
    if len(varying) < len(sample.variables):
        label = Note(
            "Count each patient once, and leave out what differs between the rows: {names}",
            names=listing(varying),
        )
        choices.insert(0, Choice(label, {**once, "exclude": varying}))
    choices.append(accept(status, Note("No, each row is one patient")))
    return Question("repeated_outcome", (status,), message, tuple(choices))

"""Patients who came under observation after the clock had started."""

from collections.abc import Collection

import numpy as np

from diagnostat.errors import Choice, Question
from diagnostat.messages import Note
from diagnostat.tables.checks.beside import Beside, tidied
from diagnostat.tables.checks.formulas import as_new_time, span
from diagnostat.tables.checks.outcomes import usual_horizon
from diagnostat.tables.checks.sample import CheckedRows, accept
from diagnostat.tables.roles.names import reason_to_set_aside
from diagnostat.tables.roles.time_names import is_duration_name, is_entry_name


def entry_columns(sample: CheckedRows, beside: Beside, taken: Collection[str]) -> list[str]:
    """Those below the time in every row, though they cover its range. The likeliest is first."""
    times = tidied(sample.y[sample.rows, 0])
    found = {name: _strength(name, values, times) for name, values in beside.numbers.items()}
    names = [name for name in found if found[name] and name not in taken]
    reasons = {name: reason_to_set_aside(name, beside.columns[name].cells) for name in names}
    names = [name for name in names if reasons[name] is None or is_entry_name(name)]
    return sorted(names, key=found.__getitem__, reverse=True)


def durations_since(entry: str, sample: CheckedRows, beside: Beside) -> list[str]:
    """Columns that hold the time less the entry, which is the outcome again."""
    starts = beside.table.column(entry, "numeric").cells.to_numpy(float, na_value=np.nan)
    lengths = sample.y[sample.rows, 0] - starts[beside.rows]
    return [name for name, each in beside.numbers.items() if np.isclose(each, lengths).mean() > 0.9]


def entry_question(sample: CheckedRows, beside: Beside, names: list[str]) -> Question | None:
    if any(name in sample.accepted for name in names):
        return None
    assert sample.outcome and sample.outcome.time
    name, time, y = names[0], sample.outcome.time, sample.y[sample.rows]
    message = Note(
        "{name!r} is below the time {time!r} in every row, as the time of entering the study "
        "would be. Did patients come under observation only then? Counting them as at risk "
        "before it makes survival look too good, and can reverse an effect.",
        name=name,
        time=time,
    )
    choices = []
    if sample.analysis.takes_design and not sample.outcome.competing:
        choices += [
            Choice(Note("Yes: each patient is at risk from {name!r}", name=each), {"entry": each})
            for each in names[:3]
        ]
    options = as_new_time(beside.table, span(name, [time]), [time])
    lengths, horizons = y[:, 0] - beside.numbers[name], sample.outcome.horizons
    if sample.analysis.needs_horizon and not 0 < max(horizons, default=0) < np.nanmax(lengths):
        options["horizon"] = usual_horizon(lengths, y[:, 1])  # theirs was on the other clock
    choices += [
        Choice(Note("Yes: count each patient's follow-up from then"), options),
        accept(name, Note("No: everyone was followed from time 0")),
    ]
    return Question("late_entry", (name,), message, tuple(choices))


def _strength(name: str, values: np.ndarray, times: np.ndarray) -> float:
    """How often it would pass the time if it were unrelated; 0 if it is no time of entry."""
    known = ~np.isnan(values)
    if known.mean() < 0.9 or known.sum() < 20 or np.nanmin(values) < 0:
        return 0.0
    values, times, is_named = values[known], times[known], is_entry_name(name)
    if np.mean(values > times) > 0.01 or len(np.unique(values)) < (3 if is_named else 8):
        return 0.0
    # A time that is cut short by the end of follow-up, such as a stay, often equals it.
    if np.mean((values == times) & (times > 0)) > (0.1 if is_named else 0.02):
        return 0.0
    ratios = values[times > 0] / times[times > 0]
    if np.median(ratios) > 0 and np.mean(np.isclose(ratios, np.median(ratios), rtol=0.002)) > 0.3:
        return 0.0  # the time itself, in another unit
    chance = float(np.mean(np.searchsorted(np.sort(times), values)) / len(times))
    if is_named:
        return 1 + chance if chance * len(times) > 4 + 3 * np.sum(values > times) else 0.0
    least = 0.08 if is_duration_name(name) or times.min() > np.median(times) / 4 else 0.12
    return chance if chance > least and chance * len(times) > 15 else 0.0

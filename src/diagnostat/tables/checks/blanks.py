"""Blanks that mean something: a skipped question, or a row with nothing in it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, Question, listing
from diagnostat.messages import Note
from diagnostat.tables.checks.sample import CheckedRows, accept, leave_out
from diagnostat.tables.roles.ticks import is_tick
from diagnostat.tables.roles.time_names import is_duration_name
from diagnostat.tables.typing.cells import level_name
from diagnostat.tables.typing.variables import Variable, is_numeric, means_absent

_FEWEST = 10  # rows on each side of the gate
_MOST_GATES = 300


@dataclass(frozen=True)
class Skip:
    """A column that is blank because of the answer to another: its gate."""

    position: int
    variable: Variable
    gate: str
    level: str
    rows: np.ndarray  # (n_rows,), whether the cell was skipped

    @property
    def value(self) -> str:
        return self.variable.levels[0] if self.variable.levels else "0"

    @property
    def entry(self) -> str:
        return f"{self.variable.name}={self.value} if {self.gate}={self.level}"

    @property
    def is_plain(self) -> bool:
        """Whoever never smoked does not smoke now."""
        return bool(self.variable.levels) and means_absent(self.value) and means_absent(self.level)


def empty_rows(values: np.ndarray) -> np.ndarray:
    """The positions of the rows in which every predictor is blank."""
    rows = np.flatnonzero(np.isnan(values[:, 0]))
    for column in values.T[1:]:
        if not len(rows):
            break
        rows = rows[np.isnan(column[rows])]
    return rows


def outcomes_differ(dropped: np.ndarray, events: np.ndarray) -> bool:
    """Whether leaving rows out would move the odds of the event by a tenth, and not by chance."""
    if min(dropped.sum(), (~dropped).sum()) < 3 or events.all() or not events.any():
        return False
    kept = [1 - dropped[events == each].mean() for each in (True, False)]
    if min(kept) > 0.9 * max(kept):
        return False
    from scipy.stats import fisher_exact

    counts = np.bincount(2 * dropped + events, minlength=4).reshape(2, 2)
    return bool(fisher_exact(counts).pvalue < 0.005)


def empty_row_questions(sample: CheckedRows, empty: np.ndarray) -> list[Question]:
    """Before the rows in which every predictor is blank are left out."""
    names = [variable.name for variable in sample.variables]
    if not (sample.outcome and sample.outcome.facts.has_event) or names[0] in sample.accepted:
        return []
    events = (sample.y[:, 1] if sample.y.ndim > 1 else sample.y) == 1
    dropped = np.isin(np.arange(len(events)), empty)
    if not outcomes_differ(dropped, events):
        return []
    message = Note(
        "Every predictor is blank in {count} rows, of which {lost:.0%} have the event, against "
        "{kept:.0%} of the rest. Without them, the results hold only for patients who were "
        "examined.",
        count=len(empty),
        lost=events[dropped].mean(),
        kept=events[~dropped].mean(),
    )
    choices = [accept(names[0], Note("They are not known: leave these patients out"))]
    if len(names) == 1:
        value = sample.variables[0].levels[0] if sample.variables[0].levels else "0"
        label = Note("It does not apply: read these blanks as {value!r}", value=value)
        choices.append(Choice(label, {"fill": [f"{names[0]}={value}"]}))
    return [Question("blank_rows", (names[0],), message, tuple(choices))]


def tick_questions(sample: CheckedRows, one_valued: Mapping[str, pd.Series]) -> Iterator[Question]:
    """A column with one unusual mark, or with several kinds of tick, and blanks that matter."""
    marks = {name: [level_name(c.dropna().iloc[0])] for name, c in one_valued.items()}
    blanks = {name: cells.isna().to_numpy() for name, cells in one_valued.items()}
    for position, variable in enumerate(sample.variables):
        if variable.levels and all(map(is_tick, variable.levels)):
            marks[variable.name] = list(variable.levels)
            blanks[variable.name] = np.isnan(sample.values[:, position])
    for name, (first, *others) in marks.items():
        blank = blanks[name][sample.rows]
        if is_duration_name(name) and first == "0":  # the day from which the others count
            continue
        if name in sample.accepted or min(blank.sum(), (~blank).sum()) < _FEWEST:
            continue
        related = np.sum((blank @ sample.response) ** 2) > 8 * len(blank) * blank.var()
        if not (related or others):
            continue
        value = "0" if name in one_valued and is_numeric(one_valued[name]) else "no"
        value = "other" if means_absent(first) and not first.isdigit() else value
        value = "1" if first == "0" else value
        options = {"fill": [f"{name}={value}"]}
        options |= {"recode": [f"{name}={mark}:{first}" for mark in others]} if others else {}
        message = Note(
            "{name!r} is blank in {count} rows, and otherwise {marks}. Is it a tick box?",
            name=name,
            count=int(blanks[name].sum()),
            marks=listing([first, *others]),
        )
        ticked = Choice(Note("Yes: read a blank as {value!r}", value=value), options)
        yield Question("tick_box", (name,), message, (ticked, leave_out(name)))


def skipped_questions(sample: CheckedRows) -> list[Skip]:
    n_rows = sample.cells.shape[1]
    gappy = np.flatnonzero((sample.filled <= n_rows - _FEWEST) & (sample.filled >= _FEWEST))
    gates = list(_gates(sample)) if len(gappy) else []
    if not gates:
        return []
    closed = np.array([cells[sample.rows] == code for _, _, cells, code in gates], np.float32)
    blank = np.isnan(sample.cells[gappy]).astype(np.float32)
    both, sizes = blank @ closed.T, closed.sum(axis=1)
    elsewhere = (blank.sum(axis=1)[:, None] - both) / np.maximum(n_rows - sizes, 1)
    fits = (both >= 0.97 * sizes) & (sizes >= _FEWEST) & (elsewhere <= 0.3)
    # In a registry some small group, such as one site, lacks each column. That is no skip.
    fits &= (sizes >= 0.1 * n_rows) | (both >= 0.6 * blank.sum(axis=1)[:, None])
    skips = []
    for at in np.flatnonzero(fits.any(axis=1)).tolist():
        position = int(gappy[at])
        gate, level, cells, code = gates[int(np.argmax(fits[at] * sizes))]
        rows = (cells == code) & np.isnan(sample.values[:, position])
        if sample.variables[position].name not in sample.accepted:
            skips.append(Skip(position, sample.variables[position], gate, level, rows))
    return skips


def _gates(sample: CheckedRows) -> Iterator[tuple[str, str, np.ndarray, float]]:
    """Each level of a category, and each value of a number that has very few, or else its 0."""
    for variable, cells in sample.columns(_MOST_GATES):
        if variable.levels:
            for code, level in enumerate(variable.levels[:6]):
                yield variable.name, level, cells, code
            continue
        distinct = np.unique(cells[:500][~np.isnan(cells[:500])])
        for value in distinct if len(distinct) <= 3 else distinct[distinct == 0]:
            yield variable.name, level_name(value), cells, value


def skip_question(skip: Skip) -> Question:
    name = skip.variable.name
    message = Note(
        "{name!r} is blank in the {count} rows where {gate!r} is {level!r}. If it does not apply "
        "to those patients, estimating its value for them would distort the effect of {gate!r}.",
        name=name,
        count=int(skip.rows.sum()),
        gate=skip.gate,
        level=skip.level,
    )
    label = Note("It does not apply: read these blanks as {value!r}", value=skip.value)
    choices = (
        Choice(label, {"fill": [skip.entry]}),
        accept(name, Note("It applies, but was not recorded")),
        leave_out(name),
    )
    return Question("skipped_question", (name,), message, choices)

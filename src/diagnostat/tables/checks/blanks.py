"""Blanks that mean something: a skipped question, or a row with nothing in it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from diagnostat.errors import Choice, Question
from diagnostat.messages import Note
from diagnostat.tables.checks.sample import Sample, accept, leave_out
from diagnostat.tables.typing.cells import level_name
from diagnostat.tables.typing.variables import Variable, means_absent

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


def skipped_questions(sample: Sample) -> list[Skip]:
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
    skips = []
    for at in np.flatnonzero(fits.any(axis=1)).tolist():
        position = int(gappy[at])
        gate, level, cells, code = gates[int(np.argmax(fits[at] * sizes))]
        rows = (cells == code) & np.isnan(sample.values[:, position])
        if sample.variables[position].name not in sample.accepted:
            skips.append(Skip(position, sample.variables[position], gate, level, rows))
    return skips


def _gates(sample: Sample) -> Iterator[tuple[str, str, np.ndarray, float]]:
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

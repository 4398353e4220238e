"""How like a model's column one of a table's is, by its name and by its values."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from diagnostat.errors import DataError, first_few
from diagnostat.families.outcome import Outcome
from diagnostat.fitted.development import Development
from diagnostat.fitted.limits import centile_gap
from diagnostat.fitted.matching.synonyms import column_meanings, label_meaning, name_key
from diagnostat.messages import Note
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import named_as_identifier
from diagnostat.tables.typing.variables import OTHER, Variable, is_numeric, level_codes

MOST_LABELS = 20  # more are no codes to match one by one, and may be patients' own text
_SIMILAR = 0.75


@dataclass(frozen=True)
class Wanted:
    """A column as the model knows it."""

    variable: Variable
    centiles: np.ndarray | None = None  # of its numbers, or of its levels' positions
    counts: tuple[int, ...] = ()  # of each level in development, if they are known
    event: str | None = None  # if it is the outcome
    is_date: bool = False

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def levels(self) -> list[str]:
        return [level for level in self.variable.levels if level != OTHER]

    def share(self, level: str) -> float | None:
        if not sum(self.counts):
            return None
        return self.counts[self.variable.levels.index(level)] / sum(self.counts)

    @property
    def summary(self) -> str:
        if self.is_date:
            return Note("a date")
        if self.levels or self.centiles is None:
            return first_few(self.levels, 5, " / ")
        return _typically(self.centiles[3], *self.centiles[[0, -1]])


def wanted_outcome(
    outcome: Outcome, centiles: np.ndarray | None, built: Development | None = None
) -> list[Wanted]:
    """`centiles` are of a numeric outcome, or of the follow-up time."""
    if outcome.facts.is_amount:
        return [Wanted(Variable(outcome.name), centiles)]
    counts: tuple[int, ...] = ()
    if built and built.events is not None and len(outcome.labels) == 2:
        counts = (built.rows - built.events, built.events)
    status = Wanted(Variable(outcome.name, outcome.labels), None, counts, outcome.event)
    return [status, *([Wanted(Variable(outcome.time), centiles)] if outcome.time else [])]


@dataclass(frozen=True)
class Offered:
    """A column as the table has it."""

    name: str
    numbers: np.ndarray  # empty if it holds text
    labels: list[str]  # empty if it has too many
    is_date: bool = False

    @classmethod
    def of(cls, table: Table, name: str) -> "Offered":
        try:
            column = table.column(name)
        except DataError:  # it is asked about once it has been chosen
            return cls(name, np.empty(0), [])
        if column.is_date:
            return cls(name, np.empty(0), [], True)
        cells = column.cells.dropna()
        labels = sorted(level_codes(cells)[1]) if cells.nunique() <= MOST_LABELS else []
        if named_as_identifier(name):
            return cls(name, np.empty(0), [])
        return cls(name, cells.to_numpy(float) if is_numeric(cells) else np.empty(0), labels)

    @property
    def summary(self) -> str:
        if len(self.numbers) and not 0 < len(self.labels) <= 5:
            return _typically(*np.percentile(self.numbers, [50, 5, 95]))
        return first_few(self.labels, 5, " / ")


def _typically(median: float, low: float, high: float) -> Note:
    digits = 4 if high - low < abs(median) / 20 else 3  # or every year would be about 2000
    median, low, high = (float(f"{each:.{digits}g}") for each in (median, low, high))
    return Note("about {median:g} ({low:g} to {high:g})", median=median, low=low, high=high)


def name_likeness(wanted: str, offered: str) -> float:
    """1 for two names of one thing. HDL and LDL are spelt alike, but are known to differ.

    >>> name_likeness("albumin", "白蛋白(g/L)"), name_likeness("HDL-C", "LDL-C")
    (1.0, 0.0)
    """
    first, second = name_key(wanted), name_key(offered)
    ours, theirs = column_meanings(wanted), column_meanings(offered)
    if first == second or ours & theirs:
        return 1.0
    if ours and theirs:
        return 0.0
    is_part = min(len(first), len(second)) > 2 and (first in second or second in first)
    return 0.5 * (is_part or SequenceMatcher(None, first, second).ratio() >= _SIMILAR)


def value_likeness(wanted: Wanted, offered: Offered) -> float:
    """From 0, if it cannot be that column, to 1."""
    if wanted.is_date or offered.is_date:
        return 0.5 * (wanted.is_date and (offered.is_date or bool(len(offered.numbers))))
    if wanted.levels:
        if not offered.labels:
            return 0.0
        known = [likely_level(wanted, each, offered.labels) for each in offered.labels]
        same_count = len(offered.labels) == len(wanted.levels)
        return 0.1 + 0.3 * same_count + 0.6 * float(np.mean([each is not None for each in known]))
    if not len(offered.numbers):
        return 0.0
    if len(offered.labels) == 2 and wanted.centiles is not None and len({*wanted.centiles}) > 3:
        return 0.01  # two codes, for a measurement; but a few patients may have just two values
    gap = 0.5 if wanted.centiles is None else centile_gap(offered.numbers, wanted.centiles)
    return 1 - gap


def likely_level(wanted: Wanted, label: str, labels: list[str]) -> str | None:
    """The one level that means the same as this label, among a column's `labels`."""
    meaning = label_meaning(label, labels)
    same = [each for each in wanted.levels if label_meaning(each, wanted.levels) == meaning]
    if not same and wanted.event is not None and meaning in ("yes", "no"):
        same = [each for each in wanted.levels if (each == wanted.event) == (meaning == "yes")]
    return same[0] if len(same) == 1 else None

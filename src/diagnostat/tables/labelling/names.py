"""What the author calls each column, level and cohort."""

import csv
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, cast

from diagnostat.families.outcome import Outcome
from diagnostat.tables.typing.variables import Variable
from diagnostat.text.labels import with_unit

Subject = Literal["column", "level", "event", "cohort"]


class Label(NamedTuple):
    """A row of the sheet. Whatever is empty stays as the table has it."""

    subject: Subject
    source: str  # the column's name, or the cohort's as in cohorts.csv
    level: str = ""
    name: str = ""
    unit: str = ""
    order: str = ""  # a number; the level with the lowest is the reference


@dataclass(frozen=True)
class NamedOutcome(Outcome):
    """An outcome in the author's words."""

    event_name: str = ""


@dataclass(frozen=True)
class Labels:
    rows: tuple[Label, ...] = ()

    @staticmethod
    def of(answers: Mapping[str, object]) -> "Labels":
        """Those among a cohort's or a model's answers."""
        return _from_text(str(answers.get("labels", "")))

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def text(self) -> str:
        """The sheet as CSV, which is how a plan and a model keep it."""
        lines = io.StringIO()
        csv.writer(lines, lineterminator="\n").writerows([HEADINGS, *self.rows])
        return lines.getvalue()

    def overlaid(self, rows: Iterable[Label]) -> "Labels":
        """These rows take the place of any about the same thing."""
        return Labels(tuple({row[:3]: row for row in (*self.rows, *rows)}.values()))

    def row(self, subject: Subject, source: str, level: str = "") -> Label:
        return self._by_key.get((subject, source, level)) or Label(subject, source, level)

    @cached_property
    def _by_key(self) -> dict[tuple[str, str, str], Label]:
        return {(row.subject, row.source, row.level): row for row in self.rows}

    def column(self, name: str) -> str:
        return self.row("column", name).name or name

    def level(self, column: str, level: str) -> str:
        return self.row("level", column, level).name or level

    def cohort(self, name: str) -> str:
        """By its name in cohorts.csv, such as "development". Empty if the author gave it none."""
        return self.row("cohort", name).name

    def variable(self, variable: Variable) -> Variable:
        return replace(
            variable,
            name=self.column(variable.name),
            levels=tuple(self.level(variable.name, each) for each in variable.levels),
            unit=self.row("column", variable.name).unit or variable.unit,
        )

    def outcome(self, outcome: Outcome) -> NamedOutcome:
        """The follow-up time, and an outcome that is a number, have their units in their names."""
        name, time = outcome.name, outcome.time

        def level(label: str | None) -> str | None:
            return label and self.level(name, label)

        changed = {
            "name": with_unit(self.column(name), self.row("column", name).unit),
            "event": level(outcome.event),
            "non_event": level(outcome.non_event),
            "classes": tuple(self.level(name, each) for each in outcome.classes),
            "time": time and self.follow_up(time),
            "event_name": self.row("event", name).name or event_name(outcome),
        }
        return NamedOutcome(**vars(outcome) | changed)

    def follow_up(self, time: str) -> str:
        name, unit = self.column(time), self.row("column", time).unit
        return with_unit(name, unit)


HEADINGS = ("kind", "column", "level", "name", "unit", "order")


def event_name(outcome: Outcome) -> str:
    """What the risks are of, as "death". Empty if the author has not said."""
    return outcome.event_name if isinstance(outcome, NamedOutcome) else ""


@lru_cache(maxsize=16)
def _from_text(text: str) -> Labels:
    rows = list(csv.reader(io.StringIO(text)))[1:]
    return Labels(tuple(Label(cast(Subject, subject), *cells) for subject, *cells in rows))

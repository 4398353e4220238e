"""What the author calls each column, level and cohort."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from diagnostat.families.outcome import Outcome
from diagnostat.tables.labelling.rows import Label, Subject, as_csv, from_csv
from diagnostat.tables.typing.variables import Variable
from diagnostat.text.labels import with_unit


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
        return as_csv(self.rows)

    def overlaid(self, rows: Iterable[Label]) -> "Labels":
        """What these rows fill in takes the place of what was said of the same thing."""
        merged = dict(self._by_key)
        for row in rows:
            cells = zip(row[3:], self.row(*row[:3])[3:], strict=True)
            merged[row[:3]] = Label(*row[:3], *(new or old for new, old in cells))
        return Labels(tuple(merged.values()))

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

        return replace(
            NamedOutcome(**vars(outcome)),
            name=self._with_unit(name),
            event=level(outcome.event),
            non_event=level(outcome.non_event),
            classes=tuple(self.level(name, each) for each in outcome.classes),
            competing=tuple(self.level(name, each) for each in outcome.competing),
            time=time and self._with_unit(time),
            event_name=self.row("event", name).name or event_name(outcome),
        )

    def _with_unit(self, name: str) -> str:
        return with_unit(self.column(name), self.row("column", name).unit)

    def in_order(self, column: str, levels: Iterable[str]) -> tuple[str, ...]:
        """Those that have a number come first. The others follow as they are."""
        return tuple(
            sorted(levels, key=lambda each: float(self.row("level", column, each).order or "inf"))
        )


def event_name(outcome: Outcome) -> str:
    """What the risks are of, as "death". Empty if the author has not said."""
    return outcome.event_name if isinstance(outcome, NamedOutcome) else ""


@lru_cache(maxsize=16)
def _from_text(text: str) -> Labels:
    return Labels(tuple(from_csv(text) if text else ()))

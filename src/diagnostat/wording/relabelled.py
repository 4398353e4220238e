"""A copy of a result in the author's words, which is all that wording and reports ever see.

Results, the files that programs read and saved models keep the table's own names. This is the one
place where labels are applied, so nothing that prints a name needs to know about them.

Every `Variable` and `Outcome` within a result is replaced, and so are the names in its sentences.
A name that is held as bare text is found by its field (`_NAMING`, `_LEVELS`), or by standing among
other names, as in an index. A result that keeps a name in some other way must add its field here.
"""

import re
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import fields, is_dataclass
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from diagnostat.families.outcome import Outcome
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.messages import Note
from diagnostat.models.registry import CANDIDATES
from diagnostat.options.signs import COMPARISON
from diagnostat.tables.labelling.names import Labels
from diagnostat.tables.stored_answers import about_renamed
from diagnostat.tables.typing.variables import Variable
from diagnostat.text.labels import with_unit
from diagnostat.text.measures import MEASURES

Result = TypeVar("Result")
_NAMING = {
    *("name", "names", "column", "columns", "variable", "variables", "outcome", "time", "gate"),
    *("exposure", "term", "terms", "base", "added", "markers", "uncompared", "set_aside", "units"),
    *("first", "second", "covariates", "groups", "patient_column", "leaks", "curves"),
    *("one", "next", "last", "shown"),  # of a list in a sentence
}
_ROLES = {"entry", "strata", "weights", "psu", "survey_strata"}  # where they hold one name
_COHORTS = {"cohort", "cohorts"}
_LEVELS = {"level", "levels", "reference", "positive_label", "label", "value"}
_COEFFICIENTS = {"estimates", "covariance", "aliased", "separating"}  # of a regression
_ANSWERS = {"answers", "cell_answers"}
# A plan is the user's own input, and a model's record of its study is worded already.
_UNTOUCHED = {"Plan", "Development", "Candidate", "Facts", "Effect"}
_NAMELESS = {"_performance"}  # cached figures that are too slow to work out twice
_QUOTED = re.compile(r"""'([^']+)'|"([^"]+)\"""")
_OURS = {*CANDIDATES, *MEASURES, "threshold", "combination", "ensemble", "recommended"}
_COPY = "_relabelled"


def as_labelled_in(saved: DiagnosticModel, value: Result) -> Result:
    """Of something that a model gave, such as an explanation."""
    return (
        _Relabelling(saved.labels, saved.variables, saved.outcome).of(value)
        if saved.labels
        else value
    )


def relabelled(result: Result) -> Result:
    """Of a result or a saved model. Without labels, it is itself."""
    cohort = getattr(getattr(result, "before", result), "cohort", result)
    labels = Labels.of(getattr(cohort, "answers", {}))
    if all(row.subject == "cohort" for row in labels.rows):
        return result
    if _COPY not in vars(result):
        for name in _NAMELESS:
            getattr(result, name, None)
        variables, outcome = cohort.variables, cohort.outcome  # type: ignore[union-attr]
        vars(result)[_COPY] = _Relabelling(labels, variables, outcome).of(result)
    return vars(result)[_COPY]


class _Relabelling:
    def __init__(self, labels: Labels, variables: Iterable[Variable], outcome: Outcome):
        self.labels, self.done = labels, dict[int, Any]()
        self.outcome = outcome.name
        self.levels = {(r.source, r.level): r.name for r in labels.rows if r.level and r.name}
        self.columns = {
            r.source: labels.column(r.source) for r in labels.rows if r.subject != "cohort"
        }
        self.names = dict(self.columns)  # terms too
        for each in variables:
            name = self.names[each.name] = labels.column(each.name)
            self.names.setdefault(f"blank({each.name})", f"blank({name})")
            for level in each.levels:
                new = f"{name}={labels.level(each.name, level)}"
                self.names.setdefault(f"{each.name}={level}", new)
        shown = labels.outcome(outcome)
        self.names |= {outcome.name: shown.name, outcome.time or "": shown.time or ""}

    def of(self, value: Any, field: str = "", column: str = "") -> Any:
        """`field` holds the value, and any level in it is of `column`. Unchanged, it is itself."""
        match value:
            case Note():
                return self._sentence(value)
            case str():
                return self._text(value, field, column)
            case dict() if field in _ANSWERS:
                return self._answers(value)
            case dict():
                keys = self._several(list(value), field, column)
                inner = field if field in ("groups", "aliased") else ""
                items = [self.of(each, inner, column) for each in value.values()]
                if _same(keys, value) and _same(items, value.values()):
                    return value
                (changed := copy(value)).clear()
                for key, each in zip(keys, items, strict=True):
                    changed[key] = each
                return changed
            case tuple() if hasattr(value, "_fields"):
                changes = self._changes(value, value._fields, column)
                return value._replace(**changes) if changes else value  # type: ignore[attr-defined]
            case list() | tuple() | set() | frozenset():
                items = self._several(list(value), field, column)
                return value if _same(items, value) else type(value)(items)
            case pd.DataFrame() | pd.Series():
                return self._table(value, column, field)
        if not is_dataclass(value) or isinstance(value, type) or type(value).__name__ in _UNTOUCHED:
            return value
        if id(value) not in self.done:
            self.done[id(value)] = self._record(value, column)
        return self.done[id(value)]

    def _record(self, record: Any, column: str) -> Any:
        if isinstance(record, Variable):
            return self.labels.variable(record)
        if isinstance(record, Outcome):
            return self.labels.outcome(record)
        names = [each.name for each in fields(record)]
        own = self._for_regression(record) if set(names) >= _COEFFICIENTS else {}
        changes = self._changes(record, [name for name in names if name not in own], column) | own
        if "strata" in changes and "column" in names:
            changes["strata"] = self._in_order(record, changes["strata"])
        if not changes:
            return record
        changed = copy(record)
        for name in vars(record).keys() - _NAMELESS:
            if name == _COPY or isinstance(getattr(type(record), name, None), cached_property):
                del vars(changed)[name]
        vars(changed).update(changes)
        return changed

    def _changes(self, record: Any, names: Iterable[str], column: str) -> dict[str, Any]:
        values = {name: getattr(record, name) for name in names}
        if isinstance(groups := values.get("groups"), dict):  # they stand among variables
            self.names = {each: each for each in groups} | self.names
        column = _column_of(values) or column
        changed = {
            name: self.of(
                value, "name" if name in _ROLES and isinstance(value, str) else name, column
            )
            for name, value in values.items()
        }
        return {name: value for name, value in changed.items() if value is not values[name]}

    def _for_regression(self, result: Any) -> dict[str, Any]:
        """A 0/1 variable's coefficient has the variable's name, until its levels have names."""
        classes, coefficients = ("", *result.outcome.classes), dict[str, str]()
        pairs = [("(Intercept)",) * 2]
        for old, new in zip(result.columns, self.of(result.columns), strict=True):
            self.names[old.term] = new.term
            pairs.append((old.name, new.name))
            before, after = (
                ":".join(f.levels[0] for f in c.factors if f.levels) for c in (old, new)
            )
            self.levels[old.term, before] = after
        for old, new in pairs:
            for each in classes:
                shown = self.labels.level(self.outcome, each)
                coefficients[old + f" [{each}]" * bool(each)] = new + f" [{shown}]" * bool(each)
        self.names = coefficients | self.names
        estimates = self._table(result.estimates, "")
        (by_coefficient := copy(self)).names = self.names | coefficients
        found = {name: by_coefficient.of(getattr(result, name), "terms") for name in _COEFFICIENTS}
        units = {
            row.source: row.unit
            for row in self.labels.rows
            if row.source == self.outcome and row.unit
        }
        return found | {
            "estimates": estimates.set_axis(found["estimates"].index),
            "units": self.of(units | result.units, "units"),
        }

    def _in_order(self, record: Any, strata: list[Any]) -> list[Any]:
        by_level = dict(zip((each.level for each in record.strata), strata, strict=True))
        return [by_level[level] for level in self.labels.in_order(record.column, by_level)]

    def _text(self, text: str, field: str, column: str) -> str:
        if field in _LEVELS or field == "class":
            new = self.levels.get((self.outcome if field == "class" else column, text), text)
        elif field in _COHORTS:
            new = self._condition(text)
        elif field == "conversions":
            name, colon, rule = text.rpartition(": ")
            new = self._name(name) + colon + rule
        else:
            new = self._name(text) if field in _NAMING else text
        return text if new == text else new

    def _name(self, text: str) -> str:
        """Of a column, or of a term such as clip(age, 40, 60)."""
        if text not in self.names and (bent := re.fullmatch(r"clip\((.+)((?:, \S+){2}\))", text)):
            return f"clip({self._name(bent[1])}{bent[2]}"
        return self.names[text] if text in self.names else self._condition(text)

    def _condition(self, text: str) -> str:
        """A cohort that is cut from the table has a name such as centre=B."""
        if not (sign := COMPARISON.search(text)):
            return text
        name, level = text[: sign.start()].strip(), text[sign.end() :].strip()
        if name not in self.columns:
            return text
        return self.columns[name] + sign[0] + self.labels.level(name, level)

    def _several(self, items: list[Any], field: str, column: str) -> list[Any]:
        if field not in _NAMING | _LEVELS | {"class"} and self._are_names(items):
            field = "names"
        return [self.of(each, field, column) for each in items]

    def _are_names(self, items: list[Any]) -> bool:
        """A column may well be called "score", as one of our models is."""
        return all(isinstance(each, str) and each in self.names for each in items) and not all(
            each in _OURS for each in items
        )

    def _table(self, table: Any, column: str, field: str = "") -> Any:
        changed = table.copy(deep=False)
        if table.ndim == 2:
            owners = table["variable"] if "variable" in table else [column] * len(table)
            for at, (name, cells) in enumerate(table.items()):
                if cells.dtype.kind == "O":
                    held = "names" if self._are_names(cells.tolist()) else str(name)
                    pairs = zip(cells, owners, strict=True)
                    new = [self.of(cell, held, str(owner)) for cell, owner in pairs]
                    changed.isetitem(at, pd.Series(new, table.index, cells.dtype))
            names = self._several(table.columns.tolist(), "names" * (field == "contributions"), "")
            changed.columns = pd.Index(names, name=table.columns.name)
        if table.index.dtype.kind == "O" and table.index.nlevels == 1:
            index = table.index.tolist()
            is_named = table.index.name in _NAMING or all(each in self.names for each in index)
            index = self._several(index, "names" * is_named, column)
            changed.index = pd.Index(index, name=table.index.name)
        return changed

    def _sentence(self, note: Note) -> Note:
        if note.template == "{column}":  # in a criterion or a definition, whose numbers need a unit
            name = note.values["column"]
            unit = self.labels.row("column", name).unit
            return Note("{column}", column=with_unit(self._name(name), unit))
        column, values = _column_of(note.values), {}
        for key, value in note.values.items():
            values[key] = self.of(
                value, key, note.values.get("gate", column) if key == "level" else column
            )
            if values[key] is value and type(value) is str and key not in _LEVELS:
                values[key] = self._within(value)
        return (
            note if _same(values.values(), note.values.values()) else Note(note.template, **values)
        )

    def _within(self, text: str) -> str:
        """Names that are listed in quotes."""

        def replaced(quoted: re.Match[str]) -> str:
            name = quoted[1] or quoted[2]
            return repr(self.names[name]) if name in self.names else quoted[0]

        return text if (new := _QUOTED.sub(replaced, text)) == text else new

    def _answers(self, answers: Mapping[str, Any]) -> dict[str, Any]:
        """Only the cohorts' labels are left, so that nothing is renamed twice."""
        rows = (row for row in self.labels.rows if row.subject == "cohort")
        cohorts = Labels(tuple(row._replace(source=self._condition(row.source)) for row in rows))
        names = {name: self.names[name] for name in self.columns}
        moved = about_renamed({"convert": answers.get("convert", ())}, names)
        accepted = list(map(self._name, answers.get("accept", ())))
        return {**answers, **moved, "accept": accepted, "labels": cohorts.text}


def _column_of(values: Mapping[str, Any]) -> str:
    found = (values.get(key) for key in ("column", "variable", "exposure", "name"))
    return next((each for each in found if isinstance(each, str)), "")


def _same(new: Iterable[object], old: Iterable[object]) -> bool:
    return all(a is b for a, b in zip(new, old, strict=True))

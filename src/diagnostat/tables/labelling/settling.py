"""Match a sheet's rows to a table's columns and levels, or to a saved model's."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

from diagnostat.errors import DataError, DataWarning, listing, require_choice
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.tables.answers import Repeated
from diagnostat.tables.labelling.hints import COHORTS
from diagnostat.tables.labelling.names import Labels
from diagnostat.tables.labelling.rows import Label
from diagnostat.tables.labelling.sheet_file import read_labels
from diagnostat.tables.quoted import without_private_text
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.cells import label_key, matching
from diagnostat.tables.typing.variables import OTHER, Variable, level_codes

_MOST_LISTED = 12


def settled_labels(given: Mapping[str, object], *tables: Table) -> dict[str, str]:
    """The answer `labels` as text, spelt as the first of these tables spells things.

    A sheet that was checked against an earlier table may name what this one lacks.
    """
    if (sheet := given.get("labels")) is None:
        return {}
    return _as_answer(Labels(tuple(_matched(sheet, tables, {}))))


def labels_for_model(
    given: Mapping[str, object],
    table: Table,
    stored: Labels,
    variables: Sequence[Variable],
    outcome: Outcome,
    renamed: Outcome | None = None,
) -> dict[str, str]:
    """The model's own labels under any that are given. `renamed` is its outcome in this table."""
    # What the study called its validation set is no name for these patients.
    labels = Labels(tuple(row for row in stored.rows if row.subject != "cohort"))
    if (sheet := given.get("labels")) is not None:
        known = {each.name: each.levels for each in (*variables, *outcome_columns(outcome))}
        for row in labels.rows:
            if row.level not in known.setdefault(row.source, ()) and row.level:
                known[row.source] += (row.level,)
        own = Labels(tuple(_matched(sheet, [table], known)))
        labels = labels.overlaid(own.rows)
        require_named_once(labels, variables, outcome)
        for each in (*variables, *outcome_columns(outcome)):
            if own.in_order(each.name, each.levels) != each.levels:
                raise DataError(
                    "`labels` puts the levels of {name!r} in another order than the saved model's, "
                    "which is {levels}. A model keeps its order, so empty those cells.",
                    name=each.name,
                    levels=listing(each.levels, _MOST_LISTED),
                )
    if renamed:
        names = {outcome.name: renamed.name, outcome.time: renamed.time}
        moved = (row._replace(source=names.get(row.source) or row.source) for row in labels.rows)
        labels = Labels(tuple(moved)).overlaid(labels.rows)
    return _as_answer(labels) if labels or sheet is not None else {}


def outcome_columns(outcome: Outcome) -> list[Variable]:
    """The outcome's column, with its labels from the reference, and any follow-up time."""
    labels = () if outcome.facts.is_amount else outcome.labels
    return [Variable(outcome.name, labels), *map(Variable, filter(None, [outcome.time]))]


def require_named_once(
    labels: Labels, variables: Sequence[Variable], outcome: Outcome | None
) -> None:
    """Among the columns of one analysis, and among the levels of each."""
    columns = [*variables, *(outcome_columns(outcome) if outcome else ())]
    _require_distinct(labels.row("column", each.name) for each in columns)
    for each in columns:
        _require_distinct(labels.row("level", each.name, level) for level in each.levels)


def check_cohort_names(labels: Labels, names: Sequence[str]) -> None:
    """One sheet may serve several studies, so a cohort that this one lacks does not stop it."""
    for row in labels.rows:
        if row.subject == "cohort" and row.source not in names and row.source not in COHORTS:
            said = Note(
                "`labels` names the cohort {name!r}, but this study's are {names}.",
                name=row.source,
                names=listing(names),
            )
            warnings.warn(DataWarning(said), stacklevel=2)
    _require_distinct(labels.row("cohort", name) for name in names)


def _as_answer(labels: Labels) -> dict[str, str]:
    return {"labels": Repeated(labels.text)}


def _require_distinct(rows: Iterable[Label]) -> None:
    first: dict[str, Label] = {}
    for row in rows:
        other = first.setdefault(name := row.name or row.level or row.source, row)
        if other[:3] != row[:3]:
            raise DataError(
                "With `labels`, both {first} and {second} would be called {name!r}. Give each its "
                "own name. To merge levels, use `recode`.",
                first=other.about,
                second=row.about,
                name=name,
            )


def _matched(
    sheet: object, tables: Sequence[Table], known: Mapping[str, Sequence[str]]
) -> Iterator[Label]:
    @cache
    def levels_of(name: str) -> list[str]:
        found = list(known.get(name, ()))
        for table in tables:
            with suppress(DataError):  # a column that cannot be read says so if it is used
                if own := table.find(name):
                    found += level_codes(table.column(own, "categorical").cells)[1]
        return list(dict.fromkeys([*found, OTHER]))

    rows, is_strict = dict[tuple[str, ...], Label](), not isinstance(sheet, Repeated)
    names = list(dict.fromkeys([*known, *(name for table in tables for name in table.names)]))
    for row in read_labels(sheet):
        if row.subject != "cohort":
            name = row.source if row.source in known else tables[0].find(row.source)
            name = name or matching(row.source, names)
            level = name and row.level and matching(row.level, levels_of(name))
            if is_strict and not name:
                _refuse_column(row, names)
            if is_strict and level is None:
                _refuse_level(row, _public(tables[0], row.source, levels_of(str(name))[:-1]))
            row = row._replace(source=name or row.source, level=level or row.level)
        if rows.setdefault(row[:3], row) != row:
            raise DataError("`labels` has two rows for {what}. Keep one.", what=row.about)
    _require_one_order(rows.values())
    for row in rows.values():
        is_checked = not (is_strict and row.level) or row.level in known.get(row.source, ())
        # Text that only a patient or two have is never printed, and must not be kept.
        if is_checked or _public(tables[0], row.source, [row.level]):
            yield row


def _public(table: Table, name: str, levels: Sequence[str]) -> list[str]:
    entries = {f"{name}={level}": level for level in levels[: _MOST_LISTED + 1]}
    kept = without_private_text(table, {"missing": list(entries)})["missing"]
    return [entries[entry] for entry in kept if entry in entries]


def _refuse_column(row: Label, names: Sequence[str]) -> None:
    try:
        require_choice(Note("column"), row.source, names)
    except DataError as error:
        raise DataError("In `labels`: {problem}", problem=error.message) from None


def _refuse_level(row: Label, levels: Sequence[str]) -> None:
    raise DataError(
        "`labels` names {what}, which no row has. Its levels are {levels}. Correct or delete that "
        "row.",
        what=row.about,
        levels=listing(sorted(levels, key=label_key), _MOST_LISTED),
    )


def _require_one_order(rows: Iterable[Label]) -> None:
    first: dict[tuple[str, float], Label] = {}
    for row in rows:
        if row.order and (other := first.setdefault((row.source, float(row.order)), row)) != row:
            raise DataError(
                "`labels` gives both {first} and {second} the order {order}. Give each its own.",
                first=other.about,
                second=row.about,
                order=row.order,
            )

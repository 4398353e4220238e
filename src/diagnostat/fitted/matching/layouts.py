"""Which hospital's export a table is, for a model that has read those of several.

A model keeps the answers for each table that it was built or updated on. One hospital's codes,
units and fills say nothing of another's, so a table is read by the set whose names it has.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from diagnostat.errors import Choice, Question, ask
from diagnostat.fitted.matching.likeness import Wanted
from diagnostat.fitted.matching.questions import located
from diagnostat.messages import Note
from diagnostat.tables.quoted import column_and_rule, rows_with
from diagnostat.tables.reading import Table
from diagnostat.tables.renaming import as_in_file, with_names
from diagnostat.tables.stored_answers import recodings, rules_for
from diagnostat.tables.typing.cells import decimal_marks, matching


class Layout(NamedTuple):
    table: Table  # under the model's names
    stored: Mapping[str, Any]


def choose_layout(
    table: Table,
    given: Mapping[str, Any],
    kept: Sequence[Mapping[str, Any]],
    wanted: Sequence[Wanted],
    names: Collection[str],
) -> Layout:
    """`kept` are the model's sets of answers, the latest first, and `names` all its columns."""
    needed, fitting = {each.name for each in wanted}, list[Layout]()
    for stored in kept:
        pairs = _pairs(table, stored)
        is_whole = all(old and _may_rename(table, old, new) for old, new in pairs if new in needed)
        if is_whole or stored is kept[-1]:
            ask(_doubts(table, pairs, needed))
            fitting.append(Layout(with_stored_names(table, stored), stored))
    absent = [sum(not located(each.table, name, names) for name in needed) for each in fitting]
    chosen, *others = (each for each, n in zip(fitting, absent, strict=True) if n == min(absent))

    def own_names(layout: Layout) -> set[str]:
        return {old for old, new in _pairs(table, layout.stored) if old and new in needed}

    alike = [each.stored for each in (chosen, *others) if own_names(each) == own_names(chosen)]
    ask(q for each in wanted for q in _coding_questions(chosen.table, given, alike, each))
    return Layout(chosen.table, _without_foreign_rules(chosen, wanted, names))


def _pairs(table: Table, stored: Mapping[str, Any]) -> list[tuple[str | None, str]]:
    """Each stored renaming: the file's column, if it has it, and the model's name."""
    own = as_in_file(table)
    return [
        column_and_rule(own, entry) or (None, entry.partition("=")[2])
        for entry in stored.get("rename", ())
    ]


def _may_rename(table: Table, old: str, new: str) -> bool:
    """What the user gives for this table comes first."""
    if old in table.renamed:
        return table.renamed[old] == new
    return new not in table.renamed.values()


def with_stored_names(table: Table, stored: Mapping[str, Any]) -> Table:
    """Renamed as an earlier table was, wherever this one lacks the new name."""
    entries = [
        f"{old}={new}"
        for old, new in _pairs(table, stored)
        if old and _may_rename(table, old, new) and table.find(new) in (None, old)
    ]
    return with_names(table, entries)


def _doubts(
    table: Table, pairs: list[tuple[str | None, str]], needed: Collection[str]
) -> Iterator[Question]:
    for old, new in pairs:
        is_open = old and new in needed and new not in table.renamed.values()
        if is_open and (own := table.find(new)) not in (None, old):
            message = Note(
                "The table has both {old!r} and {own!r}. In an earlier table, {old!r} was the "
                "model's {name!r}. Which is it here?",
                old=old,
                own=own,
                name=new,
            )
            choices = (
                Choice(Note("{text}", text=each), {"rename": [f"{each}={new}"]})
                for each in (old, own)
            )
            yield Question("stored_name", (new,), message, tuple(choices))


def _coding_questions(
    table: Table, given: Mapping[str, Any], sets: Sequence[Mapping[str, Any]], wanted: Wanted
) -> Iterator[Question]:
    """Two hospitals have one name for a column, but a code in it means different things."""
    if len(sets) < 2 or not (name := table.find(wanted.name)):
        return
    if any(rules_for(table, name, each.get("convert", ())) for each in sets):
        return  # its stored numbers are in another unit than an answer's would be
    rules, settled = [recodings(table, name, each) for each in sets], recodings(table, name, given)
    codes = [
        old
        for old in dict.fromkeys(old for each in rules for old in each)
        if old not in settled and rows_with(table, name, old).any()
    ]
    readings = [
        reading
        for reading in dict.fromkeys(tuple(each.get(old, old) for old in codes) for each in rules)
        if all(
            matching(new, wanted.levels) if wanted.levels else decimal_marks(new) for new in reading
        )
    ]
    if len(readings) > 1:
        message = Note(
            "The tables that this model was built and updated on coded {name!r} in different "
            "ways. How is it coded here?",
            name=wanted.name,
        )
        choices = []
        for reading in readings:
            pairs = list(zip(codes, reading, strict=True))
            label = Note("{text}", text=", ".join(f"{old} → {new}" for old, new in pairs))
            choices.append(Choice(label, {"recode": [f"{name}={a}:{b}" for a, b in pairs]}))
        yield Question("stored_codes", (wanted.name,), message, tuple(choices))


def _without_foreign_rules(
    layout: Layout, wanted: Sequence[Wanted], names: Collection[str]
) -> dict[str, Any]:
    """A column under a new name comes from another system, whose 1 and 2 may be the other way."""
    table, stored = layout
    familiar = _pairs(table, stored)
    fresh = {new for old, new in table.renamed.items() if old != new and (old, new) not in familiar}
    coded = {
        each.name
        for each in wanted
        if each.name in fresh
        and each.levels
        and any(
            decimal_marks(old) and not matching(old, each.levels)
            for old in recodings(table, each.name, stored)
        )
    }
    # The model's rules for a name that now stands for another of its columns.
    moved = {old for old, new in table.renamed.items() if new in names and old in names}
    moved -= {*table.names}

    def stays(keyword: str, entry: str) -> bool:
        name, _, rule = entry.partition("=")
        found = column_and_rule(table, entry)
        is_code = keyword == "recode" and decimal_marks(rule.rpartition(":")[0].strip())
        return name.strip() not in moved and not (is_code and found and found[0] in coded)

    return {
        keyword: value if isinstance(value, str) else [e for e in value if stays(keyword, e)]
        for keyword, value in stored.items()
    }

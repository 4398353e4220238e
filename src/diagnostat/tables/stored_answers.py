"""The answers that a model keeps, and which of them apply to a later table.

A model keeps each number that `fill` or `recode` supplies in the unit of its equation, so that it
is right whichever unit a later table is in.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from diagnostat.tables.answers import cell_answers, merge_options
from diagnostat.tables.cell_rules import STEPS
from diagnostat.tables.conversions import NUMBER, UNCHANGED, Conversion, converted, is_whole
from diagnostat.tables.expressions.parsing import parse
from diagnostat.tables.expressions.tree import renamed_in, spelt
from diagnostat.tables.quoted import column_and_rule
from diagnostat.tables.reading import Table
from diagnostat.tables.renaming import renamings
from diagnostat.tables.typing.cells import label_key, level_name


def rules_for(table: Table, name: str, entries: Iterable[str]) -> list[str]:
    """The entries that are about one column, less its name."""
    found = filter(None, (column_and_rule(table, entry) for entry in entries))
    return [rule for column, rule in found if column == name]


def recodings(table: Table, name: str, answers: Mapping[str, Any]) -> dict[str, str]:
    """What each label of one column is read as, by its `label_key`."""
    parts = (rule.rpartition(":") for rule in rules_for(table, name, answers.get("recode", ())))
    return {label_key(old): new.strip() for old, _, new in parts}


def applicable(table: Table, stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a model's rules whose columns this table has, and that are not given anew."""
    rules = {
        keyword: [entry for entry in stored.get(keyword, ()) if _applies(table, keyword, entry)]
        for keyword in STEPS
    }
    rules["convert"] = _not_replaced(table, rules["convert"], given.get("convert", ()))
    return rules


def _applies(table: Table, keyword: str, entry: str) -> bool:
    found = column_and_rule(table, f"{entry}=" if keyword == "numeric" else entry)
    if not found or keyword != "fill":
        return bool(found)
    value, _, condition = found[1].partition(" if ")
    if re.fullmatch(r"same \S+", value):
        return bool(table.find(value.removeprefix("same ")))
    return not condition or bool(column_and_rule(table, condition))


def _not_replaced(table: Table, stored: Iterable[str], given: Iterable[str]) -> list[str]:
    """A conversion that is given takes the place of the model's own for the whole column."""
    names = {found[0] for entry in given if (found := column_and_rule(table, entry))}
    return [
        entry
        for entry in stored
        if not ((found := column_and_rule(table, entry)) and found[0] in names)
        or not is_whole(found[1])
    ]


def lasting(table: Table, stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """What a model of this table keeps: its parent's `stored` answers, and those `given`."""
    former = {old: new for old, new in table.renamed.items() if old not in table.names}
    given = about_renamed(cell_answers(given), former) | {"rename": renamings(table)}
    in_force = [*applicable(table, stored, given)["convert"], *given.get("convert", ())]
    own = given | {
        keyword: [_in_new_unit(table, keyword, entry, in_force) for entry in given.get(keyword, ())]
        for keyword in ("recode", "fill")
    }
    # A table that needed no conversion does not show that the next one will need none.
    own["convert"] = [
        entry
        for entry in given.get("convert", ())
        if Conversion.of(entry.rpartition("=")[2]) != Conversion.of(UNCHANGED)
    ]
    earlier = {
        **stored,
        "rename": (),
        "recode": [e for e in stored.get("recode", ()) if not _is_recoded(table, e, given)],
        "convert": _not_replaced(table, stored.get("convert", ()), own["convert"]),
        "missing": [e for e in stored.get("missing", ()) if e not in given.get("not_missing", ())],
        "not_missing": [
            e for e in stored.get("not_missing", ()) if e not in given.get("missing", ())
        ],
    }
    return merge_options(earlier, own)


def _is_recoded(table: Table, entry: str, given: Mapping[str, Any]) -> bool:
    name, rule = column_and_rule(table, entry) or ("", "")
    return label_key(rule.rpartition(":")[0]) in recodings(table, name, given)


def _supplied(table: Table, keyword: str, entry: str) -> tuple[str, re.Match[str]] | None:
    """The column, and the rule in three groups, of which the second is the number it supplies."""
    name, rule = column_and_rule(table, entry) or ("", "")
    pattern = rf"(.*:\s*)({NUMBER})()" if keyword == "recode" else rf"()({NUMBER})(\s+if .*|)"
    return (name, found) if (found := re.fullmatch(pattern, rule)) else None


def supplied_columns(table: Table, answers: Mapping[str, Any]) -> list[str]:
    """The columns for which an answer supplies a number."""
    found = (_supplied(table, k, entry) for k in ("recode", "fill") for entry in answers.get(k, ()))
    return list(dict.fromkeys(name for name, _ in filter(None, found)))


def _in_new_unit(table: Table, keyword: str, entry: str, conversions: list[str]) -> str:
    if not (supplied := _supplied(table, keyword, entry)):
        return entry
    name, (before, number, after) = supplied[0], supplied[1].groups()
    value = float(converted(np.array(float(number)), rules_for(table, name, conversions)))
    return entry if value == float(number) else f"{name}={before}{level_name(value)}{after}"


def about_renamed(stored: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """A model's answers, for a table in which some columns have other names."""

    def moved(keyword: str, entry: str) -> str:
        if keyword == "numeric":
            return names.get(entry, entry)
        if keyword == "where":
            return spelt(renamed_in(parse(entry), lambda name: names.get(name, name)))
        if keyword == "derive":
            return entry
        if keyword == "rename":
            old, _, new = entry.partition("=")
            return f"{old}={names.get(new, new)}"
        for old, new in names.items():
            if found := re.match(rf"\s*{re.escape(old)}\s*=", entry, re.IGNORECASE):
                return f"{new}={entry[found.end() :]}"
        return entry

    return {
        keyword: value if isinstance(value, str) else [moved(keyword, each) for each in value]
        for keyword, value in stored.items()
    }

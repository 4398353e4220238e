"""A survey's weights, strata and sampling units, which are never predictors."""

from collections.abc import Collection, Mapping
from contextlib import suppress

import numpy as np

from diagnostat.errors import Choice, DataError, Question, listing
from diagnostat.messages import Note
from diagnostat.tables.checks.beside import Beside
from diagnostat.tables.checks.sample import CheckedRows
from diagnostat.tables.roles.survey import (
    DesignColumn,
    design_column,
    is_unlike_a_body,
    may_be_design,
)

_MOST_WEIGHTS = 4  # offered; a survey may have a hundred more, for replicates


def design_columns(
    sample: CheckedRows, beside: Beside, given: Mapping[str, str], taken: Collection[str]
) -> list[DesignColumn]:
    """Those not `given` a role. Doubtful ones count only beside another part of a design."""
    table, found = beside.table, []
    for name in filter(may_be_design, table.names):
        with suppress(DataError):
            if name not in taken:
                found.append(design_column(name, table.column(name).cells.iloc[beside.rows]))
    columns = [each for each in found if each]
    roles = {each.role for each in columns} | given.keys() - {"entry", "strata"}
    if {"psu", "survey_strata"} <= roles and "weights" not in roles:
        columns += [
            DesignColumn(name, "weights", False, False)
            for name, values in beside.numbers.items()
            if name not in taken and np.all(values > 0) and is_unlike_a_body(values)
        ]
    if given.keys() & {"weights", "psu", "survey_strata"}:
        return [each for each in columns if each.is_sure or each.role not in given]
    used = {variable.name for variable in sample.variables}
    if any(
        each.stands_alone and (each.name in used or _is_plain(each, beside)) for each in columns
    ):
        return [each for each in columns if each.role != "weights" or _is_weight(each, columns)]
    return columns if "weights" in roles and len(roles) > 1 else []


def _is_plain(column: DesignColumn, beside: Beside) -> bool:
    """Small numbers that are only called "weight" are not pursued once they are passed over."""
    is_large = np.nanmedian(beside.numbers.get(column.name, [0])) > 200
    return bool(is_large or column.name.casefold() not in ("weight", "wt"))


def _is_weight(column: DesignColumn, columns: list[DesignColumn]) -> bool:
    others = [each for each in columns if each.role == "weights" and each.stands_alone]
    return column.stands_alone or not others


def survey_question(
    sample: CheckedRows, columns: list[DesignColumn], given: Mapping[str, str]
) -> Question | None:
    used = {variable.name for variable in sample.variables}
    names = [each.name for each in columns]
    lacking = [each for each in columns if each.role not in given]
    if not sample.analysis.takes_design and given:
        return None
    if not any(each.name not in sample.accepted for each in lacking):
        return None
    message = Note(
        "{names} seem to describe a survey's design: its weights, strata or sampling units. In "
        "such a sample some people stand for more of the population than others. Ignoring that "
        "gives the sample's prevalence and effects, which may be far from the population's.",
        names=listing(names),
    )
    choices = []
    if sample.analysis.takes_design and not (sample.outcome and sample.outcome.competing):
        groups = {e.role: e.name for e in sorted(lacking, key=lambda each: each.is_sure)}
        weights = [each.name for each in lacking if each.role == "weights"][:_MOST_WEIGHTS]
        for design in [groups | {"weights": name} for name in weights] or [groups]:
            spare = [name for name in names if name not in design.values()]
            label = Note("Allow for the design, with {names}", names=listing(design.values()))
            unused = {"exclude": spare, "accept": spare} if spare else {}
            choices.append(Choice(label, {**design, **unused}))
    label = Note("Leave them out, and describe only this sample")
    if given.keys() & {"weights", "psu", "survey_strata"}:
        label = Note("Leave them out of the predictors")
    choices.append(Choice(label, {"exclude": names, "accept": names}))
    if used & {*names} and not any(each.is_sure for each in columns):
        choices.append(Choice(Note("They are ordinary variables"), {"accept": names}))
    return Question("survey_design", tuple(names), message, tuple(choices))


def unweighted_caution(
    sample: CheckedRows, columns: list[DesignColumn], given: Mapping[str, str]
) -> list[str]:
    used = {variable.name for variable in sample.variables}
    unused = [each.name for each in columns if each.role == "weights" and each.name not in used]
    if not unused or "weights" in given:
        return []
    return [
        Note(
            "The survey weights in {names} were not used, so the figures describe this sample, "
            "and not the population that it was drawn from.",
            names=listing(unused, 3),
        )
    ]

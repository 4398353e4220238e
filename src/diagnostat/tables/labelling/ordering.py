"""Put levels in the author's order. This is all that a sheet of labels changes in an analysis."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from diagnostat.errors import DataError, listing
from diagnostat.messages import Note
from diagnostat.tables.labelling.names import Labels
from diagnostat.tables.labelling.settling import outcome_columns, require_named_once
from diagnostat.tables.roles.survival import Target
from diagnostat.tables.typing.variables import Variable


def put_in_order(
    labels: Labels, variables: dict[str, Variable], values: np.ndarray, target: Target | None
) -> Target | None:
    """`variables` and `values` are changed in place."""
    require_named_once(labels, list(variables.values()), target.outcome if target else None)
    for position, (name, variable) in enumerate(variables.items()):
        if (levels := labels.in_order(name, variable.levels)) != variable.levels:
            variables[name] = replace(variable, levels=levels)
            values[:, position] = _recoded(values[:, position], variable.levels, levels)
    if target is None or target.questions:
        return target
    outcome, own = target.outcome, outcome_columns(target.outcome)[0].levels
    if (levels := labels.in_order(outcome.name, own)) == own:
        return target
    if not outcome.classes or outcome.ordered:
        raise DataError(
            "`labels` puts the outcome {name!r} in another order than {levels}, which would change "
            "what is predicted. Empty those cells, and use `event` or `order` for that.",
            name=outcome.name,
            levels=listing(own),
        )
    y = _recoded(target.y, own, levels)
    return replace(target, outcome=replace(outcome, classes=levels), y=y)


def unused_rows(
    labels: Labels, variables: dict[str, Variable], names: Collection[str]
) -> Iterator[Note]:
    """What the sheet says to no effect. `names` are the table's columns."""
    sources = dict.fromkeys(row.source for row in labels.rows if row.subject != "cohort")
    if absent := [name for name in sources if name not in names]:
        yield Note("`labels` names {names}, which this table lacks.", names=listing(absent))
    coded = dict.fromkeys(row.source for row in labels.rows if row.subject == "level")
    if numeric := [name for name in coded if name in variables and not variables[name].levels]:
        yield Note(
            "`labels` has levels for {names}, which was analysed as a number. If its numbers are "
            "codes, add it to `categorical`.",
            names=listing(numeric),
        )


def _recoded(codes: np.ndarray, before: Sequence[str], after: Sequence[str]) -> np.ndarray:
    positions = np.array([*map(after.index, before), np.nan])
    return positions[np.nan_to_num(codes, nan=-1).astype(np.intp)]

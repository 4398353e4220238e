"""Decide what kind of outcome a column holds, or ask."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, DataError, Question, listing, require_choice
from diagnostat.families.facts import Facts
from diagnostat.families.known import COX, FAMILIES, GAUSSIAN, ORDINAL
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.tables.answered import AnsweredTable, open_answered
from diagnostat.tables.answers import cell_answers
from diagnostat.tables.checks import outcomes
from diagnostat.tables.checks.analyses import Capabilities
from diagnostat.tables.checks.outcomes import MOST_CLASSES
from diagnostat.tables.checks.status import likeliest_events, plain_event
from diagnostat.tables.outcome import event_position, require_two_labels
from diagnostat.tables.quoted import among
from diagnostat.tables.reading import Names, as_names
from diagnostat.tables.roles.competing import sort_statuses
from diagnostat.tables.roles.names import reason_to_set_aside
from diagnostat.tables.roles.survival import (
    Target,
    left_blank,
    with_checked_event,
    with_later_rows,
    with_time,
)
from diagnostat.tables.roles.time_names import means_censored
from diagnostat.tables.typing.cells import label_key, level_name, matching
from diagnostat.tables.typing.columns import FEW
from diagnostat.tables.typing.variables import (
    OTHER,
    is_numeric,
    level_codes,
    natural_order,
    numbers,
)

Horizons = float | Sequence[float] | None


@dataclass(frozen=True)
class Request:
    """What the user said of the outcome."""

    name: str
    event: object = None
    family: str | None = None
    order: Names = None
    time: str | None = None
    horizon: Horizons = None
    allow_continuous: bool = False
    competing: object = None  # a label, or a list of them

    @property
    def competes(self) -> bool:
        return self.competing not in (None, "", [], ())


def read_target(
    table: AnsweredTable, rows: np.ndarray, request: Request, analysis: Capabilities
) -> Target:
    family = _family(request)
    if family and analysis.families:
        require_choice(Note("family"), family.name, analysis.families)
    if request.time:
        status = _read_labels(table, with_later_rows(table, rows), request, family, analysis)
        return with_time(table, rows, status, request.time, request.horizon, analysis)
    open_to_numbers = family.is_amount if family else request.event is None
    if open_to_numbers and (found := _as_number(table, rows, request, analysis)):
        return found
    target = _read_labels(table, rows, request, family, analysis)
    return with_checked_event(target, None) if analysis.needs_event else target


def _read_labels(
    table: AnsweredTable,
    rows: np.ndarray,
    request: Request,
    family: Facts | None,
    analysis: Capabilities,
) -> Target:
    name, accepted = request.name, request.name in table.answers.get("accept", ())
    graded, timed = bool(family and family.is_ordered), bool(family and family.has_time)
    several = bool(family and family.has_classes)
    column = table.column(name, "categorical")
    codes, labels = level_codes(column.cells.iloc[rows])
    # Where codes have value labels, a code names its label.
    named = {level_name(code): text for code, text in table.sheet.labels.get(name, {}).items()}
    event = request.event
    if named and event is None and (family is None or family.has_event):
        event = 1 if set(table.column(name, levels=named).cells.dropna()) == {0, 1} else None
    if event is not None and matching(level_name(event), named.values()) is None:
        event = named.get(level_name(event), event)
    if request.competes:
        statuses = sort_statuses(name, column.cells, rows, event, request.competing, named)
        return Target(statuses.outcome, statuses.codes, column.notes, statuses.questions)
    if timed and [label_key(label) for label in labels] in (["1"], ["true"]):
        labels.append("0" if labels == ["1"] else "false")  # nobody was censored
    is_tick = timed and len(labels) == 1 and not (accepted or means_censored(labels[0]))
    if is_tick and left_blank(table, name)[rows].sum() > max(5, len(rows) / 20):
        event, labels = labels[0], [*labels, "censored"]  # a blank is asked about
    if timed and event is None:
        event = plain_event(labels)
    require_two_labels(name, labels)
    sizes = dict(zip(labels, np.bincount(codes + 1, minlength=len(labels) + 1)[1:], strict=True))
    declared = [*named.values(), *map(level_name, getattr(column.cells.dtype, "categories", ()))]
    ranked = sorted(labels, key=natural_order)
    if named or getattr(column.cells.dtype, "ordered", False):
        ranked.sort(key=lambda label: declared.index(label) if label in declared else len(declared))
    elif graded and not request.order and not outcomes.are_numbers(labels):
        raise DataError(
            "Give the grades of {name!r} from the lowest with `order`. They are {labels}.",
            name=name,
            labels=listing(ranked, MOST_CLASSES),
        )
    if request.order:
        ranked = _in_order(name, labels, request.order, named)
    sizes = {label: int(sizes[label]) for label in ranked}
    questions: list[Question] = []
    if len(labels) > 2 and (several or not accepted or event is None):
        _require_few(name, labels)
        if several:
            questions += outcomes.small_classes(name, sizes, graded)
        else:
            chosen = event_position(name, labels, event)
            first = {
                label: column.cells.index[rows[np.argmax(codes == labels.index(label))]]
                for label in labels
            }
            questions.append(
                outcomes.several_labels(
                    name, sizes, first, None if chosen is None else labels[chosen], family, analysis
                )
            )
        if timed:
            guess = likeliest_events(name, labels, None if chosen is None else labels[chosen])
            y = np.array([*(label in guess for label in labels), np.nan])[codes]
            return Target(Outcome(name, guess[0], OTHER), y, column.notes, tuple(questions))
        outcome = Outcome(name, classes=tuple(ranked), ordered=graded)
        y = np.array([*map(ranked.index, labels), np.nan])[codes]
        return Target(outcome, y, column.notes, tuple(questions))
    position = event_position(name, labels, ranked[-1] if graded else event)
    if position is None:
        position = labels.index(ranked[-1])
        if analysis.needs_event:
            questions.append(outcomes.which_event(name, sizes))
    outcome = Outcome(name, labels[position], labels[1 - position] if len(labels) == 2 else OTHER)
    y = np.where(codes < 0, np.nan, codes == position)
    is_assumed = request.event is None and not (questions or graded or plain_event(labels))
    return Target(outcome, y, column.notes, tuple(questions), is_assumed=is_assumed)


def require_one_outcome(table: AnsweredTable, request: Request) -> None:
    """Joining rows keeps the first value, which would lose an event at a later visit."""
    if key := table.answers.get("join_rows"):
        parts = open_answered(table.original, cell_answers(table.answers))
        records = parts.column(key, "text").cells
        for name in filter(None, (request.name, request.time)):
            if parts.column(name, "categorical").cells.groupby(records).nunique().max() > 1:
                raise DataError(
                    "Rows with the same {key!r} have different outcomes in {name!r}, so they "
                    "cannot be joined. Leave out `join_rows`.",
                    key=key,
                    name=name,
                )


def _family(request: Request) -> Facts | None:
    """The one that was named, or that `time` or `order` implies."""
    family = COX if request.time else ORDINAL if request.order else None
    if request.family is not None:
        require_choice(Note("family"), request.family, FAMILIES)
        family = FAMILIES[request.family]
    timed = bool(family and family.has_time)
    if request.time and not timed:
        raise DataError(
            "`time` is for a survival outcome, but `family` is {family!r}.", family=request.family
        )
    if request.competes and not request.time:
        raise DataError("`competing` needs the follow-up time. Name that column in `time`.")
    if family and family.has_competing and not request.competes:
        raise DataError("Give the label of the competing event in `competing`.")
    if request.order and not (family and family.is_ordered):
        raise DataError("`order` is for grades. Leave it out, or leave out `family` and `time`.")
    if not request.time and (timed or request.horizon is not None):
        raise DataError("A survival outcome needs its follow-up time. Name that column in `time`.")
    if family and family.is_amount and request.event is not None:
        raise DataError("A numeric outcome has no event. Leave out `event`.")
    return family


def _as_number(
    table: AnsweredTable, rows: np.ndarray, request: Request, analysis: Capabilities
) -> Target | None:
    """The outcome as an amount, or None if it holds labels."""
    name, demanded = request.name, request.family is not None
    cells = None if demanded else table.column(name, "categorical").cells
    count = np.inf if cells is None or cells.iloc[:1000].nunique() > FEW else cells.nunique()
    if count < 3:
        return None
    try:
        column = table.column(name, "numeric" if demanded else None)
    except DataError:
        if count <= FEW:  # such as 0, 1 and "lost"
            return None
        raise
    if not is_numeric(column.cells):
        return None
    y = numbers(column.cells, name)[rows]
    distinct, counts = np.unique(y[~np.isnan(y)], return_counts=True)
    require_two_labels(name, [level_name(value) for value in distinct[:2]])
    _refuse_identifier(table, name, column.cells)
    target = Target(Outcome(name), y, column.notes)
    if demanded:
        return target
    if outcomes.may_be_codes(distinct, counts):
        return None
    if request.allow_continuous:
        return target
    if GAUSSIAN.name not in analysis.families:
        _require_few(name, distinct)
        return None
    question = Question(
        "numeric_outcome",
        (name,),
        Note(
            "Outcome {name!r} has {count} different numbers, from {low:g} to {high:g}. Is it an "
            "amount? If it should be a diagnosis, choose another column.",
            name=name,
            count=len(distinct),
            low=distinct[0],
            high=distinct[-1],
        ),
        (Choice(Note("It is an amount"), {"family": GAUSSIAN.name}),),
    )
    return replace(target, questions=(question,))


def _refuse_identifier(table: AnsweredTable, name: str, cells: pd.Series) -> None:
    is_first = name == table.names[0]
    why = reason_to_set_aside(name, cells, is_first)
    is_numbering = why == "identifier" or (is_first and why == "row counter")
    if is_numbering and cells.nunique() > FEW and name not in table.answers.get("accept", ()):
        raise DataError(
            "{name!r} seems to number the patients, so it cannot be the outcome. Choose another "
            "column. If it really is a measurement, name it in `accept`.",
            name=name,
        )


def _require_few(name: str, labels: Sized) -> None:
    if len(labels) > MOST_CLASSES:
        raise DataError(
            "Outcome {name!r} has {count} values, too many to be diagnoses or grades. Recode it, "
            "or choose another column.",
            name=name,
            count=len(labels),
        )


def _in_order(name: str, labels: list[str], order: Names, named: dict[str, str]) -> list[str]:
    """The observed labels in the user's order, which may name grades that nobody has."""
    given = order.split(",") if isinstance(order, str) else map(level_name, order or ())
    found = (
        matching(among(each.strip(), labels), labels)
        or matching(named.get(each.strip(), ""), labels)
        for each in given
    )
    ranked = as_names([label for label in found if label is not None])
    if absent := [label for label in labels if label not in ranked]:
        raise DataError(
            "Outcome {name!r} has {labels}, which `order` does not list. Add it, or give it in "
            "`missing`.",
            name=name,
            labels=listing(absent),
        )
    return ranked

"""Whether a new table is in the unit that the model's own table was, or in the model's already."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from diagnostat.errors import Choice, DataError, Question
from diagnostat.fitted.limits import Scale, centile_gap, outside, plausible_ranges
from diagnostat.fitted.new_values import conversion_choices
from diagnostat.messages import Note
from diagnostat.tables.answered import AnsweredTable, open_answered
from diagnostat.tables.checks.suspects import is_code
from diagnostat.tables.conversions import UNCHANGED, converted, is_whole
from diagnostat.tables.quoted import column_and_rule
from diagnostat.tables.reading import Table, TableLike
from diagnostat.tables.stored_answers import applicable, rules_for
from diagnostat.tables.typing.cells import to_number

_ON_NUMBERS = ("convert", "valid")
# Over the root of the count: a gap between two distributions that chance seldom gives.
_BY_CHANCE = 1.3
_MANY_BEYOND = 0.2  # of the values, that converting would make implausible
_FARTHER = 1.5
_MOSTLY_DISCARDED = 0.3  # of a column's values, beyond the share that was blank in training


def open_in_model_units(
    table: TableLike | Table,
    answers: Mapping[str, Any],
    stored: Mapping[str, Any],
    scales: Mapping[str, Scale],
    needed: Collection[str],
    unit_unknown: Collection[str],
) -> tuple[AnsweredTable, list[Question]]:
    """The table with each stored conversion applied if its values show that they need it.

    `scales` are the model's, by column. Where the values of a `needed` one cannot show it, there
    is a question. `unit_unknown` is as a `DiagnosticModel` has it.
    """
    as_written = {key: value for key, value in stored.items() if key not in (*_ON_NUMBERS, "where")}
    first = open_answered(table, answers, stored=as_written, verbatim=True)
    stored = _without_unreadable(first, stored, needed)
    opened = open_answered(first, stored=stored)
    questions: list[Question] = []
    more: dict[str, list[str]] = {"convert": [], "fill": [], "recode": []}
    for own, scale in scales.items():
        name = opened.find(own)
        if name is None or not (name in opened.unconverted or own in unit_unknown):
            continue
        rules = rules_for(opened, name, stored.get("convert", ()))
        given = rules_for(opened, name, opened.answers.get("convert", ()))
        if own in unit_unknown and any(map(is_whole, given)):
            for key in ("fill", "recode"):  # converted with their column, as they used to be
                entries = applicable(opened, stored, {})[key]
                if not rules_for(opened, name, opened.answers.get(key, ())):
                    more[key] += [f"{name}={rule}" for rule in rules_for(opened, name, entries)]
        elif own in unit_unknown and own in needed:
            questions += _fill_questions(opened, name, stored, scale)
        if not given and _is_for_the_column(rules, scale):
            verdict = _needs_converting(opened, name, rules, scale)
            if verdict is None and own in needed:
                questions.append(_which_unit(name, opened.unconverted[name], rules, scale))
            more["convert"] += [f"{name}={UNCHANGED}"] * (verdict is False)
    if any(more.values()):
        opened = open_answered(opened, more)
    return replace(opened, unmatched=first.unmatched), questions


def _without_unreadable(
    table: AnsweredTable, stored: Mapping[str, Any], needed: Collection[str]
) -> dict[str, Any]:
    """A column that the model does not use must stop nothing."""
    wanted = set(map(table.find, needed))

    def can_apply(entry: str) -> bool:
        if (found := column_and_rule(table, entry)) and found[0] not in wanted:
            try:
                table.column(found[0], "numeric")
            except DataError:
                return False
        return True

    return {**stored, **{key: list(filter(can_apply, stored.get(key, ()))) for key in _ON_NUMBERS}}


def _is_for_the_column(rules: list[str], scale: Scale) -> bool:
    """A rule for the values in a second unit leaves those in the model's unit alone."""
    return any(map(is_whole, rules)) or bool(
        np.any(converted(scale.centiles, rules) != scale.centiles)
    )


def _needs_converting(
    table: AnsweredTable, name: str, rules: list[str], scale: Scale
) -> bool | None:
    """None if the values could be in either unit, or are in neither."""
    written = table.unconverted[name]
    changed = converted(written, rules)
    telling = ~np.isnan(written) & (changed != written)
    if not telling.any():
        return True
    middles = [np.median(each[telling]) for each in (changed, written)]
    plausible = plausible_ranges(scale.span[None], scale.limits[None])[0]
    # 0 within what is plausible, 1 beyond it, and 2 if impossible.
    raw, ready = (int(outside(x, plausible)) + int(outside(x, scale.limits)) for x in middles)
    # One real patient may be flagged, but seldom lies half as far out again.
    farther = plausible * np.where((plausible > 0) == [False, True], _FARTHER, 1 / _FARTHER)
    if raw < ready and (ready == 2 or outside(middles[1], farther)):
        return True
    if raw == 2:
        if ready == 0 and not is_code(middles[1]):
            return False
        return True if telling.sum() == 1 and ready == 2 else None
    # Blanks that were filled count among the model's centiles too.
    cells = table.column(name, "numeric").cells.to_numpy(dtype=float)
    filled = cells[np.isnan(written) & ~np.isnan(cells)]
    known = ~np.isnan(written)
    gaps = [
        centile_gap(np.append(each[known], filled), scale.centiles) for each in (changed, written)
    ]
    chance = _BY_CHANCE / np.sqrt(known.sum())
    is_own_table = known.sum() >= 50 and gaps[0] <= 1.5 / known.sum() < gaps[1]
    is_clear = max(gaps) - min(gaps) > chance and min(gaps) <= max(chance, max(gaps) / 4)
    if is_own_table or (is_clear and gaps[0] < gaps[1]):
        return True
    # One ward's raw values can look like everyone's converted ones, but convert to plausible ones.
    return (
        False if is_clear and outside(changed[telling], plausible).mean() > _MANY_BEYOND else None
    )


def _which_unit(name: str, written: np.ndarray, rules: list[str], scale: Scale) -> Question:
    new, usual, rule = float(np.nanmedian(written)), scale.centiles[3], "; ".join(rules)
    message = Note(
        "When the model was built, {name!r} was converted by {rule}, and was then typically "
        "{usual:.4g}. Here it is typically {new:.4g}. Which unit is this table in?",
        name=name,
        rule=rule,
        usual=usual,
        new=new,
    )
    choices = [
        Choice(
            Note("The unit of the original table: convert it by {rule}", rule=rule),
            {"convert": [f"{name}={each}" for each in rules]},
        ),
        Choice(Note("The model's unit: leave it as it is"), {"convert": [f"{name}={UNCHANGED}"]}),
    ]
    if outside(np.array([new, converted(np.array(new), rules)]), scale.span).all():
        choices += conversion_choices(name, new, usual)
    return Question("stored_unit", (name,), message, tuple(choices))


def discarded_questions(
    table: AnsweredTable, name: str, usual: float, blank: float
) -> Iterator[Question]:
    """A valid range that the model keeps would blank a column that is in another unit.

    `usual` is its median in training, and `blank` the share that was missing.
    """
    if (discarded := table.discarded.get(name)) is None:
        return
    measured = (discarded > 0) & ~is_code(discarded) & ~table.is_hidden
    count, kept = int(measured.sum()), int(table.raw(name)[~table.is_hidden].count())
    if count <= (_MOSTLY_DISCARDED + blank) * (count + kept):
        return
    ranges = rules_for(table, name, table.lasting["valid"])
    new = float(np.median(table.unconverted.get(name, discarded)[measured]))
    message = Note(
        "In {count} row{count:plural}, {name!r} is outside the valid range that the model keeps "
        "({range}). It is typically {new:.4g} there, and was {usual:.4g} when the model was built. "
        "Is it in another unit? If the right factor is not offered, give your own in `convert`.",
        count=count,
        name=name,
        range=", ".join(ranges),
        new=new,
        usual=usual,
    )
    blanked = Choice(
        Note("Read those values as missing"), {"valid": [f"{name}={each}" for each in ranges]}
    )
    choices = (*conversion_choices(name, new, usual), blanked)
    yield Question("changed_unit", (name,), message, choices)


def _fill_questions(
    table: AnsweredTable, name: str, stored: Mapping[str, Any], scale: Scale
) -> Iterator[Question]:
    """An older model forgot its conversions, so a value that it fills may be in the old unit."""
    rules = rules_for(table, name, stored.get("fill", ()))
    values = [to_number(rule.partition(" if ")[0].strip(), ".") for rule in rules]
    odd = [x for x in values if x and outside(np.array(x), scale.centiles[[0, -1]])]
    if not odd or rules_for(table, name, table.answers.get("fill", ())):
        return
    unfilled = open_answered(table, stored={**stored, "fill": []})
    if unfilled.column(name, "text").cells.count() == table.column(name, "text").cells.count():
        return
    message = Note(
        "The model reads a blank in {name!r} as {value:g}, but most of the values that it was "
        "built on were from {low:g} to {high:g}. If the study converted that column, {value:g} is "
        "in the old unit. Did it?",
        name=name,
        value=odd[0],
        low=scale.centiles[0],
        high=scale.centiles[-1],
    )
    choices = (
        Choice(Note("Yes: give the study's `convert` again, or the converted value in `fill`"), {}),
        Choice(Note("No: the value is right"), {"fill": [f"{name}={rule}" for rule in rules]}),
    )
    yield Question("stored_fill", (name,), message, choices)

"""The calculator's fields, which read what is typed as `predict` reads a cell."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.fitted.model import DiagnosticModel
from diagnostat.report.calculator_form import FormField
from diagnostat.report.figures.scales import level_name
from diagnostat.report.parts.units import stored_rules
from diagnostat.tables.answered import open_answered
from diagnostat.tables.conversions import Conversion
from diagnostat.tables.typing.cells import narrow, to_number
from diagnostat.tables.typing.variables import Variable, encode_column
from diagnostat.text.labels import with_unit
from diagnostat.text.language import Say
from diagnostat.text.markup import escape
from diagnostat.text.numbers import quantity
from diagnostat.wording.relabelled import as_labelled_in

_ANY = [-1e300, 1e300]  # JSON has no infinity


def fields_markup(saved: DiagnosticModel, fields: Sequence[FormField], say: Say) -> list[str]:
    """They are in the page from the start, so that a browser fills them in again after Back."""
    order = sorted(range(len(fields)), key=lambda k: fields[k].formula is not None)
    return [_markup(saved, fields[k], k, say) for k in order]


def _markup(saved: DiagnosticModel, field: FormField, place: int, say: Say) -> str:
    shown, key = saved.labels.variable(field.variable), f"field-{place}"
    tied = f'id="{key}" aria-describedby="{key}-hint {key}-fault"'
    if field.formula is not None:
        control = f"<output {tied}></output>"
    elif shown.levels:
        options = (f"<option>{escape(level_name(each, say))}</option>" for each in shown.levels)
        control = f'<select {tied}><option value=""></option>{"".join(options)}</select>'
    else:
        # A phone's pad of digits may have no minus sign.
        pad = ' inputmode="decimal"' * bool(field.scale and field.scale.span[0] >= 0)
        control = f'<input {tied} type="text"{pad} spellcheck="false">'
    hint = say.sentences(_hints(saved, field, say))
    return (
        f'<div class="field" data-place="{place}"><label for="{key}">'
        f"{escape(with_unit(shown.name, shown.unit))}</label>{control}"
        f'<div><small id="{key}-hint" class="hint">{escape(hint)}</small>'
        f'<small id="{key}-fault" class="fault"></small></div></div>'
    )


def _hints(saved: DiagnosticModel, field: FormField, say: Say) -> Iterator[str]:
    if field.definition:
        yield say("It is {rule}.", rule=as_labelled_in(saved, field.definition))
    if field.is_date:
        yield say("A date, such as 2021-07-01.")
    if field.variable.levels:
        return
    if field.scale:
        low, high = (quantity(each, 10) for each in field.scale.span)
        yield say("Range seen: {low} to {high}.", low=low, high=high)
    for rule in stored_rules(saved, field.variable.name, "convert"):
        yield say(
            "Enter it in the model's unit: the study converted this column by {rule}.", rule=rule
        )


def field_data(
    saved: DiagnosticModel, fields: Sequence[FormField], say: Say
) -> list[dict[str, Any]]:
    fills, plausible = saved.equation(saved.readable).design.fills, saved.plausible
    meanings = _meanings_of_blanks(saved, [each.variable for each in fields])
    return [
        {
            "unit": field.variable.unit,
            "typical": None if field.position is None else float(fills[field.position]),
            "limits": _limits(saved, field),
            "plausible": _ANY if field.position is None else plausible[field.position].tolist(),
            "other": field.variable.other,
            "codes": _codes(saved, field),
            "blank": meaning,
            "isDate": field.is_date,
            "formula": field.formula,
            "levels": [
                (value, level_name(saved.labels.level(field.variable.name, level), say))
                for value, level in zip(field.level_values, field.variable.levels, strict=False)
            ],
        }
        for field, meaning in zip(fields, meanings, strict=True)
    ]


def _codes(saved: DiagnosticModel, field: FormField) -> list[float]:
    """Numbers that mean "missing", in this column or in all those of the file."""
    marks = [*stored_rules(saved, field.variable.name, "missing")]
    marks += () if field.definition else saved.answers.get("missing", ())
    codes = (to_number(narrow(str(mark)).strip(), ".") for mark in marks)
    return [code for code in codes if np.isfinite(code)]


def _limits(saved: DiagnosticModel, field: FormField) -> list[float]:
    """What `predict` would discard or convert is refused here too, so it is never misread."""
    low, high = field.scale.limits.tolist() if field.scale else _ANY
    for rule in stored_rules(saved, field.variable.name, "valid"):
        least, _, most = rule.replace(" ", "").partition("..")
        low, high = max(low, float(least or low)), min(high, float(most or high))
    for each in filter(
        None, map(Conversion.of, stored_rules(saved, field.variable.name, "convert"))
    ):
        least_seen, most_seen = field.scale.span.tolist() if field.scale else _ANY[::-1]
        if each.below < np.inf:
            low = max(low, min(each.below, least_seen))
        if each.above > -np.inf:
            high = min(high, max(each.above, most_seen))
    return [low, high]


def _meanings_of_blanks(
    saved: DiagnosticModel, variables: Sequence[Variable]
) -> list[list[dict[str, Any]]]:
    """For each field, what a blank is read as `when` another field has a level, and otherwise.

    It is found by reading rows that are blank but for one level, as `predict` would.
    """
    if not saved.answers.get("fill"):
        return [[] for _ in variables]
    gates = [(k, code) for k, each in enumerate(variables) for code in range(len(each.levels))]
    names = list(dict.fromkeys(each.name for each in variables))
    frame = pd.DataFrame(np.full((len(gates) + 1, len(names)), None), columns=names)
    for row, (k, code) in enumerate(gates):
        frame.at[row, variables[k].name] = variables[k].levels[code]
    table = open_answered(frame, stored={"fill": saved.answers["fill"]}, verbatim=True)
    found: list[list[dict[str, Any]]] = []
    for k, each in enumerate(variables):
        cells = table.column(each.name, "categorical" if each.levels else "numeric", each.levels)
        *read, plain = (None if np.isnan(x) else float(x) for x in encode_column(cells.cells, each))
        pairs = zip(gates, read, strict=True)
        gated = [{"when": gate, "value": x} for gate, x in pairs if gate[0] != k and x != plain]
        found.append([*gated, {"value": plain}])
    return found

"""The calculator's fields, which read what is typed as `predict` reads a cell."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.fitted.model import DiagnosticModel
from diagnostat.report.figures.scales import level_name
from diagnostat.report.parts.units import stored_rules
from diagnostat.tables.answered import open_answered
from diagnostat.tables.typing.cells import narrow, to_number
from diagnostat.tables.typing.variables import Variable, encode_column
from diagnostat.text.labels import with_unit
from diagnostat.text.language import Say
from diagnostat.text.markup import escape
from diagnostat.text.numbers import quantity

_CONDITION = re.compile(r"ifx([<>])(.+)")


def field_markup(saved: DiagnosticModel, position: int, say: Say) -> str:
    """It is in the page from the start, so that a browser fills it in again after Back."""
    variable, key = saved.variables[position], f"field-{position}"
    shown = saved.labels.variable(variable)
    tied = f'id="{key}" aria-describedby="{key}-hint {key}-fault"'
    if variable.levels:
        options = (f"<option>{escape(level_name(each, say))}</option>" for each in shown.levels)
        control, hint = f'<select {tied}><option value=""></option>{"".join(options)}</select>', ""
    else:
        low, high = (quantity(each, 10) for each in saved.ranges[position])
        # A phone's pad of digits may have no minus sign.
        pad = ' inputmode="decimal"' * bool(saved.ranges[position, 0] >= 0)
        control = f'<input {tied} type="text"{pad} spellcheck="false">'
        converted = (
            say(
                "Enter it in the model's unit: the study converted this column by {rule}.",
                rule=rule,
            )
            for rule in stored_rules(saved, variable.name, "convert")
        )
        hint = say.sentences([say("Range seen: {low} to {high}.", low=low, high=high), *converted])
    return (
        f'<div class="field"><label for="{key}">{escape(with_unit(shown.name, shown.unit))}'
        f'</label>{control}<div><small id="{key}-hint" class="hint">{escape(hint)}</small>'
        f'<small id="{key}-fault" class="fault"></small></div></div>'
    )


def field_data(saved: DiagnosticModel, used: Sequence[int]) -> list[dict[str, Any]]:
    fills = saved.equation(saved.readable).design.fills
    plausible, meanings = saved.plausible, _meanings_of_blanks(saved, used)
    return [
        {
            "unit": saved.variables[j].unit,
            "typical": float(fills[j]),
            "limits": _limits(saved, j),
            "plausible": plausible[j].tolist(),
            "other": saved.variables[j].other,
            "codes": _codes(saved, saved.variables[j]),
            "blank": meaning,
        }
        for j, meaning in zip(used, meanings, strict=True)
    ]


def _codes(saved: DiagnosticModel, variable: Variable) -> list[float]:
    """Numbers that mean "missing", in this column or in all."""
    marks = [*saved.answers.get("missing", ()), *stored_rules(saved, variable.name, "missing")]
    codes = (to_number(narrow(str(mark)).strip(), ".") for mark in marks)
    return [code for code in codes if np.isfinite(code)]


def _limits(saved: DiagnosticModel, position: int) -> list[float]:
    """What `predict` would discard or convert is refused here too, so it is never misread."""
    variable, (low, high) = saved.variables[position], saved.limits[position].tolist()
    for rule in stored_rules(saved, variable.name, "valid"):
        least, _, most = rule.replace(" ", "").partition("..")
        low, high = max(low, float(least or low)), min(high, float(most or high))
    seen = saved.ranges[position]
    for rule in stored_rules(saved, variable.name, "convert"):
        if found := _CONDITION.search(rule.replace(" ", "")):
            if found[1] == "<":
                low = max(low, min(float(found[2]), float(seen[0])))
            else:
                high = min(high, max(float(found[2]), float(seen[1])))
    return [low, high]


def _meanings_of_blanks(saved: DiagnosticModel, used: Sequence[int]) -> list[list[dict[str, Any]]]:
    """For each field, what a blank is read as `when` another field has a level, and otherwise.

    It is found by reading rows that are blank but for one level, as `predict` would.
    """
    if not saved.answers.get("fill"):
        return [[] for _ in used]
    variables = [saved.variables[j] for j in used]
    gates = [(k, code) for k, each in enumerate(variables) for code in range(len(each.levels))]
    names = [each.name for each in variables]
    frame = pd.DataFrame(np.full((len(gates) + 1, len(used)), None), columns=names)
    for row, (k, code) in enumerate(gates):
        frame.iat[row, k] = variables[k].levels[code]
    table = open_answered(frame, stored={"fill": saved.answers["fill"]}, verbatim=True)
    found: list[list[dict[str, Any]]] = []
    for k, each in enumerate(variables):
        cells = table.column(each.name, "categorical" if each.levels else "numeric", each.levels)
        *read, plain = (None if np.isnan(x) else float(x) for x in encode_column(cells.cells, each))
        pairs = zip(gates, read, strict=True)
        gated = [{"when": gate, "value": x} for gate, x in pairs if gate[0] != k and x != plain]
        found.append([*gated, {"value": plain}])
    return found

"""How an equation's effects are named and listed, for each kind of outcome."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from diagnostat.families.outcome import Outcome
from diagnostat.report.figures.intervals import IntervalRow
from diagnostat.text.amounts import amount_of
from diagnostat.text.labels import shortened
from diagnostat.text.language import Say, interval
from diagnostat.text.measures import Form
from diagnostat.wording.terms import contrast

_LEVEL_WIDTH = 34


def effect_form(outcome: Outcome) -> Form:
    return "ratio" if outcome.facts.effect.is_ratio else "unit"


def axis_title(outcome: Outcome, say: Say) -> str:
    if (effect := outcome.facts.effect).is_ratio:
        return say.note(effect.title)
    return say("Difference in {name}", name=outcome.name)


def comparison(row: Mapping[Hashable, Any], unit: str, say: Say) -> str:
    """Of a row of `with_steps`."""
    if row["is_step"]:
        step = say("{size:g} unit{size:plural}", size=row["value"])
        text = say("per {amount}", amount=amount_of(row["value"], unit) if unit else step)
    else:
        text = contrast(row["value"], row["reference"], say)
    return conditional(text, row.get("when", ""), say)


def conditional(text: str, when: str, say: Say) -> str:
    return say("{effect}, when {condition}", effect=text, condition=when) if when else text


def effect_rows(effects: pd.DataFrame, outcome: Outcome, say: Say) -> list[IntervalRow]:
    """For a forest plot, from an `effect_table`."""
    levels = [each for each in (*effects["value"], *effects["reference"]) if isinstance(each, str)]
    rows, cut = [], dict(zip(levels, shortened(levels, _LEVEL_WIDTH), strict=True))
    for row in effects.to_dict("records"):
        values = (row["estimate"], row["lower"], row["upper"])
        detail = contrast(
            cut.get(row["value"], row["value"]), cut.get(row["reference"], row["reference"]), say
        )
        detail = conditional(detail, row.get("when", ""), say)
        detail = f"{detail} [{row['class']}]" if "class" in row else detail
        rows.append(
            IntervalRow(
                row["variable"], values, [say.note(interval(*values, effect_form(outcome)))], detail
            )
        )
    return rows

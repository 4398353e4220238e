"""The readable model as a calculator, inside the report and as a page of its own."""

import json
import math

from diagnostat.equation.equation import Equation
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.report.manuscript import asset
from diagnostat.report.render.page import page
from diagnostat.text.blocks import Interactive, Link
from diagnostat.text.language import Say
from diagnostat.text.markup import escape
from diagnostat.text.numbers import quantity


def calculator(saved: DiagnosticModel, say: Say) -> Interactive | None:
    """None if there is nothing to calculate."""
    equation = saved.models[saved.readable]
    if saved.outcome.family != "binomial" or not (
        isinstance(equation, Equation) and equation.n_terms
    ):
        return None
    model = json.dumps(_model(saved, say)).replace("<", "\\u003c")
    return Interactive(
        "calculator",
        f'<h3>{escape(say("Risk calculator"))}</h3><div id="inputs"></div>'
        '<p><output id="risk" aria-live="polite"></output></p><p id="cautions" class="note"></p>'
        f'<script type="application/json" id="model">{model}</script>'
        f"<style>{asset('calculator.css')}</style><script>{asset('calculator.js')}</script>",
    )


def calculator_link(block: Interactive | None, say: Say) -> list[Link]:
    """For the verdict."""
    return (
        [Link(say("Work out a patient's prediction with the calculator"), block.name)]
        if block
        else []
    )


def calculator_page(block: Interactive, title: str, say: Say) -> str:
    return page(title, f'<div id="calculator">{block.html}</div>', say.lang)


def _model(saved: DiagnosticModel, say: Say) -> dict[str, object]:
    equation, variables = saved.equation(saved.readable), []
    design = equation.design
    for j in equation.used:
        variable, (least, most) = design.variables[j], saved.plausible[j].tolist()
        terms = [
            {"coef": coef, **vars(term), "low": _bound(term.low), "high": _bound(term.high)}
            for term, coef in zip(design.terms, equation.coef.tolist(), strict=True)
            if term.variable == j
        ]
        variables.append(
            {
                "name": f"{variable.name} {variable.unit}".rstrip(),
                "levels": variable.levels,
                "fill": float(design.fills[j]),
                "hint": " – ".join(map(quantity, saved.ranges[j])),
                "least": least,
                "most": most,
                "terms": terms,
            }
        )
    words = {
        "prompt": say("Enter a patient's values."),
        "risk": say("Risk"),
        "positive": say("(at or above the threshold)"),
        "negative": say("(below the threshold)"),
        "blank": say("Blank, so imputed:"),
        "far": say("Far outside the training range, so check the unit:"),
        "invalid": say("Not a number with a decimal point:"),
    }
    threshold = saved.thresholds[saved.readable]
    return {
        "intercept": equation.intercept,
        "threshold": threshold,
        "variables": variables,
        "words": words,
    }


def _bound(value: float) -> float | None:
    return value if math.isfinite(value) else None

"""The readable equation, as the page's calculator needs it."""

import math

from diagnostat.fitted.model import DiagnosticModel
from diagnostat.report.content import Calculator
from diagnostat.report.language import Say, quantity


def calculator(model: DiagnosticModel, say: Say) -> Calculator:
    equation, variables = model.equation(model.readable), []
    design = equation.design
    for j in equation.used:
        variable, (least, most) = design.variables[j], model.plausible[j].tolist()
        terms = [
            {"coef": coef, "level": term.level, "low": _bound(term.low), "high": _bound(term.high)}
            for term, coef in zip(design.terms, equation.coef.tolist(), strict=True)
            if term.variable == j
        ]
        variables.append(
            {
                "name": f"{variable.name} {variable.unit}".rstrip(),
                "levels": variable.levels,
                "fill": float(design.fills[j]),
                "hint": " – ".join(map(quantity, model.ranges[j])),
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
    threshold = model.thresholds[model.readable]
    return Calculator(
        say("Risk calculator"),
        {
            "intercept": equation.intercept,
            "threshold": threshold,
            "variables": variables,
            "words": words,
        },
    )


def _bound(value: float) -> float | None:
    return value if math.isfinite(value) else None

"""An equation in full, so that a reader can work out any patient's prediction."""

from collections.abc import Iterator

import numpy as np

from diagnostat.equation.equation import Equation
from diagnostat.families.outcome import Outcome
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.report.parts.units import conversion_sentence
from diagnostat.tables.design.terms import Design, Term
from diagnostat.text.blocks import Block, FormulaLines, Paragraph
from diagnostat.text.language import Say
from diagnostat.text.numbers import quantity
from diagnostat.wording.log_outcome import back_sentence
from diagnostat.wording.outcomes import dichotomy_words, event_words

MOST_TERMS = 250


def equation_blocks(saved: DiagnosticModel, model: str, say: Say) -> Iterator[Block]:
    equation, outcome = saved.equation(model), saved.outcome
    design = equation.design
    if equation.coef.size > MOST_TERMS:
        yield Paragraph(
            say(
                "The equation has {n:,} coefficients, too many to print. The saved model holds "
                "them all.",
                n=equation.coef.size,
            )
        )
        return
    key, lines = _formulas(equation, outcome, say)
    brackets = say("A bracket is 1 if it holds and 0 if not.") * any(
        factor.is_indicator for term in design.terms for factor in term.factors
    )
    clips = say("clip(x, a, b) is x, but never below a or above b.") * equation.has_curves
    units = conversion_sentence(saved, model, say) or say("Variables are in their recorded units.")
    yield Paragraph(say.sentences([key, units, brackets, clips]))
    yield from map(FormulaLines, lines)
    covered = set() if design.expectation is None else set(design.expectation.owners.tolist())
    fills = [
        f"{variable.name} = {variable.levels[int(fill)] if variable.levels else quantity(fill)}"
        for variable, fill in (
            (design.variables[j], design.fills[j]) for j in equation.used if j not in covered
        )
    ]
    fixed = say("In place of a missing value, use: {fills}.", fills=say("; ").join(fills))
    expected = say(
        "Where a patient lacks one of {names}, the saved model and its calculator use the value "
        "that is expected given the others.",
        names=say.listing(design.variables[j].name for j in equation.used if j in covered),
    )
    if len(equation.used) == 1:
        expected = say("Where it is missing, the saved model uses its mean in the training data.")
    if text := say.sentences([fixed * bool(fills), expected * (len(fills) < len(equation.used))]):
        yield Paragraph(text)


def _formulas(equation: Equation, outcome: Outcome, say: Say) -> tuple[str, list[list[str]]]:
    intercepts = np.atleast_1d(equation.intercept)
    if outcome.facts.has_effects_by_class:
        key = say(
            "Each category has a score S. Its probability is exp(S), divided by the sum of exp(S) "
            "over the categories."
        )
        return key, [
            [f"S({label}) = {intercepts[k]:.7g}", *_terms(equation.for_score(k), say)]
            for k, label in enumerate(outcome.classes)
        ]
    terms = _terms(equation, say)
    if outcome.log:
        return back_sentence(outcome, say), [[f"LP = {intercepts[0]:.7g}", *terms]]
    if outcome.facts.is_amount:
        return "", [[f"{outcome.name} = {intercepts[0]:.7g}", *terms]]
    if outcome.facts.is_yes_no:
        key = say(
            "The risk of {event} is P = 1 / (1 + exp(−logit(P))).", event=event_words(outcome)
        )
        return key, [[f"logit(P) = {intercepts[0]:.7g}", *terms]]
    if outcome.facts.has_time:
        labels, link = [quantity(each, 10) for each in outcome.horizons], "1 - exp(-exp({}))"
    else:
        labels, link = [f"≥ {label}" for label in outcome.classes[1:]], "1 / (1 + exp(-({})))"
    risks = [
        f"P({dichotomy_words(outcome, label, say)}) = {link.format(f'{intercept:.7g} + LP')}"
        for label, intercept in zip(labels, intercepts, strict=True)
    ]
    return say("Each risk P follows from the linear predictor LP."), [["LP = 0", *terms], risks]


def _terms(equation: Equation, say: Say) -> list[str]:
    return [
        f"{'-' if coef < 0 else '+'} {abs(coef):.7g} × {_term(equation.design, term, say)}"
        for term, coef in zip(equation.design.terms, equation.coef, strict=True)
    ]


def _term(design: Design, term: Term, say: Say) -> str:
    if term.times is not None:
        return " × ".join(_centred(design, factor, say) for factor in term.factors)
    variable = design.variables[term.variable]
    if term.blank:
        return "[" + say("{name} not recorded", name=variable.name) + "]"
    if term.cut is not None:
        return f"[{variable.name} ≥ {term.cut:.10g}]"
    if term.level is not None:
        return f"[{variable.name} = {variable.levels[term.level]}]"
    if term.is_curve and np.isinf(term.high):
        return f"max({variable.name}, {term.low:.10g})"
    if term.is_curve and np.isinf(term.low):
        return f"min({variable.name}, {term.high:.10g})"
    return design.name(term)


def _centred(design: Design, factor: Term, say: Say) -> str:
    text, centre = _term(design, factor, say), design.centre(factor)
    return f"({text} {'+' if centre < 0 else '-'} {abs(centre):.10g})" if centre else text

"""The final model as a calculator, inside the report and as a page of its own.

This writes the form and the words. assets/calculator.js does the arithmetic of `predict`.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from diagnostat import __version__
from diagnostat.equation.card import score_card
from diagnostat.equation.equation import Equation
from diagnostat.families.prediction_limits import INTERVAL_LEVEL, limit_points
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.models.registry import title as model_title
from diagnostat.report.calculator_evidence import evidence
from diagnostat.report.calculator_fields import field_data, fields_markup
from diagnostat.report.calculator_form import form_of
from diagnostat.report.manuscript import asset
from diagnostat.report.render.page import page
from diagnostat.tables.design.expectation import REACH, Expectation
from diagnostat.tables.design.terms import Design, Term
from diagnostat.text.blocks import Interactive, Link, Paragraph
from diagnostat.text.language import Say
from diagnostat.text.markup import escape, to_html
from diagnostat.text.numbers import decimals_for, percent, quantity
from diagnostat.wording.log_outcome import typical_sentence
from diagnostat.wording.outcomes import risk_words, target_words
from diagnostat.wording.phrases import model_words, threshold_words
from diagnostat.wording.prognosis import risk_group_names
from diagnostat.wording.relabelled import as_labelled_in, relabelled

_MOST_FIELDS = 100


def calculator(saved: DiagnosticModel, say: Say) -> Interactive | None:
    """None unless the final model is an equation, with few enough predictors to type in."""
    offered = _offered(saved)
    if not offered:
        return None
    used = sorted({j for equation in offered.values() for j in equation.used})
    shown = relabelled(saved)  # the fields follow rules that know the table's own names
    fields, criteria = form_of(saved, used)
    criteria = [(say.note(as_labelled_in(saved, rule)), formula) for rule, formula in criteria]
    data = {
        "link": saved.outcome.facts.link,
        "log": saved.outcome.log and vars(saved.outcome.log),
        "reach": REACH,
        "outputs": _outputs(shown, say),
        "fields": field_data(saved, fields, say),
        "criteria": [each for each in criteria if each[1]],
        "models": [_model(shown, name, used, say) for name in offered],
        "words": _words(say),
    }
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    parts = [
        f"<h3>{escape(say('Risk calculator'))}</h3><form novalidate>",
        _switch(list(offered), say),
        *(
            f'<div class="about"{" hidden" * (k > 0)}>{_about(shown, name, say)}</div>'
            for k, name in enumerate(offered)
        ),
        _for_whom([rule for rule, _ in criteria], say),
        '<div class="fields">',
        *fields_markup(saved, fields, say),
        '</div><div class="result" role="status"></div>',
        f'<button type="reset">{escape(say("Clear for the next patient"))}</button></form>',
        *(
            f'<div class="doubts"{" hidden" * (k > 0)}>{evidence(shown, name, say)}</div>'
            for k, name in enumerate(offered)
        ),
        f"<noscript>{escape(say('The calculator needs JavaScript.'))}</noscript>",
        '<script type="application/json">' + text.replace("<", "\\u003c") + "</script>",
        f"<style>{asset('calculator.css')}</style>",
        f"<script>{asset('expressions.js')}{asset('calculator.js')}</script>",
    ]
    return Interactive("calculator", "\n".join(parts))


def calculator_link(block: Interactive | None, say: Say) -> list[Link]:
    """For the verdict."""
    return (
        [Link(say("Work out a patient's prediction with the calculator"), block.name)]
        if block
        else []
    )


def calculator_page(block: Interactive, title: str, say: Say) -> str:
    origin = say(
        "diagnostat {version}: a research tool, not a medical device.",
        version=__version__,
    )
    note = say.sentences([origin, say("What you type stays on this device.")])
    body = f'<main id="calculator">{block.html}</main><p class="note">{escape(note)}</p>'
    return page(title, body, say.lang)


def _offered(saved: DiagnosticModel) -> dict[str, Equation]:
    """The final model and the points score. Nothing stands in for a final model of another kind.

    Only a full equation that is too long to type in gives way, to its own short one.
    """
    usable = {
        name: model
        for name, model in saved.models.items()
        if isinstance(model, Equation) and 0 < len(model.used) <= _MOST_FIELDS
    }
    first = "short" if saved.recommended == "full" and "full" not in usable else saved.recommended
    return {name: usable[name] for name in (first, "score") if name in usable and first in usable}


def _switch(names: Sequence[str], say: Say) -> str:
    if len(names) < 2:
        return ""
    choices = "".join(
        f'<label><input type="radio" name="model"{" checked" * (k == 0)}> '
        f"{escape(say.note(model_title(name)))}</label>"
        for k, name in enumerate(names)
    )
    return f"<fieldset><legend>{escape(say('Model'))}</legend>{choices}</fieldset>"


def _about(saved: DiagnosticModel, name: str, say: Say) -> str:
    return to_html([Paragraph(say.sentences(_sentences(saved, name, say)))])


def _for_whom(rules: Sequence[str], say: Say) -> str:
    said = say("It is for patients who meet these criteria: {rules}.", rules=say("; ").join(rules))
    return to_html([Paragraph(said)]) if rules else ""


def _sentences(saved: DiagnosticModel, name: str, say: Say) -> Iterator[str]:
    model, target = model_words(name, say), target_words(saved.outcome, say)
    if name == saved.recommended:
        yield say(
            "This predicts {target} with {model}, which is the final model.",
            target=target,
            model=model,
        )
    else:
        yield say(
            "This predicts {target} with {model}. The final model is {recommended}, whose "
            "predictions differ.",
            target=target,
            model=model,
            recommended=model_words(saved.recommended, say),
        )
    yield typical_sentence(saved.outcome, say)
    cutoffs = saved.cutoffs[name]
    if "rule_in" in cutoffs:
        yield say(
            "A risk below {lower} rules the outcome out, and one of {upper} or more rules it in.",
            lower=threshold_words(cutoffs["threshold"]),
            upper=threshold_words(cutoffs["rule_in"]),
        )
    elif "threshold" in cutoffs:
        yield say(
            "A risk of {threshold} or more counts as positive.",
            threshold=threshold_words(cutoffs["threshold"]),
        )
    if saved.prevalence is not None:
        yield say("Risks are for a prevalence of {share}.", share=percent(saved.prevalence))


def _outputs(saved: DiagnosticModel, say: Say) -> list[str]:
    """What each value of the family's `response` is."""
    outcome = saved.outcome
    if outcome.log:
        return [say("Typical {name}", name=outcome.name)]
    if outcome.facts.is_amount:
        return [say("Predicted {name}", name=outcome.name)]
    if outcome.classes:
        return [f"{outcome.name} = {label}" for label in outcome.classes]
    labels = [quantity(each, 10) for each in outcome.horizons] or [""]
    return [risk_words(outcome, x, say) for x in labels]


def _model(saved: DiagnosticModel, name: str, used: list[int], say: Say) -> dict[str, Any]:
    equation, cutoffs = saved.equation(name), saved.cutoffs[name]
    terms = [_term(equation.design, term, used) for term in equation.design.terms]
    model = {
        "terms": terms,
        "intercepts": np.atleast_1d(equation.intercept).tolist(),
        "coef": equation.coef.reshape(len(terms), -1).tolist(),
        "expected": _expected(equation.design.own_expectation, used),
        "root": _compact(equation.root),
        "cutoffs": cutoffs,
        "calls": _calls(cutoffs, say),
    }
    if "lower" in cutoffs:
        model["decimals"] = decimals_for(cutoffs["upper"] - cutoffs["lower"])
    elif (points := limit_points(cutoffs)).size:
        narrowest = (points[2] - points[1].clip(0))[1:-1].clip(0).min()
        model |= {"limits": points.tolist(), "decimals": decimals_for(narrowest)}
    if equation.unit is not None:
        card = score_card(equation)
        model["card"] = {
            "unit": equation.unit,
            "items": [say.note(item.text) for item in card.items],
            "bands": equation.bands,
            "groups": risk_group_names(len(card.bands), say) if equation.bands else [],
            "most": int(card.totals[-1]),
        }
    return model


def _term(design: Design, term: Term, used: list[int]) -> dict[str, Any]:
    found = {key: each for key, each in vars(term).items() if each not in (None, np.inf, -np.inf)}
    if term.times is not None:
        centres = [design.centre(each) for each in term.factors]
        found |= {"times": _term(design, term.times, used), "centres": centres}
    return found | {"variable": used.index(term.variable)}


def _expected(found: Expectation | None, used: list[int]) -> list[dict[str, Any]]:
    if found is None:
        return []
    keys = ("variable", "level", "centre", "scale", "noise", "loadings")
    owners = [used.index(j) for j in found.owners]
    arrays = (found.levels, found.centres, found.scales, found.noise, found.loadings)
    columns = zip(owners, *(each.tolist() for each in arrays), strict=True)
    return [dict(zip(keys, column, strict=True)) for column in columns]


def _compact(root: np.ndarray | None) -> list[list[float]] | None:
    """A triangular root of the same covariance, without its zeros, keeps the page small."""
    if root is None:
        return None
    rows = np.transpose(np.linalg.qr(root.T, mode="r")).tolist()
    return [[float(f"{each:.6g}") for each in row[: k + 1]] for k, row in enumerate(rows)]


def _calls(cutoffs: dict[str, float], say: Say) -> list[str]:
    """What a risk means, by how many of the thresholds it reaches."""
    if "threshold" not in cutoffs:
        return []
    low = threshold_words(cutoffs["threshold"])
    if "rule_in" not in cutoffs:
        return [
            say("Negative: below the threshold of {threshold}.", threshold=low),
            say("Positive: at or above the threshold of {threshold}.", threshold=low),
        ]
    high = threshold_words(cutoffs["rule_in"])
    return [
        say("Ruled out: below {threshold}.", threshold=low),
        say("Undecided: between {lower} and {upper}.", lower=low, upper=high),
        say("Ruled in: at or above {threshold}.", threshold=high),
    ]


def _words(say: Say) -> dict[str, str]:
    """The script fills in what is left in braces."""
    ends = {"lower": "{lower}", "upper": "{upper}"}
    return {
        "prompt": say("Enter a patient's values."),
        "correct": say("No prediction. Correct {names}.", names="{names}"),
        "text": say("Not a number."),
        "date": say("Not a date. Write it like 2021-07-01."),
        "unmet": say(
            "The study would have excluded this patient, who does not meet: {names}.",
            names="{names}",
        ),
        "comma": say("Is the comma a decimal mark? Write a point, or leave it out."),
        "impossible": say("Impossible value, or another unit."),
        "far": say("Far outside the range that the model was built on."),
        "rare": say("The model saw few such patients, or none."),
        "code": say("This is a code for a missing value."),
        "filled": say("A blank is read as {value}.", value="{value}"),
        "unusual": say("Check {names}: this prediction is an extrapolation.", names="{names}"),
        "blank": say(
            "Not recorded: {names}. The prediction says less about this patient.", names="{names}"
        ),
        "credible": say("95% credible interval {lower} to {upper}", **ends),
        "prediction": say(
            "{level:.0%} prediction interval {lower} to {upper}", level=INTERVAL_LEVEL, **ends
        ),
        "likeliest": say("The likeliest is {category}.", category="{category}"),
        "total": say("{total} of {most} points", total="{total}", most="{most}"),
        "separator": say("{one}, {next}", one="", next=""),
    }

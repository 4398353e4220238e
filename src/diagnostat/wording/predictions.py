"""What the columns of a table of predictions mean."""

from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.text.language import Say
from diagnostat.text.numbers import quantity
from diagnostat.wording.log_outcome import contributions_sentence, typical_sentence
from diagnostat.wording.outcomes import risk_words

_HEADINGS = {
    "predicted": Note("Prediction"),
    "lower": Note("Lower limit"),
    "upper": Note("Upper limit"),
    "zone": Note("Zone"),
    "imputed": Note("Blanks filled in"),
    "out_of_range": Note("Outside the usual range"),
    "reason": Note("Why there is no prediction"),
    "baseline": Note("Baseline score"),
}


def heading(column: str, outcome: Outcome, say: Say) -> str:
    """Of a column that `predict_table` adds."""
    kind, _, label = column.partition(":")
    if kind == "contribution":
        return say("Contribution of {name}", name=label)
    if kind == "predicted" and outcome.log:
        return say("Typical {name}", name=outcome.name)
    if kind != "risk":
        return say.note(_HEADINGS[kind])
    if outcome.classes:
        return say("Probability of {target}", target=f"{outcome.name} = {label}")
    first = quantity(outcome.horizons[0], 10) if outcome.horizons else ""
    return risk_words(outcome, label or first, say)


def risk_columns(columns: list[str], outcome: Outcome, say: Say) -> str:
    """The file keeps the same short headers in every language, for programs to read."""
    if outcome.log:
        explained = contributions_sentence(outcome, say) * ("baseline" in columns)
        return say.sentences([typical_sentence(outcome, say), explained])
    return say.sentences(
        say("The column {name!r}: {meaning}.", name=name, meaning=heading(name, outcome, say))
        for name in columns
        if name.partition(":")[0] == "risk"
    )

"""A points score as the tables that are worked by hand."""

from collections.abc import Mapping

from diagnostat.equation.card import ScoreCard
from diagnostat.families.family import Family
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.report.parts.units import conversion_sentence
from diagnostat.text import numbers
from diagnostat.text.blocks import TableBlock
from diagnostat.text.language import Say
from diagnostat.wording.card import total_rule
from diagnostat.wording.outcomes import dichotomy_words, event_words


def card_table(
    card: ScoreCard, saved: DiagnosticModel, model: str, cutoffs: Mapping[str, float], say: Say
) -> TableBlock:
    starred = [item.if_blank and item.test != "blank" for item in card.items]
    rows = [
        [say.note(item.text) + "*" * star, str(item.points)]
        for item, star in zip(card.items, starred, strict=True)
    ]
    note = [
        say("Add the points of every item that applies."),
        total_rule(card, saved.family, cutoffs, say),
        conversion_sentence(saved, model, say),
        say("* These points are also given if the value is missing.") * any(starred),
    ]
    header = [say("Item"), say("Points")]
    return TableBlock(say("The points score"), header, rows, say.sentences(note), name="card")


def risks_table(card: ScoreCard, family: Family, say: Say) -> TableBlock:
    outcome = family.outcome
    predicted = family.response(card.scores).reshape(len(card.totals), -1)
    labels = [f"{outcome.name} = {label}" for label in outcome.classes]
    labels += [
        dichotomy_words(outcome, numbers.quantity(each, 10), say) for each in outcome.horizons
    ]
    rows = [
        [str(total), *map(numbers.percent, row)]
        for total, row in zip(card.totals, predicted, strict=True)
    ]
    header = [say("Total points"), *(labels or [event_words(outcome)])]
    over = ["", *[say("Predicted risk")] * (len(header) - 1)]
    caption = say("Predicted risk for each total of the points score")
    return TableBlock(caption, header, rows, over=over, name="totals")

"""A points score's thresholds, as totals."""

from collections.abc import Mapping

from diagnostat.equation.card import ScoreCard
from diagnostat.families.family import Family
from diagnostat.text.language import Say


def total_rule(card: ScoreCard, family: Family, cutoffs: Mapping[str, float], say: Say) -> str:
    if "threshold" not in cutoffs:
        return ""
    calls = card.calls(family, cutoffs)
    if "rule_in" not in cutoffs:
        if not calls.any():
            return say("No total counts as positive.")
        return say("A total of {n} or more counts as positive.", n=card.totals[calls > 0][0])
    low, high = card.totals[calls == 0], card.totals[calls == 2]
    return say.sentences(
        [
            say("A total of {n} or less rules the outcome out.", n=low[-1])
            if low.size
            else say("No total rules the outcome out."),
            say("A total of {n} or more rules it in.", n=high[0])
            if high.size
            else say("No total rules it in."),
            say("Any other total is undecided.") * bool((calls == 1).any()),
        ]
    )

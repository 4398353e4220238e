"""What a study says of predictors that repeat each other."""

from collections.abc import Iterator

from diagnostat.families.facts import Facts
from diagnostat.study.analyses.collinearity import Collinearity
from diagnostat.text import numbers
from diagnostat.text.language import Say
from diagnostat.wording.terms import contrast

_HIGH, _MOST_TOLD = 10, 3


def inflation_sentence(found: Collinearity, say: Say) -> str:
    if not found.inflation:
        return ""
    name = max(found.inflation, key=found.inflation.__getitem__)
    value = found.inflation[name]
    return say(
        "Among these predictors, the largest variance inflation factor was {value} ({name}).",
        value=numbers.fixed(value, 2) if value < 1000 else ">1000",
        name=name,
    )


def reversal_sentences(found: Collinearity, facts: Facts, say: Say) -> Iterator[str]:
    shown = numbers.ratio if facts.effect.is_ratio else numbers.number
    for each in found.reversals[:_MOST_TOLD]:
        yield say(
            "The effect of {name} ({comparison}) changes direction: {measure} {alone} on its own, "
            "but {adjusted} in the model, where it is most correlated with {partner} (|r| = {r}). "
            "With such collinearity or confounding, it should not be read on its own.",
            name=each.variable,
            comparison=contrast(each.value, each.reference, say),
            measure=facts.effect.abbreviation,
            alone=shown(each.alone),
            adjusted=shown(each.in_model),
            partner=each.partner,
            r=numbers.fixed(each.correlation, 2),
        )
    if others := [each.variable for each in found.reversals[_MOST_TOLD:]]:
        yield say("The direction also changes for {names}.", names=say.listing(others))


def collinearity_cautions(found: Collinearity, facts: Facts, say: Say) -> Iterator[str]:
    yield from reversal_sentences(found, facts, say)
    if high := [name for name, value in found.inflation.items() if value > _HIGH]:
        yield say(
            "Collinearity is strong: the variance inflation factor is above {high} for {names}. "
            "The predictions stand, but their separate effects are poorly determined.",
            high=_HIGH,
            names=say.listing(high, 6),
        )

"""The kinds of outcome."""

from diagnostat.families.binomial import Binomial
from diagnostat.families.family import Family
from diagnostat.families.gaussian import Gaussian
from diagnostat.tables.outcome import Outcome

FAMILIES: dict[str, type[Family]] = {each.name: each for each in (Binomial, Gaussian)}


def family_of(outcome: Outcome) -> Family:
    return FAMILIES[outcome.family](outcome)

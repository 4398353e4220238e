"""The kinds of outcome."""

from diagnostat.families.binomial import Binomial
from diagnostat.families.cox import Cox
from diagnostat.families.family import Family
from diagnostat.families.gaussian import Gaussian
from diagnostat.families.multinomial import Multinomial
from diagnostat.families.ordinal import Ordinal
from diagnostat.tables.outcome import Outcome

FAMILIES: dict[str, type[Family]] = {
    each.name: each for each in (Binomial, Gaussian, Multinomial, Ordinal, Cox)
}


def family_of(outcome: Outcome) -> Family:
    return FAMILIES[outcome.family](outcome)

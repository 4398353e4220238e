"""Each family's likelihood and measures, by its name."""

from diagnostat.families.binomial import Binomial
from diagnostat.families.cox import Cox
from diagnostat.families.family import Family
from diagnostat.families.fine_gray import FineGray
from diagnostat.families.gaussian import Gaussian
from diagnostat.families.logarithmic import Logarithms, LogGaussian
from diagnostat.families.multinomial import Multinomial
from diagnostat.families.ordinal import Ordinal
from diagnostat.families.outcome import Outcome

FAMILY_TYPES: dict[str, type[Family]] = {
    each.facts.name: each for each in (Binomial, Gaussian, Multinomial, Ordinal, Cox, FineGray)
}


def family_of(outcome: Outcome) -> Family:
    if outcome.log is not None:
        return Logarithms(outcome) if outcome.holds_logs else LogGaussian(outcome)
    return FAMILY_TYPES[outcome.family](outcome)

"""What each analysis can do, so that a question offers only choices that it takes."""

from dataclasses import dataclass

from diagnostat.tables.outcome import FAMILIES


@dataclass(frozen=True)
class Analysis:
    families: tuple[str, ...] = ()  # those that it takes as `family`, if it has that keyword
    predicts: bool = False  # its models bend, give blanks a term, and give risks at a horizon
    imputes: bool = False  # it estimates blanks from other patients' values
    takes_strata: bool = False
    takes_amounts: bool = False  # as an outcome, though it has no `family`


ANALYSES = {
    "study": Analysis(FAMILIES, predicts=True),
    "regress": Analysis(FAMILIES, imputes=True, takes_strata=True),
    "importance": Analysis(imputes=True, takes_amounts=True),
    "resample": Analysis(("binomial", "multinomial")),
    "markers": Analysis(),
}

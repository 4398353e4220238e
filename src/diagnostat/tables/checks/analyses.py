"""What each analysis can do, so that a question offers only choices that it takes."""

from dataclasses import dataclass

from diagnostat.tables.outcome import FAMILIES


@dataclass(frozen=True)
class Analysis:
    families: tuple[str, ...] = ()  # those that it takes as `family`, if it has that keyword
    predicts: bool = False  # its models bend, and give risks at a horizon
    imputes: bool = False  # it estimates blanks from other patients' values
    takes_strata: bool = False
    needs_event: bool = True  # it matters which of two labels is the event


ANALYSES = {
    "study": Analysis(FAMILIES, predicts=True, imputes=True),
    "regress": Analysis(FAMILIES, imputes=True, takes_strata=True),
    "importance": Analysis(("binomial", "gaussian"), imputes=True, needs_event=False),
    "resample": Analysis(("binomial", "multinomial"), needs_event=False),
    "markers": Analysis(),
}

"""What each analysis can do, so that a question offers only choices that it takes."""

from dataclasses import dataclass

from diagnostat.families.known import FAMILIES, supporting


@dataclass(frozen=True)
class Capabilities:
    families: tuple[str, ...] = ()  # of its outcomes; they are the choices of any `family` keyword
    predicts: bool = False  # its models bend, and are cross-validated
    needs_horizon: bool = False  # it judges survival at given times
    judges_tests: bool = False  # so a result that only cases have is no surprise
    imputes: bool = False  # it estimates blanks from other patients' values
    takes_strata: bool = False
    takes_design: bool = False  # late entry, and a survey's weights, strata and units
    pools: bool = False  # it can use a table's own imputed copies
    needs_event: bool = True  # it matters which of two labels is the event


ANALYSES = {
    "study": Capabilities(tuple(FAMILIES), predicts=True, needs_horizon=True, imputes=True),
    "regress": Capabilities(
        tuple(FAMILIES), imputes=True, takes_strata=True, takes_design=True, pools=True
    ),
    "importance": Capabilities(supporting("importance"), imputes=True, needs_event=False),
    "resample": Capabilities(supporting("classifiers"), needs_event=False),
    "markers": Capabilities(
        tuple(name for name, facts in FAMILIES.items() if facts.has_event),
        needs_horizon=True,
        judges_tests=True,
    ),
}

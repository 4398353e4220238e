"""What is predicted. Imports nothing numerical."""

from dataclasses import dataclass

from diagnostat.families.facts import Facts
from diagnostat.families.known import (
    BINOMIAL,
    COX,
    FINE_GRAY,
    GAUSSIAN,
    LOG_GAUSSIAN,
    MULTINOMIAL,
    ORDINAL,
)


@dataclass(frozen=True)
class LogScale:
    """`ln(max(y, floor) + shift)`. One of those two is 0."""

    shift: float  # added so that zeros have a logarithm
    floor: float  # round, and no more than the least value that the model was built on
    ceiling: float  # round, and no less than the greatest; no prediction is above it


@dataclass(frozen=True)
class Outcome:
    """What is predicted. Its values `y` are, by `family`:

    binomial: (n,), 1 for the event and 0 otherwise. gaussian: (n,), the number.
    multinomial and ordinal: (n,), the position in `classes`.
    cox: (n, 2), the time and then 1 for the event or 0 for censoring.
    fine_gray: (n, 3), the time, 1 for the event, and 1 for a competing event; else 0.
    """

    name: str
    event: str | None = None  # the label coded 1
    non_event: str | None = None
    classes: tuple[str, ...] = ()  # three or more diagnoses, or grades from the lowest
    ordered: bool = False  # whether the classes are grades
    time: str | None = None  # the column of follow-up times
    horizons: tuple[float, ...] = ()  # the times that risks are for; the first is the headline
    competing: tuple[str, ...] = ()  # the labels of events that prevent the event
    log: LogScale | None = None  # of an amount that is modelled by its logarithm
    holds_logs: bool = False  # whether `y` is that logarithm, as it is while a model is fitted

    @property
    def facts(self) -> Facts:
        if self.time is not None:
            return FINE_GRAY if self.competing else COX
        if self.classes:
            return ORDINAL if self.ordered else MULTINOMIAL
        if self.event is not None:
            return BINOMIAL
        return GAUSSIAN if self.log is None else LOG_GAUSSIAN

    @property
    def labels(self) -> tuple[str, ...]:
        """What its column may hold, unless it is an amount."""
        return self.classes or (str(self.non_event), str(self.event), *self.competing)

    @property
    def family(self) -> str:
        return self.facts.name

    @property
    def is_binary(self) -> bool:
        return self.facts.is_yes_no

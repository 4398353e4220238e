"""What an outcome, its risks and its times are called. A unit of time is never guessed."""

import math
from collections.abc import Iterable, Sequence

from diagnostat.families.facts import Phrase
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.tables.labelling.names import event_name
from diagnostat.tables.labelling.time_unit import TimeUnit, time_unit
from diagnostat.tables.roles.names import words
from diagnostat.tables.typing.cells import label_key
from diagnostat.text.language import Say, series
from diagnostat.text.numbers import quantity

PRESENT = ("1", "true", "yes", "y", "present", "是", "有")
_DEAD = ("dead", "died", "deceased", "death")
_DEATH = ("death", "mortality", "all-causedeath", "all-causemortality", "死亡", "全因死亡")
_ENDPOINTS = ("os", "pfs", "dfs", "rfs", "efs", "dss", "css")  # named for the survival, not its end
# Columns whose names say that something happened, but not what.
_NAMELESS = (
    *("event", "status", "outcome", "vital status", "survival status"),
    *("事件", "状态", "结局", "结局事件", "终点事件", "生存状态", "生存结局", "随访结局", "转归"),
)
_LENGTHS: dict[TimeUnit, tuple[Phrase, Phrase]] = {  # by itself, and before a noun
    "hour": (Phrase("{n:.10g} hour{n:plural}"), Phrase("{n:.10g}-hour")),
    "day": (Phrase("{n:.10g} day{n:plural}"), Phrase("{n:.10g}-day")),
    "week": (Phrase("{n:.10g} week{n:plural}"), Phrase("{n:.10g}-week")),
    "month": (Phrase("{n:.10g} month{n:plural}"), Phrase("{n:.10g}-month")),
    "year": (Phrase("{n:.10g} year{n:plural}"), Phrase("{n:.10g}-year")),
}


def event_words(outcome: Outcome) -> str:
    """The author's name for it. Or else the column's and the label, less whichever says nothing."""
    if named := event_name(outcome):
        return named
    label, is_nameless = label_key(outcome.event or "yes"), _is_nameless(outcome)
    endpoint = words(outcome.name).removesuffix(" status").removesuffix(" event")
    if outcome.time and endpoint in _ENDPOINTS and label in PRESENT:
        return "death" if endpoint == "os" else f"{endpoint.upper()} event"
    if label in PRESENT:
        return "death" if outcome.event and endpoint in _DEAD else outcome.name
    if label in _DEAD and (is_nameless or endpoint == "os"):
        return "death"
    if is_nameless and label.isalpha() and len(label) > 1:
        return str(outcome.event)
    return f"{outcome.name} = {outcome.event}"


def _is_nameless(outcome: Outcome) -> bool:
    return words(outcome.name).strip() in _NAMELESS


def _says_nothing(outcome: Outcome) -> bool:
    """As "status = 2" does."""
    return _is_nameless(outcome) and event_words(outcome).startswith(outcome.name)


def length(outcome: Outcome, time: float, before_noun: bool = False) -> str:
    """As "5 years" or "5-year", in whole years if it is some. Empty if the unit is not known.

    >>> length(Outcome("died", time="days"), 1825), length(Outcome("died", time="months"), 6, True)
    ('5 years', '6-month')
    """
    if (unit := time_unit(outcome)) is None:
        return ""
    years = round(time / (12 if unit == "month" else 365.25))
    if years and (
        (unit == "month" and time == 12 * years)
        or (unit == "day" and 365 * years <= time <= math.ceil(365.25 * years))
    ):
        unit, time = "year", years
    return _LENGTHS[unit][before_noun](n=time)


def duration_words(outcome: Outcome, time: float) -> str:
    """A measured time, such as a median, in the column's own unit if that is known."""
    unit = time_unit(outcome)
    return quantity(time) if unit is None else _LENGTHS[unit][0](n=float(f"{time:.4g}"))


def time_words(outcome: Outcome, time: float) -> str:
    """As "5 years", or else "time = 1825"."""
    return length(outcome, time) or f"{outcome.time} = {quantity(time, 10)}"


def times_words(outcome: Outcome, times: Sequence[float]) -> str:
    if time_unit(outcome) is None:
        listed = series(quantity(each, 10) for each in times)
        return Note("{name} = {values}", name=outcome.time, values=listed)
    return series(length(outcome, each) for each in times)


def horizon_words(outcome: Outcome) -> str:
    """The first horizon."""
    return time_words(outcome, outcome.horizons[0])


def dichotomy_words(outcome: Outcome, label: str, say: Say) -> str:
    """What one of the family's dichotomies is the risk of."""
    if outcome.time is not None:
        event = Note("the event") if _says_nothing(outcome) else event_words(outcome)
        if period := length(outcome, float(label)):
            return say("{event} within {period}", event=event, period=period)
        return say("{event} by {time} = {horizon}", event=event, time=outcome.time, horizon=label)
    if outcome.classes:
        return f"{outcome.name} {label}" if outcome.ordered else f"{outcome.name} = {label}"
    return event_words(outcome)


def in_order(outcome: Outcome, labels: Iterable[str]) -> list[str]:
    """The labels of dichotomies. Times are read from the earliest, whichever is the headline."""
    return sorted(labels, key=float) if outcome.horizons else list(labels)


def risk_words(outcome: Outcome, label: str, say: Say) -> str:
    """A heading for the risks of one of the dichotomies, as "5-year risk of death"."""
    if outcome.time is None or not (period := length(outcome, float(label), before_noun=True)):
        return say("Risk of {event}", event=dichotomy_words(outcome, label, say))
    if _says_nothing(outcome):
        return say("{period} risk", period=period)
    return say("{period} risk of {event}", period=period, event=event_words(outcome))


def survival_words(outcome: Outcome, time: float | None, say: Say) -> str:
    """The chance of being free of the event: "Survival", or at a time "5-year survival".

    It is no survival if events compete.
    """
    event = event_words(outcome)
    if label_key(event) in _DEATH:
        rate = say("survival")
    elif _says_nothing(outcome) or "=" in event or event.endswith(" event"):
        rate = say("event-free survival")
    else:
        rate = say("{event}-free survival", event=event)
    if time is not None and (period := length(outcome, time, before_noun=True)):
        return say("{period} {rate}", period=period, rate=rate)
    if time is not None:
        rate = say("{rate} at {time}", rate=rate, time=time_words(outcome, time))
    return rate[0].upper() + rate[1:]


def target_words(outcome: Outcome, say: Say) -> str:
    """What a model predicts."""
    if outcome.horizons:
        return dichotomy_words(outcome, quantity(outcome.horizons[0], 10), say)
    return event_words(outcome)


def subject_words(outcome: Outcome, say: Say) -> str:
    """What a model is for, in a title: as "the 1-year and 3-year risk of death"."""
    if len(outcome.horizons) > 1 and time_unit(outcome) is None:
        return say.note(Note("the event") if _says_nothing(outcome) else event_words(outcome))
    if not outcome.horizons or time_unit(outcome) is None:
        return target_words(outcome, say)
    periods = series(length(outcome, each, before_noun=True) for each in sorted(outcome.horizons))
    if _says_nothing(outcome):
        return say("{period} risk", period=periods)
    return say("{period} risk of {event}", period=periods, event=event_words(outcome))

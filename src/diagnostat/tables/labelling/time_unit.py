"""The unit of the follow-up time, which its name gives. The author's unit joins that name."""

import re
from typing import Literal

from diagnostat.families.outcome import Outcome
from diagnostat.tables.roles.names import words

TimeUnit = Literal["hour", "day", "week", "month", "year"]
_SPELLINGS: dict[TimeUnit, tuple[str, str]] = {  # in any name; and only as a unit by itself
    "hour": (r"\b(?:hours?|hrs?)\b|小时|小時", "h"),
    "day": (r"\bdays?\b|天", "d|日"),
    "week": (r"\b(?:weeks?|wks?)\b|周数|週數|星期", "w|周|週"),
    "month": (r"\b(?:months?|mos?|mths?)\b|月", "m"),
    "year": (r"\b(?:years?|yrs?)\b|年(?![龄齡])", "y"),
}
# In "5-year follow-up" and "28天生存时间", the word measures the study and not the column.
_COUNTED = re.compile(r"(?:\d|[一二两三四五六七八九十半])\s*个?\s*(?:[a-z]+|小时|[天日周月年])")


def time_unit(outcome: Outcome) -> TimeUnit | None:
    """None if it is not known.

    >>> [time_unit(Outcome("died", time=name)) for name in ("随访时间(月)", "os_days", "time")]
    ['month', 'day', None]
    """
    return unit_in_name(outcome.time or "")


def unit_in_name(name: str) -> TimeUnit | None:
    if (last := re.search(r"[(（\[]([^(（\[]+)[)）\]]\s*$", name)) and (
        unit := unit_called(last[1])
    ):
        return unit
    said = _COUNTED.sub(" ", words(name))
    found = [unit for unit, (pattern, _) in _SPELLINGS.items() if re.search(pattern, said)]
    return found[0] if len(found) == 1 else None


def unit_called(text: str) -> TimeUnit | None:
    said = text.strip().casefold().removeprefix("个").removeprefix("個")
    return next((u for u, each in _SPELLINGS.items() if re.fullmatch("|".join(each), said)), None)

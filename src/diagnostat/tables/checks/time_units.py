"""What horizons would be, had they been given in another unit than the follow-up time's."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from diagnostat.messages import Note
from diagnostat.tables.roles.names import words


class _TimeUnit(NamedTuple):
    label: str
    in_a_year: int
    in_a_name: str
    longest: tuple[float, float]  # the range of a study's longest follow-up


_UNITS = (
    _TimeUnit(Note("years"), 1, r"\b(?:years?|yrs?)\b|年", (0, 40)),
    _TimeUnit(Note("months"), 12, r"\b(?:months?|mos?)\b|月", (6, 480)),
    _TimeUnit(Note("days"), 365, r"\bdays?\b|[天日]", (25, 40_000)),
)


def in_other_units(
    name: str, horizons: Sequence[float], longest: float
) -> Iterator[tuple[str, list[float]]]:
    """Each possibility in words, and its horizons in the unit of the column `name`."""
    named = [unit for unit in _UNITS if re.search(unit.in_a_name, words(name))]
    possible = named or [unit for unit in _UNITS if unit.longest[0] <= longest <= unit.longest[1]]
    for given, own in permutations(_UNITS, 2):
        exact = [each * own.in_a_year / given.in_a_year for each in horizons]
        meant = [float(round(each)) if each > 10 else round(each, 2) for each in exact]
        if own in possible and min(meant) > 0:
            said = Note(
                "I meant {given}, and the table is in {own}: give risks at {times}",
                given=given.label,
                own=own.label,
                times=", ".join(f"{each:g}" for each in meant),
            )
            yield said, meant

"""The bands of cut(), each of which starts at its cut-off."""

from itertools import pairwise
from typing import NamedTuple

from diagnostat.errors import DataError
from diagnostat.tables.expressions.tree import Constant, Operation


class NamedBands(NamedTuple):
    cuts: list[float]
    names: list[str]
    ranges: list[str]

    @property
    def explained(self) -> list[str]:
        pairs = zip(self.names, self.ranges, strict=True)
        return [name if name == span else f"{name} ({span})" for name, span in pairs]


def bands_of(cut: Operation) -> NamedBands:
    """From cut-offs alone, or from names with a cut-off between each two.

    >>> from diagnostat.tables.expressions.parsing import parse
    >>> bands_of(parse("cut([bmi], 18.5, 24)")).names
    ['<18.5', '18.5–<24', '≥24']
    """
    given = [each if isinstance(each, Constant) else Constant("") for each in cut.parts[1:]]
    is_named = any(each.number is None for each in given)
    cuts = [e.number for e in (given[1::2] if is_named else given) if e.number is not None]
    names = [each.text for each in given[::2]]
    if is_named and not (len(given) == 2 * len(cuts) + 1 > 1 and len({*names} - {""}) > len(cuts)):
        raise DataError(
            "In cut(), put a number between each two names, as in cut(age, young, 45, old)."
        )
    if any(low >= high for low, high in pairwise(cuts)):
        raise DataError("In cut(), give the cut-offs in rising order.")
    ends = [f"{each:.12g}" for each in cuts]
    ranges = [f"<{ends[0]}", *(f"{low}–<{high}" for low, high in pairwise(ends)), f"≥{ends[-1]}"]
    return NamedBands(cuts, names if is_named else ranges, ranges)

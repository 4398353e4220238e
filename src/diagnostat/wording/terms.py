"""An equation's terms and comparisons, for a reader and not for a program."""

import re

from diagnostat.equation.contrasts import BLANK
from diagnostat.text.language import Say
from diagnostat.text.numbers import quantity

_CLIPPED = re.compile(r"clip\((.+), (\S+), (\S+)\)", re.DOTALL)


def contrast(value: float | str, reference: float | str, say: Say) -> str:
    value = say("missing") if value == BLANK else value
    value, reference = (x if isinstance(x, str) else quantity(x, 6) for x in (value, reference))
    return say("{value} vs {reference}", value=value, reference=reference)


def term_words(name: str, say: Say) -> str:
    """Of a term by the name that `Design.name` gives it.

    >>> term_words("blank(DBP (mmHg))", Say()), term_words("clip(age, 51.00068446, 70)", Say())
    ('DBP (mmHg) missing', 'age, 51 to 70')
    """
    if name.startswith("blank(") and name.endswith(")"):
        variable = name.removeprefix("blank(").removesuffix(")")
        # Being missing has no unit.
        bare = re.sub(r"(?<=[\u3400-\u9fff])[(（][^\u3400-\u9fff]+[)）]$", "", variable)
        return say("{name} missing", name=bare)
    if found := _CLIPPED.fullmatch(name):
        low, high = (quantity(float(each)) for each in found.groups()[1:])
        return say("{name}, {low} to {high}", name=found[1], low=low, high=high)
    return name

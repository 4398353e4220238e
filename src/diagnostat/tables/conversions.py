"""Conversions of a unit, as `convert` writes them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

NUMBER = r"[+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?"
UNCHANGED = "x*1"  # says that a column is in the model's unit already
_RULE = re.compile(
    rf"(?:x|\(x(?=[+-])(?P<shift>{NUMBER})\))(?P<operator>[*/])(?P<factor>{NUMBER})"
    rf"(?:(?=[+-])(?P<offset>{NUMBER}))?(?:ifx(?P<side>[<>])(?P<cut>{NUMBER}))?"
)


class Conversion(NamedTuple):
    shift: float
    factor: float
    divisor: float
    offset: float
    above: float  # it applies between these two
    below: float

    @classmethod
    def of(cls, rule: str) -> "Conversion | None":
        """None if the rule cannot be read."""
        found = _RULE.fullmatch(rule.replace(" ", ""))
        if not found or not (factor := float(found["factor"])):
            return None
        return cls(
            float(found["shift"] or 0),
            factor if found["operator"] == "*" else 1.0,
            factor if found["operator"] == "/" else 1.0,
            float(found["offset"] or 0),
            float(found["cut"]) if found["side"] == ">" else -np.inf,
            float(found["cut"]) if found["side"] == "<" else np.inf,
        )

    def applies(self, values: np.ndarray) -> np.ndarray:
        return (self.above < values) & (values < self.below)

    @property
    def is_whole(self) -> bool:
        """Whether it is for every value, rather than for those in a second unit."""
        return self.above == -np.inf and self.below == np.inf


def is_whole(rule: str) -> bool:
    return bool((conversion := Conversion.of(rule)) and conversion.is_whole)


def converted(written: np.ndarray, rules: Iterable[str]) -> np.ndarray:
    """Each value by the last rule that applies to it as it was written, and so only once.

    >>> converted(np.array([1.0, 90.0]), ["x*2", "x*88.4 if x<15"]).tolist()
    [88.4, 180.0]
    """
    values = written
    for each in filter(None, map(Conversion.of, rules)):
        changed = (written + each.shift) * each.factor / each.divisor + each.offset
        values = np.where(each.applies(written), changed, values)
    return values

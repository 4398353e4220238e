"""What a study needs to know about a model. Imports nothing numerical."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from diagnostat.families.facts import Feature
from diagnostat.families.known import FAMILIES

if TYPE_CHECKING:
    from diagnostat.models.training import Fitter

# The families' plain regressions, each with the title of the first family that has it.
PLAIN = {facts.plain_model: facts.title for facts in reversed(FAMILIES.values())}


class Complexity(IntEnum):
    """From the simplest kind of model to the most complex."""

    INTERCEPT = 0
    SCORE = 1
    SHORT = 2
    STRAIGHT = 3
    ADDITIVE = 4
    COMBINATION = 5
    DISCRIMINANT = 6
    TREES = 7
    OPAQUE = 8  # a network, a kernel or neighbours
    ENSEMBLE = 9


@dataclass(frozen=True)
class Candidate:
    name: str
    title: str  # a `Note`, so that each language has it
    complexity: Complexity
    fit: "Fitter | str"  # a function that pickles, or its place in models/, as "file:function"
    needs: Feature | None = None  # of a family
    options: Mapping[str, object] = field(default_factory=dict)  # keywords for `fit`
    keeps_rows: bool = False  # whether it holds its training patients, and so cannot be saved
    most_rows: int | None = None  # beyond which it would take hours

    def serves(self, family: str) -> bool:
        facts = FAMILIES[family]
        if self.name in PLAIN:
            return self.name == facts.plain_model
        return self.needs is None or self.needs in facts.supports

    def fitter(self) -> "Fitter":
        fit = self.fit
        found = resolve_name(f"diagnostat.models.{fit}") if isinstance(fit, str) else fit
        return partial(found, **self.options)

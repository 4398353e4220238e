"""What a study needs to know about a model."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from diagnostat.models.training import Fitted, Training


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
    ENSEMBLE = 8


@dataclass(frozen=True)
class Candidate:
    name: str
    title: str  # a `Note`, so that each language has it
    complexity: Complexity
    fit: Callable[["Training"], "Fitted"]  # a module's function or a partial, so that it pickles
    families: tuple[str, ...] | None = None  # the outcomes that it serves; None for all

    def serves(self, family: str) -> bool:
        return self.families is None or family in self.families

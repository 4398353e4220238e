"""A fold's model, whose rows chose another scale or ceiling than the study's."""

from dataclasses import dataclass

import numpy as np

from diagnostat.families.family import Family
from diagnostat.families.log_scale import from_scale, to_scale
from diagnostat.families.outcome import LogScale
from diagnostat.fitted.composite import Model


@dataclass(frozen=True)
class Rescaled:
    """It makes the same predictions, as scores on the `wanted` scale. It is never saved."""

    model: Model
    own: LogScale | None
    wanted: LogScale | None

    def scores(self, values: np.ndarray) -> np.ndarray:
        scores = self.model.scores(values)
        if self.own and self.wanted and self.own.shift == self.wanted.shift:
            return np.minimum(scores, np.log(self.own.ceiling + self.own.shift))
        return to_scale(self.wanted, from_scale(self.own, scores))


def is_same_scale(one: Family, other: Family) -> bool:
    """A floor or a ceiling changes no score."""
    first, second = one.outcome.log, other.outcome.log
    return (first and first.shift) == (second and second.shift)


def unscaled(model: Model) -> Model:
    return model.model if isinstance(model, Rescaled) else model

"""An equation as points to add up by hand."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat.equation.effects import effects
from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError


@dataclass(frozen=True)
class Nomogram:
    """`log odds = intercept + slope * total points`. The widest variable spans 0 to 100."""

    points: dict[str, pd.Series]  # by level, or at each corner; straight between corners
    intercept: float
    slope: float

    @property
    def most_points(self) -> float:
        return float(sum(scale.max() for scale in self.points.values()))


def nomogram(equation: Equation, ranges: np.ndarray) -> Nomogram:
    """`ranges` is (n_variables, 2): the span of each number to draw. The widest comes first."""
    found = effects(equation, ranges)
    if not found:
        raise DataError("The model has no predictors, so it has no nomogram.")
    slope = (max(float(np.ptp(effect.to_numpy())) for effect in found.values()) or 1.0) / 100
    typical = float(equation.scores(equation.design.typical[None])[0])
    return Nomogram(
        {name: (effect - effect.min()) / slope for name, effect in found.items()},
        typical + float(sum(effect.min() for effect in found.values())),
        slope,
    )

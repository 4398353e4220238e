"""One effect that is not simply a row of a regression's table."""

from dataclasses import dataclass

import numpy as np

from diagnostat.families.facts import Effect
from diagnostat.regression.terms import ModelColumn


@dataclass(frozen=True)
class ContrastEstimate:
    """Per unit, as a coefficient is."""

    column: ModelColumn
    class_position: int  # among `Response.classes`
    step: float
    coef: float = np.nan
    se: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    p: float = np.nan

    def per_step(self, effect: Effect) -> tuple[float, float, float]:
        """The ratio or the difference, and its limits."""
        found = self.step * np.array([self.coef, self.lower, self.upper])
        with np.errstate(over="ignore"):
            estimate, lower, upper = (np.exp(found) if effect.is_ratio else found).tolist()
        return estimate, lower, upper

"""How far an equation's variables repeat each other, and whose effect that turns around."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from diagnostat.equation.effects import effect_table
from diagnostat.equation.equation import Equation
from diagnostat.families.family import Family
from diagnostat.study.analyses.univariable import univariable_contrasts
from diagnostat.tables.cohort import Cohort

_MOST_VARIABLES = 30  # the strongest, as in the table of effects
_ALPHA = 0.05
_LEAST_SHARE = 0.25  # of its size alone: a smaller effect has vanished, and not turned


class Reversal(NamedTuple):
    variable: str
    value: float | str
    reference: float | str
    alone: float  # on the scale of the family's effect
    in_model: float
    partner: str  # the model's variable that it is most correlated with
    correlation: float  # absolute, between the two variables' parts of the score


@dataclass(frozen=True)
class Collinearity:
    inflation: dict[str, float]  # by variable; empty if there is one, or too few patients
    reversals: list[Reversal]


def collinearity(equation: Equation, cohort: Cohort, family: Family) -> Collinearity:
    """A variable is its part of the score, so a straight line has the usual inflation factor."""
    if not 1 < len(equation.used) < len(cohort.y) - 1:
        return Collinearity({}, [])
    parts = pd.DataFrame(
        {
            cohort.variables[j].name: _widest(part)
            for j, part in equation.parts(cohort.values, products=False).items()
        }
    )
    if len(parts := parts.loc[:, parts.std() > 0].corr()) < 2:
        return Collinearity({}, [])
    # The floor makes an exact copy very large, and not an error.
    sizes, directions = np.linalg.eigh(parts)
    inflation = np.square(directions) @ (1 / np.maximum(sizes, 1e-12))
    effects = effect_table(equation, cohort.values, family)
    strongest = [name for name in effects["variable"].unique()[:_MOST_VARIABLES] if name in parts]
    # An effect in one group cannot be set against that in all the patients.
    effects = effects[effects["variable"].isin(strongest) & (effects.get("when", "") == "")]
    return Collinearity(
        dict(zip(parts.index, inflation.tolist(), strict=True)),
        _reversals(effects, univariable_contrasts(effects, cohort), parts.abs(), family),
    )


def _widest(part: np.ndarray) -> np.ndarray:
    """Of several diagnoses' scores, the one that the variable moves most."""
    return part if part.ndim == 1 else part[:, part.var(axis=0).argmax()]


def _reversals(
    effects: pd.DataFrame, alone: pd.DataFrame, correlations: pd.DataFrame, family: Family
) -> list[Reversal]:
    """A curve that turns is left out, since no straight line describes it alone."""
    ends = np.column_stack([alone["estimate"], effects[["estimate", "lower", "upper"]]])
    is_ratio = family.facts.effect.is_ratio
    with np.errstate(divide="ignore", invalid="ignore"):
        before, after, lower, upper = (np.log(ends) if is_ratio else ends).T
        is_turned = (alone["p"] < _ALPHA) & (after / before < -_LEAST_SHARE) & ~(lower * upper <= 0)
    is_bent = effects["curved"] & effects.duplicated(
        [key for key in ("variable", "class") if key in effects], keep=False
    )
    found = []
    for place, row in effects[is_turned & ~is_bent].drop_duplicates("variable").iterrows():
        others = correlations[row["variable"]].drop(row["variable"])
        compared = row["variable"], row["value"], row["reference"]
        sizes = float(alone["estimate"][place]), float(row["estimate"])
        found.append(Reversal(*compared, *sizes, str(others.idxmax()), float(others.max())))
    return found

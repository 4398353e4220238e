"""What a fitted logistic equation says: its odds ratios, and one patient's contributions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from diagnostat.equation.curves import curve_points
from diagnostat.equation.equation import Equation


@dataclass(frozen=True, repr=False)
class Explanation:
    """For each row, `baseline + contributions.sum(axis=1)` is the model's log odds."""

    baseline: float  # of a patient with every number at its median and every reference level
    contributions: pd.DataFrame  # (n_rows, variables in the equation), on the log-odds scale

    @property
    def log_odds(self) -> np.ndarray:
        return self.baseline + self.contributions.to_numpy().sum(axis=1)

    @property
    def risks(self) -> np.ndarray:
        return expit(self.log_odds)

    def __repr__(self) -> str:
        return f"Baseline log odds {self.baseline:.4f}, plus:\n{self.contributions.round(4)}"


def explain_rows(equation: Equation, values: np.ndarray) -> Explanation:
    """From cells as `encode` gives them. A blank contributes what its imputed value does."""
    typical, variables = equation.design.typical, equation.design.variables
    parts = {
        variables[j].name: equation.effect(j, values[:, j]) - equation.effect(j, typical[[j]])
        for j in equation.used
    }
    baseline = float(equation.scores(typical[None])[0])
    return Explanation(baseline, pd.DataFrame(parts, pd.RangeIndex(len(values))))


def effects(equation: Equation, ranges: np.ndarray) -> dict[str, pd.Series]:
    """Each variable's `curve_points` over its row of (n_variables, 2) `ranges`, widest first."""
    found = [curve_points(equation, j, tuple(ranges[j])) for j in equation.used]
    found.sort(key=lambda effect: -np.ptp(effect.to_numpy()))
    return {str(effect.index.name): effect for effect in found}


def odds_ratios(equation: Equation, values: np.ndarray) -> pd.DataFrame:
    """A row for each level or number that the equation uses, from the training rows' `values`.

    `odds_ratio` compares `value` with `reference`: a level with the reference level, or a
    number's upper quartile with its lower. A straight line also has `per_unit`. A curve may turn,
    so it has instead a row each for the 5th and the 95th centile against the median.
    """
    design, rows = equation.design, []
    for j in equation.used:
        variable, terms = design.variables[j], [t for t in design.terms if t.variable == j]
        curved = any(term.is_curve for term in terms)
        tail = 0.05 if curved else 0.25
        low, middle, high = np.nanquantile(values[:, j], [tail, 0.5, 1 - tail])
        if variable.levels:
            pairs = [(float(level), 0.0) for level in range(1, len(variable.levels))]
        elif curved:
            corners = [min(t.low for t in terms), max(t.high for t in terms)]
            points = (low, high) if low < high else np.nan_to_num(corners, neginf=low, posinf=high)
            pairs = [(point, middle) for point in points if point != middle]
        else:
            pairs = [(high if high > low else low + 1, low)]
        for pair in pairs:
            gap = np.subtract(*equation.effect(j, np.array(pair)))
            labels = [variable.levels[int(cell)] for cell in pair] if variable.levels else pair
            per_unit = np.nan if variable.levels or curved else gap / np.subtract(*pair)
            with np.errstate(over="ignore"):
                rows.append([variable.name, *labels, np.exp(gap), np.exp(per_unit), curved])
    columns = ["variable", "value", "reference", "odds_ratio", "per_unit", "curved"]
    return pd.DataFrame(rows, columns=columns)

"""A variable's effect in plain regression, for the same comparisons as in an equation."""

import numpy as np
import pandas as pd

from diagnostat.regression.model import univariable_effects
from diagnostat.study.log_outcome import as_fitted
from diagnostat.tables.cohort import Cohort

_ENDS = ["estimate", "lower", "upper"]


def univariable_contrasts(effects: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    return regression_contrasts(
        effects, univariable_effects(as_fitted(cohort), set(effects["variable"])), cohort
    )


def regression_contrasts(
    effects: pd.DataFrame, table: pd.DataFrame, cohort: Cohort
) -> pd.DataFrame:
    """`estimate`, `lower`, `upper` and `p` for each row of an `effect_table`, by a regression's.

    A number enters as a straight line. They are NaN for a blank, and for a band of numbers.
    """
    levels, rows = {each.name: each.levels for each in cohort.variables}, []
    for row in effects.to_dict("records"):
        own = table[table["variable"] == row["variable"]]
        own = own[own["class"] == row["class"]] if "class" in row and len(own) else own
        others, place, step = levels[row["variable"]][1:], 0, np.nan
        if row["value"] in others and len(own) == len(others):
            place, step = others.index(row["value"]), 1.0
        elif len(own) == 1 and not isinstance(row["value"], str):
            step = row["value"] - row["reference"]
        if np.isnan(step):
            rows.append([np.nan] * 4)
            continue
        coef, lower, upper, p = own.iloc[place][["coef", "lower", "upper", "p"]]
        rows.append([step * coef, *sorted([step * lower, step * upper]), p])
    found = pd.DataFrame(rows, effects.index, [*_ENDS, "p"], dtype=float)
    if cohort.outcome.facts.effect.is_ratio:
        with np.errstate(over="ignore"):
            found[_ENDS] = np.exp(found[_ENDS])
    return found

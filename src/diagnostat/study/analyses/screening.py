"""The univariable regressions behind a selection by P values."""

import numpy as np
import pandas as pd

from diagnostat.models.selection.selected import Selected
from diagnostat.regression.model import univariable_effects
from diagnostat.study.log_outcome import as_fitted
from diagnostat.tables.cohort import Cohort

_MOST_SHOWN = 60


def screened_effects(cohort: Cohort, found: Selected | None) -> dict[str, pd.DataFrame]:
    """By name, each candidate's `univariable_effects`; in a wide table, the likeliest ones'.

    `is_step`, `value` and `reference` say what each row compares.
    """
    if found is None or found.p_values is None:
        return {}
    places = np.sort(np.argsort(found.p_values, kind="stable")[:_MOST_SHOWN])
    table = univariable_effects(as_fitted(cohort), {cohort.variables[j].name for j in places})
    tables = {}
    for j in places:
        variable, cells = cohort.variables[j], cohort.values[:, j]
        own = table[table["variable"] == variable.name]
        compared: list[str] | list[float] = [1.0]
        if variable.levels:
            compared = [variable.levels[int(k)] for k in np.unique(cells[~np.isnan(cells)])[1:]]
        values = np.repeat(np.array(compared, dtype=object), len(own) // max(len(compared), 1))
        tables[variable.name] = own.assign(is_step=not variable.levels, value=values)
    return tables

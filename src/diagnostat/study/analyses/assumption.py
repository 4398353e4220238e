"""The test of proportional hazards or odds for a study's model, or why there is none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.regression.assumptions import OVERALL
from diagnostat.regression.model import check_assumption
from diagnostat.tables.cohort import Cohort

_ROWS_PER_VARIABLE = 10


class AssumptionCheck(NamedTuple):
    """Both are empty if the model makes no such assumption."""

    tests: pd.DataFrame | None = None
    untested: str = ""  # a sentence that says why there are none


def assumption_check(cohort: Cohort, used: Sequence[int]) -> AssumptionCheck:
    """For plain regression on the variables at these positions."""
    if not used or cohort.outcome.family not in ("cox", "ordinal"):
        return AssumptionCheck()
    if len(used) * _ROWS_PER_VARIABLE > len(cohort.y):
        why = Note("It needs ten patients for each of the model's {n} variables.", n=len(used))
        return _untested(cohort, why)
    try:
        tests = check_assumption(cohort, [cohort.variables[j].name for j in used])
    except DataError as error:
        return _untested(cohort, error.message)
    if tests is None or np.isnan(tests.loc[OVERALL, "p"]):
        why = Note("The data hold too little information on how the effects change.")
        return _untested(cohort, why)
    return AssumptionCheck(tests)


def _untested(cohort: Cohort, why: str) -> AssumptionCheck:
    if cohort.outcome.family == "cox":
        note = Note("The test of proportional hazards was not done. {why}", why=why)
    else:
        note = Note("The test of proportional odds was not done. {why}", why=why)
    return AssumptionCheck(untested=note)

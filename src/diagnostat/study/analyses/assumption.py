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
    if not used or (assumption := cohort.outcome.facts.assumption) is None:
        return AssumptionCheck()

    def untested(why: str) -> AssumptionCheck:
        note = Note("The test of {name} was not done. {why}", name=assumption.name, why=why)
        return AssumptionCheck(untested=note)

    if len(used) * _ROWS_PER_VARIABLE > len(cohort.y):
        why = Note("It needs ten patients for each of the model's {n} variables.", n=len(used))
        return untested(why)
    try:
        tests = check_assumption(cohort, [cohort.variables[j].name for j in used])
    except DataError as error:
        return untested(error.message)
    if tests is None or np.isnan(tests.loc[OVERALL, "p"]):
        return untested(Note("The data hold too little information on how the effects change."))
    return AssumptionCheck(tests)

"""The test of proportional hazards or odds for a study's model, or why there is none."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.regression.assumptions import OVERALL
from diagnostat.regression.model import check_assumption
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.typing.variables import Variable

_ROWS_PER_VARIABLE = 10


class AssumptionCheck(NamedTuple):
    """Both are empty if the model makes no such assumption."""

    tests: pd.DataFrame | None = None
    untested: str = ""  # a sentence that says why there are none


def assumption_check(cohort: Cohort, equation: Equation | None) -> AssumptionCheck:
    """For plain regression on the equation's variables and interactions."""
    assumption = cohort.outcome.facts.assumption
    if equation is None or not (used := equation.used) or assumption is None:
        return AssumptionCheck()

    def untested(why: str) -> AssumptionCheck:
        note = Note("The test of {name} was not done. {why}", name=assumption.name, why=why)
        return AssumptionCheck(untested=note)

    if len(used) * _ROWS_PER_VARIABLE > len(cohort.y):
        why = Note("It needs ten patients for each of the model's {n} variables.", n=len(used))
        return untested(why)
    try:
        tests = check_assumption(_as_in(equation, cohort))
    except DataError as error:
        return untested(error.message)
    if tests is None or np.isnan(tests.loc[OVERALL, "p"]):
        return untested(Note("The data hold too little information on how the effects change."))
    return AssumptionCheck(tests)


def _as_in(equation: Equation, cohort: Cohort) -> Cohort:
    """Each pair's products make one column. Left out, they would pass for a failed assumption."""
    matrix, pairs = equation.design.matrix(cohort.values), dict[str, np.ndarray]()
    for k, term in equation.design.products.items():
        name = " × ".join(cohort.variables[factor.variable].name for factor in term.factors)
        pairs[name] = pairs.get(name, 0.0) + matrix[:, k] * equation.coef[k]
    variables = (*(cohort.variables[j] for j in equation.used), *map(Variable, pairs))
    values = np.column_stack([cohort.values[:, equation.used], *pairs.values()])
    return replace(cohort, variables=variables, values=values)

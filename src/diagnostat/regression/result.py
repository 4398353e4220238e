"""What `regress` returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError
from diagnostat.families.outcome import Outcome
from diagnostat.regression.curves import SplineCurve
from diagnostat.regression.pooling import JointTest
from diagnostat.regression.response import Response
from diagnostat.regression.tabulation import INTERCEPT, effect_name
from diagnostat.regression.terms import Factor
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.design.terms import fit_filling_design
from diagnostat.text.brief import Printable
from diagnostat.validation.numeric import Residuals
from diagnostat.validation.survival import kaplan_meier


@dataclass(frozen=True, repr=False)
class Regression(Printable):
    """One model and its inference. docs/reference/regression.md lists the tables' columns."""

    cohort: Cohort  # the rows that were used
    kind: str  # the outcome's family, or "conditional" for matched sets
    method: str  # "least squares", "maximum likelihood", "Firth" or "weak ridge"
    table: pd.DataFrame  # a row per coefficient, any intercepts first; NaN for an aliased one
    tests: pd.DataFrame  # a row per term: the joint test of its coefficients
    covariance: pd.DataFrame  # of the coefficients, per unit
    level: float
    patients: int
    imputations: int  # 0 if nothing was imputed
    r_squared: float  # on the rows fitted; McFadden's, unless the outcome is a number
    overall: JointTest  # against the model with no predictors
    assumption: pd.DataFrame | None  # the tests of proportional hazards or odds
    curves: dict[str, SplineCurve]  # by spline
    residuals: Residuals | None  # of a linear model
    terms: dict[str, tuple[Factor, ...]]  # by the names in `table["variable"]`
    separating: tuple[str, ...]
    aliased: dict[str, tuple[str, ...]]  # coefficient -> the earlier ones that it repeats
    notes: tuple[str, ...]
    cautions: tuple[str, ...]  # those of the notes that are reasons for distrust

    @property
    def outcome(self) -> Outcome:
        return self.cohort.outcome

    @property
    def rows(self) -> int:
        return len(self.cohort.y)

    @property
    def table_rows(self) -> int:
        return self.cohort.flow.read

    @property
    def events(self) -> int | None:
        y = self.cohort.y
        return None if self.outcome.event is None else int((y if y.ndim == 1 else y[:, 1]).sum())

    @property
    def sets(self) -> int | None:
        return None if self.cohort.strata is None else len(np.unique(self.cohort.strata))

    @property
    def effect(self) -> str:
        """The column of `table` that holds each effect per its stated step."""
        return effect_name(self.kind)

    @property
    def intercept(self) -> float:
        """The first, if there are several; NaN for survival and matched sets, which have none."""
        return float(next(iter(self.table["coef"][self.table["variable"] == INTERCEPT]), np.nan))

    @property
    def slopes(self) -> pd.DataFrame:
        """`table` without its intercepts."""
        return self.table[self.table["variable"] != INTERCEPT]

    @property
    def adjusted_r_squared(self) -> float | None:
        if self.kind != "gaussian":
            return None
        return 1 - (1 - self.r_squared) * (self.rows - 1) / (self.rows - len(self.covariance))

    @property
    def interactions(self) -> list[str]:
        return [term for term, factors in self.terms.items() if len(factors) > 1]

    @property
    def median_follow_up(self) -> float | None:
        """By the reverse Kaplan-Meier method; None if it is not reached, or without times."""
        if self.kind != "cox":
            return None
        time, status = self.cohort.y.T
        followed = kaplan_meier(np.column_stack([time, 1 - status]), np.unique(time))
        return next(map(float, followed.x[followed.y <= 0.5 + 1e-12]), None)

    def label(self, term: str) -> str:
        """A term as a paper writes it: "age × sex" for "age:sex"."""
        return " × ".join(factor.label for factor in self.terms[term])

    @property
    def sentences(self) -> list[str]:
        return list(self.table["sentence"])

    def equation(self, cohort: Cohort) -> Equation:
        """The pooled coefficients, on the design of the cohort that `regress_cohort` was given.

        Survival gets its baseline at the cohort's horizons, with blanks filled as the design does.
        """
        design, response = (
            fit_filling_design(cohort.values, cohort.variables),
            Response(cohort.outcome, cohort.y),
        )
        found, count = self.table["coef"].fillna(0.0).to_numpy(), len(response.intercepts)
        terms = self.table.index[count :: len(response.classes)]
        terms = terms.str.removesuffix(f" [{response.classes[0]}]")
        if self.kind == "conditional" or not terms.isin(design.names).all():
            raise DataError(
                "Only unmatched main effects, at their usual references, make an equation."
            )
        slopes = pd.DataFrame(found[count:].reshape(len(terms), -1), terms)
        slopes = slopes.reindex(design.names, fill_value=0.0)
        intercept, coef = response.split(np.append(found[:count], slopes))
        if self.kind == "cox":
            intercept = np.asarray(
                response.family.intercept(cohort.y, design.matrix(cohort.values) @ coef)
            )
        return Equation.of(design, intercept, coef)

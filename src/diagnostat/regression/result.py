"""What `regress` returns."""

from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError
from diagnostat.families.facts import Facts
from diagnostat.families.outcome import Outcome
from diagnostat.linear.unpenalized.response import Response
from diagnostat.regression.cause_specific import CauseFit
from diagnostat.regression.curves import SplineCurve
from diagnostat.regression.design import DesignColumns
from diagnostat.regression.exposure.study import ExposureStudy
from diagnostat.regression.pooling import JointTest
from diagnostat.regression.population import Subjects, weighted_outcome
from diagnostat.regression.simple_effects import SimpleEffect
from diagnostat.regression.steps import Change
from diagnostat.regression.tabulation import INTERCEPT
from diagnostat.regression.terms import Factor, ModelColumn
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.design.terms import fit_filling_design
from diagnostat.text.brief import Printable
from diagnostat.validation.numeric import Residuals

_EXPOSURE_TABLES = "diagnostat.wording.regression.exposure_tables"


@dataclass(frozen=True, repr=False)
class Regression(Printable):
    """One model and its inference. docs/reference/regression.md lists the tables' columns."""

    cohort: Cohort  # the rows that were used
    response: Response
    design: DesignColumns
    columns: list[ModelColumn]  # the aliased ones too
    changes: dict[Factor, Change]  # the step that each number's effect is for
    units: dict[str, str]  # by column, as the user gave them
    method: str  # "least squares", "maximum likelihood", "Firth" or "weak ridge"
    estimates: pd.DataFrame  # a row per coefficient, any intercepts first; NaN for an aliased one
    tests: pd.DataFrame  # a row per term: the joint test of its coefficients
    covariance: pd.DataFrame  # of the coefficients, per unit
    level: float
    imputations: int  # 0 if nothing was imputed
    has_own_imputations: bool  # they are the table's imputed copies, and were not drawn here
    r_squared: float  # on the rows fitted; McFadden's, unless the outcome is a number
    overall: JointTest  # against the model with no predictors
    assumption: pd.DataFrame | None  # the tests of proportional hazards or odds
    curves: dict[str, SplineCurve]  # by spline
    residuals: Residuals | None  # of a linear model
    separating: tuple[str, ...]
    aliased: dict[str, tuple[str, ...]]  # coefficient -> the earlier ones that it repeats
    notes: tuple[str, ...]
    cautions: tuple[str, ...]  # those of the notes that are reasons for distrust
    causes: tuple[CauseFit, ...] = ()  # the cause-specific Cox models, if events compete
    exposure: ExposureStudy | None = None  # this model is then its fullest
    simple_effects: tuple[SimpleEffect, ...] = ()  # of the pairs that interact

    @cached_property
    def table(self) -> pd.DataFrame:
        """`estimates`, with a `comparison` and a `sentence`, whose wording is looked up late."""
        return resolve_name("diagnostat.wording.regression.narrator:worded_table")(self)

    @cached_property
    def exposure_table(self) -> pd.DataFrame | None:
        """As exposure.csv."""
        return self.exposure and resolve_name(f"{_EXPOSURE_TABLES}:models_frame")(self)

    @cached_property
    def subgroup_table(self) -> pd.DataFrame | None:
        """As subgroups.csv."""
        return self.exposure and resolve_name(f"{_EXPOSURE_TABLES}:subgroups_frame")(self)

    @cached_property
    def terms(self) -> dict[str, tuple[Factor, ...]]:
        """By the names in `table["variable"]`."""
        return {column.term: column.factors for column in self.columns}

    @property
    def facts(self) -> Facts:
        return self.response.facts

    @property
    def patients(self) -> int:
        return self.response.n_patients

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
        return None if self.response.sets is None else int(self.response.sets.max()) + 1

    @property
    def strata(self) -> int | None:
        """How many baseline hazards a stratified Cox model has."""
        return None if self.response.strata is None else int(self.response.strata.max()) + 1

    @cached_property
    def subjects(self) -> Subjects:
        return Subjects.of(self.response)

    @property
    def incomplete(self) -> int:
        """How many of the `subjects` have a blank predictor."""
        blank, patients = np.isnan(self.cohort.values).any(axis=1), self.response.patients
        if self.response.is_split and patients is not None:
            return len(np.unique(patients[blank]))
        return int(blank.sum())

    @property
    def person_time(self) -> float | None:
        """The sum of the times at risk, in the unit of the follow-up time."""
        return float(self.subjects.y[:, 0].sum()) if self.facts.has_time else None

    @property
    def time_varying(self) -> dict[str, int]:
        """The variables that change between intervals, and in how many patients each does."""
        if not self.response.is_split:
            return {}
        by_patient = pd.DataFrame(self.cohort.values).groupby(self.response.patients)
        changes = (by_patient.max() > by_patient.min()).sum().tolist()
        return {each.name: n for each, n in zip(self.cohort.variables, changes, strict=True) if n}

    @cached_property
    def weighted_outcome(self) -> pd.DataFrame | None:
        """A survey's prevalence of each label, or its mean: `estimate`, `se`, `lower`, `upper`."""
        return weighted_outcome(self.response, self.level)

    @property
    def effect(self) -> str:
        """The column of `table` that holds each effect per its stated step."""
        return self.facts.effect.column

    @property
    def intercept(self) -> float:
        """The first, if there are several; NaN for survival and matched sets, which have none."""
        return float(self.estimates["coef"].iloc[0]) if self.response.intercepts else np.nan

    @property
    def slopes(self) -> pd.DataFrame:
        """`table` without its intercepts."""
        return self.table[self.table["variable"] != INTERCEPT]

    @property
    def adjusted_r_squared(self) -> float | None:
        if not self.facts.is_amount or self.response.survey:
            return None
        return 1 - (1 - self.r_squared) * (self.rows - 1) / (self.rows - len(self.covariance))

    @property
    def interactions(self) -> list[str]:
        return [term for term, factors in self.terms.items() if len(factors) > 1]

    @property
    def median_follow_up(self) -> float | None:
        """By the reverse Kaplan-Meier method; None if it is not reached, or without times."""
        return self.subjects.median_follow_up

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
        design, response = fit_filling_design(cohort.values, cohort.variables), self.response
        found, count = self.estimates["coef"].fillna(0.0).to_numpy(), len(response.intercepts)
        terms = self.estimates.index[count :: len(response.classes)]
        terms = terms.str.removesuffix(f" [{response.classes[0]}]")
        if self.design.named and not self.sets:
            raise DataError("A model with strata, late entry or weights makes no equation.")
        if self.sets or not terms.isin(design.names).all():
            raise DataError(
                "Only unmatched main effects, at their usual references, make an equation."
            )
        slopes = pd.DataFrame(found[count:].reshape(len(terms), -1), terms)
        slopes = slopes.reindex(design.names, fill_value=0.0)
        intercept, coef = response.split(np.append(found[:count], slopes))
        if self.facts.has_baseline:
            intercept = response.family.intercept(cohort.y, design.matrix(cohort.values) @ coef)
        return Equation.of(design, intercept, coef)

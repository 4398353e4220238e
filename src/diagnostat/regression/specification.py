"""Which columns a regression uses: from its predictors, its formula, or its exposure."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from diagnostat.errors import DataError, listing
from diagnostat.messages import Note
from diagnostat.regression.exposure.request import ExposureRequest
from diagnostat.regression.formula import Formula, parse_formula
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.reading import Names, Table, as_names
from diagnostat.tables.roles.rare import merge_rare_levels
from diagnostat.tables.typing.variables import encode_column, infer_variable


@dataclass(frozen=True)
class Specification:
    table: Table
    prepare: Callable[..., Cohort]  # `prepare_cohort`, but for the predictors
    predictors: Names
    categorical: Names
    exclude: Names
    strata: str | None

    def formula(self, text: str, outcome: str) -> Formula:
        table = self.table
        formula = parse_formula(text, table.require([str(outcome)])[0], table.names, self._usable)
        if left_out := set(table.require(as_names(self.predictors))) - set(formula.columns):
            raise DataError(
                "The formula lacks the predictor {names}. Add it, or a dot.",
                names=listing(left_out),
            )
        return formula

    def completed(self, request: ExposureRequest) -> ExposureRequest:
        """Predictors that no model has make a last one. With no adjustment, so do all columns."""
        if self.predictors:
            return request.with_the_rest(self.table.require(as_names(self.predictors)))
        return request if request.stages else request.with_the_rest(self._usable())

    def cohort(self, formula: Formula | None, also: Names = None, **roles: str) -> Cohort:
        """A formula's columns come first, and `also` after them."""
        if formula is None:
            return self.prepare(predictors=self.predictors, categorical=self.categorical, **roles)
        strata = [name for name in as_names(also) if name == self.strata]
        others = (name for name in as_names(also) if name not in strata)
        names = list(dict.fromkeys([*formula.columns, *others]))
        coded = [*as_names(self.categorical), *formula.categorical]
        spared = set(names).difference(formula.columns)  # no predictors, whatever was excluded
        excluded = [n for n in self.table.require(as_names(self.exclude)) if n not in spared]
        cohort = self.prepare(predictors=names, categorical=coded, exclude=excluded, **roles)
        usable = {variable.name for variable in cohort.variables}
        for name in names:
            if name not in usable:
                raise DataError(
                    "Column {name!r} is no predictor ({why}). Take it out of the model.",
                    name=name,
                    why=cohort.set_aside.get(name, Note("it has another role, or is excluded")),
                )
        return self._with_column(cohort, strata[0]) if strata else cohort

    def _with_column(self, cohort: Cohort, name: str) -> Cohort:
        """One that has another role, and also forms subgroups."""
        cells = self.table.column(name, "categorical").cells.iloc[cohort.rows]
        variable = infer_variable(name, cells, categorical=True)
        variable, codes = merge_rare_levels(
            variable, encode_column(cells, variable), cohort.patients
        )
        values = np.column_stack([cohort.values, codes])
        return replace(cohort, variables=(*cohort.variables, variable), values=values)

    def _usable(self) -> list[str]:
        # Questions wait until the model has said which of these columns it keeps.
        cohort = self.prepare(
            predictors=self.predictors, categorical=self.categorical, accept=self.table.names
        )
        return [variable.name for variable in cohort.variables]

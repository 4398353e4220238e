"""The rows and columns that a regression uses, with any blanks imputed several times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from diagnostat.errors import DataError, listing
from diagnostat.linear.unpenalized.aliasing import aliased_columns
from diagnostat.regression.estimation import Response
from diagnostat.regression.formula import Formula
from diagnostat.regression.imputation import Imputer
from diagnostat.regression.terms import Column, model_columns, model_matrix
from diagnostat.runtime.progress import Progress
from diagnostat.runtime.threads import Map
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.typing.cells import level_name, matching
from diagnostat.tables.typing.variables import Variable


@dataclass(frozen=True)
class Sample:
    variables: tuple[Variable, ...]
    values: np.ndarray  # (n_rows, n_variables), NaN if missing
    response: Response
    columns: list[Column]
    blanks: dict[int, np.ndarray]  # variable -> the rows where it is missing
    draws: dict[int, np.ndarray] = field(default_factory=dict)  # (n_imputations, n_blanks) each
    aliased: dict[int, tuple[int, ...]] = field(default_factory=dict)  # known before imputing

    def n_tables(self, positions: Sequence[int]) -> int:
        """How many completed tables differ in these columns."""
        return max((len(self.draws.get(j, ())) for j in self._used(positions)), default=0) or 1

    def matrix(self, positions: Sequence[int], imputation: int) -> np.ndarray:
        values = self.values
        if self.draws:
            values = np.empty_like(values)
            for j in self._used(positions):
                values[:, j] = self.values[:, j]
                if j in self.draws:
                    values[self.blanks[j], j] = self.draws[j][imputation]
        return model_matrix([self.columns[position] for position in positions], values)

    def _used(self, positions: Sequence[int]) -> set[int]:
        return {j for position in positions for j in self.columns[position].positions}


def select_sample(
    cohort: Cohort, formula: Formula, reference: Mapping[str, object], complete_only: bool
) -> Sample:
    values, y, patients = cohort.values, cohort.y, cohort.patients
    incomplete = np.isnan(values).any(axis=1)
    if complete_only and incomplete.any():
        values, y = np.asfortranarray(values[~incomplete]), y[~incomplete]
        if len(np.unique(y)) < 2:
            raise DataError(
                f"The outcome does not vary in the {len(y)} complete rows. Impute the blanks, or "
                "exclude the columns that have most."
            )
        if patients is not None:
            patients = np.unique(patients[~incomplete], return_inverse=True)[1]
    response = Response(y, cohort.outcome.is_binary, patients)
    if response.n_patients == len(y):
        response = replace(response, patients=None)
    elif response.n_patients < 2:
        raise DataError(f"Column {cohort.patient_column!r} holds one patient. Choose another.")
    variables = list(cohort.variables)
    for j, variable in enumerate(variables):
        if variable.levels or variable.name in reference:
            variables[j] = _relevel(variable, values[:, j], reference.get(variable.name))
    columns = model_columns(formula, variables, values)
    blanks = {j: np.flatnonzero(np.isnan(cells)) for j, cells in enumerate(values.T)}
    blanks = {j: rows for j, rows in blanks.items() if rows.size}
    return Sample(tuple(variables), values, response, columns, blanks)


def impute(
    sample: Sample, count: int | None, seed: int, run: Map, progress: Progress | None
) -> Sample:
    """By default, one imputation per percent of incomplete rows, from 20 to 50."""
    aliased = _aliased_where_observed(model_matrix(sample.columns, sample.values))
    columns = [column for position, column in enumerate(sample.columns) if position not in aliased]
    if not any(j in sample.blanks for column in columns for j in column.positions):
        return replace(sample, aliased=aliased)
    imputer = Imputer(sample.values, sample.variables, columns, sample.response)
    blanks = {j: rows for j, rows in sample.blanks.items() if j in imputer.used}
    percent = 100 * np.isnan(sample.values[:, list(blanks)]).any(axis=1).mean()
    count = count or int(np.clip(np.ceil(percent), 20, 50))

    def draw(rng: np.random.Generator) -> dict[int, np.ndarray]:
        values = imputer.draw(rng)
        return {j: values[rows, j] for j, rows in blanks.items()}

    draws = {j: np.empty((count, len(rows))) for j, rows in blanks.items()}
    for number, drawn in enumerate(run(draw, np.random.default_rng(seed).spawn(count))):
        for j, cells in drawn.items():
            draws[j][number] = cells
        if progress:
            progress(number + 1, count)
    return replace(sample, draws=draws, aliased=aliased)


def _relevel(variable: Variable, cells: np.ndarray, reference: object) -> Variable:
    """Drop the levels that no row has and put the reference first. Recodes `cells` in place."""
    if not variable.levels:
        raise DataError(
            f"Column {variable.name!r} is numeric, so it has no reference level. If it holds "
            "codes, name it in --categorical."
        )
    seen = ~np.isnan(cells)
    codes = cells[seen].astype(np.intp)
    order = np.flatnonzero(np.bincount(codes)).tolist()
    if reference is not None:
        levels = [variable.levels[code] for code in order]
        found = matching(level_name(reference), levels)
        if found is None:
            raise DataError(
                f"Column {variable.name!r} has no level {level_name(reference)!r} in the rows "
                f"used. Give --reference one of {listing(levels)}."
            )
        order.insert(0, order.pop(levels.index(found)))
    if len(order) < 2:  # its dummies are then constant, and are named as such
        return variable
    recoded = np.zeros(len(variable.levels))
    recoded[order] = np.arange(len(order))
    cells[seen] = recoded[codes]
    return replace(variable, levels=tuple(variable.levels[code] for code in order))


def _aliased_where_observed(matrix: np.ndarray) -> dict[int, tuple[int, ...]]:
    """Exact relations among observed cells, which imputation would blur into near ones."""
    blank = np.isnan(matrix)
    means = np.nansum(matrix, axis=0) / np.maximum((~blank).sum(axis=0), 1)
    suspects = [np.where(blank, means, matrix), matrix[~blank.any(axis=1)]]
    aliased: dict[int, tuple[int, ...]] = {}
    for suspect in filter(len, suspects):
        for column, sources in aliased_columns(suspect).items():
            involved = [*sources, column]
            observed = matrix[:, involved][~blank[:, involved].any(axis=1)]
            enough = len(observed) > 2 * len(involved)
            if enough and aliased_columns(observed).keys() == {len(sources)}:
                aliased.setdefault(column, sources)
    return aliased

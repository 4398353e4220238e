"""The rows and columns that a regression uses, with any blanks imputed several times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from diagnostat.errors import DataError, listing
from diagnostat.families.conditional import group_means
from diagnostat.linear.unpenalized.aliasing import aliased_columns
from diagnostat.linear.unpenalized.response import Response, has_every_value, in_mixed_sets
from diagnostat.messages import Note
from diagnostat.regression.auxiliary import clusters, design_columns
from diagnostat.regression.design import PLAIN, StudyDesign
from diagnostat.regression.formula import Formula
from diagnostat.regression.imputation import Imputer
from diagnostat.regression.rows import only_rows
from diagnostat.regression.terms import ModelColumn, matrix_of, model_columns, model_matrix
from diagnostat.regression.work import Work
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.given_imputations import draws_for
from diagnostat.tables.typing.cells import level_name, matching
from diagnostat.tables.typing.variables import Variable
from diagnostat.validation.folds import content_order


@dataclass(frozen=True)
class Sample:
    variables: tuple[Variable, ...]
    values: np.ndarray  # (n_rows, n_variables), NaN if missing
    response: Response
    columns: list[ModelColumn]
    blanks: dict[int, np.ndarray]  # variable -> the rows where it is missing
    draws: dict[int, np.ndarray] = field(default_factory=dict)  # (n_imputations, n_blanks) each
    aliased: dict[int, tuple[int, ...]] = field(default_factory=dict)  # known before imputing
    is_given: bool = False  # the draws are the table's own imputed copies

    def n_tables(self, positions: Sequence[int]) -> int:
        """How many completed tables differ in these columns."""
        return max((len(self.draws.get(j, ())) for j in self._used(positions)), default=0) or 1

    def matrix(self, positions: Sequence[int], imputation: int) -> np.ndarray:
        columns, cells = [self.columns[position] for position in positions], list(self.values.T)
        for j in self._used(positions).intersection(self.draws):
            cells[j] = cells[j].copy()
            cells[j][self.blanks[j]] = self.draws[j][imputation]
        return matrix_of(columns, cells)

    def of_rows(self, kept: np.ndarray) -> "Sample":
        """Those in a mask, with the same imputations."""
        if kept.all():
            return self
        chosen, left = np.flatnonzero(kept), {j: kept[rows] for j, rows in self.blanks.items()}
        blanks = {j: rows[left[j]] for j, rows in self.blanks.items() if left[j].any()}
        return replace(
            self,
            values=self.values.T.take(chosen, axis=1).T,
            response=self.response.of_rows(chosen),
            blanks={j: np.searchsorted(chosen, rows) for j, rows in blanks.items()},
            draws={j: each[:, left[j]] for j, each in self.draws.items() if j in blanks},
        )

    def _used(self, positions: Sequence[int]) -> set[int]:
        return {j for position in positions for j in self.columns[position].positions}


def usable_rows(cohort: Cohort, complete_only: bool, width: int | None = None) -> Cohort:
    """Without the rows that a model of its first `width` variables cannot use.

    Its `flow` counts them.
    """
    if complete_only:
        complete = ~np.isnan(cohort.values[:, :width]).any(axis=1)
        cohort = only_rows(cohort, complete, Note("a blank predictor"))
    if (sets := cohort.strata) is not None and not cohort.outcome.facts.has_time:
        mixed = in_mixed_sets(cohort.y, sets, sets >= 0)
        cohort = only_rows(cohort, sets >= 0, Note("no matched set"))
        cohort = only_rows(
            cohort, mixed[sets >= 0], Note("a matched set without both a case and a control")
        )
        if not len(cohort.y):
            raise DataError("No matched set has both a case and a control. Check `strata`.")
    if not has_every_value(cohort.outcome, cohort.y):
        raise DataError(
            "The {count} complete rows lack some of the outcome's values. Impute the blanks, or "
            "exclude the columns that have most.",
            count=len(cohort.y),
        )
    return cohort


def select_sample(
    cohort: Cohort, formula: Formula, reference: Mapping[str, object], design: StudyDesign = PLAIN
) -> Sample:
    """These terms on these rows under this design, ready for `impute` and `infer`."""
    response = design.response(cohort)
    variables = list(cohort.variables)
    recoded = any(variable.levels for variable in variables)  # in place, so on a copy
    values = np.array(cohort.values, order="F", copy=recoded or None)
    for j, variable in enumerate(variables):
        if variable.levels or variable.name in reference:
            variables[j] = _relevel(variable, values[:, j], reference.get(variable.name))
    columns = model_columns(formula, variables, values)
    blanks = {j: np.flatnonzero(np.isnan(cells)) for j, cells in enumerate(values.T)}
    blanks = {j: rows for j, rows in blanks.items() if rows.size}
    given = {
        j: draws_for(cohort.imputations, variables[j], values[:, j], cohort.rows) for j in blanks
    }
    draws = {j: each for j, each in given.items() if each is not None}
    draws = draws if len(draws) == len(blanks) else {}
    return Sample(tuple(variables), values, response, columns, blanks, draws, is_given=bool(draws))


def impute(sample: Sample, count: int | None, seed: int, work: Work) -> Sample:
    """By default, one imputation per percent of incomplete rows, from 20 to 50.

    In a wide table a few blanks reach nearly every row, so the worst column's share caps that.
    """
    if not sample.blanks:
        return sample
    aliased = _aliased_where_observed(model_matrix(sample.columns, sample.values))
    columns = [column for position, column in enumerate(sample.columns) if position not in aliased]
    if sample.is_given or not any(
        j in sample.blanks for column in columns for j in column.positions
    ):
        return replace(sample, aliased=aliased)
    order, response = _by_content(sample)
    imputer = Imputer(sample.values[order], sample.variables, columns, response)
    places = np.argsort(order)
    blanks = {j: rows for j, rows in sample.blanks.items() if j in imputer.used}
    blank = np.isnan(sample.values[:, list(blanks)])
    percent = 100 * min(blank.any(axis=1).mean(), 4 * blank.mean(axis=0).max())
    count = count or int(np.clip(np.ceil(percent), 20, 50))

    def draw(batch: tuple[int, np.random.Generator]) -> dict[int, np.ndarray]:
        values = imputer.draw(*batch)
        return {j: values[:, j, places[rows]] for j, rows in blanks.items()}

    sizes = imputer.batches(count)
    batches = list(zip(sizes, np.random.default_rng(seed).spawn(len(sizes)), strict=True))
    drawn = work.map(draw, batches, Note("Imputing blanks"))
    draws = {j: np.concatenate([each[j] for each in drawn]) for j in blanks}
    return replace(sample, draws=draws, aliased=aliased)


def _by_content(sample: Sample) -> tuple[np.ndarray, Response]:
    """An order of the rows that owes nothing to the file's, and the response in that order."""
    response = sample.response
    groups = response.patients if response.sets is None else response.sets
    around = (group_means(response.as_columns, each) for each in clusters(response))
    design = [each.round(9) for each in (*design_columns(response), *around)]
    order = content_order(np.column_stack([response.y, sample.values, *design]), groups)
    return order, response.of_rows(order)


def reference_first(
    name: str, levels: Sequence[str], codes: Sequence[int], reference: object
) -> list[int]:
    present = [levels[code] for code in codes]
    if (found := matching(level_name(reference), present)) is None:
        raise DataError(
            "Column {name!r} has no level {level!r} in the rows used. Give `reference` one of "
            "{levels}.",
            name=name,
            level=level_name(reference),
            levels=listing(present),
        )
    return sorted(codes, key=lambda code: levels[code] != found)


def _relevel(variable: Variable, cells: np.ndarray, reference: object) -> Variable:
    """Drop the levels that no row has and put the reference first. Recodes `cells` in place."""
    if not variable.levels:
        raise DataError(
            "Column {name!r} is numeric, so it has no reference level. If it holds codes, name it "
            "in `categorical`.",
            name=variable.name,
        )
    seen = ~np.isnan(cells)
    codes = cells[seen].astype(np.intp)
    order = np.flatnonzero(np.bincount(codes)).tolist()
    if reference is not None:
        order = reference_first(variable.name, variable.levels, order, reference)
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

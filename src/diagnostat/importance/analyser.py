"""One set of options, applied to an array, a table, a cohort or a correlation matrix."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from diagnostat.errors import DataError
from diagnostat.families.known import GAUSSIAN
from diagnostat.importance import inputs
from diagnostat.importance.analysis import Analysis
from diagnostat.importance.players import Grouping
from diagnostat.importance.problem import ImportanceProblem
from diagnostat.importance.result import Importance
from diagnostat.importance.settings import ImportanceSettings
from diagnostat.messages import Note
from diagnostat.runtime.progress import Progress
from diagnostat.runtime.tasks import Runner
from diagnostat.runtime.threads import single_threaded_blas, thread_count
from diagnostat.tables.answered import open_answered
from diagnostat.tables.answers import KEYWORDS, READING
from diagnostat.tables.cohort import Cohort, prepare_cohort
from diagnostat.tables.design.groups import group_labels, read_groups
from diagnostat.tables.reading import Names, Table, TableLike, as_names, open_table
from diagnostat.tables.typing.frames import named_frame
from diagnostat.tables.typing.variables import Variable
from diagnostat.validation.folds import RandomState, as_generator


@dataclass(frozen=True)
class Analyser:
    """The options are those of `relative_importance`. Notes are in the result; none is warned."""

    settings: ImportanceSettings
    family: str | None
    groups: Grouping
    keep: list[str]
    impute: bool
    random_state: RandomState
    n_jobs: int | None
    progress: Progress | None

    def of_array(
        self, X: ArrayLike, y: ArrayLike, weights: ArrayLike | None, patients: ArrayLike | None
    ) -> Importance:
        cells = inputs.read_cells(X, y)
        weights, patients = inputs.beside_rows(X, len(cells.y), weights, patients)
        return self._run(self._problem(cells, np.arange(len(cells.y)), weights, patients))

    def of_table(
        self,
        X: TableLike,
        y: ArrayLike,
        weights: ArrayLike | None,
        patients: ArrayLike | None,
        predictors: Names = None,
        **answers: Any,
    ) -> Importance:
        """`y` and `weights` each name a column, or have an entry per row."""
        if not isinstance(y, str):
            frame = named_frame(open_table(X).to_frame() if _is_file(X) else X)
            column = inputs.one_per_row("y", y, X, len(frame))
            y = "y" if column.name is None else str(column.name)
            while y in frame:
                y += "_"
            X, predictors = (
                frame.assign(**{y: column.set_axis(frame.index)}),
                predictors or list(frame),
            )

        roles = {key: answers.pop(key) for key in list(answers) if key not in (*KEYWORDS, *READING)}
        table = open_answered(X if _is_file(X) else named_frame(X), answers)
        reserved = table.require([weights]) if isinstance(weights, str) else []
        for name in reserved:
            weights = table.column(name, "numeric").cells.rename(name).reset_index(drop=True)
        weights, patients = inputs.beside_rows(
            None if reserved else X, len(table), weights, patients
        )
        chosen, keep = table.require(as_names(predictors)), table.require(self.keep)
        cohort = prepare_cohort(
            table, y, family=self.family, predictors=chosen and [*chosen, *keep],
            reserved=reserved, allow_continuous=True, analysis="importance", **roles,
        )  # fmt: skip
        cohort = _with_constants(cohort, chosen)
        if patients is not None:
            cohort = replace(cohort, patients=patients[cohort.rows])
        others = (cohort.outcome.name, *reserved)
        grouped = self._labels(table, [name for name in table.names if name not in others])
        used = {variable.name for variable in cohort.variables}
        groups = {name: label for name, label in grouped.items() if name in used}
        family = cohort.outcome.family
        result = replace(self, family=family, groups=groups, keep=keep).of_cohort(cohort, weights)
        notes = (*cohort.notes, *cohort.set_aside_notes, *result.notes)
        return replace(result, notes=notes, cautions=(*cohort.cautions, *result.cautions))

    def of_cohort(self, cohort: Cohort, weights: ArrayLike | None) -> Importance:
        if "importance" not in cohort.outcome.facts.supports:
            raise DataError("Relative importance needs a numeric outcome, or one of two classes.")
        cells = inputs.Cells(cohort.variables, cohort.values, cohort.y, cohort.outcome.name)
        problem = self._problem(cells, cohort.rows, weights, cohort.patients)
        return replace(self._run(problem), cohort=_as_used(cohort, problem))

    def of_matrix(
        self, X: Any, y: Any, needs_rows: bool, predictors: Names = None, exclude: Names = None,
        **others: object,
    ) -> Importance:  # fmt: skip
        if needs_rows or any(others.values()) or self.family not in (None, GAUSSIAN.name):
            raise DataError(
                "A correlation matrix gives a linear model without weights, patients or "
                "categories. Give the table itself for those."
            )
        groups, keep = self.groups, self.keep
        if _is_file(X) or predictors or exclude:
            table = open_table(X)
            X = inputs.read_matrix(table) if _is_file(X) else named_frame(X).rename(index=str)
            (y,), keep, chosen, excluded = (
                table.require(as_names(names)) for names in (y, keep, predictors, exclude)
            )
            wanted = {*(chosen or X), *keep, y} - set(excluded)
            names = [name for name in X if name in wanted]
            labels = self._labels(table, [name for name in X if name != y])
            X, groups = X.loc[names, names], {n: labels[n] for n in names if n in labels}
        return self._run(inputs.matrix_problem(X, y, groups, keep))

    def _labels(self, table: Table, names: list[str]) -> dict[str, Hashable]:
        """The groups under the table's own names, of which a file may have two spellings."""
        if not _is_file(self.groups):
            return group_labels(names, self.groups, table.names)
        groups: dict[Hashable, list[str]] = {}
        for spelling, label in read_groups(self.groups).items():
            groups.setdefault(label, []).extend(table.require([spelling]))
        return group_labels(names, groups, table.names)

    def _problem(
        self,
        cells: inputs.Cells,
        rows: np.ndarray,
        weights: ArrayLike | None,
        patients: np.ndarray | None,
    ) -> ImportanceProblem:
        return inputs.table_problem(
            cells, family=self.family, groups=self.groups, keep=self.keep,
            weights=inputs.row_weights(weights, rows), patients=patients, impute=self.impute,
        )  # fmt: skip

    def _run(self, problem: ImportanceProblem) -> Importance:
        runner = Runner(thread_count(self.n_jobs), progress=self.progress)
        with single_threaded_blas():
            return Analysis(problem, self.settings, runner, as_generator(self.random_state)).run()


def _with_constants(cohort: Cohort, chosen: list[str]) -> Cohort:
    """A chosen column that does not vary keeps its place in the result, with a share of 0."""
    constant = [name for name in chosen if cohort.set_aside.get(name) == "constant"]
    if not constant:
        return cohort
    found = {variable.name: j for j, variable in enumerate(cohort.variables)}
    names = [name for name in dict.fromkeys([*chosen, *found]) if name in found or name in constant]
    padded = np.column_stack([cohort.values, np.zeros(len(cohort.y))])
    return replace(
        cohort,
        variables=tuple(cohort.variables[found[n]] if n in found else Variable(n) for n in names),
        values=padded[:, [found.get(name, -1) for name in names]],
        set_aside={name: why for name, why in cohort.set_aside.items() if name not in constant},
    )


def _as_used(cohort: Cohort, problem: ImportanceProblem) -> Cohort:
    if (used := problem.used) is None or used.all():
        return cohort
    left_out = cohort.flow.left_out | {
        Note("a missing predictor"): problem.dropped_rows,
        Note("a weight of 0"): int(np.sum(~used)) - problem.dropped_rows,
    }
    columns = ("values", "y", "rows", "patients", "row_numbers")
    cut = {name: each[used] for name in columns if (each := getattr(cohort, name)) is not None}
    return replace(cohort, flow=replace(cohort.flow, left_out=left_out), **cut)


def _is_file(given: object) -> TypeGuard[str | Path]:
    return isinstance(given, str | os.PathLike)

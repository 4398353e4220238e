"""From the user's table or correlation matrix to a `ImportanceProblem`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from diagnostat.errors import DataError, listing, require_choice
from diagnostat.families.known import FAMILIES, supporting
from diagnostat.importance.players import Grouping, arrange, find_players
from diagnostat.importance.problem import ImportanceProblem, standardise_matrix, standardise_rows
from diagnostat.messages import Note
from diagnostat.tables.checks.suspects import is_diagnosis_with_codes
from diagnostat.tables.design.terms import fit_design
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.frames import named_frame, read_frame
from diagnostat.tables.typing.variables import Variable, is_numeric, level_codes, numbers

MAX_COLUMNS = 5000


@dataclass(frozen=True)
class Cells:
    """Typed predictors and their outcome, with NaN for a blank."""

    variables: Sequence[Variable]
    values: np.ndarray  # (n_rows, n_variables), as `encode` gives them
    y: np.ndarray
    outcome: str


def read_cells(X: ArrayLike, y: ArrayLike) -> Cells:
    """An array's cells. Which label is the event does not matter: every R² is the same."""
    variables, values = read_frame(X)
    column = one_per_row("y", y, X, len(values))
    if is_numeric(column):
        return Cells(variables, values, numbers(column, "y"), "y")
    codes, labels = level_codes(column)
    if len(labels) > 2:
        raise DataError("y has {count} labels. Give numbers, or two labels.", count=len(labels))
    return Cells(variables, values, np.where(codes < 0, np.nan, codes), "y")


def table_problem(
    cells: Cells,
    *,
    family: str | None,
    groups: Grouping,
    keep: Sequence[str],
    weights: np.ndarray | None,
    patients: np.ndarray | None,
    impute: bool,
) -> ImportanceProblem:
    """Every sub-model uses the same rows: the complete ones, or all with blanks filled in."""
    names = [variable.name for variable in cells.variables]
    _require_few_columns(len(names))
    players = find_players(names, groups, keep)
    weights = np.ones(len(cells.y)) if weights is None else weights
    used, dropped, notes = _usable_rows(cells, weights > 0, impute)
    values, y = cells.values[used], cells.y[used]
    binary = _is_binary(cells.outcome, y, family)
    owners = np.arange(len(names))
    if (imputed := bool(np.isnan(values).any())) or any(
        variable.levels for variable in cells.variables
    ):
        design = fit_design(values, cells.variables)
        _require_few_columns(len(design.terms))
        values, owners = design.matrix(values), design.owners
    ordered, columns, layout = arrange(names, owners, players, keep)
    weights = weights[used] / weights[used].max()
    weights /= weights.sum()
    # The spare column of zeros stands in for a variable that has no term.
    rows = np.column_stack([values, y == y.max() if binary else y, np.zeros(len(y))])
    rows, layout = standardise_rows(rows[:, [*columns, -2]], layout, weights)
    if not rows[:, -1].any():
        raise DataError(
            "Outcome {name!r} varies only by rounding. Choose another.", name=cells.outcome
        )
    if patients is not None:
        patients = pd.factorize(patients[used])[0]
    return ImportanceProblem(
        ordered, players, layout, cells.outcome, tuple(keep), binary, rows, weights, patients,
        used=used, dropped_rows=dropped, imputed=imputed, notes=tuple(notes),
    )  # fmt: skip


def matrix_problem(
    matrix: ArrayLike, outcome: object, groups: Grouping, keep: Sequence[str]
) -> ImportanceProblem:
    """From a correlation or covariance matrix. `outcome` is a column's name or position."""
    frame = named_frame(matrix)
    _require_few_columns(frame.shape[1] - 1)
    names = list(frame.columns)
    if frame.shape != (len(names), len(names)):
        raise _not_square(frame)
    if set(map(str, frame.index)) == set(names):
        frame = frame.rename(index=str).loc[names]
    if isinstance(outcome, int | np.integer) and -len(names) <= outcome < len(names):
        outcome = names[outcome]
    if not isinstance(outcome, str):
        raise DataError("With a correlation matrix, y is the name or position of the outcome.")
    require_choice(Note("column"), outcome, names)
    correlation = _correlation(np.column_stack([numbers(frame[n], n) for n in names]), names)
    position = names.index(outcome)
    others = np.delete(np.arange(len(names)), position)
    names.remove(outcome)
    players = find_players(names, groups, keep)
    ordered, columns, layout = arrange(names, np.arange(len(names)), players, keep)
    chosen = [*others[columns], position]
    standard, layout = standardise_matrix(correlation[np.ix_(chosen, chosen)], layout)
    return ImportanceProblem(ordered, players, layout, outcome, tuple(keep), matrix=standard)


def read_matrix(table: Table) -> pd.DataFrame:
    """A file's matrix, whose rows may be named in a first column."""
    frame = table.to_frame(strict=False)
    if frame.shape[1] == len(frame):
        return frame.set_axis(frame.columns)
    if frame.shape[1] != len(frame) + 1:
        raise _not_square(frame)
    frame = frame.set_index(frame.columns[0]).rename(index=str)
    if set(frame.index) != set(frame.columns):
        raise DataError("The matrix names its rows and columns differently. Name them alike.")
    return frame


def _not_square(frame: pd.DataFrame) -> DataError:
    return DataError("The matrix has the shape {shape}. Give a square one.", shape=frame.shape)


def row_weights(given: ArrayLike | None, rows: np.ndarray) -> np.ndarray | None:
    """The weights of some rows of a table. The other rows' may be blank."""
    if given is None:
        return None
    column = pd.Series(given)
    name = "sample_weight" if column.name is None else str(column.name)
    weights = numbers(column, name)[rows]
    bad = rows[~(weights >= 0)]
    if bad.size:
        raise DataError(
            "Weight {name!r} is blank or negative in row {row}. Give 0 or more.",
            name=name,
            row=int(bad[0]) + 1,
        )
    return weights


def beside_rows(
    X: object, n_rows: int, weights: ArrayLike | None, patients: ArrayLike | None
) -> tuple[pd.Series | None, np.ndarray | None]:
    """The weights, and the patients as codes, each checked against X's rows."""
    if weights is not None:
        weights = one_per_row("sample_weight", weights, X, n_rows)
    if patients is None:
        return weights, None
    codes = level_codes(one_per_row("patients", patients, X, n_rows))[0]
    if codes.min() < 0:
        row = int(codes.argmin()) + 1
        raise DataError("`patients` is blank in row {row}. Give its identifier.", row=row)
    return weights, codes


def one_per_row(what: str, given: ArrayLike, X: object, n_rows: int) -> pd.Series:
    if isinstance(given, pd.DataFrame) and given.shape[1] == 1:
        given = given.iloc[:, 0]
    if np.shape(given) not in ((n_rows,), (n_rows, 1)):
        raise DataError(
            "X has {n} rows but {what} has the shape {shape}. Give one per row.",
            n=n_rows,
            what=what,
            shape=np.shape(given),
        )
    if not isinstance(given, pd.Series):
        return pd.Series(given if np.ndim(given) == 1 else np.ravel(given))
    rows = X.index if isinstance(X, pd.DataFrame) else given.index
    if not given.index.equals(rows) and given.index.isin(rows).all():
        raise DataError(
            "X and {what} list their rows in different orders. Sort them alike.", what=what
        )
    return given


def _usable_rows(
    cells: Cells, weighted: np.ndarray, impute: bool
) -> tuple[np.ndarray, int, list[str]]:
    blank = np.isnan(cells.values) & weighted[:, None]
    gappy = [cells.variables[j].name for j in np.flatnonzero(blank.any(axis=0)).tolist()]
    no_outcome = np.isnan(cells.y) & weighted
    dropped = no_outcome if impute else no_outcome | blank.any(axis=1)
    used = weighted & ~dropped
    causes = listing([*([] if impute else gappy), *([cells.outcome] if no_outcome.any() else [])])
    if used.sum() < 3:
        remedy = Note("Leave out or impute {names}.", names=causes)
        raise DataError(
            "Only {count} rows are complete and have a weight. {remedy}",
            count=int(used.sum()),
            remedy=remedy if dropped.any() else Note("Add rows."),
        )
    notes: list[str] = []
    if dropped.any():
        notes.append(
            Note(
                "{dropped} of {count} rows have a blank in {names} and were left out. Every "
                "sub-model uses the same {used} rows.",
                dropped=int(dropped.sum()), count=int(weighted.sum()), names=causes,
                used=int(used.sum()),
            )
        )  # fmt: skip
    if impute and gappy:
        notes.append(
            Note(
                "Blanks in {names} were filled with the median or the commonest level, which "
                "tends to lower those shares.",
                names=listing(gappy),
            )
        )
    return used, int(dropped.sum()), notes


def _is_binary(outcome: str, y: np.ndarray, family: str | None) -> bool:
    if family is not None:
        require_choice(Note("family"), family, supporting("importance"))
    asked = None if family is None else FAMILIES[family].is_yes_no
    values = np.unique(y)
    distinct = len(values)
    if distinct == 1:
        raise DataError(
            "Outcome {name!r} does not vary in the {n} rows used. Add rows, or choose another.",
            name=outcome,
            n=len(y),
        )
    if distinct > 2 and (is_diagnosis_with_codes(values) if asked is None else asked):
        raise DataError(
            "Outcome {name!r} has the values {values}, and a diagnosis needs two. Make any codes "
            "for missing blank, or give gaussian as `family`.",
            name=outcome,
            values=listing(f"{value:g}" for value in values),
        )
    return distinct == 2 and asked is not False


def _require_few_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise DataError(
            "The predictors make {count:,} columns; relative importance takes {limit:,}. Leave "
            "some out.",
            count=count,
            limit=MAX_COLUMNS,
        )


def _correlation(matrix: np.ndarray, names: list[str]) -> np.ndarray:
    unusable = np.isnan(matrix).any(axis=0) | ~(matrix.diagonal() > 0)
    if unusable.any():
        raise DataError(
            "Column {name!r} of the correlation matrix has a blank or no "
            "variance. Fill in both triangles and the diagonal.",
            name=names[unusable.argmax()],
        )
    spreads = np.sqrt(matrix.diagonal())
    correlation = matrix / spreads / spreads[:, None]
    gaps = np.abs(correlation - correlation.T)
    if gaps.max() > 1e-8:
        pair = listing(names[j] for j in np.unravel_index(gaps.argmax(), gaps.shape))
        raise DataError(
            "The correlation matrix gives two values for {names}. Make it symmetric.", names=pair
        )
    correlation = (correlation + correlation.T) / 2
    if np.linalg.eigvalsh(correlation)[0] < -1e-10:
        raise DataError(
            "No data could have this correlation matrix: it is not positive semi-definite. Give "
            "more decimals, and correlations that all come from the same rows."
        )
    return correlation

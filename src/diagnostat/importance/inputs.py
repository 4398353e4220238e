"""From the user's table or correlation matrix to a `Problem`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing, require_choice
from diagnostat.importance.players import arrange, find_players
from diagnostat.importance.problem import Problem, standardise_matrix, standardise_rows
from diagnostat.tables.checks.suspects import is_diagnosis_with_codes
from diagnostat.tables.design.terms import fit_design
from diagnostat.tables.reading import read_table
from diagnostat.tables.typing.frames import frame_variable
from diagnostat.tables.typing.variables import Variable, encode, is_numeric, level_codes, numbers

MAX_COLUMNS = 5000
FAMILIES = ("gaussian", "binomial")
ONLY_FOR_ROWS = (
    "A correlation matrix gives a linear model without weights, patients or categories. Give the "
    "table itself for those."
)


@dataclass(frozen=True)
class Cells:
    """Typed predictors and their outcome, with NaN for a blank."""

    variables: Sequence[Variable]
    values: np.ndarray  # (n_rows, n_variables), as `encode` gives them
    y: np.ndarray
    outcome: str


def read_cells(X: Any, y: Any) -> Cells:
    """Type the columns of a frame or array. `y` is the outcome, or the name of its column."""
    frame = _as_frame(X)
    if isinstance(y, str):
        require_choice("column", y, list(frame.columns))
        frame, y = frame.drop(columns=y), frame[y]
    outcome = _one_per_row("y", y, X, len(frame))
    name = "y" if outcome.name is None else str(outcome.name)
    if all(map(pd.api.types.is_any_real_numeric_dtype, set(frame.dtypes))):
        variables = [Variable(name) for name in frame.columns]
        values = frame.to_numpy(dtype=float, na_value=np.nan)
        if np.isinf(values).any():
            encode(frame, variables)  # names the cell
    else:
        frame = _with_text_read(frame)
        variables = [frame_variable(name, column) for name, column in frame.items()]
        values = encode(frame, variables)
    return Cells(variables, values, _outcome_values(name, outcome), name)


def table_problem(
    cells: Cells,
    *,
    family: str | None,
    groups: Any,
    keep: Sequence[str],
    weights: np.ndarray | None,
    patients: np.ndarray | None,
    impute: bool,
) -> Problem:
    """Every sub-model uses the same rows: the complete ones, or all with blanks filled in."""
    names = [variable.name for variable in cells.variables]
    players = find_players(names, groups, keep)
    weights = np.ones(len(cells.y)) if weights is None else weights
    used, dropped, notes = _usable_rows(cells, weights > 0, impute)
    values, y = cells.values[used], cells.y[used]
    binary = _is_binary(cells.outcome, y, family)
    owners = np.arange(len(names))
    if np.isnan(values).any() or any(variable.levels for variable in cells.variables):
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
        raise DataError(f"Outcome {cells.outcome!r} varies only by rounding. Choose another.")
    if patients is not None:
        patients = pd.factorize(patients[used])[0]
    return Problem(
        ordered, tuple(players), layout, tuple(keep), binary, rows, weights, patients,
        dropped_rows=dropped, notes=tuple(notes),
    )  # fmt: skip


def matrix_problem(matrix: Any, outcome: Any, groups: Any, keep: Sequence[str]) -> Problem:
    """From a correlation or covariance matrix. `outcome` is a column's name or position."""
    frame = _as_frame(matrix)
    names = list(frame.columns)
    if frame.shape != (len(names), len(names)):
        raise DataError(f"The correlation matrix has the shape {frame.shape}. Give a square one.")
    if set(map(str, frame.index)) == set(names):
        frame = frame.rename(index=str).loc[names]
    if isinstance(outcome, int | np.integer) and -len(names) <= outcome < len(names):
        outcome = names[outcome]
    if not isinstance(outcome, str):
        raise DataError("With a correlation matrix, y is the name or position of the outcome.")
    require_choice("column", outcome, names)
    correlation = _correlation(np.column_stack([numbers(frame[n], n) for n in names]), names)
    position = names.index(outcome)
    others = np.delete(np.arange(len(names)), position)
    names.remove(outcome)
    players = find_players(names, groups, keep)
    ordered, columns, layout = arrange(names, np.arange(len(names)), players, keep)
    chosen = [*others[columns], position]
    standard, layout = standardise_matrix(correlation[np.ix_(chosen, chosen)], layout)
    return Problem(ordered, tuple(players), layout, tuple(keep), matrix=standard)


def row_weights(given: Any, X: Any, n_rows: int) -> np.ndarray | None:
    if given is None:
        return None
    return cohort_weights(_one_per_row("sample_weight", given, X, n_rows), np.arange(n_rows))


def cohort_weights(given: Any, rows: np.ndarray) -> np.ndarray | None:
    """The weights of some rows of a table. The other rows' may be blank."""
    if given is None:
        return None
    column = pd.Series(given)
    name = "sample_weight" if column.name is None else str(column.name)
    weights = numbers(column, name)[rows]
    bad = rows[~(weights >= 0)]
    if bad.size:
        raise DataError(
            f"Weight {name!r} is blank or negative in row {bad[0] + 1}. Give 0 or more."
        )
    return weights


def row_patients(given: Any, X: Any, n_rows: int) -> np.ndarray | None:
    if given is None:
        return None
    codes = level_codes(_one_per_row("patients", given, X, n_rows))[0]
    if codes.min() < 0:
        raise DataError(f"patients is blank in row {codes.argmin() + 1}. Give its identifier.")
    return codes


def _as_frame(X: Any) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame):
        if hasattr(X, "columns"):  # another library's frame
            X = {name: np.asarray(X[name]) for name in X.columns}
        if not isinstance(X, Mapping) and np.ndim(X) != 2:
            raise DataError("X must be a dense table of rows and columns. Give a frame or array.")
        named = isinstance(X, Mapping)
        X = pd.DataFrame(X) if named else pd.DataFrame(X).add_prefix("x")
    if X.empty:
        raise DataError(f"X has the shape {X.shape}. Give at least one row and one column.")
    _require_few_columns(X.shape[1] - 1)
    frame = X.set_axis([str(name) for name in X.columns], axis=1)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise DataError(f"Several columns are named {listing(repeated)}. Rename all but one.")
    return frame


def _one_per_row(what: str, given: Any, X: Any, n_rows: int) -> pd.Series:
    if isinstance(given, pd.DataFrame) and given.shape[1] == 1:
        given = given.iloc[:, 0]
    if np.shape(given) not in ((n_rows,), (n_rows, 1)):
        raise DataError(
            f"X has {n_rows} rows but {what} has the shape {np.shape(given)}. Give one per row."
        )
    if not isinstance(given, pd.Series):
        return pd.Series(given if np.ndim(given) == 1 else np.ravel(given))
    reordered = isinstance(X, pd.DataFrame) and not given.index.equals(X.index)
    if reordered and given.index.isin(X.index).all():
        raise DataError(f"X and {what} list their rows in different orders. Sort them alike.")
    return given


def _with_text_read(frame: pd.DataFrame) -> pd.DataFrame:
    """Read text as a file's is, lest numbers with one "?" among them pass for a category."""
    text = frame.select_dtypes(["object", "string"])
    if text.empty:
        return frame
    typed = read_table(text).set_axis(text.columns, axis=1).set_axis(frame.index)
    return pd.concat([frame.drop(columns=text.columns), typed], axis=1)[frame.columns]


def _outcome_values(name: str, column: pd.Series) -> np.ndarray:
    """Which label is the event does not matter: every R² is the same either way."""
    if is_numeric(column):
        return numbers(column, name)
    codes, labels = level_codes(column)
    if len(labels) > 2:
        raise DataError(
            f"Outcome {name!r} has {len(labels)} labels ({listing(labels, 5)}). Give numbers, or "
            "two labels."
        )
    return np.where(codes < 0, np.nan, codes)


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
        remedy = f"Leave out or impute {causes}." if dropped.any() else "Add rows."
        raise DataError(f"Only {used.sum()} rows are complete and have a weight. {remedy}")
    notes = []
    if dropped.any():
        notes.append(
            f"{dropped.sum()} of {weighted.sum()} rows have a blank in {causes} and were left "
            f"out. Every sub-model uses the same {used.sum()} rows."
        )
    if impute and gappy:
        notes.append(
            f"Blanks in {listing(gappy)} were filled with the median or the commonest level, "
            "which tends to lower those shares."
        )
    return used, int(dropped.sum()), notes


def _is_binary(outcome: str, y: np.ndarray, family: str | None) -> bool:
    if family is not None:
        require_choice("family", family, FAMILIES)
    values = np.unique(y)
    distinct = len(values)
    if distinct == 1:
        raise DataError(
            f"Outcome {outcome!r} does not vary in the {len(y)} rows used. Add rows or choose "
            "another column."
        )
    if family == "binomial" and distinct > 2:
        raise DataError(
            f"Outcome {outcome!r} has {distinct} values; the binomial family needs two. Recode "
            "it or use the gaussian family."
        )
    if family is None and is_diagnosis_with_codes(values):
        raise DataError(
            f"Outcome {outcome!r} has the values {listing(f'{value:g}' for value in values)}, like "
            "a diagnosis with codes for missing. Make those blank, or give the gaussian family."
        )
    return distinct == 2 and family != "gaussian"


def _require_few_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise DataError(
            f"The predictors make {count:,} columns; relative importance takes {MAX_COLUMNS:,}. "
            "Leave some out."
        )


def _correlation(matrix: np.ndarray, names: list[str]) -> np.ndarray:
    unusable = np.isnan(matrix).any(axis=0) | ~(matrix.diagonal() > 0)
    if unusable.any():
        raise DataError(
            f"Column {names[unusable.argmax()]!r} of the correlation matrix has a blank or no "
            "variance. Fill in both triangles and the diagonal."
        )
    spreads = np.sqrt(matrix.diagonal())
    correlation = matrix / spreads / spreads[:, None]
    gaps = np.abs(correlation - correlation.T)
    if gaps.max() > 1e-8:
        pair = listing(names[j] for j in np.unravel_index(gaps.argmax(), gaps.shape))
        raise DataError(f"The correlation matrix gives two values for {pair}. Make it symmetric.")
    correlation = (correlation + correlation.T) / 2
    if np.linalg.eigvalsh(correlation)[0] < -1e-10:
        raise DataError(
            "No data could have this correlation matrix: it is not positive semi-definite. Give "
            "more decimals, and correlations that all come from the same rows."
        )
    return correlation

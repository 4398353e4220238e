"""A sampler's `X` as cells, and resampled cells back in the form that `X` had."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from diagnostat.errors import DataError, listing, require_choice
from diagnostat.imbalance.steps import Resampled
from diagnostat.messages import Note
from diagnostat.tables.typing.frames import with_text_read
from diagnostat.tables.typing.variables import is_numeric, level_codes

DeclaredColumns = str | int | Iterable[str | int | bool] | None  # names, positions or a mask


def as_table(X: ArrayLike, declared: DeclaredColumns) -> pd.DataFrame | np.ndarray:
    """`X` as a pandas frame or a two-dimensional array, with any numbers held as text read."""
    if issparse(X):
        raise DataError("X is a sparse matrix, which the samplers do not take. Give X.toarray().")
    if hasattr(X, "to_pandas"):  # polars and Arrow
        table = X.to_pandas()
    elif isinstance(X, pd.DataFrame):
        table = X
    elif (table := np.asarray(X)).dtype.kind in "US":
        table = np.asarray(X, dtype=object)  # NumPy made all of a list text, as one cell was
    if table.ndim != 2 or 0 in table.shape:
        raise DataError(
            "X has the shape {shape}. Give at least one row and one column.", shape=table.shape
        )
    if not isinstance(table, pd.DataFrame) and table.dtype.kind != "O":
        return table
    frame = pd.DataFrame(table).infer_objects()
    coded = np.flatnonzero(_declared_columns(declared, frame.columns.tolist())).tolist()
    frame = with_text_read(frame, coded)
    return frame if isinstance(table, pd.DataFrame) else frame.to_numpy(dtype=object)


def to_cells(
    table: pd.DataFrame | np.ndarray, declared: DeclaredColumns
) -> tuple[np.ndarray, np.ndarray]:
    """Numbers and level codes, and which columns are categorical by type or by declaration."""
    if isinstance(table, pd.DataFrame):
        names, dtypes = table.columns.tolist(), set(table.dtypes)
    else:
        names, dtypes = list(range(table.shape[1])), {table.dtype}
    categorical = _declared_columns(declared, names)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        cells = np.ascontiguousarray(table, dtype=np.float64)
    else:
        cells = np.empty(table.shape)
        for position, (_, column) in enumerate(pd.DataFrame(table).items()):
            if is_numeric(column):
                cells[:, position] = column.to_numpy(dtype=float, na_value=np.nan)
            else:
                codes = level_codes(column)[0]
                cells[:, position], categorical[position] = np.where(codes < 0, np.nan, codes), True
    if not np.isfinite(cells).all():
        incomplete = np.flatnonzero(~np.isfinite(cells).all(axis=0))
        raise DataError(
            "Column {names} has missing (NaN) or "
            "infinite values. Put an imputer before the sampler.",
            names=listing(names[position] for position in incomplete),
        )
    return cells, categorical


def from_cells(table: pd.DataFrame | np.ndarray, rows: Resampled) -> pd.DataFrame | np.ndarray:
    """The resampled table. Interpolated integers become floats, as truncation would bias them."""
    if "SMOTE" not in rows.counts:
        return table.take(rows.source, axis=0)
    numeric = np.flatnonzero(~rows.metric.categorical)
    if isinstance(table, pd.DataFrame):
        return _frame_from_cells(table, rows, numeric)
    if numeric.size and table.dtype.kind != "O":
        return rows.cells.astype(_holding_fractions(table.dtype), copy=False)
    array = table.take(rows.source, axis=0)
    array[:, numeric] = rows.cells[:, numeric]
    return array


def _frame_from_cells(table: pd.DataFrame, rows: Resampled, numeric: np.ndarray) -> pd.DataFrame:
    # Built from one part for each type, since pandas is slow to set columns one at a time.
    coded = np.flatnonzero(rows.metric.categorical)
    parts = [table.iloc[:, coded].take(rows.source).reset_index(drop=True).set_axis(coded, axis=1)]
    dtypes = np.array([_holding_fractions(dtype) for dtype in table.dtypes.iloc[numeric]])
    for dtype in dict.fromkeys(dtypes):
        columns = numeric[dtypes == dtype]
        parts.append(pd.DataFrame(rows.cells[:, columns], columns=columns, dtype=dtype))
    return pd.concat(parts, axis=1).sort_index(axis=1).set_axis(table.columns, axis=1)


def _holding_fractions(dtype: np.dtype) -> str:
    return "float32" if dtype == np.float32 else "float64"


def _declared_columns(declared: DeclaredColumns, names: Sequence[Hashable]) -> np.ndarray:
    """A bool for each column, from names, positions or a mask."""
    mask = np.zeros(len(names), bool)
    if declared is None:
        return mask
    items = (
        list(declared)
        if isinstance(declared, Iterable) and not isinstance(declared, str)
        else [declared]
    )
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise DataError(
                "`categorical_features` has {count} flags for {columns} columns. Give one each.",
                count=len(items),
                columns=len(names),
            )
        return np.array(items)
    for item in items:
        if isinstance(item, int | np.integer) and -len(names) <= item < len(names):
            mask[item] = True
        else:
            require_choice(Note("column"), str(item), list(map(str, names)))
            mask[[str(name) == str(item) for name in names]] = True
    return mask

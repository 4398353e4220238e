"""The one way to take in a frame that is used whole, as an estimator's `X` is.

Text is read as a file's is, so digits held as text are numbers. The category dtype makes codes.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing
from diagnostat.tables.reading import open_table
from diagnostat.tables.typing.columns import FEW
from diagnostat.tables.typing.variables import (
    Variable,
    encode,
    infer_variable,
    is_numeric,
    level_codes,
)


def named_frame(X: Any) -> pd.DataFrame:
    """A frame with distinct text names, from any library's frame, a mapping or an array."""
    if not isinstance(X, pd.DataFrame):
        if hasattr(X, "columns"):
            X = {name: np.asarray(X[name]) for name in X.columns}
        if not isinstance(X, Mapping) and np.ndim(X) != 2:
            raise DataError("X must be a dense table of rows and columns. Give a frame or array.")
        X = pd.DataFrame(X) if isinstance(X, Mapping) else pd.DataFrame(X).add_prefix("x")
    if X.empty:
        raise DataError(
            "X has the shape {shape}. Give at least one row and one column.", shape=X.shape
        )
    frame = X.set_axis([str(name) for name in X.columns], axis=1)
    if frame.columns.has_duplicates:
        raise DataError(
            "Several columns are named {names}. Rename all but one.",
            names=listing(frame.columns[frame.columns.duplicated()].unique()),
        )
    return frame


def read_frame(X: Any) -> tuple[list[Variable], np.ndarray]:
    """Each column's variable, and the cells as `encode` gives them.

    >>> read_frame({"crp": ["1.5", "?", "12"]})[1].ravel().tolist()
    [1.5, nan, 12.0]
    """
    frame = named_frame(X)
    if is_plain(frame):
        variables = list(map(Variable, frame.columns))
        values = frame.to_numpy(dtype=float, na_value=np.nan)
        return variables, encode(frame, variables) if np.isinf(values).any() else values
    frame = with_text_read(frame)
    variables = [frame_variable(str(name), column) for name, column in frame.items()]
    return variables, encode(frame, variables)


def encode_frame(frame: pd.DataFrame, variables: Sequence[Variable]) -> np.ndarray:
    """`encode` for new rows, whose numbers are read as those of `read_frame` were."""
    numeric = {variable.name for variable in variables if not variable.levels}
    others = [position for position, name in enumerate(frame.columns) if str(name) not in numeric]
    return encode(with_text_read(frame, others), variables)


def is_plain(frame: pd.DataFrame) -> bool:
    return all(map(pd.api.types.is_any_real_numeric_dtype, set(frame.dtypes)))


def with_text_read(frame: pd.DataFrame, skipped: Collection[int] = ()) -> pd.DataFrame:
    """The frame, names and index kept, with its text columns typed but for those `skipped`."""
    frame, skipped = frame.copy(deep=False), set(skipped)
    for position, dtype in enumerate(frame.dtypes):
        if position not in skipped and pd.api.types.is_string_dtype(dtype):
            frame.isetitem(position, _read_text(frame.columns[position], frame.iloc[:, position]))
    return frame


def _read_text(name: object, column: pd.Series) -> pd.Series:
    try:
        return open_table(column.to_frame(str(name))).column(str(name)).cells.set_axis(column.index)
    except DataError:  # numbers, among which are cells such as <0.5 or 3+
        if len(level_codes(column)[1]) <= min(FEW, max(len(column) / 2, 3)):  # grades
            return column
    row = int((pd.to_numeric(column, errors="coerce").isna() & column.notna()).to_numpy().argmax())
    raise DataError(
        "Column {name!r} holds numbers as text, with {cell!r} in row {row}. Make it numeric, as "
        "diagnostat.read_table does, or give it the category dtype if it holds codes.",
        name=name,
        cell=str(column.iloc[row])[:40],
        row=row + 1,
    )


def frame_variable(name: str, column: pd.Series) -> Variable:
    """Numbers, or labels. Nothing can be set aside here, so any other column is refused."""
    if is_numeric(column):
        return Variable(name)
    if column.dtype.kind == "M":
        raise DataError(
            "Column {name!r} holds dates. Turn them into numbers or leave it out.", name=name
        )
    if column.dtype.kind == "m":
        raise DataError(
            "Column {name!r} holds durations. Turn them into numbers or leave it out.", name=name
        )
    variable = infer_variable(name, column)
    if len(variable.levels) > max(20, len(column) / 2):
        raise DataError(
            "Column {name!r} has {count} different texts in {rows} rows. Leave it out if it is an "
            "identifier, or correct its cells if it is a number.",
            name=name,
            count=len(variable.levels),
            rows=len(column),
        )
    return variable

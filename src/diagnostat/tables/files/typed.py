"""Tables that state their own types: Parquet files and data frames."""

from typing import Any

import pandas as pd

from diagnostat.errors import DataError
from diagnostat.tables.files.sheet import Sheet
from diagnostat.tables.limits import require_shape
from diagnostat.tables.source import TableFile


def read_parquet(source: TableFile) -> Sheet:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise DataError("Reading Parquet needs: pip install pyarrow") from None
    try:
        about = parquet.read_metadata(str(source))
        require_shape(about.num_rows, about.num_columns)
        frame = pd.read_parquet(str(source))
    except pyarrow.ArrowException as error:
        raise DataError(
            "{path!r} cannot be read ({error}). Save it again.", path=str(source), error=str(error)
        ) from None
    stored = [name for name in frame.index.names if name and name not in frame.columns]
    return from_frame(frame.reset_index(stored) if stored else frame)


def from_frame(table: Any) -> Sheet:
    """A pandas or Polars frame, or whatever pandas can make one of."""
    if hasattr(table, "iter_columns"):  # Polars, whose `to_pandas` would need pyarrow
        table = {
            column.name: column.to_numpy() if column.dtype.is_float() else column.to_list()
            for column in table.iter_columns()
        }
    frame = pd.DataFrame(table)
    require_shape(*frame.shape)
    names = [str(name) for name in frame.columns]
    return Sheet(frame.set_axis(names, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1)))

"""Type the columns of a frame that is used whole, as an estimator's `X` is."""

import pandas as pd

from diagnostat.errors import DataError
from diagnostat.tables.reading import open_table
from diagnostat.tables.typing.columns import FEW
from diagnostat.tables.typing.variables import Variable, infer_variable, is_numeric, level_codes


def frame_variable(name: str, column: pd.Series) -> Variable:
    """Numbers, or labels. Nothing can be set aside here, so any other column is refused."""
    if is_numeric(column):
        return Variable(name)
    if column.dtype.kind in "mM":
        held = "dates" if column.dtype.kind == "M" else "durations"
        raise DataError(f"Column {name!r} holds {held}. Turn them into numbers or leave it out.")
    refuse_numbers_as_text(name, column)
    variable = infer_variable(name, column)
    if len(variable.levels) > max(20, len(column) / 2):
        raise DataError(
            f"Column {name!r} has {len(variable.levels)} different texts in {len(column)} rows. "
            "Leave it out if it is an identifier, or correct its cells if it is a number."
        )
    return variable


def refuse_numbers_as_text(name: object, column: pd.Series) -> None:
    """One cell such as <0.5 makes pandas keep a measurement as text, a level for each value."""
    if not pd.api.types.is_string_dtype(column.dtype):
        return
    if len(level_codes(column)[1]) <= min(FEW, max(len(column) / 2, 3)):  # codes or grades
        return
    try:
        if not is_numeric(open_table(column.to_frame("cells")).column("cells").cells):
            return
    except DataError:  # numbers, with cells that the reader would ask about
        pass
    stray = (pd.to_numeric(column, errors="coerce").isna() & column.notna()).to_numpy()
    row = int(stray.argmax())
    found = f", with {str(column.iloc[row])[:40]!r} in row {row + 1}" if stray.any() else ""
    raise DataError(
        f"Column {name!r} holds numbers as text{found}. Make it numeric, as "
        "diagnostat.read_table does, or give it the category dtype if it holds codes."
    )

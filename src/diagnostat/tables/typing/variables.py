"""Typed predictors, and a table's cells as numbers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing
from diagnostat.messages import Note
from diagnostat.tables.limits import require_within
from diagnostat.tables.typing.cells import level_name, matching
from diagnostat.tables.typing.grades import in_natural_order

OTHER = "(other)"  # the level that stands for every label without a level of its own
_ABSENT = (
    *("0", "false", "no", "none", "absent", "negative", "neg", "never", "normal", "-"),
    *("unchecked", "not checked", "unticked", "not selected", "never smoked", "never smoker"),
    *(
        "否",
        "无",
        "無",
        "阴性",
        "陰性",
        "正常",
        "未选",
        "未选中",
        "未勾选",
        "从不",
        "没有",
        "不吸烟",
    ),
)


@dataclass(frozen=True)
class Variable:
    name: str
    levels: tuple[str, ...] = ()  # empty for a numeric variable; the first is the reference
    unit: str = ""  # what followed every number in the training table, such as "%"

    @property
    def kind(self) -> str:
        return {0: "numeric", 2: "binary"}.get(len(self.levels), "categorical")

    @property
    def other(self) -> int:
        """The code of the level `OTHER`, or -1 if there is none."""
        return self.levels.index(OTHER) if OTHER in self.levels else -1


def means_absent(level: str) -> bool:
    return level.casefold() in _ABSENT


def level_codes(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's position (-1 if missing) among the observed levels, and those levels."""
    codes, cells = _factorised(column)
    merged, names = pd.factorize(np.array([level_name(cell) for cell in cells], dtype=object))
    return np.append(merged, -1)[codes], list(names)


def _factorised(column: pd.Series) -> tuple[np.ndarray, Iterable[object]]:
    """As `pd.factorize`. A long column of two whole numbers needs no hashing."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu" and len(column):
        values = column.to_numpy()
        if int(values.max()) - int(values.min()) == 1:
            differs = values != values[0]
            return differs.astype(np.intp), values[[0, differs.argmax()]].tolist()
    return pd.factorize(column)


def is_numeric(column: pd.Series) -> bool:
    if (dtype := column.dtype).kind in "iuf":
        return True
    dtype = column.infer_objects().dtype if dtype == object else dtype  # noqa: E721
    return pd.api.types.is_any_real_numeric_dtype(dtype)


def as_floats(column: pd.Series) -> np.ndarray:
    """A numeric column's cells, which may be its own array. A blank is NaN."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return np.asarray(column.values, dtype=float)
    return column.to_numpy(dtype=float, na_value=np.nan)


def infer_variable(name: str, column: pd.Series, categorical: bool = False) -> Variable:
    """Type a column. Text, true/false and 0/1 columns have levels; other numbers are numeric."""
    if is_numeric(column) and not categorical:
        values = as_floats(column)
        may_be = all(each in (0, 1) or math.isnan(each) for each in values[:3].tolist())
        categorical = may_be and bool(np.all((values == 0) | (values == 1) | np.isnan(values)))
        if not categorical:
            return Variable(name)
    levels = _ordered_levels(name, column)
    require_within(Note("Column {name!r}", name=name), len(levels), "levels")
    return Variable(name, levels)


def _ordered_levels(name: str, column: pd.Series) -> tuple[str, ...]:
    """Observed levels. The reference is one that means "absent", the lowest, or the commonest."""
    codes, levels = level_codes(column)
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return tuple(each for each in map(level_name, column.cat.categories) if each in levels)
    counts = dict(zip(levels, np.bincount(codes[codes >= 0]), strict=True))
    levels.sort(key=natural_order)
    if sorted(map(str.casefold, levels)) == ["n", "y"]:
        return tuple(sorted(levels, key=str.casefold))
    reference = min(levels, key=lambda each: (not means_absent(each), -counts[each]), default="")
    absent = [reference] * means_absent(reference)
    graded = in_natural_order(name, levels) or in_natural_order(
        name, [each for each in levels if each not in absent]
    )
    return tuple(
        dict.fromkeys(
            [*absent, *graded] if graded else sorted(levels, key=lambda each: each != reference)
        )
    )


def natural_order(level: str) -> tuple[float, str]:
    try:
        return (float(level), level) if level[-1:].isdigit() else (np.inf, level)
    except ValueError:
        return np.inf, level


def encode(table: pd.DataFrame, variables: Sequence[Variable]) -> np.ndarray:
    """Cells as (n_rows, n_variables) floats: the number, or the level's position; NaN if missing.

    Columns are matched by name. An absent column or an unknown level is an error.
    """
    table = table.rename(columns=str)
    absent = [variable.name for variable in variables if variable.name not in table.columns]
    if absent:
        raise DataError(
            "The table has no column {names}, which the model needs.", names=listing(absent)
        )
    values = np.empty((len(table), len(variables)), order="F")
    for position, variable in enumerate(variables):
        column = table[variable.name]
        if isinstance(column, pd.DataFrame):
            raise DataError(
                "Several columns are named {names}. Rename all but one.", names=repr(variable.name)
            )
        values[:, position] = encode_column(column, variable)
    return values


def encode_column(
    column: pd.Series, variable: Variable, rows: Sequence[int] | None = None
) -> np.ndarray:
    """One column of `encode`. `rows` numbers the cells for a message."""
    if not variable.levels:
        return numbers(column, variable.name)
    codes, levels = level_codes(column)
    known = {level: position for position, level in enumerate(variable.levels)}
    require_within(Note("Column {name!r}", name=variable.name), len(levels), "levels")
    spelt = [level if level in known else matching(level, known) for level in levels]
    if OTHER in known:
        spelt = [OTHER if level is None else level for level in spelt]
    if None in spelt:
        unseen = [level for level, found in zip(levels, spelt, strict=True) if found is None]
        first = int(np.argmax(codes == spelt.index(None)))
        raise DataError(
            "Column {name!r} has the level {unseen} (first in row {row}), which the model was not "
            "trained on. Recode it as one of {levels}, or leave it blank.",
            name=variable.name,
            unseen=listing(unseen),
            row=first + 1 if rows is None else rows[first],
            levels=listing(variable.levels),
        )
    return np.array([*(known[str(level)] for level in spelt), np.nan])[codes]


def numbers(column: pd.Series, name: str) -> np.ndarray:
    """A numeric column's cells as floats. Text and infinities are errors."""
    if column.dtype.kind in "mM":
        raise DataError(
            "Column {name!r} must hold numbers, but it holds dates. Correct it.", name=name
        )
    if column.dtype.kind in "iuf":
        values = as_floats(column)
        if not np.isinf(values).any():
            return values
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    bad = np.flatnonzero(~np.isfinite(values) & column.notna().to_numpy())
    if bad.size:
        raise DataError(
            "Column {name!r} must hold finite numbers, but row {row} has {cell!r}. Correct that "
            "cell or leave it blank.",
            name=name,
            row=bad[0] + 1,
            cell=str(column.iloc[bad[0]]),
        )
    return values

"""The `y` of `penalized_path`, checked, and coded as `Outcome` codes it."""

from collections.abc import Hashable
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from diagnostat.errors import DataError, listing
from diagnostat.validation.endings import coded_endings

Coded: TypeAlias = tuple[np.ndarray, tuple[Hashable, ...]]  # with the classes' labels, if any


def coded_numbers(y: ArrayLike, n_rows: int) -> Coded:
    return numeric_target(y, n_rows), ()


def coded_events(y: ArrayLike, n_rows: int) -> Coded:
    from diagnostat.tables.design.features import binary_target

    labels, events = binary_target(y, n_rows)
    return events, tuple(labels.tolist())


def coded_classes(y: ArrayLike, n_rows: int, needs_order: bool = False) -> Coded:
    column = _column(y, n_rows)
    if isinstance(dtype := getattr(y, "dtype", None), pd.CategoricalDtype) and dtype.ordered:
        classes = pd.Categorical(y).remove_unused_categories()
    else:
        classes = pd.Categorical(column)
        if needs_order and not pd.api.types.is_numeric_dtype(classes.categories):
            raise DataError(
                "The grades {labels} have no order. Give numbers, or an ordered categorical.",
                labels=listing(classes.categories),
            )
    if len(classes.categories) > max(n_rows / 2, 2):
        raise DataError(
            "The outcome has {count} values in {rows} rows, too many for classes or grades. For a "
            "number, give `family` as 'gaussian'.",
            count=len(classes.categories),
            rows=n_rows,
        )
    return classes.codes.astype(float), tuple(classes.categories.tolist())


def numeric_target(y: ArrayLike, n_rows: int) -> np.ndarray:
    column = _column(y, n_rows)
    try:
        return column.astype(float)
    except ValueError:
        raise DataError(
            "The outcome holds text ({labels}). For two classes, use the binomial family or a "
            "classifier.",
            labels=listing(pd.unique(column), 3),
        ) from None


def coded_times(y: ArrayLike, n_rows: int) -> Coded:
    if (endings := _endings(y, n_rows, has_competing=False)) is None:
        raise DataError(
            "For Cox's model, y needs two columns: a time of at least 0, and then 1 for the event "
            "or 0 for censoring."
        )
    return endings, ()


def coded_competing(y: ArrayLike, n_rows: int) -> Coded:
    if (endings := _endings(y, n_rows, has_competing=True)) is None:
        raise DataError(
            "For Fine and Gray's model, y needs two columns: a time of at least 0, and then 1 for "
            "the event, 2 for a competing event or 0 for censoring."
        )
    return endings, ()


def _column(y: ArrayLike, n_rows: int) -> np.ndarray:
    # scikit-learn takes half a second to load, and a study, whose outcome is coded, needs none.
    from diagnostat.tables.design.features import target

    return target(y, n_rows)


def _endings(y: ArrayLike, n_rows: int, has_competing: bool) -> np.ndarray | None:
    pairs = np.asarray(y)
    if pairs.ndim == 2 and pairs.shape[1] == 2:
        time, status = (numeric_target(column, n_rows) for column in pairs.T)
        if time.min() >= 0 and np.isin(status, range(2 + has_competing)).all():
            return coded_endings(time, status, has_competing)
    return None

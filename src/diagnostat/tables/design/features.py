"""An estimator's `X`, array or data frame, as a numeric matrix with named columns."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from diagnostat.errors import DataError, listing
from diagnostat.tables.design.terms import Design, Term, fit_design
from diagnostat.tables.typing.frames import encode_frame, is_plain, read_frame
from diagnostat.tables.typing.variables import Variable, level_name


def numeric_design(names: list[str] | int) -> Design:
    """The design that leaves numeric columns as they are. A count names them x0, x1 and so on."""
    names = [f"x{position}" for position in range(names)] if isinstance(names, int) else names
    terms = tuple(Term(position) for position in range(len(names)))
    return Design(tuple(map(Variable, names)), np.zeros(len(names)), terms)


def matrix_and_design(X: ArrayLike) -> tuple[np.ndarray, Design | None]:
    """The matrix to fit on, and the design that new rows need.

    A frame's text and categorical columns become dummies. An array has no design.
    """
    values, design = _cells_and_design(X)
    return _expand(values, design), design


def matrix_for(X: ArrayLike, design: Design | None) -> np.ndarray:
    """The matrix for new rows. A frame's columns are matched by name, in any order."""
    return _expand(_cells_for(X, design), design)


def fit_features(estimator: BaseEstimator, X: ArrayLike) -> tuple[np.ndarray, Design | None]:
    """`matrix_and_design`, which also sets `n_features_in_` and `feature_names_in_`."""
    values, design = fit_cells(estimator, X)
    return _expand(values, design), design


def features(estimator: BaseEstimator, X: ArrayLike, design: Design | None) -> np.ndarray:
    """`matrix_for`, with scikit-learn's checks of a fitted estimator's input."""
    return _expand(cells(estimator, X, design), design)


def fit_cells(estimator: BaseEstimator, X: ArrayLike) -> tuple[np.ndarray, Design | None]:
    """`fit_features`, but with a column per variable, as `encode` gives them."""
    prepared = _cells_and_design(X)
    validate_data(estimator, X, skip_check_array=True)
    return prepared


def cells(estimator: BaseEstimator, X: ArrayLike, design: Design | None) -> np.ndarray:
    """`features`, but with a column per variable, as `encode` gives them."""
    check_is_fitted(estimator)
    values = _cells_for(X, design)
    if design is None or not isinstance(X, pd.DataFrame):
        validate_data(estimator, X, skip_check_array=True, reset=False)
    return values


def _cells_and_design(X: ArrayLike) -> tuple[np.ndarray, Design | None]:
    if not isinstance(X, pd.DataFrame):
        return _cells_for(X, None), None
    variables, values = read_frame(X)
    names = [variable.name for variable in variables]
    _complete(values, names)
    return values, numeric_design(names) if is_plain(X) else fit_design(values, variables)


def _cells_for(X: ArrayLike, design: Design | None) -> np.ndarray:
    if design is not None and isinstance(X, pd.DataFrame):
        names = [variable.name for variable in design.variables]
        if list(X.columns) == names and is_plain(X) and not _has_levels(design):
            return _complete(X.to_numpy(dtype=float, na_value=np.nan), names)
        return _complete(encode_frame(X, design.variables), names)
    if design is not None and _has_levels(design):
        raise DataError("The model was fitted on a frame with categories. Give it a frame.")
    return check_array(X, dtype=np.float64, input_name="X")


def _has_levels(design: Design) -> bool:
    return any(variable.levels for variable in design.variables)


def _expand(values: np.ndarray, design: Design | None) -> np.ndarray:
    return design.matrix(values) if design is not None and _has_levels(design) else values


def binary_target(y: ArrayLike, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """scikit-learn's `classes_`, and 1.0 where `y` is the second of them."""
    y = target(y, n_rows)
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    require_variation(classes)
    if type_of_target(y) != "binary":
        raise DataError(
            "Only binary classification is supported, but the outcome has {count} classes "
            "({classes}). Recode it.",
            count=len(classes),
            classes=listing(classes, 5),
        )
    return classes, codes.astype(float)


def require_variation(classes: np.ndarray) -> None:
    if len(classes) == 1:
        raise DataError(
            "The outcome does not vary: it has one class, {label!r}. Add rows of the other class.",
            label=level_name(classes[0]),
        )


def target(y: ArrayLike | None, n_rows: int) -> np.ndarray:
    """`y` as one complete column of the right length."""
    if y is None:
        raise DataError("Fitting requires y to be passed, but the target y is None.")
    column = column_or_1d(y, warn=True)
    if len(column) != n_rows:
        raise DataError(
            "X has {rows} rows but y has {count}. Give one outcome per row.",
            rows=n_rows,
            count=len(column),
        )
    bad = ~np.isfinite(column) if column.dtype.kind == "f" else pd.isna(column)
    if bad.any():
        raise DataError("y is NaN or infinity in row {row}. Remove that row.", row=bad.argmax() + 1)
    return column


def _complete(values: np.ndarray, names: list[str]) -> np.ndarray:
    finite = np.isfinite(values).all(axis=0)
    if not finite.all():
        raise DataError(
            "Column {names} has missing (NaN) or infinite values. Put an imputer before the "
            "estimator, or use run_study, which imputes.",
            names=listing(np.array(names)[~finite]),
        )
    return values

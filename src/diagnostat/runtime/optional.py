"""XGBoost, an extra, and CatBoost, which has no wheel for the newest Python or Windows on Arm."""

import sys
from importlib import import_module
from importlib.util import find_spec

from diagnostat.errors import DataError


def has_catboost() -> bool:
    return find_spec("catboost") is not None


def require_catboost() -> None:
    if not has_catboost():
        raise DataError(
            "This needs CatBoost, which is not installed. It is not made for every Python and "
            "processor. Choose another model, or run diagnostat with Python 3.13."
        )


def require_xgboost() -> None:
    try:
        import_module("xgboost")
    except (ImportError, ValueError):  # its own error is a ValueError, where a Mac lacks OpenMP
        raise DataError(
            "This needs XGBoost, which is not installed or cannot start. Choose another model, "
            "such as catboost, or install it: {python} -m pip install xgboost-cpu. On a Mac, the "
            "package is xgboost, and it also needs: brew install libomp",
            python=sys.executable,
        ) from None

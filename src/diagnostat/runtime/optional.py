"""CatBoost, which has no wheel for the newest Python or for Windows on Arm."""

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

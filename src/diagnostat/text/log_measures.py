"""Which measures are shown, and under what names, for an outcome on the log scale."""

from collections.abc import Container, Iterable

from diagnostat.messages import Note
from diagnostat.text.measures import MEASURES

# Beside measures on the log scale, the others must say which scale they are on.
_BESIDE_LOGS = {
    "r2": Note("R² in the original units"),
    "rmse": Note("Root mean squared error in the original units"),
    "mae": Note("Mean absolute error in the original units"),
    "calibration_slope": Note("Calibration slope on the log scale"),
    "calibration_intercept": Note("Calibration intercept on the log scale"),
}


def measure_title(key: str, among: Container[str]) -> str:
    """`among` are all of the same model's measures."""
    return _BESIDE_LOGS[key] if "log_r2" in among and key in _BESIDE_LOGS else MEASURES[key].title


def on_model_scale(keys: Iterable[str], among: Container[str]) -> list[str]:
    """Each in the form that is on the log scale, if the model's measures have one."""
    return [f"log_{key}" if f"log_{key}" in among else key for key in keys]

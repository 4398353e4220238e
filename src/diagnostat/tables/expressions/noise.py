"""Arithmetic leaves noise in the last digits, which would part patients whose values are equal."""

import numpy as np

_DIGITS = 12


def as_on_paper(values: np.ndarray) -> np.ndarray:
    """Rounded to twelve significant digits, but never beyond a whole number.

    >>> as_on_paper(np.array([3.3 / 1.1, 36.6 - 36.5, 1.01 * 88.4, 2.0**52 + 1, 0])).tolist()
    [3.0, 0.1, 89.284, 4503599627370497.0, 0.0]
    """
    with np.errstate(all="ignore"):
        scale = 10 ** np.maximum(_DIGITS - 1 - np.floor(np.log10(np.abs(values))), 0)
        return np.where(np.isfinite(scale), np.rint(values * scale) / scale, values)

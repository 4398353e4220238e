"""Round numbers, for knots, cut points and contrasts that a person can work with."""

import numpy as np

_STEPS = np.array([1000.0, 100.0, 50.0, 10.0, 5.0, 2.0, 1.0])


def roundest(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The roundest number in each closed range; of equally round ones, the nearest its middle.

    >>> roundest(np.array([57.2, 0.93, -3.0]), np.array([63.9, 1.38, 8.0])).tolist()
    [60.0, 1.0, 0.0]
    """
    width = np.maximum(high - low, 1e-6 * np.maximum(np.abs(low), 1e-100))
    middle, power = (low + high) / 2, np.floor(np.log10(width))
    # Dividing by a whole power of ten gives 0.3, where multiplying by 0.1 would not.
    up, down = 10 ** np.maximum(power, 0), 10 ** np.maximum(-power, 0)
    found = np.round(middle * down / up) * up / down
    steps = _STEPS.reshape(-1, *[1] * np.ndim(found))
    rounder = np.round(middle * down / (up * steps)) * steps * up / down
    for each, fits in zip(rounder[::-1], ((low <= rounder) & (rounder <= high))[::-1], strict=True):
        found = np.where(fits, each, found)
    return found + 0.0  # no negative zero

"""Round values for a scale that is spaced by the logarithm of the value plus a constant."""

import numpy as np

_DIGITS = (  # within each power of ten, from the finest
    np.arange(1, 10, 0.01),
    np.arange(1, 10, 0.05),
    np.arange(1, 10, 0.1),
    np.append(np.arange(1, 5, 0.2), np.arange(5, 10, 0.5)),
    np.append(np.arange(1, 5, 0.5), np.arange(5, 10)),
    np.array([1, 1.5, 2, 3, 4, 5, 7]),
    np.array([1, 2, 3, 5]),
    np.array([1, 2, 5]),
    np.array([1, 3]),
    np.array([1]),
)


def log_ticks(low: float, high: float, shift: float, most: int = 16) -> np.ndarray:
    """From the last at or below `low` to the first at or above `high`; about `most` at the most.

    >>> log_ticks(0.8, 45, 0, 8).tolist(), log_ticks(0, 45, 1, 8).tolist()
    ([0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0], [0.0, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0])
    """
    start = (
        max(low, min(shift, high / 4)) or shift
    )  # much below the constant, they would crowd at 0
    powers = 10 ** np.arange(np.floor(np.log10(start)), np.log10(max(high, start)) + 1.5)
    for digits in _DIGITS:
        values = np.array([float(f"{each:.6g}") for each in np.outer(powers, digits).ravel()])
        first = max(int(np.searchsorted(values, start, "right")) - 1, 0)
        found = values[first : max(int(np.searchsorted(values, high)), first + 1) + 1]
        found = np.append([0.0] * bool(low < found[0] and shift), found)
        if len(found) <= most:
            break
    return found

"""How follow-up ended. `y` holds the time, the event, and the competing event if there is one."""

import numpy as np

from diagnostat.messages import Note

_ENDINGS = (Note("Censored"), Note("Event"), Note("Competing event"))


def competing(y: np.ndarray) -> np.ndarray:
    """Whether each row had a competing event. None did if `y` has only two columns."""
    return y[:, 2] == 1 if y.shape[1] > 2 else np.zeros(len(y), dtype=bool)


def censored(y: np.ndarray) -> np.ndarray:
    """Whether each row's follow-up ended with no event of either kind."""
    return (y[:, 1] != 1) & ~competing(y)


def swapped(y: np.ndarray) -> np.ndarray:
    """With the competing event as the event."""
    return y[:, [0, 2, 1]]


def ending_codes(y: np.ndarray) -> np.ndarray:
    """0 for censoring, 1 for the event and 2 for a competing event."""
    return (y[:, 1] == 1) + 2 * competing(y)


def ending_labels(y: np.ndarray) -> tuple[str, ...]:
    """A name for each of `ending_codes` that this kind of outcome has."""
    return _ENDINGS[: y.shape[1]]


def coded_endings(times: np.ndarray, codes: np.ndarray, has_competing: bool) -> np.ndarray:
    """`y`, from codes that are 0, 1, or more for a competing event. A blank in either blanks it."""
    y = np.column_stack([times, codes == 1, *([codes > 1] if has_competing else [])]).astype(float)
    y[np.isnan(times) | np.isnan(codes)] = np.nan
    return y

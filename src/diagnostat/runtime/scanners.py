"""Wait for a virus scanner to let go of a file."""

import time
from collections.abc import Callable
from typing import TypeVar

Returned = TypeVar("Returned")
_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # seconds


def patiently(action: Callable[..., Returned], *arguments: object) -> Returned:
    """A scanner opens each new file for a moment, and Windows then refuses to rename it."""
    for pause in _PAUSES:
        try:
            return action(*arguments)
        except PermissionError:
            time.sleep(pause)
    return action(*arguments)

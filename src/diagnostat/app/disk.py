"""A disk that a virus scanner holds up, or that is full."""

import errno
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from diagnostat.messages import Note

Returned = TypeVar("Returned")
FULL = Note("The disk is full. Free some space, or delete some earlier runs, and try again.")
_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # seconds
_LEAST_FREE = 1_000_000  # bytes


def patiently(action: Callable[..., Returned], *arguments: object) -> Returned:
    """A scanner opens each new file for a moment, and Windows then refuses to rename it."""
    for pause in _PAUSES:
        try:
            return action(*arguments)
        except PermissionError:
            time.sleep(pause)
    return action(*arguments)


def was_full(folder: Path, traceback: str) -> bool:
    """Libraries wrap the error in their own, and a full disk can also kill a process outright."""
    signs = (f"[Errno {errno.ENOSPC}]", "[WinError 112]")
    return any(sign in traceback for sign in signs) or shutil.disk_usage(folder).free < _LEAST_FREE

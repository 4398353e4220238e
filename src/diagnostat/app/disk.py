"""A disk that is full."""

import errno
import shutil
from pathlib import Path

from diagnostat.messages import Note

FULL = Note("The disk is full. Free some space, or delete some earlier runs, and try again.")
_LEAST_FREE = 1_000_000  # bytes


def was_full(folder: Path, traceback: str) -> bool:
    """Libraries wrap the error in their own, and a full disk can also kill a process outright."""
    signs = (f"[Errno {errno.ENOSPC}]", "[WinError 112]")
    return any(sign in traceback for sign in signs) or shutil.disk_usage(folder).free < _LEAST_FREE

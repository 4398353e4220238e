"""Compile Numba kernels once, say so, and keep them in the disk cache."""

import hashlib
import logging
import os
import threading
import uuid
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from diagnostat.messages import Note, in_inherited_language

# Sums may be reordered and fused, so that they vectorise. NaN and infinity keep their meaning.
# Numba optimises a callee again inside its caller, and only runs from the cache use that copy.
# With "nsz" the second pass would regroup the arithmetic, so a first run would round differently.
VECTORISE = {"reassoc", "contract"}
_settings: Any = numba.config
_settings_lock = threading.RLock()


def kernel(function: Callable[..., object] | None = None, /, **options: object) -> Any:
    """`numba.njit`, releasing the GIL and `cached`."""
    if function is None:
        return partial(kernel, **options)
    return cached(numba.njit, function, **{"nogil": True, "error_model": "numpy", **options})


def cached(decorator: Callable[..., Any], function: Callable[..., Any], **options: object) -> Any:
    """Apply one of Numba's decorators, with a cache on disk wherever a folder is writable.

    Numba notices edits only in a kernel's own file. Kernels that call each other across files
    must therefore share a folder named `kernels`: an edit anywhere in it renews them all.
    """
    folder = Path(function.__code__.co_filename).parent
    if folder.name == "kernels":  # the qualified name keys the cache
        function.__qualname__ = f"{function.__name__}_{_digest(folder)}"
    with _settings_lock:
        chosen = _settings.CACHE_LOCATOR_CLASSES
        if not chosen and not _is_writable(folder / "__pycache__"):
            # Numba probes with `tempfile`, which on Windows retries a forbidden folder for hours.
            _settings.CACHE_LOCATOR_CLASSES = "UserProvidedCacheLocator,UserWideCacheLocator"
        try:
            return decorator(cache=True, **options)(function)
        except RuntimeError:  # no writable cache folder
            return decorator(**options)(function)
        finally:
            _settings.CACHE_LOCATOR_CLASSES = chosen


@cache
def _announce_compiling() -> None:
    """Explain the wait, the first time that one of our kernels misses the cache."""
    notice = Note("Compiling numerical kernels for this machine. Later runs reuse them.")
    logging.getLogger("diagnostat").warning(in_inherited_language(notice))


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:8]


@cache
def _is_writable(folder: Path) -> bool:
    probe = folder / f"{uuid.uuid4().hex}.tmp"
    try:
        os.makedirs(folder, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError:
        return False
    return True


class _CompileNotice(event.Listener):
    def on_start(self, started: event.Event) -> None:
        if (started.data["dispatcher"].py_func.__module__ or "").startswith("diagnostat."):
            _announce_compiling()

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())

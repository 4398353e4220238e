"""Start a process that can be ended with all its children, and never outlives the server."""

import multiprocessing
import os
import signal
import struct
import sys
import tempfile
import threading
import time
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path

_GRACE = 0.3  # seconds for joblib's tracker, which ignores SIGTERM, to free its semaphores


class Child:
    """Runs `main(connection)` from a module of `work`, which the server need not import."""

    def __init__(self, module: str, folder: Path) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_enter, args=(module, folder, theirs))
        self.process.start()
        theirs.close()

    def end(self) -> None:
        if sys.platform != "win32" and (group := self.process.pid):
            with suppress(OSError):  # the group is gone, or not yet made
                os.killpg(group, signal.SIGTERM)
                time.sleep(_GRACE)
                os.killpg(group, signal.SIGKILL)
        self.process.kill()
        self.process.join()


def keep_temporary_files_in(folder: Path) -> None:
    """They can hold patients' data. Libraries in this process and its children all obey."""
    folder.mkdir(exist_ok=True)
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["JOBLIB_TEMP_FOLDER"] = str(folder)


def _enter(module: str, folder: Path, connection: Connection) -> None:
    _lead_own_group()
    threading.Thread(target=_leave_with_server, daemon=True).start()
    silence = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):  # all that the user should know goes to the page
        os.dup2(silence, stream)
    os.chdir(folder)
    keep_temporary_files_in(folder)
    import_module(f"diagnostat.app.work.{module}").main(connection)


def _lead_own_group() -> None:
    if sys.platform != "win32":
        os.setsid()
        return
    import ctypes

    # A job whose only handle is ours: when this process ends, Windows ends the job's others.
    kernel = ctypes.WinDLL("kernel32")
    kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    extended_limits, kill_on_close = 9, 0x2000
    limits = struct.pack("16xI124x", kill_on_close)  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
    kernel.SetInformationJobObject(job, extended_limits, limits, len(limits))
    kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server hears Ctrl-C, and ends us


def _leave_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGTERM)
    os._exit(1)

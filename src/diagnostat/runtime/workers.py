"""Worker processes, which are kept between runs of tasks since each takes seconds to start."""

import gc
import multiprocessing
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from diagnostat.runtime.garbage import collect_seldom
from diagnostat.runtime.interrupts import starting_processes
from diagnostat.runtime.threads import Result

_IDLE_SECONDS = 300  # after which a worker's process ends, to start again if it is needed
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class Worker:
    """One process. Unlike Python's own, loky's does not run the user's script again."""

    loaded: Future[None]

    def __init__(self) -> None:
        # Nothing is ever sent. The pipe closes when this process ends, however it ends.
        self._lifeline = multiprocessing.Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(
            1,
            timeout=_IDLE_SECONDS,
            initializer=_begin,
            initargs=self._lifeline[:1],
            env=_ONE_THREAD,
        )

    def load(self, modules: Sequence[str]) -> None:
        self.loaded = self._executor.submit(_load, modules)

    def call(self, work: Callable[..., Result], *arguments: object) -> Result:
        return self._executor.submit(work, *arguments).result()

    def stop(self) -> None:
        self._executor.shutdown(kill_workers=True)


_spare = deque[Worker]()


def borrow_workers(count: int, modules: Sequence[str]) -> list[Worker]:
    """They begin to import these modules. Call it within `starting_processes`."""
    if multiprocessing.current_process().daemon:  # a pool's process may not start another
        return []
    # loky replaces a process that has grown large, and loses nothing by it.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    workers: list[Worker] = []
    while len(workers) < count:
        try:
            worker = _spare.pop()
        except IndexError:
            worker = Worker()
        with suppress(BrokenProcessPool):  # a spare one has been killed
            worker.load(modules)
            workers.append(worker)
    return workers


def give_back(workers: Sequence[Worker]) -> None:
    _spare.extend(workers)


def start_workers(n_jobs: int, modules: Sequence[str]) -> None:
    """They import these modules while this process, which is one of the jobs, carries on."""
    if n_jobs > 1:
        with starting_processes():
            give_back(borrow_workers(n_jobs - 1, modules))


def has_workers() -> bool:
    return bool(_spare)


def stop_starting_workers() -> None:
    """Python's exit would wait for those that are still importing."""
    for worker in [each for each in _spare if not each.loaded.done()]:
        _spare.remove(worker)
        worker.stop()


def _begin(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its parent hears Ctrl-C, and ends it
    threading.Thread(target=_leave_with_parent, args=[lifeline], daemon=True).start()
    collect_seldom()


def _leave_with_parent(lifeline: Connection) -> None:
    """A killed parent cannot end its workers, which hold patients' data."""
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)


def _load(modules: Sequence[str]) -> None:
    for module in modules:
        import_module(module)
    gc.freeze()  # or the process spends its exit collecting the libraries' objects

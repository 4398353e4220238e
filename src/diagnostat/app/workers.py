"""Hand each run to a process of its own, and record what becomes of it."""

import shutil
import threading
import time
from contextlib import suppress
from typing import Any

from filelock import FileLock

from diagnostat.app.processes import Child
from diagnostat.app.runs import Run, Runs

_TICK = 0.05  # seconds between looks for a cancellation
_HEAD_START = 8.0  # seconds for which a run has the cores, before the next worker starts up


class Workers:
    """Keeps one worker waiting with the libraries imported, so that a run starts at once."""

    def __init__(self, runs: Runs) -> None:
        self._runs, self._lock = runs, threading.Lock()
        self._spare: Child | None = None
        self._compiler: Child | None = None
        self._watchers: list[threading.Thread] = []
        self._closed = False

    def warm_up(self) -> None:
        self._keep_spare()
        self._compiler = Child("compiling", self._runs.temporary)

    def start(self, run: Run) -> None:
        """Do the run's `task`. The caller holds the lock of `Runs`."""
        (lease := run.lease()).acquire()
        shutil.rmtree(run.results, ignore_errors=True)  # what a killed server left half written
        run.state, run.started, run.cancelling = "working", time.time(), False
        run.stage = run.fraction = run.error = None
        run.questions, run.notes, run.details, run.model_facts = [], [], "", {}
        self._runs.save(run)
        watcher = threading.Thread(target=self._watch, args=(run, lease))
        watcher.start()
        self._watchers = [*filter(threading.Thread.is_alive, self._watchers), watcher]

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for child in filter(None, (self._spare, self._compiler)):
            if child.process.is_alive():  # the number of one long gone may be another's by now
                child.end()
        for watcher in self._watchers:
            watcher.join()

    def _take(self) -> Child:
        with self._lock:
            spare, self._spare = self._spare, None
        return spare if spare and spare.process.is_alive() else Child("job", self._runs.temporary)

    def _keep_spare(self, child: Child | None = None) -> None:
        with self._lock:
            if self._spare is None and not self._closed:
                self._spare, child = child or Child("job", self._runs.temporary), None
        if child is not None:
            child.end()

    def _watch(self, run: Run, lease: FileLock) -> None:
        ending: dict[str, Any] = {"state": "failed"}
        worker = None
        try:
            with suppress(EOFError, OSError):  # it was killed, or could not be started
                worker = self._take()
                worker.connection.send(run)
                ending = self._follow(run, worker)
            if worker and ending["state"] in ("draft", "asked", "refused"):  # it fitted nothing
                self._keep_spare(worker)
            elif worker:
                worker.end()
            shutil.rmtree(run.folder / "temporary", ignore_errors=True)
            if ending["state"] != "done":
                shutil.rmtree(run.results, ignore_errors=True)
        finally:
            with self._runs.lock:
                lease.release()
                self._record(run, ending)
        self._keep_spare()

    def _follow(self, run: Run, worker: Child) -> dict[str, Any]:
        """Record the worker's news until it, the user or the server puts an end to it."""
        while not self._closed:
            if worker.connection.poll(_TICK):
                if "state" in (news := worker.connection.recv()):
                    return news
                self._record(run, news)
            elif not (worker.process.is_alive() or worker.connection.poll()):
                raise EOFError
            if (self._runs.get(run.id) or run).cancelling:
                return {"state": "cancelled"}
            if time.time() > run.started + _HEAD_START:
                self._keep_spare()
        return {"state": "interrupted"}

    def _record(self, run: Run, news: dict[str, Any]) -> None:
        with self._runs.changing(run) as current:
            vars(current).update(news)

"""Hand each run to a process of its own when its turn comes, and record what becomes of it."""

import shutil
import threading
import time
from contextlib import suppress
from typing import Any

from filelock import FileLock

from diagnostat.app import disk, words
from diagnostat.app.labels import in_each_language
from diagnostat.app.processes import Child
from diagnostat.app.runs import Run, Runs
from diagnostat.runtime.scanners import patiently
from diagnostat.tables.answers import merge_options

_TICK = 0.05  # seconds between looks for a cancellation
_HEAD_START = 8.0  # seconds for which a run has the cores, before the next worker starts up
_QUICK = ("read", "calculator", "sample-size", "predict")  # these do not wait behind a study


class Workers:
    """Keeps one worker waiting with the libraries imported, so that a run starts at once."""

    def __init__(self, runs: Runs) -> None:
        self._runs, self._lock = runs, threading.Lock()
        self._spare: Child | None = None
        self._compiler: Child | None = None
        self._watchers: list[threading.Thread] = []
        self._closed = False
        self._quick: list[str] = []  # two queues of runs' ids, of which the first is at work
        self._slow: list[str] = []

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
        queue = self._quick if run.task in _QUICK else self._slow
        run.waiting = bool(queue)
        try:
            self._runs.save(run)
        except OSError:
            lease.release()
            raise
        queue.append(run.id)
        watcher = threading.Thread(target=self._watch, args=(run, lease, queue))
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

    def _watch(self, run: Run, lease: FileLock, queue: list[str]) -> None:
        ending: dict[str, Any] = {"state": "failed"}
        worker = None
        try:
            if stopped := self._wait_for_turn(run, queue):
                ending = stopped
                return
            with suppress(EOFError, OSError):  # it was killed, or could not be started
                worker = self._take()
                ending = self._carry_out(run, worker)
            if ending["state"] == "failed" and disk.was_full(run.folder, ending.get("details", "")):
                ending["error"] = in_each_language(disk.FULL)
            elif ending.get("details"):  # an error of ours, and no lack of memory
                ending["error"] = in_each_language(words.WENT_WRONG)
            if worker and ending["state"] in ("draft", "asked", "refused"):  # it fitted nothing
                self._keep_spare(worker)
            elif worker:
                worker.end()
            shutil.rmtree(run.folder / "temporary", ignore_errors=True)
            if ending["state"] != "done":
                shutil.rmtree(run.results, ignore_errors=True)
        finally:
            with self._runs.lock:
                queue.remove(run.id)
                lease.release()
                self._record(run, ending | {"waiting": False})
        self._keep_spare()

    def _wait_for_turn(self, run: Run, queue: list[str]) -> dict[str, Any] | None:
        """Returns its ending, if that came first."""
        told = 0
        while ahead := queue.index(run.id):
            if stopped := self._stopped(run):
                return stopped
            if ahead != told:
                self._record(run, {"stage": in_each_language(words.in_queue(told := ahead))})
            time.sleep(4 * _TICK)
        if run.waiting:
            self._record(run, {"waiting": False, "stage": None})
        return self._stopped(run)

    def _carry_out(self, run: Run, worker: Child) -> dict[str, Any]:
        """The table's page shows it as the answers leave it, so that reading comes first."""
        answered = run.as_answered()
        patiently(answered.preview_file.unlink, True)
        if answered.reading != merge_options(run.reading):
            ending = self._follow(answered, worker)
            if ending["state"] in ("cancelled", "interrupted"):
                return ending
        return self._follow(run, worker)

    def _stopped(self, run: Run) -> dict[str, Any] | None:
        if self._closed:
            return {"state": "interrupted"}
        current = self._runs.get(run.id)
        return {"state": "cancelled"} if current is None or current.cancelling else None

    def _follow(self, run: Run, worker: Child) -> dict[str, Any]:
        """Record the worker's news until it, the user or the server puts an end to it."""
        worker.connection.send(run)
        begun = time.monotonic()
        while not (stopped := self._stopped(run)):
            if worker.connection.poll(_TICK):
                if "state" in (news := worker.connection.recv()):
                    return news
                self._record(run, news)
            elif not (worker.process.is_alive() or worker.connection.poll()):
                raise EOFError
            if time.monotonic() > begun + _HEAD_START:
                self._keep_spare()
        return stopped

    def _record(self, run: Run, news: dict[str, Any]) -> None:
        """News that cannot be written must not end the run. The next may get through."""
        with suppress(OSError), self._runs.changing(run) as current:
            vars(current).update(news)

"""Share tasks between this process and its workers.

A worker takes no task until it has loaded its libraries, and this process works meanwhile. So
nothing waits for a worker to start, and two jobs need only one worker.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Generic

from diagnostat.runtime.garbage import collect_recent
from diagnostat.runtime.interrupts import starting_processes
from diagnostat.runtime.threads import Delayed, Result, single_threaded_blas
from diagnostat.runtime.workers import Worker, borrow_workers, give_back

_BATCH_SECONDS = 0.25  # short tasks travel together, and their table is then sent once
_PATIENCE = 0.1  # seconds of waiting at a time, since on Windows Ctrl-C does not end a wait


@contextmanager
def shared_tasks(tasks: Sequence[Delayed[Result]], n_jobs: int) -> Iterator[Iterator[Result]]:
    """Yield the results, in order. Workers begin at once, and this process when it asks for one.

    Put the longest tasks first. Leaving drops those not yet done.
    """
    queue, modules = _Queue(tasks, n_jobs), sorted({work.__module__ for work, _, _ in tasks})
    workers: list[Worker] = []
    try:
        if (count := min(n_jobs, len(tasks)) - 1) > 0:
            with starting_processes():  # threads inherit it, for any process that they restart
                workers = borrow_workers(count, [each for each in modules if each != "__main__"])
                for worker in workers:
                    threading.Thread(target=queue.feed, args=[worker], daemon=True).start()
        yield queue.results()
    finally:
        working = queue.close()
        give_back([each for each in workers if each not in working])
        for worker in working:
            worker.stop()


class _Queue(Generic[Result]):
    def __init__(self, tasks: Sequence[Delayed[Result]], n_jobs: int) -> None:
        self._tasks, self._n_jobs = tasks, n_jobs
        self._waiting = deque(range(len(tasks)))
        self._results: dict[int, Result] = {}
        self._errors: dict[int, Exception] = {}
        self._working = set[Worker]()
        self._change = threading.Condition()

    def results(self) -> Iterator[Result]:
        """Of several errors, the earliest task's is raised, as it would be with one job."""
        for position in range(len(self._tasks)):
            while position not in self._results:
                if position in self._errors:
                    raise self._errors[position]
                if own := self._take(1):
                    self._carry_out(own, None)
                    continue
                with self._change:
                    if position not in self._results:
                        self._change.wait(_PATIENCE)
            yield self._results.pop(position)

    def feed(self, worker: Worker) -> None:
        """Keep a worker busy. This runs in a thread of its own."""
        worker.loaded.exception()  # a failure will show in its first task
        size = 1
        while batch := self._take(size, worker):
            began = time.perf_counter()
            self._carry_out(batch, worker)
            size = int(_BATCH_SECONDS * len(batch) / (time.perf_counter() - began))

    def close(self) -> list[Worker]:
        """Drop the tasks that have not begun, and return the workers that still have one."""
        with self._change:
            self._waiting.clear()
            return [*self._working]

    def _take(self, wanted: int, worker: Worker | None = None) -> list[int]:
        """Towards the end batches shrink, so that all jobs finish together."""
        with self._change:
            if not self._waiting:
                return []
            if worker is not None:
                self._working.add(worker)
            count = max(min(wanted, len(self._waiting) // (2 * self._n_jobs)), 1)
            return [self._waiting.popleft() for _ in range(count)]

    def _carry_out(self, batch: list[int], worker: Worker | None) -> None:
        tasks, results, failure = [self._tasks[k] for k in batch], {}, {}
        try:
            done = _run(tasks) if worker is None else worker.call(_run, tasks)
            results = dict(zip(batch, done, strict=True))
        except Exception as error:
            failure = {batch[0]: error}
            self.close()  # no later result will be asked for
        with self._change:
            self._working -= {worker}
            self._results |= results
            self._errors |= failure
            self._change.notify()


def run_task(task: Delayed[Result]) -> Result:
    work, arguments, keywords = task
    with single_threaded_blas():
        result = work(*arguments, **keywords)
    collect_recent()
    return result


def _run(tasks: Sequence[Delayed[Result]]) -> list[Result]:
    return list(map(run_task, tasks))

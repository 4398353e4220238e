"""Run tasks on Dask, and fail with a message where its client would wait for ever."""

import logging
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from itertools import islice
from typing import Any
from uuid import uuid4

import cloudpickle
import dask
from dask.utils import parse_timedelta
from distributed import Client, Future, KilledWorker
from joblib import parallel_config

from diagnostat.errors import DataError
from diagnostat.runtime.sharing import run_task
from diagnostat.runtime.threads import Delayed, Result

_SECONDS_BETWEEN_CHECKS = 0.25
_LOST = (OSError, CancelledError, RuntimeError)  # what a client raises once its scheduler is gone


@dataclass(frozen=True)
class Cluster:
    client: Client
    address: str
    timeout: float  # seconds to wait for the scheduler, or for a worker while there is none
    release: str  # of diagnostat here

    def run(self, tasks: Sequence[Delayed[Result]]) -> Generator[Result]:
        """Results in order. Each task holds the table, so two a thread are sent at a time."""
        waiting, sent, finished = iter(tasks), deque[Future](), threading.Event()
        try:
            while True:
                finished.clear()
                room = 2 * self.threads() - sum(not future.done() for future in sent)
                with self._connected():
                    for task in islice(waiting, max(room, 0)):
                        sent.append(self._submit(task))
                        sent[-1].add_done_callback(lambda _: finished.set())
                if not sent:
                    return
                if not sent[0].done():
                    finished.wait(_SECONDS_BETWEEN_CHECKS)
                while sent and sent[0].done():
                    yield self._result(sent.popleft())
        finally:
            for future in sent:
                future.release()

    def threads(self) -> int:
        """Of all workers together, waiting for a first one if there is none."""
        deadline = time.monotonic() + self.timeout
        while True:
            with self._connected():
                if self.client.status != "running":
                    raise CancelledError
                workers = self.client.nthreads(callback_timeout=self.timeout)
            if workers:
                return sum(workers.values())
            if time.monotonic() > deadline:
                raise DataError(
                    "The Dask scheduler at {address!r} has had no worker for {seconds:g} seconds. "
                    'Start one with "dask worker", or leave out `scheduler`.',
                    address=self.address,
                    seconds=self.timeout,
                )
            time.sleep(_SECONDS_BETWEEN_CHECKS)

    def _submit(self, task: Delayed[object]) -> Future:
        # As bytes inside a partial, the table stays with the task. The scheduler need not unpack
        # it, and can hand it to another worker if one dies.
        call = partial(_on_worker, self.release, cloudpickle.dumps(task))
        return self.client.submit(call, key=f"diagnostat-{uuid4().hex}")

    def _result(self, future: Future) -> Any:
        while True:
            with self._connected(), suppress(TimeoutError):
                if (error := future.exception(_SECONDS_BETWEEN_CHECKS)) is None:
                    return future.result(self.timeout)
                break
            self.threads()  # the result died with its worker, and is being made again
        if isinstance(error, KilledWorker):
            raise DataError(
                "One task killed several Dask workers in turn, most likely for lack of memory. "
                "Give each worker more memory or fewer threads."
            )
        raise error

    @contextmanager
    def _connected(self) -> Iterator[None]:
        with suppress(*_LOST):
            yield
            return
        raise DataError(
            "The Dask scheduler at {address!r} stopped answering. Restart it and run again, or "
            "leave out `scheduler`.",
            address=self.address,
        )


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """A cluster that has a worker, and the same diagnostat throughout."""
    if not address.strip():  # Dask would fall back on its settings, or start a cluster of its own
        raise DataError("`scheduler` is empty. Give an address such as tcp://host:8786.")
    timeout = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        try:
            client = Client(address, timeout=timeout, set_as_default=False)
        except (*_LOST, ValueError, TypeError) as error:
            raise DataError(
                "No Dask scheduler answers at {address!r} ({error}). Check that it is running and "
                "that the address reads like tcp://host:8786, or leave out `scheduler`.",
                address=address,
                error=str(error).rstrip("."),
            ) from None
        stack.callback(_close, client)
        cluster = Cluster(client, address, timeout, version("diagnostat"))
        cluster.threads()
        _require_same_version(client)
        yield cluster


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs pages about the failures that we put in a line, and warns of tables in tasks."""
    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            yield
    finally:
        log.setLevel(level)


def _close(client: Client) -> None:
    with suppress(*_LOST):
        client.close()


def _require_same_version(client: Client) -> None:
    ours = version("diagnostat")
    try:
        found = {"scheduler": client.run_on_scheduler(version, "diagnostat")}
        found |= client.run(version, "diagnostat")
    except PackageNotFoundError:
        raise DataError(
            "The Dask scheduler or a worker lacks diagnostat. Install {ours} on all of them.",
            ours=ours,
        ) from None
    for theirs in found.values():
        _require_version(ours, theirs)


def _require_version(ours: str, theirs: str) -> None:
    if theirs != ours:
        raise DataError(
            "The Dask cluster runs diagnostat {theirs}, and its results could differ. Install "
            "{ours} on the scheduler and every worker.",
            theirs=theirs,
            ours=ours,
        )


def _on_worker(ours: str, task: bytes) -> object:
    _require_version(ours, version("diagnostat"))  # a worker may have joined since the start
    with parallel_config(backend="sequential"):  # or scikit-learn's loops would become Dask tasks
        return run_task(cloudpickle.loads(task))

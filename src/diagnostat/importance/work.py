"""Spread tasks over threads or a cluster, and report their progress."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from joblib import delayed

from diagnostat.runtime.cluster import run_tasks
from diagnostat.runtime.progress import Progress
from diagnostat.runtime.threads import Map, single_threaded_blas

# Tasks are cut to suit threads. In bundles they are worth the trip to a cluster.
_FEWEST_BUNDLES, _LARGEST_BUNDLE = 32, 20


@dataclass(frozen=True)
class Worker:
    run: Map = map
    progress: Progress | None = None
    remote: bool = False  # whether `send` uses the cluster

    def map(self, work: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[Any]:
        """The tasks' results, in order."""
        return self._counted((self.run if len(tasks) > 1 else map)(work, tasks), len(tasks))

    def send(self, work: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[Any]:
        """`map`, for work that changes nothing outside itself and so can run on another machine."""
        if not self.remote or len(tasks) == 1:
            return self.map(work, tasks)
        size = min(max(len(tasks) // _FEWEST_BUNDLES, 1), _LARGEST_BUNDLE)
        starts = range(0, len(tasks), size)
        bundles = run_tasks([delayed(_run_bundle)(work, tasks[at : at + size]) for at in starts])
        return self._counted((result for bundle in bundles for result in bundle), len(tasks))

    def _counted(self, results: Iterator[Any], total: int) -> Iterator[Any]:
        for done, result in enumerate(results, 1):
            if self.progress is not None:
                self.progress(done, total)
            yield result


def _run_bundle(work: Callable[[Any], Any], tasks: Sequence[Any]) -> list[Any]:
    with single_threaded_blas():
        return [work(task) for task in tasks]


SERIAL = Worker()

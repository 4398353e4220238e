"""Run many independent tasks side by side, and count them for a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from joblib import delayed

from diagnostat.runtime.cluster import on_cluster, run_tasks, started_tasks
from diagnostat.runtime.progress import Progress
from diagnostat.runtime.threads import Delayed, Item, Result, single_threaded_blas, thread_map
from diagnostat.runtime.workers import start_workers

# Small tasks are cut to suit threads. In bundles they are worth the trip to a cluster.
_FEWEST_BUNDLES, _LARGEST_BUNDLE = 32, 20


def _run_bundle(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    with single_threaded_blas():
        return [work(item) for item in items]


@dataclass
class Runner:
    """Runs tasks here or on the cluster in use. Results always come in the tasks' order."""

    n_jobs: int = 1
    processes: bool = False  # worth their start-up for trees and small fits, which hold the GIL
    progress: Progress | None = None
    total: int = 0  # steps in all calls together; if 0, each call counts its own
    done: int = 0

    @property
    def shares_local_cores(self) -> bool:
        return self.n_jobs > 1 and not on_cluster()

    def count(self, steps: int = 1) -> None:
        self.done += steps
        if self.progress is not None:
            self.progress(self.done, self.total)

    def start_workers(self, modules: Sequence[str]) -> None:
        """Local worker processes start, and import these modules, while this one carries on."""
        if self.processes and self.shares_local_cores:
            start_workers(self.n_jobs, modules)

    def __call__(self, tasks: Sequence[Delayed[Result]]) -> list[Result]:
        """The results of joblib's `delayed` calls."""
        with started_tasks(tasks, self.n_jobs, self.processes) as results:
            return list(self._counted(results, len(tasks)))

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """`work` on each item, in this machine's threads."""
        if self.n_jobs == 1 or len(items) == 1:
            yield from self._counted(map(work, items), len(items))
            return
        with thread_map(self.n_jobs) as run:
            yield from self._counted(run(work, items), len(items))

    def send(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """`map`, for work that changes nothing outside itself and so can run on a cluster."""
        if not on_cluster() or len(items) == 1:
            return self.map(work, items)
        size = min(max(len(items) // _FEWEST_BUNDLES, 1), _LARGEST_BUNDLE)
        starts = range(0, len(items), size)
        bundles = run_tasks([delayed(_run_bundle)(work, items[at : at + size]) for at in starts])
        return self._counted((result for bundle in bundles for result in bundle), len(items))

    def _counted(self, results: Iterator[Result], count: int) -> Iterator[Result]:
        for done, result in enumerate(results, 1):
            if self.total:
                self.count()
            elif self.progress is not None:
                self.progress(done, count)
            yield result

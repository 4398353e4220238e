"""Run many independent tasks side by side, and count them toward one total."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from joblib import delayed

from diagnostat.runtime.cluster import on_cluster, run_tasks, started_tasks
from diagnostat.runtime.progress import Progress


def _load(modules: Sequence[str]) -> None:
    for module in modules:
        import_module(module)


@dataclass
class Runner:
    """Runs joblib tasks, here or on the cluster in use, and counts them toward one total."""

    n_jobs: int
    processes: bool  # worth their start-up for trees, and for many small fits, which hold the GIL
    progress: Progress | None
    total: int
    done: int = 0

    @property
    def shares_local_cores(self) -> bool:
        return self.n_jobs > 1 and not on_cluster()

    def count(self, steps: int = 1) -> None:
        self.done += steps
        if self.progress is not None:
            self.progress(self.done, self.total)

    @contextmanager
    def starting_workers(self, modules: Sequence[str]) -> Iterator[None]:
        """Local worker processes start, and import these modules, while the block runs."""
        if not (self.processes and self.shares_local_cores):
            yield
            return
        with started_tasks([delayed(_load)(modules)] * self.n_jobs, self.n_jobs, True) as loaded:
            yield
            list(loaded)

    def __call__(self, tasks: Sequence[Any]) -> list[Any]:
        results = []
        for result in run_tasks(tasks, self.n_jobs, self.processes):
            results.append(result)
            self.count()
        return results

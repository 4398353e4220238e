"""Run independent tasks on local cores or, inside `use_cluster`, on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from typing import TYPE_CHECKING

from diagnostat.errors import DataError
from diagnostat.runtime.sharing import run_task, shared_tasks
from diagnostat.runtime.threads import Delayed, Result, thread_count, thread_map

if TYPE_CHECKING:
    from diagnostat.runtime.dask_backend import Cluster

# Not joblib's own setting, which would also send every tree of a local forest to the cluster.
_cluster: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)


@contextmanager
def use_cluster(address: str | None) -> Iterator[None]:
    """Run folds, bootstrap samples, replicates and exact importances on a Dask cluster.

    Patient data travels to the scheduler and its workers. Results are those of a local run.
    `address` is the scheduler's, such as "tcp://host:8786"; None keeps the work on local cores.

    >>> with use_cluster(None):
    ...     on_cluster()
    False
    """
    if address is None:
        yield
        return
    if find_spec("distributed") is None:
        raise DataError("A scheduler needs Dask. Install it: pip install distributed")
    from diagnostat.runtime.dask_backend import connect

    with connect(address) as cluster:
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


def on_cluster() -> bool:
    return _cluster.get() is not None


def run_tasks(
    tasks: Sequence[Delayed[Result]], n_jobs: int = 1, processes: bool = False
) -> Iterator[Result]:
    """The results of joblib's `delayed` calls, in order. The options are for local cores."""
    with started_tasks(tasks, n_jobs, processes) as results:
        yield from results


def started_tasks(
    tasks: Sequence[Delayed[Result]], n_jobs: int, processes: bool
) -> AbstractContextManager[Iterator[Result]]:
    """`run_tasks`, but local workers begin at once. Leaving drops the tasks not yet done."""
    if (cluster := _cluster.get()) is not None:
        return closing(cluster.run(tasks))
    if processes or n_jobs == 1:
        return shared_tasks(tasks, thread_count(n_jobs))
    return _threaded_tasks(tasks, n_jobs)


@contextmanager
def _threaded_tasks(tasks: Sequence[Delayed[Result]], n_jobs: int) -> Iterator[Iterator[Result]]:
    with thread_map(n_jobs) as run:
        yield run(run_task, tasks)

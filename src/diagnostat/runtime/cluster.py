"""Run independent tasks on local cores or, inside `use_cluster`, on a Dask cluster."""

import os
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from importlib.util import find_spec
from typing import TYPE_CHECKING

from joblib import Parallel

from diagnostat.errors import DataError
from diagnostat.runtime.interrupts import starting_processes
from diagnostat.runtime.threads import Delayed, Result

if TYPE_CHECKING:
    from diagnostat.runtime.dask_backend import Cluster

# Not joblib's own setting, which would also send every tree of a local forest to the cluster.
_cluster: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)
# Without max_nbytes=None, joblib would put patients' data in temporary files. It then makes no
# folder, but still names one, and fails unless that name is ASCII, as a user's own may not be.
_NO_FILES = {"max_nbytes": None, "temp_folder": os.environ.get("SYSTEMROOT", "/")}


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
        for result in results:  # noqa: UP028  (`yield from` would close it unfiltered)
            yield result


@contextmanager
def started_tasks(
    tasks: Sequence[Delayed[Result]], n_jobs: int, processes: bool
) -> Iterator[Iterator[Result]]:
    """`run_tasks`, but local workers begin at once. Leaving drops the tasks not yet done."""
    with ExitStack() as stack:
        if (cluster := _cluster.get()) is not None:
            results = cluster.run(tasks)
            stack.callback(results.close)
        else:
            prefer = "processes" if processes else "threads"
            parallel = Parallel(n_jobs, prefer=prefer, return_as="generator", **_NO_FILES)
            spawns = processes and n_jobs != 1
            if spawns:  # joblib replaces a worker that has grown large, and loses nothing by it
                warnings.filterwarnings("ignore", "A worker stopped while some jobs")
                with starting_processes(), parallel:
                    pass  # joblib starts a helper, which before 1.6 lets later ones hear Ctrl-C
            with starting_processes() if spawns else nullcontext():
                results = parallel(tasks)
                stack.callback(_drop, results)
        yield results


def _drop(results: Generator[object]) -> None:
    with warnings.catch_warnings(action="ignore"):  # joblib's advice on cancelled tasks
        results.close()

"""Run kernels side by side, with BLAS held to one thread so that cores are not oversubscribed."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from numbers import Integral
from typing import Protocol, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from diagnostat.errors import DataError

Item = TypeVar("Item")
Result = TypeVar("Result")
Delayed = tuple[Callable[..., Result], tuple[object, ...], dict[str, object]]  # joblib's

_lock = threading.Lock()
_holders = 0
_limits = ExitStack()


class Map(Protocol):
    def __call__(
        self, work: Callable[[Item], Result], items: Iterable[Item], /
    ) -> Iterator[Result]: ...


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`: None and -1 mean every core, -2 all but one, and so on."""
    if n_jobs is None:
        return _cores()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise DataError(
            "The number of jobs is {count!r}. Give 1 or more, or -1 for every core.", count=n_jobs
        )
    return int(n_jobs) if n_jobs > 0 else max(_cores() + 1 + int(n_jobs), 1)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The limit is process-wide, so the last holder lifts it."""
    global _holders
    with _lock:
        if _holders == 0:
            _limits.enter_context(_blas().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limits.close()


@contextmanager
def thread_map(n_jobs: int | None) -> Iterator[Map]:
    """Yield an ordered `map` that runs on `n_jobs` threads. An error drops the work not begun."""
    threads = thread_count(n_jobs)
    with single_threaded_blas():
        if threads == 1:
            yield map
            return
        pool = ThreadPoolExecutor(threads)
        try:
            yield pool.map
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@cache
def _cores() -> int:
    return cpu_count()


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, which kernels call)

    return ThreadpoolController().select(user_api="blas")

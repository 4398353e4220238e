"""Let Ctrl-C and SIGTERM end a run cleanly, and keep them out of the steps that must be whole."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

STOPS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def handling(
    numbers: Iterable[int], handler: Callable[[int, FrameType | None], None]
) -> Iterator[None]:
    """Handle signals in this way for a while. Only the main thread ever hears of them."""
    main = threading.current_thread() is threading.main_thread()
    wanted = [n for n in numbers if main and signal.getsignal(n) not in (None, signal.SIG_IGN)]
    before = {number: signal.signal(number, handler) for number in wanted}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A Ctrl-C or SIGTERM that comes during the block takes effect when the block ends."""
    held: list[int] = []
    try:
        with handling(STOPS, lambda number, frame: held.append(number)):
            yield
    finally:
        if held:
            signal.raise_signal(held[0])


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends Python on the spot, so that nothing is cleaned up."""

    def leave(number: int, frame: FrameType | None) -> None:
        raise SystemExit(128 + number)

    unhandled = signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    with handling([signal.SIGTERM] * unhandled, leave):
        yield


@contextmanager
def starting_processes() -> Iterator[None]:
    """Processes started in this block never hear Ctrl-C, so they print no traceback.

    Their parent hears it once they have started, and ends them.
    """
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    with uninterrupted():
        # A first named lock starts Python's resource tracker, which would lift the mask.
        multiprocessing.get_context("spawn").Lock()
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

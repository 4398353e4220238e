"""Spend less time looking for garbage."""

import gc


def collect_seldom() -> None:
    """For a process of our own. The libraries make half a million lasting objects as they load,
    and with Python's usual setting, looking among them takes a fifth of that time."""
    gc.set_threshold(100_000, 50, 100)


def collect_recent() -> None:
    """After a task: a fit leaves large arrays in cycles, which would pile up."""
    gc.collect(1)

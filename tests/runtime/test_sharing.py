"""Tasks that this process shares with its workers."""

import multiprocessing
import os
import subprocess
import sys
import time
from collections import deque

import psutil
import pytest
from joblib import delayed
from joblib.externals.loky import BrokenProcessPool

from diagnostat.runtime.sharing import shared_tasks


def meeting(folder, then=os.getpid):
    """Two tasks that end only if they run at once, in two processes."""

    def meet():
        (folder / str(os.getpid())).touch()
        deadline = time.monotonic() + 120
        while len(os.listdir(folder)) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return then()

    folder.mkdir()
    return [delayed(meet)()] * 2


def results_of(tasks):
    with shared_tasks(tasks, 2) as results:
        return list(results)


def test_this_process_and_one_worker_give_the_results_in_order(tmp_path):
    found = results_of([*meeting(tmp_path / "a"), *map(delayed(abs), range(0, -300, -1))])
    assert os.getpid() in found[:2] and found[0] != found[1] and found[2:] == [*range(300)]
    assert {*results_of(meeting(tmp_path / "b"))} == {*found[:2]}  # the worker is kept


def test_the_earliest_tasks_error_is_raised_although_a_later_one_failed_first(tmp_path):
    def late():
        while not (tmp_path / "failed").exists():
            time.sleep(0.01)
        time.sleep(0.1)
        raise KeyError

    def soon():
        (tmp_path / "failed").touch()
        raise IndexError

    with pytest.raises(KeyError):
        results_of([delayed(late)(), delayed(soon)()])


def test_a_worker_that_dies_is_reported_and_replaced(tmp_path):
    own = os.getpid()
    with pytest.raises(BrokenProcessPool):
        results_of(meeting(tmp_path / "a", lambda: os.getpid() == own or os._exit(1)))
    assert len({*results_of(meeting(tmp_path / "b"))}) == 2


def test_leaving_ends_a_worker_that_is_still_working(tmp_path):
    with shared_tasks(meeting(tmp_path / "a"), 2):
        while not (begun := os.listdir(tmp_path / "a")):
            time.sleep(0.01)
    assert not psutil.pid_exists(int(begun[0]))


def test_a_pools_own_process_does_the_tasks_itself(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    monkeypatch.setattr("diagnostat.runtime.workers._spare", deque())
    assert results_of([delayed(os.getpid)()] * 2) == [os.getpid()] * 2


UNGUARDED = """
import os, time
from diagnostat.runtime.workers import borrow_workers
print("began", flush=True)
[worker] = borrow_workers(1, [])
print(worker.call(os.getpid), flush=True)
worker.call(time.sleep, 600)
"""


def test_a_script_needs_no_main_guard_and_its_worker_ends_if_it_is_killed(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, script], text=True, **pipes) as parent:
        first, second = parent.stdout.readline(), parent.stdout.readline()
        parent.kill()
        assert first == "began\n" and int(second) != parent.pid
        assert parent.communicate(timeout=60)[0] == ""  # the worker shares the pipe until it ends

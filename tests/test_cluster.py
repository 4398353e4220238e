"""Against real Dask schedulers and workers, each a process of its own on loopback."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from importlib import metadata

import dask
import numpy as np
import pandas as pd
import psutil
import pytest
from joblib import Parallel, delayed
from outcomes import OPTIONS, patients
from studies import study as quick_study

from diagnostat import DataError, relative_importance, run_study, use_cluster
from diagnostat.importance import exact
from diagnostat.papers.simulation.replicates import Replicate, run_replicate
from diagnostat.runtime import cluster as runtime
from diagnostat.runtime import dask_backend
from diagnostat.runtime.cluster import on_cluster, run_tasks

# Even with no dashboard, Dask serves status pages on every interface unless told where.
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Processes:
    def __init__(self, folder):
        self.folder, self.all = folder, []

    def start_scheduler(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("dask_scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start_worker(self):
        return self._start("dask_worker", self.address, "--no-nanny", "--nthreads", "1")

    def wait_for_workers(self, count):
        with dask_backend.connect(self.address) as connected:
            wait_until(lambda: connected.threads() == count)

    def _start(self, program, *arguments):
        with open(self.folder / f"{len(self.all)}.log", "w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.{program}", *arguments, *LOOPBACK],
                cwd=self.folder,
                env=os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"},
                stdout=log,
                stderr=log,
            )
        self.all.append(process)
        return process


@contextmanager
def started(folder, n_workers):
    processes = Processes(folder)
    try:
        processes.start_scheduler()
        processes.workers = [processes.start_worker() for _ in range(n_workers)]
        if n_workers:
            processes.wait_for_workers(n_workers)
        yield processes
    finally:
        for process in processes.all:
            process.kill()
            process.wait()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def impatient(seconds=1):
    return dask.config.set({"distributed.comm.timeouts.connect": seconds})


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with started(tmp_path_factory.mktemp("dask"), 2) as processes:
        yield processes


@pytest.fixture
def sent(monkeypatch):
    """How many tasks went to the cluster in each call."""
    counts, run = [], dask_backend.Cluster.run

    def counted(self, tasks):
        counts.append(len(tasks))
        return run(self, tasks)

    monkeypatch.setattr(dask_backend.Cluster, "run", counted)
    return counts


@pytest.fixture(scope="module")
def study(examples):
    table = pd.read_csv(examples / "cirrhosis.csv").iloc[:150]
    models = ["lasso", "group_mcp", "combination", "forest"]
    options = {"models": models, "folds": 3, "repeats": 1, "bootstraps": 8, "importance": False}
    return lambda **more: run_study(table, "cirrhosis", "yes", n_jobs=2, **options, **more)


@pytest.fixture(scope="module")
def local(study):
    return study()


def assert_same_study(result, local):
    assert result.selection.equals(local.selection)
    assert result.notes == local.notes
    assert result.procedure.corrected == local.procedure.corrected
    assert result.validation.chosen == local.validation.chosen
    for name, expected in local.validation.predictions.items():
        assert np.array_equal(result.validation.predictions[name].scores, expected.scores)


def test_everything_listens_on_loopback_only(cluster):
    for process in (cluster.scheduler, *cluster.workers):
        sockets = psutil.Process(process.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_tasks_run_on_the_workers_and_their_inner_loops_stay_there(cluster):
    def task(number):
        time.sleep(0.02)
        return number, os.getpid(), Parallel(2)(delayed(os.getpid)() for _ in range(4))

    with use_cluster(cluster.address):
        results = list(run_tasks([delayed(task)(number) for number in range(12)]))
    assert not on_cluster()
    assert [number for number, _, _ in results] == list(range(12))
    assert {pid for _, pid, _ in results} == {worker.pid for worker in cluster.workers}
    assert all(inner == [pid] * 4 for _, pid, inner in results)


def test_a_study_is_the_same_as_on_local_cores(cluster, study, local, sent):
    with use_cluster(cluster.address):
        assert_same_study(study(), local)
    assert sent == [4, 8]


def test_replicates_are_the_same_as_on_local_cores(cluster, local):
    tasks = [delayed(run_replicate)(Replicate(0, design, 200, 1)) for design in (1, 6)]
    with use_cluster(cluster.address):
        remote = list(run_tasks(tasks))
    assert json.dumps(remote) == json.dumps(list(run_tasks(tasks, 2, processes=True)))


@pytest.mark.parametrize(
    ("method", "binary", "columns", "calls"),
    [
        ("lmg", False, 21, 2),
        ("pmvd", True, 11, 2),
        ("dominance", True, 11, 2),
        ("criticality", False, 6, 1),
    ],
)
def test_importance_is_the_same_as_on_local_cores(
    cluster, sent, monkeypatch, method, binary, columns, calls
):
    monkeypatch.setattr(exact, "_TASK_SECONDS", 0)  # many pieces, though the problem is small
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, columns)) + rng.normal(size=(200, 1))
    y = X[:, 0] + X[:, 1] + 3 * rng.normal(size=200)
    steps = []
    options = {"exact": True, "bootstrap": 20, "progress": lambda *step: steps.append(step)}
    local = relative_importance(X, y > 0 if binary else y, method, **options)
    local_steps, steps[:] = steps[:], []
    with use_cluster(cluster.address):
        remote = relative_importance(X, y > 0 if binary else y, method, **options)
    assert len(sent) == calls
    assert steps == local_steps
    pd.testing.assert_frame_equal(remote.table, local.table, rtol=0, atol=1e-12)


def test_study_and_importance_commands_use_the_scheduler(cluster, cli, examples, sent, tmp_path):
    table = examples / "cirrhosis.csv", "--outcome", "cirrhosis", "--event", "yes"
    small = *table, "--predictors", "age,albumin,bilirubin"
    importance = "importance", *small, "--bootstrap", 40
    assert cli(*importance, "--scheduler", cluster.address) == cli(*importance)
    assert sent == [4]
    study = "study", *small, "--models", "lasso", "--folds", 3, "--repeats", 1, "--bootstraps", 2
    assert cli(*study, "--scheduler", cluster.address)[0] == 0
    assert sent[1:3] == [4, 2]  # three folds and the final fit
    assert (tmp_path / "results" / "held_out.csv").exists()


def test_a_tasks_own_error_arrives_as_it_is(cluster):
    def task():
        raise DataError("In fold 2: too few events.")

    with use_cluster(cluster.address):
        with pytest.raises(DataError, match=r"^In fold 2: too few events\.$"):
            list(run_tasks([delayed(task)() for _ in range(5)]))
        assert list(run_tasks([delayed(abs)(-1)])) == [1]
        assert list(run_tasks([])) == []


def test_another_version_on_the_cluster_is_refused(cluster):
    with use_cluster(cluster.address), pytest.raises(DataError, match=r"Install 0\.0 on"):
        list(run_tasks([delayed(dask_backend._on_worker)("0.0", b"")]))


@pytest.mark.parametrize(("lacking", "message"), [(True, "lacks"), (False, "runs diagnostat 9")])
def test_installations_are_checked_on_connecting(cluster, monkeypatch, lacking, message):
    here = os.getpid()

    def version(name):
        if os.getpid() == here:
            return metadata.version(name)
        return metadata.version(f"no-{name}") if lacking else "9"

    monkeypatch.setattr(dask_backend, "version", version)
    with pytest.raises(DataError, match=message), use_cluster(cluster.address):
        pass


def test_the_command_takes_a_scheduler(cluster, cli):
    assert cli("reproduce", "midges", "--scheduler", cluster.address) == cli("reproduce", "midges")
    for address in ("", cluster.address.replace("tcp", "carrier-pigeon")):
        code, _, err = cli("reproduce", "midges", "--scheduler", address)
        assert code == 2
        assert "tcp://host:8786" in err


def test_without_dask_the_error_names_the_extra(cluster, monkeypatch):
    monkeypatch.setattr(runtime, "find_spec", lambda _: None)
    with pytest.raises(DataError, match="pip install distributed"), use_cluster(cluster.address):
        pass


# The family, a change to its table, and further options.
DESIGNS = {
    **{family: (family, {}, {}) for family in OPTIONS},
    "competing": ("cox", {"ill": lambda t: t.ill.mask(t.index % 5 == 0, 2)}, {"competing": 2}),
    "skewed": ("gaussian", {"ill": lambda t: np.exp(t.ill / 2)}, {"log_outcome": "always"}),
    "selected": (
        "binomial",
        {},
        {"select": "lasso", "optimism": 4, "holdout": 0.3, "derive": "w=u*v", "where": "v<2"}
        | {"models": ["logistic", "tree", "neural"]},
    ),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_every_family_and_design_is_the_same_with_a_worker_killed(cluster, design):
    family, changes, more = DESIGNS[design]
    table = patients(family, 150, 1.5).assign(**changes)
    options = OPTIONS[family] | {"models": ["short", "forest"], "folds": 6, "bootstraps": 2} | more
    doomed = cluster.start_worker()
    cluster.wait_for_workers(3)
    with use_cluster(cluster.address):
        result = quick_study(table, **options, repeats=1, progress=lambda n, _: n and doomed.kill())
        assert doomed.wait() < 0
    assert_same_study(result, quick_study(table, **options, repeats=1))


def test_results_survive_a_killed_worker_and_losing_the_last_is_an_error(cluster, study, local):
    """This uses up the shared workers, so it comes after their other tests."""
    first, last = cluster.workers

    def kill_mid_run(done, total):
        if done == 2:
            first.kill()

    with use_cluster(cluster.address):
        assert_same_study(study(progress=kill_mid_run), local)
        assert first.poll() is not None
        assert list(run_tasks([delayed(os.getpid)()] * 2)) == [last.pid] * 2
    with impatient(2), use_cluster(cluster.address), pytest.raises(DataError, match="no worker"):
        list(run_tasks([delayed(os._exit)(1)]))


def test_a_task_that_kills_its_workers_is_an_error(tmp_path):
    refused = pytest.raises(DataError, match="killed several Dask workers")
    with started(tmp_path, 2) as own, use_cluster(own.address), refused:
        list(run_tasks([delayed(os._exit)(1)]))


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_a_scheduler_that_was_shut_down_gets_a_clear_error(tmp_path, cli, how):
    with started(tmp_path, 1) as own, impatient(2):
        with pytest.raises(DataError, match="stopped answering"), use_cluster(own.address):
            threading.Timer(0.3, getattr(own.scheduler, how)).start()
            list(run_tasks([delayed(time.sleep)(60)] * 3))
        own.scheduler.wait()
        code, out, err = cli("reproduce", "midges", "--scheduler", own.address)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert f"No Dask scheduler answers at {own.address!r}" in err
    assert not (tmp_path / "reproduced_midges").exists()

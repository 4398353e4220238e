"""Whenever a run is killed, the next one works. Two live runs still take turns."""

import signal
import subprocess
import sys

import pytest

from diagnostat.errors import DataError
from diagnostat.runtime import output
from diagnostat.runtime.output import require_apart, staged_folder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
STUDY = ["figures/roc.svg", "model.zip", "report.docx", "results.json"]
# Stops before the given change to the disk, says so, and waits to be killed or told to go on.
PAUSING = f"""
import pathlib, sys
from diagnostat.runtime.output import staged_folder

folder, stop, events = pathlib.Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
steps = iter(range(1000))

def pause(event, arguments):
    if event in events and next(steps) == stop:
        print("paused", flush=True)
        sys.stdin.read()

sys.addaudithook(pause)
with staged_folder(folder) as new:
    (new / "figures").mkdir()
    for name in {STUDY}:
        (new / name).write_text("second")
"""
CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "fcntl.flock")


def publish(folder, names, text):
    require_apart([], [folder / name for name in names if "/" not in name])  # as commands do
    with staged_folder(folder) as new:
        put(new, names, text)


def put(folder, names, text):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def pausing(folder, step, events=CHANGES):
    command = [sys.executable, "-B", "-c", PAUSING, folder, str(step), *events]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def texts(folder):
    return [path.read_text() for path in folder.rglob("[!.]*.*") if path.is_file()]


def nothing(folder):
    pass


def two_runs_and_an_edit(folder):
    publish(folder, STUDY, "first")
    publish(folder, ["risks.csv"], "other")
    put(folder, ["results.json"], "edited")


@pytest.mark.parametrize("earlier", [nothing, two_runs_and_an_edit])
def test_a_kill_at_any_step_neither_blocks_the_next_run_nor_loses_a_file(tmp_path, earlier):
    for step in range(100):
        earlier(folder := tmp_path / str(step) / "out")
        folder.parent.mkdir(exist_ok=True)
        before = texts(folder)
        with pausing(folder, step) as process:
            if not process.stdout.readline():
                break
            process.kill()
        assert process.returncode == -signal.SIGKILL
        left = {(folder / name).read_text() for name in STUDY if (folder / name).exists()}
        assert left == {"second"} or "second" not in left

        publish(folder, STUDY, "third")
        publish(folder, ["risks.csv"], "third")
        assert {(folder / name).read_text() for name in STUDY} == {"third"}
        assert sorted(t for t in texts(folder) if t not in ("second", "third")) == sorted(before)
        assert list(folder.parent.rglob(".diagnostat-writing-*/new/*")) == []
    assert process.returncode == 0 and step > 10


def test_the_empty_lock_that_an_earlier_release_left_is_no_obstacle(tmp_path):
    (tmp_path / ".diagnostat.lock").touch()
    publish(tmp_path, STUDY, "first")
    assert (tmp_path / "model.zip").read_text() == "first"


def test_a_live_run_keeps_others_out_until_it_has_finished(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_LOCK_SECONDS", 0)
    with pausing(tmp_path, 2, ["os.rename"]) as process:
        assert process.stdout.readline()
        with pytest.raises(DataError, match=r"new_run.*another run is still writing"):
            publish(tmp_path, STUDY, "third")
    assert process.returncode == 0
    assert {(tmp_path / name).read_text() for name in STUDY} == {"second"}
    assert texts(next(tmp_path.glob("new_run_*"))) == ["third"] * len(STUDY)

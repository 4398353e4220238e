"""Questions, languages, progress and interruptions, which every command shares."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from diagnostat.cli import terminal
from diagnostat.messages import Note
from diagnostat.runtime.progress import begin_stage

posix = pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
MAIN = "from diagnostat.cli import app\napp.run = lambda arguments: work() or 0\napp.main()"


@pytest.mark.parametrize(("lang", "opening"), [("en", "Please answer 1 question "), ("zh", "请先")])
def test_a_questions_options_can_be_pasted(cli, lang, opening):
    Path("t.csv").write_text("a,b,c\n1,2\n3,4,5\n")
    code, out, err = cli("inspect", "t.csv", "--lang", lang)
    assert (code, err[: len(opening)]) == (2, opening)
    code, out, _ = cli("inspect", "t.csv", *shlex.split(err.splitlines()[-1]))
    assert code == 0 and "2 rows" in out


def test_errors_are_in_chinese_for_that_command_only(cli):
    command = "resample", "absent.csv", "--outcome", "y"
    assert cli(*command, "--lang", "zh")[2].startswith("错误：找不到文件")
    assert cli(*command)[2].startswith("Error: There is no file")


def test_the_bar_shows_the_stage(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with terminal.progress_bar("Starting") as progress:
        begin_stage(progress, Note("Fold [b]{n}", n=2))
        progress(1, 4)
    drawn = capsys.readouterr().err
    assert "Fold [b]2" in drawn and "25%" in drawn


@posix
def test_ctrl_c_in_a_callback_from_c_stops_the_command_quietly():
    """As when LLVM calls back into Numba while compiling."""
    program = (
        "import ctypes, signal, time\n"
        "def work():\n"
        " ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()\n"
        " for _ in range(600): time.sleep(0.05)\n"
        " print('went on')\n"
    )
    done = subprocess.run([sys.executable, "-c", program + MAIN], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_while_workers_start_is_quiet(number):
    program = (
        "import time, joblib; from diagnostat.runtime.cluster import run_tasks\n"
        "def work(): list(run_tasks([joblib.delayed(time.sleep)(60)] * 2, 2, processes=True))\n"
    )
    command = [sys.executable, "-c", program + MAIN]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        while process.poll() is None and not any(
            "--process-name" in child.cmdline() for child in psutil.Process(process.pid).children()
        ):
            time.sleep(0.02)
        time.sleep(0.05)
        # A terminal sends Ctrl-C to the workers too.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        error = process.communicate(timeout=45)[1]  # which ends only once the workers have
    assert (process.returncode, error) == (128 + number, b"")

"""No file is lost and no two runs mix. What only Windows does is simulated."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from diagnostat import read_table
from diagnostat.errors import DataError
from diagnostat.runtime import output
from diagnostat.runtime.ledger import LEDGER
from diagnostat.runtime.output import (
    LOCK,
    require_apart,
    require_writable_folder,
    staged_file,
    staged_folder,
    write_csv,
)

STUDY = ["model.zip", "report.docx", "figures/roc.png"]


def put(folder, names, text):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def publish(folder, names, text):
    with staged_folder(folder) as scratch:
        put(scratch, names, text)


def held(folder):
    """Every file but the ledger and the lock, with the dated folders' names left out."""
    paths = [p for p in folder.rglob("*") if p.is_file() and p.name not in (LEDGER, LOCK)]
    parts = {path.relative_to(folder).parts: path.read_text() for path in paths}
    return {"/".join(p for p in key if not p[0].isdigit()): text for key, text in parts.items()}


def earlier(names, text):
    return {f"earlier_runs/{name}": text for name in names}


def test_a_rerun_keeps_the_earlier_run_whole_with_its_validation(tmp_path):
    first, validation = [*STUDY, "figures/paths_2.png"], ["validation.json", "validation.html"]
    publish(tmp_path, first, "1")
    publish(tmp_path, validation, "1")
    publish(tmp_path, ["risks.csv"], "other")
    put(tmp_path, ["report.docx", "figures/importance.png"], "mine")
    require_apart([], [tmp_path / "model.zip", tmp_path / "report.docx"])
    publish(tmp_path, STUDY, "2")
    assert held(tmp_path) == {
        **earlier(first + validation, "1"),
        "earlier_runs/report.docx": "mine",
        "figures/importance.png": "mine",
        "risks.csv": "other",
        **dict.fromkeys(STUDY, "2"),
    }


def test_the_same_results_are_not_kept_twice(tmp_path):
    publish(tmp_path, STUDY, "1")
    publish(tmp_path, STUDY, "1")
    assert held(tmp_path) == dict.fromkeys(STUDY, "1")


def test_the_users_file_is_refused_before_the_work_and_avoided_after_it(tmp_path):
    put(tmp_path, ["report.docx"], "mine")
    with pytest.raises(DataError, match=r"report\.docx.*did not write"):
        require_apart([], [tmp_path / name for name in STUDY])
    with pytest.raises(DataError, match=r"complete.*new_run.*report\.docx"):
        publish(tmp_path, STUDY, "1")
    assert (tmp_path / "report.docx").read_text() == "mine"
    assert held(next(tmp_path.glob("new_run_*"))) == dict.fromkeys(STUDY, "1")


def test_a_figure_gives_way_to_the_users_own(tmp_path):
    put(tmp_path, ["figures/roc.png"], "mine")
    publish(tmp_path, STUDY, "2")
    assert held(tmp_path / "figures") == {"roc.png": "mine", "roc_2.png": "2"}


def test_a_single_file_takes_its_figures_along_and_is_the_users_once_edited(tmp_path):
    publish(tmp_path, ["risks.csv", "risks_row_1.png"], "1")
    with staged_file(tmp_path / "risks.csv") as path:
        path.write_text("2")
    assert held(tmp_path) == {"risks.csv": "2", **earlier(["risks.csv", "risks_row_1.png"], "1")}
    put(tmp_path, ["risks.csv"], "edited")
    with pytest.raises(DataError, match="changed since"), staged_file(tmp_path / "risks.csv"):
        pytest.fail("the work began")


def test_results_without_a_record_are_the_users_own(tmp_path):
    put(tmp_path, [*STUDY, "results.json"], json.dumps({"version": "0.1.0", "set_aside": {}}))
    before = held(tmp_path)
    with pytest.raises(DataError, match=r"model\.zip.*did not write"):
        require_apart([], [tmp_path / name for name in STUDY])
    with pytest.raises(DataError, match="new_run"):
        publish(tmp_path, STUDY, "2")
    assert {name: (tmp_path / name).read_text() for name in before} == before


def test_a_ledger_cannot_name_files_outside_its_folder(tmp_path):
    out = tmp_path / "out"
    publish(out, ["a"], "1")
    put(tmp_path, ["mine"], "1")
    ledger = json.loads((out / LEDGER).read_text())
    ledger["runs"][0]["../mine"] = ledger["runs"][0]["a"]
    (out / LEDGER).write_text(json.dumps(ledger))
    publish(out, ["a"], "2")
    assert (tmp_path / "mine").exists()


def test_runs_at_once_lose_nothing(tmp_path):
    together = threading.Barrier(4)

    def one(text):
        with staged_folder(tmp_path) as scratch:
            put(scratch, STUDY, text)
            together.wait(10)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(one, "abcd"))
    folders = [tmp_path, *(tmp_path / "earlier_runs").iterdir()]
    runs = sorted("".join((folder / name).read_text() for name in STUDY) for folder in folders)
    assert runs == ["aaa", "bbb", "ccc", "ddd"]


@pytest.mark.parametrize("step", range(7))
@pytest.mark.parametrize("as_signal", [False, True])
def test_ctrl_c_at_any_move_leaves_one_whole_run(tmp_path, monkeypatch, step, as_signal):
    publish(tmp_path, STUDY, "1")
    steps = iter(range(100))

    def replace(source, target, real=os.replace):
        real(source, target)
        if next(steps) == step:
            if not as_signal:
                raise KeyboardInterrupt
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(output.os, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        publish(tmp_path, STUDY, "2")
    done = dict.fromkeys(STUDY, "2") | earlier(STUDY, "1")
    assert held(tmp_path) == (done if as_signal else dict.fromkeys(STUDY, "1"))
    monkeypatch.undo()
    publish(tmp_path, STUDY, "3")  # the ledger is right too


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_killed_run_leaves_no_hidden_risks(tmp_path, name):
    program = (
        "import signal, pathlib; from diagnostat.runtime.output import staged_folder\n"
        "with staged_folder(pathlib.Path()) as folder:\n"
        f" (folder / 'risks.csv').write_text('0.9'); signal.raise_signal(signal.{name})"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode != 0
    if name == "SIGKILL":  # which only the next run can clear up
        publish(tmp_path, [], "")
        (tmp_path / LOCK).unlink()
    assert list(tmp_path.iterdir()) == []


def test_a_report_open_in_word_loses_neither_run(tmp_path, monkeypatch):
    publish(tmp_path, STUDY, "1")

    def replace(source, target, real=os.replace):
        if tmp_path / "report.docx" in (source, target):
            raise PermissionError(13, "Used by another process", str(tmp_path / "report.docx"))
        real(source, target)

    monkeypatch.setattr(output.os, "replace", replace)
    with pytest.raises(DataError, match="open in another program"):
        publish(tmp_path, STUDY, "2")
    assert [(tmp_path / name).read_text() for name in STUDY] == ["1"] * 3
    assert held(next(tmp_path.glob("new_run_*"))) == dict.fromkeys(STUDY, "2")
    assert not (tmp_path / "earlier_runs").exists()


def test_a_virus_scanner_that_holds_each_new_file_delays_the_run_only(tmp_path, monkeypatch):
    publish(tmp_path, STUDY, "1")
    scanned = set()

    def replace(source, target, real=os.replace):
        if source not in scanned:
            scanned.add(source)
            raise PermissionError(13, "Used by another process", str(source))
        real(source, target)

    monkeypatch.setattr(output.os, "replace", replace)
    publish(tmp_path, STUDY, "2")
    assert held(tmp_path) == dict.fromkeys(STUDY, "2") | earlier(STUDY, "1")


def test_a_folder_that_an_acl_forbids_is_refused_at_the_first_try(tmp_path, monkeypatch):
    tries = []

    def mkdir(path, mode=0o777):
        tries.append(mode)
        raise PermissionError(13, "Access is denied", str(path))

    monkeypatch.setattr(os, "mkdir", mkdir)
    with pytest.raises(DataError, match="not writable"):
        require_writable_folder(tmp_path / "out")
    assert tries == [0o777]  # under 0o700, Windows would keep the files from colleagues


def test_what_is_written_is_read_back(tmp_path):
    table = pd.DataFrame({"=test": ["+ve", "-ve", "+ve"], "sex": ["男", "女", "'s"]})
    write_csv(table, tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv").to_dict("list") == table.to_dict("list")


def test_csv_text_is_never_a_formula_and_numbers_stay_numbers(tmp_path):
    risky, safe = (
        ["=1+1", " @a", "-2+3", "+cmd|x", "\t=1"],
        ["-1.5e-3", "+7", "-", "++", "a=b", "-1,5"],
    )
    write_csv(pd.DataFrame({"=head": risky + safe, "n": -1}), tmp_path / "t.csv")
    found = pd.read_csv(tmp_path / "t.csv", dtype=str)
    assert list(found["'=head"]) == ["'" + cell for cell in risky] + safe and set(found["n"]) == {
        "-1"
    }
    assert (tmp_path / "t.csv").read_bytes().isascii()
    write_csv(pd.DataFrame({"a": ["床"]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == "a\n床\n".encode(
        "utf-8-sig"
    )  # so that Excel reads it

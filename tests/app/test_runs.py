"""Runs have names, wait their turn, and outlast a virus scanner or a full disk."""

import errno
import json
import mimetypes
import re
import threading
import time
from pathlib import Path

import pytest
from studies import ward
from visitor import Form, Visitor, upload

from diagnostat.app.work import job

TABLE = ward(n_rows=120)[["age", "sodium", "noise", "ill"]]
NO_SPACE = OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def user(tmp_path):
    return Visitor(tmp_path)


@pytest.fixture
def table(user):
    return user.open(TABLE, "ward.csv")


def markers(user, run, **changes):
    return user.submit(run, "markers", outcome="ill", event="yes", repeats=1, **changes)


def until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_run_is_named_for_what_changed(user, table, monkeypatch):
    monkeypatch.setattr(job, "_carry_out", lambda run, progress: None)
    first = markers(user, table, run_name="For <the> paper")
    second = markers(user, first, predictors=["0", "1"], cutoffs="age>=60")
    third = markers(user, first)
    said = "Changed from run 1: without noise; Your own cut-offs = age&gt;=60"
    for page in (user.client.get("/").text, user.page(second, "/delete")):
        assert "Run 2" in page and said in page
    assert "Run 1 · For &lt;the&gt; paper" in user.page(first, "/delete")
    assert third.changes["en"] == "The same options as run 1"
    assert user.post(f"/runs/{second.id}/name", run_name=" 去掉噪声 ").name == "去掉噪声"
    assert "第 2 次分析 · 去掉噪声" in user.client.get("/?language=zh").text


def test_analyses_run_one_at_a_time_in_order(user, table, monkeypatch):
    begun, gate, real = [], threading.Semaphore(0), job._carry_out

    def held(run, progress):
        if run.task == "read":
            return real(run, progress)
        begun.append(run.number)
        assert gate.acquire(timeout=60)

    monkeypatch.setattr(job, "_carry_out", held)
    monkeypatch.setattr("diagnostat.app.views.context._PATIENCE", 0)
    form = Form(user.page(table, "/options?goal=markers")).values | {"outcome": "3"}
    for _ in range(4):
        user.client.post(f"/runs/{table.id}/options?goal=markers", data=form)
    fourth, third, *_ = user.runs.all()
    until(lambda: begun and "Waiting for 3 earlier runs" in user.page(fourth))
    assert user.client.get("/").text.count("Waiting its turn") == 3
    assert user.open(TABLE, "other.csv").preview()["rows"] == 120  # which did not have to wait
    assert user.post(f"/runs/{third.id}/cancel").state == "cancelled"
    assert begun == [1]
    gate.release(3)
    user.runs.wait(fourth, 60)
    assert begun == [1, 2, 4] and user.runs.get(fourth.id).state == "done"


def test_refused_renames_fail_nothing(user, monkeypatch):
    tries, names = [], {"run.tmp", "table.tmp", "preview.tmp"}

    def at_second_try(real):
        def rename(path, target):
            if path.parents[1].name == "runs" or path.is_dir():
                tries.append(path)
                if len(tries) % 2:
                    raise PermissionError(errno.EACCES, "Access is denied")
            return real(path, target)

        return rename

    monkeypatch.setattr(Path, "replace", at_second_try(Path.replace))
    assert user.open(TABLE, "ward.csv").preview()["rows"] == 120
    run = user.post("/sample-size", table_version=0, terms=5, prevalence=0.2, auc=0.8, lang="en")
    assert run.state == "done" and names <= {path.name for path in tries}
    monkeypatch.setattr(Path, "rename", at_second_try(Path.rename))
    user.client.post(f"/runs/{run.id}/delete")
    assert not run.folder.exists()


def test_an_upload_to_a_full_disk_says_so_and_leaves_nothing(user, monkeypatch):
    def half(source, target):
        target.write(source.read(50))
        raise NO_SPACE

    data = {"table": upload(TABLE, "ward.csv")}
    monkeypatch.setattr("diagnostat.app.runs.shutil.copyfileobj", half)
    response = user.client.post("/table", data=data)
    assert response.status_code == 507 and "The disk is full" in response.text
    assert [path for path in (user.runs.folder / "runs").iterdir() if path.is_dir()] == []


@pytest.mark.parametrize(
    ("error", "said"), [(NO_SPACE, "The disk is full"), (KeyError(), "went wrong inside")]
)
def test_a_failure_is_not_blamed_on_memory(user, monkeypatch, error, said):
    def fail(run, progress):
        raise RuntimeError("A library's own words") from error

    monkeypatch.setattr(job, "_carry_out", fail)
    user.client.post("/table", data={"table": upload(TABLE, "ward.csv")})
    user.runs.wait(run := user.runs.all()[0], 60)
    assert said in (page := user.page(run)) and "memory" not in page


def test_an_unreadable_upload_is_removed_but_a_misread_table_is_kept(user, table):
    broken = user.open(b"PK\x03\x04 and no more", "broken.xlsx")
    assert "could not be read" in user.page(broken)
    assert user.post(f"/runs/{table.id}/table", sheet="2").state == "refused"
    assert set(re.findall(r"/runs/(\w+)", user.client.get("/").text)) == {table.id}
    assert not broken.folder.exists()


def test_a_refused_upload_of_the_last_release_is_kept(user, tmp_path):
    broken = user.open(b"PK\x03\x04 and no more", "broken.xlsx")
    record = json.loads((broken.folder / "run.json").read_text(encoding="utf-8"))
    del record["number"], record["was_read"]
    (broken.folder / "run.json").write_text(json.dumps(record), encoding="utf-8")
    for visitor in (user, Visitor(tmp_path)):
        assert broken.id in visitor.client.get("/").text


def test_the_registrys_types_do_not_reach_the_browser(tmp_path, monkeypatch):
    mimetypes.init()
    for suffix in (".css", ".js", ".svg"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("app.css")[0] == "text/plain"
    client = Visitor(tmp_path).client
    wanted = {"app.css": "text/css", "app.js": "text/javascript", "icon.svg": "image/svg+xml"}
    for name, kind in wanted.items():
        with client.get(f"/static/{name}") as response:
            assert response.mimetype == kind

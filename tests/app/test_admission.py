"""Who is let in, and what a request can reach. No worker is started here."""

import io
import stat
import sys
from types import SimpleNamespace
from unittest.mock import Mock, patch

import pytest

from diagnostat.app.runs import FOLDER_VARIABLE, Runs
from diagnostat.app.server import create_app
from diagnostat.app.views.context import Services
from diagnostat.cli.commands.app import command_line

TOKEN, ORIGIN = "the-token", "http://127.0.0.1:8123"


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path / "data")


@pytest.fixture
def stranger(runs):
    workers = SimpleNamespace(start=runs.save)
    app = create_app(Services(runs, workers, command_line), TOKEN, 8123)
    app.config["SERVER_NAME"] = "127.0.0.1:8123"  # where the test client says it is going
    return app.test_client()


@pytest.fixture
def user(stranger):
    assert stranger.get(f"/?token={TOKEN}").status_code == 200
    return stranger


@pytest.fixture
def finished(runs):
    run = runs.new()
    run.results.mkdir()
    (run.results / "report.html").write_text("<p>A report</p>")
    (run.results / "results.json").write_text("{}")
    run.task, run.state = "sample-size", "done"
    runs.save(run)
    return run


def test_every_address_needs_the_token(stranger, finished):
    urls = stranger.application.url_map
    values = {"run_id": finished.id, "name": "report.html", "part": "results", "filename": "app.js"}
    for rule in urls.iter_rules():
        _, path = rule.build({key: values[key] for key in rule.arguments})
        for method in rule.methods:
            for query in ("", "?token=", "?token=wrong", "?token=错"):
                response = stranger.open(path + query, method=method)
                assert (response.status_code, response.headers.get("Set-Cookie")) == (403, None)
    assert stranger.get("/no-such-page").status_code == 403


def test_the_cookie_is_hidden_from_scripts_and_other_sites(stranger):
    cookie = stranger.get(f"/?token={TOKEN}").headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie
    assert stranger.get("/", headers={"Origin": ORIGIN}).status_code == 200
    stranger.set_cookie("diagnostat_8123", "wrong", domain="127.0.0.1")
    assert stranger.get("/").status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.invalid:8123"},
        {"Host": "127.0.0.1:8124"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://127.0.0.1:8124"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(user, runs, headers):
    assert user.post(f"/example?token={TOKEN}", headers=headers).status_code == 403
    assert runs.all() == []


@pytest.mark.parametrize("site", ["same-site", "cross-site"])
def test_another_page_cannot_borrow_the_cookie(user, site):
    assert user.get("/", headers={"Sec-Fetch-Site": site}).status_code == 403


def test_only_a_runs_results_can_be_fetched(user, finished, tmp_path):
    (tmp_path / "private.txt").write_text("secret")
    files = f"/runs/{finished.id}/files"
    assert user.get(f"{files}/results.json").headers["Content-Disposition"].startswith("attachment")
    outside = ("../run.json", "..%2frun.json", "..\\run.json", "../../../../private.txt")
    for name in (*outside, tmp_path / "private.txt"):
        assert user.get(f"{files}/{name}", follow_redirects=True).status_code == 404
    assert user.post("/runs/../delete").status_code == 404
    assert user.post("/model", data={"saved": f"../runs/{finished.id}"}).status_code == 404


def test_a_report_is_sandboxed_even_in_its_own_tab(user, finished):
    policy = user.get(f"/runs/{finished.id}/files/report.html").headers["Content-Security-Policy"]
    assert policy.startswith("sandbox ") and "default-src 'none'" in policy
    assert "allow-same-origin" not in policy


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("../../up.csv", "up.csv"),
        ("..", "table"),
        ("肝病（2024）.xlsx", "肝病（2024）.xlsx"),
        ("<b>$(x)`y`.csv", "_b__(x)_y_.csv"),
        ("NUL.csv", "_NUL.csv"),
        ("长" * 300 + ".sav", "长" * 60 + ".sav"),
    ],
)
def test_an_upload_stays_in_its_runs_folder(user, runs, name, kept):
    user.post("/table", data={"table": (io.BytesIO(b"a,b\n1,2\n"), name)})
    (run,) = runs.all()
    assert [*(run.folder / "table").iterdir()] == [run.folder / "table" / kept]
    assert b"<b>" not in user.get("/").data


def test_deleting_a_run_leaves_none_of_its_data(user, runs):
    user.post("/example")
    (run,) = runs.all()
    copy = runs.copy(run)
    user.post(f"/runs/{run.id}/delete")
    assert [*runs.folder.rglob("*.csv")] == [copy.input("table")]
    assert user.get(f"/runs/{run.id}").status_code == 404


def test_a_run_whose_server_is_gone_shows_as_interrupted(runs, finished):
    finished.state = "working"
    runs.save(finished)
    with finished.lease():
        assert Runs(runs.folder).get(finished.id).state == "working"
    assert Runs(runs.folder).get(finished.id).state == "interrupted"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permission bits")
def test_only_this_user_can_read_the_folder(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "new"))
    Runs().new()
    folders = [tmp_path / "new", *filter(lambda p: p.is_dir(), (tmp_path / "new").rglob("*"))]
    assert {stat.S_IMODE(each.stat().st_mode) for each in folders} == {0o700}


def test_the_language_is_the_browsers_until_the_user_chooses(user):
    chinese = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}
    assert "打开数据表" in user.get("/", headers=chinese).text
    user.get("/?language=en")
    assert "Open a table" in user.get("/", headers=chinese).text


def test_a_choice_shows_the_horizon_that_it_would_set(user, runs):
    run, text = runs.new(), {"en": "Analyse survival"}
    choice = {"label": text, "options": {"time": "days", "horizon": 300.0}}
    run.task, run.state, run.questions = "study", "asked", [{"message": text, "choices": [choice]}]
    runs.save(run)
    assert "“Time to give risks for” to 300." in user.get(f"/runs/{run.id}").text


def test_answers_from_an_old_tab_are_not_applied_to_newer_questions(user, runs):
    run = runs.new()
    choices = [{"label": {}, "options": {"missing": ["age=999"]}}]
    run.task, run.state, run.started = "study", "asked", 2.0
    run.questions = [{"message": {}, "choices": choices}]
    runs.save(run)
    for asked_at, taken in (("1.0", {}), ("2.0", {"missing": ["age=999"]})):
        user.post(f"/runs/{run.id}/answers", data={"round": asked_at, "question0": "0"})
        assert runs.get(run.id).keywords() == taken


def test_what_a_killed_server_left_neither_blocks_nor_lingers(user, runs):
    user.post("/example")
    (run,) = runs.all()
    (run.folder / "cohort").mkdir()  # it was killed before it had recorded this upload
    run.add_input("cohort", "east.csv", io.BytesIO(b"whole"))
    with pytest.raises(KeyboardInterrupt):
        run.add_input("cohort", "east.csv", Mock(read=Mock(side_effect=[b"ha", KeyboardInterrupt])))
    assert run.input("cohort").read_bytes() == b"whole"
    with patch("shutil.rmtree", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        runs.delete(run)
    assert runs.all() == []
    assert [*Runs(runs.folder).folder.rglob("*.csv")] == []

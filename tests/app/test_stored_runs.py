"""Runs that the app of release 0.2.0 stored still open, download, run again and can be deleted."""

import io
import tomllib
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from visitor import Visitor, contents

STORED = Path(__file__).parents[1] / "data" / "app_runs_v020.zip"


@pytest.fixture
def user(tmp_path):
    folder = tmp_path / "dr_wang"
    with zipfile.ZipFile(STORED) as archive:
        archive.extractall(folder)
    for plan in folder.rglob("study.toml"):
        plan.write_text(plan.read_text().replace("APP_FOLDER", folder.as_posix()))
    return Visitor(folder)


@pytest.fixture
def old(user):
    return {run.task if run.state == "done" else run.state: run for run in user.runs.all()}


def risks(run):
    return pd.read_csv(run.results / "predictions.csv")["risk"]


def test_every_page_opens_and_every_run_can_be_deleted(user, old):
    assert set(old) == {"study", "update", "predict", "asked"}
    for language in ("zh", "en"):
        assert all(run.id in user.client.get(f"/?language={language}").text for run in old.values())
        assert old["update"].id in user.client.get("/model").text
        for run in old.values():
            for rest in ("", "/table", "/goal", "/options", "/delete"):
                assert run.id in user.page(run, rest)
    assert user.facts(old["predict"]) == {"File": "ward_model.zip"}
    for run in old.values():
        user.client.post(f"/runs/{run.id}/delete")
    assert [path.name for path in (user.runs.folder / "runs").iterdir()] in ([], ["lock"])


@pytest.mark.parametrize("task", ["study", "update", "predict"])
def test_every_download_is_what_was_stored(user, old, task):
    run = old[task]
    for name in run.files():
        _, data = user.download(f"/runs/{run.id}/files/{name}?download")
        assert data == (run.results / name).read_bytes()
    _, data = user.download(f"/runs/{run.id}/results.zip")
    assert len(zipfile.ZipFile(io.BytesIO(data)).namelist()) == len(run.files())


@pytest.mark.parametrize("slash", ["/", "\\\\"])  # the second is Windows', as TOML writes it
def test_an_old_plan_is_shared_without_the_apps_folder(user, old, slash):
    plan = old["study"].results / "study.toml"
    plan.write_text(plan.read_text().replace("/", slash))
    assert "Run it again before you share" in user.page(old["study"])
    files = contents(*user.download(f"/runs/{old['study'].id}/shareable.zip"))
    assert [name for name, data in files.items() if b"dr_wang" in data or b"MRN7" in data] == []
    stored = tomllib.loads(plan.read_text())
    assert "dr_wang" in stored["file"]
    shared = tomllib.loads(files["results_to_share.zip/study.toml"].decode())
    assert shared == stored | {"file": "ward.csv"}


@pytest.mark.parametrize("task", ["study", "update"])
def test_a_study_and_an_update_run_again_with_their_options(user, old, task):
    again = user.submit(old[task], task)
    assert (again.state, again.error) == ("done", None)
    assert again.id != old[task].id and again.options == old[task].options
    assert "Run it again before you share" not in user.page(again)
    assert again.names.items() >= old[task].names.items()


def test_a_prediction_runs_again_to_the_same_risks(user, old):
    assert_allclose(risks(user.submit(old["predict"], "predict")), risks(old["predict"]))


def test_an_old_update_now_predicts_with_the_updated_model(user, old):
    table = pd.read_csv(old["update"].input("table"))
    share = (table["ill"] == "yes").mean()  # which a corrected intercept reproduces
    assert risks(user.submit(old["update"], "predict")).mean() == pytest.approx(share, abs=0.002)
    assert risks(old["predict"]).mean() > share + 0.1


def test_a_question_that_was_left_open_can_still_be_answered(user, old):
    run = user.answer(old["asked"], old["asked"].questions[0]["choices"][0]["label"]["en"])
    assert run.state == "done" and run.keywords()["missing"] == ["age=999"]

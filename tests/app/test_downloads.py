"""A download either holds no patient's row, or says that it does."""

import re
from pathlib import Path

import pytest
from studies import ward
from visitor import QUICK, Visitor, contents, upload

from diagnostat.app.downloads import holds_patients
from diagnostat.app.runs import Run

USER, REMARK = "dr_wang", "HIV positive since"
PLANTED = re.compile(rf"MRN7\d{{6}}|{REMARK}|{USER}".encode())


def patients(seed):
    table = ward(seed, n_rows=140).drop(columns="grade")
    table["patient_id"] = [f"MRN7{seed}{13 * row:05}" for row in table.index]
    return table.assign(remark=[f"{REMARK} visit {row} of this patient" for row in table.index])


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return Visitor(tmp_path_factory.mktemp("home") / USER / "diagnostat")


@pytest.fixture(scope="module")
def study(user):
    cohort = upload(patients(2), "east.csv")
    groups = upload(b"column,group\nage,body\nsodium,body\n", "groups.csv")
    run = user.open(patients(0), "ward.csv")
    return user.submit(
        run, "study", outcome="ill", event="yes", cohort=cohort, groups=groups, **QUICK
    )


def downloaded(user, run, section):
    found = [user.download(address) for address in user.links(run, section)]
    return {name: data for each in found for name, data in contents(*each).items()}


def planted_in(files):
    return {name for name, data in files.items() if PLANTED.search(data)}


def test_a_study_can_be_shared_without_its_patients_or_the_apps_folder(user, study):
    shared, private = (downloaded(user, study, s) for s in ("downloads", "patient-downloads"))
    assert planted_in(shared) == set()
    assert [name for name in shared if name.endswith(".csv")] == []
    for name in ("report.html", "results.json", "study.toml", "figures/roc.png"):
        assert f"results_to_share.zip/{name}" in shared
    assert {"held_out.csv", "flagged_rows.csv", "cohorts.csv"} <= set(private)
    assert "results_with_patient_data.zip/flagged_rows.csv" in planted_in(private)
    assert [name for name, data in private.items() if USER.encode() in data] == []


@pytest.mark.parametrize(
    ("goal", "form"),
    [
        ("regress", {"complete_cases": "on"}),
        ("markers", {"repeats": 1}),
        ("importance", {"bootstrap": 0, "n_jobs": 1}),
        ("validate", {}),
        ("update", {}),
    ],
)
def test_an_analysis_that_writes_only_summaries_is_shared_whole(user, study, goal, form):
    named = {} if goal in ("validate", "update") else {"outcome": "ill", "event": "yes"}
    run = user.submit(user.open(patients(1), "new.csv", study), goal, **named, **form)
    assert run.state == "done", run.error
    assert [name for name in run.files() if holds_patients(run, name)] == []
    assert (shared := downloaded(user, run, "downloads")) and planted_in(shared) == set()
    assert user.links(run, "patient-downloads") == []


def test_nothing_of_a_prediction_is_offered_as_shareable(user, study):
    run = user.submit(user.open(patients(1).head(2), "new.csv", study), "predict", explain="on")
    assert run.state == "done" and user.links(run, "downloads") == []
    assert user.client.get(f"/runs/{run.id}/shareable.zip").status_code == 404
    assert len(planted_in(downloaded(user, run, "patient-downloads"))) == 3
    assert "can hold record numbers and diagnoses" in user.page(run)


def test_the_rows_that_were_drawn_have_a_download_of_their_own(user):
    data = Path(__file__).parent.parent / "data"
    table = upload((data / "model_v1_risks.csv").read_bytes(), "new.csv")
    run = user.post("/model", table=table, model=upload((data / "model_v1.zip").read_bytes(), "m"))
    run = user.submit(run, "predict", waterfall="2")
    (address,) = (link for link in user.links(run, "patient-downloads") if "figures" in link)
    name, figures = user.download(address)
    assert "with_patient_data" in name
    assert f"{name}/predictions_row_2.png" in contents(name, figures)


def test_a_balanced_table_is_labelled_and_its_report_is_shared(user, study):
    run = user.submit(study, "resample")
    assert set(downloaded(user, run, "downloads")) == {"results_to_share.zip/report.html"}
    assert planted_in(downloaded(user, run, "downloads")) == set()
    assert "resampled.csv" in downloaded(user, run, "patient-downloads")


def test_a_file_of_an_unknown_kind_is_kept_private(tmp_path):
    assert holds_patients(Run(tmp_path, task="study"), "influence.csv")

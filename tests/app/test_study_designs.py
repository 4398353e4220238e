"""The study's form gives the design that it names: the split, the model and the cohorts."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from studies import ward
from visitor import QUICK, Form, Visitor, upload

from diagnostat import load_model, load_plan

STUDY = {"outcome": "ill", "event": "yes", **QUICK}


@pytest.fixture
def user(tmp_path):
    return Visitor(tmp_path / "app")


def patients(seed=0, n_rows=160):
    return ward(seed, n_rows).drop(columns=["patient_id", "grade"])


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False)
    return file.getvalue()


def sizes(run):
    """Of the development cohort, and of each validation cohort by its name."""
    assert run.state == "done", (run.error, run.questions)
    results = json.loads((run.results / "results.json").read_text(encoding="utf-8"))
    return results["rows"], list(results["cohorts"])


def test_a_split_is_a_plain_choice_and_the_model_is_of_the_larger_set(user):
    run = user.open(patients(n_rows=200), "ward.csv")
    unfolded = user.page(run, "/options?goal=study").partition("<details")[0]
    assert '"0.3">Split at random, 7:3<' in unfolded and '"0.2">Split at random, 8:2<' in unfolded
    run = user.submit(run, "study", holdout="0.3", **STUDY)
    assert sizes(run) == (140, ["validation"])
    assert load_model(run.results / "model.zip").development.rows == 140
    assert '"0.3" selected>随机分组 7:3<' in user.page(run, "/options?language=zh")


def test_an_earlier_runs_unusual_split_is_kept(user):
    run = user.open(patients(), "ward.csv")
    run.task, run.options = "study", {"holdout": 0.25}
    user.runs.save(run)
    assert '"0.25" selected>Split at random, 7.5:2.5<' in user.page(run, "/options")


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("group_mcp+group_bridge", "Group MCP + Group bridge"),
        ("hybrid_logistic", "Hybrid (logistic first)"),
        ("smoteenn_catboost", "CatBoost with SMOTE-ENN"),
    ],
)
def test_a_source_papers_model_is_the_one_saved_and_used(user, name, title):
    study = user.submit(user.open(patients(), "ward.csv"), "study", **STUDY | {"models": name})
    predicted = user.submit(study, "predict")
    assert user.facts(study)["Model"] == user.facts(predicted)["Model"] == title
    own = load_model(study.results / "model.zip").predict_proba(patients(), name)[:, 1]
    assert pd.read_csv(predicted.results / "predictions.csv")["risk"].tolist() == pytest.approx(own)
    alone = user.post("/model", saved=study.id)  # no other model may stand in for it
    said = user.page(alone, "/files/calculator.html" * (alone.state == "done"))
    assert title.lower() in said.lower()
    assert (alone.state == "done") == ("calculator.html" in study.files())


def test_an_answer_about_blanks_goes_to_its_field(user):
    table = patients(n_rows=300)
    is_blank = np.random.default_rng(0).random(300) < np.where(table["ill"] == "yes", 0.05, 0.6)
    run = user.open(table.assign(noise=table["noise"].mask(is_blank)), "ward.csv")
    run = user.answer(user.submit(run, "study", **STUDY), "being blank is evidence")
    assert load_plan(run.results / "study.toml").use_blanks == ["noise"]
    assert Form(user.page(run, "/options")).values["use_blanks"] == [str([*table].index("noise"))]


def test_sheets_of_one_workbook_are_separate_cohorts(user):
    book = workbook(y2022=patients(0, 160), y2023=patients(1, 120), y2024=patients(2, 100))
    run = user.answer(user.open(book, "years.xlsx"), "y2022")
    run = user.submit(run, "study", cohort=upload(book, "years.xlsx"), **STUDY)
    one = user.answer(run, "y2024")
    assert sizes(one) == (160, ["years (y2024)"])
    assert "100 patients" in user.page(one, "/files/report.html")
    both = user.answer(user.submit(one, "study", answer=[]), "Each is a cohort")
    assert sizes(both) == (160, ["years (y2023)", "years (y2024)"])


def test_a_cohorts_answers_are_its_own_and_go_with_its_file(user):
    coded = patients(1, 120)
    coded.loc[[5, 9, 30], "age"] = 999
    book = workbook(old=patients(2, 100), new=coded)
    run = user.open(patients(), "ward.csv")
    run = user.answer(user.submit(run, "study", cohort=upload(book, "east.xlsx"), **STUDY), "new")
    assert "'east'" in run.questions[0]["message"]["en"]
    run = user.answer(run, "missing")
    assert sizes(run) == (160, ["east"])
    plan = load_plan(run.results / "study.toml")
    sheet, about_age = plan.for_cohort
    assert sheet == "east: sheet new" and about_age.startswith("east: ") and "age=" in about_age
    assert not plan.answers and not plan.reading
    assert sizes(user.submit(run, "study")) == (160, ["east"])  # with no question this time
    assert user.submit(run, "study", cohort=upload(book, "east.xlsx")).state == "asked"
    assert sizes(user.submit(run, "study", cohort=[])) == (160, [])

import io
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit
from studies import study, ward

from diagnostat import save_model
from diagnostat.report import files

STUDY = ("study", "ward.csv", "--outcome", "ill", "--event", "yes")
QUICK = (
    "--models",
    "logistic",
    "--folds",
    "2",
    "--repeats",
    "1",
    "--bootstraps",
    "0",
    "--jobs",
    "1",
)


@pytest.fixture
def model(cli):
    ward().to_csv("ward.csv", index=False)
    fitted = study(ward(), models=["lasso", "discriminant"]).model
    save_model(fitted, "model.zip")
    return fitted


def listing():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_study_writes_its_files_and_nothing_else(cli):
    ward().to_excel("ward.xlsx", index=False)
    Path("out/figures").mkdir(parents=True)
    for name in ("out/mine.txt", "out/figures/paths_mine.png", "out/figures/paths_7.png"):
        Path(name).write_text("earlier")
    code, out, _ = cli("study", "ward.xlsx", *STUDY[2:], *QUICK, "--out", "out")
    assert code == 0 and "specified in advance" in " ".join(out.split()) and "patient_id" in out
    assert {path.name for path in Path().iterdir()} == {"ward.xlsx", "out"}
    written = {
        "report.html",
        "report.docx",
        "model.zip",
        "results.json",
        "held_out.csv",
        "flagged_rows.csv",
        "study.toml",
        "labels.xlsx",
        "calculator.html",
        ".diagnostat.json",
        *[".diagnostat.in_use"] * (os.name != "nt"),  # on Windows, a lock's file goes with it
    }
    assert {path.name for path in Path("out").iterdir()} == written | {"figures", "mine.txt"}
    assert {path.read_text() for path in Path("out/figures").glob("paths_*")} == {"earlier"}
    results = json.loads(Path("out/results.json").read_text())
    assert (results["rows"], results["events"], results["recommended"]) == (
        160,
        (ward()["ill"] == "yes").sum(),
        "logistic",
    )
    for figures in (results["procedure"]["held_out"], results["models"]["logistic"]["apparent"]):
        assert all(each["lower"] < each["estimate"] < each["upper"] for each in figures.values())
    assert results["models"]["intercept"]["held_out"]["calibration_slope"]["estimate"] is None
    columns = [
        "row",
        "repeat",
        "fold",
        "event",
        "intercept",
        "logistic",
        "short",
        "full",
        "recommended",
        "threshold",
    ]
    assert list(pd.read_csv("out/held_out.csv").columns) == columns


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*STUDY, "--treshold", "0.3"), "--treshold"),
        ((*STUDY, "--threshold", "high"), "--threshold"),
        ((*STUDY, "--lang", "fr"), "--lang"),
        ((*STUDY, "--jobs", "0"), "jobs"),
        ((*STUDY, "--models", "lightgbm"), "no model 'lightgbm'"),
        ((*STUDY, "--exclude", "agee"), "Did you mean 'age'"),
        ((*STUDY, "--groups", "absent.csv"), "absent.csv"),
        ((*STUDY, "--out", "ward.csv/results"), "not a folder"),
        (STUDY[:2], "--outcome"),
        (("study", "absent.csv", *STUDY[2:]), "no file"),
        (("study", "ward.csv", "--outcome", "illness"), "no column 'illness'"),
        (("predict", "ward.csv", "ward.csv"), "not a diagnostat model"),
        (("predict", "model.zip", "ward.csv", "--out", "ward.csv"), "input file"),
        (("predict", "model.zip", "ward.csv", "--model", "forest"), "no model 'forest'"),
        (
            ("predict", "model.zip", "ward.csv", "--model", "discriminant", "--explain"),
            "no exact contributions",
        ),
        (("predict", "model.zip", "ward.csv", "--out", "p.csv", "--waterfall", "161"), "1 to 160"),
        (("validate", "model.zip", "ward.csv", "--outcome", "truth"), "no column 'truth'"),
    ],
)
def test_a_mistake_gets_one_line_and_no_output(cli, model, arguments, message):
    before = listing()
    code, out, error = cli(*arguments)
    assert code == 2 and out == "" and error.count("\n") == 1 and message in error
    assert listing() == before and not Path("results").exists()


@pytest.mark.parametrize(("outcome", "offered"), [("ill", "--event yes"), ("grade", "--order")])
def test_an_unclear_outcome_is_a_question(cli, model, outcome, offered):
    code, out, error = cli(*STUDY[:3], outcome)
    assert code == 2 and out == "" and offered in error and not Path("results").exists()


@pytest.mark.parametrize(
    ("failure", "code"), [(OSError(28, "No space left on device"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_failure_while_writing_keeps_the_earlier_results(cli, model, monkeypatch, failure, code):
    def fail(*_):
        raise failure

    save_model(model, "results/model.zip")
    before = listing()
    monkeypatch.setattr(files, "save_model", fail)
    assert cli(*STUDY, *QUICK)[0] == code
    assert listing() == before


def test_predict_carries_columns_and_marks_rows(cli, model):
    new = ward(1).head(4).drop(columns="ill").assign(bed=["007", "=1+1", "-2", "床"], risk="mine")
    new.loc[1, "sodium"] = 112.0
    new.to_csv("new.csv", index=False)
    code, out, error = cli("predict", "model.zip", "new.csv", "--model", "logistic")
    found = pd.read_csv(io.StringIO(out), dtype={"bed": str}, keep_default_na=False)
    assert code == 0 and "far outside" in error and "input_risk" in error
    assert list(found["bed"]) == ["007", "'=1+1", "-2", "床"] and set(found["input_risk"]) == {
        "mine"
    }
    assert_allclose(found["risk"], model.predict_proba(new, "logistic")[:, 1], rtol=1e-12)
    assert list(found["predicted"]) == list(model.predict(new, "logistic"))
    assert list(found["imputed"]) == ["age", "", "", "grade"]
    assert list(found["out_of_range"]) == ["", "sodium", "", ""]


def test_predict_explains(cli, model):
    ward(1).head(1).to_csv("new.csv", index=False)
    assert cli("predict", "model.zip", "new.csv", "--explain", "--out", "risks.csv")[0] == 0
    found = pd.read_csv("risks.csv")
    total = found["baseline"] + found.filter(like="contribution:").sum(axis=1)
    assert_allclose(total, logit(found["risk"]), atol=1e-10)
    assert f"risk {found['risk'][0]:.1%}" in Path("risks_row_1.svg").read_text()


def test_unused_columns_may_be_absent(cli, model):
    ward()[["patient_id"]].assign(grade="unknown to it").to_csv("new.csv", index=False)
    arguments = ("predict", "model.zip", "new.csv", "--used-only", "--model")
    assert "no column 'age'" in cli(*arguments, "logistic")[2]
    risks = pd.read_csv(io.StringIO(cli(*arguments, "intercept")[1]))["risk"]
    ward()[["patient_id"]].to_csv("new.csv", index=False)
    assert cli("predict", "model.zip", "new.csv", "--model", "intercept")[0] == 0
    assert_allclose(risks, np.full(160, np.mean(ward()["ill"] == "yes")))


def test_validate_writes_its_own_report(cli, model):
    ward(2).to_csv("new.csv", index=False)
    code, out, _ = cli(
        "validate",
        "model.zip",
        "new.csv",
        "--subgroup",
        "smoker",
        "--compare",
        "age",
        "--lang",
        "zh",
    )
    auc = json.loads(Path("results/validation.json").read_text())["performance"]["auc"]["estimate"]
    assert code == 0 and f"{auc:.3f}" in out
    assert f"{auc:.3f}" in Path("results/validation.html").read_text(encoding="utf-8")
    assert Path("results/validation.docx").exists()

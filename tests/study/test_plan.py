import json
import math
import re
import tomllib
from dataclasses import fields
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomli_w
from studies import study, ward

from diagnostat import Cancelled, DataError, Plan, TableFile, Tracker, load_plan, run_study
from diagnostat.study.export import results_json
from diagnostat.study.plan_file import plan_toml
from diagnostat.study.preparation import prepare_study
from diagnostat.tables.answers import Answers

DATA = Path(__file__).parent.parent / "data"
KEYS = sorted({*(each.name for each in fields(Plan)), *Answers.__annotations__})


def test_a_plan_repeats_a_study_from_anywhere(cli, monkeypatch):
    ward().fillna({"age": 999}).to_csv("ward.csv", index=False, sep="|")
    first = ("--outcome", "ill", "--event", "yes", "--missing", "age=999", "--separator", "|")
    quick = ("--models", "lasso", "--folds", 2, "--repeats", 1, "--bootstraps", 0, "--jobs", 1)
    assert cli("study", "ward.csv", *first, *quick, "--seed", 3, "--no-importance")[0] == 0
    text = Path("results/study.toml").read_text(encoding="utf-8")
    assert tomllib.loads(text)["missing"] == ["age=999"] and "MRN" not in text
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert cli("study", "--plan", "../results/study.toml", "--jobs", 1)[0] == 0
    for name in ("results.json", "held_out.csv", "study.toml"):
        assert Path("results", name).read_bytes() == Path("../results", name).read_bytes()
    changed = run_study(plan="results/study.toml", threshold=0.3, exclude="noise", n_jobs=1)
    assert changed.plan.seed == 3 and changed.model.thresholds["lasso"] == 0.3
    assert "noise" in json.loads(Path("results/results.json").read_text())["predictors"]
    assert "noise" not in [variable.name for variable in changed.cohort.variables]


def test_fold_labels_and_groups_survive_without_their_names(tmp_path):
    labels = np.resize(["Dr Who", "Dr No"], 160)
    result = study(ward(), folds=labels, groups={"labs": ["sodium", "noise"]}, models="group_mcp")
    (tmp_path / "study.toml").write_text(text := plan_toml(result.plan))
    again = run_study(ward(), plan=tmp_path / "study.toml", n_jobs=1)
    pd.testing.assert_frame_equal(again.held_out, result.held_out)
    assert "Dr" not in text
    with pytest.raises(DataError, match="names no file"):
        run_study(plan=tmp_path / "study.toml")


def test_a_version_1_plan_still_opens():
    """Never regenerate this file: users hold others like it."""
    plan = load_plan(DATA / "study_v1.toml")
    result = run_study(plan=plan, n_jobs=1)
    assert (result.recipe.keep, result.recipe.decision.sensitivity) == ((0,), 0.9)
    assert result.rows + result.cohorts["age>=60"].rows == 412


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('outcome = "ill"\ntreshold = 0.3', "treshold"),
        ("outcome = ill", "not a plan"),
        ('plan_version = "2"\noutcome = "ill"', "whole number"),
        ('outcome = "ill"\nheader_row = "1"', "`header_row` is '1'. Give a whole number"),
        ('outcome = "ill"\nsha256 = 1', "checksums"),
        ('outcome = "ill"\n[reading]\nsheet = 1', "no option 'reading'"),
        ('plan_version = 9\noutcome = "ill"', "newer"),
        ('outcome = "ill"\nseed = -1', "at least 0"),
    ],
)
def test_a_bad_plan_names_its_fault(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(DataError, match=message):
        load_plan(tmp_path / "study.toml")


def test_progress_has_stages_and_can_cancel():
    seen = []
    study(ward(), progress=Tracker(lambda now: seen.append((now.stage, now.fraction))))
    assert len({stage for stage, _ in seen}) == 3 and max(f or 0 for _, f in seen) == 1
    with pytest.raises(Cancelled):
        study(ward(), progress=Tracker(lambda now: now.fraction and now.cancel()))


def test_an_option_replaces_its_rivals_in_an_earlier_plan():
    earlier = Plan.of(outcome="ill", folds=5, repeats=2, sensitivity=0.9)
    assert earlier.updated(split_by="site", threshold=0.2) == Plan.of(
        outcome="ill", split_by="site", threshold=0.2
    )
    assert earlier.updated(repeats=1, specificity=0.8).keywords().keys() > {"folds", "sensitivity"}


def test_a_remark_about_one_patient_stays_out_of_the_answers():
    table = ward().astype({"sodium": object})
    table.loc[5, "sodium"] = "refused, call son"
    with pytest.raises(DataError) as caught:
        study(table)
    result = study(table, **caught.value.questions[0].choices[0].options)
    assert "son" not in plan_toml(result.plan) + str(result.cohort.decisions + result.notes)


def written(result, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.toml").write_text(plan_toml(result.plan), encoding="utf-8")
    return folder / "study.toml"


@pytest.mark.parametrize(
    "out", ["chen/liver", "chen/liver/results", "chen/results", "chen/liver/runs/first", "out"]
)
def test_a_plan_names_no_folder_and_still_finds_its_files(tmp_path, monkeypatch, out):
    project = tmp_path / "chen" / "liver"
    paths = [project / "ward.csv", project / "north" / "ward.csv", project / "year=2024" / "b.csv"]
    for seed, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        ward(seed).drop(columns="patient_id").to_csv(path, index=False)
    (project / "groups.csv").write_text("column,group\nage,old\nnoise,old\n")
    monkeypatch.chdir(tmp_path)
    cohorts = [str(path.relative_to(tmp_path)) for path in paths[1:]]
    first = study(paths[0], validate_on=cohorts, groups="chen/liver/groups.csv")
    monkeypatch.chdir(DATA)
    plan = written(first, tmp_path / out)
    shared = plan.read_text() + results_json(first) + str(first)
    assert not re.search(f"chen|liver|north|year=|{tmp_path.name}", shared)
    assert results_json(run_study(plan=plan, n_jobs=1)) == results_json(first)


def test_a_plan_takes_no_other_file_for_its_own(tmp_path):
    ward().to_csv(path := tmp_path / "mine.csv", index=False)
    plan = written(study(path), tmp_path / "results")
    ward(1, 120).to_csv(path, index=False)
    with pytest.raises(DataError, match=r"other contents.*Give the table's path"):
        run_study(plan=plan)
    assert run_study(path, plan=plan, n_jobs=1).rows == 120
    path.unlink()
    with pytest.raises(DataError, match=r"'mine\.csv', which is not near.*Give the table's path"):
        run_study(plan=plan)


@pytest.fixture
def liver(tmp_path, cirrhosis):
    """Open a stored plan beside the files that it was written for."""
    cirrhosis.to_csv(tmp_path / "cirrhosis.csv", index=False)
    cirrhosis[::2].to_csv(tmp_path / "north.csv", index=False)
    south = cirrhosis[1::2].assign(albumin=lambda t: t["albumin"] * 2.3)
    south.to_csv(tmp_path / "south.csv", index=False)
    (tmp_path / "groups.csv").write_text("column,group\nbilirubin,liver\nalbumin,liver\n")

    def stored(name):
        text = (DATA / name).read_text().replace("/home/chen/liver", tmp_path.as_posix())
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return stored


def test_a_version_1_holdout_is_now_a_validation_cohort(liver):
    result = run_study(plan=liver("study_v1_holdout.toml"), folds=2, repeats=1, n_jobs=1)
    assert (result.rows, result.cohorts["validation"].rows) == (288, 124)


def test_version_1_answers_for_a_cohort_still_hold_and_its_paths_are_not_passed_on(liver, tmp_path):
    result = run_study(plan=liver("study_v1_cohorts.toml"), n_jobs=1)
    assert result.cohorts["south"].rows == 206 and len({*result.recipe.groups}) == 2
    again = tomllib.loads(plan_toml(result.plan))
    assert (again["file"], again["validate_on"]) == ("north.csv", ["south.csv"])
    assert again["groups"] == {"bilirubin": "liver", "albumin": "liver"}
    with pytest.raises(DataError, match=r"'north\.csv', which is not near"):
        run_study(plan=DATA / "study_v1_cohorts.toml")


def test_a_version_2_plan_still_opens(examples):
    """Never regenerate this file either."""
    result = run_study(examples / "cirrhosis.csv", plan=DATA / "study_v2.toml", n_jobs=1)
    assert [*result.cohorts] == ["validation", "age>=60"]
    assert result.rows + sum(each.rows for each in result.cohorts.values()) == 412
    platelets = [each.name for each in result.cohort.variables].index("platelets")
    older = result.cohorts["age>=60"].cohort
    assert np.nanmax(older.values[:, platelets]) <= 400 < np.nanmax(result.cohort.values)


@pytest.mark.parametrize("key", KEYS)
def test_no_value_of_any_key_gives_a_traceback(tmp_path, key):
    ward(0, 40).to_csv(tmp_path / "ward.csv", index=False)
    values = ["1", 1, -1, 1.5, math.nan, True, date(2024, 1, 1), [], [1.5], [[1], 2], {"a": {}}]
    refused = 0
    for value in values:
        keywords = {"file": "ward.csv", "outcome": "ill", "event": "yes", key: value}
        (tmp_path / "study.toml").write_text(tomli_w.dumps(keywords))
        try:
            plan = load_plan(tmp_path / "study.toml")
            prepare_study(plan, TableFile(plan.file, **plan.reading))
        except DataError as error:
            refused += f"`{key}` is " in str(error) or f"no option '{key}'" in str(error)
    assert refused >= 3


@pytest.mark.parametrize(
    "wrong",
    [{"table": 5}, {"plan": 5}, {"seed": True}, {"keep": 3}, {"horizon": "5"}, {"treshold": 0.2}],
)
def test_a_wrong_type_in_python_is_named(wrong):
    with pytest.raises(DataError, match=next(iter(wrong))):
        run_study(**{"table": ward(), "outcome": "ill", "event": "yes"} | wrong)


def test_numpy_and_pandas_values_are_of_the_right_type():
    table = ward()
    options = {"predictors": table.columns[1:3], "seed": np.int64(2), "threshold": np.float32(0.5)}
    found = tomllib.loads(plan_toml(study(table, **options).plan))
    assert (found["predictors"], found["seed"], found["threshold"]) == (["age", "sodium"], 2, 0.5)

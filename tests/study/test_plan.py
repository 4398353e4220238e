import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import study, ward

from diagnostat import Cancelled, DataError, Plan, Tracker, load_plan, run_study
from diagnostat.study.plan_file import plan_toml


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
    plan = load_plan(Path(__file__).parent.parent / "data" / "study_v1.toml")
    result = run_study(plan=plan, n_jobs=1)
    assert (result.recipe.keep, result.recipe.decision.sensitivity) == ((0,), 0.9)
    assert result.rows + result.cohorts["age>=60"].rows == 412


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('outcome = "ill"\ntreshold = 0.3', "treshold"),
        ("outcome = ill", "not a plan"),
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

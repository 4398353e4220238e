"""Validation cohorts from other files: their own answers, their columns, and their overlap."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score
from studies import study, ward

from diagnostat import DataError, TableFile, merge_options, run_study
from diagnostat.report.analyses.study.centres import pooled_blocks
from diagnostat.report.analyses.study.patients import patient_blocks
from diagnostat.study.cohorts.membership import membership_table
from diagnostat.study.export import results_json
from diagnostat.study.plan_file import plan_toml
from diagnostat.text.language import Say


def unnamed(seed, n_rows=160):
    return ward(seed, n_rows).drop(columns="patient_id")


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name.removeprefix("y"), index=False)
    return path


def questions(table, **options):
    with pytest.raises(DataError) as caught:
        study(table, **options, progress=lambda *_: pytest.fail("It was asked after fitting."))
    return caught.value.questions


def auc_in(table, result):
    return pytest.approx(roc_auc_score(table["ill"], result.predict_proba(table)[:, 1]))


def test_a_cohorts_sheet_is_not_the_development_tables(tmp_path):
    own = workbook(tmp_path / "own.xlsx", y2023=unnamed(0), y2024=unnamed(1, 130))
    other = workbook(tmp_path / "east.xlsx", y2023=unnamed(2, 110), y2024=unnamed(3, 120))
    options = {"sheet": "2023", "validate_on": other}
    _, second, both = questions(own, **options)[0].choices
    result = study(own, **options, **second.options)
    assert_array_equal(result.cohort.values, study(unnamed(0)).cohort.values)
    assert result.cohorts["east"].performance["auc"].estimate == auc_in(unnamed(3, 120), result)
    found = study(own, **options, **both.options).cohorts
    assert {name: each.rows for name, each in found.items()} == {
        "east (2023)": 110,
        "east (2024)": 120,
    }


def test_the_development_sheet_is_not_offered_as_a_cohort(tmp_path):
    book = workbook(tmp_path / "all.xlsx", a=unnamed(0), b=unnamed(1, 110), c=unnamed(2, 120))
    *_, each = choices = questions(book, sheet=2, validate_on=book)[0].choices
    assert len(choices) == 3 and each.options == {"for_cohort": ["all: sheet a", "all: sheet c"]}
    workbook(book, a=unnamed(0), b=unnamed(1, 110))
    assert study(book, sheet="a", validate_on=book).cohorts["all"].rows == 110
    workbook(book, a=unnamed(0), b=unnamed(1, 40))
    with pytest.raises(DataError, match="starting with 'all: sheet'"):
        study(book, validate_on=book)


def test_sheets_given_in_python_are_kept_in_the_plan(tmp_path):
    book = workbook(tmp_path / "all.xlsx", a=unnamed(0), b=unnamed(1, 110), c=unnamed(2, 120))
    first = study(book, sheet="a", validate_on=[TableFile(book, sheet=each) for each in "bc"])
    (tmp_path / "study.toml").write_text(plan_toml(first.plan))
    for result in (first, run_study(plan=tmp_path / "study.toml", n_jobs=1)):
        sizes = {name: each.rows for name, each in result.cohorts.items()}
        assert (result.rows, sizes) == (160, {"all (b)": 110, "all (c)": 120})
    instead = run_study(plan=tmp_path / "study.toml", validate_on=unnamed(5), n_jobs=1)
    assert [*instead.cohorts] == ["cohort 1"]


def test_an_answer_for_one_cohort_changes_no_other_table():
    east, west = unnamed(1), unnamed(2)
    cohorts = [east.assign(sodium=east["sodium"] * 10), west]
    (question,) = questions(unnamed(0), validate_on=cohorts)
    assert question.choices[0].options == {"for_cohort": ["cohort 1: convert sodium=x/10"]}
    more = {"for_cohort": "cohort 2: valid age=..70"}
    answers = merge_options(question.choices[0].options, more)
    result = study(unnamed(0), validate_on=cohorts, **answers)
    assert_array_equal(result.cohort.values, study(unnamed(0)).cohort.values)
    assert result.model.answers == {}
    expected = [
        auc_in(east, result),
        auc_in(west.assign(age=west["age"].mask(west["age"] > 70)), result),
    ]
    assert [each.performance["auc"].estimate for each in result.cohorts.values()] == expected


def test_a_choice_can_be_pasted_and_repeated(cli):
    unnamed(0).to_csv("own.csv", index=False)
    workbook("东院 数据.xlsx", y2023=unnamed(2, 110), y2024=unnamed(3, 120))
    command = ("study", "own.csv", "--outcome", "ill", "--event", "yes", "--jobs", 1)
    command += ("--models", "lasso", "--folds", 2, "--repeats", 1, "--bootstraps", 0)
    command += ("--no-importance", "--validate-on", "东院 数据.xlsx")
    code, *printed = cli(*command)
    offered = re.findall(r"^ +(--for-cohort.*)", "".join(printed), re.MULTILINE)
    assert code == 2 and offered[1] == '--for-cohort "东院 数据: sheet 2024"'
    assert cli(*command, *shlex.split(offered[2]))[0] == 0
    found = json.loads(Path("results/results.json").read_bytes())["cohorts"]
    assert [*found] == ["东院 数据 (2023)", "东院 数据 (2024)"]
    assert {*pd.read_csv("results/cohorts.csv")["cohort"]} == {"development"}
    assert [*run_study(plan="results/study.toml", n_jobs=1).cohorts] == [*found]


def test_a_cohorts_answer_keeps_a_patients_text_out_of_the_plan(tmp_path):
    other = unnamed(1).astype({"grade": object})
    other.loc[7, "grade"] = "ask Mrs Zhou"
    other.to_csv(path := tmp_path / "east.csv", index=False)
    first = study(unnamed(0), validate_on=path, for_cohort="east: missing grade=ask Mrs Zhou")
    (tmp_path / "study.toml").write_text(text := plan_toml(first.plan))
    again = run_study(unnamed(0), plan=tmp_path / "study.toml", n_jobs=1)
    assert "Zhou" not in text and again.cohorts["east"].rows == 160


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("cohort 2: accept age", "no validation cohort 'cohort 2'"),
        ("cohort 1: sheeet 2", "Did you mean 'sheet'"),
        ("cohort 1: header_row one", "cannot be read"),
        ("sheet 2", "cannot be read"),
        ("cohort 1: sheet 2", "for reading a file"),
        ("cohort 1: missing age=999", "cohort 1.*999"),
    ],
)
def test_a_bad_option_for_a_cohort_is_named(entry, message):
    with pytest.raises(DataError, match=message):
        study(unnamed(0), validate_on=unnamed(1), for_cohort=entry)


@pytest.mark.parametrize(
    "options",
    [
        {"predictors": ["age", "sodium"]},
        {"models": "logistic"},
        {"models": "forest"},
        {"keep": "Age"},
    ],
)
def test_a_column_that_is_sure_to_be_needed_is_asked_for_before_fitting(options):
    (question,) = questions(unnamed(0), validate_on=unnamed(1).drop(columns="age"), **options)
    assert (question.kind, question.columns) == ("absent_column", ("age",))


@pytest.mark.parametrize("shared", ["rows", "copies", "identifiers", None])
def test_only_cohorts_that_share_no_patients_are_pooled(shared):
    table, later = ward(0, 500), ward(1, 300).assign(patient_id=lambda t: t["patient_id"] + "B")
    table["wave"] = table.index // 100
    cohorts = {
        "rows": ["wave>=2", "wave>=3", "wave=4"],
        "copies": [each.drop(columns="patient_id") for each in (later[:180], later[120:])],
        "identifiers": [later[:180], later[120:].assign(noise=lambda t: t["noise"] + 0.01)],
        None: [later[:150], later[150:]],
    }[shared]
    result = study(table, validate_on=cohorts, exclude="wave")
    assert bool(json.loads(results_json(result))["pooled_cohorts"]) == (shared is None)
    assert ("not pooled" in str([*pooled_blocks(result, Say("en"))])) == (shared is not None)


def test_the_flow_counts_each_row_once():
    table = ward(0, 500).assign(wave=np.arange(500) // 100)
    table.loc[[3, 450], "ill"] = None
    table.loc[460:464, "patient_id"] = table["patient_id"][10:15].to_numpy()
    for cohorts in (["wave=3", "wave=4"], ["wave>=3", "wave=4"]):
        result = study(table, validate_on=cohorts, patient_id="patient_id")
        _, paragraph, figure, *_ = patient_blocks(result, [], Say("en"))
        flow = figure.draw.__self__
        boxes = [flow.start, flow.left_out, *flow.cohorts]
        read, *parts = (int(re.search(r"\(n = (\d+)\)", box[0])[1]) for box in boxes)
        assert read == sum(parts) == 500 and "excluded 7 and analysed 493" in paragraph.text
        where = membership_table(result.cohort, result.cohorts)["cohort"]
        assert where.index[where == "excluded"].tolist() == [3, 450, *range(460, 465)]
    assert "together hold 194 records" in paragraph.text
    assert (where[350], where[499]) == ("wave>=3", "wave>=3; wave=4")

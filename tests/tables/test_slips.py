"""What a user types or opens by mistake is understood, or else named for what it is."""

import zipfile

import docx
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from diagnostat import load_model, markers, read_table
from diagnostat.errors import DataError
from diagnostat.study.cohorts.naming import is_condition
from diagnostat.study.cohorts.sources import _marked_rows
from diagnostat.tables.answered import open_answered
from diagnostat.tables.cohort import prepare_cohort

WIDE = "肌酐（＝Cr）"
TABLE = pd.DataFrame({WIDE: [1.0, 90, 999, np.nan], "年龄组": ["＜60", "＞60", "＜60", "＞60"]})


@pytest.mark.parametrize(
    ("answers", "column", "cells"),
    [
        ({"missing": f"{WIDE}＝９９９"}, WIDE, [1, 90, "", ""]),
        ({"valid": f"{WIDE}＝２。。１００"}, WIDE, ["", 90, "", ""]),
        ({"convert": f"{WIDE}＝x×８８．４ if x＜15"}, WIDE, [88.4, 90, 999, ""]),
        ({"fill": f"{WIDE}＝０ if 年龄组＝＞60"}, WIDE, [1, 90, 999, 0]),
        ({"recode": f"{WIDE}＝999：５"}, WIDE, [1, 90, 5, ""]),
        (
            {"recode": ["年龄组＝＜60：青（中）年", "年龄组＝＞60：老"]},
            "年龄组",
            ["青（中）年", "老"] * 2,
        ),
    ],
)
def test_an_answer_takes_wide_signs_and_changes_no_name_or_label(answers, column, cells):
    table = open_answered(TABLE, answers)
    assert list(table.names) == list(TABLE)
    assert table.column(column).cells.astype(object).fillna("").tolist() == cells


@pytest.mark.parametrize("keyword", ["missing", "valid"])
def test_a_wrong_column_before_a_wide_sign_is_named(keyword):
    with pytest.raises(DataError, match="'体重'"):
        open_answered(TABLE, {keyword: "体重＝999"})


@pytest.mark.parametrize("condition", ["年（＞0）＞＝２０２２", "年（＞0）≥2022", "中心＝乙（东）"])
def test_a_cohorts_condition_takes_wide_signs(condition):
    table = pd.DataFrame({"年（＞0）": [2021, 2022] * 5, "中心": ["甲", "乙（东）"] * 5})
    assert is_condition(condition)
    assert _marked_rows(open_answered(table), condition)[1].tolist() == [False, True] * 5


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    grade = rng.integers(1, 5, 200)
    table = {"住院号": rng.permutation(9000)[:200] + 20000, "grade": grade}
    table |= {"crp": grade + rng.normal(5, 1.5, 200), "dead": rng.integers(0, 2, 200)}
    return pd.DataFrame(table | {"time": rng.uniform(20, 3000, 200).round()})


def choices(call):
    with pytest.raises(DataError) as raised:
        call()
    return {str(each.label): each.options for each in raised.value.questions[0].choices}


def test_an_identifier_is_no_outcome(patients):
    with pytest.raises(DataError, match="seems to number the patients"):
        prepare_cohort(patients, "住院号", allow_continuous=True)
    assert len(prepare_cohort(patients, "住院号", family="gaussian", accept="住院号").y) == 200


@pytest.mark.parametrize("labels", [[1, 2, 3, 4], ["I", "II", "III", "IV"]])
@pytest.mark.parametrize("cut", [1, 2])
def test_markers_take_the_upper_grades_against_the_lower(patients, labels, cut):
    table = patients[["crp"]].assign(grade=np.array(labels)[patients["grade"] - 1])
    upper = ", ".join(f"'{each}'" for each in labels[cut:])
    offered = choices(lambda: markers(table, "grade"))
    (options,) = (each for label, each in offered.items() if label.startswith(f"{upper} are"))
    auc = markers(table, "grade", **options).markers["crp"].auc.estimate
    assert auc == pytest.approx(roc_auc_score(patients["grade"] > cut, table["crp"]))


@pytest.mark.parametrize(
    ("days", "typed", "meant"), [(1, [3, 5], [1095, 1825]), (365, [36, 60], [3, 5])]
)
def test_horizons_in_another_unit_are_offered_converted(patients, days, typed, meant):
    table = patients.assign(time=patients["time"] / days)
    offered = choices(lambda: prepare_cohort(table, "dead", time="time", horizon=typed))
    assert next(iter(offered.values())) == {"horizon": meant}


def test_a_document_or_a_picture_is_called_one(tmp_path):
    docx.Document().save(tmp_path / "a.docx")
    for name in ("a.png", "a.jpg", "a.bmp", "a.tiff", "a.pdf"):
        Image.new("RGB", (9, 9)).save(tmp_path / name)
    kinds = {".docx": "a Word document", ".pdf": "a PDF document"}
    for path in tmp_path.iterdir():
        with pytest.raises(DataError, match=f"is {kinds.get(path.suffix, 'a picture')}, not a"):
            read_table(path)


def test_a_zip_of_results_points_to_its_model(tmp_path):
    with zipfile.ZipFile(tmp_path / "results.zip", "w") as archive:
        archive.writestr("ward_model.zip", b"")
    with pytest.raises(DataError, match=r"open the model inside, 'ward_model\.zip'"):
        load_model(tmp_path / "results.zip")

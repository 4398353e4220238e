import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from diagnostat import DataError, markers
from diagnostat.report.analyses.markers import markers_report
from diagnostat.text.blocks import Paragraph
from diagnostat.text.language import Say
from diagnostat.wording.relabelled import relabelled

RNG = np.random.default_rng(0)
ILL = np.arange(200) % 3 == 0
GRADE = np.digitize(RNG.normal(1.3 * ILL), [-0.3, 0.5, 1.3])
TABLE = pd.DataFrame({"ill": ILL * 1, "crp": RNG.normal(ILL)})
STAGES = ["I", "II", "III", "IV"]


def judged(results, grade=GRADE, **options):
    table = TABLE.assign(sign=np.array(results)[grade])
    return markers(table, "ill", repeats=1, folds=5, **options)


@pytest.mark.parametrize(
    "labels",
    [
        STAGES,
        ["-", "+", "++", "+++"],
        ["−", "±", "+", "++"],
        ["（-）", "（+）", "（++）", "（+++）"],
        ["(-Inf,5]", "(5,19]", "(19,100]", "(100,Inf]"],
        ["3", "4a", "4b", "5"],
        ["无", "轻度", "中度", "重度"],
        ["阴性", "可疑", "弱阳性", "阳性"],
        ["benign", "indeterminate", "suspicious", "malignant"],
    ],
)
def test_grades_give_the_figures_of_their_positions(labels):
    found, expected = (judged(each).markers["sign"] for each in (labels, [1, 2, 3, 4]))
    assert (found.auc, found.held_out) == (expected.auc, expected.held_out)
    assert (expected.cutoff, found.cutoff, found.to_dict()["positive_if"]) == (2.5, labels[2], "≥")


def test_low_grades_can_point_to_the_outcome():
    found = judged(STAGES[::-1]).markers["sign"]
    assert found.positive_if.split() == ["≤", "II"] and np.array_equal(found.called, GRADE >= 2)


@pytest.mark.parametrize(
    ("labels", "entry", "first"),
    [
        (STAGES, "sign>=II", 1),
        (STAGES, "sign>II", 2),
        (STAGES, "sign=Ⅳ", 3),
        (STAGES, {"sign": ">=III"}, 2),
        (["<5", "5-10", "11-20", ">20"], "sign>=>20", 3),
        (["<5", "<5", "≥5", "≥5"], "sign=≥5", 2),
    ],
)
def test_a_cut_off_names_a_label(labels, entry, first):
    assert np.array_equal(judged(labels, cutoffs=entry).markers["sign"].called, first <= GRADE)


def test_a_number_is_not_taken_for_a_grade():
    with pytest.raises(DataError, match="sign>=IV"):
        judged(STAGES, cutoffs="sign>=2")


@pytest.mark.parametrize("labels", [["T1", "T2", "T3", "T4", "Tx"], [*"--++", "不详"]])
def test_an_unknown_result_is_not_the_highest(labels):
    unknown = np.arange(200) % 10 == 0
    result = judged(labels, np.where(unknown, 4, GRADE))
    assert np.array_equal(result.markers["sign"].known, ~unknown)
    assert "(20 in all)" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("labels", "options"),
    [([1, 2, 3, 4], {"categorical": "sign"}), (["east", "west", "other", "other"], {})],
)
def test_categories_with_no_order_are_set_aside(labels, options):
    assert "sign" in judged(labels, **options).cohort.set_aside


def test_the_equation_says_how_grades_are_scored_whatever_the_authors_order(tmp_path):
    sheet = tmp_path / "names.csv"
    sheet.write_text("column,level,name,order\nsign,III,Third,1\n", encoding="utf-8")
    found = judged(STAGES, combine=True, labels=sheet)
    expected = judged([1, 2, 3, 4], combine=True).combination.terms["sign"]
    assert_allclose(found.combination.terms["sign"].estimate, expected.estimate)
    blocks = markers_report(relabelled(found), Say()).blocks
    text = " ".join(" ".join(b.text for b in blocks if isinstance(b, Paragraph)).split())
    assert "I = 1, II = 2, Third = 3 and IV = 4" in text and "sign ≥ Third" in text


def test_codes_take_their_meaning_from_the_authors_labels(tmp_path):
    sheet = tmp_path / "names.csv"
    sheet.write_text("column,level,name\nsign,1,positive\nsign,2,negative\n", encoding="utf-8")
    useless = (np.arange(200) % 2 == 0) & ~(ILL & (np.arange(200) < 20))
    found = judged([2, 1], useless * 1, labels=sheet).markers["sign"]
    assert found.positive_label == "1" and found.auc.estimate < 0.5


def test_a_cut_off_for_a_column_that_was_set_aside_says_why():
    with pytest.raises(DataError, match=r"'sign', which was set aside.*no known order"):
        judged(["faint", "patchy", "diffuse", "dense"], cutoffs="sign>=diffuse")

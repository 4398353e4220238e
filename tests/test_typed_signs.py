"""Full-width signs and grouped digits, wherever an option is typed."""

import shlex

import pytest
from werkzeug.datastructures import MultiDict

from diagnostat.app.forms import read_form
from diagnostat.biomarkers.cutoffs import given_rules
from diagnostat.cli.name_lists import divided
from diagnostat.cli.options import as_flags
from diagnostat.cli.parsing import _value
from diagnostat.errors import DataError
from diagnostat.options.declared import BY_NAME, options_of
from diagnostat.regression.formula import parse_formula


@pytest.mark.parametrize(
    ("given", "rule"),
    [
        ("CRP（＞5）＞＝１０．５", ("≥", 10.5)),
        ("CRP（＞5） ＜ 3", ("<", 3)),
        ("CRP（＞5）≦－2", ("≤", -2)),
        ("CRP（＞5）＝7", ("", 7)),
        ({"CRP（＞5）": "＞10"}, (">", 10)),
    ],
)
def test_a_cut_off_takes_wide_signs_and_keeps_the_markers_name(given, rule):
    assert given_rules(given, {"CRP（＞5）": ()}) == {"CRP（＞5）": rule}


@pytest.mark.parametrize(
    ("keyword", "typed", "meant"),
    [
        ("reference", "分期（ＴＮＭ）＝＜Ⅱ", {"分期（ＴＮＭ）": "＜Ⅱ"}),
        ("reference", "a＝b=c", {"a＝b": "c"}),
        ("units", "age=years, bilirubin=mg/dL", {"age": "years", "bilirubin": "mg/dL"}),
        ("units", "年龄＝岁，胆红素＝mg/dL", {"年龄": "岁", "胆红素": "mg/dL"}),
        ("per", "年龄＝０．５", {"年龄": "0.5"}),
        ("threshold", "０。３", 0.3),
        ("horizon", "1,095", [1095]),
        ("horizon", "1,095, 1,825", [1095, 1825]),
        ("horizon", "365,730，1,095", [365, 730, 1095]),
        ("horizon", "12，36、60", [12, 36, 60]),
        ("horizon", "7,180,365", [7, 180, 365]),
        ("horizon", "1，365，730", [1, 365, 730]),
        ("horizon", "1,095,365", [1095, 365]),
        ("waterfall", "3,120", ["3", "120"]),
    ],
)
def test_the_command_line_and_a_form_read_an_entry_alike(keyword, typed, meant):
    option = BY_NAME[keyword]
    assert read_form([option], MultiDict({keyword: typed})) == ({keyword: meant}, None)
    assert _value(option, typed) == meant


def test_a_list_on_the_command_line_stays_a_list():
    assert _value(BY_NAME["horizon"], "7,180") == [7, 180]


def test_a_list_that_is_given_twice_says_that_the_last_counts(caplog):
    assert _value(BY_NAME["horizon"], ["365", "730,1825"]) == [730, 1825]
    assert "only the last counts: 730,1825" in caplog.text


@pytest.mark.parametrize(("typed", "meant"), [("1,825", [1, 825]), ("365,2,190", [365, 2, 190])])
def test_a_comma_that_may_mark_thousands_is_not_guessed(typed, meant):
    with pytest.raises(DataError, match="one time or two"):
        _value(BY_NAME["horizon"], typed)
    assert _value(BY_NAME["horizon"], shlex.split(as_flags({"horizon": meant}))[1]) == meant


def test_wide_commas_divide_a_list_of_names_unless_a_column_has_them(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "年龄,吸烟，每日,性别（1男，2女）\n1,2,3\n", "utf-8-sig"
    )
    given = {"predictors": ["年龄，吸烟，每日、性别（1男，2女）"], "models": ["lasso，short"]}
    assert divided(options_of("study"), given | {"missing": ["是，不详"]}, path) == {
        "predictors": ["年龄", "吸烟，每日", "性别（1男，2女）"],
        "models": ["lasso", "short"],
    }


def test_a_formula_takes_wide_signs():
    wide, narrow = (
        parse_formula(text, "y", [*"yabc"], list)
        for text in ("y～（a＋b）＾2＋spline（c，df＝4）", "y~(a+b)^2+spline(c,df=4)")
    )
    assert wide == narrow

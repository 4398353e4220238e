"""Full-width signs and grouped digits, wherever an option is typed."""

import pytest
from werkzeug.datastructures import MultiDict

from diagnostat.app.forms import read_form
from diagnostat.biomarkers.cutoffs import given_rules
from diagnostat.cli.parsing import _value
from diagnostat.options.declared import BY_NAME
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
    assert given_rules(given, ["CRP（＞5）"]) == {"CRP（＞5）": rule}


@pytest.mark.parametrize(
    ("keyword", "typed", "meant"),
    [
        ("reference", "分期（ＴＮＭ）＝＜Ⅱ", {"分期（ＴＮＭ）": "＜Ⅱ"}),
        ("reference", "a＝b=c", {"a＝b": "c"}),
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


def test_a_formula_takes_wide_signs():
    wide, narrow = (
        parse_formula(text, "y", [*"yabc"], list)
        for text in ("y～（a＋b）＾2＋spline（c，df＝4）", "y~(a+b)^2+spline(c,df=4)")
    )
    assert wide == narrow

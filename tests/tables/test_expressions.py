"""The language of `derive` and `where`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from diagnostat.errors import DataError
from diagnostat.tables.answered import open_answered
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.tables.expressions.dates import as_days, calendar_spans
from diagnostat.tables.expressions.parsing import parse
from diagnostat.tables.expressions.tree import RANKS, ColumnName, Constant, Operation, spelt

NAN = np.nan
TABLE = pd.DataFrame(
    {
        "id": [11, 12, 13, 14],
        "年龄": [17, 18, 70, NAN],
        "舒张压(mmHg)": [80, 95, 100, 60],
        "HDL": [5, 5, 5, 5],
        "C": [1, 1, 1, 1],
        "HDL-C": [1, 2, 0, 1.0],
        "total cholesterol": [2, 2, 2, 3.0],
        "2019": [1, 2, 3, 4],
        "性别": ["男", "女", "男", None],
        "site": ["head and neck", "lung", "Lung", "type 2 (late)"],
        "protein": ["-", "+", "++", "+"],
        "snp": ["AA", "Aa", "aa", "Aa"],
        "digits": [20190131, 20190228, 20200229, 20190101],
        "text": ["2019-02-28", "2020/2/28", None, "2019年3月1日"],
        "real": pd.to_datetime(["2021-01-01 08:30"] * 4),
        "serial": [43496, 43524, 43890, NAN],
    }
)


def derived(expression, table=TABLE, **answers):
    cells = open_answered(table, {"derive": f"new={expression}", **answers}).column("new").cells
    return cells.astype(object).where(cells.notna(), None).tolist()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("total cholesterol/HDL-C", [2, 1, None, 3]),
        ("HDL - C", [4, 4, 4, 4]),
        ("[2019]×２－2019", [-2017, -2015, -2013, -2011]),
        ("-HDL^2 + 2**-1 + HDL²", [0.5] * 4),
        ("round(HDL/2) + floor(0.3/0.1*C)", [6] * 4),
        ("log(exp(HDL)) + lg(100*C)", [7] * 4),
        ("C/(0.3*C-0.1-0.2)", [None] * 4),
        ("(年龄>17)+(舒张压>90)", [0, 2, 2, None]),
        ("first(年龄, 舒张压)", [17, 18, 70, 60]),
        ("min(年龄, 50)", [17, 18, 50, None]),
        ("max(年龄, 2*HDL)", [17, 18, 70, 10]),
        ("text-digits", [28, 365, None, 59]),
        ("days(serial, first(text, real))", [28, 365, 307, None]),
        ("months(digits, text)", [1, 12, None, 2]),
        ("year(digits+365)", [2020, 2020, 2021, 2020]),
    ],
)
def test_numbers(expression, expected):
    assert_allclose(np.array(derived(expression), float), np.array(expected, float))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("舒张压(mmHg)≥９０且性别＝男", "nnyn"),
        ("舒张压<90 and 年龄>=18", "nnn?"),
        ("舒张压<90 or 年龄>=18", "yyyy"),
        ("not 年龄>=18 or 性别 is blank", "ynny"),
        ("18<=年龄<70", "nyn?"),
        ("年龄 between 18 and 70", "nyy?"),
        ("site=head and neck or site in (type 2 (late))", "ynny"),
        ("site <> “LUNG”", "ynny"),
        ("protein in (+, ++)", "nyyy"),
        ("protein=- | snp=aa", "ynyn"),
        ("snp not in (Aa)", "ynyn"),
        ("性别不为空", "yyyn"),
        ("text>2019", "ny?n"),
        ("digits<=2019-02", "yyny"),
        ("digits=2019-01-31 or digits>=20200229", "ynyn"),
        ("real>text", "yy?y"),
        ("C*61.44/(1.6*1.6)>=24", "yyyy"),
    ],
)
def test_conditions_with_a_blank_as_unknown(expression, expected):
    assert "".join((each or "?")[0] for each in derived(expression)) == expected


def test_bands_start_at_their_cut_off_and_keep_their_order():
    assert derived("cut(年龄, 18, 70)") == ["<18", "18–<70", "≥70", None]
    answers = {"derive": ["g=cut(年龄, site, 18, adult)", "成人=g=adult", "n=成人+1"]}
    table = open_answered(TABLE, answers)
    assert list(table.column("g").cells.cat.categories) == ["site", "adult"]
    assert table.column("成人").cells.tolist()[:2] == ["否", "是"]
    assert table.column("n").cells.tolist()[:3] == [1, 2, 2]


def test_whole_years_and_months_are_the_calendars():
    rng = np.random.default_rng(0)
    start = pd.Series(pd.Timestamp("1999-12-01") + pd.to_timedelta(rng.integers(0, 500, 300), "D"))
    for months, count in [(12, 18), (12, 1), (1, 1), (1, 37)]:
        first, end = as_days(start), as_days(start + pd.DateOffset(months=months * count))
        assert (calendar_spans(first, end, months) == count).all()
        assert (np.floor(calendar_spans(first, end - 1, months)) == count - 1).all()
        assert (calendar_spans(end, first, months) == -count).all()


def test_any_expression_is_read_back_from_its_stored_spelling():
    rng = np.random.default_rng(1)
    leaves = [*map(ColumnName, ["a]b", "x=1", "舒张压(mmHg)", "in"]), Constant("2.5")]
    leaves += [Constant('say "no"'), Constant("2019-01-31"), Constant("-3")]

    def drawn(depth):
        if not depth:
            return leaves[rng.integers(len(leaves))]
        sign = str(rng.choice([*RANKS, "first", "days"]))
        if sign == "negative":
            return Operation(sign, (drawn(depth - 1) if depth > 1 else leaves[0],))
        return Operation(sign, tuple(drawn(depth - 1) for _ in range(2 - (sign == "not"))))

    for _ in range(500):
        expression = drawn(rng.integers(1, 4))
        assert parse(spelt(expression)) == expression


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("__import__('os').system('x')", "cannot be read|no function|no column"),
        ("HDL.real", "no column|cannot be read"),
        ("HDLL*2", "Did you mean 'HDL'"),
        ("site=lun", "no row has 'lun'"),
        ("HDL+", "ends too soon"),
        ("HDL>1, C>1", "Join conditions"),
        ("HDL<50%", "cannot be read from '%'"),
        ("site*2", "numbers"),
        ("HDL and C", "not yes or no"),
        ("days(site, real)", "cannot be read as dates, first in row 1"),
        ("cut(HDL, 5, 3)", "rising order"),
        ("cut(HDL, low, high)", "between each two names"),
        ("days(real)", "cannot take 1 value"),
        ("1+2", "names no column"),
        ("if(id=11, 1, HDL)", "singles out patients"),
        ("(" * 500 + "HDL" + ")" * 500, "too long"),
        ("+".join(["HDL"] * 2000), "too long"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(expression, said):
    with pytest.raises(DataError, match=said):
        derived(expression)


def test_names_must_be_new_and_not_circular():
    for entries, said in [("hdl=C*2", "already"), (["a=b+1", "b=a+1"], "from each other")]:
        with pytest.raises(DataError, match=said):
            open_answered(TABLE, {"derive": entries})


def test_a_spreadsheets_day_numbers_are_compared_as_dates():
    table = patients().assign(surgery_date=np.arange(120) * 9 + 43466)  # from 2019-01-01
    assert derived("surgery_date>=2020", table).count("no") == 41


def test_digit_dates_may_have_been_grouped_as_thousands():
    assert derived("days(a, real)", TABLE.assign(a="20,201,231")) == [1] * 4


def test_dates_that_may_be_day_or_month_first_are_refused_only_if_it_matters():
    table = pd.DataFrame({"a": ["03/04/2020", "05/06/2020"], "b": ["2021-01-01"] * 2})
    assert derived("year(a)", table) == [2020, 2020]
    with pytest.raises(DataError, match="day first or month first"):
        derived("days(a, b)", table)


def test_cells_are_cleaned_first_and_a_derived_column_has_only_its_own_marks():
    table = pd.DataFrame({"A": [999, 333, 2, 1], "b": [1, 1, 0, 1]})
    answers = {"rename": "A=a", "missing": "999", "convert": "a=x*3"}
    assert derived("a/b", table, **answers) == [None, 999, None, 3]
    assert derived("a/b", table, **answers, valid="new=..100") == [None, None, None, 3]
    said = open_answered(table, {"derive": "r=a/b", **answers}).decisions
    assert "A division by zero left 'r' blank in 1 row." in said


def test_criteria_count_patients_in_order_and_blanks_apart():
    table = TABLE.assign(n=[1, 10, 100, 1000], y=[0, 1, 1, 0])
    opened = open_answered(table, {"where": ["年龄>=18", "性别=男"], "counts": "n"})
    assert opened.exclusions() == {
        "年龄 < 18": 1,
        "年龄 not recorded": 1000,
        "性别 ≠ 男": 10,
    }
    assert set(opened.patient_rows()) == {2}
    assert opened.with_excluded_rows().column("HDL").cells.count() == 4
    with pytest.raises(DataError, match="No row meets the criteria"):
        open_answered(table, {"where": "年龄>100"})


def patients():
    rng = np.random.default_rng(2)
    before = rng.normal(80, 12, 120).round()
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 300, 120), "D")
    return pd.DataFrame(
        {
            "before": before,
            "after": (before * rng.uniform(0.9, 1.9, 120)).round(),
            "weight": rng.normal(70, 9, 120).round(1),
            "born": start - pd.to_timedelta(rng.integers(9000, 29000, 120), "D"),
            "start": start,
            "end": start + pd.to_timedelta(rng.integers(9, 900, 120), "D"),
            "dead": rng.integers(0, 2, 120),
        }
    )


def test_nothing_that_the_outcome_or_the_time_is_made_from_is_a_predictor():
    derive = ["aki=after/before>=1.5", "rise=after-before", "age=years(born, start)"]
    cohort = prepare_cohort(patients(), "aki", derive=derive)
    assert [each.name for each in cohort.variables] == ["weight", "dead", "age"]
    assert_allclose(cohort.y, patients().eval("after / before >= 1.5"))
    baseline = prepare_cohort(patients(), "aki", derive=derive, predictors=["before", "weight"])
    assert "known before the outcome" in baseline.cautions[0]
    for chosen in (["before", "after"], ["rise"]):
        with pytest.raises(DataError, match="give the outcome away"):
            prepare_cohort(patients(), "aki", derive=derive, predictors=chosen)
    with pytest.raises(DataError, match="give the outcome away"):
        prepare_cohort(patients(), "high", derive="high=after>150 or weight>80", predictors="after")
    derive = ["days=end-start", "age=years(born, start)", "final=years(born, end)", "late=days>99"]
    timed = prepare_cohort(patients(), "dead", time="days", derive=derive)
    assert [each.name for each in timed.variables] == ["before", "after", "weight", "age"]


def test_a_code_in_a_source_is_asked_about_though_it_is_no_predictor():
    table = patients()
    table.loc[:3, "after"] = 9999
    with pytest.raises(DataError) as stopped:
        prepare_cohort(table, "high", derive="high=after>110")
    (question,) = stopped.value.questions
    cohort = prepare_cohort(table, "high", derive="high=after>110", **question.choices[0].options)
    assert cohort.flow.left_out == {"no outcome": 4}


def test_a_patients_identifier_may_be_derived():
    table = patients().assign(ward=["A", "B"] * 60, bed=np.arange(120) // 4)
    cohort = prepare_cohort(table, "dead", derive="who=join(ward, bed)", patient_id="who")
    assert len(set(cohort.patients)) == 60

"""Codes, criteria and units of a raw export, in the paper and at a second hospital."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from raw_export import QUICK, export
from selecting import part_text

from diagnostat import regress, run_study, validate_model
from diagnostat.errors import DataError
from diagnostat.report.analyses.study.paper import study_report
from diagnostat.tables.answers import merge_options
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.text.language import Say
from diagnostat.wording.relabelled import relabelled

SHEET = """column,level,name,unit
age,,Age,years
creat,,Creatinine,mg/dL
crp,,CRP,mg/dL
"""


def ward(seed=0, rows=240):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(30, 90, rows),
            "sex": rng.choice([1, 2], rows, p=[0.4, 0.6]),
            "crp": rng.lognormal(2, 0.4, rows).round(1),
            "creat": np.where(rng.random(rows) < 0.2, np.nan, rng.lognormal(0, 0.4, rows).round(2)),
        }
    )
    risk = 0.06 * (table.age - 60) + 1.5 * (table.sex - 1.6) + 2 * (np.log(table.crp) - 2)
    return table.assign(ill=(rng.logistic(size=rows) < risk) * 1)


@cache
def studied():
    return run_study(
        ward(),
        "ill",
        predictors=["age", "sex", "log_crp"],
        convert="crp=x/10",
        derive="log_crp=ln(crp)",
        where="creat<2 or creat is blank",
        select="univariable",
        labels=SHEET,
        **QUICK,
    )


def asked(table, **answers):
    with pytest.raises(DataError) as stopped:
        validate_model(studied().model, table, **answers)
    return stopped.value.questions


def test_one_and_two_are_levels_with_the_effect_that_the_number_had():
    levels, number = (
        regress(ward(), "ill", predictors=["age", "sex"], accept=names).table
        for names in ([], ["sex"])
    )
    assert (levels.index[-1], number.index[-1]) == ("sex=2", "sex")
    assert_allclose(levels["p"][1:], number["p"][1:])
    assert_allclose(levels["odds_ratio"][1:], number["odds_ratio"][1:])


def test_any_two_codes_are_levels_once_both_are_named():
    table = ward().assign(sex=lambda t: t.sex.map({1: 5, 2: 7}).mask(t.index < 3))
    sheet = "column,level,name,order\nsex,5,Male,\nsex,7,Female,1\n"
    assert not prepare_cohort(table, "ill").variables[1].levels
    cohort = prepare_cohort(table, "ill", labels=sheet)
    assert cohort.variables[1].levels == ("7", "5")
    assert_allclose(cohort.values[:, 1], table.sex.map({7: 0, 5: 1}))


@pytest.mark.parametrize("codes", [("M", "F"), (0, 1)])
def test_another_hospitals_codes_for_one_and_two_can_be_matched(codes):
    questions = asked(ward(1).replace({"sex": dict(zip((1, 2), codes, strict=True))}))
    offered = [e for each in questions for c in each.choices for e in c.options.get("recode", ())]
    assert {*offered} == {f"sex={theirs}:{ours}" for theirs in codes for ours in (1, 2)}


@pytest.mark.parametrize("has_blanks", [True, False])
def test_a_criterions_column_in_another_unit_does_not_quietly_exclude_patients(has_blanks):
    table = ward(1) if has_blanks else ward(1).dropna()
    theirs = table.assign(Cr=table.creat * 88.4).drop(columns="creat")
    (question,) = asked(theirs, rename="Cr=creat")
    assert question.kind == "changed_unit"
    answers = merge_options({"rename": ["Cr=creat"]}, question.choices[0].options)
    found = validate_model(studied().model, theirs, **answers)
    assert len(found.cohort.y) == np.sum(~(table.creat >= 2))


def test_the_paper_gives_the_units_of_criteria_definitions_and_sources():
    report = study_report(relabelled(studied()), None, Say())
    methods, results, supplement = (
        part_text(report, name) for name in ("methods", "results", "supplement")
    )
    assert "Creatinine (mg/dL) < 2" in methods
    assert "ln(CRP (mg/dL))" in methods
    assert "per 1 year'" in results
    assert "1 years" not in results
    assert "converted by these rules: CRP: x/10" in supplement
    assert "recorded units" not in supplement


def test_the_flow_does_not_say_that_a_high_value_was_also_recorded():
    assert studied().cohort.flow.left_out == {"creat ≥ 2": np.sum(ward().creat >= 2)}


@pytest.mark.parametrize(
    ("where", "derive"),
    [
        ("age<=75", []),
        ("age between 18 and 75", []),
        ("75>=age", []),
        ("years(born, seen)<=75", []),
        ([], ["old=age>65"]),
    ],
)
def test_an_upper_limit_on_an_age_with_a_fraction_is_refused(where, derive):
    with pytest.raises(DataError, match="completed years"):
        prepare_cohort(export(), "ill", where=where, derive=["age=years(born, admitted)", *derive])


def test_limits_that_mean_one_thing_are_not_refused():
    def rows(formula, *where):
        derive = [f"age={formula}", "span=years(admitted, seen)"]
        given = {"predictors": ["age"], "derive": derive, "where": [*where, "span<=2"]}
        return prepare_cohort(export(), "ill", **given).rows.tolist()

    exact = rows("years(born, admitted)", "18<=age<76")
    assert exact == rows("floor(years(born, admitted))", "age between 18 and 75")


def test_years_keep_their_digits_and_two_codes_are_no_likely_measurement():
    rng = np.random.default_rng(0)
    table = ward().assign(era=rng.integers(1995, 2002, 240))
    model = run_study(table, "ill", predictors=["era", "crp"], models="logistic", **QUICK).model
    theirs = pd.DataFrame({"a": table.era, "b": table.sex + 6, "c": table.crp * 10})
    with pytest.raises(DataError) as stopped:
        model.predict_proba(theirs)
    era, crp = stopped.value.questions
    assert "(1995 to 2001)" in era.message
    assert crp.choices[-2].options == {"rename": ["b=crp"]}

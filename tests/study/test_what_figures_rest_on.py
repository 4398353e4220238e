"""A verdict says what its figures rest on, and what could not be computed."""

import json

import numpy as np
import pandas as pd
import pytest
from outcomes import OPTIONS, patients
from statsmodels.stats.proportion import proportion_confint
from studies import study

from diagnostat import regress, validate_model
from diagnostat.report.analyses.validation import development_column
from diagnostat.report.parts.judging import cohorts_table, detail_tables, supplement_tables
from diagnostat.report.parts.subgroups import subgroup_blocks
from diagnostat.study.export import results_json
from diagnostat.text.blocks import TableBlock
from diagnostat.text.language import Say
from diagnostat.wording.study.cohorts import judged_cohorts
from diagnostat.wording.validation import judged_cohort


def words(result):
    return " ".join(repr(result).split())


def fitted(family, table, **options):
    return study(table, **OPTIONS[family] | {"models": "short"} | options)


@pytest.fixture(scope="module")
def early():
    table = patients("cox", 400).assign(sex=np.resize(["f", "m"], 400))
    return table, fitted("cox", table, horizon=[0.1, 2], subgroup="sex", exclude="sex")


def by_horizon(table, horizon=0.1):
    return int(table["ill"][table["months"] <= horizon].sum())


def test_a_sensitivity_stands_beside_the_events_by_its_horizon(early):
    table, result = early
    count, events, cohorts = by_horizon(table), table["ill"].sum(), judged_cohorts(result)
    assert f"{events} events ({count} by 0.1 months)" in words(result)
    assert f"Sensitivity is for the {count} events by 0.1 months" in words(result)
    assert ["Events by 0.1 months", str(count)] in cohorts_table(cohorts, Say()).rows
    horizons = next(detail_tables(cohorts, Say()))
    assert [row[1] for row in horizons.rows] == [str(count), str(by_horizon(table, 2))]
    blocks = subgroup_blocks(result.strata, result.family, cohorts[0].headline, Say())
    rows = next(each for each in blocks if isinstance(each, TableBlock)).rows
    assert [row[2] for row in rows] == [str(by_horizon(each)) for _, each in table.groupby("sex")]
    assert json.loads(results_json(result))["events_by_horizon"] == count


def test_few_events_by_the_horizon_make_a_sample_small(early):
    table = patients("cox", 250, seed=1)
    count, events = by_horizon(table), table["ill"].sum()
    assert count < 50 and events > 100
    assert f"by 0.1 months, {count} had the event" in words(validate_model(early[1].model, table))
    validated = validate_model(early[1].model, table)
    both = cohorts_table(
        [judged_cohort(validated)], Say(), "", development_column(validated, Say())
    )
    assert ["Events by 0.1 months", str(by_horizon(early[0])), str(count)] in both.rows
    result = fitted("cox", table, horizon=0.1)
    assert f"Only {count} of the {events} events occurred by 0.1 months" in words(result)


def test_a_grade_that_nobody_has_is_named_and_keeps_its_row():
    table = patients("ordinal", 150, seed=1).query("ill != 'd'")
    result = validate_model(fitted("ordinal", patients("ordinal", 200)).model, table)
    assert "No patient had ill ≥ d, so its risks could not be judged" in words(result)
    rows = next(detail_tables([judged_cohort(result)], Say())).rows
    assert [int(row[1]) for row in rows] == [(table["ill"] >= grade).sum() for grade in "bcd"]
    assert rows[-1][2] == "–"


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_a_grade_that_is_never_predicted_is_named(family):
    table = patients(family, 400, 2.0)
    table = table.drop(table.index[table["ill"] == "b"][15:])
    result = fitted(family, table)
    likeliest = result.held_out[[f"recommended:{k}" for k in "abcd"]].to_numpy().argmax(axis=1)
    assert set(likeliest) == {0, 2, 3}
    for each in (result, validate_model(result.model, table)):
        assert "never predicts ill = b: it finds 0 of the 15 who have it" in words(each)
        assert words(each).count("ever predicts") == 1


@pytest.mark.parametrize(
    ("family", "label"), [("binomial", 1), ("ordinal", "d"), ("multinomial", "d"), ("cox", 1)]
)
def test_one_case_gives_no_interval_which_is_not_chance(family, label):
    saved, table = fitted(family, patients(family, 200, 3.0)).model, patients(family, 150, 3.0, 1)
    cases = table[table["ill"] == label].sort_values("marker").index
    text = words(validate_model(saved, table.drop(cases[:-1])))
    assert "no confidence interval could be computed. Only one patient has ill = " in text
    assert "chance" not in text


def test_cases_that_are_one_patients_records_give_no_interval():
    saved, table = (
        fitted("binomial", patients("binomial", 200, 3.0)).model,
        patients("binomial", 90, seed=1),
    )
    table["person"] = np.where(table["ill"] == 1, 0, 1 + np.arange(90) // 2)
    result = validate_model(saved, table, patient_id="person")
    text, found = words(result), result.performance["sensitivity"]
    wilson = proportion_confint(found.estimate, 1, method="wilson")
    assert 0 < found.estimate < 1 and (found.lower, found.upper) == pytest.approx(wilson)
    assert "no confidence interval could be computed. Only one patient" in text
    assert "smallest outcome group has 1 patient," in text and "chance" not in text


def test_a_perfect_fit_predicts():
    table = patients("gaussian", 90).dropna().assign(ill=lambda t: t["marker"] + t["u"] - t["v"])
    result = fitted("gaussian", table, models=["linear", "lasso"])
    assert result.predicts and "Nothing predicts" not in words(result)
    assert "R² of 1.000, but no confidence interval could be computed" in words(result)


def test_an_assumption_that_is_not_tested_says_why():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(70, 8))).add_prefix("x")
    names, hazard = list(table), np.exp(table.sum(axis=1))
    table = table.assign(months=rng.exponential(1 / hazard), ill=(np.arange(70) % 7 > 0) * 1)
    result = fitted("cox", table, horizon=1, keep=names, accept="months")
    assert result.assumption is None
    assert "The test of proportional hazards was not done. It needs ten" in words(result)


def test_a_regression_says_which_assumption_it_could_not_test():
    table = patients("cox", 120).assign(months=lambda t: np.where(t["ill"], 1.0, 1 + t["months"]))
    result = regress(table, "ill", 1, time="months", accept=["months", "ill"], n_jobs=1)
    assert result.assumption["p"].isna().all()
    assert any("could not be tested for 'marker'" in each for each in result.cautions)


def test_a_hosmer_lemeshow_test_that_cannot_be_done_says_why():
    result = fitted("binomial", patients("binomial", 50, 3.0))
    table = list(supplement_tables(judged_cohorts(result), Say()))[-1]
    assert table.rows[0][1:] == ["–"] * 3 and "three groups of 20" in table.note

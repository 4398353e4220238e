"""Survey weights. tests/data/designs.R made the references, with R's survey."""

import re

import numpy as np
import pandas as pd
import pytest
from designed import DATA, IDLE, R, english_in_chinese_report, report_text
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, softmax

from diagnostat import DataError, regress
from diagnostat.regression.description import describe

DESIGN = {"weights": "wt", "psu": "unit", "survey_strata": "stratum"}
TERMS = ["age", "smoker", "race"]
COX = {"outcome": "died", "time": "time"}


@pytest.fixture(scope="module")
def table():
    """Units are numbered afresh in each stratum, one is lonely, and some weights are 0."""
    return pd.read_csv(DATA / "survey.csv")


def fit(table, outcome="ill", **options):
    return regress(
        table, outcome, **{"predictors": TERMS, "n_jobs": 1, **DESIGN, **IDLE, **options}
    )


def agrees(found, name):
    assert_allclose(found["coef"], R[name]["coef"], rtol=1e-6, atol=1e-7)
    assert_allclose(found["se"], R[name]["se"], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("binomial", {}),
        ("gaussian", {"outcome": "sbp"}),
        ("ordinal", {"outcome": "grade", "family": "ordinal"}),
        ("cox", COX),
        ("cox_late", {**COX, "entry": "entry", "strata": "race", "predictors": TERMS[:2]}),
        ("older", {"where": "age>=40"}),
        ("weights_only", {"where": "age>=40", "psu": None, "survey_strata": None}),
        ("strata_only", {"where": "age>=40", "psu": None}),
        ("units_only", {"weights": None, "psu": "stratum", "survey_strata": None}),
    ],
)
def test_fits_match_r(table, name, options):
    result = fit(table, **options)
    agrees(result.slopes if name == "ordinal" else result.table, name)


def test_a_subpopulation_is_not_a_deletion(table):
    """One unit has nobody over 40. It counts whether criteria or blanks leave the young out."""
    young = table["age"] < 40
    blanked = table.assign(age=table["age"].mask(young))
    agrees(fit(blanked, complete_cases=True, accept="age").table, "older")
    agrees(fit(table.assign(ill=table["ill"].mask(young))).table, "older")
    agrees(fit(table.assign(wt=table["wt"].mask(young, 0))).table, "older")
    assert not np.allclose(fit(table[~young]).table["se"], R["older"]["se"], rtol=1e-3)


def test_intervals_and_tests_use_the_designs_degrees_of_freedom(table):
    result, (df, fewer) = fit(table), R["df"]
    row = result.table.loc["smoker"]
    assert row["upper"] - row["coef"] == pytest.approx(stats.t.ppf(0.975, df) * row["se"])
    assert row["p"] == pytest.approx(2 * stats.t.sf(row["coef"] / row["se"], df))
    adjusted = R["race_wald"] * (df - 1) / (2 * df)
    assert result.tests.loc["race", "p"] == pytest.approx(stats.f.sf(adjusted, 2, df - 1))
    assert result.overall.test == "Wald F"
    assert fit(table, where="age>=40").response.survey.df == fewer


def test_several_diagnoses_match_a_sandwich_worked_out_directly(table):
    design = {"psu": "stratum", "survey_strata": None}
    result = fit(table, "grade", family="multinomial", predictors=["age"], **design)
    X, weights = np.column_stack([np.ones(len(table)), table["age"]]), table[["wt"]].to_numpy()
    targets = table[["grade"]].to_numpy().astype(str) == np.array(result.outcome.classes)

    def scores(coef):
        risks = softmax(np.pad(X @ coef.reshape(2, 2), ((0, 0), (1, 0))), axis=1)
        return (X[:, :, None] * (weights * (targets - risks))[:, None, 1:]).reshape(-1, 4)

    coef = result.table["coef"].to_numpy()
    slopes = [(scores(coef + h) - scores(coef - h)).sum(axis=0) / 2e-6 for h in 1e-6 * np.eye(4)]
    totals = pd.DataFrame(scores(coef) @ np.linalg.inv(slopes)).groupby(table["stratum"]).sum()
    assert_allclose(totals.sum(), 0, atol=1e-8)
    assert_allclose(result.table["se"], np.sqrt(totals.var() * len(totals)), rtol=1e-6)


def test_the_weighted_outcome_and_table_1_match_r(table):
    table = table.assign(crp=table["crp"] + (table.index + 1) / 1e6)  # no ties, as in designs.R
    ends, described = ["estimate", "lower", "upper"], ["age", "crp", "race", "smoker"]
    result = fit(table, predictors=described, per="sd")
    assert_allclose(result.weighted_outcome[ends].iloc[0], R["prevalence"], rtol=1e-8)
    assert_allclose(fit(table, "sbp").weighted_outcome[ends].iloc[0], R["mean"], rtol=1e-8)
    rows = dict(zip(described, describe(result, 9).rows, strict=True))
    assert_allclose([rows["age"].overall.mean, rows["age"].overall.sd], R["age"])
    assert result.table.loc["age", "step"] == pytest.approx(R["age"][1])
    assert_allclose(rows["crp"].overall.quartiles, R["crp"])
    assert_allclose(rows["race"].groups[1].shares, R["race"])
    for name, expected in R["tests"].items():
        assert_allclose(rows[name].test[1:], expected, rtol=1e-7)
    grades = describe(fit(table, "grade", family="ordinal", predictors=described[:3]), 9)
    assert_allclose([row.test.p_value for row in grades.rows], [*R["three"].values()], rtol=1e-7)
    count = np.sum((table["wt"] > 0) & (table["ill"] == 1) & (table["race"] == "b"))
    assert f"{count} ({100 * R['race'][1]:.1f})" in report_text(result)


def test_design_columns_are_no_predictors_and_the_flow_adds_up(table):
    given = table[["ill", "age", *DESIGN.values()]].assign(wt=table["wt"].mask(table.index < 5))
    result = fit(given, predictors=None, accept=None)
    assert list(result.slopes.index) == ["age"]
    zeros = int((given["wt"] == 0).sum())
    assert result.cohort.flow.left_out == {"no weight": 5, "a weight of 0": zeros}
    assert result.rows == len(table) - 5 - zeros
    assert any("only one sampling unit: 1" in note for note in result.notes)


def test_the_scale_of_the_weights_and_the_order_of_rows_change_nothing(table):
    blanked = table.assign(age=table["age"].mask(table.index % 5 == 0))
    changed = blanked.assign(wt=blanked["wt"] / 4096).sample(frac=1, random_state=0)
    first, second = (fit(each, imputations=3) for each in (blanked, changed))
    assert first.imputations == 3
    assert_allclose(first.table[["coef", "se", "p"]], second.table[["coef", "se", "p"]], rtol=1e-7)


def test_a_participants_rows_are_one_unit(table):
    alone = {"psu": None, "survey_strata": None, "where": "age>=40"}
    twice = pd.concat([table.assign(id=table.index)] * 2)
    agrees(fit(twice, patient_id="id", **alone).table, "weights_only")


@pytest.mark.parametrize("formula", ["x", "x + z + x:z"])
def test_imputation_keeps_an_effect_that_differs_with_the_weights(formula):
    rng, n = np.random.default_rng(0), 4000
    is_heavy, x, z = rng.random(n) < 0.3, rng.normal(size=n), rng.normal(size=n)
    y = np.where(is_heavy, 1.0, -0.5) * x + rng.normal(size=n)
    whole = pd.DataFrame({"x": x, "z": z, "y": y, "w": np.where(is_heavy, 9.0, 1.0)})
    blanked = whole.assign(x=whole["x"].mask(rng.random(n) < np.where(is_heavy, 0.5, 0.1)))
    options = {"formula": formula + " + z", "weights": "w", "univariable": False, "n_jobs": 1}
    complete = regress(whole, "y", **options).table.loc["x", "coef"]
    imputed = regress(blanked, "y", imputations=4, **options).table.loc["x", "coef"]
    assert imputed == pytest.approx(complete, abs=0.06)  # ignoring the weights loses about 0.3


@pytest.mark.parametrize("kind", ["hazards", "odds"])
def test_the_design_based_check_finds_only_the_effect_that_is_not_proportional(kind):
    rng, n = np.random.default_rng(1), 1500
    steady, fading = rng.integers(0, 2, (2, n))
    rows = {"steady": steady, "fading": fading, "w": rng.uniform(1, 4, n), "u": np.arange(n) % 40}
    if kind == "hazards":
        time = (rng.exponential(size=n) / np.exp(0.5 * steady)) ** np.where(fading, 1.6, 1)
        rows, options = rows | {"y": time < 2, "t": time.clip(max=2)}, {"time": "t"}
    else:
        score = 0.5 * steady + rng.logistic(size=n) * np.where(fading, 2, 1)
        rows, options = rows | {"y": np.digitize(score, [-1, 0, 1])}, {"family": "ordinal"}
    p = regress(pd.DataFrame(rows), "y", weights="w", psu="u", **options).assumption["p"]
    assert p["fading"] < 1e-4 and p["steady"] > 0.05


def test_a_level_that_separates_or_is_rare_gets_no_narrow_interval(table):
    sampled = table[table["wt"] > 0]
    never = table.index.isin(sampled.index[sampled["ill"] == 0][:12])
    result = fit(table.assign(sign=never * 1), predictors=["age", "sign"])
    assert result.separating == ("sign",) and result.table.loc["sign", "se"] > 1
    lone = table.assign(sign=(table.index == sampled.index[0]) * 1)
    result = fit(lone, "sbp", predictors=["sign"])
    assert result.table.loc["sign", "se"] > 0.9 * table["sbp"].std()
    assert any("fewer than 10 patients determine 'sign'" in each for each in result.cautions)


def test_more_coefficients_than_degrees_of_freedom_still_have_their_intervals(table):
    result = fit(table, where="stratum<=2")
    assert result.table["p"].notna().all() and np.isnan(result.overall.p)
    assert "too few sampling units" in report_text(result)
    assert any("only 2 degrees of freedom" in each for each in result.cautions)


def test_rows_that_differ_only_in_their_weights_are_no_copies():
    rng = np.random.default_rng(3)
    rows = pd.DataFrame(rng.normal(size=(100, 4)).round(3), columns=[*"abcd"])
    rows["y"] = rng.random(100) < expit(rows["a"])
    rows = pd.concat([rows] * 2, ignore_index=True)
    assert regress(rows.assign(w=2.5), "y", weights="w").patients == 100
    assert regress(rows.assign(w=rng.uniform(1, 2, 200)), "y", weights="w").patients == 200


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"wt": lambda t: t["wt"].mask(t.index == 3, -9)}, {}, "negative in row"),
        ({"wt": 0}, {}, "No row has a weight above 0"),
        ({"unit": lambda t: t["unit"].mask(t.index < 9)}, {}, "'unit' is blank in row"),
        ({"unit": 1}, {}, "has two sampling units"),
        ({}, {"psu": "stratum"}, "given as both"),
        ({}, {"firth": True}, "Leave out `firth`"),
        ({}, {"intervals": "profile"}, "Leave out `intervals`"),
        ({}, {"strata": "entry"}, "go in `survey_strata`"),
        ({}, {"counts": "time"}, "cannot have `counts`"),
        ({"id": lambda t: t.index // 2}, {"patient_id": "id"}, "another sampling unit"),
        ({}, {"formula": "age + wt", "predictors": None}, "'wt' is no predictor"),
    ],
)
def test_what_cannot_be_right_is_refused(table, change, options, message):
    with pytest.raises(DataError, match=message):
        fit(table.assign(**change), **options)


def test_the_report_tells_of_the_design_in_both_languages(table):
    result = fit(table, where="age>=40")
    text = report_text(result)
    assert "subpopulation" in text and "13 degrees of freedom" in text
    assert "weighted prevalence" in text and "Rao and Scott" in text
    assert not re.search("ikelihood|Welch|Pearson|Fisher|Mann", text)
    for each in (result, fit(table, "sbp"), fit(table, "grade", family="ordinal")):
        assert not english_in_chinese_report(each)

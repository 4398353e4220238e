"""One exposure: its models, quantiles, spline and subgroups, against statsmodels and identities."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from designed import DATA, IDLE, english_in_chinese_report, report_text
from numpy.testing import assert_allclose
from scipy.special import ndtr

from diagnostat import DataError, regress, write_regression
from diagnostat.wording.relabelled import relabelled

STAGES = [["smoker"], ["race", "log(crp)"]]
SURVEY = {"weights": "wt", "psu": "unit", "survey_strata": "stratum"}


@pytest.fixture(scope="module")
def table():
    return pd.read_csv(DATA / "survey.csv")


def fit(table, outcome="ill", **options):
    usual = {"exposure": "age", "adjust": STAGES, "univariable": False, "n_jobs": 1}
    return regress(table, outcome, **usual | IDLE | options)


def peer(table, terms):
    return smf.logit(f"ill ~ {terms}", table).fit(disp=0, tol=1e-12)


def test_models_quantiles_and_trend_match_statsmodels(table):
    result = fit(table, per={"age": 10})
    groups = pd.qcut(table["age"], 4, labels=False)
    given = table.assign(q=groups, score=table["age"].groupby(groups).transform("median"))
    for number, others in enumerate(["", "+ smoker", "+ smoker + race + np.log(crp)"], 1):
        ours = result.exposure_table.query(f"model == {number}")
        own, cut, trend = (peer(given, term + others) for term in ("age", "C(q)", "score"))
        for key, theirs in (("coef", "params"), ("se", "bse")):
            expected = [getattr(own, theirs)["age"], *getattr(cut, theirs).filter(like="C(q)")]
            assert_allclose(ours[key], expected, rtol=1e-6)
        assert_allclose(ours["p_trend"], trend.pvalues["score"], rtol=1e-5)
        assert ours["odds_ratio"].iloc[0] == pytest.approx(np.exp(10 * own.params["age"]))
    assert list(ours["comparison"]) == ["per 10 units", "Q2 vs Q1", "Q3 vs Q1", "Q4 vs Q1"]
    counts = given.groupby("q")["ill"].agg(["size", "sum"]).to_numpy().tolist()
    assert [[each.patients, each.events] for each in result.exposure.counts] == counts


def test_the_curve_matches_a_natural_spline_with_the_same_knots(table):
    curve = fit(table, adjust="smoker", reference={"age": 30}).exposure.curve
    low, *inner, high = np.quantile(table["age"], [0.05, 0.35, 0.65, 0.95], method="nearest")
    knots = f"knots={[*map(int, inner)]}, lower_bound={low}, upper_bound={high}"
    theirs = peer(table, f"cr(age, {knots}, constraints='center') + smoker")
    at = pd.DataFrame({"age": [30, *curve.points["value"]], "smoker": 0})
    heights = theirs.predict(at, which="linear").to_numpy()
    assert_allclose(curve.points["coef"], heights[1:] - heights[0], atol=1e-6)
    overall = theirs.wald_test(np.eye(5)[1:4], scalar=True)
    assert curve.overall.p == pytest.approx(overall.pvalue, rel=1e-5)
    assert curve.nonlinearity.df == 2 and curve.shares.sum() == pytest.approx(1)


def test_subgroups_and_their_interactions_match_statsmodels(table):
    given = table.assign(sbp=table["sbp"].mask(table.index < 30))
    result = fit(given, adjust="smoker,race", subgroup=["race", "sbp", "crp=1/2"])
    assert (result.rows, result.imputations) == (len(table), 0)
    cuts = {
        "race": table["race"],
        "sbp": (given["sbp"] > given["sbp"].median()).mask(given["sbp"].isna()),
        "crp": np.digitize(table["crp"], [1, 2]),
    }
    for name, groups in cuts.items():
        ours, rows = result.subgroup_table.query("variable == @name"), given.assign(g=groups)
        others = "smoker" if name == "race" else "smoker + race"
        parts = [part for _, part in rows.groupby("g")]
        assert_allclose(ours["coef"], [peer(p, f"age + {others}").params["age"] for p in parts])
        assert list(ours["patients"]) == list(map(len, parts))
        tests = peer(rows.dropna(subset="g"), f"age * C(g) + {others}").wald_test_terms(scalar=True)
        assert_allclose(ours["p_interaction"], tests.table.loc["age:C(g)", "pvalue"], rtol=1e-6)
    assert list(ours["level"]) == ["<1", "1–<2", "≥2"]


@pytest.mark.parametrize(
    "options",
    [
        {"outcome": "sbp", **SURVEY},
        {"outcome": "grade", "family": "ordinal", **SURVEY},
        {"outcome": "grade", "family": "multinomial"},
        {"outcome": "died", "time": "time", "entry": "entry", "strata": "stratum"},
        {"outcome": "grade", "event": 3, "competing": 2, "time": "time"},
        {"outcome": "ill", "patient_id": "time"},
        {"outcome": "ill", "strata": "time"},
    ],
)
def test_each_family_and_design_gives_what_its_own_regression_does(table, options):
    result = fit(table, adjust="race", subgroup="smoker", **options)
    plain = {"univariable": False, "n_jobs": 1, **IDLE, **options}
    crude = regress(table, predictors="age", **plain).slopes
    within = regress(table, predictors=["age", "race"], where="smoker=1", **plain).slopes
    joint = regress(table, formula="age * smoker + race", **plain)
    figures, count = ["coef", "se", "p"], len(crude)
    assert_allclose(result.exposure_table[figures][:count], crude[figures], rtol=1e-6)
    assert_allclose(result.subgroup_table[figures][count:], within[figures][:count], rtol=1e-6)
    assert_allclose(result.subgroup_table["p_interaction"], joint.tests["p"]["age:smoker"], 1e-6)
    assert not english_in_chinese_report(result)


def test_blanks_leave_every_model_the_same_patients(table):
    given = table.assign(crp=table["crp"].mask(table.index % 4 == 0))
    complete = fit(given, complete_cases=True).exposure_table
    assert complete["coef"][0] == pytest.approx(peer(given.dropna(), "age").params["age"])
    imputed = fit(given, imputations=3, subgroup="smoker")
    assert imputed.exposure_table["coef"][0] == pytest.approx(peer(table, "age").params["age"])
    assert imputed.exposure_table["se"][8] == imputed.table.loc["age", "se"]


def test_imputing_the_exposure_keeps_its_interaction():
    rng, n = np.random.default_rng(0), 1500
    x, g = rng.normal(size=n), rng.integers(0, 2, n)
    given = pd.DataFrame({"x": x, "g": g, "y": np.where(g, 1, -1) * x + rng.normal(size=n)})
    given.loc[rng.random(n) < 0.3, "x"] = np.nan
    result = fit(given, "y", exposure="x", adjust=None, subgroup="g", imputations=3, accept=None)
    assert_allclose(result.subgroup_table["coef"], [-1, 1], atol=0.12)  # ignoring it gives 0.7
    assert "The effect differed by g" in report_text(result)


def test_a_subgroup_without_the_reference_level_or_an_event_has_no_estimate(table):
    site = np.where(table.index % 2 & (table["race"] != "a"), "no a", "all")
    site[np.flatnonzero(table["ill"] == 0)[:15]] = "well"
    result = fit(table.assign(site=site), exposure="race", adjust="age", subgroup="site")
    found = result.subgroup_table.groupby("level")["coef"].count()
    assert found.to_dict() == {"all": 2, "no a": 0, "well": 0}
    assert result.subgroup_table["p_interaction"].isna().all()
    assert result.exposure_table["p_trend"].isna().all() and result.exposure.curve is None


def test_a_subgroup_that_has_no_estimate_takes_no_part_in_the_interaction(table):
    given = table.assign(site=np.where(table.index % 2, "east", "west"))
    given.loc[given.index[given["ill"] == 0][:15], "site"] = "coast"
    found = fit(given, adjust="smoker", subgroup="site").subgroup_table
    expected = peer(given[given["site"] != "coast"], "age * site + smoker").pvalues
    assert found["p_interaction"].iloc[0] == pytest.approx(expected["age:site[T.west]"])


def test_a_confounder_whose_effect_differs_makes_no_finding_about_the_exposure():
    rng = np.random.default_rng(0)
    z, g = rng.normal(size=600), np.arange(600) % 2
    x = z + rng.normal(size=600)
    given = pd.DataFrame({"x": x, "z": z, "g": g, "y": 0.3 * x + z * g + rng.normal(size=600)})
    result = fit(given, "y", exposure="x", adjust="z", subgroup="g", accept=None)
    (by,), parts = result.exposure.subgroups, result.subgroup_table
    gap = np.diff(parts["coef"])[0] / np.hypot(*parts["se"])
    assert by.p_separate == pytest.approx(2 * ndtr(-abs(gap)))
    assert by.p_interaction < 0.001 and by.p_separate > 0.05
    text = report_text(result)
    assert "no conclusion is drawn" in text and "The effect differed" not in text


@pytest.mark.parametrize("product", [0, 1])
def test_subgroups_on_different_parts_of_one_curve_make_no_finding(product):
    rng, g = np.random.default_rng(0), np.arange(600) % 2
    x = g + rng.normal(size=600)
    y = np.logaddexp(0, 3 * x) + product * x * g + rng.normal(size=600)
    given = pd.DataFrame({"x": x, "g": g, "y": y})
    result = fit(given, "y", exposure="x", adjust=None, subgroup="g", accept=None)
    (by,), knots = (
        result.exposure.subgroups,
        np.quantile(x, [0.05, 0.35, 0.65, 0.95], method="nearest"),
    )
    spline = f"cr(x, knots={knots[1:3].tolist()}, lower_bound={knots[0]}, upper_bound={knots[3]})"
    expected = smf.ols(f"y ~ 0 + {spline} + g + x:g", given).fit().pvalues["x:g"]
    assert by.p_beside_curve == pytest.approx(expected, rel=1e-6)
    assert max(by.p_interaction, by.p_separate) < 0.001
    text = report_text(result)
    assert ("The effect differed" in text) == bool(product) != ("parts of one curve" in text)


def test_a_line_of_subgroups_may_list_several(table):
    given = table.rename(columns={"crp": "crp, mg/L"})
    result = fit(given, adjust="smoker", subgroup=["smoker，race", "crp, mg/L=2"])
    names = [by.factor.variable.name for by in result.exposure.subgroups]
    assert names == ["smoker", "race", "crp, mg/L"]
    assert len(fit(table, subgroup=["crp=2,race"]).exposure.subgroups) == 2


def test_the_strata_of_a_cox_model_can_form_its_subgroups(table):
    options = {"time": "time", "strata": "race", "adjust": "smoker"}
    found = fit(table, "died", subgroup="race", **options).subgroup_table.set_index("level")
    alone = fit(table[table["race"] == "b"], "died", time="time", adjust="smoker").slopes
    assert found.loc["b", "coef"] == pytest.approx(alone.loc["age", "coef"])
    assert found["p_interaction"].notna().all()


def test_a_small_subgroup_is_marked(table):
    found = fit(table.assign(site=np.where(table.index < 40, "few", "many")), subgroup="site")
    assert [each.is_sparse for each in found.exposure.subgroups[0].effects] == [False, True]
    assert "† Unstable" in report_text(found)


def test_a_subgroup_may_lack_a_grade(table):
    site = np.where((table.index % 3 == 0) & (table["grade"] > 1), "severe", "usual")
    options = {"order": ["1", "2", "3"], "adjust": "smoker", "subgroup": "site"}
    found = fit(table.assign(site=site), "grade", **options).subgroup_table.set_index("level")
    rows = table[site == "severe"].assign(ill=lambda each: each["grade"] - 2)
    assert found.loc["severe", "coef"] == pytest.approx(peer(rows, "age + smoker").params["age"])


def test_a_logarithm_is_straight_if_the_effect_is_straight_in_it():
    rng = np.random.default_rng(1)
    logs, z = rng.normal(size=(2, 500))
    given = pd.DataFrame({"x": np.exp(logs), "z": z, "y": logs + rng.normal(size=500)})
    results = [
        fit(rows, "y", exposure=name, adjust="z", accept=None)
        for rows, name in ((given, "log(x)"), (given.assign(x=logs), "x"))
    ]
    assert "a straight line in log(x)" in report_text(results[0])
    logged, derived = (each.exposure for each in results)
    assert logged.curve.nonlinearity.p == pytest.approx(derived.curve.nonlinearity.p)
    assert logged.curve.nonlinearity.p > 0.05
    trends = (each.models[-1].trend.estimates[0].coef for each in (logged, derived))
    assert next(trends) == pytest.approx(next(trends), rel=1e-3)


def test_those_without_the_exposure_are_one_group_and_the_printed_cuts_are_those_used(table):
    given = table.assign(dose=table["crp"].where(table["crp"] > 1.5, 0) / 7)
    study = fit(given, exposure="dose", adjust="age").exposure
    assert study.groups.levels[0] == "0" and study.curve.knots == 4
    assert np.ptp([each.patients for each in study.counts[1:]]) <= 2 and len(study.counts) == 4
    cuts = [float(each.split("–")[-1].lstrip("≤")) for each in study.groups.ranges[:-1]]
    sizes = pd.cut(given["dose"], [-1, *cuts, np.inf]).value_counts(sort=False)
    assert [each.patients for each in study.counts] == list(sizes)


def test_only_ordered_levels_have_a_trend(table):
    stages = table["grade"].map({1: "mild", 2: "moderate", 3: "severe"})
    trend = peer(table, "grade + age").pvalues["grade"]
    for given, options in ((stages, {"reference": {"x": "severe"}}), (table["grade"], {})):
        found = fit(table.assign(x=given), exposure="x", adjust="age", **options).exposure_table
        assert found["p_trend"].iloc[-1] == pytest.approx(trend)
    assert list(found["comparison"][-2:]) == ["2 vs 1", "3 vs 1"]
    codes = fit(table.assign(x=table["grade"]), exposure="x", adjust="age", categorical="x")
    assert codes.exposure_table["p_trend"].isna().all()


def test_the_authors_labels_reach_every_table(table):
    labels = "column,level,name\nage,,Years\ncrp,,CRP\nsmoker,,Smoking\nsmoker,1,Current\n"
    text = report_text(relabelled(fit(table, subgroup=["smoker", "crp"], labels=labels)))
    assert "Years" in text and "Current" in text
    assert not re.search(r"\b(?:age|smoker|crp)\b", text)


def test_a_chance_interaction_is_no_finding():
    rng = np.random.default_rng(2)
    given = pd.DataFrame(rng.normal(size=(200, 8)), columns=[*"yxabcdef"])
    result = fit(given, "y", exposure="x", adjust="a", subgroup=[*"abcdef"], accept=None)
    assert 0.05 / 6 < result.subgroup_table["p_interaction"].min() < 0.05
    text = report_text(result)
    assert "tested with 6 subgroup variables" in text and "may well be chance" in text
    assert "effect differed by" not in text


def test_an_interaction_gives_the_effect_at_each_level(table):
    result = regress(table, "ill", formula="age * race + crp", **IDLE)
    theirs = peer(table, "race + age:race + crp")
    slopes = [e.estimate for e in result.simple_effects if e.partner.variable.name == "race"]
    assert_allclose([each.coef for each in slopes], theirs.params.filter(like="age:"))
    assert_allclose([each.se for each in slopes], theirs.bse.filter(like="age:"))
    first = next(each for each in result.simple_effects if each.partner.variable.name == "age")
    moved = peer(table, f"I(age - {first.at}) * race + crp")
    assert first.at == table["age"].quantile(0.25)
    assert first.estimate.p == pytest.approx(moved.pvalues["race[T.b]"])


def test_a_verdict_names_no_level_whose_joint_test_fails():
    means = np.repeat([0, 0.45, 0.2, 0.2, 0.2, 0.2], 50)
    noise = np.tile([-1.0, 1.0], 150) * np.linspace(0.9, 1.1, 300)
    result = regress(pd.DataFrame({"y": means + noise, "g": np.repeat([*"abcdef"], 50)}), "y")
    assert result.table.loc["g=b", "p"] < 0.05 < result.tests.loc["g", "p"]
    assert "clearest" not in report_text(result)


def test_the_files_of_the_paper_are_written(table, tmp_path):
    write_regression(fit(table, subgroup="smoker", **SURVEY), tmp_path)
    models, subgroups = (pd.read_csv(tmp_path / f"{n}.csv") for n in ("exposure", "subgroups"))
    assert list(models["model"].unique()) == [1, 2, 3] and models["p_trend"].notna().all()
    assert {"variable", "level", "patients", "events", "odds_ratio", "p_interaction"} < {*subgroups}
    assert (tmp_path / "figures" / "exposure_spline.png").exists()


@pytest.mark.parametrize(
    ("adjust", "added"),
    [
        (["smoker", "race"], [2]),
        (["smoker,race", "crp"], [2, 1]),
        ([["smoker"], ["smoker", "spline(crp, 2)"]], [1, 1]),
        ("smoker，race", [2]),
    ],
)
def test_ways_to_write_the_adjustments(table, adjust, added):
    assert [len(each.added) for each in fit(table, adjust=adjust).exposure.models] == [0, *added]


def test_each_adjust_on_the_command_line_is_a_model(cli):
    file, options = (
        DATA / "outcomes.csv",
        ("--exposure", "x", "--adjust", "dose", "--adjust", "died"),
    )
    code, out, _ = cli(
        "regress", file, "--outcome", "case", *options, "--accept", "stratum,time,died"
    )
    assert code == 0 and "Model 3 was further adjusted for died" in " ".join(out.split())


def test_a_column_that_is_excluded_from_the_models_can_form_subgroups(table):
    rows = table[["ill", "age", "smoker", "race"]]
    result = fit(rows, adjust=None, subgroup="race", exclude="race", accept=None)
    assert list(result.terms) == ["age", "smoker"] and len(result.subgroup_table) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exposure": None}, "Name its column in `exposure`"),
        ({"formula": "age + crp"}, "not both"),
        ({"subgroup": "age"}, "is the exposure"),
        ({"adjust": "age * smoker"}, "is the exposure"),
        ({"subgroup": "race=2"}, "cannot be cut"),
        ({"subgroup": "sbp=900"}, "none of them empty"),
        ({"subgroup": "sbp=high"}, "where to cut it"),
        ({"exposure": "race", "adjust": "age", "quantiles": 3}, "is a category"),
        ({"reference": {"age": 5}}, "outside its recorded values"),
        ({"adjust": "born"}, "cannot be estimated"),
    ],
)
def test_what_cannot_be_right_is_refused(table, options, message):
    with pytest.raises(DataError, match=message):
        fit(table.assign(born=100 - table["age"]), **options)


def test_only_the_groups_counts_are_said_to_lack_an_imputed_exposure(table):
    result = fit(table.assign(age=table["age"].mask(table.index % 10 == 0)), imputations=5)
    assert sum(each.patients for each in result.exposure.counts) == sum(table.index % 10 > 0)
    assert re.search(r"The groups\S+ counts leave out", report_text(result))

"""Development and validation cohorts, added value, two thresholds and a specified model."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from outcomes import OPTIONS, patients
from scipy.special import logit
from sklearn.metrics import brier_score_loss, roc_auc_score
from studies import noise, study, ward

from diagnostat import DataError, predict_table, regress, validate_model
from diagnostat.study.export import results_json
from diagnostat.validation.thresholds import Decision


@pytest.fixture(scope="module")
def table():
    days = pd.to_datetime("2019-01-01") + pd.to_timedelta(np.arange(400) * 3, "D")
    return ward(0, 400).assign(cohort=np.repeat(["training", "validation"], [280, 120]), seen=days)


@pytest.mark.parametrize("form", ["level", "date", "day first", "Chinese date", "number", "file"])
def test_each_way_to_name_a_cohort_fits_on_the_development_rows_alone(table, form, tmp_path):
    plain, cut = table.drop(columns=["cohort", "seen"]), f"seen>={table['seen'][280]:%Y-%m-%d}"
    plain[280:].to_csv(tmp_path / "east.csv", index=False)
    days = table["seen"].dt
    given, cohort = {
        "level": (table, "cohort=validation"),
        "date": (plain.assign(seen=table["seen"]), cut),
        "day first": (plain.assign(seen=days.strftime("%d/%m/%Y")), cut),
        "Chinese date": (plain.assign(seen=days.strftime("%Y年%m月%d日")), cut),
        "number": (plain.assign(wave=np.arange(400) // 40), "wave>6"),
        "file": (plain[:280], tmp_path / "east.csv"),
    }[form]
    result, alone = study(given, validate_on=cohort), study(plain[:280])
    assert_array_equal(result.predict_proba(plain), alone.predict_proba(plain))
    (found,) = json.loads(results_json(result))["cohorts"].values()
    expected = roc_auc_score(plain["ill"][280:], alone.predict_proba(plain[280:])[:, 1])
    assert found["auc"]["estimate"] == pytest.approx(expected)


@pytest.mark.parametrize("labels", [("training", "validation"), ("训练集", "验证集"), (1, 2)])
def test_splitting_by_a_cohort_column_is_a_question(table, labels):
    table = table.assign(cohort=np.repeat(labels, [280, 120]))
    with pytest.raises(DataError) as caught:
        study(table, split_by="cohort")
    forward, both = caught.value.questions[0].choices
    result = study(table, split_by="cohort", **forward.options)
    assert result.rows == 280 and [each.rows for each in result.cohorts.values()] == [120]
    assert study(table, split_by="cohort", **both.options).scheme.kind == "split_by"


def test_a_patient_is_never_in_both_cohorts(table):
    table = table.copy()
    table.loc[280:289, "patient_id"] = table["patient_id"][:10].to_numpy()
    with pytest.raises(DataError, match="10 validation rows") as caught:
        study(table, validate_on="cohort=validation")
    for choice, rows in zip(caught.value.questions[0].choices, (110, 120), strict=True):
        result = study(table, validate_on="cohort=validation", **choice.options)
        assert result.cohorts["cohort=validation"].rows == rows


@pytest.mark.parametrize(
    ("cohort", "message"),
    [
        ("cohort=test", "no level 'test'"),
        ("seen>=2030-01-01", "No row"),
        ("seen>=2000", "every row"),
        ("seen>=03/04/2020", "'03/04/2020' is not a date. Write it like 2021-07-01"),
        ("age>=60", "blank in row"),
        ("sean>=2020", "Did you mean 'seen'"),
        ("absent.csv", "no file"),
    ],
)
def test_a_bad_cohort_is_named(table, cohort, message):
    with pytest.raises(DataError, match=message):
        study(table, validate_on=cohort, exclude="cohort")


def test_a_cohort_in_another_unit_is_asked_about_before_any_fit():
    fits = []
    with pytest.raises(DataError, match=r"validation cohort.*'sodium'"):
        other = ward(1).drop(columns="patient_id").assign(sodium=lambda t: t["sodium"] * 2.3)
        study(ward(), validate_on=other, progress=lambda *counts: fits.append(counts))
    assert not fits


def test_centres_are_pooled():
    result = study(ward(0, 600).assign(centre=np.resize([*"abcd"], 600)), split_by="centre")
    found = [each.performance["auc"].estimate for each in result.strata[0].strata]
    pooled = json.loads(results_json(result))["pooled_centres"]["auc"]
    assert min(found) < pooled["mean"]["estimate"] < max(found) and pooled["centres"] == 4


def test_added_value_is_the_difference_of_two_studies_in_the_same_folds():
    table, options = ward(1, 300).dropna(), {"models": ["logistic"], "threshold": 0.4}
    result = study(table, base=["age", "noise"], predictors=["smoker", "grade"], **options)
    base = study(table, predictors=["age", "noise"], **options)
    gains, ours, theirs = result.added_value.gains, result.held_out, base.held_out
    for key in ("auc", "brier", "net_benefit"):
        gap = result.procedure.held_out[key].estimate - base.procedure.held_out[key].estimate
        assert gains[key].estimate == pytest.approx(gap)
    rise = (ours["recommended"] - theirs["recommended"]).groupby(ours["event"]).mean()
    assert gains["idi"].estimate == pytest.approx(rise[1] - rise[0])
    table = table.assign(y=(table["ill"] == "yes") * 1)
    small, large = (
        smf.logit(f"y ~ age + noise{more}", table).fit(disp=0) for more in ("", "+ smoker + grade")
    )
    assert result.added_value.test.statistic == pytest.approx(2 * (large.llf - small.llf))
    assert (
        json.loads(results_json(result))["added_value"]["auc"]["estimate"] == gains["auc"].estimate
    )


def test_a_compared_score_may_also_be_a_predictor():
    result = study(ward(1, 300), predictors=["age", "smoker"], compare=["age", "noise"])
    assert [variable.name for variable in result.cohort.variables] == ["age", "smoker"]
    assert [each.column for each in result.comparisons] == ["age", "noise"] and result.predicts


def test_a_specified_model_is_regress_s_own():
    table, names = ward(2, 300), ["age", "smoker", "noise"]
    result = study(table, models=["logistic"], predictors=names)
    theirs = regress(table, "ill", "yes", predictors=names, n_jobs=1)
    assert result.recommended == "logistic" and set(result.validation.chosen) == {"logistic"}
    pd.testing.assert_series_equal(result.inference.table["p"], theirs.table["p"])
    pair = table.dropna().head(1).loc[lambda t: t.index.repeat(2)].assign(age=[61.0, 60.0])
    slope = np.subtract(*logit(result.predict_proba(pair)[:, 1]))
    assert slope == pytest.approx(theirs.table["coef"]["age"])


def test_the_one_standard_error_rule_gives_a_larger_lambda():
    usual, sparse = (study(ward(3, 300), lambda_rule=r).paths["lasso"] for r in ("min", "1se"))
    bound = usual.losses.min() + usual.standard_errors[usual.chosen]
    assert sparse.chosen < usual.chosen
    assert sparse.losses[sparse.chosen] <= bound < sparse.losses[sparse.chosen - 1]


def test_thresholds_are_the_tightest_that_reach_their_targets():
    rng = np.random.default_rng(0)
    risks = rng.random(200).round(2)
    events = rng.random(200) < risks
    cuts = Decision(sensitivity=0.95, specificity=0.9).cutoffs(events, risks)
    low, high = cuts["threshold"], cuts["rule_in"]
    assert (
        np.mean(risks[events] >= low) >= 0.95 > np.mean(risks[events] > risks[risks >= low].min())
    )
    assert (
        np.mean(risks[~events] < high) >= 0.9 > np.mean(risks[~events] < risks[risks < high].max())
    )
    assert Decision().cutoffs(events, risks) == {
        "threshold": pytest.approx(events.mean(), abs=0.0051)
    }
    crossed = Decision(sensitivity=0.5, specificity=0.5).cutoffs(events, risks)
    assert crossed["threshold"] == crossed["rule_in"]


def test_two_thresholds_leave_a_zone_between_them():
    result = study(ward(3, 600), sensitivity=0.95, specificity=0.95)
    held, zones = result.held_out, result.zones
    between = held["recommended"].between(held["threshold"], held["rule_in"], "left")
    assert zones.shares["between"].estimate == pytest.approx(between.mean())
    assert zones.rule_in.measures["specificity"].estimate == pytest.approx(0.95, abs=0.04)
    found = predict_table(result.model, ward(4)).table.groupby("zone")["risk"]
    assert found.max()["rule out"] < found.min()["uncertain"] < found.min()["rule in"]


def test_validate_takes_a_threshold_and_shows_the_development_figures():
    result, new = study(ward(0, 300)), ward(1, 300)
    found, events = validate_model(result.model, new, threshold=0.2), new["ill"] == "yes"
    risks = result.predict_proba(new)[:, 1]
    assert_allclose(
        [found.performance[key].estimate for key in ("sensitivity", "observed_expected", "brier")],
        [
            np.mean(risks[events] >= 0.2),
            events.mean() / risks.mean(),
            brier_score_loss(events, risks),
        ],
    )
    ratios = {key: each for key, each in result.confusion.measures.items() if "likelihood" in key}
    assert found.development_performance == result.procedure.held_out | ratios


def test_development_patients_are_left_out_of_another_file():
    own, new = ward(0, 200), ward(1, 200).assign(patient_id=lambda t: t["patient_id"] + "B")
    mixed = pd.concat([own[:30], new])
    by_identifier = study(own, validate_on=mixed.assign(noise=0.5), patient_id="patient_id")
    by_values = study(own, validate_on=mixed.drop(columns="patient_id"))
    assert [each.cohorts["cohort 1"].rows for each in (by_identifier, by_values)] == [200, 200]
    with pytest.raises(DataError, match="patients of the development table"):
        study(own, validate_on=own[:40].drop(columns="patient_id"))


def test_accepting_a_development_column_does_not_excuse_a_cohorts():
    other = ward(1).drop(columns="patient_id").assign(sodium=lambda t: t["sodium"] * 2.3)
    with pytest.raises(DataError) as caught:
        study(ward(), validate_on=other, accept="sodium")
    accepted = caught.value.questions[0].choices[-1].options
    assert accepted == {"for_cohort": ["cohort 1: accept sodium"]}
    assert study(ward(), validate_on=other, **accepted).cohorts["cohort 1"].rows == 160


@pytest.mark.parametrize(
    ("condition", "first"),
    [("seen>2020", "2021-01-01"), ("seen>=2021", "2021-01-01"), ("seen>2021-06", "2021-07-01")],
)
def test_a_year_or_a_month_stands_for_all_of_it(table, condition, first):
    result = study(table, validate_on=condition, exclude="cohort")
    assert result.cohorts[condition].rows == (table["seen"] >= first).sum()


def test_a_centre_that_was_not_followed_to_the_horizon_has_no_figures_there():
    table = patients("cox", 400).assign(site=np.resize(["early", "late"], 400))
    cut_short = (table["site"] == "late") & (table["months"] > 0.8)
    table.loc[cut_short, ["months", "ill"]] = 0.8, 0
    early, late = study(table, **OPTIONS["cox"], split_by="site").strata[0].strata
    assert np.isfinite(early.performance["observed_expected"].estimate)
    assert np.isnan(late.performance["observed_expected"].estimate)
    assert late.performance["c_index"].lower > 0.5


def test_a_base_that_fills_the_short_model_leaves_room_for_the_marker():
    table = noise(0, 300, 100, 9).assign(x8=lambda t: t["x8"] + 0.9 * (t["ill"] == "yes"))
    base = [f"x{k}" for k in range(8)]
    assert study(table, models="short", base=base).added_value.gains["auc"].lower > 0
    with pytest.raises(DataError, match="no room"):
        study(table, models="short", base=base, size=8)


def test_only_a_case_control_cohort_is_reweighted():
    new = ward(1, 900).drop(columns="patient_id")
    consecutive = new[(new["ill"] == "no") | (new.index % 12 == 0)]
    result = study(ward(0, 300), prevalence=0.05, validate_on=[new, consecutive])
    assert [each.predictions.prevalence for each in result.cohorts.values()] == [0.05, None]

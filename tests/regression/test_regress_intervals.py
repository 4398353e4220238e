"""Late entry, start/stop rows and strata. tests/data/designs.R made the references (survival)."""

import numpy as np
import pandas as pd
import pytest
from designed import DATA, IDLE, R, english_in_chinese_report, report_text
from numpy.testing import assert_allclose

from diagnostat import DataError, regress
from diagnostat.families.late_entry import FollowUp
from diagnostat.regression.description import describe


@pytest.fixture(scope="module")
def people():
    return pd.read_csv(DATA / "survey.csv")


@pytest.fixture(scope="module")
def intervals():
    return pd.read_csv(DATA / "intervals.csv")


def fit(table, outcome="died", **options):
    usual = {"time": "stop", "entry": "start", "predictors": ["age", "marker"], "n_jobs": 1}
    return regress(table, outcome, **usual | options)


def agrees(result, name):
    assert_allclose(result.table[["coef", "se"]].T, [R[name]["coef"], R[name]["se"]], rtol=1e-6)
    if "zph" in R[name]:
        assert_allclose(result.assumption["statistic"], R[name]["zph"], rtol=1e-6)


def halved(table):
    """The same follow-up in twice the rows."""
    middle = (table["start"] + table["stop"]) / 2
    return pd.concat([table.assign(start=middle), table.assign(stop=middle, died=0)])


def test_late_entry_and_strata_match_r(people):
    late = fit(people, **IDLE, time="time", entry="entry", predictors=["age", "smoker", "race"])
    apart = fit(
        people, **IDLE, time="time", entry=None, strata="stratum", predictors=["age", "smoker"]
    )
    for result, name in ((late, "late"), (apart, "stratified")):
        agrees(result, name)
        assert result.overall.statistic == pytest.approx(R[name]["ratio"])
    assert (apart.strata, apart.sets) == (12, None)
    assert late.person_time == (people["time"] - people["entry"]).sum()


def test_intervals_match_r_with_robust_errors(intervals):
    agrees(fit(intervals), "intervals")
    agrees(fit(intervals, strata="centre"), "stratified_intervals")
    recurrent = fit(intervals, "infected")
    agrees(recurrent, "recurrent")
    ever = intervals.groupby("id")["infected"].max().sum()
    assert f"{intervals['infected'].sum()} events, in {ever} patients" in report_text(recurrent)


@pytest.mark.parametrize("seed", range(8))
def test_risk_sets_are_those_counted_one_by_one_however_far_apart_the_hazards(seed):
    rng, n = np.random.default_rng(seed), 5 + 9 * seed
    entry, strata = rng.integers(0, 9, n) * 1.0, rng.integers(0, 1 + seed % 3, n)
    time = entry + rng.uniform(0.1, 6, n)
    y = np.column_stack([time, (rng.random(n) < 0.7) | (np.arange(n) == 0)])
    sets, hazards = FollowUp(y, entry, strata).risk_sets, np.exp(rng.normal(0, 25, n))
    at = sets.events[:, None]
    at_risk = (entry < time[at]) & (time >= time[at]) & (strata == strata[at])
    assert_allclose(sets.totals(hazards), at_risk @ hazards, rtol=1e-12)
    assert_allclose(sets.exposure(hazards[sets.events]), hazards[sets.events] @ at_risk, rtol=1e-12)


def test_cutting_follow_up_more_finely_changes_nothing(intervals):
    whole, cut = (fit(each, per={"age": "sd"}) for each in (intervals, halved(intervals)))
    agrees(cut, "intervals")
    by_patient = intervals.groupby("id").first()
    assert cut.table.loc["age", "step"] == pytest.approx(by_patient["age"].std())
    assert cut.person_time == whole.person_time == (intervals["stop"] - intervals["start"]).sum()
    assert cut.median_follow_up == whole.median_follow_up
    described, deaths = describe(cut, 9), intervals["died"].sum()
    assert described.sizes == (160 - deaths, deaths)
    assert described.rows[1].overall.mean == pytest.approx(by_patient["marker"].mean())
    text = report_text(cut)
    assert f"occurred in {deaths} ({100 * deaths / 160:.1f}%)" in text
    assert "values of marker were updated" in text and "(n = 160)" in text
    assert not english_in_chinese_report(cut)


def test_a_final_status_copied_to_every_row_counts_once(intervals):
    result = fit(intervals.assign(died=intervals.groupby("id")["died"].transform("max")))
    agrees(result, "intervals")
    assert "status at the end of the last one" in report_text(result)


def test_what_differs_only_between_strata_or_times_is_left_out(intervals):
    given = halved(intervals).assign(is_west=lambda t: (t["centre"] == "west") * 1)
    early, late = given[given["start"] < 9], given[given["stop"] > 9]
    early = early.assign(
        died=early["died"] * (early["stop"] <= 9), stop=early["stop"].clip(upper=9)
    )
    given = pd.concat([early.assign(later=0), late.assign(start=late["start"].clip(9), later=1)])
    terms = ["is_west", "age", "later", "marker"]
    result = fit(given, strata="centre", predictors=terms, accept=terms)
    assert set(result.aliased) == {"is_west", "later"} and not result.separating
    assert_allclose(result.table["coef"].dropna(), R["stratified_intervals"]["coef"], rtol=1e-6)


@pytest.mark.parametrize("formula", ["x + z", "x * z"])
def test_a_blank_baseline_value_is_imputed_from_the_whole_follow_up(formula):
    rng, n = np.random.default_rng(2), 900
    x, z = rng.normal(size=(2, n))
    time = rng.exponential(3 * np.exp(-x))
    patients = pd.DataFrame({"id": [f"P{k}" for k in range(n)], "x": x, "z": z, "end": time})
    rows = patients.merge(pd.DataFrame({"start": [0.0, 1, 2, 3]}), "cross").query("start < end")
    rows["stop"] = np.minimum(rows["start"] + 1, rows["end"])
    rows["died"] = rows["stop"] == rows.pop("end")
    options = {"formula": formula, "predictors": None, "univariable": False}
    complete = fit(rows, **options).table.loc["x", "coef"]
    rows.loc[rows["id"].isin(patients["id"][rng.random(n) < 0.35]), "x"] = np.nan
    imputed = fit(rows, imputations=4, **options)
    assert imputed.table.loc["x", "coef"] == pytest.approx(complete, abs=0.1)
    assert imputed.incomplete == rows.loc[rows["x"].isna(), "id"].nunique()


def test_rows_with_no_place_are_counted_in_the_flow(intervals):
    alive = intervals.index[intervals["died"] == 0]
    given = intervals.astype({"start": float})
    given.loc[alive[0], "start"], given.loc[alive[1], "centre"] = np.nan, None
    given.loc[alive[2], "start"] = given.loc[alive[2], "stop"]
    result = fit(given, strata="centre")
    reasons = ["no stratum", "no time of entry", "no time at risk"]
    assert result.cohort.flow.left_out == dict.fromkeys(reasons, 1)
    assert result.rows == len(intervals) - 3


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        (lambda t: t["start"].mask(t.index == 4, 500), "entry_after_exit"),
        (
            lambda t: t["start"].mask((t.index < 40) & (t["died"] == 1), t["stop"]),
            "entry_after_exit",
        ),
        (0, "overlapping_intervals"),
    ],
)
def test_impossible_intervals_are_asked_about_once(intervals, start, kind):
    given = intervals.assign(start=start)
    with pytest.raises(DataError) as raised:
        fit(given)
    (question,) = raised.value.questions
    assert question.kind == kind
    assert fit(given, **question.choices[0].options).table["se"].gt(0).all()


def test_intervals_without_an_identifier_are_pointed_out(intervals):
    assert any("`patient_id`" in each for each in fit(intervals.drop(columns="id")).cautions)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": None}, "Name the column of its end"),
        (
            {"time": "start", "entry": "stop", "predictors": "age", "accept": "marker"},
            "seldom after",
        ),
        ({"entry": "stop"}, "given as both"),
        ({"entry": "day"}, "holds dates"),
    ],
)
def test_what_cannot_be_right_is_refused(intervals, options, message):
    with pytest.raises(DataError, match=message):
        fit(intervals.assign(day=pd.date_range("2020-01-01", periods=len(intervals))), **options)

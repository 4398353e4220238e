"""Competing risks from the table to the report, and on to new patients."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pages import Page
from studies import study

from diagnostat import (
    DataError,
    load_model,
    predict_table,
    regress,
    run_study,
    update_model,
    validate_model,
    write_regression,
    write_study,
)
from diagnostat.report.analyses.update import update_report
from diagnostat.report.analyses.validation import validation_report
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.text.language import Say

DATA = Path(__file__).parent.parent / "data"
TABLE = pd.read_csv(DATA / "competing.csv")
FROM_R = json.loads((DATA / "competing.json").read_text())
KIND = {"time": "months", "competing": "other death"}
# Words that are true only where nothing competes.
WRONG = re.compile(
    r"(?<!reverse )Kaplan|[Ll]og-rank|Cox (?:regression|model)|\bHR\b|[Ss]urvival"
    r"|(?<!ubdistribution )\b[Hh]azard|Free of the event"
)


def true_risk(table, months, share=0.35):
    index = 0.9 * table["marker"] + 0.6 * (table["stage"] == "late")
    return 1 - (1 - share * (1 - np.exp(-months / 30))) ** np.exp(index)


def registry(n, seed=0, share=0.35):
    """Fine and Gray's model holds, and most patients die of something else."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"marker": rng.normal(size=n).round(2), "noise": rng.random(n).round(2)})
    table["stage"] = rng.choice(["early", "late"], n)
    grid, drawn = np.arange(1, 400) / 2, rng.random(n)
    reached = np.array([true_risk(table, each, share) for each in grid]) >= drawn
    is_event, end = reached[-1], rng.uniform(30, 120, n)
    first = np.where(is_event, grid[reached.argmax(axis=0)], rng.exponential(30, n))
    status = np.where(first > end, "alive", np.where(is_event, "relapse", "other death"))
    return table.assign(months=np.minimum(first, end).round(1) + 0.1, status=status)


@pytest.fixture(scope="module")
def studied():
    models = ["short", "full", "score", "lasso", "forest"]
    options = {"horizon": [60, 24], "models": models, "holdout": 0.3, **KIND}
    return study(registry(1000), outcome="status", event="relapse", **options)


@pytest.fixture(scope="module")
def written(studied, tmp_path_factory):
    folder = tmp_path_factory.mktemp("competing") / "study"
    write_study(studied, folder)
    return folder


def test_every_models_mean_risk_is_the_true_cumulative_incidence(studied):
    new = registry(4000, seed=1)
    for name in studied.model.models:
        risks = predict_table(studied.model, new, model=name).table
        assert risks["risk"].mean() == pytest.approx(true_risk(new, 60).mean(), abs=0.035), name
        assert risks["risk:24"].mean() == pytest.approx(true_risk(new, 24).mean(), abs=0.035), name
    assert set(predict_table(studied.model, new).table["predicted"]) == {
        "relapse",
        "alive | other death",
    }


def test_the_report_has_the_curves_and_no_word_that_is_only_true_of_survival(written):
    page = Page(written / "report.html")
    body = re.sub(
        r"(?s)<section id=\"references\">.*?</section>|<script.*?</script>", "", page.source
    )
    assert WRONG.findall(re.sub(r"<[^>]+>", " ", body)) == []
    for words in ("Gray's test gave", "sHR", "Aalen–Johansen", "allow for the competing event"):
        assert words in page.text
    figures = {path.stem for path in (written / "figures").glob("*.png")}
    assert {"incidence", "nomogram", "decision_curve"} <= figures


def test_the_saved_model_and_the_files_keep_the_competing_event(studied, written):
    saved, held_out = load_model(written / "model.zip"), pd.read_csv(written / "held_out.csv")
    assert saved.outcome == studied.model.outcome
    assert saved.outcome.competing == ("other death",)
    statuses = registry(1000)["status"].to_numpy()[held_out["row"] - 1]
    assert_allclose(held_out["competing"], statuses == "other death")
    assert_allclose(held_out["event"], statuses == "relapse")
    again = run_study(registry(1000), plan=written / "study.toml", models="short", n_jobs=1)
    assert again.cohort.outcome == saved.outcome


def test_validation_and_updating_allow_for_the_competing_event(studied):
    alike = validate_model(studied.model, registry(1500, seed=2))
    assert alike.performance["observed_expected"].estimate == pytest.approx(1, abs=0.12)
    sicker = registry(800, seed=3, share=0.6)
    updated = update_model(studied.model, sicker)
    assert updated.before.performance["observed_expected"].lower > 1.2
    found = predict_table(updated.model, sicker).table["risk"].mean()
    assert found == pytest.approx(true_risk(sicker, 60, 0.6).mean(), abs=0.035)
    for report in (validation_report(alike, Say()), update_report(updated, None, Say())):
        blocks = [b for part in report.parts if part.title != "References" for b in part.blocks]
        assert WRONG.findall(repr(blocks)) == []


def test_new_patients_must_have_their_competing_events_recorded(studied):
    new = registry(300, seed=4)
    hidden = validate_model(studied.model, new.replace({"other death": "alive"}))
    assert any("None of these patients had the competing" in n for n in hidden.cohort.cautions)
    with pytest.raises(DataError, match="stroke"):
        validate_model(studied.model, new.replace({"other death": "stroke"}))


@pytest.mark.parametrize("time", ["time", "tied"])
def test_regress_gives_crr_and_both_causes_cox_models(time):
    result = regress(TABLE[["a", "b", "c", time, "status"]], "status", time=time, competing=2)
    expected = FROM_R[time]
    assert_allclose(result.table["subdistribution_hazard_ratio"], np.exp(expected["coef"]))
    assert_allclose(result.table["se"], expected["se"], atol=1e-8)
    assert_allclose([c.estimates["coef"] for c in result.causes], expected["cause_coef"], atol=1e-7)
    assert_allclose([c.estimates["se"] for c in result.causes], expected["cause_se"], atol=1e-7)


def test_an_effect_that_comes_through_the_competing_event_is_named_as_such(tmp_path):
    rng = np.random.default_rng(0)
    frail, blank = rng.normal(size=600).round(2), rng.random(600) < 0.1
    times = np.array([rng.uniform(5, 20, 600), rng.exponential(10, 600), rng.exponential(5, 600)])
    times[2] *= np.exp(-frail)
    table = pd.DataFrame({"frail": np.where(blank, np.nan, frail), "years": times.min(axis=0)})
    table["status"] = times.argmin(axis=0)
    result = regress(table, "status", time="years", competing=2, imputations=5, n_jobs=1)
    write_regression(result, tmp_path / "out")
    assert "frail with the cumulative incidence may come" in Page(tmp_path / "out/report.html").text
    causes = pd.read_csv(tmp_path / "out" / "cause_specific.csv").set_index("cause")
    assert_allclose(causes.loc[["event", "competing"], "coef"], [0, 1], atol=0.17)


def statuses(labels, **options):
    table = TABLE[["a", "time"]].assign(status=np.resize(labels, len(TABLE)))
    return prepare_cohort(table, "status", time="time", analysis="regress", **options)


@pytest.mark.parametrize(
    ("labels", "options", "codes"),
    [
        ([0, 1, 2, 3], {"competing": "2,3"}, [0, 1, 2, 2]),
        ([0, 1, 2], {"competing": [1], "event": 2}, [0, 2, 1]),
        ([1, 2], {"competing": 2.0}, [1, 2]),
        (["存活", "复发", "死亡, 其他"], {"competing": "死亡, 其他", "event": "复发"}, [0, 1, 2]),
    ],
)
def test_statuses_are_sorted_into_three(labels, options, codes):
    y = statuses(labels, **options).y[: len(codes)]
    assert_allclose(y[:, 1] + 2 * y[:, 2], codes)


def test_each_answer_about_a_fourth_status_settles_it():
    given = {"event": 1, "competing": 2}
    with pytest.raises(DataError) as asked:
        statuses([0, 1, 2, 3], **given)
    (question,) = asked.value.questions
    found = [statuses([0, 1, 2, 3], **given | each.options).y for each in question.choices]
    assert [(len(y), y[:, 2].sum()) for y in found] == [
        *((240, 60), (240, 120), (240, 120)),
        *((180, 60), (180, 60)),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "time", "competing": 7}, "has no label '7'"),
        ({"time": "time", "competing": 1, "event": 1}, "cannot compete with itself"),
        ({"competing": 2}, "needs the follow-up time"),
        ({"time": "time", "family": "fine_gray"}, "Give the label of the competing event"),
        ({"time": "time", "competing": 2, "intervals": "profile"}, "no true likelihood"),
        ({"time": "time", "competing": 2, "strata": "group"}, "competing"),
    ],
)
def test_what_cannot_be_meant_is_refused(options, message):
    with pytest.raises(DataError, match=message):
        regress(TABLE, "status", predictors=["a"], **options)

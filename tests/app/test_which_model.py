"""The app uses the model that the user last made or chose, and every result names it."""

import html

import numpy as np
import pandas as pd
import pytest
from studies import ward
from visitor import QUICK, Form, Visitor, upload

from diagnostat import load_model


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return Visitor(tmp_path_factory.mktemp("app"))


@pytest.fixture(scope="module")
def clinic():
    """Where the illness is much rarer than on the ward."""
    table = ward(seed=1, n_rows=240).drop(columns="grade")
    return table[(table["ill"] == "no") | (table.index % 3 == 0)]


@pytest.fixture(scope="module")
def study(user):
    run = user.open(ward().drop(columns="grade"), "ward.csv")
    return user.submit(run, "study", outcome="ill", event="yes", threshold=0.4, **QUICK)


@pytest.fixture(scope="module")
def update(user, study, clinic):
    run = user.open(clinic, "clinic.csv", model=study)
    return user.submit(run, "update", method="intercept", threshold=0.15)


def made(run):
    return (run.results / "model.zip").read_bytes()


def used(run):
    assert run.state == "done", run.error
    return run.input("model").read_bytes()


def test_a_prediction_after_an_update_uses_the_updated_model_and_says_so(user, update, clinic):
    assert Form(user.page(update, "/options?goal=predict")).values["saved"] == [update.id]
    run = user.submit(update, "predict")
    risks = pd.read_csv(run.results / "predictions.csv")["risk"]
    assert risks.mean() == pytest.approx((clinic["ill"] == "yes").mean(), abs=0.002)
    facts = user.facts(run)
    assert facts == user.facts(update)
    assert facts == {
        "File": user.download(f"/runs/{update.id}/files/model.zip")[0],
        "Source": f"The update of {update.names['model']} on clinic.csv",
        "Updating": "Updated: Correct the average risk",
        "Model": "Short equation",
        "Outcome": "ill",
        "Threshold": "15.0%",
    }
    assert all(fact in user.page(run, "/files/report.html") for fact in facts.values())
    assert "clinic_updated_model" in user.download(f"/runs/{run.id}/files/predictions.csv")[0]


def test_each_model_is_listed_and_downloaded_under_its_own_name(user, study, update):
    first, second = (user.download(f"/runs/{r.id}/files/model.zip")[0] for r in (study, update))
    assert first.startswith("ward_model_") and second.startswith("clinic_updated_model_")
    listed = user.client.get("/model").text
    assert f">Model · {first}" in listed and f">Updated model · {second}" in listed


def test_the_updated_model_is_still_used_after_a_detour(user, update):
    analysed = user.submit(update, "resample", outcome="ill")
    read_again = user.post(f"/runs/{update.id}/table")
    for run in (analysed, read_again):
        assert used(user.submit(run, "predict")) == made(update)


def test_a_new_study_takes_over_from_the_model_that_came_with_its_table(user, study, clinic):
    run = user.open(clinic, "clinic.csv", model=study)
    own = user.submit(run, "study", outcome="ill", event="yes", **QUICK)
    assert used(user.submit(own, "predict")) == made(own) != made(study)


def test_the_model_before_the_update_is_used_when_that_is_what_the_form_says(user, study, update):
    assert used(user.submit(update, "predict", saved="")) == made(study)
    assert used(user.submit(update, "update", method="none")) == made(study)


def test_a_validation_names_the_model_and_threshold_that_it_judged(user, study, clinic):
    predicted = user.submit(user.open(clinic, "clinic.csv", study), "predict", model="logistic")
    facts = user.facts(user.submit(predicted, "validate", threshold=0.25))
    assert facts["Model"] == user.facts(predicted)["Model"] == "Logistic regression"
    assert (facts["Source"], facts["Updating"]) == ("The study of ward.csv", "Not updated")
    assert facts["Threshold"] == "25.0%"


def test_a_saved_model_is_not_judged_on_another_analysis_outcome(user, study, clinic):
    balanced = user.submit(user.open(clinic, "clinic.csv", study), "resample", outcome="smoker")
    assert "outcome" not in Form(user.page(balanced, "/options?goal=validate")).values


def test_an_answer_does_not_outlast_the_model_that_asked_for_it(user, study, update, clinic):
    run = user.open(clinic.assign(sodium=clinic["sodium"] * 10), "other units.csv", study)
    asked = user.submit(run, "predict")
    answered = user.answer(asked, asked.questions[0]["choices"][0]["label"]["en"])
    assert answered.state == user.submit(answered, "predict").state == "done"
    assert user.submit(answered, "predict", saved=update.id).state == "asked"


def test_one_patients_page_names_an_uploaded_model(user, update):
    run = user.post("/model", model=upload(made(update), "from Li.zip"))
    page = html.unescape(user.page(run, "/files/calculator.html"))
    for words in ("from Li.zip", "A file that you opened", "Updated: Correct the average risk"):
        assert words in page and words in user.facts(run).values()
    assert "short equation" in page.lower() and "15.0%" in page


def test_a_survival_model_is_named_with_its_horizons_in_either_language(user):
    table = ward().drop(columns="grade")
    table["months"] = np.random.default_rng(0).exponential(30, len(table)).round(1) + 0.1
    options = {"outcome": "ill", "event": "yes", "time": "months", "horizon": "12, 24"}
    built = user.submit(user.open(table, "followed.csv"), "study", **options, **QUICK)
    run = user.submit(built, "predict", lang="zh")
    assert load_model(run.input("model")).outcome.horizons == (12, 24)
    assert user.facts(run)["Risk by"] == "1 year and 2 years"
    assert "基于 followed.csv 的建模研究" in user.page(run, "/files/report.html")

"""`holdout`: a random validation set that the saved model has never seen."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from outcomes import OPTIONS, patients
from sklearn.metrics import roc_auc_score
from studies import study, ward

from diagnostat import DataError, Plan, load_model, save_model
from diagnostat.study.cohorts.membership import membership_table
from diagnostat.study.preparation import prepare_study


def drawn(table, **options):
    """The rows of the training set and of the validation set, without fitting anything."""
    plan = Plan.of(**{"outcome": "ill", "event": "yes", "holdout": 0.3} | options)
    prepared = prepare_study(plan, table)
    return prepared.cohort.rows, prepared.sources[0].drawn.cohort.rows


def membership(result):
    return membership_table(result.cohort, result.cohorts)


@pytest.mark.parametrize("family", OPTIONS)
def test_the_model_is_that_of_the_training_set_alone(family):
    table = patients(family, 200)
    result = study(table, holdout=0.3, **OPTIONS[family])
    where = membership(result)["cohort"]
    assert where.value_counts().to_dict() == {"development": 140, "validation": 60}
    alone = study(table[where == "development"], **OPTIONS[family])
    values = result.cohorts["validation"].cohort.values
    assert_array_equal(
        result.cohorts["validation"].predictions.scores[0], alone.model.scores(values)
    )
    assert result.procedure.held_out == alone.procedure.held_out


def test_the_validation_patients_values_change_nothing_in_the_saved_model(tmp_path):
    table = ward(0, 200)
    first = study(table, holdout=0.3)
    held = (membership(first)["cohort"] == "validation").to_numpy()
    changed = table.assign(grade=table["grade"].mask(held, "mid"), age=table["age"] + 7 * held)
    changed.loc[np.flatnonzero(held)[:4], "smoker"] = "former"
    changed.loc[np.flatnonzero(held)[5:25], "sodium"] = np.nan
    second = study(changed, holdout=0.3)
    for name, result in (("first", first), ("second", second)):
        # Its record of the study recognises the whole table, and is compared below.
        save_model(replace(result.model, development=None), tmp_path / name)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert first.model.development.summaries[0] == second.model.development.summaries[0]
    assert first.procedure.held_out == second.procedure.held_out
    # A label that fell only among them costs neither a question nor a patient.
    assert second.cohorts["validation"].rows == 60
    assert "4 rows" in second.cohorts["validation"].notes[-1]


@pytest.mark.parametrize("family", OPTIONS)
def test_each_kind_of_outcome_is_balanced(family):
    table = patients(family, 300)
    kinds = pd.qcut(table["ill"], 5) if family == "gaussian" else table["ill"]
    for seed in range(3):
        held = pd.Series(table.index.isin(drawn(table, seed=seed, **OPTIONS[family])[1]))
        found = held.groupby(kinds).agg(["sum", "size"])
        assert (abs(found["sum"] - 0.3 * found["size"]) <= 1).all()


def test_the_split_depends_on_the_seed_and_not_on_row_order_or_predictors():
    table = ward(0, 200)
    shuffled = table.sample(frac=1, random_state=1)

    def held(table, **options):
        return set(table["patient_id"].iloc[drawn(table, **options)[1]])

    assert (
        held(table) == held(shuffled) == held(table, predictors=["sodium"]) != held(table, seed=1)
    )


@pytest.mark.parametrize("identified", [True, False])
def test_a_patients_visits_and_a_rows_copies_stay_together(identified):
    table = pd.concat([ward(0, 100)] * 2, ignore_index=True)
    if identified:
        table["noise"] = np.random.default_rng(0).normal(size=200)
    training, validation = drawn(table if identified else table.drop(columns="patient_id"))
    assert len(validation) == 60 and not {*training % 100} & {*validation % 100}


def test_joined_rows_share_their_records_cohort():
    whole = ward(0, 100)
    parts = [whole.assign(sodium=np.nan), whole[["patient_id", "sodium"]]]
    result = study(pd.concat(parts, ignore_index=True), holdout=0.3, join_rows="patient_id")
    where = membership(result)["cohort"].to_numpy()
    assert_array_equal(where[:100], where[100:])
    assert (result.rows, np.sum(where == "validation")) == (70, 60)


def test_the_patients_of_a_counted_row_are_drawn_one_by_one():
    """Whole rows would put a pattern's cases in one set and its controls in the other."""
    table = pd.DataFrame(
        {
            "test": ["no", "no", "yes", "yes"],
            "ill": ["no", "yes", "no", "yes"],
            "n": [400, 100, 100, 400],
        }
    )
    result = study(table, holdout=0.3, counts="n")
    found = membership(result)
    assert_array_equal(found["patients:development"] + found["patients:validation"], table["n"])
    assert (result.rows, found["patients:validation"].sum()) == (700, 300)
    assert result.cohorts["validation"].performance["auc"].estimate == pytest.approx(0.8, abs=0.05)


def test_a_code_among_the_validation_patients_is_asked_about_once():
    table = ward(0, 200)
    table.loc[drawn(table)[1][:5], "age"] = 999
    with pytest.raises(DataError) as caught:
        study(table, holdout=0.3)
    (question,) = caught.value.questions
    assert question.choices[0].options == {"missing": ["age=999"]}
    for choice in (each for each in question.choices if "exclude" not in each.options):
        assert study(table, holdout=0.3, **choice.options).cohorts["validation"].rows == 60


def test_it_combines_with_centres_and_with_other_cohorts():
    table = ward(0, 400).assign(centre=np.resize([*"abcd"], 400))
    result = study(table, holdout=0.3, split_by="centre", validate_on="centre=d", subgroup="smoker")
    found = pd.crosstab(table["centre"], membership(result)["cohort"])
    assert_allclose(found["validation"], [30, 30, 30, 0], atol=1.5)
    assert found["centre=d"].tolist() == [0, 0, 0, 100] and result.scheme.levels == (*"abc",)
    held = table[membership(result)["cohort"] == "validation"].query("smoker == 'yes'")
    smokers = result.cohorts["validation"].strata[0].strata[1]
    expected = roc_auc_score(held["ill"], result.predict_proba(held)[:, 1])
    assert smokers.performance["auc"].estimate == pytest.approx(expected)


def test_conversions_and_scores_reach_every_cohort():
    table = ward(0, 300).assign(site=np.resize([*"aab"], 300), score=lambda t: -t["age"])
    other = ward(1).drop(columns="patient_id").assign(score=lambda t: -t["age"])
    options = {"holdout": 0.3, "validate_on": ["site=b", other], "compare": "score"}
    plain, converted = study(table, **options), study(table, convert="age=x*12", **options)
    assert converted.pooled_cohorts["auc"].centres == 2  # the validation set is no centre
    age = [variable.name for variable in plain.cohort.variables].index("age")
    for name, each in converted.cohorts.items():
        assert_allclose(each.cohort.values[:, age], 12 * plain.cohorts[name].cohort.values[:, age])
    held = table[membership(plain)["cohort"] == "validation"].dropna(subset="score")
    (score,) = plain.cohorts["validation"].comparisons
    assert score.auc.estimate == pytest.approx(roc_auc_score(held["ill"], -held["score"]))


def test_a_share_that_leaves_too_few_is_refused():
    with pytest.raises(DataError, match=r"Holding out 0\.001 leaves"):
        drawn(ward(), holdout=0.001)


@pytest.mark.parametrize(
    ("lang", "names"), [("en", ("Training set", "Validation set")), ("zh", ("训练集", "验证集"))]
)
def test_the_files_agree_and_the_report_has_both_sets(cli, lang, names):
    table = ward(0, 203)
    table.loc[[4, 50, 99], "ill"] = None
    table.to_csv("ward.csv", index=False)
    quick = ("--models", "short", "--folds", 2, "--repeats", 1, "--bootstraps", 0, "--jobs", 1)
    asked = ("--outcome", "ill", "--event", "yes", "--holdout", 0.3, "--lang", lang)
    assert cli("study", "ward.csv", *asked, *quick, "--no-importance")[0] == 0
    where = pd.read_csv("results/cohorts.csv", index_col="row")["cohort"]
    assert where.index[where == "excluded"].tolist() == [5, 51, 100]
    assert {*pd.read_csv("results/held_out.csv")["row"]} == {*where.index[where == "development"]}
    held = table[(where == "validation").to_numpy()]
    expected = roc_auc_score(held["ill"], load_model("results/model.zip").predict_proba(held)[:, 1])
    found = json.loads(Path("results/results.json").read_bytes())
    assert found["cohorts"]["validation"]["auc"]["estimate"] == pytest.approx(expected)
    page = Path("results/report.html").read_text(encoding="utf-8")
    for name, size in zip(names, (140, 60), strict=True):
        assert re.search(rf"{name}\s?.n\s=\s{size}", page)
    assert re.search(r"203\D+3\D+200", page)
    assert not re.search("xternal validation|外部验证|建模队列|evelopment cohort", page)

"""`where` and `derive` in a study, and in all that is later done with its model."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from raw_export import (
    DERIVE,
    PREDICTORS,
    PRESSURE,
    QUICK,
    WHERE,
    by_hand,
    export,
    studied,
    study_of,
)

from diagnostat import (
    load_model,
    predict_table,
    run_study,
    save_model,
    update_model,
    validate_model,
)
from diagnostat.errors import DataError
from diagnostat.study.cohorts.membership import membership_table
from diagnostat.study.export import results_json
from diagnostat.study.plan_file import plan_toml
from diagnostat.tables.answers import merge_options
from diagnostat.tables.cohort import prepare_cohort


def risks(model, table, **answers):
    return model.predict_proba(table, **answers)[:, 1]


def questions(call):
    with pytest.raises(DataError) as stopped:
        call()
    assert stopped.value.questions, stopped.value
    return stopped.value.questions


def test_it_is_the_study_of_the_table_that_a_spreadsheet_would_give(tmp_path):
    table, result = by_hand(export()), studied()
    ready = table[table.included]
    plain = run_study(ready, "ill", predictors=PREDICTORS, models="logistic", **QUICK)
    save_model(result.model, tmp_path / "model.zip")
    saved = load_model(tmp_path / "model.zip")
    assert_allclose(risks(saved, export()[table.included]), risks(plain.model, ready))
    assert_allclose(risks(saved, ready[PREDICTORS]), risks(plain.model, ready))
    assert list(result.cohort.flow.left_out.values()) == [
        (~table.adult).sum(),
        (table.adult & (table.diagnosis == "liver cancer")).sum(),
        (table.adult & table.diagnosis.isna()).sum(),
    ]
    cohorts = membership_table(result.cohort, {}).cohort
    assert cohorts.tolist() == np.where(table.included, "development", "excluded").tolist()


def test_excluded_rows_raise_no_question_and_change_nothing():
    table, out = (
        export().astype({"neutrophils": object, "ill": object}),
        ~by_hand(export()).included,
    )
    table.loc[out, ["neutrophils", "sex", "ill", PRESSURE]] = ["clotted", "?!", "lost", 999]
    assert results_json(study_of(table)) == results_json(studied())


def test_predict_flags_but_does_not_refuse_those_whom_the_study_would_exclude():
    table, saved = export(seed=1), studied().model
    known, found = by_hand(table), predict_table(saved, table.drop(columns=["ill", "seen"])).table
    assert found.risk.notna().all()
    assert (found.criteria_not_met.str.contains("age ≥ 18") == ~known.adult).all()
    assert (
        (found.criteria_not_met != "") == ~known.adult | (known.diagnosis == "liver cancer")
    ).all()
    assert_allclose(found.NLR, known.NLR)
    lacking = predict_table(saved, table.drop(columns="diagnosis"))
    assert any("does not show who meets" in note for note in lacking.notes)
    assert_allclose(lacking.table.risk, found.risk)
    assert_allclose([risks(saved, table.iloc[[k]])[0] for k in range(8)], found.risk[:8])
    women = predict_table(saved, table, where="sex=female").table
    assert (women.risk.isna() == (table.sex == "male")).all()
    assert set(women.reason) == {"", "Excluded: sex ≠ female"}


def test_a_source_in_another_unit_or_with_a_code_cannot_hide_in_a_comparison():
    table, saved = export(seed=1), studied().model
    table.loc[0, PRESSURE] = 999
    assert predict_table(saved, table).table.reason[0].endswith(PRESSURE)
    table = export(seed=1)
    in_kpa = table.assign(**{PRESSURE: table[PRESSURE] / 7.5})
    (question,) = questions(lambda: risks(saved, in_kpa))
    assert_allclose(risks(saved, in_kpa, **question.choices[0].options), risks(saved, table))


def test_another_hospitals_names_and_labels_are_matched_and_its_update_keeps_both():
    saved, table = studied().model, export(seed=1)
    theirs = table.rename(columns={"lymphocytes": "淋巴细胞", "diagnosis": "dx"})
    theirs["dx"] = theirs.dx.replace("liver cancer", "HCC")
    asked = questions(lambda: validate_model(saved, theirs))
    assert [each.columns for each in asked] == [("lymphocytes",), ("diagnosis",)]
    answers = {"rename": ["淋巴细胞=lymphocytes", "dx=diagnosis"]}
    (label,) = questions(lambda: validate_model(saved, theirs, **answers))
    answers = merge_options(answers, next(c for c in label.choices if "cancer" in c.label).options)
    assert validate_model(saved, theirs, **answers).rows == by_hand(table).included.sum()
    updated = update_model(saved, theirs, method="intercept", **answers).model
    found = predict_table(updated, theirs).table
    assert_allclose(found.risk, risks(updated, table))
    assert_allclose(found.NLR, found.neutrophils / found["淋巴细胞"])


def test_a_criterion_about_the_studys_own_dates_can_be_lifted():
    saved = study_of(export(), where=["admitted<=2020", "seen-admitted>=30"]).model
    table = export(seed=1)
    table["admitted"] = (pd.to_datetime(table.admitted) + pd.DateOffset(years=3)).astype(str)
    table["seen"] += pd.DateOffset(years=3)
    (question,) = questions(lambda: validate_model(saved, table))
    assert validate_model(saved, table, **question.choices[0].options).rows == len(table)


def test_criteria_hold_in_every_validation_cohort():
    own, other = by_hand(export()), export(seed=1)
    result = study_of(export(), validate_on=["centre=B", other], holdout=0.25)
    sizes = [each.rows for each in result.cohorts.values()]
    assert sizes[1:] == [(own.included & (own.centre == "B")).sum(), by_hand(other).included.sum()]
    cohorts = membership_table(result.cohort, result.cohorts).cohort
    assert ((cohorts == "excluded") == ~own.included).all()


def test_a_validation_file_that_lacks_a_source_offers_to_do_without_what_is_made_of_it():
    other = export(seed=1).drop(columns="lymphocytes")
    (question,) = questions(lambda: study_of(export(), validate_on=[other]))
    assert {"exclude": ["NLR"]} in [each.options for each in question.choices]


def test_a_derived_time_and_criteria_on_it_do_not_stand_in_the_way_of_prediction():
    options = {"derive": [*DERIVE, "days=days(admitted, seen)"], "where": [*WHERE, "days>=30"]}
    saved = study_of(export(), time="days", horizon=365, models="cox", **options).model
    table = export(seed=1)
    found = predict_table(saved, table.drop(columns=["ill", "seen"]))
    assert not any("days" in note for note in found.notes)
    long_enough = (table.seen - pd.to_datetime(table.admitted)).dt.days >= 30
    assert validate_model(saved, table).rows == (by_hand(table).included & long_enough).sum()


def test_patients_left_out_by_identifier_reach_no_shareable_file(tmp_path):
    export().to_csv(path := tmp_path / "table.csv", index=False)
    gone = export().id[by_hand(export()).included].iloc[[5, 50]].tolist()
    result = study_of(path, where=[*WHERE, f"id not in ({gone[0]}, {gone[1]}) and age<200"])
    assert result.cohort.flow.left_out["left out by id"] == 2
    save_model(result.model, tmp_path / "model.zip")
    manifest = zipfile.ZipFile(tmp_path / "model.zip").read("model.json").decode()
    assert "[id]" not in manifest and "[age] < 200" in manifest
    (plan := tmp_path / "study.toml").write_text(plan_toml(result.plan), "utf-8")
    said = [plan.read_text("utf-8"), str(result.cohort.answers), *result.cohort.decisions]
    assert not any(str(each) in text for each in gone for text in said)
    assert (run_study(plan=plan, n_jobs=1).cohort.rows == result.cohort.rows).all()


def test_one_patients_text_in_a_criterions_column_is_not_kept_however_often_they_came():
    table = pd.concat([export(), *[export().iloc[[7]].assign(diagnosis="Mrs Li's case")] * 3])
    table.iloc[7, table.columns.get_loc("diagnosis")] = "Mrs Li's case"
    cohort = prepare_cohort(table, "ill", where=WHERE[1], predictors="sex", patient_id="id")
    (source,) = cohort.sources
    assert {*source.variable.levels} == {"hepatitis", "cirrhosis", "liver cancer", "(other)"}

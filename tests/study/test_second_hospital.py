"""A table with other names and codes must give the risks of the same table with the model's."""

import shlex

import numpy as np
import pandas as pd
import pytest
from hospitals import MATCHES, patients, second_export
from studies import study

from diagnostat import load_model, predict_table, save_model, update_model, validate_model
from diagnostat.errors import DataError
from diagnostat.fitted.matching.likeness import name_likeness
from diagnostat.tables.answered import open_answered
from diagnostat.tables.answers import merge_options

NEW = patients(1)
THEIRS = second_export(NEW)


def fitted(table, **options):
    return study(table, models="logistic", folds=2, repeats=1, **options)


@pytest.fixture(scope="module")
def saved():
    return fitted(patients(0)).model


def asked(call, *arguments, **options):
    with pytest.raises(DataError) as raised:
        call(*arguments, **options)
    assert raised.value.questions, raised.value
    return raised.value.questions


def first_choices(questions):
    return merge_options(*(each.choices[0].options for each in questions))


def same(first, second):
    np.testing.assert_allclose(first, second, rtol=1e-9)


def reloaded(model, folder):
    save_model(model, folder / "model.zip")
    return load_model(folder / "model.zip")


def test_columns_and_then_labels_are_asked_about_with_likely_matches_first(saved):
    columns = asked(validate_model, saved, THEIRS)
    assert first_choices(columns) == {"rename": MATCHES["rename"]}
    assert [each.is_likely for each in columns] == [True, True, True, False]
    labels = asked(validate_model, saved, THEIRS, rename=MATCHES["rename"])
    assert [(each.label, each.is_likely) for each in labels] == [
        *(("1", False), ("2", False), ("0", True), ("1", True))
    ]
    assert first_choices(labels[2:]) == {"recode": ["ill=0:no", "ill=1:yes"]}
    result = validate_model(saved, THEIRS, **MATCHES, subgroup="吸烟")
    assert result.performance == validate_model(saved, NEW).performance
    assert "The column 'Na' was read as 'sodium'." in repr(result)


def test_values_alone_order_the_choices_but_choose_nothing(saved):
    questions = asked(saved.predict, NEW.rename(columns={"age": "v2", "sodium": "v1"}))
    assert first_choices(questions) == {"rename": ["v2=age", "v1=sodium"]}
    assert not any(each.is_likely for each in questions)
    assert "patient_id" not in str([each.choices for each in questions])


@pytest.mark.parametrize(
    ("ours", "theirs", "is_same"),
    [
        ("albumin", "血清白蛋白（g/L）", True),
        ("肌酐", "SCr", True),
        ("platelets", "血小板计数PLT", True),
        ("albumin", "前白蛋白", False),
        ("bilirubin", "直接胆红素", False),
        ("ALT", "AST", False),
        ("neutrophils", "NEUT%", False),
        ("neutrophils", "中性粒细胞(%)", False),
    ],
)
def test_names_of_one_test(ours, theirs, is_same):
    assert (name_likeness(ours, theirs) == 1) == is_same


def test_a_shifted_code_is_asked_about_although_the_model_knows_it():
    coded = [each.assign(smoker=each["smoker"].eq("yes") * 1) for each in (patients(0), NEW)]
    model, shifted = fitted(coded[0]).model, coded[1].assign(smoker=coded[1]["smoker"] + 1)
    assert [each.label for each in asked(model.predict, shifted)] == ["1", "2"]
    found = model.predict_proba(shifted, recode=["smoker=1:0", "smoker=2:1"])
    same(found, model.predict_proba(coded[1]))


def test_names_and_labels_can_be_swapped(saved):
    swapped = NEW.rename(columns={"age": "sodium", "sodium": "age"})
    swapped["smoker"] = NEW["smoker"].map({"yes": "no", "no": "yes"})
    answers = {
        "rename": ["age=sodium", "sodium＝age"],
        "recode": ["smoker=yes:no", "smoker=no:yes"],
    }
    found = predict_table(saved, swapped, **answers).table
    same(found["risk"], saved.predict_proba(NEW)[:, 1])
    pd.testing.assert_frame_equal(found[swapped.columns], swapped)


@pytest.mark.parametrize(
    ("rename", "message"),
    [
        ("agee=years", "no column 'agee'"),
        ("years=age", "table's name first"),
        ("age", "cannot be read"),
        (["age=x", "sodium=x"], "to both"),
        (["age=x", "age=y"], "two names"),
    ],
)
def test_a_slip_in_a_renaming_is_refused(rename, message):
    with pytest.raises(DataError, match=message):
        open_answered(NEW, {"rename": rename})


def test_an_updated_model_reads_each_hospitals_export_by_its_own_answers(tmp_path):
    """The hospitals use 1 and 2 the other way round, and differ in units and in blanks."""

    def first(table):
        return table.assign(smoker=table["smoker"].map({"no": 1, "yes": 2}), age=table["age"] * 12)

    def second(table):
        return second_export(table.assign(sodium=table["sodium"] / 10))

    answers = {"recode": ["smoker=1:no", "smoker=2:yes"], "convert": "age=x/12"}
    parent = fitted(first(patients(0)), **answers).model
    questions = asked(parent.predict, second(NEW), rename=MATCHES["rename"])
    assert [each.label for each in questions] == ["1", "2"]
    own = MATCHES | {"convert": "Na=x*10", "fill": "年龄=75"}
    updated = update_model(parent, second(NEW), method="intercept", **own).model
    updated, later = reloaded(updated, tmp_path), patients(2)

    def by_hand(table):
        values = table.assign(smoker=table["smoker"].eq("yes"))[["age", "sodium", "smoker"]]
        return updated.family.response(updated.scores(values.to_numpy(float)))

    same(updated.predict_proba(first(later))[:, 1], by_hand(later))
    same(updated.predict_proba(second(later))[:, 1], by_hand(later.fillna({"age": 75})))
    same(updated.predict_proba(second(later), **own), updated.predict_proba(second(later)))
    # A third hospital that shares one name with the second is not taken for it.
    third = second(later).rename(columns={"Na": "血钠", "吸烟": "smoking"})
    assert len(asked(updated.predict, third)) == 3


def test_a_stored_swap_is_not_applied_unasked_to_the_first_hospital(saved, tmp_path):
    swapped = NEW.assign(smoker=NEW["smoker"].map({"yes": "no", "no": "yes"}))
    swap = ["smoker=yes:no", "smoker=no:yes"]
    updated = reloaded(update_model(saved, swapped, method="none", recode=swap).model, tmp_path)
    (question,) = asked(updated.predict, NEW)
    for table, choice in zip((swapped, NEW), question.choices, strict=True):
        same(updated.predict_proba(table, **choice.options), saved.predict_proba(NEW))


def test_a_study_keeps_its_renamings_for_its_next_export(saved, tmp_path):
    table = second_export(patients(0))
    model = reloaded(fitted(table[table.columns[::-1]], **MATCHES).model, tmp_path)
    for table in (THEIRS, NEW):
        np.testing.assert_allclose(model.predict_proba(table), saved.predict_proba(NEW), atol=1e-6)
    both = THEIRS.assign(age=NEW["age"] + 5)
    (question,) = asked(model.predict, both)
    same(model.predict_proba(both, **question.choices[0].options), model.predict_proba(THEIRS))
    older = model.predict_proba(NEW.assign(age=both["age"]))
    same(model.predict_proba(both, **question.choices[1].options), older)


def test_a_validation_file_is_matched_before_anything_is_fitted(monkeypatch, tmp_path):
    THEIRS.to_csv(east := tmp_path / "east.csv", index=False)
    options = {"validate_on": east, "patient_id": "", "exclude": "patient_id"}
    with monkeypatch.context() as patch:
        patch.setattr("diagnostat.study.run.fit_and_validate", None)
        columns = first_choices(asked(study, patients(0), **options))
        assert columns == {"for_cohort": [f"east: rename {each}" for each in MATCHES["rename"]]}
        assert len(asked(study, patients(0), **options, **columns)) == 4
    own = [*columns["for_cohort"], *(f"east: recode {each}" for each in MATCHES["recode"])]
    result = fitted(patients(0), **options, for_cohort=own)
    expected = validate_model(result.model, NEW).performance["auc"]
    assert result.cohorts["east"].performance["auc"] == expected


def test_the_command_offers_flags_to_paste_and_names_its_model(saved, cli, tmp_path):
    save_model(saved, "model.zip")
    THEIRS.assign(Na=THEIRS["Na"] / 10, 吸烟=NEW["smoker"]).to_csv("new.csv", index=False)
    command = ["predict", "model.zip", "new.csv", "--out", "risks.csv"]
    for _ in range(2):
        code, _, said = cli(*command)
        assert code
        for question in said.split("\n\n")[1:]:
            command += shlex.split(question.splitlines()[2])
    code, _, said = cli(*command)
    assert code == 0, said
    for words in (
        "Outcome: ill.",
        "Threshold: ",
        "Converted: sodium: x*10.",
        "'risk': Risk of ill",
    ):
        assert words in said
    risks = pd.read_csv(tmp_path / "risks.csv")["risk"]
    np.testing.assert_allclose(risks, saved.predict_proba(NEW)[:, 1], atol=1e-6)


@pytest.mark.parametrize(
    "command",
    [
        "inspect",
        "regress --outcome ill --event yes --out out",
        "markers --outcome ill --event yes --predictors sodium --out out",
        "importance --outcome ill --event yes --predictors age,sodium --out out",
    ],
)
def test_every_command_reads_a_renamed_table_as_it_would_the_other(command, cli):
    name, *options = command.split()
    table, printed = NEW.dropna().drop(columns="patient_id"), []
    for names, more in (({}, []), ({"sodium": "Na", "ill": "y"}, ["--rename", "Na=sodium,y=ill"])):
        table.rename(columns=names).to_csv("table.csv", index=False)
        code, said, errors = cli(name, "table.csv", *options, *more)
        assert code == 0, errors
        printed.append(
            [line for line in said.splitlines() if "sodium" in line and "'Na'" not in line]
        )
    assert printed[0] == printed[1] != []

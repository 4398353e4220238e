"""A study's answers give later tables the right risks, whichever unit those are in."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from laboratory import laboratory
from numpy.testing import assert_allclose
from studies import study

from diagnostat import (
    DataError,
    load_model,
    predict_table,
    save_model,
    update_model,
    validate_model,
)

DATA = Path(__file__).parent.parent / "data"
SURVIVAL = {"outcome": "died", "event": None, "time": "weeks", "horizon": 12}
AMOUNT = {"outcome": "urea", "event": None, "family": "gaussian"}


def built(table, **options):
    plain = "cox" if "time" in options else "linear" if "family" in options else "logistic"
    return study(table, predictors=["creat", "age"], models=[plain], **options).model


@cache
def converted(**options):
    return built(laboratory(), **options)


def times(table, factor, column="creat"):
    return table.assign(**{column: table[column] * factor})


def risks(model, table, **answers):
    return model.predict_proba(table, **answers)[:, 1]


def question(run, *arguments, **answers):
    with pytest.raises(DataError) as caught:
        run(*arguments, **answers)
    (asked,) = caught.value.questions
    return asked.kind, [dict(choice.options) for choice in asked.choices]


def test_a_conversion_and_its_valid_range_serve_either_unit(tmp_path):
    save_model(converted(convert="creat=x*88.4", valid="creat=10..1500"), tmp_path / "model.zip")
    model, new = load_model(tmp_path / "model.zip"), laboratory(1, 40)
    expected = risks(built(times(laboratory(), 88.4)), times(new, 88.4))
    for table in (new, times(new, 88.4)):
        assert_allclose(risks(model, table), expected)
        assert_allclose([risks(model, table[k : k + 1])[0] for k in range(12)], expected[:12])
    assert_allclose(risks(model, new, convert="creat=x*88.4"), expected)
    assert_allclose(risks(model, times(new, 10), convert="CREAT=x*8.84"), expected)
    assert "'creat' was converted to one unit by x*88.4." in predict_table(model, new).notes


def test_a_third_unit_is_offered_a_factor_for_the_values_as_written():
    model = converted(convert="creat=x*88.4", valid="creat=10..1500")
    millimoles = times(laboratory(1), 0.0884)
    assert {"convert": ["creat=x*1000"]} in question(risks, model, millimoles)[1]


@pytest.mark.parametrize("factor", [1.05, 2.5, 0.1])
def test_a_filled_blank_is_converted_once_whatever_the_tables_unit(factor):
    model, own = converted(convert=f"creat=x*{factor}", fill="creat=1"), laboratory()
    by_hand = times(own.fillna({"creat": 1}), factor)
    expected = risks(built(by_hand), by_hand)
    assert_allclose(risks(model, own), expected)
    assert_allclose(risks(model, own[9:10]), expected[9:10])
    assert_allclose(risks(model, own, convert=f"creat=x*{factor}"), expected)
    assert_allclose(risks(model, times(own, factor), convert="creat=x*1"), expected)


def test_one_patient_in_either_unit_gets_the_right_risk_or_a_question():
    model, new = converted(convert="creat=x*2.5", fill="creat=1"), laboratory(1, 30)
    expected, asked = risks(model, new, convert="creat=x*2.5"), 0
    assert_allclose(risks(model, times(new, 2.5)), expected)
    for table, rule in ((new, "creat=x*2.5"), (times(new, 2.5), "creat=x*1")):
        for k in range(len(new)):
            try:
                assert_allclose(risks(model, table[k : k + 1]), expected[k])
            except DataError as stop:
                assert {"convert": [rule]} in [each.options for each in stop.questions[0].choices]
                asked += 1
    assert 0 < asked < 60


def test_a_recoded_mark_is_converted_once_and_a_code_is_not_sought_among_converted_values():
    table = laboratory().astype({"creat": object})
    table.loc[::20, "creat"], table.loc[1::20, "creat"], table.loc[2, "creat"] = "low", 99, 0.99
    model = built(table, recode="creat=low:0.4", missing="creat=99", convert="creat=x*100")
    expected = [40, np.nan, 99]
    assert_allclose(model.read(table[:3]).values[:, 0], expected)
    assert_allclose(model.read(table[:2].assign(creat=["low", 80])).values[:, 0], [40, 80])


def test_a_converted_column_loses_the_unit_that_it_was_written_with():
    def written(table):
        return table.assign(creat=table["creat"].map("{} mg/dL".format, na_action="ignore"))

    model = built(written(laboratory()), convert="creat=x*88.4")
    assert model.variables[0].unit == ""
    assert_allclose(model.read(written(laboratory(1))).values[:, 0], laboratory(1)["creat"] * 88.4)


def test_a_valid_range_does_not_blank_a_column_in_another_unit():
    model = built(times(laboratory(), 88.4), valid="creat=10..1500")
    for new in (laboratory(1), laboratory(1)[:1]):
        assert question(risks, model, new)[0] == "changed_unit"
    assert np.isfinite(risks(model, laboratory(1)[:1].assign(creat=9999))).all()


def test_an_unused_column_that_cannot_be_converted_stops_nothing():
    model = study(laboratory()[["creat", "age", "ill"]], convert="creat=x*88.4").model
    assert np.isfinite(
        model.predict_proba(laboratory(1).assign(creat="see notes"), "intercept")
    ).all()


@pytest.mark.parametrize(
    ("options", "column", "factor"), [(SURVIVAL, "weeks", 0.23), (AMOUNT, "urea", 2.8)]
)
def test_a_converted_outcome_lasts_through_validating_and_updating(options, column, factor):
    model, new = converted(**options, convert=f"{column}=x*{factor}"), laboratory(1)
    by_hand, ready = (
        built(times(laboratory(), factor, column), **options),
        times(new, factor, column),
    )
    expected = update_model(by_hand, ready, method="intercept").model.equation().intercept
    name = {"time" if "time" in options else "outcome": "other"}
    # Converted times look like a shorter follow-up in the old unit, so the user must say.
    said = {"convert": f"{column}=x*1"} if "time" in options else {}
    if said:
        assert question(update_model, model, ready)[0] == "stored_unit"
    for table, names in ((new, {}), (ready, said), (new.rename(columns={column: "other"}), name)):
        child = update_model(model, table, method="intercept", **names).model
        assert_allclose(child.equation().intercept, expected)
    child, later = update_model(model, ready, method="intercept", **said).model, laboratory(2)
    found = validate_model(child, later).cohort.y.reshape(len(later), -1)[:, 0]
    assert_allclose(found, later[column] * factor)


def test_an_updated_model_keeps_the_new_hospitals_conversion_and_its_parents_fill():
    parent = converted(convert="creat=x*88.4", fill="creat=1")
    child = update_model(parent, times(laboratory(1), 0.0884), convert="creat=x*1000").model
    new = laboratory(2, 20)
    assert_allclose(child.read(times(new, 0.0884)).values[:, 0], new["creat"].fillna(1) * 88.4)


@pytest.mark.parametrize("run", [validate_model, update_model])
def test_follow_up_times_are_checked_as_a_study_checks_them(run):
    model, new = built(times(laboratory(), 1 / 4.348, "weeks"), **SURVIVAL), laboratory(1)
    kind, choices = question(run, model, new)
    assert kind == "changed_unit" and {"convert": ["weeks=x/4.348"]} in choices
    months = times(new, 1 / 4.348, "weeks")
    for code, answer in ((999, {"missing": ["weeks=999"]}), (-3, {"valid": ["weeks=0.."]})):
        coded = months.assign(weeks=months["weeks"].mask(months.index < 6, code))
        assert question(run, model, coded)[1][0] == answer
        assert validate_model(model, coded, **answer).rows == 294


def test_a_shorter_follow_up_is_no_other_unit():
    model, new = converted(**SURVIVAL), laboratory(1)
    cut = new.assign(died=new["died"] * (new["weeks"] < 50), weeks=new["weeks"].clip(upper=50))
    assert validate_model(model, cut).rows == 300


def older(name):
    """Written by 0.2.0, with the risks that it gave when the conversion was given again."""
    expected = json.loads((DATA / "model_v2_converted.json").read_text())[name]
    return load_model(DATA / f"model_v2_converted_{name}.zip"), expected


def test_an_older_model_asks_where_its_valid_range_would_blank_a_column():
    (model, expected), own = older("valid"), laboratory()[:10]
    assert {"convert": ["creat=x*88.4"]} in question(risks, model, laboratory())[1]
    assert question(risks, model, own[:1])[0] == "changed_unit"
    assert_allclose(risks(model, own, convert="creat=x*88.4"), expected)
    assert_allclose(risks(model, times(own, 88.4)), expected)


def test_an_older_model_asks_before_it_fills_a_blank_in_the_old_unit():
    (model, expected), own = older("fill"), laboratory()[:10]
    ready = times(own, 2.5)
    assert question(risks, model, own[9:])[0] == question(risks, model, ready)[0] == "stored_fill"
    assert_allclose(risks(model, ready[:9]), expected[:9])
    assert_allclose(risks(model, ready, fill="creat=2.5"), expected)
    assert_allclose(risks(model, own, convert="creat=x*2.5"), expected)
    child = update_model(model, laboratory(1), method="none", convert="creat=x*2.5").model
    assert_allclose(risks(child, own), expected)


def test_an_older_model_asks_about_a_follow_up_time_that_it_converted():
    model, expected = older("time")
    assert_allclose(risks(model, laboratory()[:10]), expected)
    assert {"convert": ["weeks=x/4.348"]} in question(update_model, model, laboratory(1))[1]


def test_an_answer_for_new_patients_must_name_what_exists():
    table = laboratory().assign(sex=np.resize(["female", "male"], 300))
    model = study(table[["creat", "age", "sex", "ill"]], models=["logistic"]).model
    man = table[9:10]
    assert np.isfinite(risks(model, man, fill="creat=1 if sex=female", missing="age=999")).all()
    with pytest.raises(DataError, match="no row has 'femael' in 'sex'"):
        risks(model, man, fill="creat=1 if sex=femael")
    with pytest.raises(DataError, match="no column 'agee'"):
        risks(model, man, missing="agee=999")
    with pytest.raises(DataError, match="no row has '999' in 'age'"):
        validate_model(model, table[:200], missing="age=999")


def test_a_ward_of_the_sickest_is_not_taken_to_be_in_the_models_unit():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"hgb": rng.normal(13, 2.2, 1500).round(1), "u": rng.normal(size=1500)})
    table["ill"] = np.where(rng.random(1500) < 1 / (1 + np.exp(table["hgb"] - 12)), "yes", "no")
    saved = study(table, convert="hgb=x*0.6206", accept="hgb").model
    with pytest.raises(DataError) as raised:
        saved.predict_proba(table[table["hgb"] < 10])
    assert [each.kind for each in raised.value.questions] == ["stored_unit"]

"""Impossible values, changed units and the training table are caught by one rule."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from outcomes import OPTIONS, patients
from studies import noise, study, ward

from diagnostat import DataError, load_model, predict_table, save_model, validate_model
from diagnostat.fitted.fingerprint import Fingerprint
from diagnostat.fitted.limits import CENTILES, centiles_of, possible_range

DATA = Path(__file__).parent.parent / "data"


@pytest.fixture(scope="module")
def creatinine():
    """Trained in µmol/L."""
    return study(DATA / "units_train.csv", outcome="y", event=None).model


@pytest.fixture(scope="module")
def model():
    return study(ward(0, 400), models=["logistic"]).model


@pytest.mark.parametrize("run", [predict_table, validate_model])
def test_a_changed_unit_is_asked_about_and_can_be_converted(creatinine, run):
    with pytest.raises(DataError) as caught:
        run(creatinine, DATA / "units_new.csv")
    (question,) = caught.value.questions
    assert (question.kind, question.columns) == ("changed_unit", ("creatinine",))
    assert {"convert": ["creatinine=x*88.4"]} in [choice.options for choice in question.choices]
    for choice in question.choices:
        run(creatinine, DATA / "units_new.csv", **choice.options)


def test_a_converted_column_gives_the_risks_of_the_right_unit(creatinine):
    new = pd.read_csv(DATA / "units_new.csv")
    assert_allclose(
        creatinine.predict_proba(new, convert="creatinine=x*88.4"),
        creatinine.predict_proba(new.assign(creatinine=new["creatinine"] * 88.4)),
    )


def test_an_impossible_or_empty_row_gets_a_reason_and_no_risk(creatinine, cli):
    save_model(creatinine, "model.zip")
    code, out, error = cli("predict", "model.zip", DATA / "units_rows.csv")
    found = pd.read_csv(io.StringIO(out))
    assert code == 0 and "No prediction was made for 3 rows" in error
    assert found["risk"][0] > 0.9 and found.loc[1:, ["risk", "predicted"]].isna().all(axis=None)
    assert found["reason"].str[:10].fillna("").tolist() == ["", *["Impossible"] * 2, "Every pred"]


@pytest.mark.parametrize(
    ("draw", "ordinary", "impossible"),
    [
        (lambda rng: rng.normal(37, 0.7, 300), [34, 42], [98.6, 3.7, 0]),
        (lambda rng: rng.normal(168, 9, 300), [135, 205], [1.68, 999]),
        (lambda rng: rng.integers(40, 86, 300), [25, 100], [-1, 999]),
        (lambda rng: rng.lognormal(2, 1.5, 300), [0, 0.01, 2000], [-1, -99]),
        (lambda rng: rng.integers(1, 5, 300), [0, 5], [9, -1]),
        (lambda rng: rng.normal(35, 4, 300), [12, 60], [3.5, 350]),
        (lambda rng: rng.lognormal(4.3, 0.25, 300), [15, 400], [1.0, 999, 7000]),
        (lambda rng: rng.normal(0, 3, 300), [-14, 14], [99, -99]),
    ],
    ids=["temperature", "height", "age", "marker", "grade", "albumin", "creatinine", "change"],
)
def test_the_limits_pass_unusual_patients_and_stop_slips(draw, ordinary, impossible):
    cells = draw(np.random.default_rng(0)).astype(float)
    low, high = possible_range(cells.min(), cells.max(), np.percentile(cells, CENTILES))
    assert all(low <= value <= high for value in ordinary)
    assert not any(low <= value <= high for value in impossible)


def test_centiles_equal_numpys():
    values = np.random.default_rng(0).lognormal(size=(57, 3))
    values[::4, 1] = np.nan
    assert_allclose(centiles_of(values), np.nanpercentile(values, CENTILES, axis=0).T, rtol=6e-4)


def test_an_older_population_raises_no_question(model):
    assert validate_model(model, ward(1, 300).assign(age=lambda t: t["age"] + 15)).rows == 300


def test_validation_leaves_out_a_few_impossible_rows_and_asks_about_many(model):
    new = ward(1, 200)
    new.loc[[1, 2], "age"] = 999
    assert validate_model(model, new).cohort.flow.left_out == {"an impossible value": 2}
    new.loc[:30, "age"] = 999
    with pytest.raises(DataError) as caught:
        validate_model(model, new)
    answered = validate_model(model, new, **caught.value.questions[0].choices[0].options)
    blanked = validate_model(model, new.assign(age=new["age"].where(new["age"] < 999)))
    assert answered.performance == blanked.performance


def test_the_training_table_is_recognised_however_it_is_saved(model, tmp_path):
    save_model(model, tmp_path / "model.zip")
    loaded, shuffled = (
        load_model(tmp_path / "model.zip"),
        ward(0, 400).sample(frac=1, random_state=0),
    )
    shuffled.iloc[:, ::-1].to_excel(tmp_path / "again.xlsx", index=False)
    result = validate_model(loaded, tmp_path / "again.xlsx")
    assert result.is_development and "new patients" not in " ".join(repr(result).split())
    assert not validate_model(loaded, ward(1, 400)).is_development
    for parts in ([shuffled, ward(1, 400)], [ward(1, 400), shuffled]):
        with pytest.raises(DataError, match="About 50% of these patients"):
            validate_model(loaded, pd.concat(parts).drop(columns="patient_id"))


def test_a_fingerprint_knows_only_the_whole_table():
    rng = np.random.default_rng(0)
    values, y = rng.normal(size=(400, 3)), rng.integers(2, size=400) * 1.0
    own = Fingerprint.of([0, 1, 2], values, y, 400)
    assert own.share_seen(values[::-1], y[::-1]) == 1
    assert (
        own.share_seen(values[1:], y[1:]) == own.share_seen(values, np.append(1 - y[0], y[1:])) == 0
    )
    assert Fingerprint.of([0, 1, 2], values, y, 280).share_seen(values, y) == 0.7


def test_a_model_carries_its_cautions(tmp_path):
    table = noise(0, 120, 40)
    leaking = table.assign(treated=(table["ill"] == "yes") * 5 + table["x0"].round(1) / 2)
    for result, said in (
        (study(table), "nothing predicted 'ill'"),
        (study(leaking, accept="treated"), "'treated'"),
    ):
        save_model(result.model, tmp_path / "model.zip")
        assert said in predict_table(load_model(tmp_path / "model.zip"), leaking).notes[0]


def test_a_version_1_model_gets_limits_too():
    old, rows = load_model(DATA / "model_v1.zip"), pd.read_csv(DATA / "model_v1_risks.csv")
    rows.loc[1, "sodium"] = 14.0
    assert np.isnan(old.predict_proba(rows, "logistic")[:, 1]).tolist() == [
        k == 1 for k in range(12)
    ]
    assert validate_model(old, ward(1), model="logistic").development_performance == {}


def settled(run, *arguments, kind):
    with pytest.raises(DataError) as caught:
        run(*arguments)
    (question,) = caught.value.questions
    assert question.kind == kind
    return run(*arguments, **question.choices[0].options)


def test_a_sign_coded_another_way_is_asked_about():
    def coded(table, no):
        return table.assign(smoker=(table["smoker"] == "yes") + no)

    model = study(coded(ward(), 2), keep="smoker").model
    found = settled(model.predict_proba, coded(ward(1), 1), kind="changed_codes")
    assert_allclose(found, model.predict_proba(coded(ward(1), 2)))


def test_labels_in_another_language_are_not_all_taken_for_rare_ones():
    table = ward()
    table.loc[:1, "grade"] = "see the notes"
    model = study(table, keep="grade").model
    new = ward(1).replace({"grade": {"low": "轻", "mid": "中", "high": "重"}})
    with pytest.raises(DataError, match="Which of the model's levels"):
        model.predict_proba(new)
    assert predict_table(model, new.head(1)).table["out_of_range"].item() == "grade"


def test_a_marker_that_is_often_zero_shows_its_unit():
    def with_marker(seed):
        cells = np.random.default_rng(seed).lognormal(3, 1, 160).round(1)
        return ward(seed).assign(troponin=cells * (np.arange(160) % 5 < 2))

    model = study(with_marker(0), keep="troponin").model
    model.predict_proba(with_marker(1))
    with pytest.raises(DataError, match="another unit"):
        model.predict_proba(with_marker(1).assign(troponin=lambda t: t["troponin"] / 1000))


@pytest.mark.parametrize(
    ("family", "change", "kind"),
    [
        ("cox", lambda t: t.assign(months=t["months"] * 365.25), "changed_unit"),
        ("gaussian", lambda t: t.assign(ill=t["ill"].mask(t.index < 3, 999)), "impossible_value"),
    ],
)
def test_an_outcome_on_another_scale_is_asked_about(family, change, kind):
    model, new = (
        study(patients(family, 300), **OPTIONS[family]).model,
        patients(family, 300, seed=1),
    )
    found = settled(validate_model, model, change(new), kind=kind).performance["calibration_slope"]
    expected = validate_model(model, new).performance["calibration_slope"].estimate
    assert found.estimate == pytest.approx(expected, abs=0.05)


def test_a_bad_cell_in_an_unused_column_stops_nothing(model):
    assert np.isfinite(model.predict_proba(ward(1).assign(smoker="pipe"), "intercept")).all()


def test_a_missing_code_within_the_limits_is_asked_about():
    def with_count(seed):
        return ward(seed).assign(
            platelets=np.random.default_rng(seed).uniform(90, 560, 160).round()
        )

    model, new = study(with_count(0), keep="platelets").model, with_count(1)
    coded, blank = (
        new.assign(platelets=new["platelets"].mask(new.index < 9, x)) for x in (999, None)
    )
    assert_allclose(
        settled(model.predict_proba, coded, kind="missing_code"), model.predict_proba(blank)
    )


def test_a_tables_own_other_label_does_not_mark_its_last_level():
    rng = np.random.default_rng(0)
    site = rng.choice(["(other)", "north", "south"], 300, p=[0.2, 0.5, 0.3])
    table = pd.DataFrame({"site": site, "age": rng.normal(60, 9, 300).round(1)})
    saved = study(table.assign(ill=rng.choice(["no", "yes"], 300)), models=["logistic"]).model
    marked = predict_table(saved, table, "logistic").table["out_of_range"].str.contains("site")
    assert marked.tolist() == (site == "(other)").tolist()


def test_an_unusual_patient_is_flagged_and_only_a_slip_is_refused(examples):
    table, used = pd.read_csv(examples / "cirrhosis.csv"), ["age", "platelets", "albumin"]
    table["age"] = np.linspace(21, 80, len(table)).round()[
        table["age"].rank(method="first").astype(int) - 1
    ]
    saved = study(table, outcome="cirrhosis", predictors=used, models=["logistic"]).model
    changes = [{"age": 8}, {"age": 95}, {"platelets": 15}, {"age": 19}, {"age": 83}]
    changes += [{"age": -50}, {"age": 999}, {"platelets": 250_000}, {"albumin": 35}]
    usual = {"age": 50, "platelets": 250, "albumin": 3.5}
    found = pd.concat(
        predict_table(saved, pd.DataFrame([usual | each]), "logistic").table for each in changes
    )
    assert found["out_of_range"][:5].tolist() == ["age", "age", "platelets", "", ""]
    assert found["risk"].isna().tolist() == [False] * 5 + [True] * 4

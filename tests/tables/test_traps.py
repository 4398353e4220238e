"""Small simulated tables that once gave a plausible wrong answer in silence."""

import json
import pickle
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import study

from diagnostat import DataError
from diagnostat.cli.options import as_flags
from diagnostat.tables.answered import open_answered
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.tables.inspection import inspect_table
from diagnostat.tables.typing.variables import OTHER, encode_column

TRAPS = Path(__file__).parents[1] / "data" / "traps"
ASKED = {
    "code_999": "missing_code",
    "code_minus_one": "missing_code",
    "fahrenheit": "two_units",
    "wild_value": "wild_value",
    "dash_negative": "dash",
    "follow_up": "follow_up",
    "test_after_diagnosis": "leak",
    "redcap_events": "split_records",
    "cell_counts": "counts",
    "matched_pairs": "matched_sets",
}


def auc(trap, **options):
    result = study(TRAPS / f"{trap}.csv", outcome="y", event=None, **options)
    return result.procedure.held_out["auc"].estimate


@pytest.mark.parametrize(("trap", "kind"), ASKED.items())
def test_the_flags_of_every_choice_settle_the_one_question(cli, trap, kind):
    command = ("inspect", TRAPS / f"{trap}.csv", "--outcome", "y", "--json")
    (question,) = json.loads(cli(*command)[1])["questions"]
    assert question["kind"] == kind and "--" not in question["message"]
    for choice in question["choices"]:
        code, output, _ = cli(*command, *shlex.split(as_flags(choice["options"])))
        assert (code, json.loads(output)["questions"]) == (0, [])
        assert prepare_cohort(TRAPS / f"{trap}.csv", "y", **choice["options"]).variables


@pytest.mark.parametrize(
    ("trap", "options", "low", "high"),
    [
        ("copied_rows", {"models": ["forest"]}, 0.3, 0.65),
        ("follow_up", {"exclude": "followup_days"}, 0.35, 0.6),
        ("tick_box", {}, 0.65, 0.78),
        ("empty_samples", {}, 0.9, 1),
        ("redcap_events", {"join_rows": "record_id"}, 0.8, 0.9),
        ("number_codes", {}, 0.74, 0.86),
    ],
)
def test_the_study_gives_the_right_auc(trap, options, low, high):
    assert low < auc(trap, **options) < high


def test_an_identifier_is_found_by_its_values():
    table = pd.read_csv(TRAPS / "unknown_id.csv")
    for name in ("RANDID", "RID", "chart", "Patient File No.", "甲"):
        cohort = prepare_cohort(table.rename(columns={"RANDID": name}), "y")
        assert (cohort.patients.max() + 1, cohort.set_aside) == (60, {name: "identifier"})


def test_copies_are_seen_in_columns_that_are_not_used():
    table = pd.read_csv(TRAPS / "copied_rows.csv").assign(sex=lambda rows: rows.lab0 > 0)
    assert len(prepare_cohort(table[:150], "y", predictors="sex").y) == 100
    assert prepare_cohort(table[["lab1", "y"]], "y").patients.max() + 1 == 100
    assert prepare_cohort(table, "y", patient_id="").patients is None


@pytest.mark.parametrize("n_columns", [3, 12, 24])
def test_patients_who_are_alike_by_chance_are_not_copies(n_columns):
    rng = np.random.default_rng(0)
    severity = 3 * rng.normal(size=(2000, 1))
    table = pd.DataFrame((severity + rng.normal(size=(2000, n_columns)) > 0) * 1).add_prefix("s")
    table["y"] = rng.integers(2, size=2000)
    assert table.duplicated().sum() > 100 and prepare_cohort(table, "y").patients is None


def test_empty_rows_are_counted():
    flow = prepare_cohort(TRAPS / "empty_samples.csv", "y").flow
    assert (flow.read, flow.left_out, flow.used) == (400, {"no predictor": 300}, 100)


def test_redcaps_own_columns_are_no_predictors():
    table = pd.read_csv(TRAPS / "redcap_events.csv").assign(visit_complete=np.arange(240) % 3)
    cohort = prepare_cohort(table, "y", join_rows="record_id")
    assert [variable.name for variable in cohort.variables] == ["age", "weight"]
    assert cohort.values[:2].tolist() == [[50, 68], [44, 88]]  # the first visit's weights


def test_rows_whose_outcomes_differ_are_not_joined():
    table = pd.read_csv(TRAPS / "redcap_events.csv").fillna({"y": 0})
    (question,) = inspect_table(table, "y").questions
    cohort = prepare_cohort(table, "y", **question.choices[0].options)
    assert cohort.values[:4, 0].tolist() == [50, 50, 44, 44] and cohort.patients.max() == 119
    with pytest.raises(DataError, match="different outcomes"):
        prepare_cohort(table, "y", join_rows="record_id")


@pytest.mark.parametrize("trap", ["tick_box", "skipped_question"])
def test_a_new_patients_blank_means_what_it_did_in_training(trap):
    cohort = prepare_cohort(TRAPS / f"{trap}.csv", "y")
    variable, stored = cohort.variables[1], json.loads(json.dumps(cohort.cell_answers))
    table = pd.read_csv(TRAPS / f"{trap}.csv")
    for rows in (slice(None), slice(1)):  # the first patient's column is wholly blank
        new = open_answered(table[rows], stored=stored).column(variable.name, "categorical")
        assert encode_column(new.cells, variable).tolist() == cohort.values[rows, 1].tolist()


def test_number_codes_under_a_name_that_says_nothing_are_asked_about():
    table = pd.read_csv(TRAPS / "number_codes.csv").rename(columns={"pain_type": "q4"})
    (question,) = inspect_table(table, "y").questions
    assert question.choices[0].options == {"categorical": ["q4"]}


@pytest.mark.parametrize("labels", [("Checked", "Unchecked"), ("Y", "N"), ("选中", "未选中")])
def test_the_unticked_level_is_the_reference(labels):
    table = pd.DataFrame({"box": np.repeat(labels, [30, 10]), "y": [0, 1] * 20})
    assert prepare_cohort(table, "y").variables[0].levels == labels[::-1]


def test_text_of_one_or_two_patients_is_nowhere_in_a_cohort():
    cohort = prepare_cohort(TRAPS / "private_text.csv", "y")
    assert b"PRIVATE" not in pickle.dumps(cohort)
    ward = cohort.variables[1]
    assert encode_column(pd.Series(["new ward"]), ward)[0] == ward.levels.index(OTHER)


def test_private_text_is_counted_by_patients_not_rows():
    wards = ["Mrs Wu's room", "mrs wu's room"] * 4 + ["north"] * 12 + ["south"] * 20
    table = pd.DataFrame({"id": np.arange(40) // 4, "ward": wards, "y": np.arange(40) // 4 % 2})
    cohort = prepare_cohort(table, "y")
    assert cohort.variables[0].levels == ("south", "north", OTHER)
    assert b"room" not in pickle.dumps(cohort)


def test_the_readmes_table_asks_nothing(examples):
    for analysis in ("study", "regress"):
        found = inspect_table(examples / "cirrhosis.csv", "cirrhosis", "yes", analysis=analysis)
        assert found.questions == ()


def test_few_real_tables_ask():
    paths = sorted((TRAPS.parents[3] / "shared" / "data" / "clinical").glob("*.csv.gz"))
    if not paths:
        pytest.skip("the real tables are absent")
    asking = [path.name for path in paths if inspect_table(pd.read_csv(path), "outcome").questions]
    assert asking == ["mammographic.csv.gz", "stroke.csv.gz"]  # BI-RADS 55; a proportion of 1.9

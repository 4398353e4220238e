import numpy as np
import pandas as pd
import pytest

from diagnostat import DataError, relative_importance
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.tables.inspection import inspect_table

TABLE = pd.DataFrame({"x": np.random.default_rng(0).normal(size=120), "y": [0, 1, 0] * 40})


@pytest.mark.parametrize("cells", [[0, 1] * 58 + [9, 9, 99, 9], [1, 2] * 58 + [7, 8, 9, 9]])
def test_a_diagnosis_with_missing_codes_is_no_continuous_outcome(cells):
    with pytest.raises(DataError, match="9' means that the outcome is not known"):
        prepare_cohort(TABLE.assign(y=cells), "y", allow_continuous=True)
    with pytest.raises(DataError, match="the outcome is not known"):
        relative_importance(TABLE.assign(y=cells), "y")


def test_a_score_up_to_nine_is_continuous():
    cohort = prepare_cohort(TABLE.assign(y=np.arange(120) % 10), "y", allow_continuous=True)
    assert not cohort.outcome.is_binary and not cohort.notes


@pytest.mark.parametrize(
    ("name", "cells", "code"),
    [
        ("smoker", [0, 1, 1, 0, 9] * 24, 9),
        ("grade", [1, 2, 3, 4, 88, 99] * 20, 99),
        ("y", [999, *np.linspace(18, 35, 119)], 999),
    ],
)
def test_missing_codes_are_asked_about(name, cells, code):
    with pytest.raises(DataError) as stop:
        prepare_cohort(TABLE.assign(**{name: cells}), "y", allow_continuous=True)
    assert f"{name}={code}" in stop.value.questions[0].choices[0].options["missing"]


@pytest.mark.parametrize("name", ["subject", "PatientKey", "IDNO", "HospNo", "MR No", "患者序号"])
def test_eight_patients_are_found(name):
    cohort = prepare_cohort(TABLE.assign(**{name: np.tile([5, 3, 8, 1, 7, 2, 6, 4], 15)}), "y")
    assert cohort.patient_column == name and [each.name for each in cohort.variables] == ["x"]


@pytest.mark.parametrize("outcome", ["y", None])
def test_patients_names_are_neither_predictors_nor_quoted(outcome):
    names = np.repeat([f"Mr {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"], 6).tolist()
    table = TABLE.assign(patient_id=np.arange(120) // 6, who=["mr a", *names[1:]])
    found = inspect_table(table, outcome)
    assert (found.columns[-1].role, found.columns[-1].levels) == ("set aside", {})
    assert "Mr A" not in "".join([*found.notes, *prepare_cohort(table, "y").notes])


@pytest.mark.parametrize("name", ["pack_years", "包年"])
def test_no_smoking_is_no_missing_code(name):
    cells = np.where(np.arange(120) % 3, 20 + np.arange(120) % 29, 0)
    with pytest.raises(DataError, match="code for a missing value"):
        prepare_cohort(TABLE.assign(level=cells), "y")
    assert name in [
        each.name for each in prepare_cohort(TABLE.assign(**{name: cells}), "y").variables
    ]

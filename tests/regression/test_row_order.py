"""Random draws follow the rows' contents, so reordering a file changes no result."""

import numpy as np
import pandas as pd
import pytest
from outcomes import OPTIONS, patients
from pandas.testing import assert_frame_equal

from diagnostat import markers, regress


def assert_same_when_shuffled(analyse, table):
    first, second = (analyse(each).table for each in (table, table.sample(frac=1, random_state=1)))
    assert_frame_equal(first.select_dtypes("number"), second.select_dtypes("number"), rtol=1e-6)


@pytest.mark.parametrize("family", OPTIONS)
def test_multiple_imputation(family):
    options = {key: each for key, each in OPTIONS[family].items() if key != "horizon"}
    ward = np.random.default_rng(0).choice(np.array(["east", "north", "west", None]), 150)
    table = patients(family, 150).round(1).assign(ward=ward)
    assert_same_when_shuffled(
        lambda t: regress(t, "ill", imputations=3, n_jobs=1, **options), table
    )


@pytest.mark.parametrize("role", ["patient_id", "strata"])
def test_multiple_imputation_with_repeated_patients_or_matched_sets(role):
    table = patients("binomial", 180).round().assign(group=[f"G{k // 3}" for k in range(180)])
    options = {role: "group", "accept": ["marker", "u", "v"], "imputations": 3, "n_jobs": 1}
    assert_same_when_shuffled(lambda t: regress(t, "ill", 1, **options), table)


def test_held_out_cutoffs_of_markers():
    table, names = pd.read_csv("examples/cirrhosis.csv"), ["albumin", "copper"]
    assert_same_when_shuffled(lambda t: markers(t, "cirrhosis", "yes", predictors=names), table)

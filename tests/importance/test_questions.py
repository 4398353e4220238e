"""A table raises the questions of a study, and the answers are carried out."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from diagnostat import DataError, relative_importance
from diagnostat.imbalance.table import resample

pytestmark = pytest.mark.filterwarnings("ignore::diagnostat.errors.DataWarning")


@pytest.fixture
def tables():
    """A table whose blanks are written as 999, and the same with blanks."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(60, 9, 400).round(), "crp": rng.gamma(3, 2, 400)})
    table["ill"] = np.where((table.age - 66) / 6 + rng.logistic(size=400) > 0, "yes", "no")
    table.loc[::12, "age"] = np.nan
    return table.fillna(999), table


def test_answers_are_carried_out_however_the_table_is_given(tables, tmp_path):
    coded, blank = tables
    coded.to_csv(path := tmp_path / "table.csv", index=False)
    expected = relative_importance(blank[["age", "crp"]].to_numpy(), blank.ill).shares
    for given in [(coded, "ill"), (coded[["age", "crp"]], coded.ill), (path, "ill")]:
        result = relative_importance(*given, missing="age=999")
        assert_allclose(result.shares, expected)
        assert result.cohort.flow.used == len(result.cohort.y) == 366
    assert resample(coded, "ill", missing="age=999").table.equals(resample(blank, "ill").table)


def test_a_code_for_missing_is_asked_about(tables):
    coded = tables[0]
    for analysis in (
        lambda: relative_importance(coded, "ill"),
        lambda: relative_importance(coded[["age", "crp"]], coded.ill),
        lambda: resample(coded, "ill"),
    ):
        with pytest.raises(DataError) as caught:
            analysis()
        assert [question.columns for question in caught.value.questions] == [("age",)]

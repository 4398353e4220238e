"""Questions that depend on how a regression was asked for."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from diagnostat import DataError, regress
from diagnostat.tables.answered import open_answered
from diagnostat.tables.cohort import prepare_cohort

FILES = Path(__file__).parents[1] / "data" / "registries"


def questions(analysis, *arguments, **options):
    with pytest.raises(DataError) as stop:
        analysis(*arguments, **options)
    return stop.value.questions


@pytest.mark.parametrize("time", [None, "length"])
def test_start_stop_rows_are_asked_about_without_their_place_in_time(time):
    table = pd.read_csv(FILES / "start_stop.csv").sample(frac=1, random_state=0)
    table = table.assign(length=table.stop - table.start) if time else table
    (question,) = questions(regress, table, "died", time=time)
    result = regress(table, "died", **question.choices[0].options)
    assert set(result.table.index) == {"transplant", "age"}
    assert np.exp(result.table.loc["transplant", "coef"]) == pytest.approx(1.1149, abs=1e-4)

    horizon = {"horizon": 5} if time else {}
    (question,) = questions(prepare_cohort, open_answered(table, {}), "died", time=time, **horizon)
    options = {**horizon, **question.choices[0].options}
    opened = open_answered(table, {"one_row_per": options.pop("one_row_per")})
    cohort = prepare_cohort(opened, "died", **options)
    assert_allclose(np.sort(cohort.y[:, 0]), np.sort(table.groupby("id").stop.max()))


def test_entry_is_not_offered_beside_a_competing_event_that_would_refuse_it():
    table = pd.read_csv(FILES / "delayed_entry.csv")
    table["died"] = np.where(table.died, np.where(table.index % 3, "cancer", "stroke"), "alive")
    given = {"outcome": "died", "event": "cancer", "time": "exit_age"}
    (status,) = questions(regress, table, **given)
    for choice in status.choices:
        (entry,) = questions(regress, table, **given | dict(choice.options))
        assert ("entry" in entry.choices[0].options) == ("competing" not in choice.options)


def test_complete_cases_asks_only_if_the_dropped_rows_differ_in_outcome():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(60, 9, 400), "crp": rng.normal(20, 4, 400)})
    table["ill"], luck = rng.integers(2, size=400), rng.random(400)
    even = table.assign(crp=table.crp.mask(luck < 0.2))
    assert len(regress(even, "ill", complete_cases=True).cohort.y) == even.crp.count()
    uneven = table.assign(crp=table.crp.mask(luck < 0.1 + 0.3 * table.ill))
    (question,) = questions(regress, uneven, "ill", complete_cases=True)
    results = [
        regress(uneven, "ill", **{"complete_cases": True, **choice.options})
        for choice in question.choices
    ]
    assert [len(each.cohort.y) for each in results] == [400, uneven.crp.count()]

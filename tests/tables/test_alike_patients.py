"""Different patients can be alike in everything, and must not be taken for copies."""

import numpy as np
import pandas as pd
import pytest

from diagnostat.fitted.fingerprint import copied_rows
from diagnostat.tables.answered import open_answered
from diagnostat.tables.cohort import prepare_cohort


def recoded_twice(seed, n, traits, timed):
    """Each trait has two columns, as in a registry, so no two rows differ in one column alone."""
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=n)
    grades = np.digitize(risk[:, None] + rng.normal(size=(n, traits)), [-1, 0, 1])
    table = pd.DataFrame(np.array(list("abcd"))[np.repeat(grades, 2, axis=1)]).add_prefix("item")
    if not timed:
        return table.assign(died=(risk + rng.normal(size=n) > 0.5) * 1)
    months = np.ceil(rng.exponential(40 * np.exp(-risk)))
    return table.assign(months=np.minimum(months, 60), died=(months <= 60) * 1)


def prepared(table):
    time = "months" if "months" in table else None
    opened = open_answered(table, {"accept": list(table)})
    return prepare_cohort(opened, "died", 1, time=time, analysis="regress")


def rows_used(table):
    return len(prepared(table).y)


@pytest.mark.parametrize(("n", "traits", "timed"), [(300, 4, 0), (600, 8, 1)])
def test_nobody_is_left_out_of_a_table_of_categories(n, traits, timed):
    assert [rows_used(recoded_twice(seed, n, traits, timed)) for seed in range(5)] == [n] * 5


def test_alike_patients_with_their_own_numbers_are_not_tied_together():
    table = recoded_twice(2, 300, 4, False).assign(patient_id=[f"P{k}" for k in range(300)])
    assert prepared(table).patients is None


def test_copies_in_such_a_table_still_count_once():
    table = recoded_twice(0, 200, 16, True)
    table = table[~table.duplicated()]
    assert rows_used(pd.concat([table, table[:80]])) == len(table)


def narrow(rng, n):
    values = np.column_stack([rng.integers(30, 90, n), rng.integers(2, size=n), rng.poisson(40, n)])
    return values.astype(float), rng.integers(2, size=n).astype(float)


def test_a_validation_cohort_keeps_its_chance_twins_but_not_its_copies():
    rng, caught = np.random.default_rng(0), 0
    for _ in range(300):
        (values, y), own = narrow(rng, 150), narrow(rng, 60)
        assert not copied_rows(values, y, *own).any()
        values[:40], y[:40] = own[0][:40], own[1][:40]
        caught += copied_rows(values, y, *own)[:40].all()
    assert caught > 200  # not where the development table has twins of its own

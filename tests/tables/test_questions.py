import json

import numpy as np
import pandas as pd
import pytest
from spoiled import SPOILERS, prepared, spoiled_case, verdict

from diagnostat import DataError
from diagnostat.families.outcome import Outcome
from diagnostat.tables.answers import merge_options
from diagnostat.tables.checks.sample import CheckedRows
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.tables.inspection import inspect_table

N = 300
TIMES = np.array([[1.0, 1], [2, 0], [3, 1]])
RANDOM = np.random.default_rng(1)
BASE = pd.DataFrame({"x": RANDOM.normal(size=N), "y": RANDOM.integers(2, size=N)})


def asked(table, **options):
    return inspect_table(table, "y", **options).questions


def spoil(cells, *bad):
    return np.append(bad, cells[len(bad) :])


@pytest.mark.parametrize("spoiler", SPOILERS, ids=lambda each: each.__name__)
def test_a_spoiled_table_asks_or_comes_out_right_and_every_choice_settles_it(spoiler):
    for seed in range(5):
        case = spoiled_case(spoiler, seed)
        assert verdict(case) != "missed", seed
        for question in prepared(case)[1] if seed < 2 else ():
            for choice in question.choices:
                again = prepared(case, **json.loads(json.dumps(choice.options)))[1]
                assert (question.kind, question.columns) not in [(q.kind, q.columns) for q in again]


def test_clean_tables_ask_nothing():
    for seed in range(30):
        cohort, questions = prepared(spoiled_case(None, seed))
        assert (questions, cohort.patients, cohort.set_aside) == ([], None, {})


@pytest.mark.parametrize(
    ("name", "cells", "options"),
    [
        ("v", spoil(RANDOM.normal(60, 10, N).round(), *[99] * 30), {"missing": ["v=99"]}),
        ("v", spoil(RANDOM.normal(85, 15, N).round(), *[99] * 60), {"missing": ["v=99"]}),
        ("v", spoil(RANDOM.normal(25, 3, N).round(1), *[555] * 40), {"missing": ["v=555"]}),
        ("v", spoil(RANDOM.normal(0, 3, N).round(1), *[-99] * 9), {"missing": ["v=-99"]}),
        ("v", spoil(RANDOM.normal(72, 12, N).round(), *[0] * 9), {"missing": ["v=0"]}),
        ("insulin", spoil(RANDOM.lognormal(5, 0.7, N), *[0] * 99), {"missing": ["insulin=0"]}),
        ("v", spoil(RANDOM.integers(1, 3, N), 7, 7, 9, 9, 9), {"missing": ["v=7", "v=9"]}),
        ("v", spoil(RANDOM.lognormal(2, 1, N).round(1), *[-1] * 9), {"missing": ["v=-1"]}),
        ("v", spoil(RANDOM.normal(170, 8, N).round(), 1.7), {"valid": ["v=90.."]}),
    ],
)
def test_the_first_choice_removes_the_bad_values(name, cells, options):
    (question,) = asked(BASE.assign(**{name: cells}))
    assert question.choices[0].options == options


@pytest.mark.parametrize(
    "cells",
    [
        RANDOM.integers(-3, 4, N),
        RANDOM.integers(-1, 2, N),
        (99 - RANDOM.gamma(2, 1.5, N)).round(),
        spoil(RANDOM.poisson(1.5, N), 9),
        spoil(RANDOM.gamma(3, 8, N).round(), *[0] * 150),
        RANDOM.choice([0, 5, 10, 20, 40, 80], N),
        RANDOM.lognormal(5, 2.5, N).round(1),
        np.where(np.arange(N) % 9, RANDOM.normal(140, 3, N).round().astype(str), "-"),
    ],
)
def test_ordinary_columns_ask_nothing(cells):
    assert asked(BASE.assign(v=cells)) == ()


def test_a_code_too_rare_to_matter_is_not_asked_about():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"v": rng.lognormal(2, 1, 3000).round(1), "y": rng.integers(2, size=3000)})
    assert asked(table.assign(v=spoil(table.v, -1, -1))) == ()
    assert len(asked(table.assign(v=spoil(table.v, *[-1] * 40)))) == 1


def test_a_dip_in_a_strong_trend_does_not_make_a_score_a_code():
    score = np.arange(2400) % 6
    risk = np.array([0.05, 0.2, 0.7, 0.3, 0.8, 0.95])[score]
    y = np.random.default_rng(0).random(2400) < risk
    assert asked(pd.DataFrame({"v": score, "y": y}), analysis="regress") == ()


def test_codes_that_change_only_the_time_to_the_event_are_asked_about():
    rng = np.random.default_rng(0)
    codes = rng.integers(1, 5, N)
    times = rng.exponential(np.where(np.isin(codes, (2, 3)), 1, 8))
    table = pd.DataFrame({"v": codes, "t": times, "y": 1})
    assert [question.kind for question in asked(table, time="t")] == ["number_codes"]
    response = CheckedRows(
        (), np.empty((3, 0)), (), Outcome("y", "1", time="t"), TIMES, None, None, ()
    ).response
    residuals = np.array([1 - 1 / 3, -1 / 3, 1 - 4 / 3])  # the event, less the Nelson-Aalen hazard
    assert response[:, 0] == pytest.approx(residuals / residuals.std())


def test_a_sex_hormone_is_not_in_two_units():
    men = np.arange(N) % 2
    table = BASE.assign(v=RANDOM.lognormal(0, 0.3, N) * np.where(men, 18, 1))
    assert [question.kind for question in asked(table)] == ["two_units"]
    assert asked(table.assign(sex=men)) == ()


def test_a_treatment_that_only_cases_had_is_asked_about():
    table = BASE.assign(w=BASE.y * (RANDOM.random(N) < 0.45))
    assert [question.kind for question in asked(table)] == ["leak"]
    assert asked(BASE.assign(w=RANDOM.random(N) < np.where(BASE.y, 0.6, 0.1))) == ()


def test_all_questions_come_at_once_and_their_answers_combine():
    table = BASE.assign(
        y=BASE.y + 1,
        age=spoil(RANDOM.normal(60, 10, N).round(), 999, 999),
        temp=spoil(RANDOM.normal(37, 0.5, N).round(1), 98.6, 99.1, 100.4, 101),
        crp=["<0.5", *RANDOM.lognormal(1, 1, N - 1).round(1)],
        after=BASE.y,
    )
    with pytest.raises(DataError) as stop:
        prepare_cohort(table, "y")
    questions = stop.value.questions
    assert [q.kind for q in questions] == ["event", "censored", "missing_code", "two_units", "leak"]
    cohort = prepare_cohort(table, "y", **merge_options(*(q.choices[0].options for q in questions)))
    assert cohort.values[0].tolist()[1:] == pytest.approx([np.nan, 37, 0.5], nan_ok=True)


def test_a_wide_table_gets_one_question_for_one_fault():
    values = np.random.default_rng(0).normal(50, 5, (100, 300)).round(1)
    values[:5] = -999
    table = pd.DataFrame(values).add_prefix("g").assign(y=np.arange(100) % 2)
    (question,) = asked(table)
    assert len(question.columns) == 300 and len(question.message) < 600
    assert asked(table, **question.choices[0].options) == ()


def test_a_wild_value_that_a_long_tables_sample_misses_is_found():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"v": rng.normal(5, 1, 60_000), "y": rng.integers(2, size=60_000)})
    table.loc[41_234, "v"] = 5_000
    assert "row 41235" in asked(table)[0].message


def test_only_development_rows_are_looked_at():
    table = BASE.assign(
        v=spoil(RANDOM.normal(60, 10, N), 999), site=["far"] * 99 + ["a", "b", "c"] * 67
    )
    cohort = prepare_cohort(table, "y", development=np.arange(N) >= 99, reserved="x")
    assert [variable.levels for variable in cohort.variables] == [(), ("a", "b", "c")]
    assert cohort.flow.left_out == {"kept for validation": 99} and cohort.rows[0] == 99

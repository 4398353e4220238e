import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from diagnostat import DataError
from diagnostat.tables.answered import open_answered
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.tables.outcome import outcome_values

N = 120
RANDOM = np.random.default_rng(0)
BASE = pd.DataFrame({"x": RANDOM.normal(size=N), "t": RANDOM.uniform(1, 60, N).round(1)})
GRADES = np.resize(["severe", "mild", "moderate"], N)


def cohort_of(y, **options):
    return prepare_cohort(BASE.assign(y=np.resize(y, N)), "y", **options)


def test_grades_follow_the_order_given():
    cohort = cohort_of(GRADES, order="Mild, moderate,severe,fatal")
    assert (cohort.outcome.family, cohort.y[:3].tolist()) == ("ordinal", [2, 0, 1])
    assert cohort_of([10, 2, 1], family="ordinal").outcome.classes == ("1", "2", "10")


def test_survival_has_the_time_then_the_status():
    table = BASE.assign(y=np.resize([2, 1], N), t=BASE.t.mask(BASE.index == 5))
    cohort = prepare_cohort(table, "y", 2, time="t", horizon=[24, 12])
    assert_array_equal(cohort.y, np.column_stack([table.t, table.y == 2])[cohort.rows])
    assert (len(cohort.y), len(cohort.variables), cohort.outcome.horizons) == (119, 1, (24, 12))
    assert cohort_of([1], time="t").y[:, 1].all()


@pytest.mark.parametrize(
    ("y", "options", "kind", "first"),
    [
        (GRADES, {}, "outcome_labels", {"family": "multinomial"}),
        ([0, 1, 0, 9], {}, "outcome_labels", {"missing": ["y=9"]}),
        (
            [1, 2, 3, 4, 5, 6],
            {"allow_continuous": True},
            "outcome_labels",
            {"family": "multinomial"},
        ),
        (BASE.t + RANDOM.normal(0, 20, N), {}, "numeric_outcome", {"family": "gaussian"}),
        ([1, 2], {"time": "t"}, "event", {"event": "2"}),
        ([0, 1, 2], {"time": "t"}, "competing_events", {"event": "1", "competing": ["2"]}),
        ([0, 1], {"time": "t", "horizon": [12, 365]}, "horizon", {"horizon": 12}),
        ([0, 1], {"time": "t", "horizon": 0.5}, "horizon", {"horizon": [15]}),
        ([0, 1], {"time": "t", "convert": "t=x*1-5"}, "negative_time", {"valid": ["t=0.."]}),
        ([*GRADES[:-2], "x", "x"], {"family": "multinomial"}, "small_class", {"missing": ["y=x"]}),
        ([1, 2] * 59 + [3, 3], {"order": [1, 2, 3]}, "small_class", {"missing": ["y=3"]}),
    ],
)
def test_every_choice_settles_a_question_about_the_outcome(y, options, kind, first):
    with pytest.raises(DataError) as stop:
        cohort_of(y, **options)
    (question,) = stop.value.questions
    assert (question.kind, question.choices[0].options) == (kind, first)
    for choice in question.choices:
        cohort = cohort_of(y, **options | dict(choice.options))
        new = open_answered(BASE.assign(y=np.resize(y, N)), stored=cohort.cell_answers)
        assert_array_equal(outcome_values(new, cohort.outcome)[cohort.rows], cohort.y)


def test_grades_in_words_are_offered_in_their_order():
    with pytest.raises(DataError) as stop:
        cohort_of(["重度", "轻度", "中度"])
    assert stop.value.questions[0].choices[1].options == {"order": ["轻度", "中度", "重度"]}


def test_censoring_a_competing_event_is_a_caution():
    cohort = cohort_of([0, 1, 2], event=1, time="t", accept="y")
    assert cohort.y[:3, 1].tolist() == [0, 1, 0] and "too high" in cohort.cautions[0]


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (GRADES, {"family": "ordinal"}, "from the lowest with `order`"),
        (GRADES, {"order": "mild,severe"}, "'moderate', which `order` does not list"),
        (GRADES, {"family": "gaussian"}, "must hold numbers"),
        ([0, 1], {"family": "cox"}, "Name that column in `time`"),
        ([0, 1], {"family": "binomial", "time": "t"}, "`time` is for a survival outcome"),
        ([0, 1], {"time": "t", "horizon": -1}, "Give a time above 0"),
        ([0, 1], {"time": "y"}, "another column"),
        ([0, 1], {"family": "poisson"}, "no family 'poisson'"),
    ],
)
def test_options_that_do_not_fit_the_outcome(y, options, message):
    with pytest.raises(DataError, match=message):
        cohort_of(y, **options)

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from diagnostat import DataError
from diagnostat.tables.answered import open_answered
from diagnostat.tables.cohort import prepare_cohort

NAN = np.nan
TABLE = pd.DataFrame({"a=b": [1.0, 2, 50, NAN, NAN], "g": ["p", "q", "p", "p", "q"]})


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"missing": "a=b=50"}, [1, 2, NAN, NAN, NAN]),
        ({"valid": "a=b=2..50"}, [NAN, 2, 50, NAN, NAN]),
        ({"recode": ["a=b=1:2", "a=b=2:1"]}, [2, 1, 50, NAN, NAN]),
        ({"convert": "a=b=(x-32)/1.8 if x>10"}, [1, 2, 10, NAN, NAN]),
        ({"convert": "A=B=x*10 if x<2", "valid": "a=b=..10"}, [10, 2, NAN, NAN, NAN]),
        ({"fill": "a=b=0 if g=q"}, [1, 2, 50, NAN, 0]),
        ({"fill": "a=b=same g"}, [1, 2, 50, 1, 2]),
        ({"fill": "a=b=0", "missing": "a=b=50"}, [1, 2, NAN, 0, 0]),
    ],
)
def test_an_answer_is_carried_out_once(text_file, from_file, answers, expected):
    table = text_file(TABLE.to_csv(index=False)) if from_file else TABLE
    opened = open_answered(table, answers)
    for each in (opened, open_answered(opened, answers)):
        assert_allclose(each.column("a=b").cells, expected)
    assert len(opened.decisions) == sum(np.size(entries) for entries in answers.values())


def test_text_among_numbers_can_be_missing_without_being_quoted():
    table = pd.DataFrame({"k": ["4.1", "ask Mr Li", "3.9", "5"], "y": [0, 1, 0, 1]})
    opened = open_answered(table, {"numeric": "k"})
    assert_allclose(opened.column("k").cells, [4.1, NAN, 3.9, 5])
    assert opened.written().k[1] == "ask Mr Li"


def test_a_models_answers_give_way_to_new_ones_and_need_no_unused_column():
    stored = {"convert": ["a=b=x*2", "gone=x*3"], "fill": ["a=b=0 if gone=1"]}
    assert open_answered(TABLE, stored=stored).column("a=b").cells.iloc[0] == 2
    new = open_answered(TABLE, {"convert": "a=b=x*1"}, stored=stored)
    assert new.column("a=b").cells.iloc[0] == 1


def test_a_readers_question_is_answered_by_the_same_keywords(text_file):
    path = text_file("x;y\n1.234;0\n2.500;1\n")
    with pytest.raises(DataError) as stop:
        prepare_cohort(path, "y")
    options = [
        each.options for each in stop.value.questions[0].choices if "decimal" in each.options
    ]
    assert {prepare_cohort(path, "y", **each).values[0, 0] for each in options} == {1.234, 1234}
    assert prepare_cohort(text_file("1.5,0\n2.5,1\n"), "column_2", header_row=0).y.sum() == 1
    with pytest.raises(DataError, match="is for reading a file"):
        open_answered(TABLE, {"encoding": "gbk"})


def test_counts_repeat_rows():
    table = pd.DataFrame({"e": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [3, 1, 0, 2]})
    cohort = prepare_cohort(table, "y", counts="n")
    assert (cohort.rows.tolist(), cohort.patients) == ([0, 0, 0, 1, 3, 3], None)
    assert (cohort.flow.in_file, cohort.flow.used, len(cohort.variables)) == (4, 6, 1)
    for cells, message in (([1, 2, -1, 1], "row 3"), ([1, 1, 1, 10**7], "limit of 2,000,000")):
        with pytest.raises(DataError, match=message):
            prepare_cohort(table.assign(n=cells), "y", counts="n")


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"acept": "g"}, "Did you mean 'accept'"),
        ({"accept": "h"}, "no column 'h'"),
        ({"valid": "h=1..2"}, "no column 'h'"),
        ({"valid": "a=b=9..1"}, "age=0..110"),
        ({"valid": {"g": (1, 2)}}, "takes text"),
        ({"convert": "a=b=x/0"}, "cannot be read"),
        ({"recode": "g=p"}, "cannot be read"),
    ],
)
def test_an_answer_that_cannot_be_carried_out_is_refused(answers, message):
    with pytest.raises(DataError, match=message):
        open_answered(TABLE, answers)

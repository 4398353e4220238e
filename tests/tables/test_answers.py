import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose

from diagnostat import DataError, read_table
from diagnostat.tables.answered import open_answered
from diagnostat.tables.answers import repeated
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


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"missing": "a=bb=50"}, "no column 'a'"),
        ({"not_missing": "gg=NA"}, "no column 'gg'"),
        ({"missing": "a=b=999"}, "no row has '999' in 'a=b'"),
        ({"not_missing": "g=NA"}, "no row has 'NA' in 'g'"),
        ({"recode": "g=femael:q"}, "no row has 'femael' in 'g'. It has 'p', 'q'"),
        ({"fill": "a=b=40 if g=femael"}, "no row has 'femael' in 'g'"),
        ({"fill": "a=b=40 if g=p", "recode": "g=p:r"}, "no row has 'p' in 'g'"),
        ({"fill": "a=b=same gg"}, "no column 'gg'"),
        ({"convert": "a=b=x/2 if x>60"}, "no row has 'x>60'"),
    ],
)
def test_an_answer_that_matches_nothing_is_refused(answers, message):
    with pytest.raises(DataError, match=message):
        open_answered(pd.concat([TABLE] * 3), answers)


def test_an_answer_that_is_general_repeated_or_stored_need_not_match():
    answers = {"missing": "a=b=999", "recode": "g=r:q", "fill": "a=b=40 if g=s"}
    assert [said[:10] for said in open_answered(TABLE, repeated(answers)).decisions] == [
        "No row has"
    ] * 3
    codebook = {"missing": ["a=b=50", "g=50", "999", "<=1"]}
    assert open_answered(TABLE, codebook).column("a=b").cells.count() == 2
    assert open_answered(TABLE, stored=answers).column("a=b").cells.count() == 3
    assert (
        open_answered(read_table(TABLE.astype(str), missing="g=p")).column("g").cells.count() == 2
    )


def test_text_is_withheld_by_how_many_patients_have_it_and_found_again():
    table = pd.DataFrame({"patient_id": np.arange(24) // 3, "k": ["a", "b", "not done"] * 8})
    table.loc[:2, "k"] = "Mr Li refused"
    opened = open_answered(table, {"missing": ["k=Mr Li refused", "k=not done"]})
    said = str([opened.answers, opened.lasting, opened.decisions])
    assert "Li" not in said and "not done" in said
    new = pd.DataFrame({"k": ["mr li refused", "Mr Lu refused"]})
    assert open_answered(new, stored=opened.lasting).column("k").cells.isna().tolist() == [
        True,
        False,
    ]


def test_the_offered_order_of_grades_withholds_a_patients_text():
    table = pd.DataFrame(
        {"x": np.sin(np.arange(61)), "y": [*["low", "mid", "high"] * 20, "ask Li"]}
    )
    options = {}
    for keyword in ("order", "missing"):
        with pytest.raises(DataError) as stop:
            prepare_cohort(table, "y", **options)
        options |= next(c.options for c in stop.value.questions[0].choices if keyword in c.options)
    cohort = prepare_cohort(table, "y", **options)
    assert len(cohort.y) == 60 and "Li" not in str([options["order"], cohort.answers, cohort.notes])


@pytest.mark.parametrize("writer", ["write_sav", "write_dta"])
@pytest.mark.parametrize(
    ("values", "labelled", "is_number"),
    [
        (np.arange(1, 5.5, 0.5), range(1, 6), True),
        (np.arange(1.0, 6), (1, 3, 5), True),
        (np.arange(1.0, 6), (1, 2, 3, 5), False),
    ],
)
def test_a_scale_with_steps_between_its_labels_is_a_number(
    tmp_path, writer, values, labelled, is_number
):
    frame = pd.DataFrame({"pain": np.tile(values, 4)})
    path, labels = tmp_path / f"scale.{writer[-3:]}", {k: f"level {k}" for k in labelled}
    getattr(pyreadstat, writer)(frame, path, variable_value_labels={"pain": labels})
    assert (read_table(path)["pain"].tolist() == frame["pain"].tolist()) == is_number
    assert read_table(path, missing="pain=level 5")["pain"].isna().sum() == 4


def test_a_stray_status_can_be_missing_rather_than_censored():
    status = [*["yes", "no"] * 30, "ask Dr Li"]
    table = pd.DataFrame({"x": np.sin(np.arange(61)), "t": np.arange(61) * 7 % 23 + 1, "y": status})
    with pytest.raises(DataError) as stop:
        prepare_cohort(table, "y", "yes", time="t")
    answered = {"event": "yes", "time": "t"} | stop.value.questions[0].choices[0].options
    cohort = prepare_cohort(table, "y", **answered)
    assert cohort.flow.left_out == {"no outcome": 1}

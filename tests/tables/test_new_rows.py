import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from diagnostat import DataError
from diagnostat.families.outcome import Outcome
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.tables.design.terms import fit_design
from diagnostat.tables.new_rows import read_new_rows
from diagnostat.tables.typing.variables import Variable, encode, infer_variable

MODEL = (Variable("alk_phos"), Variable("stage", ("1", "2", "4a")), Variable("sex", ("f", "m")))


def test_a_declared_but_unused_level():
    """Hard input 5."""
    grade = pd.Series(pd.Categorical(list("aabc"), categories=list("abcd")))
    variable = infer_variable("grade", grade)
    values = encode(grade.to_frame("grade"), [variable])
    assert fit_design(values, [variable]).names == ["grade=b", "grade=c"]
    for read in (encode, read_new_rows):
        with pytest.raises(DataError, match=r"'grade' has the level 'd' \(first in row 2\)"):
            read(pd.DataFrame({"grade": ["a", "d"]}), [variable])


def test_columns_are_matched_by_name(cirrhosis):
    """Hard input 6."""
    cohort = prepare_cohort(cirrhosis, "cirrhosis", "yes")
    for read in (encode, lambda *given: read_new_rows(*given).values):
        assert_array_equal(read(cirrhosis.iloc[:, ::-1], cohort.variables), cohort.values)
        with pytest.raises(DataError, match="no column 'albumin'"):
            read(cirrhosis.drop(columns="albumin"), cohort.variables)


def test_codes_are_one_level_however_they_are_stored():
    variable = infer_variable("c", pd.Series([1.0, 2.0, np.nan, 1.0]), categorical=True)
    for cells in ([1, 2], ["1", "2"], ["1.0", "02"]):
        assert_array_equal(encode(pd.DataFrame({"c": cells}), [variable]), [[0], [1]])


def test_reference_levels():
    assert infer_variable("x", pd.Series(["yes", "yes", "no"])).levels == ("no", "yes")
    assert infer_variable("x", pd.Series(["a", "c", "c", "b"])).levels == ("c", "a", "b")
    ordered = pd.Categorical(["high", "high", "low"], ["low", "high"], ordered=True)
    table = pd.DataFrame({"x": ordered, "y": [0, 1, 0]})
    assert prepare_cohort(table, "y").variables[0].levels == ("low", "high")


def test_genotypes_are_not_matched_across_case():
    with pytest.raises(DataError, match="level 'aa'"):
        encode(pd.DataFrame({"g": ["aa"]}), [Variable("g", ("AA", "Aa"))])
    for known, new in ((("AA", "GG"), "Aa"), (("Aa", "bb"), "aa")):
        with pytest.raises(DataError, match=f"level '{new}'"):
            encode(pd.DataFrame({"g": [new]}), [Variable("g", known)])


def test_other_columns_are_carried_as_written(text_file):
    path = text_file(
        "New patients\nid;SEX;crp;crp;Alk Phos;stage\n007;M ;<0.5;1.50;0120;1\n8;f;1,234;NA;;2\n"
    )
    new = read_new_rows(path, MODEL)
    assert_array_equal(new.values, [[120, 0, 1], [np.nan, 1, 0]])
    assert list(new.cells) == ["id", "SEX", "crp", "crp", "Alk Phos", "stage"]
    assert new.cells.to_numpy().tolist() == [
        ["007", "M ", "<0.5", "1.50", "0120", "1"],
        ["8", "f", "1,234", "NA", "", "2"],
    ]


def test_a_workbooks_whole_numbers_are_carried_without_a_point(workbook):
    rows = [["id", "alk_phos"], ["007", 1.5], [12345678901, None]]
    new = read_new_rows(workbook(rows), MODEL[:1])
    assert new.cells.to_numpy().tolist() == [["007", "1.5"], ["12345678901", ""]]


@pytest.mark.parametrize(
    ("row", "expected"),
    [("5,4a,m", [5, 2, 1]), (",,f", [np.nan, np.nan, 0]), ("-,1,f", [np.nan, 0, 0])],
)
def test_one_patient(text_file, row, expected):
    new = read_new_rows(text_file(f"alk_phos,stage,sex\n{row}\n"), MODEL)
    assert_array_equal(new.values, [expected])


@pytest.mark.parametrize("cell", ["high", "<5", "2024-01-31", "TRUE", "5 mg"])
def test_a_numeric_variable_stays_numeric(text_file, cell):
    with pytest.raises(DataError, match="Column 'alk_phos'"):
        read_new_rows(text_file(f"alk_phos,stage,sex\n{cell},1,f\n"), MODEL)


def test_percentages_must_be_written_as_in_training(column_file):
    variables = prepare_cohort(column_file([f"{n}%" for n in range(40, 60)]), "y", "a").variables
    assert_array_equal(read_new_rows(column_file(["45 %"]), variables).values, [[45]])
    with pytest.raises(DataError, match=r"no unit.*'%'"):
        read_new_rows(column_file(["0.45"]), variables)


def test_one_column_does_not_serve_two_variables():
    with pytest.raises(DataError, match="no column 't'"):
        read_new_rows(pd.DataFrame({"T": [1]}), [Variable("T"), Variable("t")])


def test_the_outcome_is_read_by_its_trained_labels(text_file):
    outcome = Outcome("y", "ill", "well")
    new = read_new_rows(text_file("alk_phos,y\n1,ILL\n2,\n3,ill\n"), MODEL[:1], outcome)
    assert_array_equal(new.y, [1, np.nan, 1])
    assert new.values.shape == (3, 1)
    with pytest.raises(DataError, match=r"'y' has the level 'sick' \(first in row 3\)"):
        read_new_rows(text_file("alk_phos,y\n1,ill\n2,sick\n"), MODEL[:1], outcome)

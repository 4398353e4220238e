import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from diagnostat import DataError, read_table
from diagnostat.tables.answered import open_answered
from diagnostat.tables.cohort import as_frame, prepare_cohort
from diagnostat.tables.reading import open_table

MEASURED = [f"{n}.5" for n in range(12)]


@pytest.mark.parametrize("form", ["csv", "xlsx", "one column"])
def test_none_is_a_level_and_a_blank_is_missing(text_file, workbook, column_file, form):
    grades = ["None", "Mild", "", "Severe"]
    path = {
        "csv": lambda: column_file(grades),
        "xlsx": lambda: workbook([["x", "y"], *([grade, 1] for grade in grades)]),
        "one column": lambda: text_file("\n".join(["x", *grades])),
    }[form]()
    column = read_table(path).x
    assert column.dropna().tolist() == ["None", "Mild", "Severe"]
    assert column.isna().tolist() == [False, False, True, False]


def test_missing_marks_can_be_changed(column_file):
    path = column_file(["None", "NA", "EU", "EU"])
    assert read_table(path).x.isna().tolist() == [False, True, False, False]
    changed = read_table(path, missing="none", not_missing="NA")
    assert changed.x.isna().tolist() == [True, False, False, False]
    assert prepare_cohort(changed, "y", "a").variables[0].levels == ("EU", "NA")


def test_a_missing_code_can_be_for_one_column(text_file):
    path = text_file("a,b,c\n99,99,99\n1,2,x\n3,4,y\n5,6,z\n")
    assert read_table(path, missing=[99]).isna().sum().tolist() == [1, 1, 1]
    assert read_table(path, missing=["b=99"]).isna().sum().tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,234.5", "1,234"], ",", [1234.5, 1234]),
        (["1.234,5", "1.234"], ";", [1234.5, 1234]),
        (["1,234,567", "1,234"], ";", [1234567, 1234]),
        (["0,123", "1,234"], ";", [0.123, 1.234]),
        (["1\u202f234,5", "12"], ";", [1234.5, 12]),
        (["1'234.5", "12"], ";", [1234.5, 12]),
        (["1.015", "1.020"], ",", [1.015, 1.02]),
        (["−1.5", "＋２", "1.5E-3", ".5"], ",", [-1.5, 2, 0.0015, 0.5]),
        (["5.2↑", "3.1 ↓", "4"], ",", [5.2, 3.1, 4]),
        (["08", "12", "08"], ",", [8, 12, 8]),
        ([f"{n}岁" for n in range(40, 60)], ",", range(40, 60)),
        ([*MEASURED, "/", "未查"], ",", [*map(float, MEASURED), np.nan, np.nan]),
    ],
)
def test_numbers_as_people_write_them(column_file, cells, separator, expected):
    assert_array_equal(read_table(column_file(cells, separator)).x, list(expected))


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ","), ("1,234", ";"), ("1.234", ";")])
def test_a_mark_with_no_evidence_needs_the_option(column_file, cell, separator):
    path = column_file(["12", cell], separator)
    with pytest.raises(DataError, match=rf"(?s)'x' has '{cell}' in row 3.*decimal="):
        read_table(path)
    with pytest.raises(DataError, match="decimal="):
        prepare_cohort(as_frame(path), "y", "a")
    for decimal in ".,":
        assert read_table(path, decimal=decimal).x[1] == (1.234 if decimal in cell else 1234)


def test_other_columns_are_evidence(text_file):
    assert read_table(text_file("a;b\n1.234;12,5\n12;3\n")).a.tolist() == [1234, 12]
    assert read_table(text_file("a;b\n1,234;12,5\n12;3\n")).a.tolist() == [1.234, 12]
    assert read_table(text_file('a,b\n"1,234",2.5\n12,3\n')).a.tolist() == [1234, 12]


def test_a_list_of_codes_is_not_a_decimal(text_file):
    path = text_file('drugs,bmi\n"1,2",22.5\n2,30.1\n"1,3",19\n')
    with pytest.raises(DataError, match=r"(?s)'drugs' has '1,2' in row 2.*categorical="):
        read_table(path)
    assert read_table(path, categorical="drugs").drugs.tolist() == ["1,2", "2", "1,3"]


def test_a_list_of_codes_needs_no_other_column_to_be_doubted(workbook, column_file):
    for path in (
        workbook([["x", "age"], ["1，2", 50], [2, 61], ["1,3", 47]]),
        column_file(["1,2", "2", "1,3"]),
    ):
        with pytest.raises(DataError, match=r"'x' has '1.2' in row 2"):
            read_table(path)
        assert read_table(path, decimal=",").x.tolist() == [1.2, 2, 1.3]
        assert "x" not in read_table(path, exclude="x")
    with pytest.raises(DataError, match="'x' has '3,1'"):
        read_table(workbook([["x", "bmi"], ["3,1", 22.5], [2, 30], [1, 19]]))


def test_an_identifier_may_mix_numbers_and_text(column_file):
    cells = ["1042", "1043", "A1044"]
    assert read_table(column_file(cells, name="住院号"))["住院号"].tolist() == cells


@pytest.mark.parametrize(
    ("rule", "expected"), [("limit", [0.5, 90]), ("half", [0.25, 90]), ("missing", [np.nan] * 2)]
)
def test_cells_beyond_a_detection_limit(column_file, rule, expected):
    path = column_file([*MEASURED, "＜0.5", "> 90"])
    with pytest.raises(DataError, match=r"(?s)'x' holds numbers.*'＜0.5' in row 14.*censored="):
        read_table(path)
    assert_array_equal(read_table(path, censored=rule).x[-2:], expected)


@pytest.mark.parametrize(
    "cells",
    [
        *(
            [*MEASURED, stray]
            for stray in ("about 5", "12,5", "(0.7)", "0.7-", "10⁹", "5 mg", "inf")
        ),
        [*MEASURED, "2024-01-31"],
        [*MEASURED, *["negative"] * 50],
        ["0.7", "0.9", *["<0.5"] * 50],
        ["1", "2", "1", "-"],
        ["0", "1", "0", "yes"],
    ],
)
def test_numbers_with_strays_never_become_categories(column_file, cells):
    with pytest.raises(DataError, match=r"Column 'x' .* row \d+"):
        read_table(column_file(cells))


@pytest.mark.parametrize(
    "cells",
    [
        ["<40", "40-60", ">60"],
        ["-", "+", "++"],
        ["1+", "2+", "3+"],
        ["AA", "Aa", "aa"],
        ["Na", "K", "null"],
        ["007", "012", "113"],
        ["110101199003071234", "110101199003071235", "11010119900307123X"],
        ["31/01/2024", "01/02/2024"],
    ],
)
def test_labels_and_codes_stay_as_written(column_file, cells):
    assert read_table(column_file(cells)).x.tolist() == cells


def test_spellings_merge_into_the_commonest_and_are_reported(column_file):
    path = column_file(
        ["yes ", "Yes", "Yes", "Caf\u00e9", "Cafe\u0301", "type 2", "type2", "type 2"]
    )
    cohort = prepare_cohort(path, "y", "a")
    assert set(cohort.variables[0].levels) == {"Yes", "Café", "type 2"}
    assert cohort.notes == ("Spellings were merged in 'x': 'yes' as 'Yes', 'type2' as 'type 2'.",)


def test_true_and_false_in_any_case(column_file):
    assert read_table(column_file(["TRUE", "false", "True"])).x.tolist() == [True, False, True]
    assert read_table(column_file(["TRUE", "", " false"])).x.tolist() == [True, pd.NA, False]


@pytest.mark.parametrize(
    ("cells", "kind", "last"),
    [
        (["1.5", "2.5", "<0.5"], "censored", [0.5, 0.25, np.nan]),
        (["1", "2", "1,234"], "decimal", [1234, 1.234]),
        (["1", "2", "1", "-"], "text_among_numbers", [np.nan, 0]),
        (["1", "2", "8.9e307"], "out_of_scale", [np.nan]),
    ],
)
def test_each_choice_settles_its_question(column_file, cells, kind, last):
    path = column_file(cells)
    with pytest.raises(DataError) as stop:
        read_table(path)
    (question,) = stop.value.questions
    assert (question.kind, question.columns) == (kind, ("x",))
    found = []
    for options in (choice.options for choice in question.choices[: len(last)]):
        if "recode" in options:
            found.append(open_answered(path, options).column("x").cells.iloc[-1])
        else:
            found.append(read_table(path, **options).x.iloc[-1])
    assert_array_equal(found, last)


@pytest.mark.parametrize(("scale", "message"), [(1e200, "too large"), (1e-200, "too small")])
def test_a_column_beyond_arithmetic_is_refused(scale, message):
    table = pd.DataFrame({"x": np.arange(1, 41) * scale, "y": [0, 1] * 20})
    for read in (read_table, lambda table: prepare_cohort(table, "y")):
        with pytest.raises(DataError, match=message):
            read(table)


@pytest.mark.parametrize("categorical", [None, "x"])
def test_padded_codes_stay_apart_however_far_down(column_file, categorical):
    cells = ["420"] * 300 + ["042", "0042"] * 100
    assert read_table(column_file(cells), categorical=categorical).x.tolist() == cells


def test_a_stray_zero_makes_no_codes_of_ages(column_file):
    ages = [*range(30, 70), 31, 45]
    assert read_table(column_file([*ages[:-1], "045"])).x.tolist() == ages


def test_a_missing_code_finds_its_column_and_its_single_precision_value():
    table = pd.DataFrame({"BMI": np.float32([99.9, 22]), "other": [99.9, 1]})
    assert read_table(table, missing="bmi=99.9").isna().sum().tolist() == [1, 0]


def test_durations_are_hours_and_times_of_day_are_not(column_file):
    assert read_table(column_file(["2:00:00", "26:30:00"])).x.tolist() == [2, 26.5]
    assert read_table(column_file(["2:00:00", "23:30:00"])).x.tolist() == ["2:00:00", "23:30:00"]


def test_the_quick_look_at_text_agrees_with_the_full_one():
    pieces = ["a", "B", "b", "男", "Mar", "1", "24", " ", "-", "NA", "／", "N", "A", "'", "+", "."]
    pieces += ["true", "\u200b", "e\u0301", "(", "<", "５", "\n", ":", "\u3000"]
    random = np.random.default_rng(0)
    for _ in range(200):
        texts = ["".join(random.choice(pieces, random.integers(1, 4))) for _ in range(2)]
        results = []
        for dtype in ("str", object):  # only the first can take the quick way
            try:
                results.append(
                    open_table(pd.DataFrame({"x": texts}, dtype=dtype)).column("x").cells
                )
            except DataError:
                results.append(pd.Series())
        assert results[0].equals(results[1]), texts


def test_a_wide_table_is_typed_as_its_columns_are():
    columns = {"a": [1.5, 2], "b": ["x", "y"], "c": ["x", "X"], "d": ["x", "N/A"], "e": ["1", "2"]}
    table = pd.DataFrame({**columns, "f": [9.0, 1], "g": [0.5, 3], "h": [0.5, 3]})
    expected = {**columns, "c": ["X", "X"], "d": ["x", 0], "e": [1, 2], "f": [0, 1]}
    found = read_table(table, missing="f=9", exclude=["g", "h"])
    assert found.astype(object).fillna(0).to_dict("list") == expected
    with pytest.raises(DataError, match="'h' has inf in row 2"):
        read_table(table.assign(h=[1, np.inf]))

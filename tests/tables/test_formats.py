import datetime
import io
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from diagnostat import DataError, read_table
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.tables.limits import LIMITS
from diagnostat.tables.new_rows import read_new_rows

ROWS = [["age", "sex"], [50, "f"], [61.5, "m"], [47, "f"], [70, "m"]]
EXPECTED = pd.DataFrame(ROWS[1:], columns=ROWS[0])
WRITERS = {
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet": lambda table, path: table.set_index("patient_id").to_parquet(path),
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("form", [*WRITERS, "pandas", "nullable", "polars"])
def test_every_format_gives_the_same_cohort(examples, cirrhosis, tmp_path, form):
    table = {
        "pandas": cirrhosis.set_axis(cirrhosis.index[::-1] // 2),
        "nullable": cirrhosis.convert_dtypes(),
        "polars": pl.read_csv(examples / "cirrhosis.csv", infer_schema_length=None),
    }.get(form, tmp_path / f"table.{form}")
    if form in WRITERS:
        WRITERS[form](cirrhosis, table)
    found, expected = (
        prepare_cohort(each, "cirrhosis", "yes") for each in (table, examples / "cirrhosis.csv")
    )
    assert (found.variables, found.set_aside) == (expected.variables, {"patient_id": "identifier"})
    np.testing.assert_allclose(found.values, expected.values, rtol=1e-14)
    assert_array_equal(found.y, expected.y)
    assert found.notes == ()


def test_xls():
    assert_frame_equal(read_table(Path(__file__).with_name("four_patients.xls")), EXPECTED)


def test_an_xls_may_hold_a_zipped_theme(tmp_path):
    theme = io.BytesIO()
    with zipfile.ZipFile(theme, "w") as archive:
        archive.writestr("theme/theme1.xml", "")
    path = tmp_path / "t.xls"
    book = Path(__file__).with_name("four_patients.xls").read_bytes()
    path.write_bytes(book + theme.getvalue().ljust(512, b"\0"))
    assert zipfile.is_zipfile(path)
    assert_frame_equal(read_table(path), EXPECTED)


def test_excel_durations_are_hours(workbook):
    stays = [[datetime.timedelta(hours=hours), "f"] for hours in (2, 26, 50.5)]
    assert read_table(workbook([["stay", "sex"], *stays])).stay.tolist() == [2, 26, 50.5]
    assert read_table(workbook([["stay", "sex"], stays[0]])).stay.tolist() == [2]


def test_a_formula_with_no_saved_result_is_no_blank(workbook):
    rows = [["age", "twice"], [50, 100], [60, "=A3*2"], [70, 140], ["Total", "=SUM(B2:B4)"]]
    path = workbook(other=ROWS, data=rows, summed=[*ROWS, ["Total", "=COUNTA(B2:B5)"]])
    with pytest.raises(DataError, match="'twice' has a formula in row 3"):
        read_table(path, sheet="data")
    assert read_table(path, sheet="data", exclude="twice").age.tolist() == [50, 60, 70]
    for sheet in ("other", "summed"):
        assert_frame_equal(read_table(path, sheet=sheet), EXPECTED)


@pytest.mark.parametrize(
    ("form", "shown", "number", "month"),
    [
        ("dta", "%tdnn/dd/CCYY", 21_092, "2017-09"),
        ("dta", "%tm", 692, "2017-09"),
        ("dta", "%tcDDmonCCYY_HH:MM", 21_092 * 86_400_000, "2017-09"),
        ("sav", "MOYR8", 13_726_108_800, "2017-09"),
        ("xpt", "MONYY7.", 21_092, "2017-09"),
        ("xpt", "DTDATE9.", 21_092 * 86_400, "2017-09"),
    ],
)
def test_a_date_in_any_format_is_a_date(tmp_path, form, shown, number, month):
    path = tmp_path / f"t.{form}"
    WRITERS[form](pd.DataFrame({"x": [number, np.nan]}), path, variable_format={"x": shown})
    assert read_table(path).x.dt.strftime("%Y-%m").dropna().tolist() == [month]


@pytest.mark.parametrize(("form", "shown"), [("sav", "TIME8"), ("xpt", "HHMM5.")])
def test_a_declared_duration_is_in_hours(tmp_path, form, shown):
    path, hours = tmp_path / f"t.{form}", pd.DataFrame({"stay": [2.0, 26, 50]})
    WRITERS[form](hours * 3600, path, variable_format={"stay": shown})
    assert_frame_equal(read_table(path), hours)


def test_spss_nominal_codes_are_categories(tmp_path):
    codes = np.resize([1, 2, 3, 4], 60)
    frame = pd.DataFrame({"pain": codes, "grade": codes, "count": codes, "age": range(20, 80)})
    pyreadstat.write_sav(
        frame,
        tmp_path / "t.sav",
        variable_measure={"pain": "nominal", "grade": "ordinal", "age": "nominal"},
        variable_value_labels={"grade": {1: "none", 2: "mild", 3: "bad", 4: "worst"}},
    )
    table = read_table(tmp_path / "t.sav")
    assert list(table.pain.cat.categories) == list("1234") and not table.pain.cat.ordered
    assert table.grade.min() == "none" and list(table.select_dtypes("number")) == ["count", "age"]


@pytest.mark.parametrize(("encoding", "given"), [("gbk", None), ("latin-1", "latin-1")])
def test_old_stata_files_state_no_encoding(tmp_path, encoding, given):
    labels = ["男", "女"] if encoding == "gbk" else ["léger", "sévère"]
    stored = [label.encode(encoding).decode("latin-1") for label in labels]
    frame = pd.DataFrame({"text": stored, "code": pd.Categorical(stored), "bmi": [99.9, 22.1]})
    frame.astype({"bmi": "float32"}).to_stata(tmp_path / "t.dta", version=117, write_index=False)
    table = read_table(tmp_path / "t.dta", encoding=given, missing="bmi=99.9")
    assert table.text.tolist() == table.code.tolist() == labels
    assert_array_equal(table.bmi, [np.nan, 22.1])


def test_sas_formats_are_found_whatever_their_width(tmp_path, monkeypatch):
    path, frame = tmp_path / "t.xpt", pd.DataFrame({"a": [1.0, 2], "b": [2.0, 1]})
    pyreadstat.write_xport(frame, path, variable_format={"a": "WORKSHOP.", "b": "WORKSHOP5."})
    (tmp_path / "formats.sas7bcat").write_text("damaged")
    with pytest.raises(DataError, match=r"formats\.sas7bcat' cannot be read"):
        read_table(path)
    catalogue = SimpleNamespace(value_labels={"WORKSHOP.": {1.0: "R", 2.0: "SAS"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, catalogue))
    assert read_table(path).to_dict("list") == {"a": ["R", "SAS"], "b": ["SAS", "R"]}


def test_a_table_away_from_the_corner_with_numbers_as_text(workbook):
    rows = [[], [None, "Title"], *([None, str(age), sex] for age, sex in ROWS), [None, "Total"]]
    assert_frame_equal(read_table(workbook(rows)), EXPECTED)


def test_messages_give_the_sheets_own_row(workbook):
    with pytest.raises(DataError, match="'tall' in row 9"):
        read_table(workbook([[], ["Title"], *ROWS, [], ["tall", "m"]]))


def test_a_number_that_excel_turned_into_a_date_is_refused(workbook):
    with pytest.raises(DataError, match=r"'age'.*'2024-05-01' in row 6"):
        read_table(workbook([*ROWS, [datetime.date(2024, 5, 1), "f"]]))


def test_merged_cells_fill_their_rows(workbook):
    rows = [
        ["id", "Pressure", None],
        [None, "sbp", "dbp"],
        [7, 120, 80],
        [None, 130, 85],
        [8, 9, 9],
    ]
    table = read_table(workbook(rows, merge=["A1:A2", "B1:C1", "A3:A4"]))
    assert table.to_dict("list") == {"id": [7, 7, 8], "sbp": [120, 130, 9], "dbp": [80, 85, 9]}


def test_sheets(workbook):
    notes = [["Read me"], ["Ages in years"]]
    assert_frame_equal(read_table(workbook(about=notes, data=ROWS, empty=[])), EXPECTED)
    path = workbook(north=ROWS[:4], south=ROWS)
    with pytest.raises(DataError, match=r"(?s)'north', 'south'.*sheet='south'"):
        read_table(path)
    for sheet in ("south", "South", 2, "2"):
        assert_frame_equal(read_table(path, sheet=sheet), EXPECTED)
    with pytest.raises(DataError, match="no sheet 'west'"):
        read_table(path, sheet="west")


def test_spss_missing_values_and_partial_labels(tmp_path):
    frame = pd.DataFrame(
        {"grade": [1, 2, 3, 99, 1], "pain": [0, 4, 7, 9, 99], "site": ["A", "Z", "B", "A", "Z"]}
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "t.sav",
        missing_ranges={"grade": [99], "pain": [{"lo": 90, "hi": 99}], "site": ["Z"]},
        variable_value_labels={
            "grade": {1: "low", 2: "high", 99: "not asked"},
            "pain": {0: "no pain"},
            "site": {"A": "arm"},
        },
    )
    table = read_table(tmp_path / "t.sav")
    assert table.isna().sum().tolist() == [1, 1, 2]
    assert table.grade.dropna().tolist() == ["low", "high", "3", "low"]
    assert table.pain.dropna().tolist() == [0, 4, 7, 9]
    assert table.site.dropna().tolist() == ["arm", "B", "arm"]


@pytest.mark.parametrize("form", ["sav", "dta"])
@pytest.mark.parametrize("event", [None, "1", "ill"])
def test_a_labelled_outcome_takes_its_code_or_its_label(tmp_path, form, event):
    path = tmp_path / f"t.{form}"
    frame = pd.DataFrame({"sex": [1, 2, 2, 2], "y": [0, 1, 1, 0]})
    labels = {"sex": {1: "male", 2: "female"}, "y": {0: "well", 1: "ill"}}
    WRITERS[form](frame, path, variable_value_labels=labels)
    cohort = prepare_cohort(path, "y", event)
    assert (cohort.outcome.event, cohort.variables[0].levels) == ("ill", ("female", "male"))
    assert_array_equal(cohort.y, frame.y)
    assert_array_equal(read_new_rows(path, cohort.variables).values, cohort.values)
    by_codes = prepare_cohort(frame, "y", categorical="sex")
    assert_array_equal(read_new_rows(path, by_codes.variables).values, by_codes.values)


@pytest.mark.parametrize("suffix", ["xlsx", "sav", "dta", "sas7bdat", "xpt", "parquet"])
def test_damaged_files_get_a_message(text_file, suffix):
    start = "PK\x03\x04" if suffix == "xlsx" else ""
    with pytest.raises(DataError, match="cannot be"):
        read_table(text_file(start + "not what its name says" * 20, f"t.{suffix}"))


def test_what_was_read_can_be_saved_as_parquet(text_file, tmp_path):
    table = read_table(text_file("Title\na;b;c\n1,5;x;1\n2;X;0\n"))
    table.to_parquet(tmp_path / "t.parquet")
    assert_frame_equal(read_table(tmp_path / "t.parquet"), table)


@pytest.mark.parametrize("unit", ["rows", "columns", "cells", "bytes", "characters in one line"])
@pytest.mark.parametrize("form", ["csv", "sav", "parquet"])
def test_each_limit_is_enforced(cirrhosis, tmp_path, monkeypatch, unit, form):
    path = tmp_path / f"t.{form}"
    WRITERS.get(form, pd.DataFrame.to_csv)(cirrhosis, path)
    monkeypatch.setitem(LIMITS, unit, 10)
    if form == "csv" or "line" not in unit:
        with pytest.raises(DataError, match=f"limit of 10 {unit}"):
            read_table(path)
    else:
        assert len(read_table(path)) == 412


CAPPED = """
import resource, sys
from diagnostat import DataError, read_table
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 400_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[1:]:
    try:
        read_table(path)
    except DataError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory through /proc")
def test_oversized_input_is_refused_under_a_memory_and_time_cap(text_file, workbook, tmp_path):
    import openpyxl

    far = openpyxl.Workbook()
    far.active["A1"], far.active["XFD1048576"] = "a", 1
    far.save(tmp_path / "far.xlsx")
    packed = workbook(ROWS)
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr("xl/worksheets/sheet2.xml", "")
        archive.infolist()[-1].file_size = 1_500_000_000  # as the directory of such a file says
    with open(tmp_path / "huge.csv", "wb") as huge:
        huge.truncate(2_100_000_000)
    paths = {
        "cells in one sheet": tmp_path / "far.xlsx",
        "bytes when unpacked": packed,
        "2,000,000,000 bytes": tmp_path / "huge.csv",
        "rows": text_file("a,b\n" + "1,2\n" * 5_000_001, "long.csv"),
        "columns": text_file("a," * 200_000 + "\n" + "1," * 200_000, "wide.csv"),
        "characters in one line": text_file("a" * 6_000_000, "line.csv"),
    }
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *paths.values()], capture_output=True, text=True, check=True
    )
    for unit, message in zip(paths, done.stdout.splitlines(), strict=True):
        assert f" {unit}. " in message

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from diagnostat import DataError, read_table
from diagnostat.tables.files import delimited, rows
from diagnostat.tables.limits import LIMITS
from diagnostat.tables.reading import open_table

HEADER = "id,age,sex,y\n"
BODY = "1,58.5,f,yes\n2,61.25,m,no\n3,,f,no\n4,47,m,yes\n5,70,f,no\n"
CLEAN = HEADER + BODY
EXPECTED = pd.DataFrame(
    {
        "id": [1, 2, 3, 4, 5],
        "age": [58.5, 61.25, np.nan, 47, 70],
        "sex": list("fmfmf"),
        "y": ["yes", "no", "no", "yes", "no"],
    }
)
SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("58.5", '"58,5"').replace("61.25", '"61,25"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": HEADER + BODY.replace("\n", "\r\n"),
    "no last line end": CLEAN.rstrip(),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Liver clinic\n\n" + CLEAN,
    "padded title": "Liver clinic,,,\n,,,\n" + CLEAN,
    "title with other separators": "A; b\nC; d\n" + CLEAN,
    "comma titles over semicolons": "A, b\nC, d\n" + CLEAN.replace(",", ";").replace(".", ","),
    "export details": "# Exported: 2024-01-31\nWard:,3,of 4\n" + CLEAN,
    "units": HEADER + ",years,,\n" + BODY,
    "dashes for units": HEADER + ",-,,\n" + BODY,
    "descriptions": HEADER + "编号,年龄,性别,诊断\n" + BODY,
    "groups above": "Patient,,,Result\n" + CLEAN,
    "names in two rows": "id,Details,,y\n,age,sex,\n" + BODY,
    "total": CLEAN + "Total,236.75,,\n",
    "chinese total": CLEAN + "合计,236.75,,\n",
    "unlabelled total": CLEAN + "15,236.75,,\n",
    "total and footnotes": CLEAN
    + "Mean,59,,\nSD,9,,\n\nSource: the ward book\n制表人：张三,,审核：李四,\n",
    "repeated header": HEADER + BODY.replace("4,47", HEADER + "4,47"),
    "blank rows": CLEAN.replace("3,,", "\n  \n,,,\n3,,") + ",,,\n\n",
    "blank columns": "".join(f",{line.replace(',', ',,', 1)},\n" for line in CLEAN.splitlines()),
    "extra empty fields": HEADER + BODY.replace("\n", ",\n"),
    "one row's extra fields": CLEAN.replace("f,yes", "f,yes,,"),
    "header's extra field": HEADER.replace("\n", ",\n") + BODY,
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "full width": CLEAN.replace("58.5", "５８．５").replace("m,yes", "ｍ,yes"),
    "spellings": CLEAN.replace("3,,f,no", "3,,F.,NO\u00a0"),
    "nul and zero width": CLEAN.replace("m,no", "m\0,n\u200bo"),
    "code fence": f"```csv\n{CLEAN}```\n",
    **{
        mark: CLEAN.replace("3,,", f"3,{mark},")
        for mark in ("NA", "?", ".", "#N/A", "#DIV/0!", "-")
    },
}


@pytest.mark.parametrize("kind", SAME)
def test_reads_as_the_clean_file_does(text_file, kind):
    assert_frame_equal(read_table(text_file(SAME[kind])), EXPECTED)


def test_says_which_rows_it_skipped_without_quoting_them(text_file):
    path = text_file(f"Dr Wu's patients\n\n{HEADER},years,,\n{BODY}Total,236.75,,\n")
    assert open_table(path).sheet.notes == (
        "Rows 1 to 2 above the header skipped.",
        "Row 4, under the header, was skipped as units or descriptions.",
        "Row 10 below the table skipped, as totals or footnotes.",
    )


def test_repeated_lower_names_take_their_group(text_file):
    table = read_table(text_file("id,Before,,After,\n,sbp,dbp,sbp,dbp\n1,2,3,4,5\n2,3,4,5,6\n"))
    assert list(table) == ["id", "Before sbp", "Before dbp", "After sbp", "After dbp"]


@pytest.mark.parametrize(
    "text",
    [
        "surgery,age,y\nTotal,50,1\nPartial,60,0\nPartial,61,0\nTotal,,1\n",
        "initials,age,y\nAB,50,1\nCD,60,0\nEF,61,0\nSD,,1\n",
        "id,a,b\nP1,50,1\nP2,60,0\nP3,61,0\nP4,,\n",
        "id,a,b\nP1,-,-\nP2,6.5,0.5\nP3,6.1,0.2\nP4,1,2\n",
        "id,a,b\nP1,NA,NA\nP2,6.5,0.5\nP3,6.1,0.2\nP4,1,2\n",
        "name,creatinine\nA B,265.0\nC D,3.0\nE F,-1.0\nG H I,\n",
        "name,x\nAnn,1\nBo,2\nCy,3\nMaria de la Cruz Lopez,\n",
        "route,x\n口服,1\n注射,2\n口服,3\n注射,\n",
        "bed,x\nWard: 1,1\nWard: 2,2\nWard: 3,3\nWard: 4,\n",
        "a,b,c\n0,0,1\n0,1,2\n1,0,3\n1,1,\n",
    ],
)
def test_unusual_first_and_last_patients_are_kept(text_file, text):
    assert len(read_table(text_file(text))) == 4


def test_a_sentence_under_the_names_is_a_footnote(text_file):
    assert len(read_table(text_file("name,x\nA B,1\nC D,2\nValues are from the ward book,\n"))) == 2


def test_a_stray_first_cell_is_no_row_of_units(text_file):
    with pytest.raises(DataError, match="'about 5' in row 2"):
        read_table(text_file("x\nabout 5\n6\n7\n"))


def test_a_censored_first_patient_is_no_row_of_units(text_file):
    table = read_table(text_file("crp,alt\n<0.5,<5\n2,7\n3,9\n"), censored="limit")
    assert table.crp.tolist() == [0.5, 2, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,a,y\n1,2,3\n", "'a' in columns 1 and 2"),
        (",a,b,a \n,1,2,3\n", "'a' in columns 2 and 4"),
        (CLEAN.replace("61.25", "61,25"), "Row 3 has 5 fields .* after column 'y'"),
        (CLEAN.replace("\n", ",\n").replace("61.25", "61,25"), "Row 3 has 6 fields"),
        (HEADER + BODY.replace("\n", ",9\n"), "Row 2 has 5 fields"),
        (CLEAN.replace("3,,", "3,"), "(?s)Row 4 has only 3 .* 'y'.*short_rows=True"),
        (CLEAN.replace("m,no", 'm,"no'), "Row 3 opens a quote"),
        (CLEAN.replace("m,", '"m,'), "Row 3 opens a quote"),
        (BODY, "Row 1 holds values .*`header_row`"),
        ("", "empty"),
        (HEADER, "no rows"),
        ("<html><table><tr><td>1</td></tr></table>", "web page"),
    ],
)
def test_refusals_name_the_place(text_file, text, message):
    with pytest.raises(DataError, match=message):
        read_table(text_file(text))


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_gzipped_file(tmp_path, monkeypatch, encoding):
    path, packed = (
        tmp_path / "t.csv.gz",
        gzip.compress(CLEAN.replace("sex", "性别").encode(encoding)),
    )
    path.write_bytes(packed[:-9])
    with pytest.raises(DataError, match="damaged"):
        read_table(path)
    path.write_bytes(packed)
    assert_frame_equal(read_table(path), EXPECTED.rename(columns={"sex": "性别"}))
    monkeypatch.setitem(LIMITS, "bytes when unpacked", 50)
    with pytest.raises(DataError, match="50 bytes when unpacked"):
        read_table(path)


@pytest.mark.parametrize("block", [40, 1 << 18])
def test_rows_far_from_the_top_are_checked_too(text_file, monkeypatch, block):
    monkeypatch.setattr(rows, "BLOCK", block)
    top = "a,b,c\n" + '1,"x",2\n' * 300
    table = read_table(text_file(top + '3,"y,\n\nz",4\n,"", \n\n5,x,6,\n' * 9 + "7,x,8"))
    assert table.c.tolist() == [2] * 300 + [4, 6] * 9 + [8]
    assert set(read_table(text_file(top + '1, "x", 2\n' * 9)).b) == {"x"}
    assert read_table(text_file(top + '1,"y,""z""",2\r\n3,x,4\r5,x,6')).shape == (303, 3)
    assert len(read_table(text_file(top + '"",,\n1,x,2\n'))) == 301
    for bad in (
        "1,2\n1,x,2,\n",
        '1,"x,2"\n',
        "1,x,2,3\n",
        '1,"x,2\n',
        '1,5",6",2\n',
        "1" + ",2" * 258,
        "1",
    ):
        with pytest.raises(DataError, match="Row 302 "):
            read_table(text_file(top + bad))


def test_a_quoted_decimal_comma_cannot_hide_a_short_row(text_file):
    with pytest.raises(DataError, match="Row 3 has only 2"):
        read_table(text_file('a,b,c\n"10,5",2,3\n4,5\n'))


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_blank_rows_keep_the_others_numbers_without_a_second_reading(text_file, monkeypatch, end):
    monkeypatch.delattr(delimited, "mended_rows")
    text = 'Title\na,b\n1,"x,y"\n\n,\nNA,NA\n3,z\n,'.replace("\n", end)
    table = open_table(text_file(text), verbatim=True)
    assert table.sheet.cells.index.tolist() == [3, 6, 7]
    assert table.written().to_dict("list") == {"a": ["1", "NA", "3"], "b": ["x,y", "NA", "z"]}


def test_options_settle_the_layout(text_file):
    assert_frame_equal(read_table(text_file("a,b,c,d\n" + CLEAN), header_row=2), EXPECTED)
    assert_frame_equal(read_table(text_file(CLEAN.replace(",", "^")), separator="^"), EXPECTED)
    assert read_table(text_file(BODY), header_row=0).column_1.tolist() == [1, 2, 3, 4, 5]
    short = read_table(text_file("a,b,c\n1,2\n3,4,5\n"), short_rows=True)
    np.testing.assert_array_equal(short, [[1, 2, np.nan], [3, 4, 5]])


def test_numbered_names_are_a_header(text_file):
    assert list(read_table(text_file("0,1,2\n0.5,1.5,2.5\n3,2,1\n"))) == ["0", "1", "2"]
    assert len(read_table(text_file("site,2019,2020,2021\na,1,2,3\nb,2,3,4\n"))) == 2


def test_quoted_cells_keep_separators_quotes_and_line_breaks(text_file):
    table = read_table(text_file('a,"b\n(kg)"\n"x,\n\ny",1\n"say ""hi""",2\n5" cut,3\n'))
    assert table.to_dict("list") == {"a": ["x, y", 'say "hi"', '5" cut'], "b (kg)": [1, 2, 3]}


def test_a_list_in_every_row_is_no_separator(text_file):
    table = read_table(text_file("age,drugs\n50,a;b\n60,b;c\n70,a;b\n"))
    assert table.age.tolist() == [50, 60, 70]


def test_text_far_down_a_long_column_is_found(text_file):
    path = text_file("x,y\n" + "1.5,0\n" * 1_500_000 + "<0.5,1\n")
    with pytest.raises(DataError, match=r"'<0\.5' in row 1500002"):
        read_table(path)


@pytest.mark.parametrize(
    ("encoding", "name", "labels"),
    [
        *((each, "性别", ["男", "女"]) for each in ("utf-8", "utf-8-sig", "gbk")),
        *((each, "上下", ["上", "下"]) for each in ("utf-16", "utf-16-le", "utf-16-be")),
        ("utf-16-le", "sex", ["m", "f"]),
        ("big5", "診斷", ["陽性", "陰性"]),
        ("cp1252", "Größe", ["groß", "très élevé"]),
    ],
)
def test_encodings(text_file, encoding, name, labels):
    text = f"n,{name}\n" + "".join(f"{n},{labels[n % 2]}\n" for n in range(6))
    assert read_table(text_file(text, encoding=encoding))[name].tolist() == labels * 3


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        *(("gbk", each) for each in ("男 女", "是 否", "有 无", "阳性 阴性", "轻 重", "左 右")),
        *(("big5", each) for each in ("男 女", "是 否", "有 無", "陽性 陰性", "輕 重", "左 右")),
    ],
)
def test_two_chinese_labels_among_many_digits(text_file, encoding, labels):
    cells = labels.split() * 150
    text = "age,x,y\n" + "".join(f"{n % 90},{cell},{n % 2}\n" for n, cell in enumerate(cells))
    assert read_table(text_file(text, encoding=encoding)).x.tolist() == cells


@pytest.mark.parametrize(
    ("encoding", "cell"),
    [("cp1251", "муж"), ("cp1250", "płeć"), ("cp932", "あり"), ("cp949", "성별"), ("gbk", "μmol")],
)
def test_an_unsure_encoding_is_asked_about(text_file, encoding, cell):
    path = text_file(f"n,x\n1,{cell}\n", encoding=encoding)
    with pytest.raises(DataError) as stop:
        read_table(path)
    (question,) = stop.value.questions
    choice = next(each for each in question.choices if each.label.startswith(cell))
    assert read_table(path, **choice.options).x.tolist() == [cell]


def test_one_chinese_line_after_much_ascii(text_file):
    path = text_file("n,result\n" + "1,none\n" * 40_000 + "2,阳性结果\n", encoding="gbk")
    assert read_table(path).result.iloc[-1] == "阳性结果"


def test_encoding_option(text_file):
    path = text_file("пол,n\nмуж,1\n", encoding="cp1251")
    assert list(read_table(path, encoding="cp1251")) == ["пол", "n"]
    with pytest.raises(DataError, match=r"not utf-8 text.*`encoding`"):
        read_table(path, encoding="utf-8")
    with pytest.raises(DataError, match="no encoding 'klingon'"):
        read_table(path, encoding="klingon")


def test_text_named_xls_is_read_as_text(text_file):
    assert_frame_equal(read_table(text_file(SAME["tabs"], "export.XLS")), EXPECTED)


@pytest.mark.parametrize("seed", range(120))
def test_random_tables_in_random_dialects_read_back(text_file, workbook, seed):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    n_rows, decimal = int(random.integers(8, 30)), pick(".", ",")
    thousands = pick("", "\u00a0", "." if decimal == "," else ",")
    encoding, labels = pick(
        ("utf-8", ["None", "a, b", 'the "c"', "d;e"]),
        ("utf-16", ["轻度", "中度", "None"]),
        ("gbk", ["轻度疼痛", "中度疼痛", "没有症状"]),
        ("cp1252", ["léger", "modéré", "sévère"]),
    )
    # The first column proves the decimal mark, and keeps every row from being blank.
    table = {"first": random.integers(1, 999, n_rows) + 0.25}
    for position in range(random.integers(2, 6)):
        cells = pick(
            random.normal(0, 3000, n_rows).round(random.integers(1, 4)),
            random.integers(0, 50_000, n_rows).astype(float),
            np.resize(np.array(labels, dtype=object), n_rows),
        )
        cells[4 + np.flatnonzero(random.random(n_rows - 4) < 0.2)] = np.nan
        table[f"v{position}"] = cells
    expected = pd.DataFrame(table)

    def spell(cell):
        if pd.isna(cell):
            return pick("", "NA", "?", ".", "#N/A")
        if isinstance(cell, float):
            cell = f"{cell:,.15g}".translate({ord(","): thousands, ord("."): decimal})
        return pick("", " ") + cell.replace("\u00a0", " " if encoding == "gbk" else "\u00a0")

    grid = [list(map(spell, row)) for row in expected.to_numpy(dtype=object)]
    if seed % 2:
        grid.insert(random.integers(len(grid)), [])
    width = expected.shape[1]
    above = pick([], [["Ward 3"], []], [["Exported: today"]])
    units = pick([], [["mg/dL"] + [""] * (width - 1)])
    below = pick([], [["Total"] + [""] * (width - 1)], [["Source: the ward book"]])
    grid = [*above, list(expected), *units, *grid, *below]
    if seed % 6 == 0:
        path = workbook(grid)
    else:
        text = io.StringIO()
        # Commas between fields and points between thousands make 1.234 ambiguous.
        csv.writer(
            text,
            delimiter=pick(";", "\t", *[","] * (thousands != ".")),
            lineterminator=pick("\n", "\r\n", "\r"),
            quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
        ).writerows([*row, *[""] * (seed % 3)] for row in grid)
        path = text_file(text.getvalue(), encoding=encoding)
    # Where the only sign beyond ASCII is a no-break space, the encoding is asked for.
    told = encoding if encoding == "cp1252" and labels[0] not in expected.to_numpy() else None
    assert_frame_equal(read_table(path, encoding=told), expected, check_dtype=False, rtol=1e-15)

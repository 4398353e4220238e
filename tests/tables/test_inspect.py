import io
import json
import sys


def columns_of(output):
    return {column["name"]: column for column in json.loads(output)["columns"]}


def test_json_agrees_with_pandas(cli, examples, cirrhosis):
    code, output, _ = cli("inspect", examples / "cirrhosis.csv", "--json")
    columns = columns_of(output)
    assert (code, json.loads(output)["rows"]) == (0, 412)
    assert {name: each["missing"] for name, each in columns.items()} == dict(cirrhosis.isna().sum())
    assert columns["edema"]["levels"] == dict(cirrhosis.edema.value_counts())
    assert columns["age"]["median"] == cirrhosis.age.median()
    assert [columns[name]["type"] for name in ("age", "sex", "edema")] == [
        "numeric",
        "binary",
        "categorical",
    ]
    assert (columns["patient_id"]["role"], columns["patient_id"]["levels"]) == ("set aside", {})


def test_roles_follow_the_options(cli, examples):
    options = ["--outcome", "cirrhosis", "--event", "yes", "--exclude", "age"]
    _, output, _ = cli(
        "inspect", examples / "cirrhosis.csv", *options, "--patient-id", "patient_id"
    )
    lines = {line.split()[0]: line.split()[1:] for line in output.splitlines() if line.strip()}
    assert lines["cirrhosis"] == ["binary", "outcome", "0", "no", "(268),", "yes", "(144)"]
    assert (lines["age"][1], lines["patient_id"][1]) == ("excluded", "patient")
    assert "The event is 'yes'." in output


def test_every_unsettled_column_is_shown_before_the_error(cli, text_file):
    path = text_file("a;b;c\n<1;1.234;x\n2;5;NA\n3;-9;x\n")
    code, output, error = cli("inspect", path, "--json")
    assert code == 2
    assert [each["role"] for each in columns_of(output).values()][:2] == ["unsettled"] * 2
    assert error.count("\n") == 1
    assert "--censored" in error
    options = ["--censored", "half", "--decimal", ",", "--missing", "b=-9", "--not-missing", "NA"]
    code, output, _ = cli("inspect", path, "--json", *options)
    a, b, c = columns_of(output).values()
    assert (code, a["minimum"], b["maximum"], b["missing"], c["missing"]) == (0, 0.5, 1234, 1, 0)


def test_a_repeated_header_is_refused(cli, text_file):
    code, _, error = cli("inspect", text_file("a,a,y\n1,2,0\n3,4,1\n"))
    assert code == 2
    assert "'a' in columns 1 and 2" in error


def test_text_stays_text(cli, text_file):
    _, output, _ = cli("inspect", text_file("[red]x,y\n\x1b[2Jlow,1\n[/b]high,0\n"))
    assert "\x1b" not in output
    assert "[red]x" in output
    assert "[/b]high" in output


def test_bad_options_get_one_line(cli, examples):
    for option in (["--decimal", ";"], ["--sheet", "1"], ["--separator", "ab"], ["--event", "x"]):
        code, _, error = cli("inspect", examples / "midges.csv", *option)
        assert (code, error.count("\n")) == (2, 1)


def test_an_unsettled_outcome_still_shows_the_table(cli, examples):
    code, output, error = cli("inspect", examples / "midges.csv", "--outcome", "species")
    assert (code, "antenna" in output, "--event" in error) == (2, True, True)


def test_redirected_output_keeps_chinese_under_any_locale(cli, text_file, monkeypatch):
    screen = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", screen)
    assert cli("inspect", text_file("性别,n\n男,1.5\n女,2.5\n"))[0] == 0
    assert "男".encode() in screen.buffer.getvalue()

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from diagnostat import DataError
from diagnostat.tables.cohort import as_frame, prepare_cohort
from diagnostat.tables.design.groups import group_numbers, read_groups
from diagnostat.tables.source import TableFile

N = 60
RANDOM = np.random.default_rng(0)
BASE = pd.DataFrame({"bmi": RANDOM.normal(25, 3, N), "y": np.arange(N) % 2})
DAYS = pd.date_range("2021-03-01", periods=N, freq="5D")


def cohort_with(name, cells, **options):
    return prepare_cohort(pd.concat([pd.Series(cells, name=name), BASE], axis=1), "y", **options)


@pytest.mark.parametrize(
    ("labels", "event"),
    [((0, 1), None), ((False, True), None), (("FALSE", "TRUE"), None), (("no", "yes"), "Yes")],
)
def test_the_event_is_coded_one(text_file, labels, event):
    """Whatever the labels, a table of 20, 10, 10 and 20 has an odds ratio of 4."""
    exposed = np.repeat([1, 1, 0, 0], [20, 10, 10, 20])
    ill = np.repeat([1, 0, 1, 0], [20, 10, 10, 20])
    frame = pd.DataFrame({"exposed": exposed, "y": [labels[each] for each in ill]})
    for table in (frame, text_file(frame.to_csv(index=False))):
        cohort = prepare_cohort(table, "y", event)
        counts = pd.crosstab(cohort.values[:, 0], cohort.y).to_numpy()
        assert counts[1, 1] * counts[0, 0] / (counts[1, 0] * counts[0, 1]) == 4
        assert cohort.outcome.event == str(labels[1]).lower()


@pytest.mark.parametrize(
    ("labels", "event", "message"),
    [
        (["no", "yes"], None, "Which one is the event"),
        ([1, 2], None, "Which one is the event"),
        (["no", "yes"], "ill", "no label 'ill'"),
        (["yes"], "yes", "does not vary"),
        (["no", "yes", "no", "yes", "unsure"], "yes", "'unsure', is first in row 6(?s:.*)y=unsure"),
        ([0, 1, 0, 1, 9], None, "'9', is first in row 6(?s:.*)'y=9'"),
        ([0, 1, 0, 1, "lost"], None, "'lost', is first in row 6"),
    ],
)
def test_outcomes_that_need_settling(text_file, labels, event, message):
    path = text_file(BASE.assign(y=labels * (N // len(labels))).to_csv(index=False))
    with pytest.raises(DataError, match=message):
        prepare_cohort(path, "y", event, allow_continuous=True)


def test_rows_with_no_outcome_are_counted(text_file):
    path = text_file("x,y\n1.5,yes\nrefused,\n2.5,No\n3.5,unsure\n4.5,no\n0.5,no\n")
    cohort = prepare_cohort(TableFile(path, missing=["y=unsure"]), "y", "yes")
    assert_array_equal(cohort.rows, [0, 2, 4, 5])
    assert_array_equal(cohort.values[:, 0], [1.5, 2.5, 4.5, 0.5])
    assert "2 rows have no outcome and were left out." in cohort.notes


def test_a_continuous_outcome_with_decimal_commas(text_file):
    path = text_file("x;y\n1;0,5\n5;1,5 \n3;2,5\n9;３,5\n")
    assert_array_equal(prepare_cohort(path, "y", allow_continuous=True).y, [0.5, 1.5, 2.5, 3.5])


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("PatientID", RANDOM.permutation(9000)[:N], "identifier"),
        ("住院号", [f"A{n}" if n == 5 else str(7 * n) for n in range(N)], "identifier"),
        ("姓名", [f"张{chr(0x4E00 + n)}" for n in range(N)], "identifier"),
        ("Unnamed: 0", RANDOM.permutation(9000)[:N], "identifier"),
        ("No.", np.arange(N) * 7, "identifier"),
        ("tag", [f"P{n:03}" for n in range(N)], "identifier"),
        ("ref", RANDOM.integers(20_230_000, 20_239_999, N), "identifier"),
        ("X", np.arange(N) + 1, "row counter"),
        ("lfd", np.arange(N) + 101, "row counter"),
        ("shuffled", RANDOM.permutation(N), "row counter"),
        ("filtered", np.sort(RANDOM.permutation(150)[:N]), "row counter"),
        ("seen", DAYS, "date"),
        *(
            ("seen", DAYS.strftime(form), "date")
            for form in ("%d/%m/%Y", "%Y.%m.%d", "%d %b %Y", "%Y年%m月%d日", "%Y-%m", "%F %T")
        ),
        ("seen", DAYS.strftime("%Y%m%d").astype(int), "date"),
        ("seen", 44_256 + 5 * np.arange(N), "date"),
        ("birth_date", RANDOM.integers(12_000, 30_000, N), "date"),
        ("history", [f"pain for {n} days, then fever" for n in range(N)], "free text"),
        ("备注", ["复查", "转院"] + [None] * (N - 2), "free text"),
        ("home", [f"{n + 1} Mill{chr(97 + n % 26)} Road, Old Town" for n in range(N)], "free text"),
        ("bp", [f"{100 + n}/80" for n in range(N)], "several numbers in a cell"),
        ("same", ["a"] * N, "constant"),
        ("nothing", [None] * N, "empty"),
    ],
)
def test_columns_that_are_set_aside(name, cells, reason):
    cohort = cohort_with(name, cells)
    assert cohort.set_aside == {name: reason}
    assert cohort.notes == ()


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("age", np.arange(20, 20 + N)),
        ("platelets", RANDOM.permutation(400)[:N] + 100),
        ("platelets", np.sort(RANDOM.permutation(400)[:N]) * 1000 + 100_000),
        ("viral_load", RANDOM.integers(1000, 9_000_000, N)),
        ("cost", RANDOM.integers(20_000, 90_000, N)),
        ("nodes", np.sort(np.r_[np.arange(25), np.zeros(N - 25)])),
        ("PID", RANDOM.integers(0, 4, N)),
        ("LVID", RANDOM.integers(35, 60, N)),
        ("lv_id", RANDOM.normal(4.5, 0.5, N)),
        ("NO", RANDOM.integers(10, 60, N)),
        ("uric_acid", RANDOM.integers(200, 500, N)),
        ("index", RANDOM.normal(size=N)),
        ("凝血酶原时间", RANDOM.integers(10, 20, N)),
        ("ID consult", RANDOM.integers(0, 2, N)),
    ],
)
def test_measurements_are_not_set_aside(name, cells):
    assert cohort_with(name, cells).set_aside == {}


def test_an_index_saved_by_pandas_is_set_aside(text_file):
    cohort = prepare_cohort(text_file(BASE.sample(9, random_state=0).to_csv()), "y")
    assert cohort.set_aside == {"Unnamed: 0": "identifier"}


def test_naming_a_column_overrules_the_guess():
    padded = [f"{7 * n:05}" for n in range(N)]
    assert_array_equal(cohort_with("v", padded, predictors="v").values[:, 0], 7 * np.arange(N))
    assert cohort_with("site_id", np.arange(N) % 3, categorical="site_id").set_aside == {}
    with pytest.raises(DataError, match=r"60 different texts.*`categorical`"):
        cohort_with("bp", [f"{100 + n}/80" for n in range(N)], predictors="bp")


def test_a_counter_that_is_the_only_predictor_is_used():
    cohort = prepare_cohort(pd.DataFrame({"x": range(N), "y": BASE.y}), "y")
    assert [variable.name for variable in cohort.variables] == ["x"]
    assert "row counter" in cohort.notes[0]


def test_integer_codes_can_be_declared():
    cohort = cohort_with("stage", np.resize([10, 2, 1, 1.0, np.nan], N), categorical="stage")
    assert cohort.variables[0].levels == ("1", "2", "10")


def test_too_many_levels():
    table = pd.DataFrame({"code": np.arange(2400) // 2, "y": np.arange(2400) % 2})
    with pytest.raises(DataError, match=r"'code' .* 1,000 levels"):
        prepare_cohort(table, "y", categorical="code")


@pytest.mark.parametrize("through_frame", [False, True])
@pytest.mark.parametrize("options", [{"exclude": ["crp", "alt"]}, {"predictors": "bmi"}])
def test_a_messy_column_that_is_not_used_stops_nothing(text_file, options, through_frame):
    messy = BASE.assign(crp=["<0.5", *range(N - 1)], alt=[np.inf, *range(N - 1)])
    path = text_file("Title\n" + messy.to_csv(index=False))
    table = as_frame(path) if through_frame else path
    with pytest.raises(DataError, match=r"(?s)'crp' .*'alt'"):
        prepare_cohort(table, "y")
    cohort = prepare_cohort(table, "y", **options)
    assert [variable.name for variable in cohort.variables] == ["bmi"]
    assert cohort.notes == ("Row 1 above the header skipped.",)


@pytest.mark.parametrize(("separator", "cell"), [(";", "22,5"), ("\t", "122,5")])
def test_a_point_in_an_unused_column_leaves_decimal_commas_readable(text_file, separator, cell):
    path = text_file(f"icd;x;y\n250.1;{cell};0\n401.9;31,5;1\n".replace(";", separator))
    assert prepare_cohort(path, "y", exclude="icd").values[1, 0] == 31.5


def test_a_repeated_name_stops_only_an_analysis_that_uses_it(text_file):
    path = text_file("a,a,x,y\n1,2,3.5,0\n2,1,4.5,1\n")
    with pytest.raises(DataError, match="'a' in columns 1 and 2"):
        prepare_cohort(path, "y")
    assert prepare_cohort(path, "y", exclude="a").values.shape == (2, 1)


def test_names_are_found_whatever_their_case():
    assert prepare_cohort(BASE.rename(columns=str.upper), "y", predictors="bmi").outcome.name == "Y"
    with pytest.raises(DataError, match="Did you mean 'bmi'"):
        prepare_cohort(BASE, "y", exclude="bmii")


@pytest.mark.parametrize("options", [{}, {"exclude": "ID"}, {"predictors": "bmi"}])
@pytest.mark.parametrize("spell", [int, "p{:03}".format])
def test_a_repeated_identifier_ties_rows_together_unasked(options, spell):
    cohort = cohort_with("ID", [spell(900 + n // 3) for n in range(N)], **options)
    assert_array_equal(cohort.patients, np.arange(N) // 3)
    assert cohort.patient_column == "ID"
    assert "20 patients" in cohort.notes[0]
    assert "90" not in "".join(cohort.notes)


@pytest.mark.parametrize("name", ["Pnr", "subject", "病案号"])
def test_other_names_for_a_patient(name):
    assert_array_equal(cohort_with(name, np.arange(N) // 3 + 1).patients, np.arange(N) // 3)


def test_what_does_not_tie_rows_together():
    assert cohort_with("site_id", np.arange(N) % 12).patients is None
    assert cohort_with("name", ["aspirin", "heparin", "none"] * 20).patients is None
    assert cohort_with("id", np.arange(N) // 3, patient_id="").patients is None
    namesakes = BASE.assign(id=range(N), name=[f"Wu {n // 2}" for n in range(N)])
    assert prepare_cohort(namesakes, "y").patients is None


def test_blank_identifiers():
    cells = [None, None, *np.arange(N - 2) // 2]
    assert len(set(cohort_with("id", cells).patients)) == 2 + (N - 2) // 2
    with pytest.raises(DataError, match="'id' is blank in row 1"):
        cohort_with("id", cells, patient_id="id")


@pytest.mark.parametrize(
    "cells",
    [
        -5 * BASE.y + RANDOM.normal(size=N),
        np.where(BASE.y, RANDOM.choice(["a", "c"], N), "b"),
        BASE.bmi.where(BASE.y == 1),
    ],
)
def test_a_likely_leak_is_asked_about(cells):
    with pytest.raises(DataError) as stop:
        cohort_with("after", cells)
    assert [(q.kind, q.columns) for q in stop.value.questions] == [("leak", ("after",))]
    cohort = cohort_with("after", cells, accept="after")
    assert cohort.leaks == ("after",)
    assert "Likely leak" in cohort.cautions[0] and cohort.cautions[0] in cohort.notes


def test_a_leak_of_a_continuous_outcome():
    table = BASE.assign(twice=2 * BASE.bmi)
    assert prepare_cohort(table, "bmi", allow_continuous=True, accept="twice").leaks == ("twice",)


def test_the_callers_frame_is_untouched():
    table = BASE.assign(sex=np.resize(["F", "f ", "m"], N), id=np.arange(N) // 2)
    before = table.copy()
    prepare_cohort(table, "y")
    pd.testing.assert_frame_equal(table, before)


def test_groups_file(text_file):
    groups = read_groups(text_file("Column;Group\nalt;liver\nast;liver\nage;\n"))
    assert groups == {"alt": "liver", "ast": "liver"}
    assert group_numbers(["alt", "age", "ast"], groups, ["alt", "age", "ast"]) == [0, 1, 0]
    assert read_groups(text_file("column,group\na,1\nb,1\nc,2\nd,rest\n"))["d"] == "rest"
    with pytest.raises(DataError, match="both"):
        read_groups(text_file("column,group\nalt,a\nalt,b\n"))
    with pytest.raises(DataError, match="header column,group"):
        read_groups(text_file("name,set\nalt,a\n"))
    with pytest.raises(DataError, match="'alp'"):
        group_numbers(["alt"], {"alp": 1}, ["alt"])

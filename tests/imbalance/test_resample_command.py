from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from diagnostat import ENN, SMOTE, SMOTEENN, DataError
from diagnostat.imbalance.table import resample as resample_table


@pytest.fixture
def resample(cli):
    """Write a table, resample it, and return the result and what was printed."""

    def run(table, *options, outcome="cirrhosis", **reading):
        table.to_csv("in.csv", index=False)
        code, out, err = cli("resample", "in.csv", "--outcome", outcome, *options)
        assert code == 0, err
        return pd.read_csv("in_resampled.csv", **reading), out

    return run


def test_real_rows_are_unchanged_and_synthetic_rows_are_marked(resample, cirrhosis):
    result, out = resample(cirrhosis)
    assert list(result.columns) == [*cirrhosis.columns, "synthetic"]
    real, made = result[result.synthetic == 0], result[result.synthetic == 1]
    original = cirrhosis.set_index("patient_id", drop=False).loc[real.patient_id]
    assert_frame_equal(real.iloc[:, :-1], original.reset_index(drop=True), check_dtype=False)
    assert (real.cirrhosis == "yes").sum() == 144
    assert list(made.cirrhosis) == ["yes"] * 124
    assert made.patient_id.isna().all()
    for name in ("sex", "ascites", "edema"):
        assert set(made[name].dropna()) <= set(cirrhosis[name])
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert "Given 268 144 412" in lines and "After SMOTE 268 268 536" in lines
    assert f"After ENN {len(result) - 268} 268 {len(result)}" in lines
    assert "'patient_id'" in out
    assert sorted(path.name for path in Path().glob("[!.]*")) == ["in.csv", "in_resampled.csv"]


@pytest.mark.parametrize(
    ("options", "sampler"),
    [
        ("--seed 4", SMOTEENN(random_state=4)),
        ("--event no --clean all --unanimous", SMOTEENN(clean="all", kind_sel="all")),
        ("--method smote --smote-neighbours 2", SMOTE(k_neighbors=2)),
        ("--method enn --enn-neighbours 5", ENN(n_neighbors=5)),
    ],
)
def test_command_agrees_with_the_samplers(resample, cirrhosis, options, sampler):
    table = cirrhosis.drop(columns="patient_id").dropna()
    result, _ = resample(table, *options.split())
    X, _ = sampler.fit_resample(table.drop(columns="cirrhosis"), table.cirrhosis)
    assert_frame_equal(result[X.columns], X.reset_index(drop=True), check_dtype=False)


def test_blanks_are_inherited_and_never_interpolated(resample):
    random = np.random.default_rng(0)
    y = np.repeat([0, 1], [900, 100])
    table = pd.DataFrame({"x": random.normal(size=1_000), "y": y})
    table["assay"] = np.where(np.arange(1_000) % 4, 100 * y + random.random(1_000), np.nan)
    table["side"] = np.tile([1, 2, 1, 2, np.nan], 200)  # its median is 1.5
    result, _ = resample(
        table, "--method", "smote", "--accept", "assay", outcome="y", dtype={"side": str}
    )
    made = result[result.synthetic == 1]
    assert made.assay.isna().mean() == pytest.approx(0.25, abs=0.06)
    assert made.assay.dropna().between(100, 101).all()
    assert set(result.side.dropna()) == {"1", "2"}


def test_other_columns_and_rows_without_an_outcome(resample, cirrhosis):
    table = cirrhosis.assign(site="north", ward=np.arange(412) % 3 * 10, remark="=1+1")
    table.loc[:4, "cirrhosis"] = None
    result, out = resample(table, "--exclude", "copper", "--categorical", "ward", dtype=str)
    made = result[result.synthetic == "1"]
    assert "5 rows have no outcome" in out
    assert set(result.patient_id).isdisjoint(table.patient_id[:5].astype(str))
    assert made.copper.isna().all() and set(made.ward) == {"0", "10", "20"}
    assert set(result.site) == {"north"} and set(result.remark) == {"'=1+1"}


def test_several_classes_are_asked_about_and_then_all_raised(cirrhosis):
    table = cirrhosis[["edema", "age", "albumin"]]
    with pytest.raises(DataError) as caught:
        resample_table(table, "edema")
    assert {"family": "multinomial"} in [each.options for each in caught.value.questions[0].choices]
    result = resample_table(table, "edema", family="multinomial", method="smote").table
    assert set(result.edema.value_counts()) == {table.edema.value_counts().max()}
    for label, made in result[result.synthetic == 1].groupby("edema"):
        own = table.albumin[table.edema == label]
        assert made.albumin.between(own.min(), own.max()).all()


def test_rows_that_stood_for_several_patients_count_once_each():
    table = pd.DataFrame({"x": np.arange(12) * 1.5, "y": [0, 0, 1] * 4, "n": [3, 2, 1] * 4})
    result = resample_table(table, "y", method="smote", counts="n", smote_neighbours=2).table
    assert result.groupby("y").n.sum().tolist() == [20, 20]


def test_untidy_file_gives_plain_numbers_and_keeps_its_identifiers(cli):
    lines = [
        f"{row:04};{row * 7 % 31},5;{'女' if row % 3 else '男'};{99 if row == 0 else row % 9};"
        f"{'<1 or so' if row % 2 else 3};{'阳性' if row % 4 == 0 else '阴性'}"
        for row in range(40)
    ]
    Path("in.csv").write_text("\n".join(["id;crp;sex;score;odd;Y", *lines]), encoding="gbk")
    options = "--outcome y --method smote --encoding gbk --missing score=99 --exclude odd"
    code, _, err = cli("resample", "in.csv", *options.split())
    assert code == 0, err
    written = Path("in_resampled.csv").read_text(encoding="utf-8-sig").splitlines()
    assert written[1:3] == ["0000,0.5,男,,3,阳性,0", "0001,7.5,女,1.0,<1 or so,阴性,0"]
    assert len(written) == 61 and written[-1].endswith(",,阳性,1")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("in.csv --outcome y --clean all", "every row of class"),
        ("in.csv --outcome y --out ./in.csv", "is the input file"),
        ("in.csv --outcome y --out out.xlsx", "End it in .csv"),
        ("in.csv --outcome y --method smot", "Did you mean 'smote'"),
        ("in.csv --outcome y --method smote --clean al", "Did you mean 'all'"),
        ("in.csv --outcome y --event 7", "no label '7'"),
        ("in.csv --outcome z", "no column 'z'"),
        ("marked.csv --outcome y", "column 'synthetic'"),
        ("absent.csv --outcome y", "absent.csv"),
    ],
)
def test_refusal_is_one_line_and_writes_nothing(cli, line, message):
    table = pd.DataFrame({"x": np.arange(20) / 2, "y": np.arange(20) % 2})
    table.to_csv("in.csv", index=False)
    table.assign(synthetic=0).to_csv("marked.csv", index=False)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code, _, err = cli("resample", *line.split())
    assert code == 2 and message in err and err.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before

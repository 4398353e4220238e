from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from diagnostat import regress
from diagnostat.report.figures.forest import draw_regression

ASK = ("--outcome", "cirrhosis", "--event", "yes")


def test_the_command_prints_and_writes_what_the_function_returns(cli, examples):
    file = examples / "cirrhosis.csv"
    options = ("--formula", "age + edema", "--per", "age=10", "--reference", "edema=resistant")
    code, out, _ = cli("regress", file, *ASK, *options, "--units", "age=years", "--out", "fit")
    assert code == 0
    for expected in ("cirrhosis = yes", "412 of 412", "none vs resistant", "per 10 years", "Joint"):
        assert expected in out
    same = {"formula": "age + edema", "per": {"age": 10}, "reference": {"edema": "resistant"}}
    expected = regress(file, "cirrhosis", "yes", **same).table["odds_ratio"]
    assert_allclose(pd.read_csv("fit/coefficients.csv")["odds_ratio"], expected)
    assert "none vs resistant" in Path("fit/forest.svg").read_text(encoding="utf-8")
    assert Path("fit/forest.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--reference", "edema"), "COLUMN=VALUE"),
        (("--per", "age=ten"), "step for 'age'"),
        (("--formula", "age + weight"), "no column 'weight'"),
        (("--out", "."), "is the input file"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(cli, cirrhosis, options, message):
    cirrhosis.to_csv("coefficients.csv", index=False)
    code, out, err = cli("regress", "coefficients.csv", *ASK, *options)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert [path.name for path in Path().iterdir()] == ["coefficients.csv"]


def test_names_stay_text_everywhere(cli, cirrhosis):
    names = {"age": "=1+1", "albumin": "<b>$x^$</b>", "bilirubin": "[red]\x1b[2J"}
    table = cirrhosis[[*names, "cirrhosis"]].rename(columns=names)
    table.to_csv("odd.csv", index=False)
    code, out, _ = cli("regress", "odd.csv", *ASK, "--out", "fit")
    assert code == 0
    assert "[red]" in out
    assert "\x1b" not in out
    assert pd.read_csv("fit/coefficients.csv")["term"][1] == "'=1+1"
    assert "&lt;b&gt;$x^$" in Path("fit/forest.svg").read_text(encoding="utf-8")
    assert "<b>" not in regress(table, "cirrhosis", "yes")._repr_html_()


def test_the_forest_draws_each_estimate_and_interval(cirrhosis):
    result = regress(cirrhosis, "albumin", predictors=["age", "edema"], univariable=False)
    ax = Figure().add_subplot()
    draw_regression(result, ax)
    slopes = result.table.iloc[1:]
    assert ax.get_xscale() == "linear"
    assert_allclose(ax.lines[1].get_xdata(), slopes["difference"])
    drawn = np.array(ax.collections[0].get_segments())[:, :, 0]
    assert_allclose(drawn, slopes[["difference_lower", "difference_upper"]])

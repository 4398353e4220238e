import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from diagnostat import regress
from diagnostat.report.analyses.regression import regression_report, write_regression
from diagnostat.report.figures.canvas import house_style
from diagnostat.report.figures.forest import draw_regression
from diagnostat.text.language import Say
from diagnostat.text.terminal import to_text
from diagnostat.wording.regression.summary import effects_table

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


def manuscript(result, lang):
    parts = regression_report(result, Say(lang)).parts
    return {part.name: to_text(part.blocks) for part in parts}


def test_the_manuscript_has_the_figures_and_no_code(cirrhosis):
    formula = "age * sex + spline(albumin) + log(bilirubin)"
    result = regress(cirrhosis, "cirrhosis", "yes", formula=formula, per={"age": 10})
    parts, row = manuscript(result, "en"), result.table.loc["age"]
    assert "spline(" not in parts["methods"] + parts["results"]
    assert "age × sex" in parts["methods"] and "non-linearity" in parts["results"]
    assert "evidence for age × sex," in parts["verdict"]  # and not for sex, at an age of 0
    cells = effects_table(result, Say()).rows[0]
    expected = [10 * row["coef"], 10 * row["se"], (row["coef"] / row["se"]) ** 2]
    assert_allclose([float(cell) for cell in cells[3:6]], expected, atol=0.006)
    assert cells[6].startswith(f"{np.exp(10 * row['coef']):.2f} (")


@pytest.mark.parametrize(
    "options",
    [
        ("--outcome", "died", "--time", "time"),
        ("--outcome", "grade", "--order", "none,mild,moderate,severe"),
        ("--outcome", "diagnosis", "--family", "multinomial"),
        ("--outcome", "case", "--strata", "stratum"),
        ("--outcome", "time", "--family", "gaussian"),
    ],
)
def test_each_kind_is_reported_in_chinese_throughout(cli, monkeypatch, options):
    written = []
    monkeypatch.setattr(
        "diagnostat.report.analyses.regression.write_regression",
        lambda *given, **_: written.extend(given),
    )
    file = Path(__file__).parent.parent / "data" / "outcomes.csv"
    model = ("--formula", "spline(x) + dose", "--patient-id", "person")
    code, out, _ = cli("regress", file, *options, *model, "--lang", "zh", "--out", "fit")
    assert code == 0
    report = regression_report(written[0], Say(written[2]))
    texts = [to_text(part.blocks) for part in report.parts if part.name != "references"]
    assert not re.findall(r"\b(?:the|of|per|and|was|with|test)\b", " ".join([out, *texts]))
    with house_style():
        for figure in report.figures:
            figure.draw(Figure().add_subplot())


def test_a_linear_model_writes_its_report_and_residuals(cirrhosis, tmp_path):
    result = regress(cirrhosis, "albumin", predictors=["age", "bilirubin"])
    write_regression(result, tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"adjusted R² was {result.adjusted_r_squared:.3f}" in page
    assert (tmp_path / "report.docx").exists() and (tmp_path / "figures/residuals.pdf").exists()
    assert len(result.residuals.by_prediction.x) == 10  # groups, not patients

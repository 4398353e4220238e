"""The command, and the figures that it writes."""

import re
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from docx import Document
from importance.brute_force import correlated
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from diagnostat import relative_importance
from diagnostat.report.figures import importance as figures
from diagnostat.report.figures.export import save_figure


@pytest.fixture
def importance(cli, mtcars):
    mtcars.to_csv("cars.csv", index=False)
    return partial(cli, "importance", "cars.csv", "--outcome", "mpg")


def written(method="lmg"):
    return pd.read_csv(f"out/{method}_shares.csv", index_col="variable")


def test_dominance_is_printed_and_written(importance):
    chosen = ("--predictors", "cyl,am,qsec", "--categorical", "cyl")
    code, printed, _ = importance(*chosen, "--method", "dominance", "--out", "out")
    assert code == 0
    assert "0.434 (" in printed and "95% CI" in printed and "cyl       am and qsec" in printed
    assert_allclose(written("dominance")["share"], [0.433650, 0.218990, 0.115932], atol=1e-6)
    summary = Path("out/dominance_summary.txt").read_text(encoding="utf-8")
    names = {path.name for path in Path("out").glob("dominance_*")} - {"dominance_summary.txt"}
    assert len(names) == 10 and all(name in summary for name in names)


def test_groups_covariates_weights_and_blanks(importance, mtcars):
    mtcars.loc[:2, "wt"] = None
    mtcars.to_csv("cars.csv", index=False)
    Path("groups.csv").write_text("column,group\nhp,=engine\ncyl,=engine\n")
    options = ("--groups", "groups.csv", "--keep", "am", "--weights", "qsec", "--bootstrap", 0)
    _, printed, _ = importance(*options, "--out", "out")
    assert "3 of 32 rows have a blank in 'wt'" in printed
    complete = mtcars.dropna()
    expected = relative_importance(
        complete.drop(columns="qsec"), "mpg", groups={"'=engine": ["hp", "cyl"]}, keep="am",
        sample_weight=complete.qsec,
    ).shares  # fmt: skip
    assert written()["share"].to_dict() == pytest.approx(expected.to_dict())


@pytest.mark.parametrize("row_names", [False, True])
def test_a_correlation_file(importance, mtcars, row_names):
    mtcars.corr().to_csv("cars.csv", index=row_names)
    assert importance("--correlation", "--exclude", "am", "--out", "out")[0] == 0
    expected = relative_importance(mtcars.drop(columns="am"), "mpg").shares
    assert written()["share"].to_dict() == pytest.approx(expected.to_dict())


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        (("--method", "criticality"), "Best subsets"),
        (("--method", "hierarchical", "--compare", "pratt"), "Joint (J)"),
        (("--sampled", "--tolerance", 0.01), "standard error"),
        (("--ridge", "cv"), "held-out ridge R²"),
    ],
)
def test_the_output_says_what_was_done(importance, options, shown):
    code, printed, _ = importance(*options)
    assert code == 0 and shown in printed.replace("\n", " ")


def test_a_binary_outcome_with_blanks(cli, examples):
    arguments = ("--outcome", "cirrhosis", "--event", "yes", "--bootstrap", 100)
    code, printed, _ = cli("importance", examples / "cirrhosis.csv", *arguments)
    assert code == 0 and "McFadden's R²" in printed and "136 of 412 rows" in printed
    assert "'patient_id'" in printed


def manuscript(folder):
    texts = [each.text for each in Document(f"{folder}/report.docx").paragraphs]
    starts = [
        k for k, text in enumerate(texts) if text in ("Methods", "方法", "References", "参考文献")
    ]
    return " ".join(texts[starts[0] : starts[1]])


def test_the_report_is_written_in_either_language_and_a_folder_holds_several_methods(importance):
    assert importance("--bootstrap", 50, "--keep", "am", "--out", "out")[0] == 0
    english = manuscript("out")
    assert "With am alone, R² was 0.360" in english and "50 bootstrap samples" in english
    assert not re.search(r"--|`|\.csv|\blmg\b|_", english)
    code, printed, _ = importance("--method", "pmvd", "--lang", "zh", "--out", "out")
    assert code == 0 and "R² 为 0.858" in printed and "R² 为 0.858" in manuscript("out")
    assert not re.search(r"[a-z]+ [a-z]+ [a-z]+", manuscript("out") + printed)
    assert written()["share"].sum() == pytest.approx(0.858 - 0.360, abs=1e-3)


def test_the_users_own_report_is_refused_before_the_work(importance):
    Path("report.docx").write_text("my paper")
    code, printed, error = importance("--out", ".")
    assert (code, printed) == (2, "") and "report.docx" in error
    assert Path("report.docx").read_text() == "my paper"


def test_mistakes_write_nothing(importance, cli, mtcars):
    code, _, error = importance("--bootstrap", "many", "--out", "out")
    assert code == 2 and "'many'" in error and not Path("out").exists()
    mtcars.to_csv("lmg_shares.csv", index=False)
    code, _, error = cli("importance", "lmg_shares.csv", "--outcome", "mpg", "--out", ".")
    assert code == 2 and "input file" in error
    assert pd.read_csv("lmg_shares.csv").equals(mtcars) and not Path("lmg_shares.png").exists()


def test_bars_and_whiskers_are_the_table(diabetes):
    result = relative_importance(*diabetes, bootstrap=50)
    ax, table = Figure().add_subplot(), result.table
    figures.draw_shares(result, ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == list(table.index)
    assert_allclose([bar.get_width() for bar in ax.patches], table["share"])
    whiskers = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    assert_allclose(whiskers, table[["lower", "upper"]])


@pytest.mark.parametrize(
    "draw",
    [figures.draw_shares, figures.draw_conditional_dominance, figures.draw_complete_dominance],
)
def test_names_stay_text(draw, tmp_path):
    X, y = correlated(0, 200, 4)
    names = ["$\\frac$", "_dose", "胆红素", "a very long name " * 9]
    result = relative_importance(pd.DataFrame(X, columns=names), y, "dominance")
    save_figure(partial(draw, result), figures.COMPLETE_SIZE, tmp_path / "figure")
    svg = (tmp_path / "figure.svg").read_text(encoding="utf-8")
    assert all(name in svg for name in names[:3])

import itertools
import json
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import docx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pages import Page, part_text, word_text
from PIL import Image
from scipy.special import expit
from studies import noise, study, ward

import diagnostat
from diagnostat import load_model, write_study

pytestmark = pytest.mark.filterwarnings("error:No installed font")
AWKWARD = {"age": "=SUM(A1) $a_{$", "sodium": "</script><b id='x'>钠\"", "grade": "_{grade}\x07"}
LEVEL = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def written(full_study, tmp_path_factory):
    write_study(full_study, folder := tmp_path_factory.mktemp("english"))
    return folder


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """In Chinese, with names that mean something to HTML, mathtext, XML and spreadsheets."""
    table = ward(1, 400).replace({"grade": {"high": LEVEL}, "ill": {"yes": "=yes"}})
    table = table.assign(centre=np.resize(["@a", "b"], 400)).rename(columns=AWKWARD)
    result = study(
        table, event="=yes", models=["additive"], split_by="centre", prevalence=0.1, importance=True
    )
    assert result.recommended == "additive"
    write_study(result, folder := tmp_path_factory.mktemp("chinese"), "zh")
    return folder, table


def test_both_reports_give_the_one_result(full_study, written):
    page, word = Page(written / "report.html"), word_text(written / "report.docx")
    results = json.loads((written / "results.json").read_text())
    del results["models"]["intercept"]
    for entry in (results["procedure"], *results["models"].values()):
        figure = "{estimate:.3f} ({lower:.3f} to {upper:.3f})".format(**entry["held_out"]["auc"])
        assert figure in page.text and figure in word
    titles = re.findall("<h2>(.*?)<", page.source)
    assert titles == ["Verdict", "Methods", "Results", "References", "Supplement"]
    for part in (
        "with SMOTE-ENN",
        "Performance by smoker",
        "Relative importance",
        "TRIPOD+AI",
        "existing score",
        "Hosmer–Lemeshow",
    ):
        assert part in page.text and part in word
    assert "MRN7" not in page.source + word + json.dumps(results)


def test_the_manuscript_names_no_option_file_or_code(written, awkward):
    for folder in (written, awkward[0]):
        text = part_text(folder / "report.html", "verdict", "methods", "results")
        for name in (*AWKWARD.values(), LEVEL):
            text = text.replace(name.replace("\x07", "\\x07"), "")
        assert not re.findall(
            r"--\w+|`|\w_\w|\.(?:csv|json|zip|toml|html)|\bnan\b|\de-\d|[{}\ufdd0]|\w\(\w+,", text
        )


def test_every_figure_is_saved_in_four_formats_and_embedded(written):
    stems = [path.with_suffix("") for path in (written / "figures").glob("*.svg")]
    assert {"flow", "roc", "calibration", "decision_curve", "paths_1", "nomogram"} < {
        stem.name for stem in stems
    }
    for stem in stems:
        assert all(
            round(Image.open(f"{stem}.{kind}").info["dpi"][0]) == 600 for kind in ("png", "tiff")
        )
        assert Path(f"{stem}.pdf").read_bytes().startswith(b"%PDF")
    assert Page(written / "report.html").source.count("<svg") == len(stems)
    assert len(docx.Document(written / "report.docx").inline_shapes) == len(stems)


def test_the_verdict_gives_the_threshold_and_links_to_the_calculator(awkward):
    folder = awkward[0]
    threshold = load_model(folder / "model.zip").thresholds["additive"]
    assert f"{threshold:.1%}" in part_text(folder / "report.html", "verdict")
    page = Page(folder / "report.html")
    assert ("a", {"href": "#calculator"}) in page.tags and 'id="calculator"' in page.source
    assert "<script" in Page(folder / "calculator.html").source


def test_word_pages_are_numbered_and_han_is_set_as_chinese(written):
    document = docx.Document(written / "report.docx")
    assert document.sections[0].footer._element.xpath(".//w:fldSimple/@w:instr") == ["PAGE"]
    assert document.styles.element.xpath("w:docDefaults//w:lang/@w:eastAsia") == ["zh-CN"]


def test_word_tables_have_three_lines(written):
    for table in docx.Document(written / "report.docx").tables:
        (outer,) = table._tbl.iter("{*}tblBorders")
        *_, header = (row._tr for row in table.rows if row._tr.xpath("w:trPr/w:tblHeader"))
        assert [side.tag.rpartition("}")[2] for side in outer] == ["top", "bottom"]
        assert len(header.xpath(".//w:tcBorders/w:bottom")) == len(table.columns)
        assert not table._tbl.xpath("w:tr[not(w:trPr/w:tblHeader)]//w:tcBorders")


def test_users_text_stays_text(awkward):
    folder, _ = awkward
    page, word = Page(folder / "report.html"), word_text(folder / "report.docx")
    assert not {"b", "img"} & {tag for tag, _ in page.tags}
    drawn = "".join(ElementTree.parse(folder / "figures" / "nomogram.svg").getroot().itertext())
    for name in AWKWARD.values():
        assert all(name.replace("\x07", "\\x07") in text for text in (page.text, word, drawn))
    assert LEVEL in page.text and LEVEL in word
    flags = pd.read_csv(folder / "flagged_rows.csv")
    assert "'=yes" in set(flags["recorded"]) and not flags["reason"].str.match("[=@+-]").any()


def test_the_printed_equation_and_points_reproduce_predict(awkward):
    folder, table = awkward
    texts = [
        text.replace("\\x07", "\x07") for text in Page(folder / "report.html").texts if text.strip()
    ]
    table = table.dropna()
    risks = load_model(folder / "model.zip").predict_proba(table)[:, 1]
    log_odds = float(next(text for text in texts if text.startswith("logit(P) = ")).split(" = ")[1])
    for sign, coef, term in (
        m.groups() for t in texts if (m := re.fullmatch(r"([+-]) (\S+) × (.*)", t))
    ):
        if term.endswith("未记录]"):
            column = 0
        elif level := re.fullmatch(r"\[(.*?) = (.*)\]", term):
            column = table[level[1]] == level[2]
        else:
            name, low, high = re.fullmatch(r"clip\((.*), (\S+), (\S+)\)", term).groups()
            column = table[name].clip(float(low), float(high))
        log_odds += float(sign + coef) * column
    assert_allclose(expit(log_odds), risks, atol=1e-5)

    total = 0
    for name, listed in itertools.pairwise(texts):
        if listed.count(" → ") > 1:
            points = {
                value: float(p)
                for value, p in (pair.split(" → ") for pair in listed.replace("−", "-").split("; "))
            }
            numeric = table[name].dtype == float
            total += (
                np.interp(table[name], [*map(float, points)], [*points.values()])
                if numeric
                else table[name].map(points)
            )
    intercept, slope = map(float, re.search(r"= (\S+) \+ (\S+) × 总分", "\n".join(texts)).groups())
    assert_allclose(expit(intercept + slope * total), risks, atol=5 * 0.005 * slope / 4 + 1e-5)


def test_the_page_refers_only_to_itself(written):
    page = Page(written / "report.html")
    links = [
        value
        for _, found in page.tags
        for key, value in found.items()
        if key.endswith(("src", "href"))
    ]
    assert links and all(link.startswith(("#", "data:")) for link in links)
    assert not re.search(r"url\((?!#)|@import", page.source)


def test_a_study_that_finds_nothing_has_a_report(tmp_path):
    write_study(study(noise(1, 90, 30), models=["intercept", "lasso"]), tmp_path)
    text = Page(tmp_path / "report.html").text
    assert (
        "Nothing predicts ill" in text
        and "nan" not in text.split()
        and "Nomogram" not in text
        and not (tmp_path / "calculator.html").exists()
    )
    assert zipfile.is_zipfile(tmp_path / "report.docx")


def test_the_chinese_report_has_no_english_sentence(awkward):
    text = re.sub(r"(?m)^\[\d+\] .*", "", word_text(awkward[0] / "report.docx"))
    assert "结论" in text and not re.findall(r"\b(?:the|of|and|was|were|is)\b", text, re.IGNORECASE)


def test_plots_take_an_axis_and_results_print(full_study):
    options = {"plot_effect": {"variable": "sodium", "model": "additive"}}
    explanation = full_study.model.explain(ward(), "lasso")
    for name in (name for name in dir(diagnostat) if name.startswith("plot_")):
        ax, result = Figure().add_subplot(), explanation if name == "plot_waterfall" else full_study
        assert (
            getattr(diagnostat, name)(result, ax, **options.get(name, {})) is ax and ax.has_data()
        )
    headline = f"{full_study.procedure.held_out['auc']}"
    assert headline in repr(full_study) and headline in full_study._repr_html_()

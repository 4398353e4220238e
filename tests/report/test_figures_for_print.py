"""Figures and Word files as a publisher checks them."""

import io
import re
import zipfile
from datetime import UTC, datetime
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from matplotlib.figure import Figure as Canvas
from PIL import Image
from reading import axes_of
from studies import study, ward

import diagnostat
from diagnostat.report.figures import performance
from diagnostat.report.figures.export import exporting
from diagnostat.report.figures.intervals import IntervalRow, draw_intervals, intervals_size
from diagnostat.report.manuscript import compose
from diagnostat.report.render.word import word_file
from diagnostat.text.blocks import Figure, Paragraph
from diagnostat.text.language import Say
from diagnostat.validation.curves import Curve

X = np.linspace(0.01, 0.99, 50)
EIGHT = {f"Support vector machine {k}": Curve(X, X ** (1 / (6 - k / 2))) for k in range(8)}


def rocs(lang="en"):
    draw = partial(performance.draw_roc, EIGHT, say=Say(lang), aucs=["0.812 (0.754 to 0.861)"] * 8)
    return Figure("roc", "", draw, performance.fitting_size(8))


def has_colour(png):
    return bool(np.ptp(np.asarray(Image.open(png).convert("RGB").reduce(4)), axis=2).max() > 2)


def test_eight_grey_curves_differ_in_more_than_their_shade_and_clear_their_legend():
    (ax,) = axes_of(rocs(), "grey")
    lines, names = ax.get_legend_handles_labels()
    assert [name.split("\n")[0] for name in names] == list(EIGHT)
    looks = [(each._unscaled_dash_pattern, each.get_marker()) for each in lines]
    assert all(a != b for a, b in combinations(looks, 2))
    assert all(float(each.get_color()) < 0.5 for each in lines)
    legend = ax.get_legend().get_window_extent()
    assert not legend.overlaps(ax.bbox) and ax.figure.bbox.contains(*legend.p1)


def test_files_have_600_dpi_and_no_type_3_font():
    with exporting([(rocs("zh").draw, (3, 2))]) as exported:
        (formats,) = exported()
    for suffix in ("png", "tiff"):
        image = Image.open(io.BytesIO(formats[suffix]))
        assert image.size == (1800, 1200) and round(image.info["dpi"][0]) == 600
    assert b"/Type3" not in formats["pdf"] and b"/FontFile2" in formats["pdf"]


def test_a_study_keeps_its_style_and_draws_nothing_in_colour(tmp_path):
    table = ward(signal=0)[["age", "ill"]]  # of which few figures are drawn
    diagnostat.write_study(study(table, models=["logistic"], style="grey"), tmp_path)
    pictures = list(tmp_path.glob("figures/*.png"))
    assert len(pictures) > 1 and not any(map(has_colour, pictures))
    assert 'style = "grey"' in (tmp_path / "study.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize("style", ["colour", "grey"])
def test_a_command_takes_the_style(cli, tmp_path, style):
    ward().to_csv(table := tmp_path / "ward.csv", index=False)
    options = ("--outcome", "ill", "--event", "yes", "--predictors", "age", "--style", style)
    assert cli("regress", table, *options, "--out", tmp_path / "out")[0] == 0
    assert has_colour(tmp_path / "out" / "forest.png") == (style == "colour")


def test_our_axes_give_their_legends_handles_and_refuse_an_unknown_style():
    result = study(ward())
    for plot in ("roc", "calibration", "decision_curve", "precision_recall", "path"):
        ax = getattr(diagnostat, f"plot_{plot}")(result, Canvas().add_subplot(), style="grey")
        shown = [each.get_text() for each in ax.get_legend().get_texts()]
        assert shown and sorted(ax.get_legend_handles_labels()[1]) == sorted(shown)
    with pytest.raises(diagnostat.DataError, match="Did you mean 'grey'"):
        diagnostat.plot_roc(result, Canvas().add_subplot(), style="gray")


def test_the_lines_of_a_wrapped_chinese_label_do_not_touch():
    rows = [IntervalRow("圖" * 30, (2, 1, 3))]
    rows += [IntervalRow(f"{'圖' * 29}{each}", (2, 1, 3)) for each in "國園"]
    draw = partial(draw_intervals, rows, axis_label="")
    with exporting([(draw, intervals_size(rows))]) as exported:
        pixels = np.asarray(Image.open(io.BytesIO(exported()[0]["png"])).convert("L"))
    inked = (pixels[:, : pixels.shape[1] // 4] < 200).any(axis=1)
    edges = np.flatnonzero(np.diff(inked.astype(int)))
    gaps = (edges[2::2] - edges[1:-1:2]) * 72 / 600  # in points
    assert len(gaps) == 5 and gaps.min() > 1.5


def test_a_word_file_is_of_today_and_not_in_compatibility_mode():
    report = compose("Title", Say(), verdict=[Paragraph("Text.")], methods=[], results=[])
    before = datetime.now(UTC).replace(microsecond=0)
    with zipfile.ZipFile(io.BytesIO(word_file(report, {}))) as packed:
        core, settings = (
            packed.read(n).decode() for n in ("docProps/core.xml", "word/settings.xml")
        )
    dates = re.findall(r">(\d{4}-[^<]+Z)<", core)
    assert len(dates) == 2 and all(datetime.fromisoformat(each) >= before for each in dates)
    assert re.search(r'"compatibilityMode"[^>]*w:val="15"', settings)

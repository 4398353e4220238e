import io
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from PIL import Image

import diagnostat
from diagnostat.report.figures.canvas import house_style
from diagnostat.report.figures.export import exporting, laid_out
from diagnostat.report.figures.flow import FlowChart
from diagnostat.report.figures.intervals import IntervalRow, draw_intervals, intervals_size
from diagnostat.report.manuscript import asset, cite, compose, refer
from diagnostat.text.blocks import Figure, Paragraph, TableBlock
from diagnostat.text.language import Say


def test_tables_figures_and_references_are_numbered_in_order():
    table, figure = (
        partial(TableBlock, "T", ["a"], []),
        partial(Figure, caption="F", draw=print, size=(1, 1)),
    )
    sources = cite("youden1950"), cite("cox1972", "firth1993", "youden1950"), cite("firth1993")
    report = compose(
        "Title",
        Say(),
        verdict=[],
        methods=[Paragraph(" ".join(sources))],
        results=[
            Paragraph(" ".join(map(refer, "bcdx"))),
            table(name="a"),
            figure("x"),
            table(name="b"),
        ],
        supplement=[figure("d"), table(name="c")],
    )
    texts = [block.text for block in report.blocks if isinstance(block, Paragraph)]
    assert texts[:2] == ["[1] [1–3] [3]", "Table 2 Table S1 Figure S1 Figure 1"]
    assert [text.split()[:2] for text in texts[2:]] == [
        ["[1]", "Youden"],
        ["[2]", "Cox"],
        ["[3]", "Firth"],
    ]


def test_every_key_that_is_cited_has_a_reference():
    source = "".join(
        p.read_text(encoding="utf-8") for p in Path(diagnostat.__file__).parent.rglob("*.py")
    )
    cited = set(re.findall(r'"([a-z]+(?:19|20)\d\d)"', source))
    assert len(cited) > 20 and cited <= set(re.findall(r"(?m)^\w+", asset("references.toml")))


def sample(ax):
    ax.plot([0, 1, 2], [0, 3, 1], "o--", label="灵敏度 $a$")
    ax.fill_between([0, 2], [0, 1], [2, 9], alpha=0.3)
    ax.set(ylim=(0, 4), ylabel="Net benefit")
    ax.imshow([[0, 1]], extent=(0, 1, 3, 4), aspect="auto")
    ax.set_xlim(0, 2)
    ax.legend(loc="upper right")


@pytest.mark.filterwarnings("error")  # as of a Chinese character that no font has
def test_a_replayed_figure_looks_as_matplotlib_draws_it():
    with exporting([(sample, (3, 2))]) as exported, house_style():
        (formats,) = exported()
        direct = Canvas(figsize=(3, 2), dpi=600)
        sample(direct.add_axes(laid_out(sample, (3, 2)).figure.axes[0].get_position().bounds))
        (canvas := FigureCanvasAgg(direct)).draw()
    ours, theirs = (
        np.asarray(each.convert("L").reduce(12), float)
        for each in (
            Image.open(io.BytesIO(formats["png"])),
            Image.fromarray(np.asarray(canvas.buffer_rgba())),
        )
    )
    assert np.abs(ours - theirs).mean() < 0.02 * np.abs(255 - theirs).mean()
    assert "灵敏度 $a$" in formats["svg"].decode()


@pytest.mark.parametrize(
    "name",
    [
        "Fasting serum bilirubin on the morning of day {} after admission " * 2,
        "入院后第{}天清晨空腹测得的血清总胆红素浓度" * 3,
    ],
)
def test_long_names_neither_leave_a_figure_nor_overlap(name):
    names = [name.replace("{}", str(day)) for day in range(12)]
    rows = [
        IntervalRow(each, (2, 0.1, 5e4), ["2.00 (0.10 to >1000)", "<0.001"], each if k % 3 else "")
        for k, each in enumerate(names)
    ]
    flow = FlowChart(["Start"], names[:2], [[each] for each in names[:3]], [names[3:5]])
    forest = partial(draw_intervals, rows, axis_label=names[0], ratios=True, headings=["OR", "P"])
    for drawing in ((forest, intervals_size(rows)), (flow.draw, flow.size)):
        with house_style():
            figure = laid_out(*drawing).figure
            boxes = [text.get_window_extent() for text in figure.axes[0].texts]
        assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes)
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)

"""The house style of every figure. Users' text is never read as mathematics."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
import pylopdf_fonts_zh_cn
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend

from diagnostat.report.figures.palette import using

GREY = "#8a8a8a"  # of reference lines, in every style
FULL_WIDTH = 6.7  # inches: two columns of a journal, or the text of an A4 page
LINE_SPACING = 1.3  # Chinese characters fill their whole height, and would touch with less
_LATIN = ("Arial", "Liberation Sans")  # the same widths; what most journals ask for
_EAST_ASIAN = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC")

Draw = Callable[[Axes], object]


@contextmanager
def house_style(style: str = "colour") -> Iterator[None]:
    """Draw inside this, on any axis."""
    settings: Any = {
        "text.parse_math": False,
        "text.usetex": False,
        "font.family": _font_families(),
        "text.hinting": "no_hinting",
        "figure.autolayout": False,
        "figure.constrained_layout.use": False,
        "savefig.bbox": None,
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9,
        "axes.titley": 1.0,
        "legend.frameon": False,
        "legend.fontsize": 8,
        "axes.formatter.useoffset": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "diagnostat",
    }
    with matplotlib.rc_context(settings), using(style):
        yield


def panels(ax: Axes, count: int, columns: int, **sharing: Any) -> list[Axes]:
    """Replace an axis by a grid of them."""
    figure, place = ax.figure, ax.get_subplotspec()
    assert place is not None
    if count == columns == 1:
        return [ax]
    ax.remove()
    shape = -(-count // columns), columns
    alone = place.get_geometry()[:2] == (1, 1)  # a layout in one pass cannot follow a nested grid
    cells = figure.add_gridspec(*shape) if alone else place.subgridspec(*shape)
    grid = cells.subplots(squeeze=False, **sharing)
    for spare in grid.flat[count:]:
        figure.delaxes(spare)
    return list(grid.flat[:count])


def add_legend(ax: Axes, handles: Sequence[Artist], names: Sequence[str], **place: Any) -> Legend:
    """The curves keep their names too, so that whoever has the axis can move the legend."""
    for handle, name in zip(handles, names, strict=True):
        handle.set_label(name)
    place = {"fontsize": 7.5, "handlelength": 2.6, **place}
    return ax.legend(handles, names, **place)


@cache
def _font_families() -> list[str]:
    """The Chinese font is installed with diagnostat. The system's adds rarer characters."""
    manager = font_manager.fontManager
    manager.addfont(pylopdf_fonts_zh_cn.sans_path())
    names = set(manager.get_font_names())
    latin, east_asian = (
        [name for name in each if name in names][:1] for each in (_LATIN, _EAST_ASIAN)
    )
    return [*latin, "DejaVu Sans", "Noto Sans SC", *east_asian]

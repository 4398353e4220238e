"""A nomogram on paper. Lengths are in typographic points, downward from the top."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from diagnostat.equation.nomogram import Nomogram
from diagnostat.report.figures.canvas import FULL_WIDTH
from diagnostat.report.figures.nomogram_rows import (
    NomogramRow,
    points_ruler,
    total_rows,
    variable_rows,
)
from diagnostat.report.figures.palette import ink
from diagnostat.report.figures.scales import (
    LABEL_SIZE,
    MARGIN,
    RULER,
    Lane,
    label_centres,
    leader_end,
    longest_leader,
    text_width,
)
from diagnostat.text.labels import wrap
from diagnostat.text.language import Say

_PAD = 11.0  # that the figure's layout leaves around the axis
_RIGHT = RULER + MARGIN
_LEFT = _RIGHT - (72 * FULL_WIDTH - _PAD)
_PAGE = 72 * 8.2 - _PAD  # which leaves room for a caption
_NAME_SIZE, _NAME_LINE = 7.5, 9.5
_LABELS, _ROW_GAP = 12.0, 6.0  # the height of a line of labels, and the space under a row
_LEGEND = 14.0
_BREAK = (np.nan, np.nan)

Point = tuple[float, float]


class NomogramPage(NamedTuple):
    rows: Sequence[NomogramRow]
    legend: str

    @property
    def height(self) -> float:
        return sum(map(_height, self.rows)) + _LEGEND * bool(self.legend)

    @property
    def size(self) -> tuple[float, float]:
        """In inches."""
        return FULL_WIDTH, (self.height + _PAD) / 72


def sheets(nomogram: Nomogram, say: Say, page: float = _PAGE) -> list[NomogramPage]:
    """Each has the ruler of points. Only the last has the total, which is of them all."""
    ruler, totals = points_ruler(say), total_rows(nomogram, say)
    pages, groups = [[ruler]], variable_rows(nomogram, say)
    height = cache(_height)

    def make_room(rows: Sequence[NomogramRow]) -> bool:
        needed = sum(map(height, [*pages[-1], *rows])) + _LEGEND
        if is_full := needed > page and len(pages[-1]) > 2:
            pages.append([ruler])
        return is_full

    for heading, rows in groups:
        if heading:
            make_room([heading, *rows])
            pages[-1].append(heading)
        for row in rows:
            # The total is never alone on a sheet.
            if make_room([row, *(totals if row is groups[-1][1][-1] else ())]) and heading:
                pages[-1].append(NomogramRow(say("Continued")))
            pages[-1].append(row)
    pages[-1] += totals
    legend = say("The points for a value that was not recorded")
    return [
        NomogramPage(rows, legend * any(row.blank is not None for row in rows)) for rows in pages
    ]


def draw_nomogram(nomogram: Nomogram, ax: Axes, say: Say, *, resize: bool = False) -> None:
    """All of it on one axis. Its text shrinks to fit, unless the figure is resized for it."""
    (sheet,) = sheets(nomogram, say, np.inf)
    if resize:
        ax.figure.set_size_inches(sheet.size)  # type: ignore[union-attr]
    room = np.array(ax.bbox.size) / ax.figure.dpi * 72 / (_RIGHT - _LEFT, sheet.height)
    draw_sheet(sheet, ax, 1.0 if resize else min(room))


def draw_sheet(sheet: NomogramPage, ax: Axes, zoom: float = 1.0) -> None:
    """Lines of one kind are one artist, which is what keeps this quick."""

    def write(x: float, y: float, text: str, size: float, **style: Any) -> None:
        ax.text(x, y, text, size=size * zoom, in_layout=False, **style)

    lines: list[Point] = []
    guides: list[Point] = []
    blanks, bands, top = [], [], 0.0
    ruler = sheet.rows[0]
    for number, row in enumerate(sheet.rows):
        bottom, name, y = top + _height(row), _name(row), top - 1
        for k, text in enumerate(name):
            write(
                _LEFT + 2, top + (14 if len(name) == 1 else 10) + k * _NAME_LINE, text, _NAME_SIZE
            )
        for lane in row.lanes:
            y += _LABELS + (rise := _rise(lane))
            centres = label_centres(lane.ticks).tolist()
            lines += _lane_lines(lane, centres, y, rise)
            for tick, centre in zip(lane.ticks, centres, strict=True):
                write(centre, y - rise - 1.5, tick.label, LABEL_SIZE, ha="center")
        lines += _uprights(row.minor, y, y - 2)
        if row.blank is not None:
            blanks.append((row.blank, y + 2.6))
        if row.minor:
            ruler = row
            lines += [(_LEFT, top), (_RIGHT, top), _BREAK] * bool(number)
        elif row.lanes:  # they lead the eye up to the ruler that this scale is read against
            guides += _uprights([tick.place for tick in ruler.lanes[0].ticks], top, bottom)
        if number % 2 if row.is_variable else not row.lanes:
            corners = [(_LEFT, top), (_RIGHT, top), (_RIGHT, bottom), (_LEFT, bottom)]
            bands.append(Path([*corners, corners[0]], closed=True))
        top = bottom
    ax.add_artist(PathPatch(Path.make_compound_path(*bands), facecolor="#f3f3f3", lw=0))
    pen: dict[str, Any] = {"clip_on": False, "in_layout": False, "snap": False}
    ax.plot(*np.transpose(guides), color="#d8d8d8", lw=0.4 * zoom, **pen)
    ax.plot(*np.transpose(lines), color="black", lw=0.6 * zoom, **pen)
    if blanks:
        write(_LEFT + 10, top + _LEGEND - 3, sheet.legend, LABEL_SIZE)
        blanks.append((_LEFT + 4, top + _LEGEND - 5.5))
        ax.plot(*np.transpose(blanks), "^", ms=3.4 * zoom, mew=0, color=ink(1), **pen)
    ax.set(xlim=(_LEFT, _RIGHT), ylim=(sheet.height, 0), xticks=[], yticks=[])
    ax.set_axis_off()


def _lane_lines(lane: Lane, centres: Sequence[float], y: float, rise: float) -> list[Point]:
    """The line, a leader from each tick to its label, and any link from the lane above."""
    places = [tick.place for tick in lane.ticks]
    ends = list(map(leader_end, lane.ticks, centres))
    left, right = lane.line or (min(places), max(places))
    lines = [(left, y), (right, y), _BREAK]
    for place, end in zip(places, ends, strict=True):
        lines += [(place, y), (place, y - 2), (end, y - rise), _BREAK]
    if lane.continues:
        lines += [(places[0], y - rise - _LABELS), (ends[0], y - rise - LABEL_SIZE - 1), _BREAK]
    return lines


def _uprights(places: Sequence[float], start: float, end: float) -> list[Point]:
    return [point for x in places for point in ((x, start), (x, end), _BREAK)]


def _rise(lane: Lane) -> float:
    """From a line up to its labels. Leaders that go far aside need more, to be told apart."""
    return max(4.5, 3 + longest_leader(lane.ticks) / 2.2)


def _name(row: NomogramRow) -> list[str]:
    """A heading has the whole width."""
    room = (-MARGIN if row.lanes else _RIGHT) - _LEFT - 4
    attempts = (wrap(row.name, width) for width in range(int(room / 3.7), 1, -2))
    return next(
        lines for lines in attempts if all(text_width(x, _NAME_SIZE) <= room for x in lines)
    )


def _height(row: NomogramRow) -> float:
    lanes = sum(_LABELS + _rise(lane) for lane in row.lanes)
    return max(lanes, len(_name(row)) * _NAME_LINE + 2) + _ROW_GAP

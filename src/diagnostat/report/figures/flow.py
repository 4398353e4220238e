"""The flow of patients, as boxes and arrows."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from diagnostat.report.figures.canvas import FULL_WIDTH
from diagnostat.text.labels import wrap

_LINE, _PAD, _GAP = 0.165, 0.09, 0.24  # inches
_CHARACTERS_PER_INCH = 14.5
_ACROSS = 3  # cohorts in a row


class _Box(NamedTuple):
    middle: float
    top: float
    width: float
    lines: list[str]

    @property
    def bottom(self) -> float:
        return self.top + len(self.lines) * _LINE + 2 * _PAD


class FlowChart(NamedTuple):
    """Each box is a few lines of text. A cohort from another table has no arrow from the start."""

    start: Sequence[str]
    left_out: Sequence[str]
    cohorts: Sequence[Sequence[str]]
    apart: Sequence[Sequence[str]] = ()

    @property
    def size(self) -> tuple[float, float]:
        left, right = self._span()
        return right - left + 0.15, self._boxes()[-1][0].bottom + 0.2

    def draw(self, ax: Axes) -> None:
        (start, *left_out), *rows = self._boxes()
        for box in (start, *left_out, *(box for row in rows for box in row)):
            corner = (box.middle - box.width / 2, box.top)
            ax.add_patch(
                Rectangle(
                    corner,
                    box.width,
                    box.bottom - box.top,
                    fc="white",
                    ec="black",
                    lw=0.8,
                    zorder=3,
                )
            )
            ax.text(
                box.middle,
                (box.top + box.bottom) / 2,
                "\n".join(box.lines),
                ha="center",
                va="center",
                size=8.5,
                zorder=4,
            )
        for box in left_out:
            level, edge = (box.top + box.bottom) / 2, box.middle - box.width / 2
            _arrow(ax, [start.middle, edge - 0.04], [level, level], ">")
        for box in [box for row in rows for box in row][: len(self.cohorts)]:
            fork = box.top - _GAP * 0.75
            across, down = (
                [start.middle] * 2 + [box.middle] * 2,
                [start.bottom, fork, fork, box.top - 0.04],
            )
            _arrow(ax, across, down, "v")
        ax.set(xlim=self._span(), ylim=(self.size[1] - 0.15, 0))
        ax.set_axis_off()

    def _span(self) -> tuple[float, float]:
        edges = [
            box.middle + side * (box.width / 2 + 0.02)
            for row in self._boxes()
            for box in row
            for side in (-1, 1)
        ]
        return min(edges), max(edges)

    def _boxes(self) -> list[list[_Box]]:
        """Row by row. The boxes of a row of cohorts are equally tall."""
        groups = [*self.cohorts, *self.apart]
        across = min(len(groups), _ACROSS)
        width = min(FULL_WIDTH / across - 0.15, 2.8)
        middles = [FULL_WIDTH / 2 + (k - (across - 1) / 2) * (width + 0.15) for k in range(across)]
        stem = sum(middles[: len(self.cohorts)]) / len(middles[: len(self.cohorts)])
        head = [_box(self.start, stem, 0.03, min(2.8, 2 * stem - 0.1))]
        if self.left_out:
            head.append(_box(self.left_out, stem + 1.8, head[0].bottom + _GAP / 2, 2.8))
        rows = [head]
        for first in range(0, len(groups), across):
            top = rows[-1][-1].bottom + 1.5 * _GAP
            row = [
                _box(lines, x, top, width)
                for lines, x in zip(groups[first:], middles, strict=False)
            ]
            most = max(len(box.lines) for box in row)
            rows.append(
                [box._replace(lines=box.lines + [""] * (most - len(box.lines))) for box in row]
            )
        return rows


def _box(texts: Sequence[str], middle: float, top: float, width: float) -> _Box:
    lines = [line for text in texts for line in wrap(text, int(width * _CHARACTERS_PER_INCH))]
    return _Box(middle, top, width, lines)


def _arrow(ax: Axes, x: list[float], y: list[float], head: str) -> None:
    ax.plot(x, y, color="black", lw=0.8, marker=head, markevery=[-1], ms=4.5)

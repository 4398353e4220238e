"""Read a drawn nomogram as a person would: from its lines, its marks and its words alone."""

import re
from dataclasses import dataclass, field
from itertools import groupby, pairwise

import numpy as np

from diagnostat.report.figures.canvas import house_style
from diagnostat.report.figures.export import laid_out


@dataclass
class Row:
    name: str
    top: float
    lanes: list = field(default_factory=list)  # of (place, label), from left to right
    blank: float | None = None

    def places(self, value):
        """Every place that this value could be read at."""
        if not isinstance(value, str) and np.isnan(value):
            return [] if self.blank is None else [self.blank]
        if isinstance(value, str):
            return [x for lane in self.lanes for x, label in lane if _spells(label, value)]
        named, between = [], []
        for lane in self.lanes:
            ticks = [(x, *stretch(label)) for x, label in lane]
            named += [x for x, low, high in ticks if low <= value <= high]
            for pair in pairwise(ticks):
                (x0, _, low), (x1, high, _) = sorted(pair, key=lambda tick: tick[1])
                if low < value < high:
                    between.append(np.interp(value, [low, high], [x0, x1]))
        return named or between

    def value(self, place):
        """Past an end, that end's."""
        ticks = sorted({(x, stretch(label)[0]) for lane in self.lanes for x, label in lane})
        return np.interp(place, *np.transpose(ticks))

    def along_ruler(self, value):
        """A ruler is evenly spaced, so it can be followed past its ends."""
        (x0, first), *_, (x1, last) = ((x, stretch(label)[0]) for x, label in self.lanes[0])
        return x0 + (value - first) * (x1 - x0) / (last - first)


def stretch(label):
    """The least and the greatest value that a label stands for."""
    if label == "Any value":
        return -np.inf, np.inf
    if label.startswith("just under "):
        return (np.nextafter(stretch(label[11:])[0], -np.inf),) * 2
    first, _, last = label.replace("−", "-").partition(" to ")
    last = last or first
    high = float(last.lstrip("≤≥<"))
    high = np.nextafter(high, -np.inf) if last[0] == "<" else np.inf if last[0] == "≥" else high
    if first[0] == "<" and first == last:
        return -np.inf, high
    return -np.inf if first[0] == "≤" else float(first.lstrip("≥")), high


def _spells(label, text):
    return re.fullmatch(".*".join(map(re.escape, label.split("…"))), text) is not None


def read_sheet(figure):
    """Its rows, after checking that no two texts touch and that all are on the paper."""
    with house_style():
        canvas = laid_out(figure.draw, figure.size)
        (ax,) = canvas.figure.axes
        texts = [(t, t.get_window_extent(canvas.get_renderer())) for t in ax.texts]
    boxes = np.array([box.padded(-0.3).extents for _, box in texts])
    crossing = (boxes[:, None, :2] < boxes[None, :, 2:]).all(axis=2)
    touching = np.argwhere(np.triu(crossing & crossing.T, 1))
    assert not [(texts[a][0].get_text(), texts[b][0].get_text()) for a, b in touching]
    assert boxes.min() >= 0 and (boxes[:, 2:] <= canvas.figure.bbox.size).all()
    assert figure.size[0] <= 6.7 and figure.size[1] <= 8.6

    _, ink, *marks = (ax.transData.transform(line.get_xydata()) for line in ax.lines)
    rows, last = [], np.inf
    for text, _ in texts[: -1 if marks else None]:  # the last is the key to any marks
        if text.get_horizontalalignment() == "left":
            y = ax.transData.transform(text.get_position())[1]
            if last - y < 11:
                rows[-1].name += text.get_text()
            else:
                rows.append(Row(text.get_text(), y + 10))
            last = y

    def row_at(y):
        return [row for row in rows if row.top > y][-1]

    labels = [each for each in texts if each[0].get_horizontalalignment() == "center"]
    strokes = [list(run) for gap, run in groupby(ink, lambda at: np.isnan(at[0])) if not gap]
    ticks = []
    for (x, y), _, (end, top) in (each for each in strokes if len(each) == 3):
        (label,) = (text.get_text() for text, box in labels if box.contains(end, top + 3))
        ticks.append((-y, x, label))
    assert len(ticks) == len(labels)
    for y, lane in groupby(sorted(ticks), lambda tick: tick[0]):
        row_at(-y).lanes.append([(x, label) for _, x, label in lane])
    for x, y in marks[0][:-1] if marks else ():
        row_at(y).blank = x
    return rows


def _if_it_applies(title, patient):
    """A scale's name without its condition, such as ",sex=M"; or None if that does not hold."""
    for name, value in patient.items():
        if found := re.fullmatch(f"(.+),{re.escape(''.join(name.split()))}([=≠<≥])(.+)", title):
            shown, sign, stated = found.groups()
            if sign in "=≠":
                holds = ("".join(value.split()) in stated.split("/")) == (sign == "=")
            else:
                holds = (value >= float(stated)) == (sign == "≥")
            return shown if holds else None
    return title


def total_points(sheets, patient):
    """By heading, or under "" if there is none. None if a value is off its scale."""
    names = {"".join(name.split()): name for name in patient.index}
    totals, heading = {"": 0.0}, ""
    for ruler, *rows in sheets:
        for row in rows:
            if found := re.fullmatch(
                r"(.*): (?:start from|the total is always) (.*) points", row.name
            ):
                totals[heading := found[1]] = float(found[2])
            elif row.name.startswith(("Total", "Points")):
                break
            elif row.lanes and (shown := _if_it_applies("".join(row.name.split()), patient)):
                (name,) = (names[x] for x in names if _spells(shown, x))
                places = row.places(patient[name])
                if not places and isinstance(patient[name], str):
                    places = row.places("Any other")
                if not places:
                    return None
                assert np.ptp(places) < 1e-6, f"{name} can be read in two ways"
                totals[heading] += ruler.value(places[0])
    return totals


def prediction(sheets, patient):
    """Each risk, or the mean, in the order of the figure; or each category's probability."""
    if (totals := total_points(sheets, patient)) is None:
        return None
    at = max(k for k, row in enumerate(sheets[-1]) if row.name.startswith(("Total", "Points")))
    ruler, *scales = (row for row in sheets[-1][at:] if row.lanes)
    if len(totals) == 1:
        return [scale.value(ruler.along_ruler(totals[""])) for scale in scales]
    *others, first = list(totals.values())[1:]
    gaps = max(first, *others) - np.array([first, *others])
    weights = np.array([scales[0].value(ruler.along_ruler(gap)) for gap in gaps])
    return weights / weights.sum()

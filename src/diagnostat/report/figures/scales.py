"""Which ticks a nomogram's scale needs to be read with a ruler, and where their labels go.

Places and widths are in typographic points, from the left end of the ruler.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from scipy.optimize import isotonic_regression

from diagnostat.equation.nomogram import PointScale
from diagnostat.tables.typing.variables import OTHER
from diagnostat.text.labels import shortened
from diagnostat.text.language import Say
from diagnostat.text.numbers import quantity

LABEL_SIZE = 7.0
RULER = 320.0
MARGIN = 16.0  # that labels may use beyond each end of the ruler
_GAP = 3.0  # between labels
_ROUND_GAP = 8.0  # between those of evenly spaced values
_LONGEST_LEADER = 15.0
_LONGEST_LEVEL = 56  # characters


class Tick(NamedTuple):
    place: float
    label: str


class Lane(NamedTuple):
    """One line of a scale. Values between neighbouring ticks are evenly spaced."""

    ticks: Sequence[Tick]  # in the order of their values
    continues: bool = False  # from the end of the lane above, whose last tick it repeats
    line: Sequence[float] = ()  # its ends, if they are not its ticks'


class Stop(NamedTuple):
    """A bend or an end; or, if `first` and `last` differ, a stretch with the same points."""

    first: float
    last: float
    tick: Tick


def text_width(text: str, size: float = LABEL_SIZE) -> float:
    """At least its width in any of the house fonts."""
    return size * sum(map(_ems, text))


def _ems(letter: str) -> float:
    if letter in "ijlftr.,:;'|!()[]/- I":
        return 0.42
    if letter.isascii() and letter not in "mwMW@%#+<=>^~&":
        return 0.79 if letter.isupper() else 0.64
    return max(1.0, cell_len(letter) / 2)


def label_centres(ticks: Sequence[Tick]) -> np.ndarray:
    """As near their ticks as they can be, without touching."""
    order = np.argsort([tick.place for tick in ticks], kind="stable")
    widths = np.array([text_width(ticks[k].label) + _GAP for k in order])
    packed = np.cumsum(widths) - widths / 2
    slack = isotonic_regression(np.array([ticks[k].place for k in order]) - packed).x
    return (packed + slack.clip(-MARGIN, RULER + MARGIN - widths.sum()))[np.argsort(order)]


def leader_end(tick: Tick, centre: float) -> float:
    """Where the line from a tick meets its label."""
    reach = max(text_width(tick.label) * 0.35 - 4, 0.0)
    return min(max(tick.place, centre - reach), centre + reach)


def longest_leader(ticks: Sequence[Tick]) -> float:
    pairs = zip(ticks, label_centres(ticks).tolist(), strict=True)
    return max(abs(leader_end(tick, centre) - tick.place) for tick, centre in pairs)


def _fit(ticks: Sequence[Tick]) -> bool:
    width = sum(text_width(tick.label) + _GAP for tick in ticks)
    return width <= RULER and longest_leader(ticks) <= _LONGEST_LEADER


def level_lanes(ticks: Iterable[Tick]) -> list[Lane]:
    """Every level is labelled, on as many lines as that takes."""
    lanes: list[list[Tick]] = []
    for tick in (ticks := sorted(ticks)):
        if (lane := next((each for each in lanes if _fit([*each, tick])), None)) is None:
            lanes.append(lane := [])
        lane.append(tick)
    return [Lane(lane, line=(ticks[0].place, ticks[-1].place)) for lane in lanes]


def number_lanes(needed: Sequence[Tick], spare: Callable[[int], Iterable[Tick]]) -> list[Lane]:
    """A new line starts where the scale turns back, or where its labels have no more room.

    `spare(k)` offers ticks to go after `needed[k]`, the best first. They are used where they fit.
    """
    starts = [0]
    for k in range(2, len(needed)):
        a, b, c = (tick.place for tick in needed[k - 2 : k + 1])
        if (b - a) * (c - b) <= 0 or not _fit(needed[starts[-1] : k + 1]):
            starts.append(k - 1)
    lanes = []
    for first, last in pairwise([*starts, len(needed) - 1]):
        ticks = list(needed[first : last + 1])
        taken = list(zip(label_centres(ticks), (text_width(t.label) for t in ticks), strict=True))
        taken += [(tick.place, 0.0) for tick in ticks]
        for tick in (each for k in range(first, last) for each in spare(k)):
            width = text_width(tick.label)
            if all(abs(tick.place - at) >= (width + other) / 2 + _GAP for at, other in taken):
                ticks.append(tick)
                taken.append((tick.place, width))
        ticks.sort(reverse=needed[last].place < needed[first].place)
        lanes.append(Lane(ticks, continues=first > 0))
    return lanes


def round_values(low: float, high: float, length: float, whole: bool = False) -> list[float]:
    """Evenly spaced, strictly between these two, and as many as can be labelled in a length."""
    power = math.floor(math.log10((high - low) / max(length, 1.0) * 10))
    for step in (each * 10.0**p for p in range(power, power + 4) for each in (1, 2, 5)):
        multiples = range(math.floor(low / step), math.ceil(high / step) + 1)
        values = [x for k in multiples if low < (x := float(f"{k * step:.12g}")) < high]
        room = step / (high - low) * length - _ROUND_GAP
        if (step >= 1 or not whole) and all(text_width(label(x)) <= room for x in values):
            return values
    return []


def label(value: float) -> str:
    return quantity(value, 10)


def level_name(level: str, say: Say) -> str:
    return say("Any other") if level == OTHER else level


def variable_lanes(scale: PointScale, tolerance: float, say: Say) -> list[Lane]:
    """A bend that moves no reading by `tolerance`, in the nomogram's points, needs no tick."""
    drawn = scale.drawn * RULER / 100
    if scale.variable.levels:
        names = shortened((level_name(each, say) for each in drawn.index), _LONGEST_LEVEL)
        return level_lanes(map(Tick, drawn.tolist(), names))
    values, places = drawn.index.to_numpy(), drawn.to_numpy()
    # At a cut, the points jump between one number and the very next.
    jumps = np.flatnonzero(np.nextafter(values[:-1], np.inf) == values[1:]) + 1
    ends = list(pairwise([0, *jumps.tolist(), len(values)]))
    lanes, steps = [], []
    for a, b in ends:
        is_open = scale.level_beyond[0] and a == 0, scale.level_beyond[1] and b == len(values)
        cut = values[b] if b < len(values) else None
        stops = list(_stops(values[a:b], places[a:b], tolerance * RULER / 100, is_open, cut, say))
        for k, sign in ((0, "≤"), (-1, "≥")):  # a grade has nothing beyond it, nor has 0 below it
            first, last, (place, text) = stops[k]
            if is_open[k] and first == last != 0 and not scale.is_whole and len(stops) > 1:
                stops[k] = Stop(first, last, Tick(place, sign + text))
        if len(stops) == 1:
            steps.append(stops[0].tick)
        else:
            lanes += _sloping_lanes(stops, scale.is_whole)
    # Among sloping lines, two steps on one line would seem to have values between them.
    return [*lanes, *(Lane([step]) for step in steps)] if lanes else level_lanes(steps)


def _sloping_lanes(stops: Sequence[Stop], whole: bool) -> list[Lane]:
    def spare(k: int) -> list[Tick]:
        span = stops[k].last, stops[k + 1].first
        places = stops[k].tick.place, stops[k + 1].tick.place
        values = round_values(*span, abs(places[1] - places[0]), whole)
        return [Tick(float(np.interp(x, span, places)), label(x)) for x in values]

    return number_lanes([stop.tick for stop in stops], spare)


def _stops(
    values: np.ndarray,
    places: np.ndarray,
    tolerance: float,
    is_open: tuple[bool, bool],
    cut: float | None,
    say: Say,
) -> Iterator[Stop]:
    """Of a line with no jump. It may end just short of a `cut`."""
    bends = _bends(values, places, tolerance)
    kept = [values[0], *(_tidy(values, places, k, tolerance / 2) for k in bends), values[-1]]
    stretches: list[list[tuple[float, float]]] = []
    for value, place in zip(kept, np.interp(kept, values, places).tolist(), strict=True):
        if not stretches or abs(place - stretches[-1][0][1]) > tolerance:
            stretches.append([])
        stretches[-1].append((value, place))
    for stretch in stretches:
        (first, start), (last, end) = stretch[0], stretch[-1]
        starts, ends = stretch is stretches[0], stretch is stretches[-1]
        below, above = starts and is_open[0], ends and is_open[1]
        high = f"<{label(cut)}" if ends and cut is not None else label(last)
        if below and above:
            text = say("Any value")
        elif first == last and high.startswith("<"):
            text = say("just under {value}", value=high[1:])
        elif first == last:
            text = "≥" * (above and starts) + high
        elif below:
            text = high if high.startswith("<") else f"≤{high}"
        elif above:
            text = f"≥{label(first)}"
        else:
            text = say("{low} to {high}", low=label(first), high=high)
        yield Stop(first, last, Tick((start + end) / 2, text))


def _bends(values: np.ndarray, places: np.ndarray, tolerance: float) -> list[int]:
    """The inner corners that a broken line needs, by Douglas and Peucker's rule."""
    if len(values) < 3:
        return []
    misses = np.abs(places - np.interp(values, values[[0, -1]], places[[0, -1]]))
    if misses[k := int(misses.argmax())] <= tolerance:
        return []
    later = _bends(values[k:], places[k:], tolerance)
    return [*_bends(values[: k + 1], places[: k + 1], tolerance), k, *(k + j for j in later)]


def _tidy(values: np.ndarray, places: np.ndarray, k: int, tolerance: float) -> float:
    """A bend, to the fewest digits from three that leave it in the same place."""
    gaps, rises = np.diff(values[k - 1 : k + 2]), np.diff(places[k - 1 : k + 2])
    room = min(gaps.min() / 4, tolerance / max(np.abs(rises / gaps).max(), 1e-300))
    rounded = (float(f"{values[k]:.{digits}g}") for digits in range(3, 11))
    return next((each for each in rounded if abs(each - values[k]) <= room), float(values[k]))

"""A nomogram's rows: a ruler of points, a scale for each variable, the total and what it means."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import logit

from diagnostat.equation.nomogram import Nomogram
from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of
from diagnostat.report.figures.log_ticks import log_ticks
from diagnostat.report.figures.scales import (
    RULER,
    Lane,
    Tick,
    label,
    number_lanes,
    round_values,
    variable_lanes,
)
from diagnostat.text.labels import shortened, with_unit
from diagnostat.text.language import Say
from diagnostat.text.numbers import fixed
from diagnostat.wording.outcomes import dichotomy_words, risk_words, survival_words

NAME_LENGTH = 100  # characters, on as many lines as they need
_TOLERANCE = 0.2  # points: about what the eye can tell on the ruler
_TOLERANCE_IN_LOG_ODDS = 0.008  # which moves no risk by more than 0.002
_SMALL = [float(f"{digit}e-{power}") for power in range(6, 1, -1) for digit in (1, 2, 5)]
# With these ticks, a straight line between two neighbours is within 0.006 of the true risk.
_RISKS = np.array([*_SMALL, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, *(1 - np.array(_SMALL[::-1]))])
_SPARE_RISKS = (0.4, 0.6, 0.15, 0.85, 0.03, 0.07, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.93, 0.97)
_LEAST_RISK = 0.02  # of a scale, unless the outcome is rare: 0.1 to 0.9 keep most of its width
_SLIVER = 0.3  # of the score
_WEIGHTS = (1, 0.8, 0.6, 0.4, 0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01, 0.005, 0.002)


@dataclass(frozen=True, eq=False)
class NomogramRow:
    name: str
    lanes: Sequence[Lane] = ()  # a heading has none
    is_variable: bool = False
    blank: float | None = None  # the place of a missing value, if that is evidence
    minor: Sequence[float] = ()  # the places of a ruler's unlabelled ticks


def points_ruler(say: Say) -> NomogramRow:
    return _ruler(say("Points"), 0, 100, lambda points: points * RULER / 100, 10)


def variable_rows(
    nomogram: Nomogram, say: Say
) -> list[tuple[NomogramRow | None, list[NomogramRow]]]:
    """Each group of scales whose points are added up, under its heading if there are several."""
    tolerance = _TOLERANCE
    if not nomogram.outcome.facts.is_amount:
        tolerance = min(tolerance, _TOLERANCE_IN_LOG_ODDS / nomogram.slope)
    names = (with_unit(each.variable.name, each.variable.unit) for each in nomogram.scales)
    groups: dict[str | None, list[NomogramRow]] = {}
    for scale, name in zip(nomogram.scales, shortened(names, NAME_LENGTH), strict=True):
        blank = None if scale.blank is None else scale.blank * RULER / 100
        row = NomogramRow(scale.named(name), variable_lanes(scale, tolerance, say), True, blank)
        groups.setdefault(scale.category, []).append(row)
    if None in groups:
        return [(None, groups[None])]
    headings = [
        NomogramRow(
            say("{category}: start from {points} points", category=name, points=fixed(start, 1))
        )
        for name, start in list(zip(_categories(nomogram, say), nomogram.starts, strict=True))[1:]
    ]
    return list(zip(headings, groups.values(), strict=True))


def total_rows(nomogram: Nomogram, say: Say) -> list[NomogramRow]:
    facts = nomogram.outcome.facts
    if facts.has_effects_by_class:
        return list(_weight_rows(nomogram, say))
    if nomogram.outcome.log:
        return _typical_rows(nomogram, say)
    return _mean_rows(nomogram, say) if facts.is_amount else list(_risk_rows(nomogram, say))


def shows_survival(outcome: Outcome) -> bool:
    """A prognosis at several times is given as survival, unless events compete."""
    return len(outcome.horizons) > 1 and not outcome.facts.has_competing


def _categories(nomogram: Nomogram, say: Say) -> list[str]:
    outcome = nomogram.outcome
    return shortened((dichotomy_words(outcome, each, say) for each in outcome.classes), NAME_LENGTH)


def _ruler(
    name: str, low: float, high: float, place: Callable[[float], float], step: float | None = None
) -> NomogramRow:
    """From a round value at or below `low` to one at or above `high`."""
    step = step or _step(low, high)
    first, last = int(np.floor(low / step + 1e-9)), int(np.ceil(high / step - 1e-9))
    values = [float(f"{k * step:.12g}") for k in range(first, last + 1)]
    parts = 10 if place(step) - place(0) > 30 else 5
    minor = [place(each) for each in np.linspace(values[0], values[-1], parts * (last - first) + 1)]
    return NomogramRow(name, [Lane([Tick(place(x), label(x)) for x in values])], minor=minor)


def _step(low: float, high: float) -> float:
    first, second, *_ = round_values(low, high, 0.8 * RULER)
    return float(f"{second - first:.1g}")


def _window(low: float, high: float, *others: float) -> tuple[float, Callable[[float], float]]:
    """A ruler's step, and the place of a value, when it and any other values must all be seen."""
    start, end = min([low, *others]), max([high, *others])
    step = _step(start, end)
    start = min(start, np.floor(low / step + 1e-9) * step)
    end = max(end, np.ceil(high / step - 1e-9) * step)
    return step, lambda value: float((value - start) / (end - start) * RULER)


def _mean_rows(nomogram: Nomogram, say: Say) -> list[NomogramRow]:
    least, most = float(nomogram.intercept), max(nomogram.most_points, 1.0)
    span = least, least + nomogram.slope * most
    mean_step = _step(*span)
    ends = np.array([np.floor(span[0] / mean_step), np.ceil(span[1] / mean_step)]) * mean_step
    step, place = _window(0, most, *(ends - least) / nomogram.slope)
    (name,) = shortened([say("Predicted {name}", name=nomogram.outcome.name)], NAME_LENGTH)
    return [
        _ruler(say("Total points"), 0, most, place, step),
        _ruler(name, *span, lambda mean: place((mean - least) / nomogram.slope), mean_step),
    ]


def _typical_rows(nomogram: Nomogram, say: Say) -> list[NomogramRow]:
    """Round values in the outcome's own units, at the totals that their logarithms have."""
    family, most = family_of(nomogram.outcome), max(nomogram.most_points, 1.0)
    assert nomogram.outcome.log is not None
    shift, ceiling = nomogram.outcome.log.shift, nomogram.outcome.log.ceiling
    least, greatest = family.response(nomogram.intercept + nomogram.slope * np.array([0, most]))
    values = log_ticks(least, greatest, shift, 11).tolist()
    if values[-1] > ceiling:
        values = [*(each for each in values if each < ceiling), ceiling]
    # The best first. With a constant added, the last of them fill the long step up from 0.
    finer = [*log_ticks(least, greatest, shift, 30), *log_ticks(least, greatest, shift / 5, 30)]

    def total(value: float) -> float:
        return float((np.log(value + shift) - nomogram.intercept) / nomogram.slope)

    def ticks(found: Iterable[float]) -> list[Tick]:
        return [Tick(place(total(each)), label(each)) for each in found]

    step, place = _window(0, most, total(values[0]), total(values[-1]))
    spare = [ticks(x for x in finer if below < x < above) for below, above in pairwise(values)]
    (name,) = shortened([say("Typical {name}", name=nomogram.outcome.name)], NAME_LENGTH)
    return [
        _ruler(say("Total points"), 0, most, place, step),
        NomogramRow(name, number_lanes(ticks(values), spare.__getitem__)),
    ]


def _risk_rows(nomogram: Nomogram, say: Say) -> Iterator[NomogramRow]:
    """One for each horizon or cut, all under the same total."""
    outcome, intercepts = nomogram.outcome, np.atleast_1d(nomogram.intercept)
    link = family_of(outcome).link if outcome.horizons else logit

    def totals(risks: Sequence[float] | np.ndarray) -> np.ndarray:
        return (link(np.asarray(risks)) - intercepts[:, None]) / nomogram.slope

    at, last = totals(_RISKS), len(_RISKS) - 1
    usual = sum(scales[0].typical for scales in nomogram.choices)
    typical = [np.interp(usual, row, _RISKS) for row in at]
    least = min(_LEAST_RISK, max(typical) / 3)
    greatest = 1 - min(_LEAST_RISK, (1 - min(typical)) / 3)
    spans = []
    for row in at:  # to the first tick past the totals that can occur, or past the risks of note
        low = max(np.sum(row <= 0), np.sum(least * 1.001 >= _RISKS)) - 1
        high = min(np.sum(row < nomogram.most_points), np.sum(greatest - 1e-9 > _RISKS))
        spans.append((low := int(np.clip(low, 0, last - 1)), int(np.clip(high, low + 1, last))))
    ends = np.array([row[list(span)] for row, span in zip(at, spans, strict=True)])
    low, high = np.clip([ends.min(), ends.max()], 0, nomogram.most_points)
    if high - low < 1:  # every total is beyond the risks of note
        low, high = 0, max(nomogram.most_points, 1.0)
    # Where only extreme risks lie past an end, a sliver is not worth a whole step of the ruler.
    sliver = min(_step(low, high) / 3, _SLIVER / nomogram.slope)
    low, high = low + sliver * (low > 0), high - sliver * (high < nomogram.most_points)
    step, place = _window(low, high, *ends.ravel())
    yield _ruler(say("Total points"), low, high, place, step)
    labels = [label(each) for each in outcome.horizons] or [f"≥ {c}" for c in outcome.classes[1:]]
    titles = [risk_words(outcome, x, say) for x in labels or [""]]
    if is_survival := shows_survival(outcome):
        titles = [survival_words(outcome, each, say) for each in outcome.horizons]
    names = shortened(titles, NAME_LENGTH)

    def tick(total: float, risk: float) -> Tick:
        return Tick(place(total), label(round(1 - risk, 9) if is_survival else risk))

    spare_at = totals(_SPARE_RISKS)
    for k in np.argsort(outcome.horizons) if outcome.horizons else range(len(names)):
        risks = _RISKS[spans[k][0] : spans[k][1] + 1]
        needed = [tick(x, p) for x, p in zip(totals(risks)[k], risks, strict=True)]
        spare = [
            [
                tick(x, p)
                for x, p in zip(spare_at[k], _SPARE_RISKS, strict=True)
                if below < p < above
            ]
            for below, above in pairwise(risks)
        ]
        yield NomogramRow(names[k], number_lanes(needed, spare.__getitem__))


def _weight_rows(nomogram: Nomogram, say: Say) -> Iterator[NomogramRow]:
    """Only the gaps between totals matter, so one short scale serves however sure the model is."""
    gaps = -np.log(_WEIGHTS) / nomogram.slope
    step, place = _window(0, gaps[-1])
    first, points = _categories(nomogram, say)[0], fixed(nomogram.starts[0], 1)
    yield NomogramRow(
        say("{category}: the total is always {points} points", category=first, points=points)
    )
    yield _ruler(say("Points below the highest total"), 0, gaps[-1], place, step)
    needed = [Tick(place(x), label(w)) for x, w in zip(gaps, _WEIGHTS, strict=True)]
    yield NomogramRow(say("Weight"), number_lanes(needed, lambda _: ()))
    yield NomogramRow(say("Probability of a category = its weight ÷ the sum of all the weights"))

"""How journals print numbers. Rounding never changes which side of "no effect" a number is on."""

import math
from collections.abc import Sequence
from itertools import pairwise

UNDEFINED = "–"
MINUS = "−"
_MOST_DECIMALS = 6
_LARGEST_RATIO = 1000


def fixed(value: float, decimals: int = 3, signed: bool = False) -> str:
    """With just this many decimals.

    >>> fixed(-0.25, 2), fixed(0.25, 1, signed=True), fixed(float("nan"))
    ('−0.25', '+0.2', '–')
    """
    if math.isnan(value):
        return UNDEFINED
    sign = "+" if signed and value != 0 else ""
    if math.isinf(value):
        text = "-∞" if value < 0 else f"{sign}∞"
    else:
        text = f"{value:{sign}.{decimals}f}" if abs(value) < 1e12 else f"{value:{sign}.2e}"
    return (text if text.strip("-0.") else text.lstrip("-")).replace("-", MINUS)


def decimals_for(*values: float, digits: int = 3) -> int:
    """The decimals that give the largest of these values so many significant digits."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0.0)
    return max(digits - 1 - math.floor(math.log10(largest)), 0) if largest else 0


def number(value: float, digits: int = 3) -> str:
    """An estimate, to significant digits, never losing any before the point.

    >>> number(0.01234), number(2.5), number(12345.6)
    ('0.0123', '2.50', '12346')
    """
    return fixed(value, min(decimals_for(value, digits=digits), 12))


def quantity(value: float, digits: int = 4) -> str:
    """A measurement or a setting: as `number`, but with no trailing zeros."""
    text = number(value, digits)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def told_apart(values: Sequence[float]) -> tuple[str, ...]:
    """Distinct measurements as they were recorded, or rounded if they were computed.

    >>> told_apart([3.125, 4.0]), told_apart([51.00068446, 33.70020534, 59.2])
    (('3.125', '4'), ('51', '33.7', '59.2'))
    """
    if any(float(f"{each:.6g}") != float(f"{each:.10g}") for each in values):
        gap = min((b - a for a, b in pairwise(sorted(values))), default=values[0])
        values = [round(each, decimals_for(gap, digits=2)) + 0.0 for each in values]
    return tuple(f"{each:.10g}" for each in values)


def count(value: float) -> str:
    return f"{round(value):,}"


def matching(
    values: Sequence[float],
    decimals: int | None = 3,
    signed: bool = False,
    landmarks: Sequence[float] = (0.0,),
) -> list[str]:
    """An estimate and its limits, all with the same decimals. None gives three significant digits.

    Decimals are added until no limit is rounded onto a landmark or onto the other limit.

    >>> matching([0.012, -0.00029, 0.024], signed=True)
    ['+0.0120', '−0.0003', '+0.0240']
    """
    values = [float(value) for value in values]
    start = decimals_for(*values) if decimals is None else decimals
    steps = 5 if len(values) > 1 else 1
    if start and 1e-12 < max(map(abs, values)) < steps * 10.0**-start:  # as for a rare outcome
        start = min(decimals_for(*values, digits=2), max(start, _MOST_DECIMALS))
    limits = [x for x in values[-2:] if math.isfinite(x)]
    pairs = [(x, mark) for x in limits for mark in landmarks]
    pairs += [(limits[0], limits[1])] if len(limits) == 2 else []
    pairs = [(a, b) for a, b in pairs if abs(a - b) > 1e-12]
    most = max(start + 2, _MOST_DECIMALS)
    enough = (d for d in range(start, most) if all(round(a, d) != round(b, d) for a, b in pairs))
    shown = next(enough, most)
    texts = [fixed(x, shown, signed) for x in values]
    # What is too close to 0 for any sensible number of decimals still keeps its sign.
    lost = [
        x < -1e-12 and not text.startswith(MINUS) for x, text in zip(values, texts, strict=True)
    ]
    return [MINUS * sign + text for sign, text in zip(lost, texts, strict=True)]


def ratios(values: Sequence[float]) -> list[str]:
    """Odds, hazard or likelihood ratios, as `matching` gives them.

    >>> ratios([1.58, 1.039, 2.41]), ratios([0.99977, 0.9996, 0.999947])
    (['1.58', '1.04', '2.41'], ['0.9998', '0.9996', '0.9999'])
    """
    low, high = 1 / _LARGEST_RATIO, _LARGEST_RATIO
    inside = [x if low <= x <= high else math.nan for x in values]
    texts = matching(inside, 3 if any(x < 0.01 for x in inside) else 2, landmarks=(0, 1))
    return [
        "0"
        if x == 0
        else "∞"
        if x == math.inf
        else f"<{low}"
        if x < low
        else f">{high}"
        if x > high
        else text
        for x, text in zip(values, texts, strict=True)
    ]


def ratio(value: float) -> str:
    return ratios([value])[0]


def percents(shares: Sequence[float], decimals: int = 1, signed: bool = False) -> list[str]:
    """Only none is 0% and only all is 100%."""
    texts = matching([100 * share for share in shares], decimals, signed, (0, 100))
    return [text if text == UNDEFINED else f"{text}%" for text in texts]


def percent(share: float, decimals: int = 1) -> str:
    """
    >>> percent(0.294), percent(0.00029), percent(1e-9)
    ('29.4%', '0.029%', '<0.001%')
    """
    if 1e-14 < min(share, 1 - share) < 1e-5:
        return "<0.001%" if share < 0.5 else ">99.999%"
    return percents([share], decimals)[0]


def stated_percent(share: float) -> str:
    """A share that the user set, as they would write it: 90%."""
    return f"{quantity(100 * share)}%"


def p_value(p: float) -> str:
    """For a table's cell. A value is never rounded onto 0.05.

    >>> p_value(5e-7), p_value(0.04996), p_value(0.3), p_value(1.0)
    ('<0.001', '0.04996', '0.300', '>0.999')
    """
    return "<0.001" if p < 0.001 else ">0.999" if p > 0.999 else matching([p], 3, False, (0.05,))[0]


def p_statement(p: float) -> str:
    """For a sentence: "P = 0.031" or "P < 0.001"."""
    text = p_value(p)
    return f"P {text[0]} {text[1:]}" if text[0] in "<>" else f"P = {text}"


def whole_parts(parts: Sequence[float]) -> list[int]:
    """Round counts that were averaged over repeats to whole patients, keeping their total.

    >>> whole_parts([63.5, 80.5])
    [64, 80]
    """
    whole = [math.floor(part) for part in parts]
    by_remainder = sorted(range(len(parts)), key=lambda k: whole[k] - parts[k])
    for k in by_remainder[: round(sum(parts)) - sum(whole)]:
        whole[k] += 1
    return whole

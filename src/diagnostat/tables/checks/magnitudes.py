"""Numbers of the wrong size: a wild value, or a second unit."""

import re
from dataclasses import dataclass

import numpy as np

from diagnostat.tables.checks.suspects import FAR_FROM_ZERO, is_material, middle_and_spread
from diagnostat.tables.roles.names import words

FEWEST_VALUES = 20
# Ratios between units in clinical use, with the names that suggest each.
_FACTORS = {
    2.2046: ("lb / kg", r"weight|\bwt\b|体重|體重"),
    2.54: ("cm / in", r"height|\bht\b|身高"),
    2.8: ("BUN, mg/dL / mmol/L", "bun|urea|尿素"),
    4: ("Ca, mg/dL / mmol/L", "calcium|钙"),
    6: ("urea, mg/dL / mmol/L", "urea|尿素"),
    7.5: ("mmHg / kPa", "o2|pressure|[压壓]"),
    10: ("g/L / g/dL", "albumin|globin|蛋白"),
    12: ("months / years", r"\bage\b|年龄"),
    17.1: ("bilirubin, µmol/L / mg/dL", "bil|胆红素"),
    18: ("glucose, mg/dL / mmol/L", "glu|血糖"),
    38.67: ("cholesterol, mg/dL / mmol/L", "chol|[hl]dl|胆固醇"),
    59.48: ("urate, µmol/L / mg/dL", "uric|urate|尿酸"),
    88.4: ("creatinine, µmol/L / mg/dL", r"crea|\bs?cr\b|肌酐"),
    100: ("cm / m, % / 1", r"height|crit|hct|身高"),
    1000: ("g / kg, 1/µL / 10⁹/L", "weight|wbc|plt|platelet|细胞|血小板"),
}
_HBA1C = re.compile("a1c|糖化")


def wild_distance(n_columns: int) -> float:
    """How many times as far from the median as any ordinary value a wild one lies.

    Measurements have long tails, and the more columns there are, the longer the longest.
    """
    return 4 * max(n_columns / 30, 1) ** 0.45


def wild_limits(values: np.ndarray, n_columns: int) -> tuple[float, float]:
    """Round limits that shut out only the wild ones among sorted values; infinite if none is.

    A very wild value hides a milder one, at either end, so the rest are looked at again.
    """
    low, high = -np.inf, np.inf
    while np.isfinite(found := _outermost_limits(values, n_columns)).any():
        low, high = max(low, found[0]), min(high, found[1])
        values = values[(values >= low) & (values <= high)]
    return low, high


def _outermost_limits(values: np.ndarray, n_columns: int) -> tuple[float, float]:
    if len(values) < FEWEST_VALUES:
        return -np.inf, np.inf
    if values[-1 - len(values) // 20] <= 0 and values[len(values) // 20] < 0:
        low, high = _limits(-values[::-1], n_columns)
        return -high, -low
    return _limits(values, n_columns)


def _limits(values: np.ndarray, n_columns: int) -> tuple[float, float]:
    middle, spread = middle_and_spread(values)
    signed, scale = values[len(values) // 20] < 0, np.abs(values).max()
    rarity = 2.5 + np.log(max(n_columns / 30, 1))
    limits = [-np.inf, np.inf]
    for end, side in enumerate((-1, 1)):
        inward = values[::-side]
        distances = side * (inward[: max(2, len(values) // 20) + 1] - middle)
        jumps = (distances[:-1] >= wild_distance(n_columns) * distances[1:]) & (distances[1:] > 0)
        if side < 0 and middle > FAR_FROM_ZERO * spread:  # a stray minus sign
            jumps |= (inward[: len(jumps)] < 0) & (inward[1 : len(jumps) + 1] > spread)
        for count in np.flatnonzero(jumps)[::-1] + 1:
            wild, tame, rest = inward[count - 1], inward[count], inward[count:]
            if signed:
                far = _beyond_the_tail(np.abs(rest - middle), abs(wild - middle), rarity + 0.5)
            elif side > 0:
                far = _beyond_the_tail(rest, wild, rarity)
            else:
                far = wild <= tame / 2 and middle > spread
            if far and (values / scale).var() > 1.25 * (rest / scale).var():
                step = min(abs(wild - tame) / 2, 5 * max(abs(tame), distances[count]))
                limits[end] = round_between(tame, tame + side * step)
                break
    return limits[0], limits[1]


def _beyond_the_tail(others: np.ndarray, value: float, rarity: float) -> bool:
    """Whether a value is too large even for a log-normal tail."""
    logs = np.log(np.sort(others[others > 0]))
    if len(logs) < FEWEST_VALUES / 2:
        return False
    middle, high = logs[len(logs) // 2], logs[int(0.9 * (len(logs) - 1))]
    spread = max((high - middle) / 1.28, (logs[-1] - middle) / 2.5)
    return bool(np.log(value) - logs[-1] >= rarity * spread)


def round_between(near: float, far: float) -> float:
    """A number with few digits, beyond `near` and no farther than `far`."""
    for digits in range(1, 16):
        for share in (1, 0.75, 0.5):
            rounded = float(f"{near + share * (far - near):.{digits}g}")
            if 0.4 < (rounded - near) / (far - near) <= 1:
                return rounded
    return far


@dataclass(frozen=True)
class TwoUnits:
    cut: float  # between the two groups of values
    # For each pair of units that fits, the likeliest first: its name, and the rules that
    # `convert` takes to bring all down to the lower unit, or up to the higher.
    rules: tuple[tuple[str, str, str], ...]


def split_gains(logs: np.ndarray) -> np.ndarray:
    """For each cut of sorted values, how much better two normal curves fit them than one.

    It is the gain in log likelihood a value, when the curves have the same spread. The last axis
    holds the values, and the result has one fewer.
    """
    count = logs.shape[-1]
    centred = logs - logs.mean(axis=-1, keepdims=True)
    share = (np.arange(1, count) / count).astype(logs.dtype)
    between = (np.cumsum(centred, axis=-1)[..., :-1] / count) ** 2 / (share * (1 - share))
    total = np.maximum((centred**2).mean(axis=-1, keepdims=True), 1e-30)
    entropy = -share * np.log(share) - (1 - share) * np.log(1 - share)
    return -np.log(np.maximum(1 - between / total, 1e-6)) / 2 - entropy


def two_units(name: str, values: np.ndarray, n_columns: int) -> TwoUnits | None:
    """Sorted values that form two like groups, as far apart as two units are."""
    if len(values) < FEWEST_VALUES or values[len(values) // 10] <= 0:
        return None
    values = values[values > 0]
    values = values[:: len(values) // 20_000 + 1]  # enough to show the shape
    logs = np.log(values)
    gains = np.where(np.diff(logs) > 0, split_gains(logs), -np.inf)
    at = int(gains.argmax()) + 1
    fewer, more = sorted((logs[:at], logs[at:]), key=len)
    if gains.max() <= 0 or len(np.unique(fewer)) < 3 or len(np.unique(more)) < 8:
        return None
    (low, _), (high, _) = map(middle_and_spread, (logs[:at], logs[at:]))
    spread, other_spread = more.std(), fewer.std(ddof=1)
    apart, gap = (high - low) / spread, (logs[at] - logs[at - 1]) / spread
    cut = round_between(values[at - 1], (values[at - 1] + values[at]) / 2)
    if 33 < np.exp(low) < 42 and 92 < np.exp(high) < 108 and apart > 10:
        return TwoUnits(cut, (("°F / °C", f"(x-32)/1.8 if x>{cut:g}", f"x*1.8+32 if x<{cut:g}"),))
    if _HBA1C.search(words(name)) and np.exp(low) < 15 and np.exp(high) > 25:
        down, up = f"x/10.929+2.15 if x>{cut:g}", f"(x-2.15)*10.929 if x<{cut:g}"
        return TwoUnits(cut, (("HbA1c, mmol/mol / %", down, up),))
    # Changing the unit leaves the spread of logarithms as it was.
    allowed = 1.3 + 3 / np.sqrt(len(fewer))
    alike = other_spread < allowed * spread and (len(fewer) < 8 or allowed * other_spread > spread)
    if high - low < 0.6 or spread > 1 or not is_material(values, np.isin(logs, fewer)):
        return None
    tolerance = 0.05 + spread * (0.5 + 3 / np.sqrt(len(fewer)))
    misses = {factor: abs(np.log(factor) - (high - low)) for factor in _FACTORS}
    named = {factor for factor in _FACTORS if re.search(_FACTORS[factor][1], words(name))}
    factors = [factor for factor in misses if alike and misses[factor] < tolerance]
    factors.sort(key=lambda factor: (factor not in named, misses[factor]))
    caution = 2 * np.log(max(n_columns / 30, 1))
    if not factors:
        found = apart > 12 + caution and gap > 6 and spread < 0.5 and other_spread < 3 * spread
    elif factors[0] < 2.6 and factors[0] in named:  # pounds and kilograms overlap
        found = apart > 3.5 and len(fewer) >= 8
    else:
        least = (5.5 if factors[0] >= 10 else 10) + caution
        found = apart > least and (gap > least / 3 or (len(fewer) >= 20 and apart > least + 0.5))
    rules = tuple(
        (_FACTORS[factor][0], f"x/{factor:g} if x>{cut:g}", f"x*{factor:g} if x<{cut:g}")
        for factor in factors[:3]
    )
    return TwoUnits(cut, rules) if found else None

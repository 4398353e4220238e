"""Numbers of the wrong size: a wild value, or a second unit."""

import re
from dataclasses import dataclass

import numpy as np

from diagnostat.tables.checks.suspects import is_material, middle_and_spread
from diagnostat.tables.roles.names import words

FEWEST_VALUES = 20
# Ratios between units in clinical use, such as those of creatinine, glucose and cholesterol.
_FACTORS = np.array(
    [2.2046, 2.54, 2.8, 4, 6, 7.5, 10, 12, 17.1, 18, 30.48, 38.67, 39.37, 59.48, 88.4, 100, 1000]
)
_BODY_SIZE = re.compile(r"\b(?:weight|wt|height|ht)\b|体重|體重|身高")


def wild_distance(n_columns: int) -> float:
    """How many times as far from the median as any ordinary value a wild one lies.

    Measurements have long tails, and the more columns there are, the longer the longest.
    """
    return 4 * max(n_columns / 30, 1) ** 0.45


def wild_limits(values: np.ndarray, n_columns: int) -> tuple[float, float]:
    """Round limits that shut out only the wild ones among sorted values; infinite if none is."""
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
            if 0 < (rounded - near) / (far - near) <= 1:
                return rounded
    return far


@dataclass(frozen=True)
class TwoUnits:
    cut: float  # between the two groups of values
    rules: tuple[str, ...]  # as `convert` takes them: down to the lower unit, up to the higher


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
        rules = (f"(x-32)/1.8 if x>{cut:g}", f"x*1.8+32 if x<{cut:g}")
        return TwoUnits(cut, rules)
    # Changing the unit leaves the spread of logarithms as it was.
    allowed = 1.3 + 3 / np.sqrt(len(fewer))
    alike = other_spread < allowed * spread and (len(fewer) < 8 or allowed * other_spread > spread)
    if (
        not alike
        or high - low < 0.6
        or not is_material(values, (values > cut) == (more[0] < fewer[0]))
    ):
        return None
    misses = np.abs(np.log(_FACTORS) - (high - low))
    factor = _FACTORS[misses.argmin()]
    known = misses.min() < 0.05 + spread * (0.5 + 3 / np.sqrt(len(fewer)))
    if not known:
        found = apart > 12 and gap > 5 and spread < 0.5
    elif factor < 3 and _BODY_SIZE.search(words(name)):  # pounds and kilograms overlap
        found = apart > 3.5 and len(fewer) >= 8
    else:
        least = (5.5 if factor >= 10 else 10) + 2 * np.log(max(n_columns / 30, 1))
        found = apart > least and (gap > least / 3 or (len(fewer) >= 20 and apart > least + 0.5))
    rules = (f"x/{factor:g} if x>{cut:g}", f"x*{factor:g} if x<{cut:g}")
    return TwoUnits(cut, rules if known else ()) if found and spread < 1 else None

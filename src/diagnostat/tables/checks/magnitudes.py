"""Numbers of the wrong size: a wild value, or a second unit."""

import re
from dataclasses import dataclass

import numpy as np

from diagnostat.tables.checks.suspects import middle_and_spread
from diagnostat.tables.roles.names import words

WILD_DISTANCE = 4  # times as far from the median as the farthest ordinary value
FEWEST_VALUES = 20
# Ratios between units in clinical use, such as those of creatinine, glucose and cholesterol.
_FACTORS = np.array(
    [2.2046, 2.54, 2.8, 4, 6, 7.5, 10, 12, 17.1, 18, 30.48, 38.67, 39.37, 59.48, 88.4, 100, 1000]
)
_BODY_SIZE = re.compile(r"\b(?:weight|wt|height|ht)\b|体重|體重|身高")


def wild_limits(values: np.ndarray, n_columns: int) -> tuple[float, float]:
    """Round limits that shut out only the wild ones among sorted values; infinite if none is."""
    if len(values) < FEWEST_VALUES:
        return -np.inf, np.inf
    middle = values[len(values) // 2]
    signed = values[len(values) // 20] < 0
    # Skewed measurements have long tails, and the more columns, the longer the longest.
    rarity = 2.5 + 0.75 * np.log(max(n_columns / 20, 1))
    limits = []
    for side in (-1, 1):
        inward = values[::-side]
        distances = side * (inward[: max(2, len(values) // 20) + 1] - middle)
        jumps = (distances[:-1] >= WILD_DISTANCE * distances[1:]) & (distances[1:] > 0)
        limit = side * np.inf
        for count in np.flatnonzero(jumps)[::-1] + 1:
            wild, tame, rest = inward[count - 1], inward[count], inward[count:]
            if signed:
                far = _beyond_the_tail(np.abs(rest - middle), abs(wild - middle), rarity + 0.5)
            else:
                far = _beyond_the_tail(rest, wild, rarity) if side > 0 else wild <= tame / 2
            scale = np.abs(values).max()
            if far and (values / scale).var() > 1.25 * (rest / scale).var():
                limit = round_between(
                    tame, tame + (wild - tame) / max(2, abs(wild / (tame or 1)) / 5)
                )
                break
        limits.append(limit)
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
    below: int
    above: int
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


def two_units(name: str, values: np.ndarray) -> TwoUnits | None:
    """Sorted values that form two like groups, as far apart as two units are."""
    values = values[values > 0]
    if len(values) < FEWEST_VALUES:
        return None
    logs = np.log(values)
    gains = np.where(np.diff(logs) > 0, split_gains(logs), -np.inf)
    at = int(gains.argmax()) + 1
    groups = logs[:at], logs[at:]
    distinct = sorted(len(np.unique(group)) for group in groups)
    if gains.max() <= 0 or distinct[0] < 3 or distinct[1] < 8:
        return None
    (low, low_spread), (high, high_spread) = map(middle_and_spread, groups)
    spreads = [low_spread, high_spread] if at > len(logs) / 2 else [high_spread, low_spread]
    spread, fewer = max(spreads[0], 1e-9), min(map(len, groups))
    apart, gap = (high - low) / spread, (logs[at] - logs[at - 1]) / spread
    cut = round_between(values[at - 1], (values[at - 1] + values[at]) / 2)
    if 33 < np.exp(low) < 42 and 92 < np.exp(high) < 108 and apart > 10:
        rules = (f"(x-32)/1.8 if x>{cut:g}", f"x*1.8+32 if x<{cut:g}")
        return TwoUnits(cut, at, len(logs) - at, rules)
    # Changing the unit leaves the spread of logarithms as it was.
    alike = spreads[1] < 2.5 * spread and (fewer < 10 or spreads[1] > spread / 2.5)
    misses = np.abs(np.log(_FACTORS) - (high - low))
    known = misses.min() < 0.05 + spread * (0.5 + 3 / np.sqrt(fewer))
    overlapping = _BODY_SIZE.search(words(name)) and misses.argmin() < 2 and apart > 3.5
    clear = apart > 6 and gap > 0.5 and (known or (apart > 12 and gap > 4))
    if not (alike and high - low > 0.6 and (clear or (known and overlapping and fewer >= 10))):
        return None
    factor = _FACTORS[misses.argmin()]
    rules = (f"x/{factor:g} if x>{cut:g}", f"x*{factor:g} if x<{cut:g}")
    return TwoUnits(cut, at, len(logs) - at, rules if known else ())

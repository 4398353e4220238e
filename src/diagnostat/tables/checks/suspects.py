"""Numbers that stand for "not known", such as 999, -1 or an impossible 0."""

import re

import numpy as np

from diagnostat.tables.roles.names import words

# As surveys, SPSS files and laboratories write "refused", "not applicable" and "unknown".
_NINES = [10**digits - 1 for digits in range(2, 10)]
CODES = np.array(
    [
        *(7, 8, 9, 77, 88, 666, 777, 888, 6666, 7777, 8888, 77777, 88888, 9.99, 88.8, 888.8),
        *(nines - less for nines in _NINES for less in (0, 1, 2, 3)),
        *(nines + tail for nines in _NINES[:4] for tail in (0.9, 0.99)),
    ]
).round(2)
INNER_CODES = (99.0, 99.9, 888.0, 999.0, 9999.0)  # sought among a column's values too
FAR_FROM_ZERO = 3.5  # standard deviations
_NEVER_ZERO = re.compile(
    r"\b(?:bmi|height|weight|glucose|insulin|chol\w*|[sd]bp|blood ?pressure|skin\w*|creatinine"
    r"|albumin|sodium|ha?emoglobin|platelets?)$|(?:身高|体重|血糖|血压|胆固醇|肌酐|蛋白|血小板)$"
)
_OFTEN_ZERO = re.compile(r"\b(?:packs|pack ?years?|cigarettes)$|(?:包年|吸烟量|吸烟指数|饮酒量)$")


def is_code(values: np.ndarray) -> np.ndarray:
    """Allowing for a file that holds 99.9 in single precision."""
    return np.isin(np.abs(np.clip(values, -1e12, 1e12)).round(4), CODES)


def is_diagnosis_with_codes(distinct: np.ndarray) -> bool:
    """Whether an outcome's values are like 0, 1, 9 and 99."""
    if not 2 < len(distinct) <= 2 * len(CODES) + 2:
        return False
    return set(distinct[~is_code(distinct)]) in ({0, 1}, {1, 2})


def is_never_zero(name: str) -> bool:
    return _NEVER_ZERO.search(words(name)) is not None


def middle_and_spread(values: np.ndarray) -> tuple[float, float]:
    """The median of sorted values, and a standard deviation that a few far ones do not move."""
    low, middle, high = values[
        (np.array([0.16, 0.5, 0.84]) * (len(values) - 1)).round().astype(int)
    ]
    return float(middle), float(high - low) / 2


def is_material(values: np.ndarray, suspect: np.ndarray) -> bool:
    """Whether suspect cells are 1% of a column, or would flatten its slope by a tenth."""
    scaled = values / np.abs(values).max()
    return bool(suspect.mean() >= 0.01 or scaled.var() > 1.1 * scaled[~suspect].var())


def missing_codes(name: str, values: np.ndarray, zeros_are_usual: bool = False) -> list[float]:
    """The codes among a column's sorted values. One code can hide another, as 999 does 99."""
    found: list[float] = []
    while more := _plainest_codes(name, values, zeros_are_usual):
        found, values = found + more, values[~np.isin(values, more)]
    return sorted(found)


def _plainest_codes(name: str, values: np.ndarray, zeros_are_usual: bool) -> list[float]:
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 3 or len(values) < 12:
        return []
    high = max(_codes_at_the_top(distinct, counts), _block_of_codes(distinct, counts))
    inside = len(distinct) - high
    low = _codes_at_the_bottom(name, distinct[:inside], counts[:inside], zeros_are_usual)
    found = [*distinct[:low], *distinct[inside:]]
    for at in np.flatnonzero(np.isin(distinct, INNER_CODES)).tolist():
        if low <= at < inside and len(distinct) > 15 and _is_spike(counts, at):
            found.append(distinct[at])
    if not found or not is_material(values, np.isin(values, found)):
        return []
    return sorted(map(float, found))


def _is_spike(counts: np.ndarray, at: int) -> bool:
    """Far commoner than the values beside it."""
    beside = np.delete(counts[max(at - 6, 0) : at + 7], min(at, 6))
    return bool(counts[at] >= max(6, 0.01 * counts.sum(), 4 * beside.max()))


def _block_of_codes(distinct: np.ndarray, counts: np.ndarray) -> int:
    """A registry keeps the top of a field for codes, as SEER does 988 to 999 for a size."""
    ceiling = 10 ** np.ceil(np.log10(max(distinct[-1], 10) + 0.5))
    block = (distinct >= min(0.98 * ceiling, ceiling - 10)) | (is_code(distinct) & (distinct > 76))
    size = int(np.argmin(block[::-1]))
    for found in range(size, 1, -1):
        codes, rest = distinct[-found:], np.repeat(distinct[:-found], counts[:-found])
        if ceiling < 100 or len(rest) < max(10, counts[-found:].sum() / 4) or np.any(codes % 1):
            continue
        if counts[-found:].sum() < found + 2:  # a code repeats, as two long times do not
            continue
        middle = rest[len(rest) // 2]
        reach = max(rest[-1] - middle, (rest[-1] - rest[0]) / 2)
        if codes[0] - middle >= 1.5 * reach and codes[0] - rest[-1] >= 0.15 * ceiling:
            return found
    return 0


def _codes_at_the_top(distinct: np.ndarray, counts: np.ndarray) -> int:
    """How many of the highest values are codes."""
    like_codes = is_code(distinct) & (distinct > 0)
    most = min(int(np.argmin(like_codes[::-1])), 5, len(distinct) - 2)
    for found in range(max(most, 1), 0, -1):
        others, code, count = distinct[:-found], distinct[-found], counts[-found:].sum()
        rest = np.repeat(others, counts[:-found])
        if len(rest) < 10:
            continue
        middle, top = rest[len(rest) // 2], others[-1]
        reach = max(top - middle, (top - others[0]) / 2)
        if not most:  # any round number may be a code, if it is common and alone
            alone = len(others) > 10 and code - middle >= 3 * reach and code % 1 == 0
            return int(alone and count >= 5)
        if code < 10 and not np.any(others % 1):
            if distinct[-1] < 9 and top > 3:
                continue
            # The tail of a count thins out before its gaps; a scale ends abruptly.
            abrupt = counts[-found - 1] >= (5 if code - top > 2 else 8) and count >= 2
            if code - top >= 2 and (abrupt or count >= max(5, 2 * counts[-found - 1])):
                return found
            if code - middle >= 4 * reach:
                return found
        elif code < 10 and count < 3:
            continue
        elif code - middle >= (1.5 if count >= 3 else 2) * reach or (
            code >= 77 and len(others) > 15 and _is_spike(counts[: len(others) + 1], len(others))
        ):
            return found
    return 0


def _codes_at_the_bottom(
    name: str, distinct: np.ndarray, counts: np.ndarray, zeros_are_usual: bool
) -> int:
    negative = int(np.sum(distinct < 0))
    lowest = distinct[:negative]
    if negative > 4 or not np.all(is_code(lowest) | np.isin(lowest, range(-9, 0))):
        is_far_code = is_code(distinct[:1])[0] and (distinct[0] < -10 or counts[0] >= 3)
        return _codes_at_the_top(-distinct[::-1], counts[::-1]) if is_far_code else 0
    if negative:
        others = distinct[negative:]
        if len(others) < 2:
            return 0
        # A scale may simply run on below zero, in the same steps.
        runs_on = np.all(np.diff(distinct[: negative + 2]) == 1)
        balanced = others[-1] <= 2 and counts[0] > 0.6 * counts[1:].min()
        if runs_on and (negative > 1 or balanced or counts[0] < 3):
            return 0
    zero = negative < len(distinct) and distinct[negative] == 0
    if not zero or len(distinct) < 12 or zeros_are_usual or _OFTEN_ZERO.search(words(name)):
        return negative
    rest = np.repeat(distinct[negative + 1 :], counts[negative + 1 :])
    middle, spread = middle_and_spread(rest)
    apart = rest[0] >= max(spread / 2, 3 * (distinct[negative + 2] - rest[0]))
    common = counts[negative] >= 0.02 * counts.sum()
    # A true zero, such as no cigarettes, has small values beside it.
    none_small = rest[0] >= 0.3 * middle and len(distinct) > 20 and len(rest) > counts[negative]
    if (apart and (none_small or middle >= FAR_FROM_ZERO * spread)) or (
        common and is_never_zero(name)
    ):
        return negative + 1
    return negative

"""Which values a new patient can have. `predict`, `validate` and the calculator share this rule."""

from collections.abc import Collection, Sequence

import numpy as np

from diagnostat.errors import Choice, Question, listing
from diagnostat.messages import Note
from diagnostat.tables.typing.variables import Variable

CENTILES = (5, 10, 25, 50, 75, 90, 95)
_REACH = 1.5  # training ranges beyond either end
_FEWEST_FOR_UNITS = 5  # fewer new values say nothing of a column's unit
_LEAST_UNIT_RATIO = 1.8  # pounds to kilograms, and Fahrenheit to Celsius, are over 2


def possible_range(least: float, most: float, centiles: np.ndarray) -> tuple[float, float]:
    """Beyond these, a value is a slip or in another unit, not merely an unusual patient.

    A quantity that was never negative cannot be. Unless it comes near zero, it also cannot be
    several times smaller than ever seen. A long upper tail earns more room above.
    """
    _, tenth, _, median, _, ninetieth, _ = centiles
    reach = _REACH * (most - least)
    low, high = least - reach, most + reach
    if least >= 0 and most > 0:
        is_count = least <= 2 and least % 1 == most % 1 == 0
        near_zero = is_count or least <= median / 10
        low = max(low, 0.0 if near_zero else least / np.clip(ninetieth / tenth, 3, 10))
        high = max(high, most * most / (3 * max(median, ninetieth / 3, most / 60)))
    step = _round_step(high - low)
    return _rounded(low, min(step, _round_step(low)), np.floor), _rounded(high, step, np.ceil)


def rounded_ranges(values: np.ndarray) -> np.ndarray:
    """Each column's range, widened to round numbers so that it is no patient's own value."""
    ends = zip(np.nanmin(values, axis=0), np.nanmax(values, axis=0), strict=True)
    steps = [(low, high, _round_step((high - low or 1.0) / 2)) for low, high in ends]
    return np.array([[_rounded(a, s, np.floor), _rounded(b, s, np.ceil)] for a, b, s in steps])


def _round_step(size: float) -> float:
    """The place of its second significant digit."""
    return float(10.0 ** (np.floor(np.log10(abs(size) or 1.0)) - 1))


def _rounded(value: float, step: float, way: np.ufunc) -> float:
    return float(f"{way(round(value / step, 9)) * step:.15g}")


def unit_questions(
    variables: Sequence[Variable],
    values: np.ndarray,
    impossible: np.ndarray,
    centiles: np.ndarray,
    asked: Collection[int],
) -> list[Question]:
    """For each of the `asked` columns whose new values, as a whole, are on another scale."""
    questions = []
    for j in asked:
        known = ~np.isnan(values[:, j])
        if variables[j].levels or known.sum() < _FEWEST_FOR_UNITS:
            continue
        new, (low, *_, high), usual = np.median(values[known, j]), centiles[j], centiles[j, 3]
        ratio = new / usual if low > 0 and new > 0 else 1.0
        shifted = not low <= new <= high and max(ratio, 1 / ratio) >= _LEAST_UNIT_RATIO
        if shifted or impossible[known, j].mean() >= 0.5:
            questions.append(_unit_question(variables[j].name, new, usual))
    return questions


def _unit_question(name: str, new: float, usual: float) -> Question:
    message = Note(
        "{name!r} has a median of {new:.4g} here, but of {usual:.4g} in the patients that the "
        "model was built on. Is it in another unit? If so, give the exact factor with `convert`.",
        name=name,
        new=new,
        usual=usual,
    )
    rules = [rule for rule, convert in _CONVERSIONS.items() if usual and convert(new) / usual > 0]
    rules.sort(key=lambda rule: abs(np.log(_CONVERSIONS[rule](new) / usual)))
    near = [rule for rule in rules[:3] if 0.6 < _CONVERSIONS[rule](new) / usual < 1 / 0.6]
    choices = [
        Choice(Note("Convert it by {rule}", rule=rule), {"convert": [f"{name}={rule}"]})
        for rule in near
    ]
    same = Choice(Note("The unit is the same, and these patients differ"), {"accept": [name]})
    return Question("changed_unit", (name,), message, (*choices, same))


# Powers of ten; creatinine, bilirubin, glucose, cholesterol, triglyceride, uric acid, urea; and
# pounds, inches and kPa.
_FACTORS = (10, 100, 1000, 88.4, 17.1, 18, 38.67, 88.57, 59.48, 2.8, 2.205, 2.54, 7.5)
_CONVERSIONS = {
    **{f"x*{factor}": lambda x, factor=factor: x * factor for factor in _FACTORS},
    **{f"x/{factor}": lambda x, factor=factor: x / factor for factor in _FACTORS},
    "(x-32)/1.8": lambda x: (x - 32) / 1.8,
    "x*1.8+32": lambda x: x * 1.8 + 32,
}


def impossible_question(names: Sequence[str], limits: np.ndarray, count: int) -> Question:
    """When so many patients have an impossible value that leaving them out could mislead."""
    message = Note(
        "{count} patients have a value of {names} that is far beyond any that the model was built "
        "on. It may be a code for a missing value, or in another unit.",
        count=count,
        names=listing(names),
    )
    valid = [f"{name}={low:g}..{high:g}" for name, (low, high) in zip(names, limits, strict=True)]
    choices = (
        Choice(Note("Read those values as missing"), {"valid": valid}),
        Choice(Note("They are right as they are"), {"accept": list(names)}),
    )
    return Question("impossible_value", tuple(names), message, choices)

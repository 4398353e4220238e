"""Questions about a column of new patients that, as a whole, is not like the training table's."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from diagnostat.errors import Choice, Question, listing
from diagnostat.fitted.limits import CENTILES, outside
from diagnostat.fitted.matching.synonyms import column_meanings
from diagnostat.messages import Note
from diagnostat.tables.checks.suspects import INNER_CODES, is_code, missing_codes
from diagnostat.tables.roles.names import words
from diagnostat.tables.typing.cells import decimal_marks
from diagnostat.tables.typing.variables import Variable

_FEWEST, _FEWEST_FOR_TAILS = 5, 20  # new values, to judge a median or a tail by
_UNIT_RATIO = 1.8  # pounds to kilograms, and Fahrenheit to Celsius, are over 2
_FOLLOW_UP_RATIO = 5  # cohorts differ in follow-up, but weeks and days differ by 7
_RATE_RATIO = 2.2  # of follow-up and of the rate of events both; weeks and months differ by 4.3
_MOST_CODES = 7
_SWAPPED_SHARE = 2 / 3  # of new patients, with a code that under a quarter had in training
_A_TIME = re.compile(
    r"\b(?:age|time|duration|stay|los|(?:hour|day|week|month|year|yr)s?)\b"
    r"|[龄齡]|时间|時間|时长|病程|[天周月年]数"
)

Conversions = dict[str, Callable[[float], float]]


def _by(*factors: float) -> Conversions:
    def times(factor: float) -> Callable[[float], float]:
        return lambda x: x * factor

    return {f"x*{f}": times(f) for f in factors} | {f"x/{f}": times(1 / f) for f in factors}


_OWN_FACTORS = {
    "creatinine": 88.4,
    **dict.fromkeys(("bilirubin", "directbilirubin", "indirectbilirubin"), 17.1),
    "glucose": 18,
    **dict.fromkeys(("cholesterol", "hdl", "ldl"), 38.67),
    "triglycerides": 88.57,
    "uricacid": 59.48,
    "urea": 2.8,
    "weight": 2.205,
    "height": 2.54,
    **dict.fromkeys(("sbp", "dbp"), 7.5),
}
_OF_MEASUREMENTS = _by(10, 100, 1000, *_OWN_FACTORS.values())
_OF_DEGREES: Conversions = {
    "(x-32)/1.8": lambda x: (x - 32) / 1.8,
    "x*1.8+32": lambda x: x * 1.8 + 32,
}
_OF_TIMES = _by(4.348, 7, 12, 24, 30.44, 52.18, 60, 365.25)


def column_questions(
    variable: Variable,
    cells: np.ndarray,
    span: np.ndarray,
    limits: np.ndarray,
    centiles: np.ndarray,
    written: np.ndarray | None = None,
) -> Iterator[Question]:
    """From its new cells, and its training range, limits and `CENTILES`. At most one.

    If they were converted, `written` has them as they were, which is what an answer applies to.
    """
    as_written = _undoing(cells, written)
    name, cells = variable.name, cells[~np.isnan(cells)]
    if len(cells) < _FEWEST:
        return
    if variable.levels:
        if centiles[-2] < variable.other and _many(cells == variable.other, 0.25):
            yield _labels_question(variable)
        elif _seem_swapped(variable, cells, centiles):
            yield _swapped_question(variable, cells, int(centiles[3]))
    elif _are_codes(span, centiles) and _many((cells < span[0]) | (cells > span[1]), 0.1):
        yield _codes_question(name, cells, span)
    elif code := _missing_code(cells, span, limits):
        yield _missing_code_question(name, as_written(code))
    elif found := _changed_scale(cells, centiles):
        yield _unit_question(name, as_written(found[0]), found[1])
    elif _many(outside(cells, limits), 0.5):
        yield _unit_question(name, as_written(np.median(cells)), centiles[3])


def _undoing(cells: np.ndarray, written: np.ndarray | None) -> Callable[[float], float]:
    if written is None or not (known := ~np.isnan(cells + written)).any():
        return float
    order = np.argsort(cells[known])
    return lambda x: float(np.interp(x, cells[known][order], written[known][order]))


def follow_up_questions(
    name: str, y: np.ndarray, written: np.ndarray | None, centiles: np.ndarray, events: float | None
) -> Iterator[Question]:
    """`y` has each time and status. `centiles` and the share of `events` are from training.

    A longer follow-up has more events, at about the same rate. Another unit changes the rate.
    """
    times = y[:, 0]
    recorded = (times if written is None else written)[times > 0]
    recorded = np.sort(recorded[~np.isnan(recorded)])
    if (
        len(recorded)
        and is_code(recorded[-1:])[0]
        and (codes := missing_codes(name, recorded, True))
    ):
        yield _missing_code_question(name, *codes)
        return
    own = np.percentile(times, CENTILES)
    if min(own[-2], centiles[-2]) <= 0:
        return
    longer = np.log(own[-2] / centiles[-2])
    slower = longer
    if events and y[:, 1].any():
        slower = np.log(_mean(own) / y[:, 1].mean() / (_mean(centiles) / events))
    if abs(longer) >= np.log(_FOLLOW_UP_RATIO) or (
        longer * slower > 0 and min(abs(longer), abs(slower)) >= np.log(_RATE_RATIO)
    ):
        yield _unit_question(name, _undoing(times, written)(own[-2]), centiles[-2], is_time=True)


def _mean(centiles: np.ndarray) -> float:
    return float(np.trapezoid(centiles, CENTILES)) / (CENTILES[-1] - CENTILES[0])


def _many(marked: np.ndarray, share: float) -> bool:
    return bool(marked.sum() >= 3 and marked.mean() >= share)


def _are_codes(span: np.ndarray, centiles: np.ndarray) -> bool:
    whole = not np.any(span % 1) and np.count_nonzero(centiles % 1) <= 1
    return bool(whole and span[1] - span[0] < _MOST_CODES)


def _missing_code(cells: np.ndarray, span: np.ndarray, limits: np.ndarray) -> float | None:
    """A code such as 999 that several patients share, and that the limits would let through."""
    for code in (*INNER_CODES, -1.0, -9.0, -99.0):
        unseen = not span[0] <= code <= span[1] and limits[0] <= code <= limits[1]
        if (
            unseen
            and _many(cells == code, 0)
            and np.mean(cells[abs(cells / code - 1) < 0.1] == code) > 0.8
        ):
            return code
    return None


def _missing_code_question(name: str, *codes: float) -> Question:
    message = Note(
        "{name!r} is {codes} here, which lies apart from its other values. Is that a code for a "
        "missing value?",
        name=name,
        codes=", ".join(f"{code:g}" for code in codes),
    )
    marks = [f"{name}={code:.10g}" for code in codes]
    choices = (
        Choice(Note("Read those values as missing"), {"missing": marks}),
        Choice(Note("They are right as they are"), {"accept": [name]}),
    )
    return Question("missing_code", (name,), message, choices)


def _changed_scale(cells: np.ndarray, centiles: np.ndarray) -> tuple[float, float] | None:
    """A new and a usual value that differ by a factor, where the two sets hardly overlap."""
    fifth, _, _, median, _, ninetieth, top = centiles
    low, middle, high = np.percentile(cells, [10, 50, 90])
    has_tails = len(cells) >= _FEWEST_FOR_TAILS
    if min(middle, median) > 0:
        new, usual, least = middle, median, _UNIT_RATIO
        apart = not fifth <= middle <= top or (has_tails and not low <= median <= high)
    else:  # where most values are zero, only the upper tail shows the unit
        new, usual, least, apart = high, ninetieth, 4 * _UNIT_RATIO, has_tails
    changed = fifth >= 0 and min(new, usual) > 0 and max(new / usual, usual / new) >= least
    return (new, usual) if apart and changed else None


def _unit_question(name: str, new: float, usual: float, is_time: bool = False) -> Question:
    message = Note(
        "A value of {new:.4g} for {name!r} here matches one of {usual:.4g} in the patients that "
        "the model was built on. Is it in another unit?",
        name=name,
        new=new,
        usual=usual,
    )
    same = Choice(Note("The unit is the same, and these patients differ"), {"accept": [name]})
    choices = (*conversion_choices(name, new, usual, is_time), same)
    return Question("changed_unit", (name,), message, choices)


def conversion_choices(name: str, new: float, usual: float, is_time: bool = False) -> list[Choice]:
    """The few that would best turn a `new` value into the `usual` one."""
    if is_time:
        return _nearest(name, new, usual, _OF_TIMES)
    degrees = _OF_DEGREES if 30 < min(new, usual) < 45 else {}  # a body's, in Celsius
    choices = _nearest(name, new, usual, _OF_MEASUREMENTS | degrees)
    if _A_TIME.search(words(name)):  # or a measurement on some day, as in `creatinine day 3`
        return [*_nearest(name, new, usual, _OF_TIMES)[:1], *choices]
    return choices


def _nearest(name: str, new: float, usual: float, conversions: Conversions) -> list[Choice]:
    ratios = {rule: convert(new) / (usual or np.nan) for rule, convert in conversions.items()}
    near = [rule for rule, ratio in ratios.items() if 0.6 < ratio < 1 / 0.6]
    # Two hospitals' patients differ by more than 88.4 does from 100, so a test's own factor leads.
    own = _by(*(_OWN_FACTORS[each] for each in column_meanings(name) if each in _OWN_FACTORS))
    return [
        Choice(Note("Convert it by {rule}", rule=rule), {"convert": [f"{name}={rule}"]})
        for rule in sorted(near, key=lambda rule: (rule not in own, abs(np.log(ratios[rule]))))[:3]
    ]


def _codes_question(name: str, cells: np.ndarray, span: np.ndarray) -> Question:
    message = Note(
        "{name!r} runs from {low:g} to {high:g} here, but was coded {least:g} to {most:g} in the "
        "patients that the model was built on. Is it coded another way?",
        name=name,
        low=cells.min(),
        high=cells.max(),
        least=span[0],
        most=span[1],
    )
    shift, choices = span[0] - cells.min(), []
    if shift and shift == span[1] - cells.max():
        label = Note("The codes are in the same order: add {shift:g}", shift=shift)
        choices.append(Choice(label, {"convert": [f"{name}=x*1{shift:+g}"]}))
    choices += _outside_choices([name], span[None])
    return Question("changed_codes", (name,), message, tuple(choices))


def _seem_swapped(variable: Variable, cells: np.ndarray, centiles: np.ndarray) -> bool:
    """Two numbers can stand for yes and no in either order. Only their shares can tell."""
    are_codes = len(variable.levels) == 2 and all(map(decimal_marks, variable.levels))
    was_lopsided = centiles[2] == centiles[4]
    is_reversed = np.mean(cells != centiles[3]) >= _SWAPPED_SHARE
    return bool(are_codes and was_lopsided and len(cells) >= _FEWEST_FOR_TAILS and is_reversed)


def _swapped_question(variable: Variable, cells: np.ndarray, usual: int) -> Question:
    name, common, rare = variable.name, variable.levels[usual], variable.levels[1 - usual]
    message = Note(
        "{name!r} is {rare} in {share:.0%} of these patients, but was {common} in most of those "
        "that the model was built on. Are the two codes the other way round here?",
        name=name,
        rare=rare,
        share=float(np.mean(cells != usual)),
        common=common,
    )
    swap = {"recode": [f"{name}={rare}:{common}", f"{name}={common}:{rare}"]}
    choices = (
        Choice(Note("Swap the two codes"), swap),
        Choice(Note("The codes are the same, and these patients differ"), {"accept": [name]}),
    )
    return Question("swapped_codes", (name,), message, choices)


def _labels_question(variable: Variable) -> Question:
    message = Note(
        "Many patients have a label of {name!r} that the model does not know. It knows {levels}.",
        name=variable.name,
        levels=listing(variable.levels[:-1]),
    )
    choices = (
        Choice(Note("Give them the model's labels, in the file or with `recode`"), {}),
        Choice(Note("They are none of those"), {"accept": [variable.name]}),
    )
    return Question("changed_labels", (variable.name,), message, choices)


def impossible_question(names: Sequence[str], limits: np.ndarray, count: int) -> Question:
    """When so many patients have an impossible value that leaving them out could mislead."""
    message = Note(
        "{count} patients have a value of {names} that is far beyond any that the model was built "
        "on. It may be a code for a missing value, or in another unit.",
        count=count,
        names=listing(names),
    )
    return Question("impossible_value", tuple(names), message, _outside_choices(names, limits))


def _outside_choices(names: Sequence[str], limits: np.ndarray) -> tuple[Choice, Choice]:
    valid = [f"{name}={low:g}..{high:g}" for name, (low, high) in zip(names, limits, strict=True)]
    return (
        Choice(Note("Read those values as missing"), {"valid": valid}),
        Choice(Note("They are right as they are"), {"accept": list(names)}),
    )

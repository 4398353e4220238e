"""Questions about the outcome itself."""

from collections.abc import Iterable, Mapping

import numpy as np

from diagnostat.errors import Choice, DataError, Question, listing
from diagnostat.families.facts import Facts
from diagnostat.families.known import GAUSSIAN, MULTINOMIAL, ORDINAL
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.tables.checks.analyses import Capabilities
from diagnostat.tables.checks.status import several_statuses, tally
from diagnostat.tables.checks.suspects import is_diagnosis_with_codes
from diagnostat.tables.checks.time_units import in_other_units
from diagnostat.tables.outcome import event_position
from diagnostat.tables.quoted import withheld
from diagnostat.tables.roles.rare import FEWEST_PATIENTS, may_be_personal
from diagnostat.tables.typing.cells import MEASUREMENT_MARKS, decimal_marks, label_key
from diagnostat.tables.typing.columns import FEW

SMALLEST_CLASS, MOST_CLASSES = 5, 20
_FEWEST_AT_HORIZON = 5  # events before it, and patients followed beyond it
_UNKNOWN = {*MEASUREMENT_MARKS, "-1", "-9", "-99", "7", "8", "9", "77", "88", "98", "99", "999"}
# Words for grades, from the lowest.
_GRADES = (
    *("none", "no", "absent", "normal", "无", "正常", "阴性", "-", "minimal", "low", "mild", "轻"),
    *("轻度", "低", "低危", "early", "早期", "+", "mid", "medium", "middle", "intermediate"),
    *("moderate", "中", "中度", "中危", "中期", "++", "high", "severe", "重", "重度", "高", "高危"),
    *("late", "晚期", "+++", "critical", "危重", "i", "ii", "iii", "iv", "v"),
)


def are_numbers(labels: Iterable[str]) -> bool:
    return all(map(decimal_marks, labels))


def may_be_codes(distinct: np.ndarray, counts: np.ndarray) -> bool:
    """Whether an outcome's numbers may stand for diagnoses or grades as well as for amounts."""
    if len(distinct) < 3 or is_diagnosis_with_codes(distinct):
        return True
    if len(distinct) > MOST_CLASSES or counts.sum() <= 3 * len(distinct) or np.any(distinct % 1):
        return False
    # The frequencies of a score or a count rise and fall once. Those of codes are ragged.
    roots = np.sqrt(counts)
    peaks = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1])
    return len(distinct) <= 8 or bool(np.any((roots < peaks / 2) & (peaks - roots > 2.5)))


def _event_choice(label: str) -> Choice:
    return Choice(Note("{label!r} is the event", label=label), {"event": label})


def which_event(name: str, sizes: Mapping[str, int]) -> Question:
    message = Note(
        "Outcome {name!r} has the labels {labels}. Which one is the event?",
        name=name,
        labels=tally(sizes),
    )
    return Question("event", (name,), message, tuple(map(_event_choice, reversed(list(sizes)))))


def several_labels(
    name: str,
    sizes: Mapping[str, int],
    first_rows: Mapping[str, int],
    event: str | None,
    family: Facts | None,
    analysis: Capabilities,
) -> Question:
    """Classes, grades, an amount, one against the rest, or a code for a missing outcome."""
    labels, rarest = list(sizes), min(sizes, key=sizes.__getitem__)
    unknown = [label for label in labels if label.casefold() in _UNKNOWN and label != event]
    if len(labels) > 3 and are_numbers(labels) and np.all(np.diff(np.array(labels, float)) == 1):
        unknown = []  # the upper end of a scale
    marks = unknown if 0 < len(unknown) <= len(labels) - 2 else [rarest]
    left_out = _not_known(name, marks, labels, event is None and analysis.needs_event)
    choices = list(left_out) if marks == unknown else []
    is_stray = marks != unknown and rarest != event
    if family and family.has_time:
        if is_stray and sizes[rarest] < SMALLEST_CLASS:
            choices += left_out
        return several_statuses(name, sizes, event, choices)
    if family is None:
        # Whoever says that a code is an amount need not be asked about that code again.
        amount = {"family": GAUSSIAN.name} | ({"accept": [name]} if unknown else {})
        choices += _kinds(sizes, analysis)
        if GAUSSIAN.name in analysis.families and are_numbers(labels) and event is None:
            choices.append(Choice(Note("It is an amount"), amount))
    choices += [
        Choice(
            Note("{label!r} is the event, against all the rest", label=label),
            {"event": label, "accept": [name]},
        )
        for label in ([event] if event else labels[:FEW])
    ]
    choices += _cuts(name, sizes)
    if is_stray and (len(labels) == 3 or sizes[rarest] < SMALLEST_CLASS):
        choices += left_out
    message = Note(
        "Outcome {name!r} has {count} values: {labels}. The rarest, {rarest!r}, is first in row "
        "{row}. What do they mean?",
        name=name,
        count=len(labels),
        labels=tally(sizes),
        rarest=rarest,
        row=int(first_rows[rarest]),
    )
    return Question("outcome_labels", (name,), message, tuple(choices))


def _ranked(labels: Iterable[str]) -> list[str]:
    """From the lowest, if they are numbers or words for grades. Otherwise none."""
    if are_numbers(labels := list(labels)):
        return labels
    if not all(label_key(label) in _GRADES for label in labels):
        return []
    return sorted(labels, key=lambda label: _GRADES.index(label_key(label)))


def _cuts(name: str, sizes: Mapping[str, int]) -> list[Choice]:
    """Several upper grades against the lower. The highest alone is one against all the rest."""
    grades, choices = _ranked(sizes), []
    if len(grades) > FEW or any(label.casefold() in _UNKNOWN - {*"789"} for label in grades):
        return []
    for cut in range(1, len(grades) - 1):
        lower, upper = grades[:cut], grades[cut:]
        low, high = ("–".join(dict.fromkeys([side[0], side[-1]])) for side in (lower, upper))
        merged = [f"{name}={each}:{high if each in upper else low}" for each in grades]
        label = Note(
            "{upper} are the event, against {lower}", upper=listing(upper), lower=listing(lower)
        )
        choices.append(Choice(label, {"recode": merged[cut == 1 :], "event": high}))
    return choices


def _not_known(name: str, marks: list[str], labels: list[str], needs_event: bool) -> list[Choice]:
    """If two labels remain and either may be the event, there is a choice for each."""
    label = Note("{labels} means that the outcome is not known", labels=listing(marks))
    options = {"missing": [f"{name}={mark}" for mark in marks]}
    rest = [each for each in labels if each not in marks]
    if not needs_event or len(rest) != 2 or event_position(name, rest, None) is not None:
        return [Choice(label, options)]
    return [
        Choice(
            Note("{first}; {second}", first=label, second=each.label), {**options, **each.options}
        )
        for each in map(_event_choice, reversed(rest))
    ]


def _kinds(sizes: Mapping[str, int], analysis: Capabilities) -> list[Choice]:
    choices, labels = [], list(sizes)
    if MULTINOMIAL.name in analysis.families:
        choices.append(
            Choice(Note("They are diagnoses, in no order"), {"family": MULTINOMIAL.name})
        )
    if ORDINAL.name in analysis.families:
        labels = _ranked(labels) or labels
        label = Note("They are grades, from the lowest: {labels}", labels=listing(labels, 20))
        order = [  # it is kept in the study's plan
            withheld(each) if sizes[each] < FEWEST_PATIENTS and may_be_personal(each) else each
            for each in labels
        ]
        choices.append(Choice(label, {"order": order}))
    return choices


def small_classes(name: str, sizes: Mapping[str, int], ordered: bool) -> list[Question]:
    small = {label: size for label, size in sizes.items() if size < SMALLEST_CLASS}
    if not small:
        return []
    labels = list(sizes)
    large = [label for label in labels if label not in small]
    choices = []
    if len(large) > 1:
        missing = [f"{name}={label}" for label in small]
        choices.append(Choice(Note("Leave these patients out"), {"missing": missing}))
    if len(large) > 1 and ordered:
        nearest = {
            label: min(large, key=lambda other: abs(labels.index(other) - labels.index(label)))
            for label in small
        }
        merged = [f"{name}={label}:{nearest[label]}" for label in small]
        choices.append(Choice(Note("Merge each with the nearest grade"), {"recode": merged}))
    elif large and not ordered and sum(small.values()) >= SMALLEST_CLASS:
        merged = [f"{name}={label}:other" for label in small]
        choices.append(Choice(Note("Merge them into one class"), {"recode": merged}))
    message = Note(
        "Outcome {name!r} has too few patients in {labels}. Each class needs at least {least}.",
        name=name,
        labels=tally(small),
        least=SMALLEST_CLASS,
    )
    if not choices:
        raise DataError(message)
    return [Question("small_class", (name,), message, tuple(choices))]


def usual_horizon(times: np.ndarray, events: np.ndarray) -> float:
    """A round time with events before it and patients followed beyond it."""
    times, events = times[times > 0], events[times > 0]
    if not np.any(events == 1):
        return 1.0
    middle = float(np.median(times[events == 1]))
    for digits in (1, 2, 3):
        rounded = float(f"{middle:.{digits}g}")
        if min(_seen(times, events, rounded)) >= _FEWEST_AT_HORIZON:
            break
    return int(rounded) if rounded.is_integer() else rounded


def _seen(times: np.ndarray, events: np.ndarray, horizon: float) -> tuple[int, int]:
    """The events by a horizon, and the patients known to be free of it then."""
    happened = (events == 1) & (times <= horizon)
    return int(happened.sum()), int(np.sum((times >= horizon) & ~happened))


def unseen_horizons(outcome: Outcome, y: np.ndarray, accepted: bool) -> list[Question]:
    times, events = y[~np.isnan(y[:, 0]), :2].T
    usual = usual_horizon(times, events)
    least = 1 if accepted else min(_FEWEST_AT_HORIZON, max(1, min(_seen(times, events, usual))))
    seen = {horizon: _seen(times, events, horizon) for horizon in outcome.horizons}
    unseen = [horizon for horizon in seen if min(seen[horizon]) < least]
    if not unseen:
        return []
    name, (before, beyond) = str(outcome.time), seen[unseen[0]]
    message = Note(
        "The horizon {horizon:g} is outside the follow-up that {name!r} covers: {before} events "
        "come before it, and {beyond} patients are followed that long. The longest follow-up is "
        "{longest:g}. Is `horizon` in the same unit?",
        horizon=unseen[0],
        name=name,
        before=before,
        beyond=beyond,
        longest=times.max(),
    )
    others = [horizon for horizon in seen if horizon not in unseen] or [usual]
    label = Note("Give risks at {times}", times=", ".join(f"{each:g}" for each in others))
    choices = [Choice(label, {"horizon": others if len(others) > 1 else others[0]})]
    choices[:0] = [
        Choice(said, {"horizon": meant})
        for said, meant in in_other_units(name, outcome.horizons, times.max())
        if all(min(_seen(times, events, each)) >= least for each in meant)
    ]
    if all(min(counts) for counts in seen.values()):
        choices.append(Choice(Note("Keep it, though few patients inform it"), {"accept": [name]}))
    return [Question("horizon", (name,), message, tuple(choices))]

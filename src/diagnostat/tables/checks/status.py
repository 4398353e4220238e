"""Which of a survival status's labels is the event, which censoring, and which compete."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from diagnostat.errors import Choice, Question, first_few, listing
from diagnostat.messages import Note
from diagnostat.tables.checks.leaks import area_between
from diagnostat.tables.checks.sample import accept
from diagnostat.tables.roles.rare import FEWEST_PATIENTS, may_be_personal
from diagnostat.tables.roles.time_names import (
    is_censoring_name,
    is_survivor_name,
    means_censored,
    means_died,
)

_MOST_OFFERED = 6  # labels that are each offered as the event
_FEWEST_BLANK = 5


def tally(sizes: Mapping[str, int]) -> str:
    return first_few([f"{label!r} ({size})" for label, size in sizes.items()], 10)


def plain_event(labels: Sequence[str]) -> str | None:
    """The event, if the labels leave no doubt, as "Alive" and "Dead" or "1:DECEASED" do."""
    ended = [label for label in labels if not means_censored(label)]
    if len(labels) == 2 and len(ended) == 1 and (means_died(ended[0]) or ended[0][:2] == "1:"):
        return ended[0]
    return None


def reversed_flag(
    name: str, event: str, other: str, flags: np.ndarray, times: np.ndarray | None
) -> Question | None:
    """Ask if the label that was taken for the `event`, where `flags` is 1, may mark censoring."""
    lean = 0 if times is None else _lean(times, flags)
    is_named = is_censoring_name(name) or (times is not None and is_survivor_name(name))
    if is_named and (lean >= 0 or "cnsr" in name.casefold()):
        evidence = Note("{name!r} is named like a mark of censoring or survival.", name=name)
    elif times is not None and (lean > 0 or means_censored(event)):
        evidence = Note(
            "The median follow-up is {marked:g} where {name!r} is {label!r}, and {rest:g} "
            "elsewhere. Events usually come before the end of follow-up.",
            marked=np.nanmedian(times[flags == 1]),
            name=name,
            label=event,
            rest=np.nanmedian(times[flags == 0]),
        )
    else:
        return None
    message = Note(
        "{evidence} Does {label!r} mean that the patient had no event? The wrong reading swaps "
        "those who had it with those who did not.",
        evidence=evidence,
        label=event,
    )
    choices = tuple(
        Choice(
            Note(
                "{label!r} is the event ({count} rows), and {other!r} is censoring",
                label=label,
                count=int(np.sum(flags == flag)),
                other=rest,
            ),
            {"event": label},
        )
        for label, rest, flag in ((other, event, 0), (event, other, 1))
    )
    return Question("event", (name,), message, choices)


def _lean(times: np.ndarray, flags: np.ndarray) -> int:
    """1 if the flagged times are shaped like censoring, -1 if the others are, and otherwise 0."""
    marked, rest = (times[(flags == flag) & (times >= 0)] for flag in (1, 0))
    if min(len(marked), len(rest)) < 10:
        return 0
    return int(_end_the_study(marked, rest)) - int(_end_the_study(rest, marked))


def _end_the_study(late: np.ndarray, early: np.ndarray) -> bool:
    """Events begin at once and thin out. The end of a study takes whoever is left."""
    area = area_between(early, late)
    z = (area - 0.5) * np.sqrt(12 * len(late) * len(early) / (len(late) + len(early) + 1))
    if z < 4 or np.quantile(early, 0.1) > 0.25 * np.median(late):
        return False
    top = late.max()
    piled = np.mean(late == top) > 0.3 and np.mean(early >= top) < 0.05
    lower, upper = np.quantile(late, [0.25, 0.75])
    abrupt = top - upper < 1.2 * (upper - lower) and np.mean(early > upper) < 0.08
    return bool(piled or (area > 0.72 and abrupt))


def blank_status(
    name: str, labels: Sequence[str], blank: np.ndarray, times: np.ndarray
) -> Question | None:
    """A status that was filled in only when something happened."""
    unmarked, marked = times[blank & (times >= 0)], times[~blank & (times >= 0)]
    if len(unmarked) < max(_FEWEST_BLANK, len(marked) / 20) or not len(marked):
        return None
    censored = [label for label in labels if means_censored(label)]
    shift = abs(area_between(marked, unmarked) - 0.5)
    z = shift * np.sqrt(12 * len(marked) * len(unmarked) / (len(marked) + len(unmarked) + 1))
    if len(labels) > 1 and not (shift > 0.1 and z > 3.3):
        return None
    message = Note(
        "{name!r} is blank in {count} rows that have a follow-up time, with a median of "
        "{blank:g} against {rest:g} elsewhere. Leaving them out would bias the risks. What does a "
        "blank mean?",
        name=name,
        count=len(unmarked),
        blank=np.median(unmarked),
        rest=np.median(marked),
    )
    value = next(iter(censored), "0" if labels[0].isdigit() else "censored")
    event = {"event": labels[0]} if len(labels) == 1 and not censored else {}
    choices = (
        Choice(Note("No event had happened by then"), {"fill": [f"{name}={value}"], **event}),
        accept(name, Note("It is not known: leave these patients out")),
    )
    return Question("blank_outcome", (name,), message, choices)


def likeliest_events(name: str, labels: Sequence[str], event: str | None) -> list[str]:
    """A guess, which lets the other checks run while the question is open."""
    if event is None and is_censoring_name(name) and "0" in labels:
        return ["0"]
    ended = [label for label in labels if not means_censored(label)]
    return [event] if event else ended if 0 < len(ended) < len(labels) else [labels[-1]]


def several_statuses(
    name: str, sizes: Mapping[str, int], event: str | None, unknown: Sequence[Choice]
) -> Question:
    """`unknown` are the choices that read some labels as a missing outcome."""
    counted, strays = sizes, [label for label in sizes if label != event and is_stray(label, sizes)]
    sizes = {label: size for label, size in sizes.items() if label not in strays}
    labels = sorted(sizes, key=sizes.__getitem__, reverse=True)  # merged into the commonest
    censored = [label for label in labels if means_censored(label)]
    reasons = []
    if "0" in labels and event in (None, "0"):
        label = Note("{label!r} is the event; the others are reasons for censoring", label="0")
        rest = [each for each in labels if each != "0"]
        reasons = [Choice(label, {"event": "0", **_merged(name, rest)})]
    if event in censored or len(censored) == len(labels):
        censored = []
    if censored:
        choices = list(_readings(name, sizes, event, censored))
    else:  # such as 1, 2 and 3, of which any may be censoring
        guesses = [each for each in labels if each != event][:3]
        choices = [each for guess in guesses for each in _readings(name, sizes, event, [guess])]
    choices += [
        Choice(
            Note("{label!r} is the event; the others end follow-up without it", label=label),
            {"event": label, "accept": [name]},
        )
        for label in _offered(sizes, event, censored)
        if len(labels) - len(censored) > 1 and not (reasons and label == "0")
    ]
    first = is_censoring_name(name) or event == "0"
    message = Note(
        "The status {name!r} has {count} values: {labels}. What do they mean? An event competes "
        "if it prevents the one that you study, as death from another cause does. Treating it as "
        "censoring makes risks too high.",
        name=name,
        count=len(counted),
        labels=tally(counted),
    )
    ordered = (*reasons, *choices) if first else (*choices, *reasons)
    if strays:
        unread = Note("{labels} means that the outcome is not known", labels=listing(strays))
        ordered = tuple(
            Choice(
                Note("{first}; {second}", first=each.label, second=unread),
                {**each.options, "missing": [f"{name}={label}" for label in strays]},
            )
            for each in ordered
        )
        unknown = unknown if not ordered else ()
    return Question("competing_events", (name,), message, (*unknown, *ordered))


def is_stray(label: str, sizes: Mapping[str, int]) -> bool:
    """A remark about one or two patients, which must not become a class of the outcome."""
    return sizes[label] < FEWEST_PATIENTS and may_be_personal(label) and not means_censored(label)


def _offered(sizes: Mapping[str, int], event: str | None, censored: Sequence[str]) -> list[str]:
    ended = [label for label in sizes if label not in censored]
    common = sorted(ended, key=sizes.__getitem__)[-_MOST_OFFERED:]
    return [event] if event else [label for label in ended if label in common]


def _merged(name: str, *groups: Sequence[str]) -> dict[str, list[str]]:
    """Each group's labels as its first."""
    entries = [f"{name}={label}:{first}" for first, *others in groups for label in others]
    return {"recode": entries} if entries else {}


def _readings(
    name: str, sizes: Mapping[str, int], event: str | None, censored: Sequence[str]
) -> Iterator[Choice]:
    """With these labels as censoring, each other as the event, and then all of them as one."""
    ended = sorted(sizes.keys() - censored, key=lambda e: (e != event, -sizes[e], e))
    for label in _offered(sizes, event, censored) if len(ended) > 1 else ():
        rivals = [each for each in sizes if each in ended and each != label]
        said = Note(
            "{label!r} is the event, {rivals} competes with it, and {censored} is censoring",
            label=label,
            rivals=listing(rivals),
            censored=listing(censored),
        )
        yield Choice(said, {"event": label, "competing": rivals, **_merged(name, censored)})
    said = Note(
        "Any of {labels} is the event, and {censored} is censoring",
        labels=listing(ended),
        censored=listing(censored),
    )
    yield Choice(said, {"event": ended[0], **_merged(name, ended, censored)})

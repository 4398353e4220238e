"""What the Methods and the supplement say of how a table became a cohort."""

from collections.abc import Iterator, Sequence

import numpy as np

from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of
from diagnostat.judging.subgroups import count_events
from diagnostat.report.manuscript import refer
from diagnostat.tables.characteristics import Characteristics, by_outcome
from diagnostat.tables.cohort import Cohort
from diagnostat.text.blocks import Block, Bullets, Heading
from diagnostat.text.language import Say
from diagnostat.text.numbers import percent
from diagnostat.wording.outcomes import event_words, times_words


def outcome_sentence(outcome: Outcome, say: Say) -> str:
    if outcome.time is not None:
        return say(
            "The outcome was the time to {event}, and risks were predicted at {horizons}.",
            event=event_words(outcome),
            horizons=times_words(outcome, sorted(outcome.horizons)),
        )
    if outcome.ordered:
        return say(
            "The outcome was {name}, graded as {grades}.",
            name=outcome.name,
            grades=" < ".join(outcome.classes),
        )
    if outcome.classes:
        return say(
            "The outcome was {name}, with the categories {classes}.",
            name=outcome.name,
            classes=say.listing(outcome.classes, 30),
        )
    if outcome.event is None:
        return say("The outcome was {name}, a continuous measurement.", name=outcome.name)
    return say(
        "The outcome was {name} ({event} against {other}).",
        name=outcome.name,
        event=outcome.event,
        other=outcome.non_event,
    )


def described(cohort: Cohort, positions: Sequence[int]) -> Characteristics:
    """Some of the variables, by outcome."""
    variables, independent = [cohort.variables[j] for j in positions], cohort.patients is None
    return by_outcome(variables, cohort.values[:, positions], cohort.outcome, cohort.y, independent)


def note_blocks(notes: Sequence[str], say: Say) -> Iterator[Block]:
    if notes:
        yield Heading(say("Notes on the data and the analysis"))
        yield Bullets([say.note(note) for note in dict.fromkeys(notes)])


def flow_sentence(cohort: Cohort, say: Say) -> str:
    """It refers to the figure of the flow."""
    rows, events = len(cohort.y), count_events(family_of(cohort.outcome), cohort.y)
    who = say(
        "{n:,} patient{n:plural}",
        n=rows if cohort.patients is None else len(np.unique(cohort.patients)),
    )
    if cohort.patients is not None:
        who = say("{rows:,} records of {patients}", rows=rows, patients=who)
    values = {"patients": who, "figure": refer("flow")}
    if excluded := cohort.flow.read - rows:
        said = say(
            "Of {read:,} records assessed, we excluded {excluded:,} and analysed {patients} "
            "({figure}).",
            read=cohort.flow.read,
            excluded=excluded,
            **values,
        )
        if events is None:
            return said
        share = percent(events / rows)
        return say.sentences(
            [said, say("The event occurred in {count:,} ({share}).", count=events, share=share)]
        )
    if events is None:
        return say("We analysed {patients} ({figure}).", **values)
    return say(
        "We analysed {patients} ({figure}), and the event occurred in {events:,} ({share}).",
        events=events,
        share=percent(events / rows),
        **values,
    )

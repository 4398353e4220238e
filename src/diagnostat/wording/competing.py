"""What is said of a competing event."""

from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.text.language import series


def competing_sentence(outcome: Outcome) -> str:
    """Nothing, unless events compete."""
    if not outcome.competing:
        return ""
    return Note(
        "We treated {name} = {labels} as a competing event, after which the event cannot occur, "
        "and not as censoring.",
        name=outcome.name,
        labels=series(outcome.competing),
    )


def incidence_sentence(outcome: Outcome) -> str:
    """What a model's risks mean. Nothing, unless events compete."""
    if not outcome.competing:
        return ""
    return Note(
        "The risks are cumulative incidences, which allow for the competing event ({name} = "
        "{labels}).",
        name=outcome.name,
        labels=series(outcome.competing),
    )

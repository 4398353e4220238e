"""What is said of an outcome that is modelled by its logarithm. Each is empty for any other."""

from collections.abc import Iterator

from diagnostat.families.outcome import Outcome
from diagnostat.text.language import Say
from diagnostat.text.numbers import quantity


def scale_name(outcome: Outcome) -> str:
    """What a numeric outcome's scores are, as "ln(cost + 100)"."""
    return outcome.name if outcome.log is None else f"ln({_shifted(outcome)})"


def _shifted(outcome: Outcome) -> str:
    shift = outcome.log.shift if outcome.log else 0.0
    return f"{outcome.name} + {quantity(shift, 6)}" if shift else outcome.name


def typical_sentence(outcome: Outcome, say: Say) -> str:
    if outcome.log is None:
        return ""
    return say(
        "The model is of {scale}. Each prediction is turned back into the original units, and is "
        "a typical value (a geometric mean). That is less than the mean, so predictions do not add "
        "up to a total.",
        scale=scale_name(outcome),
    )


def shift_sentence(outcome: Outcome, say: Say) -> str:
    """For a table of ratios."""
    if outcome.log is None or not outcome.log.shift:
        return ""
    return say("Ratios are of {amount}.", amount=_shifted(outcome))


def back_sentence(outcome: Outcome, say: Say) -> str:
    """For the equation."""
    if outcome.log is None:
        return ""
    if not outcome.log.shift:
        said = say("The predicted {name} is exp(LP), which is a typical value.", name=outcome.name)
    else:
        said = say(
            "The predicted {name} is exp(LP) − {shift}, or 0 if that is negative. It is a typical "
            "value.",
            name=outcome.name,
            shift=quantity(outcome.log.shift, 6),
        )
    return say.sentences([said, ceiling_sentence(outcome, say)])


def ceiling_sentence(outcome: Outcome, say: Say) -> str:
    if outcome.log is None:
        return ""
    return say(
        "No prediction is above {ceiling}, which is the highest value seen, rounded up.",
        ceiling=quantity(outcome.log.ceiling, 6),
    )


def contributions_sentence(outcome: Outcome, say: Say) -> str:
    if outcome.log is None:
        return ""
    said = say(
        "The baseline and the contributions add up to {scale}. A contribution of 0.1 is about 10% "
        "more, and one of 0.69 is twice as much.",
        scale=scale_name(outcome),
    )
    return say.sentences([said, ceiling_sentence(outcome, say)])


def measures_sentence(outcome: Outcome, say: Say) -> str:
    """For a table that has measures on both scales."""
    if outcome.log is None:
        return ""
    return say(
        "The log scale is {scale}. In the original units, the few highest values dominate R² and "
        "the root mean squared error.",
        scale=scale_name(outcome),
    )


def choice_methods(outcome: Outcome, rule: str, source: str, say: Say) -> Iterator[str]:
    """`rule` is the option `log_outcome`, and `source` cites Box and Cox."""
    if outcome.log is None:
        return
    if rule == "always":
        yield say("As specified in advance, we modelled {scale}.", scale=scale_name(outcome))
    else:
        yield say(
            "The outcome was skewed, and its logarithm fitted better by the Box–Cox likelihood "
            "{source}, so we modelled {scale}. That choice was made again in every training fold.",
            source=source,
            scale=scale_name(outcome),
        )
    if outcome.log.shift:
        yield say(
            "The constant gives zeros and very small values a logarithm near the others. It was "
            "set from the quartiles of the positive values in the training data."
        )
    yield say(
        "Effects are ratios of geometric means. Predictions were transformed back to the original "
        "units with no correction, so they are typical values and not means."
    )
    yield ceiling_sentence(outcome, say)


def folds_sentence(outcome: Outcome, others: int, total: int, say: Say) -> str:
    """`others` of the folds chose another scale. This applies to the original scale too."""
    if not others:
        return ""
    return say(
        "In {count} of {total} folds, the training rows chose another scale for the outcome. Those "
        "predictions were converted to {scale} before they were judged.",
        count=others,
        total=total,
        scale=scale_name(outcome),
    )

"""Signs, in any cohort's results, that a model should not be relied on.

Each needs a departure that is both clear and large, so a large cohort raises none for a trifle.
"""

from collections.abc import Iterator

from scipy.special import logit

from diagnostat.equation.equation import Equation
from diagnostat.study.analyses.judged import Judged
from diagnostat.study.verdict.wording import LEVEL, dichotomy_words, headline_words
from diagnostat.text.language import Say
from diagnostat.text.numbers import number, percent
from diagnostat.validation.intervals import Estimate

_WEAK = {"auc": 0.65, "c_index": 0.6, "r2": 0.1}
_SLOPES = (0.8, 1.25)
_SHIFT = 0.22  # of the log odds of the mean risk; or of a number, in root mean squared errors
_COVERAGES = (0.85, 0.95)
_ENOUGH = 100  # patients of each outcome, to validate on


def excludes(value: Estimate, target: float) -> bool:
    return bool(value.lower > target or value.upper < target)


def discrimination(judged: Judged, say: Say) -> Iterator[str]:
    value, family, words = judged.headline, judged.family, headline_words(judged, say)
    if value.upper < family.chance and family.headline != "r2":
        yield say(
            "The model ranks patients the wrong way round, with {headline}. Check how the outcome "
            "and the predictors are coded.",
            headline=words,
        )
    elif not value.lower > family.chance:
        yield say("With {headline}, the model cannot be told from chance.", headline=words)
    elif value.estimate < _WEAK[family.headline]:
        yield say("With {headline}, the model tells patients apart only weakly.", headline=words)


def calibration(judged: Judged, say: Say) -> Iterator[str]:
    for label, found in judged.by_dichotomy.items():
        predicted, observed = judged.mean_risks(label)
        if (
            excludes(found["observed_expected"], 1)
            and abs(logit(predicted) - logit(observed)) > _SHIFT
        ):
            values = {
                "event": dichotomy_words(judged.family.outcome, label, say),
                "predicted": percent(predicted),
                "observed": percent(observed),
            }
            yield (
                say(
                    "Risks of {event} are too high: they average {predicted}, against {observed} "
                    "observed.",
                    **values,
                )
                if predicted > observed
                else say(
                    "Risks of {event} are too low: they average {predicted}, against {observed} "
                    "observed.",
                    **values,
                )
            )
    yield from _slope(judged, say)
    if "rmse" in judged.performance:
        yield from _errors(judged, say)


def few_to_validate(judged: Judged, say: Say) -> Iterator[str]:
    sizes = judged.class_sizes
    if (fewest := sizes[1] if judged.family.outcome.time else sizes.min()) < _ENOUGH:
        yield (
            say(
                "The sample is small for a validation: its smallest outcome group has {n:,} "
                "patient{n:plural}, and at least {enough} are usually advised.",
                n=fewest,
                enough=_ENOUGH,
            )
            if len(sizes) > 1
            else say("With {n:,} patients, the sample is small for a validation.", n=fewest)
        )


def _slope(judged: Judged, say: Say) -> Iterator[str]:
    """Of several classes, cuts or horizons, the furthest from 1."""
    outcome = judged.family.outcome
    slopes = {
        dichotomy_words(outcome, label, say): found["calibration_slope"]
        for label, found in judged.by_dichotomy.items()
    }
    if outcome.family == "gaussian":
        slopes = {outcome.name: judged.performance["calibration_slope"]}
    clear = [
        k
        for k, each in slopes.items()
        if excludes(each, 1) and not _SLOPES[0] <= each.estimate <= _SLOPES[1]
    ]
    if clear and judged.headline.lower > judged.family.chance:
        target = max(clear, key=lambda k: abs(slopes[k].estimate - 1))
        values = {
            "target": target,
            "slope": say.measure("calibration_slope", slopes[target], level=LEVEL),
        }
        if slopes[target].estimate < 1:
            yield say(
                "Predictions of {target} are too extreme: the calibration slope is {slope}.",
                **values,
            )
        else:
            yield say(
                "Predictions of {target} are too close to the average: the calibration slope is "
                "{slope}.",
                **values,
            )


def _errors(judged: Judged, say: Say) -> Iterator[str]:
    bias, rmse, coverage = (
        judged.performance[k] for k in ("calibration_intercept", "rmse", "interval_coverage")
    )
    if excludes(bias, 0) and abs(bias.estimate) > _SHIFT * rmse.estimate:
        if bias.estimate < 0:
            yield say(
                "Predictions are too high, by {amount} on average.", amount=number(-bias.estimate)
            )
        else:
            yield say(
                "Predictions are too low, by {amount} on average.", amount=number(bias.estimate)
            )
    if excludes(coverage, 0.9) and not _COVERAGES[0] <= coverage.estimate <= _COVERAGES[1]:
        yield say(
            "The 90% prediction intervals hold the true value for {share} of patients.",
            share=percent(coverage.estimate),
        )


def blank_terms(equation: Equation, say: Say) -> Iterator[str]:
    design = equation.design
    if names := [design.variables[term.variable].name for term in design.terms if term.blank]:
        yield say(
            "A missing value itself counts as evidence for {names}. Which tests are done reflects "
            "local practice, so this may not carry over to another hospital.",
            names=say.listing(names, 5),
        )


def score_sentence(
    column: str, rows: int, key: str, own: Estimate, gain: Estimate, say: Say
) -> str:
    """An existing score against the model, in the headline measure `key`."""
    sentence = say(
        "In the {n:,} patients who had it, the existing score {column} had {measure} {value}, and "
        "the model differed from it by {gain}.",
        n=rows,
        column=column,
        measure=say.title(key),
        value=say.measure(key, own, level=LEVEL),
        gain=say.measure(key, gain, signed=True, level=LEVEL),
    )
    backwards = say(
        "That score falls as the outcome worsens, so this comparison is unfair to it unless it is "
        "reversed."
    )
    return say.sentences([sentence, backwards * bool(key != "r2" and own.estimate < 0.5)])

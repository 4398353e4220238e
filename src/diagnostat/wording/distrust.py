"""Signs, in any cohort's results, that a model should not be relied on.

Each needs a departure that is both clear and large, so a large cohort raises none for a trifle.
"""

import math
from collections.abc import Iterator

from scipy.special import logit

from diagnostat.equation.equation import Equation
from diagnostat.judging.judged import Judged
from diagnostat.text.language import Say
from diagnostat.text.numbers import number, percent, whole_parts
from diagnostat.validation.intervals import Estimate
from diagnostat.wording.log_outcome import scale_name
from diagnostat.wording.outcomes import dichotomy_words, horizon_words
from diagnostat.wording.phrases import LEVEL, headline_words

_WEAK = {"auc": 0.65, "c_index": 0.6, "r2": 0.1, "log_r2": 0.1}
_SLOPES = (0.8, 1.25)
_SHIFT = 0.22  # of the log odds of the mean risk; or of a number, in root mean squared errors
_COVERAGES = (0.85, 0.95)
_ENOUGH = 100  # patients of each outcome, to validate on
_FEW_BY_HORIZON = 50  # events; with fewer, a sensitivity is uncertain by over 10 points
_HARDLY = 0.2  # patients who are given a class, for each one who has it


def excludes(value: Estimate, target: float) -> bool:
    return bool(value.lower > target or value.upper < target)


def discrimination(judged: Judged, say: Say) -> Iterator[str]:
    yield from (
        _headline(judged, say) if judged.headline.has_interval else [no_interval(judged, say)]
    )
    yield from _one_sided(judged, say)
    if judged.family.outcome.classes:
        yield from _seldom_predicted(judged, say)


def no_interval(judged: Judged, say: Say) -> str:
    """Why the headline has no interval, which is no evidence that the model fails."""
    measure, why = say.title(judged.family.headline), _why_undefined(judged, say)
    if math.isnan(judged.headline.estimate):
        return say("The {measure} could not be computed. {why}", measure=measure, why=why)
    return say(
        "The model had {headline}, but no confidence interval could be computed. {why}",
        headline=headline_words(judged, say),
        why=why,
    )


def _why_undefined(judged: Judged, say: Say) -> str:
    outcome = judged.family.outcome
    if judged.patients < 2:
        return say("All the records are of one patient.")
    if outcome.facts.is_amount:
        if math.isnan(judged.headline.estimate):
            return say("The outcome is the same in every patient.")
        return say(
            "Every prediction was exact. Check that no predictor was worked out from the outcome."
        )
    sizes = zip(judged.family.strata_labels, judged.class_sizes, strict=True)
    if single := [f"{outcome.name} = {label}" for label, size in sizes if size == 1]:
        return say("Only one patient has {names}.", names=say.listing(single))
    return say("Too few patients with different outcomes can be compared.")


def _one_sided(judged: Judged, say: Say) -> Iterator[str]:
    """The classes, cuts and horizons that the tables and figures have to leave out."""
    for label, (without, having) in judged.sides.items():
        target = dichotomy_words(judged.family.outcome, label, say)
        if not having:
            yield say("No patient had {target}, so its risks could not be judged.", target=target)
        elif not without:
            yield say(
                "No patient is known to be free of {target}, so its risks could not be judged.",
                target=target,
            )


def _seldom_predicted(judged: Judged, say: Say) -> Iterator[str]:
    outcome, counts, said = judged.family.outcome, judged.by_class.counts, False
    for k, label in enumerate(outcome.classes):
        having, given = round(counts[k].sum()), counts[:, k].sum()
        if given >= _HARDLY * having:
            continue
        values = {"name": f"{outcome.name} = {label}", "n": having}
        if given:
            yield say(
                "The model hardly ever predicts {name}: it finds {found:,} of the {n:,} who have "
                "it.",
                found=whole_parts(counts[k])[k],
                **values,
            )
        else:
            yield say(
                "The model never predicts {name}: it finds 0 of the {n:,} who have it.", **values
            )
        said = True
    if said:
        yield say("Use each category's probability, and not only the likeliest category.")


def _headline(judged: Judged, say: Say) -> Iterator[str]:
    value, family, words = judged.headline, judged.family, headline_words(judged, say)
    if value.upper < family.chance and not family.facts.is_amount:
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


def few_by_horizon(judged: Judged, say: Say) -> Iterator[str]:
    """A survival model is fitted on all events, but judged mostly on the early ones."""
    early, events = judged.events_by_horizon, judged.events
    if early and events and early < min(events, _FEW_BY_HORIZON):
        yield say(
            "Only {early:,} of the {events:,} events occurred by {horizon}. The AUC, calibration "
            "and sensitivity at that time rest on those alone.",
            early=early,
            events=events,
            horizon=horizon_words(judged.family.outcome),
        )


def few_to_validate(judged: Judged, say: Say) -> Iterator[str]:
    sizes, outcome = judged.class_sizes, judged.family.outcome
    if outcome.time is not None:
        without, having = next(iter(judged.sides.values()))
        if min(without, having) < _ENOUGH:
            yield say(
                "The sample is small for a validation: by {horizon}, {having:,} had the event and "
                "{without:,} were known to be free of it. At least {enough} of each are usually "
                "advised.",
                horizon=horizon_words(outcome),
                having=having,
                without=without,
                enough=_ENOUGH,
            )
    elif (fewest := min(sizes)) < _ENOUGH:
        yield (
            say(
                "The sample is small for a validation: its smallest outcome group has {n:,} "
                "patient{n:plural}, and at least {enough} are usually advised.",
                n=fewest,
                enough=_ENOUGH,
            )
            if len(sizes) > 1
            else say(
                "With {n:,} patient{n:plural}, the sample is small for a validation.", n=fewest
            )
        )


def _slope(judged: Judged, say: Say) -> Iterator[str]:
    """Of several classes, cuts or horizons, the furthest from 1."""
    outcome = judged.family.outcome
    slopes = {
        dichotomy_words(outcome, label, say): found["calibration_slope"]
        for label, found in judged.by_dichotomy.items()
    }
    if outcome.facts.is_amount:
        slopes = {scale_name(outcome): judged.performance["calibration_slope"]}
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
    keys = "calibration_intercept", judged.family.loss_name, "interval_coverage"
    bias, rmse, coverage = (judged.performance[key] for key in keys)
    if excludes(bias, 0) and abs(bias.estimate) > _SHIFT * rmse.estimate:
        if judged.family.outcome.log:
            yield say(
                "Observed values are typically {ratio} times the predictions.",
                ratio=number(math.exp(bias.estimate)),
            )
        elif bias.estimate < 0:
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
    if names := [design.variables[j].name for j in design.blank_terms]:
        yield say(
            "A missing value itself counts as evidence for {names}. Which tests are done reflects "
            "local practice, so this may not carry over to another hospital.",
            names=say.listing(names, 5),
        )

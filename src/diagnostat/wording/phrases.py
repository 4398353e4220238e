"""Phrases that verdicts and manuscripts share."""

import math
from collections.abc import Iterator

from diagnostat.families.facts import Phrase
from diagnostat.judging.judged import Judged
from diagnostat.models.registry import title
from diagnostat.text.language import Say
from diagnostat.text.measures import MEASURES
from diagnostat.text.numbers import matching, percent, quantity
from diagnostat.wording.outcomes import horizon_words, target_words

LEVEL = 0.95
_CALIBRATED_SURVIVAL = Phrase(
    "The mean predicted risk of {target} was {predicted}, against a Kaplan–Meier estimate of "
    "{observed}, and the calibration slope was {slope}."
)
_CALIBRATED_INCIDENCE = Phrase(
    "The mean predicted risk of {target} was {predicted}, against an observed cumulative incidence "
    "of {observed}, and the calibration slope was {slope}."
)
_SURNAMES = ("Cox", "Fine–Gray", "Mahalanobis", "Bayesian")
_NOUNS = ("model", "equation", "score", "ensemble", "模型", "方程", "评分")


def title_in_sentence(model: str, say: Say) -> str:
    """A model's title, without the capital that only begins it, or begins a member of a blend."""
    return " + ".join(map(_in_sentence, say.note(title(model)).split(" + ")))


def _in_sentence(words: str) -> str:
    first = words.split()[0]
    return words[0].lower() + words[1:] if first.istitle() and first not in _SURNAMES else words


def model_words(model: str, say: Say) -> str:
    """As "the lasso model"."""
    if model == "intercept":
        return say("the model with no predictors")
    words = title_in_sentence(model, say)
    if any(noun in words for noun in _NOUNS):
        return say("the {name}", name=words)
    return say("the {name} model", name=words)


def size_words(judged: Judged, say: Say) -> str:
    size = say("{n:,} patient{n:plural}", n=judged.patients)
    if judged.patients < judged.rows:
        size = say("{rows:,} records of {patients}", rows=judged.rows, patients=size)
    if judged.events is None:
        return size
    if (early := judged.events_by_horizon) in (None, judged.events):
        return say("{patients} with {n:,} event{n:plural}", patients=size, n=judged.events)
    return say(
        "{patients} with {n:,} event{n:plural} ({early:,} by {horizon})",
        patients=size,
        n=judged.events,
        early=early,
        horizon=horizon_words(judged.family.outcome),
    )


def threshold_words(threshold: float) -> str:
    return quantity(100 * threshold, 3) + "%" if 0 < threshold < 0.1 else percent(threshold)


def headline_words(judged: Judged, say: Say) -> str:
    """As "an AUC of 0.81 (95% CI 0.76 to 0.85)"."""
    key = judged.family.headline
    value = say.measure(key, judged.headline, level=LEVEL)
    if key == "r2":
        return say("an R² of {value}", value=value)
    if key == "log_r2":
        return say("an R² on the log scale of {value}", value=value)
    if key == "c_index":
        return say("a C-index of {value}", value=value)
    if judged.family.outcome.classes:
        return say("a mean AUC of {value}", value=value)
    return say("an AUC of {value}", value=value)


def use_sentences(judged: Judged, say: Say) -> Iterator[str]:
    """What acting on the predictions comes to: at the threshold, by class, or in error."""
    found = {
        key: say.measure(key, each, level=LEVEL)
        for key, each in judged.performance.items()
        if key in MEASURES
    }
    cutoffs = judged.cutoffs
    if (early := judged.events_by_horizon) is not None:
        if not min(next(iter(judged.sides.values()))):
            return  # a caution says why
        yield say(
            "Sensitivity is for the {n:,} event{n:plural} by {horizon}.",
            n=early,
            horizon=horizon_words(judged.family.outcome),
        )
    if zones := judged.zones:
        yield say(
            "A risk below {lower} rules the outcome out, with a sensitivity of {sensitivity}. A "
            "risk of {upper} or more rules it in, with a specificity of {specificity}. That leaves "
            "{between} of patients undecided.",
            lower=threshold_words(cutoffs["threshold"]),
            upper=threshold_words(cutoffs["rule_in"]),
            sensitivity=say.measure(
                "sensitivity", zones.rule_out.measures["sensitivity"], level=LEVEL
            ),
            specificity=say.measure(
                "specificity", zones.rule_in.measures["specificity"], level=LEVEL
            ),
            between=percent(zones.shares["between"].estimate),
        )
    elif "sensitivity" in found:
        yield say(
            "With a risk of {threshold} or more counted as positive, sensitivity was {sensitivity} "
            "and specificity {specificity}.",
            threshold=threshold_words(cutoffs["threshold"]),
            sensitivity=found["sensitivity"],
            specificity=found["specificity"],
        )
    elif "accuracy" in found:
        yield say(
            "The likeliest category was the true one for {accuracy} of patients.",
            accuracy=found["accuracy"],
        )
    elif "log_r2" in found:
        yield say(
            "In the original units, the mean absolute error was {mae}. The 90% prediction "
            "interval, whose width follows the prediction, held the true value for {coverage} of "
            "patients.",
            mae=found["mae"],
            coverage=found["interval_coverage"],
        )
    elif "interval_coverage" in found and "lower" not in cutoffs:
        yield say(
            "The root mean squared error was {rmse}. The 90% prediction interval, whose width "
            "follows the prediction, held the true value for {coverage} of patients.",
            rmse=found["rmse"],
            coverage=found["interval_coverage"],
        )
    elif "interval_coverage" in found:
        lower, upper = matching([cutoffs["lower"], cutoffs["upper"]], None, signed=True)
        yield say(
            "The root mean squared error was {rmse}. The 90% prediction interval, from {lower} to "
            "{upper} around a prediction, held the true value for {coverage} of patients.",
            rmse=found["rmse"],
            lower=lower,
            upper=upper,
            coverage=found["interval_coverage"],
        )


def calibration_sentence(judged: Judged, say: Say) -> str:
    """Empty for several classes, which have a table of their own, and with nobody on one side."""
    found, first = judged.performance, next(iter(judged.sides), None)
    if "calibration_slope" not in found or (first is not None and first not in judged.dichotomies):
        return ""
    slope = say.measure("calibration_slope", found["calibration_slope"], level=LEVEL)
    if math.isnan(found["calibration_slope"].estimate):
        slope = say("not defined, since the predictions hardly vary or they separate the outcomes")
    if "log_r2" in found:
        return say("On the log scale, the calibration slope was {slope}.", slope=slope)
    if first is None:
        return say("The calibration slope was {slope}.", slope=slope)
    predicted, observed = judged.mean_risks(first)
    if (outcome := judged.family.outcome).time is not None:
        sentence = _CALIBRATED_INCIDENCE if outcome.facts.has_competing else _CALIBRATED_SURVIVAL
        shares = {"predicted": percent(predicted), "observed": percent(observed)}
        return say.note(sentence(target=target_words(outcome, say), **shares, slope=slope))
    return say(
        "The mean predicted risk was {predicted}, against {observed} observed, and the calibration "
        "slope was {slope}.",
        predicted=percent(predicted),
        observed=percent(observed),
        slope=slope,
    )


def applied_sentence(judged: Judged, model: str, say: Say) -> str:
    return say(
        "Applied unchanged to {patients}, {model} had {headline}.",
        patients=size_words(judged, say),
        model=model_words(model, say),
        headline=headline_words(judged, say),
    )


def in_plain_words(judged: Judged, say: Say) -> str:
    found = judged.performance
    if judged.zones or not all(
        key in found and found[key].estimate >= 0 for key in ("sensitivity", "specificity")
    ):
        return ""
    return say(
        "That is, it finds about {found:.0f} of every 100 patients who have the event, and wrongly "
        "flags about {flagged:.0f} of every 100 who do not.",
        found=100 * found["sensitivity"].estimate,
        flagged=100 - 100 * found["specificity"].estimate,
    )

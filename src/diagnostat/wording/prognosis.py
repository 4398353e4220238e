"""Follow-up and risk groups in words. Where events compete, nothing is called survival."""

from collections.abc import Iterator, Sequence

from diagnostat.families.outcome import Outcome
from diagnostat.judging.judged import Judged
from diagnostat.judging.prognosis import Prognosis
from diagnostat.tables.labelling.time_unit import time_unit
from diagnostat.text.language import Say
from diagnostat.text.numbers import p_statement, stated_percent
from diagnostat.validation.survival import median_follow_up
from diagnostat.wording.outcomes import duration_words, target_words
from diagnostat.wording.phrases import LEVEL


def risk_group_names(count: int, say: Say) -> list[str]:
    low, middle, high = say("Low risk"), say("Middle risk"), say("High risk")
    return {1: [say("All")], 2: [low, high], 3: [low, middle, high]}[count]


def follow_up_sentence(cohorts: Sequence[Judged], titles: Sequence[str], say: Say) -> str:
    """Empty for an outcome with no time. One cohort alone needs no title."""
    outcome = cohorts[0].family.outcome
    if outcome.time is None:
        return ""
    medians = [median_follow_up(each.predictions.y) for each in cohorts]
    texts = [say("not reached") if m is None else duration_words(outcome, m) for m in medians]
    if len(cohorts) > 1:
        pairs = zip(texts, titles, strict=True)
        texts = [say("{time} ({cohort})", time=text, cohort=title) for text, title in pairs]
    if time_unit(outcome) is None:
        return say(
            "The median follow-up ({name}) was {median}, by the reverse Kaplan–Meier method.",
            name=outcome.time,
            median=say.listing(texts),
        )
    return say(
        "The median follow-up was {median}, by the reverse Kaplan–Meier method.",
        median=say.listing(texts),
    )


def cuts_sentence(cuts: Sequence[float], outcome: Outcome, are_own: bool, say: Say) -> str:
    """`are_own` says that the cut-offs came from the patients who are judged by them."""
    values = {"target": target_words(outcome, say), "cuts": say.listing(map(stated_percent, cuts))}
    if are_own:
        return say(
            "Patients were divided into groups of about equal size by their predicted risk of "
            "{target}, at {cuts}.",
            **values,
        )
    return say(
        "Patients were grouped by their predicted risk of {target}, at {cuts}. These round "
        "cut-offs divide the patients that the model was built on about equally, and were not "
        "chosen by their outcomes.",
        **values,
    )


def ratio_sentences(judged: Judged, found: Prognosis, say: Say) -> Iterator[str]:
    names, (reference, *others) = risk_group_names(len(found.cuts) + 1, say), found.groups
    ratios = [
        say(
            "{ratio} at {group}",
            ratio=say.estimate(each.ratio, "ratio", level=LEVEL),
            group=names[each.position].lower(),
        )
        for each in others
        if each.ratio is not None and each.ratio.estimate > 0
    ]
    if ratios:
        yield say(
            "{cohort}: against patients at {reference}, the {measure} was {ratios}.",
            cohort=judged.title,
            reference=names[reference.position].lower(),
            measure=judged.family.facts.effect.abbreviation,
            ratios=say.listing(ratios),
        )


def curves_test_sentence(p: float, outcome: Outcome, say: Say) -> str:
    if not p >= 0:
        return ""
    if outcome.facts.has_competing:
        return say("Gray's test gave {p}.", p=p_statement(p))
    return say("Log-rank {p}.", p=p_statement(p))

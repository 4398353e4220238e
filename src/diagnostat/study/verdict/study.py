"""A study's verdict: the model, how well it works, and what would make us distrust it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from diagnostat.messages import Note
from diagnostat.models.registry import title
from diagnostat.study.analyses.judged import Judged
from diagnostat.study.nested import RECOMMENDED
from diagnostat.study.verdict import distrust
from diagnostat.study.verdict.cautions import study_cautions
from diagnostat.study.verdict.cohorts import cohort_sentence, judged_cohorts
from diagnostat.study.verdict.wording import (
    LEVEL,
    headline_words,
    in_plain_words,
    model_words,
    size_words,
    target_words,
    use_sentences,
)
from diagnostat.text.blocks import Block, Bullets, Cautions, Paragraph, Table
from diagnostat.text.brief import Brief
from diagnostat.text.language import Say
from diagnostat.text.numbers import fixed, percent

if TYPE_CHECKING:
    from diagnostat.study.result import StudyResult

_KINDS = {
    "binomial": Note("a logistic regression"),
    "gaussian": Note("a linear regression"),
    "multinomial": Note("a multinomial logistic regression"),
    "ordinal": Note("a proportional odds regression"),
    "cox": Note("a Cox regression"),
}


def study_title(result: "StudyResult", say: Say) -> str:
    outcome = target_words(result.cohort.outcome, say)
    return say("Development and validation of a prediction model for {outcome}", outcome=outcome)


def study_brief(result: "StudyResult", say: Say) -> Brief:
    keys = result.family.headline, result.family.loss_name
    rows = [
        [say.note(title(name)), name, *(say.measure(key, each.held_out[key]) for key in keys)]
        for name, each in result.models.items()
    ]
    whole = [say.measure(key, result.procedure.held_out[key]) for key in keys]
    header = [say("Model"), say("Name"), *map(say.title, keys)]
    rows.insert(0, [say("Recommended, chosen anew in each fold"), RECOMMENDED, *whole])
    notes = [
        *result.cohort.set_aside_notes,
        *(n for n in result.notes if n not in result.cohort.cautions),
    ]
    blocks = [
        *study_verdict(result, judged_cohorts(result), say),
        Table(say("Held-out performance (95% CI)"), header, rows, text_columns=2),
        Bullets([say.note(note) for note in notes]),
    ]
    return Brief(study_title(result, say), blocks)


def study_verdict(result: "StudyResult", cohorts: list[Judged], say: Say) -> list[Block]:
    paragraphs = [_model(result, say), _performance(result, cohorts, say), _rivals(result, say)]
    return [
        *(Paragraph(text) for text in map(say.sentences, paragraphs) if text),
        Cautions(say("Reasons for caution"), list(study_cautions(result, cohorts, say))),
    ]


def _model(result: "StudyResult", say: Say) -> Iterator[str]:
    outcome, final = target_words(result.cohort.outcome, say), result.final
    if not result.predicts:
        yield say(
            "Nothing predicts {outcome} reliably in these data: on patients that it had not seen, "
            "the model did not do clearly better than chance. It should not be used.",
            outcome=outcome,
        )
        return
    names = [result.cohort.variables[j].name for j in final.equations[final.readable].used]
    values = {"outcome": outcome, "model": model_words(result.recommended, say)}
    if result.recommended != final.readable:
        yield say(
            "To predict {outcome}, we recommend {model}, which cannot be written as one equation.",
            **values,
        )
        if names:
            yield say("The best that can is {model}.", model=model_words(final.readable, say))
    elif result.recipe.choice == "specified":
        yield say(
            "The model for {outcome} is {kind} whose predictors were specified in advance.",
            kind=_KINDS[result.family.name],
            **values,
        )
    elif result.recommended in ("short", "full"):
        yield say(
            "To predict {outcome}, we recommend {model}, which is {kind}.",
            kind=_KINDS[result.family.name],
            **values,
        )
    else:
        yield say("To predict {outcome}, we recommend {model}.", **values)
    if names:
        yield say(
            "It uses {n} variable{n:plural}: {names}.", n=len(names), names=say.listing(names, 10)
        )
    if result.recommended == "score":
        yield positive_total(result, say)


def positive_total(result: "StudyResult", say: Say) -> str:
    """The points score's own threshold, as a total."""
    card = result.card
    if card is None or (threshold := result.final.rules["score"].cutoffs.get("threshold")) is None:
        return ""
    positive = card.totals[result.family.columns(card.scores)[""] >= threshold]
    return say("A total of {n} or more counts as positive.", n=positive[0]) if positive.size else ""


def _performance(result: "StudyResult", cohorts: list[Judged], say: Say) -> Iterator[str]:
    own, *others = cohorts
    values = {"patients": size_words(own, say), "headline": headline_words(own, say)}
    if result.scheme.kind == "holdout":
        yield say("On a held-out sample of {patients}, it had {headline}.", **values)
    else:
        yield say("In cross-validation on {patients}, it had {headline}.", **values)
    if result.predicts:
        yield from use_sentences(own, say)
        yield in_plain_words(own, say)
    for each in others:
        yield cohort_sentence(each, say)
    if result.recipe.prevalence is not None:
        yield say(
            "Risks, predictive values and net benefit are for a population in which {prevalence} "
            "have the event; in this sample, {share} do.",
            prevalence=percent(result.recipe.prevalence),
            share=percent(result.cohort.y.mean()),
        )


def _rivals(result: "StudyResult", say: Say) -> Iterator[str]:
    key = result.family.headline
    if result.predicts and result.recipe.choice != "specified":
        yield challenger_sentence(result, say)
    yield added_value_sentence(result, say)
    for score in result.comparisons:
        yield distrust.score_sentence(
            score.column,
            len(score.rows),
            key,
            score.performance[key],
            score.gains[RECOMMENDED][key],
            say,
        )


def added_value_sentence(result: "StudyResult", say: Say) -> str:
    if (found := result.added_value) is None:
        return ""
    key = result.family.headline
    return say(
        "A base model of {base} had a held-out {measure} of {value}. Adding {added} changed it by "
        "{gain}.",
        base=say.listing(found.base, 6),
        added=say.listing(found.added)
        if len(found.added) <= 4
        else say("the other {n} candidate predictors", n=len(found.added)),
        measure=say.title(key),
        value=fixed(found.performance[key].estimate),
        gain=say.measure(key, found.gains[key], signed=True, level=LEVEL),
    )


def challenger_sentence(result: "StudyResult", say: Say) -> str:
    key, better = result.family.headline, result.better_than_recommended
    if not better:
        others = len(result.models.keys() - {"intercept", result.recommended})
        return say("No other model, of {n} tried, was clearly better.", n=others) * bool(others)
    best = max(better, key=lambda name: result.models[name].versus_recommended[key].estimate)
    return say(
        "However, {model} was clearly better, by {gain} in {measure}, with no allowance for the "
        "number of models compared.",
        model=model_words(best, say),
        gain=say.measure(key, result.models[best].versus_recommended[key], level=LEVEL),
        measure=say.title(key),
    )

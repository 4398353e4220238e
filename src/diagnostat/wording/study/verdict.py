"""A study's verdict: the model, how well it works, and what would make us distrust it."""

from collections.abc import Iterator

from diagnostat.judging.judged import Judged
from diagnostat.models.registry import title
from diagnostat.study.nested import RECOMMENDED
from diagnostat.study.result import StudyResult
from diagnostat.text.blocks import Block, Bullets, Cautions, Paragraph, TableBlock
from diagnostat.text.brief import Brief
from diagnostat.text.language import Say
from diagnostat.text.numbers import fixed, percent
from diagnostat.wording.competing import incidence_sentence
from diagnostat.wording.log_outcome import typical_sentence
from diagnostat.wording.outcomes import subject_words
from diagnostat.wording.phrases import (
    LEVEL,
    headline_words,
    in_plain_words,
    size_words,
    use_sentences,
)
from diagnostat.wording.scores import score_sentences
from diagnostat.wording.study.cautions import study_cautions
from diagnostat.wording.study.cohorts import (
    cohort_sentence,
    is_split,
    judged_cohorts,
    titled_cohorts,
)
from diagnostat.wording.study.model import (
    challenger_sentence,
    model_sentences,
    own_figures,
    yardstick_sentence,
)
from diagnostat.wording.study.optimism import corrected_sentence
from diagnostat.wording.study.unsaved import unsaved_sentence


def study_title(result: StudyResult, say: Say) -> str:
    outcome = subject_words(result.cohort.outcome, say)
    return say("Development and validation of a prediction model for {outcome}", outcome=outcome)


def study_brief(result: StudyResult, say: Say) -> Brief:
    notes = [
        *result.cohort.set_aside_notes,
        *(n for n in result.notes if n not in result.cohort.cautions),
    ]
    cohorts = judged_cohorts(result)
    blocks = [
        *study_verdict(result, cohorts, say),
        *_tables(result, say),
        Bullets([say.note(note) for note in notes]),
    ]
    cautions = tuple(study_cautions(result, cohorts, say))
    validations = tuple(cohort_sentence(each, say) for each in cohorts[1:])
    return Brief(study_title(result, say), blocks, cautions, validations)


def _tables(result: StudyResult, say: Say) -> Iterator[TableBlock]:
    keys = result.family.headline, result.family.loss_name
    header = [say("Model"), say("Name"), *map(say.title, keys)]
    captions = say("Held-out performance (95% CI)"), say("In the first repeat of the folds only")
    for caption, (whole, models) in zip(captions, result.by_folds, strict=False):
        rows = {(say.note(title(name)), name): each.held_out for name, each in models.items()}
        if result.recipe.chooses:
            rows = {(say("Recommended, chosen anew in each fold"), RECOMMENDED): whole} | rows
        cells = [[*names, *(say.measure(k, row[k]) for k in keys)] for names, row in rows.items()]
        yield TableBlock(caption, header, cells, text_columns=2)


def study_verdict(result: StudyResult, cohorts: list[Judged], say: Say) -> list[Block]:
    paragraphs = [
        [
            *model_sentences(result, say),
            typical_sentence(result.cohort.outcome, say) * result.predicts,
            unsaved_sentence(result, say),
        ],
        _performance(result, cohorts, say),
        _rivals(result, say),
    ]
    return [
        *(Paragraph(text) for text in map(say.sentences, paragraphs) if text),
        Cautions(say("Reasons for caution"), list(study_cautions(result, cohorts, say))),
    ]


def development_sentence(result: StudyResult, own: Judged, say: Say) -> str:
    values = {"patients": size_words(own, say), "headline": headline_words(own, say)}
    if is_split(result):
        return say(
            "In cross-validation within the training set of {patients}, the model had {headline}.",
            **values,
        )
    return say("In cross-validation on {patients}, the model had {headline}.", **values)


def _performance(result: StudyResult, cohorts: list[Judged], say: Say) -> Iterator[str]:
    own, *others = cohorts
    yield incidence_sentence(result.cohort.outcome)
    yield development_sentence(result, own, say)
    if result.predicts:
        yield from use_sentences(own, say)
        yield in_plain_words(own, say)
        yield own_figures(result, say)
    yield corrected_sentence(result, say)
    for each in others:
        yield cohort_sentence(each, say)
    if result.recipe.prevalence is not None:
        yield say(
            "Risks, predictive values and net benefit are for a population in which {prevalence} "
            "have the event; in this sample, {share} do.",
            prevalence=percent(result.recipe.prevalence),
            share=percent(result.cohort.y.mean()),
        )


def _rivals(result: StudyResult, say: Say) -> Iterator[str]:
    yield yardstick_sentence(result, say)
    if result.predicts or result.recipe.choice != "default":
        yield challenger_sentence(result, say)
    yield added_value_sentence(result, say)
    yield from score_sentences(result.comparisons, titled_cohorts(result), say)


def added_value_sentence(result: StudyResult, say: Say) -> str:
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

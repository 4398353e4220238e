"""What would make us distrust a study's model."""

from collections.abc import Iterator

import numpy as np

from diagnostat.judging.judged import Judged
from diagnostat.regression.assumptions import OVERALL
from diagnostat.study.recipe import count_terms
from diagnostat.study.result import StudyResult
from diagnostat.text.language import Say
from diagnostat.text.numbers import p_statement, percent
from diagnostat.validation.pooling import PooledCentres
from diagnostat.wording import distrust
from diagnostat.wording.collinearity import collinearity_cautions, reversal_sentences
from diagnostat.wording.study.cohorts import judged_alone
from diagnostat.wording.study.optimism import disagreement_sentence
from diagnostat.wording.study.selection import cap_sentence

_MOST_RECLASSIFIED, _MOST_I2, _ALPHA, _PER_TERM = 0.2, 0.5, 0.05, 10


def study_cautions(result: StudyResult, cohorts: list[Judged], say: Say) -> Iterator[str]:
    own, *others = cohorts
    yield from map(
        say.note,
        dict.fromkeys(
            [*result.cohort.cautions, *(result.inference.cautions if result.inference else ())]
        ),
    )
    yield from _sample_size(result, say)
    yield from filter(None, [cap_sentence(result, say), disagreement_sentence(result, say)])
    yield from distrust.few_by_horizon(own, say)
    if not result.predicts:
        return
    yield from distrust.discrimination(own, say)
    yield from distrust.calibration(own, say)
    if result.often_chose_another:
        alone = judged_alone(result)
        yield say(
            "The data did not settle which model is best, so this one's own figures flatter it."
        )
        for text in distrust.calibration(alone, say):
            yield say("{name}: {level}", name=alone.title, level=text)
    if not result.beats_one_risk:
        yield say(
            "It ranks patients, but its predictions are no better than the same one for all. "
            "Recalibrate it wherever it is used."
        )
    if (moved := result.stability.instability) and moved.reclassified > _MOST_RECLASSIFIED:
        yield say(
            "Individual risks are unstable: when the study was redrawn, {share} of patients "
            "crossed the threshold.",
            share=percent(moved.reclassified, 0),
        )
    yield from distrust.blank_terms(
        result.equation or result.final.equations[result.recipe.plain], say
    )
    # A regression's own cautions name any high inflation factors.
    tell = collinearity_cautions if result.inference is None else reversal_sentences
    yield from tell(result.collinearity, result.family.facts, say)
    yield from _assumptions(result, say)
    for each in others:
        for found in (distrust.discrimination, distrust.calibration, distrust.few_to_validate):
            yield from (
                say("{name}: {level}", name=each.title, level=text) for text in found(each, say)
            )
    if all(each.is_random for each in result.cohorts.values()) and result.scheme.kind != "split_by":
        yield say("It has not yet been tested on patients from another place or time.")


def _sample_size(result: StudyResult, say: Say) -> Iterator[str]:
    terms, size = count_terms(result.cohort), result.sample_size
    if size is not None and result.patients < size.needed:
        yield say(
            "The sample is small: for {terms} candidate term{terms:plural}, Riley's criteria ask "
            "for {needed:,} patients, and there are {patients:,}. Expect the result to change with "
            "more data.",
            terms=terms,
            needed=size.needed,
            patients=result.patients,
        )
    sizes = np.bincount(result.family.strata(result.cohort.y))
    if result.events is not None:
        count, words = result.events, say("{n:,} event{n:plural}", n=result.events)
    elif result.family.facts.has_effects_by_class:
        count, words = sizes.min(), say("{n:,} in the rarest category", n=sizes.min())
    else:
        count, words = result.patients, say("{n:,} patient{n:plural}", n=result.patients)
    if size is None and count < _PER_TERM * terms:
        yield say(
            "The sample is small: {size} for {terms:,} candidate term{terms:plural}, where ten for "
            "each is a common minimum. Expect the result to change with more data.",
            size=words,
            terms=terms,
        )


def _assumptions(result: StudyResult, say: Say) -> Iterator[str]:
    """That effects hold over time or over grades, and that the model suits every centre."""
    if untested := result.assumption_check.untested:
        yield say.note(untested)
    if (
        result.inference is None
        and (assumed := result.family.facts.assumption) is not None
        and result.assumption is not None
        and (p := result.assumption.loc[OVERALL, "p"]) < _ALPHA
    ):
        yield say(
            "{failure} ({p}), so {consequence}.",
            failure=assumed.failure,
            p=p_statement(p),
            consequence=assumed.consequence,
        )
    for among, found in pooled_centres(result, say).items():
        if varied := [
            key for key, each in found.items() if each.i2 > _MOST_I2 and each.p_value < _ALPHA
        ]:
            yield say(
                "Performance differs between {among}, in: {measures}.",
                among=among,
                measures=say.listing(map(say.title, varied)),
            )


def pooled_centres(result: StudyResult, say: Say) -> dict[str, dict[str, PooledCentres]]:
    """By what they are pooled over, in words."""
    found = {
        say("the levels of {column}", column=each.column): each.pooled
        for each in result.strata
        if each.column == result.scheme.column
    }
    found[say("the validation cohorts")] = result.pooled_cohorts
    return {among: each for among, each in found.items() if result.family.headline in each}

"""The Methods, written from what was run."""

import platform
from collections.abc import Iterator

import numpy as np

from diagnostat import __version__
from diagnostat.judging.judged import Judged
from diagnostat.models.imputed import FOLD_IMPUTATIONS
from diagnostat.report.analyses.study.learner_methods import library_methods, shap_methods
from diagnostat.report.analyses.study.model_methods import comparison_methods, development_sentences
from diagnostat.report.analyses.study.validation_methods import (
    threshold_sentences,
    validation_sentences,
)
from diagnostat.report.manuscript import cite
from diagnostat.report.parts.cohort import outcome_sentence
from diagnostat.report.parts.judging import measures_methods
from diagnostat.report.parts.patients import summaries_methods
from diagnostat.study.result import StudyResult
from diagnostat.text.blocks import Block, Heading, Paragraph
from diagnostat.text.language import Say
from diagnostat.wording.log_outcome import choice_methods, folds_sentence


def methods(result: StudyResult, judged: Judged, say: Say) -> Iterator[Block]:
    for heading, *paragraphs in (
        (say("Data"), _data(result, say)),
        (
            say("Model development"),
            _scale(result, say),
            development_sentences(result, say),
            comparison_methods(result, say),
        ),
        (
            say("Validation"),
            validation_sentences(result, say),
            [*measures_methods(judged, say), *threshold_sentences(result, say)],
            shap_methods(result, say),
            _software(result, say),
        ),
    ):
        yield Heading(heading)
        yield from map(Paragraph, filter(None, map(say.sentences, paragraphs)))


def _data(result: StudyResult, say: Say) -> Iterator[str]:
    cohort = result.cohort
    numeric = sum(not variable.levels for variable in cohort.variables)
    yield outcome_sentence(cohort.outcome, say)
    yield say(
        "We considered {count:,} candidate predictor{count:plural}, {numeric:,} of them "
        "continuous.",
        count=len(cohort.variables),
        numeric=numeric,
    )
    yield from cohort.decisions
    yield from _blanks(result, say)
    yield summaries_methods(
        cohort.patients is None and (cohort.outcome.time is None or bool(result.cohorts)), say
    )
    if result.sample_size is not None:
        yield say(
            "By the criteria of Riley and colleagues {riley}, {terms:,} candidate "
            "term{terms:plural} called for {needed:,} patients, at a Cox–Snell R² of {r2:.2f}.",
            riley=cite("riley2020"),
            terms=result.sample_size.parameters,
            needed=result.sample_size.needed,
            r2=result.sample_size.r2,
        )
        yield (
            say("That R² is 15% of the greatest possible, as they advise where none is known.")
            if result.sample_size.assumed
            else say(
                "That R² is of plain regression on all these terms in these patients, adjusted "
                "for overfitting."
            )
        )


def _scale(result: StudyResult, say: Say) -> Iterator[str]:
    outcome, folds = result.cohort.outcome, result.validation
    yield from choice_methods(outcome, result.plan.log_outcome, cite("box1964"), say)
    yield folds_sentence(outcome, folds.rescaled, folds.chosen.total(), say)


def _blanks(result: StudyResult, say: Say) -> Iterator[str]:
    cohorts = [result.cohort, *(each.cohort for each in result.cohorts.values())]
    if not any(np.isnan(each.values).any() for each in cohorts):
        return
    if result.inference is not None and result.inference.imputations:
        yield say(
            "The coefficients were estimated with multiple imputation, which was repeated with "
            "{count} imputations in each fold that had enough values to impute from. Otherwise, "
            "and to predict, a missing value was replaced by its expected value given the "
            "patient's other predictors, without the outcome.",
            count=FOLD_IMPUTATIONS,
        )
    elif result.recommended != "score":
        yield say(
            "A missing value was replaced by its expected value given the patient's other "
            "variables in the model, under a multivariate normal model that was fitted to the "
            "training data without the outcome."
        )
    if result.card is not None:
        yield say("In the points score, a missing value counted as the median or commonest level.")
    if names := result.recipe.use_blanks:
        yield say(
            "For {names}, being missing was itself a predictor.", names=say.listing(names, 30)
        )


def _software(result: StudyResult, say: Say) -> Iterator[str]:
    if result.inference is None:
        yield say(
            "Analyses used diagnostat {version} in Python {python}.",
            version=__version__,
            python=platform.python_version(),
        )
    yield library_methods(result, say)
    yield say("The random seed was {seed}.", seed=result.plan.seed)
    yield say("Reporting follows TRIPOD+AI {source}.", source=cite("collins2024"))

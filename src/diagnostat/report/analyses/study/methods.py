"""The Methods, written from what was run."""

import platform
from collections.abc import Iterator

from diagnostat import __version__
from diagnostat.models.registry import unresampled
from diagnostat.report.analyses.study.validation_methods import (
    threshold_sentences,
    validation_sentences,
)
from diagnostat.report.manuscript import cite
from diagnostat.report.parts.cohort import outcome_sentence
from diagnostat.report.parts.judging import measures_methods
from diagnostat.report.parts.patients import summaries_methods
from diagnostat.report.parts.regression_methods import regression_methods
from diagnostat.study.analyses.judged import Judged
from diagnostat.study.result import StudyResult
from diagnostat.study.verdict.wording import title_in_sentence
from diagnostat.text.blocks import Block, Heading, Paragraph
from diagnostat.text.language import Say
from diagnostat.text.numbers import stated_percent

_SOURCES = {
    "lasso": "tibshirani1996",
    "mcp": "zhang2010",
    "scad": "fan2001",
    "group_lasso": "yuan2006",
    "composite_mcp": "breheny2009",
    "group_bridge": "huang2009",
    "forest": "breiman2001",
    "catboost": "prokhorenkova2018",
}


def methods(result: StudyResult, judged: Judged, say: Say) -> Iterator[Block]:
    for heading, *paragraphs in (
        (say("Data"), _data(result, say)),
        (say("Model development"), _development(result, say), _candidates(result, say)),
        (
            say("Validation"),
            validation_sentences(result, say),
            [*measures_methods(judged, say), *threshold_sentences(result, say)],
            _software(result, say),
        ),
    ):
        yield Heading(heading)
        yield from (Paragraph(say.sentences(each)) for each in paragraphs)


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
    if result.incomplete_rows and result.inference is not None:
        yield say(
            "In validation and in prediction, missing values were replaced by the median or the "
            "commonest category of the training data."
        )
    elif result.incomplete_rows:
        yield say(
            "Missing values were replaced by the median or the commonest category of the training "
            "data."
        )
        yield say("A predictor missing in five or more patients also had a term for being missing.")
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


def _regression(result: StudyResult, say: Say) -> str:
    return {
        "binomial": say("logistic regression"),
        "gaussian": say("linear regression"),
        "multinomial": say("multinomial logistic regression"),
        "ordinal": say("proportional odds regression {source}", source=cite("mccullagh1980")),
        "cox": say("Cox regression {source}", source=cite("cox1972")),
    }[result.family.name]


def _development(result: StudyResult, say: Say) -> Iterator[str]:
    recipe, variables, regression = result.recipe, result.cohort.variables, _regression(result, say)
    if result.inference is not None:
        yield say("The model was specified in advance.")
        yield from regression_methods(result.inference, say)
    else:
        yield say("Equations were fitted by {regression}.", regression=regression)
    if {"full", "short", "score"} & {*recipe.models}:
        yield say(
            "A full equation held every predictor, with piecewise linear curves for continuous "
            "ones, under a Bayesian shrinkage prior whose strength was learnt from the data."
        )
    if "short" in recipe.models:
        yield say(
            "A short equation was derived from it by projection {source}: variables were added one "
            "at a time to reproduce its predictions.",
            source=cite("piironen2020"),
        )
    if "score" in recipe.models:
        yield say(
            "A points score was derived from the full equation by projection onto yes/no items, "
            "with whole points."
        )
    if recipe.choice == "default":
        yield say(
            "It was settled in advance that the short equation would be the final model, unless "
            "it clearly fell short of the full one."
        )
    elif recipe.choice == "compared":
        yield say(
            "The final model was the simplest whose loss in inner cross-validation was within one "
            "standard error of the best."
        )
    if recipe.size is not None:
        yield say("The number of variables or items was set at {n}.", n=recipe.size)
    if recipe.keep:
        yield say(
            "We kept {names} in every equation, without shrinkage.",
            names=say.listing(variables[j].name for j in recipe.keep),
        )
    if (groups := len(set(recipe.groups))) < len(variables):
        yield say("The variables formed {count} groups.", count=groups)
    if recipe.prevalence is not None:
        yield say(
            "Intercepts were shifted, and patients reweighted, to a prevalence of {value}.",
            value=stated_percent(recipe.prevalence),
        )


def _candidates(result: StudyResult, say: Say) -> Iterator[str]:
    recipe, fitted = result.recipe, result.final.fitted
    parts = [part for name, each in fitted.items() for part in each.weights or [name]]
    described = ["intercept", *["full", "short", "score"] * (recipe.choice == "default")]
    singles = [name for name in dict.fromkeys(map(unresampled, parts)) if name not in described]
    if recipe.choice == "specified" or not singles:
        return
    named = [
        say("{name} {source}", name=title_in_sentence(name, say), source=cite(_SOURCES[name]))
        if name in _SOURCES
        else title_in_sentence(name, say)
        for name in singles
    ]
    if recipe.choice == "default":
        yield say(
            "For comparison, we also fitted these models: {models}.", models=say.listing(named, 30)
        )
    else:
        yield say("The candidates were {models}.", models=say.listing(named, 30))
    if recipe.ridge:
        yield say("With so many predictors, ridge regression stood in for plain regression.")
    if result.paths:
        yield say(
            "Penalties acted on standardised predictors, and were tuned by {folds}-fold inner "
            "cross-validation.",
            folds=result.final.inner_folds,
        )
        yield say("The largest penalty within one standard error of the least loss was used.") * (
            recipe.lambda_rule == "1se"
        )
    if any(each.weights for each in fitted.values()):
        yield (
            say("Models were also averaged, with equal weights.")
            if recipe.weighting == "equal"
            else say(
                "Models were also averaged, with weights estimated from out-of-fold predictions."
            )
        )
    if any(name != unresampled(name) for name in recipe.models):
        yield say(
            "Where stated, the training data alone were resampled by SMOTE and edited nearest "
            "neighbours {source}, and risks were then recalibrated on real patients.",
            source=cite("chawla2002", "batista2004"),
        )


def _software(result: StudyResult, say: Say) -> Iterator[str]:
    if result.inference is None:
        yield say(
            "Analyses used diagnostat {version} in Python {python}.",
            version=__version__,
            python=platform.python_version(),
        )
    yield say("The random seed was {seed}.", seed=result.plan.seed)
    yield say("Reporting follows TRIPOD+AI {source}.", source=cite("collins2024"))

"""What the Methods say of how the final model was made, and of the models set beside it."""

from collections.abc import Iterator, Sequence

from diagnostat.models.registry import DEFAULT, PENALTIES, RESAMPLED, unresampled
from diagnostat.report.analyses.study.learner_methods import beside_methods, learner_sentences
from diagnostat.report.analyses.study.selection_methods import selection_methods
from diagnostat.report.manuscript import cite
from diagnostat.report.parts.regression_methods import regression_methods
from diagnostat.study.result import StudyResult
from diagnostat.text.language import Say
from diagnostat.text.numbers import stated_percent
from diagnostat.wording.phrases import model_words, title_in_sentence
from diagnostat.wording.study.selection import UNADJUSTED

_SOURCES = {
    "lasso": "tibshirani1996",
    "mcp": "zhang2010",
    "scad": "fan2001",
    "group_lasso": "yuan2006",
    "group_mcp": "huang2012",
    "group_scad": "huang2012",
    "composite_mcp": "breheny2009",
    "group_bridge": "huang2009",
    "forest": "breiman2001",
    "catboost": "prokhorenkova2018",
}


def development_sentences(result: StudyResult, say: Say) -> Iterator[str]:
    recipe = result.recipe
    yield from selection_methods(result, say)
    if recipe.choice == "selected":
        if result.inference is not None:
            yield from (*regression_methods(result.inference, say, selected=True), UNADJUSTED)
    elif result.inference is not None:
        yield say("The model was specified in advance.")
        yield from regression_methods(result.inference, say)
    elif recipe.choice == "default":
        yield from _described(result, [n for n in (*DEFAULT, "score") if n in recipe.models], say)
        yield say("It was settled in advance that the short equation would be the final model.")
    elif recipe.choice == "named":
        yield say(
            "The final model was {model}.",
            model=model_words(result.recommended, say),
        )
        yield from _described(result, recipe.eligible, say)
    else:
        yield say(
            "The candidates were {models}.", models=say.listing(_titles(recipe.eligible, say), 30)
        )
        yield from _described(result, recipe.eligible, say)
        yield say(
            "The final model was the simplest whose loss in inner cross-validation was within one "
            "standard error of the best."
        )
    yield from _constraints(result, say)


def comparison_methods(result: StudyResult, say: Say) -> Iterator[str]:
    recipe = result.recipe
    told = {"intercept", *recipe.eligible, *["score"] * (recipe.choice == "default")}
    others = [name for name in recipe.models if name not in told]
    if named := [_cited(name, say) for name in others]:
        yield say(
            "For comparison, we also fitted these models: {models}.", models=say.listing(named, 30)
        )
    yield from beside_methods(result, say)
    if recipe.lacks_catboost:
        yield say("CatBoost was not run, because it was not installed.")
    if recipe.choice != "default" and told.isdisjoint([*DEFAULT, "score"]):
        yield say(
            "The full equation is a Bayesian regression on every predictor, and the short one "
            "is its projection onto a few {source}.",
            source=cite("piironen2020"),
        )
    if recipe.selector is not None and recipe.challengers:
        yield say(
            "The selection did not apply to {models}, for which every predictor was a candidate.",
            models=say.listing(model_words(name, say) for name in recipe.challengers),
        )
    if recipe.ridge and recipe.plain in others:
        yield say("With so many predictors, ridge regression stood in for plain regression.")
    if recipe.choice == "default":
        yield from _tuning(result, say)
        yield _weighting(result, say)


def _parts(result: StudyResult, names: Sequence[str]) -> list[str]:
    return [part for name in names for part in result.final.fitted[name].weights or [name]]


def _described(result: StudyResult, names: Sequence[str], say: Say) -> Iterator[str]:
    """Each method once, however many of these models or their members use it."""
    fitted, regression = result.final.fitted, _regression(result, say)
    parts = _parts(result, names)
    singles = list(dict.fromkeys(map(unresampled, parts)))
    for name in filter(lambda name: fitted[name].weights, names):
        members = say.listing(_titles(list(fitted[name].weights), say), 30)
        if len(names) == 1:
            yield say("It was a weighted average of these models: {models}.", models=members)
        else:
            yield say(
                "In {model}, these models were averaged: {models}.",
                model=model_words(name, say),
                models=members,
            )
    if any(fitted[name].weights for name in names):
        yield _weighting(result, say)
    if result.recipe.plain in singles and result.recipe.ridge:
        yield say("With so many predictors, ridge regression stood in for plain regression.")
    elif result.recipe.plain in singles and result.recipe.selector:
        yield say("Plain {regression} held every selected predictor.", regression=regression)
    elif result.recipe.plain in singles:
        yield say("Plain {regression} held every predictor.", regression=regression)
    if penalties := [_cited(name, say) for name in singles if name in PENALTIES]:
        yield say(
            "Variables were selected, and their coefficients shrunk, by {regression} penalised "
            "with the {penalties}.",
            regression=regression,
            penalties=say.listing(penalties),
        )
    if "additive" in singles:
        yield say(
            "The sparse additive model was a {regression} with piecewise linear curves, whose "
            "pieces were selected by an elastic net.",
            regression=regression,
        )
    if penalties or "additive" in singles:
        yield from _tuning(result, say)
    yield from _bayesian(singles, regression, say)
    yield from _discriminants(singles, say)
    yield from learner_sentences(result, parts, say)
    if any(part.startswith(RESAMPLED) for part in parts):
        yield say(
            "The training data of each fit, and no held-out data, were resampled by SMOTE and "
            "edited nearest neighbours (SMOTE-ENN) {source}. Risks were then recalibrated on real "
            "patients.",
            source=cite("chawla2002", "batista2004"),
        )


def _regression(result: StudyResult, say: Say) -> str:
    facts = result.family.facts
    if facts.source is None:
        return say.note(facts.regression)
    return say("{name} {source}", name=facts.regression, source=cite(facts.source))


def _titles(names: Sequence[str], say: Say) -> list[str]:
    return [title_in_sentence(name, say) for name in names]


def _cited(name: str, say: Say) -> str:
    words = title_in_sentence(name, say)
    if name not in _SOURCES:
        return words
    return say("{name} {source}", name=words, source=cite(_SOURCES[name]))


def _tuning(result: StudyResult, say: Say) -> Iterator[str]:
    yield say(
        "Penalties acted on standardised predictors, and were tuned by {folds}-fold inner "
        "cross-validation.",
        folds=result.final.inner_folds,
    )
    if result.recipe.lambda_rule == "1se":
        yield say("The largest penalty within one standard error of the least loss was used.")
    else:
        yield say("The penalty with the least loss was used.")


def _weighting(result: StudyResult, say: Say) -> str:
    recipe = result.recipe
    what = say("risks") if recipe.scale == "probability" else say("linear predictors")
    if recipe.weighting == "equal":
        return say("The members' {what} were averaged with equal weights.", what=what)
    rule = {
        "log_loss": say("minimised the loss"),
        "squared_error": say("minimised the squared error"),
        "absolute_error": say("minimised the absolute error"),
        "inverse_variance": say("were inversely proportional to the squared error"),
        "recursive_equal": say("came from recursive equal weighting by the error"),
    }[recipe.weighting]
    fitted = result.final.fitted.values()
    return say.sentences(
        [
            say(
                "The members' {what} were averaged with weights that {rule} of out-of-fold "
                "predictions.",
                what=what,
                rule=rule,
            ),
            say("Where trees were among them, the weights were shrunk toward equal shares.")
            * any(each.weights and "shrinkage" in each.settings for each in fitted),
        ]
    )


def _bayesian(singles: list[str], regression: str, say: Say) -> Iterator[str]:
    if {*DEFAULT, "score"} & {*singles}:
        yield say(
            "A full equation was fitted by {regression}. It held every predictor, with piecewise "
            "linear curves for continuous ones, under a Bayesian shrinkage prior whose strength "
            "was learnt from the data.",
            regression=regression,
        )
        yield say(
            "Interactions among the strongest predictors were added only if the marginal "
            "likelihood favoured them, and were shrunk too."
        )
    if "short" in singles:
        yield say(
            "A short equation was derived from it by projection {source}: variables were added one "
            "at a time to reproduce its predictions.",
            source=cite("piironen2020"),
        )
        yield say("It could keep up to two interactions.")
    if "score" in singles:
        yield say(
            "A points score was derived from the full equation by projection onto yes/no items, "
            "with whole points."
        )


def _discriminants(singles: list[str], say: Say) -> Iterator[str]:
    if "hybrid_logistic" in singles:
        yield say(
            "In the hybrid with logistic regression first, that regression predicted for the half "
            "of patients whose risk was furthest from 0.5, and a discriminant for the others."
        )
    if "hybrid_discriminant" in singles:
        yield say(
            "In the hybrid with the discriminant first, the discriminant predicted for patients "
            "within the median distance of their class's centre, and logistic regression for the "
            "others."
        )
    if {"discriminant", "hybrid_logistic", "hybrid_discriminant"} & {*singles}:
        yield say(
            "The discriminant used each patient's Mahalanobis distance from each class's centre, "
            "with a pooled covariance and the classes' observed shares as priors."
        )


def _constraints(result: StudyResult, say: Say) -> Iterator[str]:
    """Only those that bear on a model which may be the final one."""
    recipe, variables = result.recipe, result.cohort.variables
    singles = {*map(unresampled, _parts(result, recipe.eligible))}
    selects = not singles.isdisjoint([*DEFAULT, "score", *PENALTIES, "additive"])
    if recipe.size is not None and singles & {"short", "score"}:
        yield say("The number of variables or items was set at {n}.", n=recipe.size)
    if recipe.keep and selects:
        yield say(
            "We kept {names} in every equation, without shrinkage.",
            names=say.listing(variables[j].name for j in recipe.keep),
        )
    if (groups := len(set(recipe.groups))) < len(variables) and selects:
        yield say("The variables formed {count} groups.", count=groups)
    if recipe.prevalence is not None:
        yield say(
            "Intercepts were shifted, and patients reweighted, to a prevalence of {value}.",
            value=stated_percent(recipe.prevalence),
        )

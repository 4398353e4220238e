"""Which model a study arrived at, and how it stands beside the others."""

from collections.abc import Iterator

from diagnostat.study.result import StudyResult
from diagnostat.text.language import Say
from diagnostat.text.numbers import fixed
from diagnostat.wording.card import total_rule
from diagnostat.wording.outcomes import target_words
from diagnostat.wording.phrases import (
    LEVEL,
    calibration_sentence,
    headline_words,
    model_words,
    use_sentences,
)
from diagnostat.wording.study.cohorts import judged_alone
from diagnostat.wording.study.failure import failure_sentences
from diagnostat.wording.study.selection import selection_sentence


def model_sentences(result: StudyResult, say: Say) -> Iterator[str]:
    outcome, choice = target_words(result.cohort.outcome, say), result.recipe.choice
    values = {"outcome": outcome, "model": model_words(result.recommended, say)}
    if not result.predicts:
        yield from (*failure_sentences(result, say), selection_sentence(result, say))
        return
    yield selection_sentence(result, say)
    if choice == "selected":
        yield say(
            "The model for {outcome} is a {kind} on the selected predictors.",
            kind=result.family.facts.regression,
            **values,
        )
    elif choice == "specified":
        yield say(
            "The model for {outcome} is a {kind} whose predictors were specified in advance.",
            kind=result.family.facts.regression,
            **values,
        )
    elif choice == "named":
        yield say("To predict {outcome}, we fitted {model}.", **values)
    elif choice == "default":
        yield say(
            "To predict {outcome}, we recommend {model}, which is a {kind}.",
            kind=result.family.facts.regression,
            **values,
        )
    else:
        yield say(
            "To predict {outcome}, the training data chose {model} from {n} candidates.",
            n=len(result.recipe.eligible),
            **values,
        )
    if result.recipe.ridge and result.recommended == result.recipe.plain:
        yield say("With so many predictors, ridge regression stood in for plain regression.")
    if (equation := result.equation) is None:
        yield say(
            "It cannot be written as one equation, so it has no nomogram or calculator. The saved "
            "model gives its predictions."
        ) * bool(result.saved_models)
        return
    names = [result.cohort.variables[j].name for j in equation.used]
    yield say("It uses {n} variable{n:plural}: {names}.", n=len(names), names=say.listing(names))
    if result.recommended == "score":
        yield card_rule(result, say)


def card_rule(result: StudyResult, say: Say) -> str:
    """The points score's own thresholds, as totals."""
    card, cutoffs = result.card, result.final.rules["score"].cutoffs
    if card is None:
        return ""
    return total_rule(card, result.family, cutoffs, say)


def own_figures(result: StudyResult, say: Say) -> str:
    """The headline is of choosing a model. Where folds often chose another, say how this did."""
    if not (result.predicts and result.often_chose_another):
        return ""
    folds, own = result.validation.chosen.total(), judged_alone(result)
    choice = say(
        "These figures include the choice of the model, which fell on another one in {others} of "
        "{folds} folds. On its own, {model} had {headline}, which is flattered by its win.",
        others=folds - result.validation.chosen[result.recommended],
        folds=folds,
        model=model_words(result.recommended, say),
        headline=headline_words(own, say),
    )
    return say.sentences([choice, calibration_sentence(own, say), *use_sentences(own, say)])


def comparator_words(result: StudyResult, say: Say) -> str:
    """Whose figures the headline is."""
    return say("the whole procedure") if result.often_chose_another else say("the final model")


def yardstick_sentence(result: StudyResult, say: Say) -> str:
    """Beside the user's own model: plain regression, and what a default study would recommend."""
    if result.recipe.choice == "default":
        return ""
    key, names = result.family.headline, [result.recipe.plain, result.final.default]
    figures = [
        say(
            "{value} for {model}",
            value=fixed(result.models[name].held_out[key].estimate),
            model=model_words(name, say),
        )
        for name in names
        if name not in (None, result.recommended) and name in result.models
    ]
    return say(
        "For comparison, the {measure} in the same folds was {figures}.",
        measure=say.title(key),
        figures=say.listing(figures),
    ) * bool(figures)


def challenger_sentence(result: StudyResult, say: Say) -> str:
    """It names a model whenever the tables show a gain whose interval excludes 0."""
    key, in_both = result.family.headline, result.better_than_recommended
    if not (better := in_both or result.beats_recommended(key)):
        others = len(result.models.keys() - {"intercept", result.recommended})
        if others == 1:
            return say("The one other model was not clearly better.") * result.predicts
        none = say("No other model, of {n} tried, was clearly better.", n=others)
        return none * (result.predicts and others > 0)
    best = max(better, key=lambda name: result.models[name].versus_recommended[key].estimate)
    values = {
        "model": model_words(best, say),
        "gain": say.measure(key, result.models[best].versus_recommended[key], level=LEVEL),
        "measure": say.title(key),
    }
    if in_both:
        return say(
            "However, {model} was clearly better, by {gain} in {measure}, with no allowance for "
            "the number of models compared.",
            **values,
        )
    return say(
        "However, {model} was better by {gain} in {measure}, with no allowance for the number of "
        "models compared. Its predictions were not clearly closer to the outcomes.",
        **values,
    )

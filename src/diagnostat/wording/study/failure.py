"""The verdict on a model that should not be used. It must agree with every printed interval."""

from collections.abc import Iterator

from diagnostat.study.result import StudyResult
from diagnostat.text.language import Say
from diagnostat.validation.intervals import Estimate, symmetric
from diagnostat.wording.outcomes import target_words
from diagnostat.wording.phrases import LEVEL, model_words


def failure_sentences(result: StudyResult, say: Say) -> Iterator[str]:
    family, key = result.family, result.family.headline
    outcome = target_words(result.cohort.outcome, say)
    model = model_words(result.recommended, say)
    if result.procedure.held_out[key].exceeds(family.chance):
        yield say(
            "No model for {outcome} can be recommended. Those fitted in the folds did better than "
            "chance, but the one fitted to all the patients kept no predictor.",
            outcome=outcome,
        )
        return
    figures = {name: each.held_out[key] for name, each in result.models.items()}
    figures.pop("intercept", None)
    above = {name: each for name, each in figures.items() if each.exceeds(family.chance)}
    is_own = result.recipe.choice != "default"
    has_signal = any(_is_beyond_luck(each, family.chance, len(figures)) for each in above.values())
    if is_own and (has_signal or (result.final.default or "full") in above):
        yield say(
            "On patients that it had not seen, {model} did not predict {outcome} clearly better "
            "than chance. It should not be used.",
            model=model,
            outcome=outcome,
        )
    elif has_signal:
        yield say(
            "On patients that it had not seen, the default model did not predict {outcome} clearly "
            "better than chance. It should not be used.",
            outcome=outcome,
        )
    else:
        yield say(
            "Nothing predicts {outcome} reliably in these data: on patients that it had not seen, "
            "the model did not do clearly better than chance. It should not be used.",
            outcome=outcome,
        )
    if result.is_constant and result.recommended != "intercept":
        yield say("The final model, {model}, kept no predictor.", model=model)
    if above:
        yield _best_sentence(result, above, has_signal, say)


def _is_beyond_luck(headline: Estimate, chance: float, n_models: int) -> bool:
    """With Bonferroni's allowance for the number of models."""
    return symmetric(headline.estimate - chance, headline.variance).p_value * n_models < 1 - LEVEL


def _best_sentence(
    result: StudyResult, above: dict[str, Estimate], has_signal: bool, say: Say
) -> str:
    best, key = max(above, key=lambda name: above[name].lower), result.family.headline
    values = {
        "model": model_words(best, say),
        "measure": say.title(key),
        "value": say.measure(key, above[best], level=LEVEL),
    }
    if has_signal:
        return say(
            "The {measure} of {model} was {value}, which is better than chance. To make that the "
            "final model, give {name} as `models`.",
            name=best,
            **values,
        )
    return say(
        "The {measure} of {model} was {value}, but among several models one can do that well by "
        "luck.",
        **values,
    )

"""What the Methods say of how the predictors were selected."""

from collections.abc import Iterator

from diagnostat.models.selection.selected import ROWS_PER_TERM
from diagnostat.report.manuscript import cite
from diagnostat.study.recipe import count_terms
from diagnostat.study.result import StudyResult
from diagnostat.text.language import Say


def selection_methods(result: StudyResult, say: Say) -> Iterator[str]:
    recipe, found = result.recipe, result.final.selected
    if recipe.selector is None or found is None:
        return
    describe = {"lasso": _lasso, "univariable": _univariable, "stepwise": _stepwise}
    yield from describe[recipe.selector.method](result, say)
    if recipe.keep:
        yield say(
            "We kept {names} in the model, whatever the selection.",
            names=say.listing((result.cohort.variables[j].name for j in recipe.keep), 30),
        )
    if result.incomplete_rows and found.p_values is None:
        yield say(
            "For the selection, a missing value was replaced by its expected value given the "
            "patient's other candidate predictors, without the outcome."
        )
    yield say("At most one term was selected for every three records.") * _is_limited(result)
    if recipe.named != (recipe.plain,):
        yield say("The models were then fitted to the selected predictors only.")
        yield say("Where none was selected, each model gave one prediction for everyone.") * (
            not found.variables
        )
    if recipe.choice != "selected":
        return
    if result.incomplete_rows and result.inference and not result.inference.imputations:
        yield say(
            "The selected predictors had no missing values. In validation, a selection that had "
            "some was fitted by multiple imputation."
        )
    elif result.inference is None:
        yield say(
            "Whatever was selected then entered a {regression}, with no penalty.",
            regression=result.family.facts.regression,
        )


def _is_limited(result: StudyResult) -> bool:
    """Whether the limit on terms could bind, in the published fit or in a fold."""
    selector = result.recipe.selector
    if selector is not None and selector.method == "stepwise":
        return selector.starts_empty
    fewest = min(rows.sum() for rows in result.scheme.training_rows())
    return bool(count_terms(result.cohort) > fewest // ROWS_PER_TERM)


def _has_categories(result: StudyResult) -> bool:
    return any(len(each.levels) > 2 for each in result.cohort.variables)


def _lasso(result: StudyResult, say: Say) -> Iterator[str]:
    yield say(
        "Predictors were selected by {regression} with the least absolute shrinkage and selection "
        "operator (lasso) {source}, on standardised terms.",
        regression=result.family.facts.regression,
        source=cite("tibshirani1996"),
    )
    if result.recipe.lambda_rule == "1se":
        yield say(
            "The penalty λ was the largest whose loss in {folds}-fold cross-validation was within "
            "one standard error of the least.",
            folds=result.final.inner_folds,
        )
    else:
        yield say(
            "The penalty λ was the one with the least loss in {folds}-fold cross-validation.",
            folds=result.final.inner_folds,
        )
    yield say("Predictors with a non-zero coefficient were selected.")
    if _has_categories(result):
        yield say("A categorical predictor was selected whole if any of its levels was.")


def _univariable(result: StudyResult, say: Say) -> Iterator[str]:
    assert result.recipe.selector is not None
    yield say(
        "Each candidate predictor was first fitted alone by {regression}, and those with "
        "P < {level:g} were selected.",
        regression=result.family.facts.regression,
        level=result.recipe.selector.level,
    )
    if _has_categories(result) or result.family.facts.has_effects_by_class:
        yield say("A predictor with several coefficients was tested, and selected, as a whole.")
    if result.incomplete_rows:
        yield say("Each test used the patients in whom that predictor was recorded.")
    if result.cohort.patients is not None:
        yield say("The tests allowed for repeated records of a patient.")


def _stepwise(result: StudyResult, say: Say) -> Iterator[str]:
    assert result.recipe.selector is not None
    regression = result.family.facts.regression
    if result.cohort.patients is None:
        yield say(
            "Predictors were selected by stepwise {regression} in both directions, to minimise "
            "Akaike's information criterion (AIC) {source}.",
            regression=regression,
            source=cite("akaike1974"),
        )
    else:
        yield say(
            "Predictors were selected by stepwise {regression} in both directions, to minimise the "
            "QIC {source}, a form of Akaike's information criterion that allows for repeated "
            "records of a patient.",
            regression=regression,
            source=cite("pan2001"),
        )
    if result.recipe.selector.starts_empty:
        yield say("The candidates were too many to fit together, so the search began with none.")
    else:
        yield say("The search began with all the candidates.")
    if _has_categories(result):
        yield say("A categorical predictor entered or left as a whole.")

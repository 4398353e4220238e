"""What the Methods say of the trees and the other flexible models, and of their SHAP values."""

from collections.abc import Callable, Collection, Iterable, Iterator
from importlib import import_module

from diagnostat.equation.equation import Equation
from diagnostat.fitted.composite import singles
from diagnostat.fitted.forest import Forest
from diagnostat.fitted.scaled import FARTHEST
from diagnostat.models import extreme_boosting, memorising, neural, tree
from diagnostat.models.registry import RESAMPLED, unresampled
from diagnostat.models.training import Settings
from diagnostat.models.trees import FEWEST_BEYOND
from diagnostat.report.manuscript import cite
from diagnostat.study.result import StudyResult
from diagnostat.text.language import Say
from diagnostat.text.numbers import quantity, stated_percent
from diagnostat.wording.phrases import model_words

_TREES = ("forest", "catboost", "xgboost", "tree")
_OWN_LIBRARY = {
    "catboost": ("catboost", "CatBoost"),
    "xgboost": ("xgboost", "XGBoost"),
    "forest": ("diagnostat", "diagnostat"),
}
_SCALED = ("svm", "knn", "neural")
_CALIBRATED = ("tree", *_SCALED)
_ON_RESIDUALS = ("forest", "catboost", *_CALIBRATED)


def beside_methods(result: StudyResult, say: Say) -> Iterator[str]:
    """Of the named models that could not be the final one."""
    recipe, fitted = result.recipe, result.final.fitted
    beside = [name for name in recipe.named if name not in recipe.eligible]
    if beside:
        yield say(
            "It was settled in advance that {models}, which would hold patients' records, could "
            "not be the final model.",
            models=say.listing(model_words(name, say) for name in beside),
        )
    parts = (part for name in beside for part in fitted[name].weights or [name])
    yield from learner_sentences(result, [p for p in parts if p not in recipe.eligible], say)


def learner_sentences(result: StudyResult, parts: Iterable[str], say: Say) -> Iterator[str]:
    """`parts` are single models."""
    fitted, names = result.final.fitted, dict.fromkeys(parts)
    # A model that found nothing to learn from has no settings.
    told = [n for n in names if unresampled(n) in _TELL and len(fitted[n].settings) > 1]
    for name in told:
        sentence = _TELL[unresampled(name)](fitted[name].settings, result, say)
        yield (
            say("With SMOTE-ENN: {text}", text=sentence) if name.startswith(RESAMPLED) else sentence
        )

    def among(kinds: Collection[str]) -> str | None:
        found = [model_words(n, say) for n in dict.fromkeys(map(unresampled, told)) if n in kinds]
        return say.listing(found, 10) if found else None

    if models := among(_TREES):
        yield say(
            "In {models}, each threshold of a number had at least {count} patients on either side "
            "of it.",
            models=models,
            count=FEWEST_BEYOND,
        )
    if models := among(_SCALED):
        yield say(
            "For {models}, numbers were standardised in the training data and limited to {limit} "
            "standard deviations, and categories were coded as indicators.",
            models=models,
            limit=FARTHEST,
        )
    if "classifiers" not in result.family.facts.supports and (models := among(_ON_RESIDUALS)):
        yield say(
            "For this kind of outcome, {models} did regression on the residuals of the model with "
            "no predictors.",
            models=models,
        )
    if models := among(_CALIBRATED):
        yield say(
            "The scores of {models} were recalibrated, by an intercept and a slope, on their "
            "predictions in inner cross-validation.",
            models=models,
        )


def library_methods(result: StudyResult, say: Say) -> str:
    """Another release of a library may grow other trees from the same seed."""
    asked = result.final.fitted.keys() - {*result.recipe.challengers}
    kinds = set(map(unresampled, asked)) & _TELL.keys()
    libraries = sorted({_OWN_LIBRARY.get(kind, ("sklearn", "scikit-learn")) for kind in kinds})
    return say(
        "The machine-learning models were fitted with {libraries}.",
        libraries=say.listing(f"{name} {import_module(m).__version__}" for m, name in libraries),
    ) * bool(libraries)


def _choices(values: Iterable[float], say: Say) -> str:
    return say.listing((quantity(each, 3) for each in sorted(values)), 10)


def _forest(settings: Settings, result: StudyResult, say: Say) -> str:
    return say(
        "The random forest {source} had {trees} trees, with at least {leaf} records in a "
        "leaf, and tried {columns} terms at each split. Its votes were recalibrated on "
        "patients whom the trees had not seen.",
        source=cite("breiman2001"),
        trees=settings["trees"],
        leaf=settings["leaf_size"],
        columns=settings["columns_per_split"],
    )


def _catboost(settings: Settings, result: StudyResult, say: Say) -> str:
    sentence = say(
        "CatBoost {source} boosted trees of depth {depth} at a learning rate of {rate}. "
        "Inner cross-validation chose {trees} trees, of at most {most}.",
        source=cite("prokhorenkova2018"),
        depth=settings["depth"],
        rate=quantity(settings["learning_rate"], 3),
        trees=settings["trees"],
        most=settings["most_trees"],
    )
    return say.sentences([sentence, _recalibration(settings, say)])


def _xgboost(settings: Settings, result: StudyResult, say: Say) -> str:
    sentence = say(
        "XGBoost {source} boosted trees on the likelihood of {regression}, at a learning rate of "
        "{rate}, with {rows} of the rows for each tree and {columns} of the terms for each split. "
        "Inner cross-validation chose a depth of {depth}, from {depths}, and {trees} trees, of at "
        "most {most}.",
        source=cite("chen2016"),
        regression=result.family.facts.regression,
        rate=quantity(settings["learning_rate"], 3),
        rows=stated_percent(extreme_boosting.ROW_SHARE),
        columns=stated_percent(round(settings["column_share"], 2)),
        depth=settings["depth"],
        depths=_choices(extreme_boosting.depths(result.recipe.n_rows), say),
        trees=settings["trees"],
        most=settings["most_trees"],
    )
    return say.sentences([sentence, _recalibration(settings, say)])


def _recalibration(settings: Settings, say: Say) -> str:
    return say("Its scores were recalibrated on the inner folds' predictions.") * (
        "recalibration_slope" in settings
    )


def _tree(settings: Settings, result: StudyResult, say: Say) -> str:
    return say(
        "The decision tree {source} had at least {leaf} records in a leaf. Inner cross-validation "
        "chose a depth of {depth}, of at most {most}.",
        source=cite("breiman1984"),
        leaf=settings["leaf_size"],
        depth=settings["depth"],
        most=max(tree.DEPTHS),
    )


def _neural(settings: Settings, result: StudyResult, say: Say) -> str:
    return say(
        "The neural network had one hidden layer of {units} tanh units, and was fitted by at most "
        "{steps} steps of L-BFGS. Inner cross-validation chose an L2 penalty of {decay}, from "
        "{decays}.",
        units=settings["units"],
        steps=neural.MOST_STEPS,
        decay=quantity(settings["weight_decay"], 3),
        decays=_choices(neural.DECAYS, say),
    )


def _svm(settings: Settings, result: StudyResult, say: Say) -> str:
    sentence = say(
        "The support vector machine {source} had a radial kernel. Inner cross-validation chose "
        "C = {cost}, from {costs}, and γ = {gamma}, from {widths} over the number of terms.",
        source=cite("cortes1995"),
        cost=quantity(settings["cost"], 3),
        costs=_choices(memorising.COSTS, say),
        gamma=quantity(settings["gamma"], 3),
        widths=_choices(memorising.WIDTHS, say),
    )
    weighted = say("It set each class against the rest, and weighted the two sides equally.")
    return say.sentences([sentence, weighted * ("classifiers" in result.family.facts.supports)])


def _knn(settings: Settings, result: StudyResult, say: Say) -> str:
    return say(
        "Nearest neighbours were found by Euclidean distance. Inner cross-validation chose "
        "k = {count}, of at most {most} or half the records in an inner training set.",
        count=settings["neighbours"],
        most=max(memorising.NEIGHBOURS),
    )


_TELL: dict[str, Callable[[Settings, StudyResult, Say], str]] = {
    "forest": _forest,
    "catboost": _catboost,
    "xgboost": _xgboost,
    "tree": _tree,
    "neural": _neural,
    "svm": _svm,
    "knn": _knn,
}


def shap_methods(result: StudyResult, say: Say) -> Iterator[str]:
    if not result.shap:
        return
    parts = [each for name in result.shap for each in singles(result.final.rules[name].model)]
    yield say(
        "We explained {models} by SHAP values {source}, computed after any recalibration, in the "
        "data used for fitting. A variable with several terms was given their sum.",
        models=say.listing(model_words(name, say) for name in result.shap),
        source=cite("lundberg2017"),
    )
    for name, each in result.shap.items():
        yield say(
            "For {model}, they were computed in a random sample of {count:,} records.",
            model=model_words(name, say),
            count=each.rows,
        ) * (each.rows < result.rows)
    if any(isinstance(each, Equation) for each in parts):
        yield say("For an equation, a term's SHAP value is exactly its departure from its mean.")
    if not all(isinstance(each, Equation) for each in parts):
        yield say(
            "For trees, they came from the exact, path-dependent TreeSHAP algorithm {source}.",
            source=cite("lundberg2020"),
        )
    if any(isinstance(each, Forest) and each.offset is None for each in parts):
        yield say(
            "Those of the trees' votes were multiplied by one factor for each patient, so that "
            "they summed to the log odds."
        )

"""The study's models by name: how each is fitted, and how simple it counts as."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cache, partial

from diagnostat.errors import DataError, require_choice
from diagnostat.linear.penalized.penalties import PENALTIES
from diagnostat.models import penalized as logistic_models
from diagnostat.models.blends import fit_blend
from diagnostat.models.boosting import fit_catboost
from diagnostat.models.discriminants import fit_discriminant
from diagnostat.models.forest import fit_forest
from diagnostat.models.recalibration import recalibrated
from diagnostat.models.resampling import resampled
from diagnostat.models.training import Fitted, Training


class Rank(IntEnum):
    """From the simplest kind of model to the most complex."""

    INTERCEPT = 0
    STRAIGHT = 1
    ADDITIVE = 2
    COMBINATION = 3
    DISCRIMINANT = 4
    TREES = 5
    ENSEMBLE = 6


_SINGLE: dict[str, tuple[Rank, Callable[[Training], Fitted]]] = {
    "intercept": (Rank.INTERCEPT, logistic_models.fit_intercept),
    "logistic": (Rank.STRAIGHT, logistic_models.fit_plain_logistic),
    **{
        name: (Rank.STRAIGHT, partial(logistic_models.fit_penalised, penalty=name))
        for name in PENALTIES
    },
    "additive": (Rank.ADDITIVE, logistic_models.fit_additive),
    "discriminant": (Rank.DISCRIMINANT, partial(fit_discriminant, first=None)),
    "hybrid_logistic": (Rank.DISCRIMINANT, partial(fit_discriminant, first="logistic")),
    "hybrid_discriminant": (Rank.DISCRIMINANT, partial(fit_discriminant, first="discriminant")),
    "forest": (Rank.TREES, fit_forest),
    "catboost": (Rank.TREES, fit_catboost),
}
_BLENDS = {"combination": Rank.COMBINATION, "ensemble": Rank.ENSEMBLE}
RESAMPLED = "smoteenn_"
TREE_FOLDS = 5
YARDSTICKS = ("intercept", "logistic")  # always fitted: the verdict and the comparison need them
DEFAULT_MODELS = (
    *YARDSTICKS,
    "lasso",
    "scad",
    "group_mcp",
    "group_bridge",
    "composite_mcp",
    "additive",
    "combination",
    "forest",
    "catboost",
    "ensemble",
)


def checked_models(asked: Sequence[str]) -> tuple[str, ...]:
    """The yardsticks, then the models asked for, each resampled one after its plain twin.

    A blend asked for with nothing to blend gets its usual members.
    """
    for name in asked:
        parts = name.split("+")
        for part in parts:
            require_choice("model", plain(part), [*_SINGLE, *(_BLENDS if len(parts) == 1 else ())])
        if len(set(parts)) < len(parts):
            raise DataError(f"The model {name!r} names a member twice. Name each once.")
    twinned = [each for name in asked for each in (plain(name), name)]
    usual = [
        member
        for name in twinned
        if name in _BLENDS and set(members(name, twinned)) <= set(YARDSTICKS)
        for member in members(name, DEFAULT_MODELS)
    ]
    return tuple(dict.fromkeys([*YARDSTICKS, *usual, *twinned]))


def plain(name: str) -> str:
    """The same model without resampling."""
    return "+".join(part.removeprefix(RESAMPLED) for part in name.split("+"))


def members(name: str, models: Sequence[str]) -> list[str]:
    """What a blend is made of, among the study's `models`. Empty for a single model."""
    if plain(name) not in _BLENDS:
        return name.split("+") if "+" in name else []
    parts = [part for model in models for part in model.split("+") if plain(part) not in _BLENDS]
    prefix = RESAMPLED if name != plain(name) else ""
    return list(dict.fromkeys(prefix + plain(part) for part in parts if rank(part) < rank(name)))


def rank(name: str) -> Rank:
    if "+" in name:
        return max(Rank.COMBINATION, *map(rank, name.split("+")))
    return _BLENDS[plain(name)] if plain(name) in _BLENDS else _SINGLE[plain(name)][0]


def has_trees(names: Sequence[str]) -> bool:
    return any(rank(name) >= Rank.TREES for name in names)


def fit_candidates(training: Training) -> dict[str, Fitted]:
    """Fit each model of the recipe. A member of several blends is fitted once."""
    models, fitted = training.recipe.models, dict[str, Fitted]()
    for_trees = training.with_fewer_folds(TREE_FOLDS)
    resampled_once = cache(lambda trees: resampled(for_trees if trees else training))

    def fit_single(name: str) -> Fitted:
        kind, fit = _SINGLE[plain(name)]
        trees = kind == Rank.TREES and for_trees is not training
        if name == plain(name):
            return fit(for_trees if trees else training)
        larger, outcome, notes = resampled_once(trees)
        raw = fit(larger)
        raw = replace(raw, notes=(*notes, *raw.notes), class_counts=outcome.counts)
        return replace(recalibrated(training, raw), uncalibrated=raw)

    for name in models:
        parts = members(name, models)
        for single in parts or [name]:
            if single not in fitted:
                fitted[single] = fit_single(single)
        if parts:
            fitted[name] = fit_blend(training, {part: fitted[part] for part in parts})
    return {name: fitted[name] for name in models}

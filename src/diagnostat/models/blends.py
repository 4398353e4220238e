"""Weighted averages of other candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from diagnostat.combination.weights import combine, cross_fitted, fit_weights
from diagnostat.equation.equation import Equation
from diagnostat.fitted.boosted import Boosted
from diagnostat.fitted.composite import Blend, Model, Recalibrated
from diagnostat.fitted.forest import Forest
from diagnostat.fitted.xgboosted import XgBoosted
from diagnostat.models.training import Fitted, Settings, Training

_HALF_TRUSTED_ROWS = 400  # weights fitted to this many rows count as much as equal shares


def fit_members(training: Training, members: Sequence[str]) -> Fitted:
    return fit_blend(training, {name: training.fit(name) for name in members})


def fit_blend(training: Training, members: Mapping[str, Fitted]) -> Fitted:
    """On the scale of the scores, equations combine into one equation."""
    fitted = _blend(training, members, None)
    if not any(member.uncalibrated for member in members.values()):
        return fitted
    raw = {name: member.uncalibrated or member for name, member in members.items()}
    uncalibrated = _blend(training, raw, np.array(list(fitted.weights.values())))
    counts = next(member.class_counts for member in members.values() if member.uncalibrated)
    return replace(fitted, class_counts=counts, uncalibrated=uncalibrated)


def _blend(training: Training, members: Mapping[str, Fitted], weights: np.ndarray | None) -> Fitted:
    recipe, settings = training.recipe, Settings()
    scores = np.stack([member.inner for member in members.values()], axis=-1)
    trees = np.array([_is_trees(member.model) for member in members.values()])
    if weights is not None:
        inner = combine(scores, weights, recipe.scale)
    elif trees.any() and recipe.weighting == "log_loss":
        settings["shrinkage"] = share = _HALF_TRUSTED_ROWS / (_HALF_TRUSTED_ROWS + len(scores))
        weights, inner = _shrunken(training, scores, trees, share)
    else:
        weights, inner = cross_fitted(
            scores,
            training.y,
            training.splits,
            recipe.weighting,
            recipe.scale,
            family=recipe.family,
        )
    models = [each.model for each, weight in zip(members.values(), weights, strict=True) if weight]
    equations = [model for model in models if isinstance(model, Equation)]
    model: Model = Blend(tuple(models), weights[weights > 0], recipe.scale)
    if len(equations) == len(models) and recipe.scale == "logit":
        model = Equation.weighted_sum(equations, weights[weights > 0])
    notes = tuple(note for member in members.values() for note in member.notes)
    return Fitted(model, inner, notes, settings, dict(zip(members, weights.tolist(), strict=True)))


def _shrunken(
    training: Training, scores: np.ndarray, trees: np.ndarray, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Cross-fitted weights, moved this share of the way toward equal parts.

    Each tree model is one part, and the best blend of all other members is one more.
    """
    scale = training.recipe.scale

    def best(members: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return fit_weights(members[rows], training.y[rows], scale=scale, family=training.family)

    def weigh(rows: np.ndarray) -> np.ndarray:
        parts = trees.astype(float)
        if not trees.all():
            parts[~trees] = best(scores[..., ~trees], rows)
        return (1 - share) * best(scores, rows) + share * parts / parts.sum()

    inner = training.out_of_fold(lambda train, held: combine(scores[held], weigh(train), scale))
    return weigh(training.rows), inner


def _is_trees(model: Model) -> bool:
    if isinstance(model, Recalibrated):
        return _is_trees(model.model)
    return isinstance(model, Forest | Boosted | XgBoosted)

"""Models made of other models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from diagnostat.combination.weights import combine, cross_fitted, fit_weights
from diagnostat.equation.equation import Equation
from diagnostat.models.boosting import Boosted
from diagnostat.models.forest import Forest
from diagnostat.models.recalibration import Recalibrated
from diagnostat.models.training import Fitted, Model, Training

_HALF_TRUSTED_ROWS = 400  # weights fitted to this many rows count as much as equal shares


@dataclass(frozen=True)
class Blend:
    members: tuple[Model, ...]
    weights: np.ndarray  # (n_members,), positive and summing to 1
    scale: str

    def scores(self, values: np.ndarray) -> np.ndarray:
        columns = np.column_stack([member.scores(values) for member in self.members])
        return combine(columns, self.weights, self.scale)


def fit_blend(training: Training, members: Mapping[str, Fitted]) -> Fitted:
    """On the logit scale, equations combine into one equation."""
    fitted = _blend(training, members, None)
    if not any(member.uncalibrated for member in members.values()):
        return fitted
    raw = {name: member.uncalibrated or member for name, member in members.items()}
    uncalibrated = _blend(training, raw, np.array(list(fitted.weights.values())))
    counts = next(member.class_counts for member in members.values() if member.uncalibrated)
    return replace(fitted, class_counts=counts, uncalibrated=uncalibrated)


def _blend(training: Training, members: Mapping[str, Fitted], weights: np.ndarray | None) -> Fitted:
    recipe, settings = training.recipe, {}
    log_odds = np.column_stack([member.inner for member in members.values()])
    if weights is None:
        trees = np.array([_is_trees(member.model) for member in members.values()])
        if trees.any() and recipe.weighting == "log_loss":
            settings["shrinkage"] = share = _HALF_TRUSTED_ROWS / (
                _HALF_TRUSTED_ROWS + len(log_odds)
            )
            weights, inner = _shrunken(training, log_odds, trees, share)
        else:
            weights, inner = cross_fitted(
                log_odds, training.y, training.splits, recipe.weighting, recipe.scale
            )
    else:
        inner = combine(log_odds, weights, recipe.scale)
    models = [each.model for each, weight in zip(members.values(), weights, strict=True) if weight]
    equations = [model for model in models if isinstance(model, Equation)]
    model: Model = Blend(tuple(models), weights[weights > 0], recipe.scale)
    if len(equations) == len(models) and recipe.scale == "logit":
        model = Equation.weighted_sum(equations, weights[weights > 0])
    notes = tuple(note for member in members.values() for note in member.notes)
    return Fitted(model, inner, notes, settings, dict(zip(members, weights.tolist(), strict=True)))


def _shrunken(
    training: Training, log_odds: np.ndarray, trees: np.ndarray, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Cross-fitted weights, moved this share of the way toward equal parts.

    Each tree model is one part, and the best blend of all other members is one more.
    """
    y, scale = training.y, training.recipe.scale

    def weigh(rows: np.ndarray) -> np.ndarray:
        parts = trees.astype(float)
        if not trees.all():
            parts[~trees] = fit_weights(log_odds[np.ix_(rows, ~trees)], y[rows], scale=scale)
        best = fit_weights(log_odds[rows], y[rows], scale=scale)
        return (1 - share) * best + share * parts / parts.sum()

    inner = np.empty(len(y))
    for train, held_out in training.splits:
        inner[held_out] = combine(log_odds[held_out], weigh(train), scale)
    return weigh(training.rows), inner


def _is_trees(model: Model) -> bool:
    if isinstance(model, Recalibrated):
        return _is_trees(model.model)
    return isinstance(model, Forest | Boosted)

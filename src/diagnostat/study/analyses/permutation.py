"""How much a model leans on each variable: the held-out loss when its column is shuffled."""

from dataclasses import replace

import numpy as np
import pandas as pd

from diagnostat.families.family import Family
from diagnostat.fitted.composite import Model
from diagnostat.models.candidate import Complexity
from diagnostat.models.registry import complexity
from diagnostat.models.training import Recipe
from diagnostat.validation.intervals import symmetric
from diagnostat.validation.predictions import Predictions

MOST_VARIABLES = 500  # the work grows with their square
_SHUFFLED_ROWS = 200  # small folds are shuffled several times, up to this many rows
_CELLS_PER_CALL = 2_000_000


def permuted_models(recipe: Recipe) -> list[str]:
    """Each tree model, and whatever else may be the final model and has no equation."""
    if len(recipe.groups) > MOST_VARIABLES:
        return []
    trees = [name for name in recipe.models if complexity(name) == Complexity.TREES]
    least = Complexity.DISCRIMINANT if recipe.scale == "logit" else Complexity.COMBINATION
    return list(dict.fromkeys([*(n for n in recipe.eligible if complexity(n) >= least), *trees]))


def permutation_losses(
    family: Family, model: Model, values: np.ndarray, y: np.ndarray, seed: list[int]
) -> np.ndarray:
    """(n_variables, n_rows): each row's rise in loss when one variable is shuffled."""
    rng, (n_rows, n_variables) = np.random.default_rng([*seed, 0]), values.shape
    rounds = max(_SHUFFLED_ROWS // n_rows, 1)
    order = np.concatenate([rng.permutation(n_rows) for _ in range(rounds)])
    stacked, losses = np.tile(values, (rounds, 1)), []
    for batch in np.array_split(
        np.arange(n_variables), min(1 + n_variables * stacked.size // _CELLS_PER_CALL, n_variables)
    ):
        copies = np.tile(stacked, (len(batch), 1, 1))
        copies[np.arange(len(batch)), :, batch] = values[np.ix_(order, batch)].T
        scores = model.scores(copies.reshape(-1, n_variables)).reshape(-1, n_rows, *family.shape)
        losses += [family.loss(y, each) for each in scores]
    shuffled = np.reshape(losses, (n_variables, rounds, n_rows)).mean(axis=1)
    return shuffled - family.loss(y, model.scores(values))


def permutation_table(
    losses: np.ndarray, predictions: Predictions, names: list[str]
) -> pd.DataFrame:
    """`estimate`, `lower` and `upper` of the mean rise for each variable, the largest first."""
    sample = replace(predictions, prevalence=None)
    # However settled the model is, one variable's part in it may be all noise.
    rows = [
        symmetric(
            rises.mean(),
            sample.variance((rises - rises.mean())[None] / len(rises), instability=1.0),
        ).to_dict()
        for rises in losses
    ]
    return pd.DataFrame(rows, names, dtype=float).sort_values(
        "estimate", ascending=False, kind="stable"
    )

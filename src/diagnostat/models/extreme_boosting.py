"""XGBoost, on each family's own likelihood, with its depth and tree count chosen in inner folds."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from diagnostat.families.family import Intercept, with_intercept
from diagnostat.fitted.composite import Recalibrated
from diagnostat.fitted.xgboosted import XgBoosted, as_dmatrix
from diagnostat.models.recalibration import recalibrated
from diagnostat.models.training import Fitted, Settings, Training
from diagnostat.models.trees import for_trees, is_blind, without_extremes
from diagnostat.models.tuning import best_stage

if TYPE_CHECKING:
    from xgboost import Booster

MOST_TREES, RATE, ROW_SHARE = 200, 0.06, 0.8
_PERIOD = 10  # the tree counts that are compared are multiples of this


def depths(n_rows: int) -> tuple[int, ...]:
    return (2, 4) if n_rows <= 5_000 else (3, 6)


def fit_xgboost(training: Training) -> Fitted:
    training = for_trees(training)
    if is_blind(training):
        return training.fit("intercept")
    family, X, tried = training.family, training.matrix, depths(training.recipe.n_rows)
    # XGBoost takes a small gain for none, so a number is boosted in its standard deviations.
    unit = float(training.y.std() or 1.0) if family.facts.is_amount else 1.0
    scaled = replace(training, y=training.y / unit)
    column_share, starts = min(2 / X.shape[1] ** 0.5, 1.0), range(0, MOST_TREES, _PERIOD)
    staged = np.empty((len(tried), len(starts), training.n_real, *family.shape))
    for train, held_out in training.splits:
        new = as_dmatrix(X[held_out])
        for place, depth in enumerate(tried):
            booster, offset = boost(scaled, train, depth, MOST_TREES, column_share)
            steps = [
                booster.predict(new, output_margin=True, iteration_range=(k, k + _PERIOD))
                for k in starts
            ]
            totals = np.cumsum(steps, axis=0, dtype=float)
            staged[place][:, held_out] = [unit * with_intercept(offset, each) for each in totals]
    best, inner = best_stage(training, np.concatenate(staged))
    depth, trees = tried[best // len(starts)], _PERIOD * (best % len(starts) + 1)
    booster, offset = boost(scaled, training.rows, depth, trees, column_share)
    model = XgBoosted(training.design, bytes(booster.save_raw("json")), offset)
    settings = Settings(
        trees=trees,
        most_trees=MOST_TREES,
        depth=depth,
        learning_rate=RATE,
        column_share=column_share,
    )
    fitted = Fitted(model if unit == 1 else Recalibrated(model, 0.0, unit), inner, (), settings)
    # The cuts between grades, and the baseline hazard, stayed as they were with no predictors.
    return fitted if family.shape == family.index_shape else recalibrated(training, fitted)


def boost(
    training: Training, rows: np.ndarray, depth: int, trees: int, column_share: float
) -> tuple["Booster", Intercept]:
    """Trees, and the scores that they are added to."""
    import xgboost

    family, y = training.family, training.y[rows]
    offset = family.intercept(y)

    def derivatives(index: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
        scores = with_intercept(offset, index.astype(float))
        return -family.residuals(y, scores), family.curvature(y, scores)

    settings = {
        "num_class": family.index_shape[0] if family.index_shape else 0,
        "base_score": 0.0,
        "max_depth": depth,
        "learning_rate": RATE,
        "subsample": ROW_SHARE,
        "colsample_bynode": column_share,
        # A leaf's least curvature. Each row of a number has 1, and each of a class at most 1/4.
        "min_child_weight": 5 if family.facts.is_amount else 1,
        "max_bin": 64,
        "seed": training.seed,
        "nthread": 1,
        "verbosity": 0,
    }
    matrix = as_dmatrix(without_extremes(training, rows))
    return xgboost.train(settings, matrix, trees, obj=derivatives, verbose_eval=False), offset

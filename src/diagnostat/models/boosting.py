"""CatBoost, with its tree count chosen in the inner folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from diagnostat.models.penalized import fit_intercept
from diagnostat.models.training import Fitted, Training
from diagnostat.tables.design.terms import Design
from diagnostat.validation.folds import choices_by_other_folds, first_minimum

_PERIOD = 10  # the tree counts that are compared are multiples of this


@dataclass(frozen=True)
class Boosted:
    design: Design
    booster: Any  # a catboost.CatBoost
    offset: float  # the log odds that boosting started from

    def scores(self, values: np.ndarray) -> np.ndarray:
        pool = _pool(self.design, self.design.impute(values))
        return self.offset + self.booster.predict(pool, thread_count=1)


def fit_catboost(training: Training) -> Fitted:
    from catboost import CatBoost

    design, values, y = training.design, training.values, training.y
    if not all(np.ptp(values[train], axis=0).any() for train, _ in training.splits):
        return fit_intercept(training)  # CatBoost refuses rows that are all alike
    n_rows = training.recipe.n_rows
    depth, rate, most = (4, 0.04, 400) if n_rows <= 5_000 else (6, 0.1, 450)
    # Each split sees about 2 sqrt(p) columns: about as accurate, and far faster on wide tables.
    column_share = min(2 / values.shape[1] ** 0.5, 1.0)
    settings = {
        "loss_function": "Logloss",
        "depth": depth,
        "learning_rate": rate,
        "rsm": column_share,
        "border_count": 128,
        "one_hot_max_size": 12,
        "random_seed": training.seed,
        "thread_count": 1,
        "logging_level": "Silent",
        "allow_writing_files": False,
    }

    def boost(rows: np.ndarray, trees: int) -> Boosted:
        offset = float(logit(y[rows].mean()))
        pool = _pool(design, values[rows], label=y[rows], baseline=np.full(len(rows), offset))
        return Boosted(design, CatBoost({**settings, "iterations": trees}).fit(pool), offset)

    staged, losses = [], []
    for train, held_out in training.splits:
        model, pool = boost(train, most), _pool(design, values[held_out])
        stages = model.booster.staged_predict(pool, eval_period=_PERIOD, thread_count=1)
        staged.append(model.offset + np.array(list(stages)))
        losses.append(np.logaddexp(0, staged[-1] * (1 - 2 * y[held_out])).mean(axis=1))
    sizes = np.array([len(held_out) for _, held_out in training.splits])
    inner, choices = np.empty(training.n_real), choices_by_other_folds(np.array(losses), sizes)
    for (_, held_out), log_odds, choice in zip(training.splits, staged, choices, strict=True):
        inner[held_out] = log_odds[choice]
    trees = _PERIOD * (first_minimum(sizes @ np.array(losses)) + 1)
    chosen = {
        "trees": trees,
        "most_trees": most,
        "depth": depth,
        "learning_rate": rate,
        "column_share": column_share,
    }
    return Fitted(boost(training.rows, trees), inner, settings=chosen)


def _pool(design: Design, values: np.ndarray, **targets: np.ndarray) -> Any:
    """CatBoost gets level codes as categories. Two levels need no such handling."""
    from catboost import Pool

    coded = [j for j, variable in enumerate(design.variables) if len(variable.levels) > 2]
    if not coded:
        return Pool(np.array(values, dtype=np.float32), thread_count=1, **targets)
    frame = pd.DataFrame(values).astype(dict.fromkeys(coded, int))
    return Pool(frame, cat_features=coded, thread_count=1, **targets)

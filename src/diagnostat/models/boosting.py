"""CatBoost, with its tree count chosen in the inner folds."""

import numpy as np

from diagnostat.families.family import with_intercept
from diagnostat.fitted.boosted import Boosted, as_pool
from diagnostat.models.recalibration import recalibrated
from diagnostat.models.training import Fitted, Training
from diagnostat.models.trees import caps, for_trees, null_residuals
from diagnostat.models.tuning import best_stage

_PERIOD = 10  # the tree counts that are compared are multiples of this


def fit_catboost(training: Training) -> Fitted:
    from catboost import CatBoost

    training = for_trees(training)
    design, values, y, family = training.design, training.values, training.y, training.family
    fits = [training.rows, *(train for train, _ in training.splits)]
    capped = [_capped(training, rows) for rows in fits]
    if not all(np.ptp(design.matrix(cells), axis=0).any() for cells in capped):
        return training.fit("intercept")  # CatBoost refuses rows that are all alike
    depth, rate, most = (4, 0.04, 400) if training.recipe.n_rows <= 5_000 else (6, 0.1, 450)
    borders = 128
    if training.recipe.is_lean:
        rate, most, borders = 2 * rate, most // 2 // _PERIOD * _PERIOD, 32
    # Each split sees about 2 sqrt(p) columns: about as accurate, and far faster on wide tables.
    column_share = min(2 / len(set(design.owners)) ** 0.5, 1.0)
    classes = "classifiers" in family.facts.supports
    settings = {
        "loss_function": ("MultiClass" if family.shape else "Logloss") if classes else "RMSE",
        "depth": depth,
        "learning_rate": rate,
        "rsm": column_share,
        "border_count": borders,
        "one_hot_max_size": 12,
        "random_seed": training.seed,
        "thread_count": 1,
        "logging_level": "Silent",
        "allow_writing_files": False,
    }

    def boost(rows: np.ndarray, cells: np.ndarray, trees: int) -> Boosted:
        offset = family.intercept(y[rows])
        if classes:
            start = with_intercept(offset, np.zeros((len(rows), *family.index_shape)))
            pool = as_pool(design, cells, label=y[rows], baseline=start)
        else:
            pool = as_pool(design, cells, label=null_residuals(family, y[rows]))
        return Boosted(design, CatBoost({**settings, "iterations": trees}).fit(pool), offset)

    staged = np.empty((most // _PERIOD, training.n_real, *family.shape))
    for (train, held_out), cells in zip(training.splits, capped[1:], strict=True):
        model, pool = boost(train, cells, most), as_pool(design, values[held_out])
        assert not isinstance(model.booster, bytes)
        stages = model.booster.staged_predict(pool, eval_period=_PERIOD, thread_count=1)
        staged[:, held_out] = [with_intercept(model.offset, index) for index in stages]
    stage, inner = best_stage(training, staged)
    trees = _PERIOD * (stage + 1)
    fitted = Fitted(
        boost(training.rows, capped[0], trees),
        inner,
        settings={
            "trees": trees,
            "most_trees": most,
            "depth": depth,
            "learning_rate": rate,
            "column_share": column_share,
        },
    )
    # Only a number's residuals are on the scale of its scores.
    return fitted if classes or family.facts.is_amount else recalibrated(training, fitted)


def _capped(training: Training, rows: np.ndarray) -> np.ndarray:
    """Filled values, with the numbers capped. A blank that has a term of its own stays blank."""
    design, filled = training.design, training.filled
    is_number = [not variable.levels for variable in design.variables]
    cells = np.where(is_number, np.clip(filled[rows], *caps(training, filled, rows)), filled[rows])
    is_telling = np.isin(np.arange(len(is_number)), design.blank_terms)
    return np.where(np.isnan(training.values[rows]) & is_telling, np.nan, cells)

"""A random forest, grown by scikit-learn."""

import numpy as np

from diagnostat.fitted.forest import Forest
from diagnostat.models.recalibration import recalibrated
from diagnostat.models.training import Fitted, Settings, Training
from diagnostat.models.trees import for_trees, is_blind, null_residuals, without_extremes

_MOST_ROWS_PER_TREE = 20_000
_REGRESSION_LEAF = 10  # residuals are noisy, and a regression tree does not stop at pure leaves


def fit_forest(training: Training) -> Fitted:
    """Votes are less sure than they should be, so they are recalibrated on the inner ones."""
    from sklearn import config_context
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    training = for_trees(training)
    if is_blind(training):
        return training.fit("intercept")
    n_rows, X, y, family = training.recipe.n_rows, training.matrix, training.y, training.family
    trees, leaf = (200, 3) if n_rows <= 1_000 else (200, 10) if n_rows <= 20_000 else (120, 10)
    trees = 100 if training.recipe.is_lean else trees
    columns, classes = _columns_per_split(X.shape[1]), "classifiers" in family.facts.supports
    leaf = leaf if classes else _REGRESSION_LEAF

    def grow(rows: np.ndarray) -> tuple[RandomForestClassifier | RandomForestRegressor, Forest]:
        unfitted = (RandomForestClassifier if classes else RandomForestRegressor)(
            trees,
            criterion="entropy" if classes else "squared_error",
            max_features=columns,
            min_samples_leaf=leaf,
            max_samples=_MOST_ROWS_PER_TREE if len(rows) > _MOST_ROWS_PER_TREE else None,
            random_state=training.seed,
        )
        target = y[rows] if classes else null_residuals(family, y[rows])
        with config_context(assume_finite=True, skip_parameter_validation=True):
            grown = unfitted.fit(without_extremes(training, rows), target)
        offset = None if classes else family.intercept(y[rows])
        return grown, Forest.from_trees(training.design, grown.estimators_, offset)

    # Out of the bag, a row would still meet its patient's other rows or its synthetic offspring.
    grown, forest = grow(training.rows)
    if training.is_independent:
        unseen = np.array(
            [np.bincount(bag, minlength=len(X)) == 0 for bag in grown.estimators_samples_]
        )
        inner = forest.scores_of(forest.votes(X, unseen))
    else:
        inner = training.out_of_fold(
            lambda train, held_out: grow(train)[1].scores(training.values[held_out])
        )
    settings = Settings(trees=trees, leaf_size=leaf, columns_per_split=columns)
    fitted = Fitted(forest, inner, settings=settings)
    return fitted if training.is_resampled else recalibrated(training, fitted)


def _columns_per_split(n_columns: int) -> int:
    """In a wide table few columns matter, and the usual square root too often holds none."""
    root = n_columns**0.5
    return int(np.clip(n_columns / 4, root, 2.5 * root))

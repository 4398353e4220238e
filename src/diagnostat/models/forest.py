"""A random forest."""

import numpy as np

from diagnostat.families.family import Intercept
from diagnostat.fitted.forest import Forest
from diagnostat.models.growing import Grown, grow_trees
from diagnostat.models.recalibration import recalibrated
from diagnostat.models.training import Fitted, Settings, Training
from diagnostat.models.trees import for_trees, is_blind, null_residuals, without_extremes
from diagnostat.tables.design.terms import Design

_MOST_ROWS_PER_TREE = 20_000
_REGRESSION_LEAF = 10  # residuals are noisy, and a regression tree does not stop at pure leaves


def fit_forest(training: Training) -> Fitted:
    """Votes are less sure than they should be, so they are recalibrated on the inner ones."""
    training = for_trees(training)
    if is_blind(training):
        return training.fit("intercept")
    n_rows, X, y, family = training.recipe.n_rows, training.matrix, training.y, training.family
    trees, leaf = (200, 3) if n_rows <= 1_000 else (200, 10) if n_rows <= 20_000 else (120, 10)
    trees = 100 if training.recipe.is_lean else trees
    columns, classes = _columns_per_split(X.shape[1]), "classifiers" in family.facts.supports
    leaf = leaf if classes else _REGRESSION_LEAF

    def grow(rows: np.ndarray) -> tuple[np.ndarray, Forest]:
        grown, unseen = grow_trees(
            without_extremes(training, rows),
            y[rows] if classes else null_residuals(family, y[rows]),
            classifies=classes,
            trees=trees,
            leaf=leaf,
            columns=columns,
            draws=min(len(rows), _MOST_ROWS_PER_TREE),
            seed=training.seed,
        )
        offset = None if classes else family.intercept(y[rows])
        return unseen, _joined(training.design, grown, offset)

    # Out of the bag, a row would still meet its patient's other rows or its synthetic offspring.
    unseen, forest = grow(training.rows)
    if training.is_independent:
        inner = forest.scores_of(forest.votes(X, unseen))
    else:
        inner = training.out_of_fold(
            lambda train, held_out: grow(train)[1].scores(training.values[held_out])
        )
    settings = Settings(trees=trees, leaf_size=leaf, columns_per_split=columns)
    fitted = Fitted(forest, inner, settings=settings)
    return fitted if training.is_resampled else recalibrated(training, fitted)


def _joined(design: Design, trees: list[Grown], offset: Intercept | None) -> Forest:
    sizes = [len(tree.term) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]]).astype(np.int32)
    term, value, left, right, cover = map(np.concatenate, zip(*trees, strict=True))
    left, right = (np.where(term < 0, -1, each + np.repeat(roots, sizes)) for each in (left, right))
    votes = value[:, 1:].copy() if value.shape[1] == 2 else value  # of two classes, the event's
    return Forest(design, roots, term, votes, left, right, offset, cover)


def _columns_per_split(n_columns: int) -> int:
    """In a wide table few columns matter, and the usual square root too often holds none."""
    root = n_columns**0.5
    return int(np.clip(n_columns / 4, root, 2.5 * root))

"""One decision tree, grown by scikit-learn to the depth that the inner folds choose."""

from dataclasses import replace

import numpy as np

from diagnostat.fitted.forest import Forest
from diagnostat.models.training import Fitted, Settings, Training
from diagnostat.models.trees import for_trees, is_blind, null_residuals, without_extremes
from diagnostat.models.tuning import tuned

DEPTHS, LEAF = range(1, 7), 10
_PRIOR_ROWS = 2  # average patients in each leaf, so that a pure leaf has finite log odds


def fit_tree(training: Training) -> Fitted:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    training = for_trees(training)
    if is_blind(training):
        return training.fit("intercept")
    design, y, family = training.design, training.y, training.family
    classes = "classifiers" in family.facts.supports

    def grow(rows: np.ndarray, depth: int) -> Forest:
        unfitted = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(
            criterion="entropy" if classes else "squared_error",
            max_depth=depth,
            min_samples_leaf=LEAF,
            random_state=training.seed,
        )
        target = y[rows] if classes else null_residuals(family, y[rows])
        grown = unfitted.fit(without_extremes(training, rows), target)
        tree = Forest.from_trees(design, [grown], family.intercept(y[rows]))
        if not classes:
            return tree
        assert tree.cover is not None
        sizes, leaves, value = tree.cover[:, None], tree.term < 0, tree.value.copy()
        risks = (sizes * value + _PRIOR_ROWS * family.response(np.array([tree.offset]))) / (
            sizes + _PRIOR_ROWS
        )
        # A yes/no leaf holds its log odds, so that SHAP values are exact on that scale.
        value[leaves] = risks[leaves] if family.shape else family.link(risks[leaves])
        return replace(tree, value=value, offset=None if family.shape else 0.0)

    def pruned(rows: np.ndarray, depth: int) -> Forest:
        return grow(rows, depth).with_own_variables()

    return tuned(training, DEPTHS, pruned, lambda depth: Settings(depth=depth, leaf_size=LEAF))

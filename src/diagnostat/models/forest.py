"""A random forest, grown by scikit-learn and kept as plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from diagnostat.models.recalibration import recalibrated
from diagnostat.models.training import Fitted, Training
from diagnostat.runtime.jit import kernel
from diagnostat.tables.design.terms import Design

_MOST_ROWS_PER_TREE = 20_000
_SUREST = 0.002  # a vote of 0 or 1 has no log odds


@dataclass(frozen=True)
class Forest:
    design: Design
    roots: np.ndarray  # (n_trees,), node numbers
    term: np.ndarray  # (n_nodes,), the column that a node tests; -1 at a leaf
    value: np.ndarray  # (n_nodes,), the greatest value that goes left; at a leaf, the risk
    left: np.ndarray  # (n_nodes,), always a later node
    right: np.ndarray

    def scores(self, values: np.ndarray) -> np.ndarray:
        return _vote_log_odds(self.votes(self.design.matrix(values)))

    def votes(self, X: np.ndarray) -> np.ndarray:
        # scikit-learn compares in single precision, and so must we to match it.
        with np.errstate(over="ignore"):
            X = np.array(X, dtype=np.float32, order="C")
        return _mean_leaf(X, self.roots, self.term, self.value, self.left, self.right)

    @classmethod
    def from_trees(cls, design: Design, grown: Any) -> "Forest":
        trees = [each.tree_ for each in grown.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(field: str) -> np.ndarray:
            return np.concatenate([getattr(tree, field) for tree in trees])

        leaf, offsets = joined("children_left") < 0, np.repeat(roots, sizes)
        term, left, right = (
            np.where(leaf, -1, nodes).astype(np.int32)
            for nodes in (
                joined("feature"),
                joined("children_left") + offsets,
                joined("children_right") + offsets,
            )
        )
        value = np.where(leaf, joined("value")[:, 0, 1], joined("threshold"))
        return cls(design, roots.astype(np.int32), term, value, left, right)


def fit_forest(training: Training) -> Fitted:
    """Votes are less sure than they should be, so they are recalibrated on the inner ones."""
    from sklearn.ensemble import RandomForestClassifier

    n_rows, X, y = training.recipe.n_rows, training.matrix, training.y
    trees, leaf = (200, 3) if n_rows <= 1_000 else (200, 10) if n_rows <= 20_000 else (120, 10)
    columns = _columns_per_split(X.shape[1])

    def grow(rows: np.ndarray, out_of_bag: bool) -> Any:
        return RandomForestClassifier(
            trees,
            criterion="entropy",
            max_features=columns,
            min_samples_leaf=leaf,
            max_samples=_MOST_ROWS_PER_TREE if len(rows) > _MOST_ROWS_PER_TREE else None,
            oob_score=out_of_bag,
            random_state=training.seed,
        ).fit(X[rows], y[rows])

    # Out of the bag, a row would still meet its patient's other rows or its synthetic offspring.
    grown, votes = grow(training.rows, training.is_independent), np.empty(training.n_real)
    if training.is_independent:
        votes = grown.oob_decision_function_[:, 1]
    else:
        for train, held_out in training.splits:
            votes[held_out] = Forest.from_trees(training.design, grow(train, False)).votes(
                X[held_out]
            )
    forest = Forest.from_trees(training.design, grown)
    settings = {"trees": trees, "leaf_size": leaf, "columns_per_split": columns}
    fitted = Fitted(forest, _vote_log_odds(votes), settings=settings)
    return fitted if training.is_resampled else recalibrated(training, fitted)


def _columns_per_split(n_columns: int) -> int:
    """In a wide table few columns matter, and the usual square root too often holds none."""
    root = n_columns**0.5
    return int(np.clip(n_columns / 4, root, 2.5 * root))


def _vote_log_odds(votes: np.ndarray) -> np.ndarray:
    return logit(_SUREST + (1 - 2 * _SUREST) * votes)


@kernel
def _mean_leaf(
    X: np.ndarray,
    roots: np.ndarray,
    term: np.ndarray,
    value: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
) -> np.ndarray:
    total = np.zeros(len(X))
    for root in roots:
        for row in range(len(X)):
            node = root
            while term[node] >= 0:
                node = left[node] if X[row, term[node]] <= value[node] else right[node]
            total[row] += value[node]
    for row in range(len(X)):
        total[row] /= len(roots)
    return total

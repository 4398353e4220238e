"""The forest's trees, against scikit-learn's from the same seed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from diagnostat.models.growing import grow_trees


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "draws"), [(300, 2, 300), (4_500, 2, 900), (300, 4, 300), (300, 0, 300)]
)
def test_a_seed_gives_scikit_learns_trees(n_rows, n_classes, draws):
    rng = np.random.default_rng(n_classes)
    X = rng.normal(size=(n_rows, 9)).round(2)
    X[:, 4:8], X[:, 8] = X[:, 4:8] > 0.8, 1  # columns that are constant in some nodes, and in all
    y = X[:, 0] + X[:, 4] + rng.normal(size=n_rows)
    y = np.digitize(y, np.arange(n_classes - 1) - 0.5) if n_classes else y
    peer = RandomForestClassifier(criterion="entropy") if n_classes else RandomForestRegressor()
    settings = {"min_samples_leaf": 8, "max_features": 3, "max_samples": draws, "random_state": 5}
    peer.set_params(n_estimators=6, **settings).fit(X, y)
    trees, unseen = grow_trees(
        X, y, classifies=n_classes > 0, trees=6, leaf=8, columns=3, draws=draws, seed=5
    )
    for ours, theirs in zip(trees, (each.tree_ for each in peer.estimators_), strict=True):
        forks = theirs.children_left >= 0
        assert_array_equal(ours.term, np.where(forks, theirs.feature, -1))
        assert_array_equal([ours.left, ours.right], [theirs.children_left, theirs.children_right])
        assert_array_equal(ours.cover, theirs.weighted_n_node_samples)
        assert_array_equal(ours.value[forks, 0], theirs.threshold[forks])
        assert_allclose(ours.value[~forks], theirs.value[~forks, 0], atol=1e-12)
    assert_array_equal(unseen, [~np.isin(range(n_rows), bag) for bag in peer.estimators_samples_])


def test_rows_that_cannot_be_told_apart_make_one_leaf():
    options = {"classifies": True, "trees": 1, "leaf": 1, "columns": 2, "draws": 40, "seed": 0}
    (tree,), _ = grow_trees(np.ones((40, 3)), np.arange(40) % 2, **options)
    assert tree.term.tolist() == [-1] and tree.cover.tolist() == [40]

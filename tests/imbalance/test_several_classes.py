"""Three or more classes, against imbalanced-learn."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import EditedNearestNeighbours
from numpy.testing import assert_allclose, assert_array_equal

from diagnostat.imbalance.steps import smote_enn


@pytest.mark.parametrize(("clean", "cleaned"), [("majority", [2]), ("all", [0, 1, 2, 3])])
def test_smote_enn_gives_imbalanced_learns_rows(clean, cleaned):
    rng = np.random.default_rng(0)
    y = rng.choice(4, 400, p=[0.15, 0.25, 0.5, 0.1])
    X = rng.normal(size=(400, 4)) + 2 * np.eye(4)[y]
    X /= X.std(axis=0)
    ours = smote_enn(X, np.zeros(4, bool), y, seed=3, clean=clean, unanimous=True)
    larger, labels = SMOTE(random_state=3).fit_resample(X, y)
    peer = EditedNearestNeighbours(sampling_strategy=cleaned).fit(larger, labels)
    peer.fit_resample(larger, labels)
    kept = np.sort(peer.sample_indices_)
    assert len(set(ours.counts["SMOTE"])) == 1 and len(kept) < len(labels)
    assert_allclose(ours.cells, larger[kept], atol=1e-12)
    assert_array_equal(ours.y, labels[kept])

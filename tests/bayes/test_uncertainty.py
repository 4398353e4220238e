"""The full model's intervals allow for its shrinkage, and for how alike a patient's rows are."""

import numpy as np
import pandas as pd
import pytest

from diagnostat.bayes.estimators import FullRegressor


def simulated(seed, n_rows, effects):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, len(effects)))).add_prefix("x")
    return X, X @ effects + rng.normal(size=n_rows)


def width(X, y, patients=None):
    lower, upper = FullRegressor().fit(X, y, patients).predict_interval(X)
    return np.mean(upper - lower)


def test_unrelated_rows_of_one_patient_count_as_separate_patients():
    X, y = simulated(0, 400, [0.5, 0.5, 0.5])
    assert width(X, y, np.arange(400) // 4) == pytest.approx(width(X, y), rel=0.15)


def test_copied_rows_of_one_patient_count_once():
    X, y = simulated(0, 100, [0.5, 0.5, 0.5])
    patients = np.arange(400) // 4
    assert width(X.iloc[patients], y[patients], patients) == pytest.approx(width(X, y), rel=0.15)


def test_intervals_mostly_cover_weak_effects_that_are_shrunk_among_noise():
    """The hardest case: effects of two standard errors, beside 17 columns of noise.

    Intervals from the learnt prior alone cover 60% of them.
    """
    covered = []
    for seed in range(40):
        X, y = simulated(seed, 100, [0.2] * 3 + [0.0] * 17)
        effects = FullRegressor().fit(X, y).effects(X).query("variable in ['x0', 'x1', 'x2']")
        truth = 0.2 * (effects["value"] - effects["reference"]).astype(float)
        covered += list(truth.between(effects["lower"], effects["upper"]))
    assert np.mean(covered) > 0.75

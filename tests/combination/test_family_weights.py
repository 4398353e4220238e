import numpy as np
import pytest
from outcomes import FAMILIES, simulate
from scipy.optimize import minimize

from diagnostat.combination.weights import combine, cross_fitted, fit_weights
from diagnostat.errors import DataError
from diagnostat.families.family import with_intercept
from diagnostat.validation.folds import as_splits


def members_of(name, n=300):
    rng, family = np.random.default_rng(0), FAMILIES[name]
    X, y = simulate(family, n)
    truth = np.outer(X[:, 0], [-1, -0.3, 0.3, 1]) if family.index_shape else X[:, 0]
    indexes = [truth + noise * rng.normal(size=truth.shape) for noise in (0.5, 0.7, 3.0)]
    scores = [with_intercept(family.intercept(y, index), index) for index in indexes]
    return family, np.stack(scores, axis=-1), y


def best_weights(family, scores, y):
    return minimize(
        lambda weights: family.loss(y, scores @ weights).mean(),
        np.full(3, 1 / 3),
        bounds=[(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        tol=1e-14,
    ).x


@pytest.mark.parametrize("name", FAMILIES)
def test_weights_minimise_the_familys_loss_on_the_other_folds(name):
    family, scores, y = members_of(name)
    splits = as_splits(np.arange(len(y)) % 3)
    weights, combined = cross_fitted(scores, y, splits, "log_loss", "logit", family=family)
    np.testing.assert_allclose(weights, best_weights(family, scores, y), atol=1e-5)
    for train, held_out in splits:
        expected = combine(scores[held_out], best_weights(family, scores[train], y[train]), "logit")
        np.testing.assert_allclose(combined[held_out], expected, atol=5e-3)


def test_criteria_for_two_classes_are_refused_for_other_outcomes():
    family, scores, y = members_of("gaussian")
    assert fit_weights(scores, y, "equal", family=family).tolist() == [1 / 3] * 3
    with pytest.raises(DataError, match="two classes"):
        fit_weights(scores, y, "absolute_error", family=family)

"""The default models as scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from diagnostat.bayes.estimators import (
    FullClassifier,
    FullRegressor,
    ScoreClassifier,
    ShortClassifier,
    ShortRegressor,
)
from diagnostat.errors import DataError


@pytest.mark.parametrize(
    "estimator", [FullClassifier, FullRegressor, ShortClassifier, ShortRegressor, ScoreClassifier]
)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator(), on_skip=None)


def ward(n=400):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, 5)), columns=["a", "b", "c", "d", "e"])
    X["site"] = rng.choice(["north", "south", "east"], n)
    y = 1.5 * X["a"] + X["b"] + 2 * (X["site"] == "east") + rng.logistic(size=n) > 1
    return X.assign(b=X["b"].mask(rng.random(n) < 0.1)), y.map({True: "yes", False: "no"})


def used(model):
    return {model.equation_.design.variables[j].name for j in model.equation_.used}


@pytest.mark.parametrize("estimator", [ShortClassifier, ScoreClassifier])
def test_size_keep_and_groups(estimator):
    X, y = ward()
    assert used(estimator(size=1).fit(X, y)) == {"a"}
    assert used(estimator(size=2, keep=["e"]).fit(X, y)) == {"a", "e"}
    assert used(estimator(size=1, keep=["d", 4]).fit(X, y)) == {"d", "e"}
    assert used(estimator(size=3, groups={"panel": ["a", "c"]}).fit(X, y)) >= {"a", "c"}
    with pytest.raises(DataError, match="no column named 'z'"):
        estimator(keep=["z"]).fit(X, y)
    with pytest.raises(DataError, match="at least 1"):
        estimator(size=0).fit(X, y)


def test_a_frame_is_matched_by_name_and_may_have_blanks_and_levels():
    X, y = ward()
    model = ShortClassifier().fit(X, y)
    risks = model.predict_proba(X[X.columns[::-1]])[:, 1]
    assert np.array_equal(risks, model.predict_proba(X)[:, 1])
    lower, upper = model.predict_interval(X)
    assert np.all((lower < risks) & (risks < upper)) and model.score(X, y) > 0.75
